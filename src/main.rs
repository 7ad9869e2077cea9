//! pmcdump: counter, metric and kernel CSVs and a CI gate for AMD Instinct profiles.

mod cli;
mod collections;
mod commands;
mod config;
mod console;
mod error;
mod formula;
mod gate;
mod gpu;
mod grid;
mod hashes;
mod json;
mod metrics;
mod output;
mod parallel;
mod progress;
mod stats;
mod table;
#[cfg(test)]
mod testing;
mod text;
mod workload;
mod yaml;

use std::process::ExitCode;

use gate::Verdict;

fn main() -> ExitCode {
    ExitCode::from(match cli::parse().and_then(commands::run) {
        Ok(Verdict::Pass) => 0,
        Ok(Verdict::Fail) => 1,
        Ok(Verdict::Unjudged) => 3,
        Err(error) => {
            console::to_stderr(format_args!("error: {error}"));
            if error.is_failed_check { 1 } else { 2 }
        }
    })
}
