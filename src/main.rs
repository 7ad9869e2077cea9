//! pmcdump: counter, metric and kernel CSVs and a CI gate for AMD Instinct profiles.

mod cli;
mod config;
mod formula;
mod gate;
mod gpu;
mod metrics;
mod output;
mod report;
mod support;
#[cfg(test)]
mod testing;
mod workload;

use std::process::ExitCode;

use gate::Verdict;

fn main() -> ExitCode {
    ExitCode::from(match cli::flags::parse().and_then(cli::commands::run) {
        Ok(Verdict::Pass) => 0,
        Ok(Verdict::Fail) => 1,
        Ok(Verdict::Unjudged) => 3,
        Err(error) => {
            cli::console::to_stderr(format_args!("error: {error}"));
            if error.is_failed_check { 1 } else { 2 }
        }
    })
}
