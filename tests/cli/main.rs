//! The binary as users run it. A module for each feature; `sandbox` runs the commands.

mod ci;
mod configs;
mod docs;
mod dump;
mod gate;
mod input;
mod layers;
mod reports;
mod sandbox;
mod stored;
mod usage;
