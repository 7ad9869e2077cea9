//! pmcdump: counter, metric and kernel CSVs and a CI gate for AMD Instinct profiles.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::signals::watch();
    ExitCode::from(match cli::flags::parse().and_then(|(command, given)| cli::commands::run(command, &given)) {
        Ok(outcome) => outcome as u8,
        Err(error) => {
            cli::console::to_stderr(format_args!("error: {error}"));
            if error.is_failed_check { 1 } else { 2 }
        }
    })
}
