//! The command line: flags, commands and the console.

pub mod commands;
pub mod console;
pub mod flags;
pub mod next_steps;
pub mod profiler;
pub mod program;
pub mod progress_bar;
pub mod report_files;
pub mod runs;
pub mod session;
pub mod signals;
pub mod verdict;
