//! The binary as users run it. A module per topic; `sandbox` runs the commands.

mod action;
mod bad_input;
mod configs;
mod docs;
mod dump;
mod floors;
mod gate;
mod gpu;
mod hardware;
mod hashes;
mod identity;
mod inspect;
mod jobs;
mod layouts;
mod lint;
mod outputs;
mod properties;
mod rocpd;
mod sandbox;
mod strain;
mod untidy;
mod usage;
mod verdicts;
