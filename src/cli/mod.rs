//! The command line: flags, commands and the console.

pub mod commands;
pub mod console;
pub mod flags;
pub mod progress_bar;
pub mod signals;
