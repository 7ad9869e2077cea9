//! pmcdump: counter, metric and kernel CSVs and a CI gate for AMD Instinct profiles.

mod analysis;
mod cli;
mod config;
mod formula;
mod gate;
mod profile;
mod report;
mod source;
mod support;
#[cfg(test)]
mod testing;

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(match cli::flags::parse().and_then(cli::commands::run) {
        Ok(outcome) => outcome as u8,
        Err(error) => {
            cli::console::to_stderr(format_args!("error: {error}"));
            if error.is_failed_check { 1 } else { 2 }
        }
    })
}
