//! The GitHub actions, and the recipes in `examples/`.

mod action;
mod install;
mod recipes;
