//! The commands that describe and explain.

mod diff;
mod inspect;
mod judged;
pub mod pages;
mod report;
mod review;
