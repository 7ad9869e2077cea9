//! Which of the reading options a command has a use for. It refuses the others, and printed commands leave them out.

use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};
use pmcdump::util::error::{Error, Result};
use pmcdump::util::escape::{path_word, shell_word};
use pmcdump::util::paths::from_here;

use crate::cli::flags::reading::ReadingFlags;

/// The reading options on the command line, by their long names.
#[derive(Default)]
pub struct GivenOptions(Vec<(String, Option<OsString>)>);

/// What the metrics are for.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Workload,
    /// Those of `--arch`.
    Architecture,
    /// Those of `--gpu`, or for `config-diff` those of every architecture.
    NoWorkload,
}

/// Why `command` would ignore `--option`.
fn why_unused(command: &str, option: &str, target: Target) -> Option<&'static str> {
    let is_config_diff = command == "config-diff";
    Some(match option {
        "normal-unit" if command == "info" => "it shows no metrics",
        "normal-unit" if command == "report" => "its metrics have fixed units",
        "kernel" | "dispatch" if command == "list" => "it shows what the whole workload lacks",
        "pid" if command == "bench" => "every run has new PIDs",
        "dispatch" if command == "plan" => "a plan covers every dispatch",
        _ if target == Target::Workload => return None,
        "config-dir" | "hash-file" | "threads" | "strict" | "quiet" => return None,
        _ if is_config_diff => "no workload is named with --on",
        "normal-unit" | "kernel" => return None,
        "gpu" | "specs-correction" if target == Target::Architecture => "--arch describes the GPU",
        "gpu" | "specs-correction" => return None,
        _ => "no workload is named",
    })
}

/// Takes the options that a command never uses out of its help.
pub fn hide_unused(command: Command) -> Command {
    let name = command.get_name().to_owned();
    command.mut_args(|option| match option.get_long() {
        Some("config-dir") if has_own_configs(&name) => option.help("The configs that --hash-file verifies"),
        Some(long) if why_unused(&name, long, Target::Workload).is_some() => option.hide(true),
        _ => option,
    })
}

fn has_own_configs(command: &str) -> bool {
    ["report", "config-diff"].contains(&command)
}

impl GivenOptions {
    /// Fails if `command` would ignore one of them.
    pub fn new(command: &str, matches: &ArgMatches) -> Result<Self> {
        let is_given = |id: &str| {
            matches.ids().any(|known| known == id) && matches.value_source(id) == Some(ValueSource::CommandLine)
        };
        let mut given = Self::default();
        let reading = ReadingFlags::augment_args(Command::new("reading"));
        for option in reading.get_arguments().filter(|option| is_given(option.get_id().as_str())) {
            let long = option.get_long().unwrap_or_default();
            for value in matches.get_raw(option.get_id().as_str()).into_iter().flatten() {
                given.0.push((long.to_owned(), option.get_action().takes_values().then(|| value.to_owned())));
            }
        }
        let target = match command {
            "list" | "plan" if is_given("arch") => Target::Architecture,
            "list" | "plan" if !is_given("workload") => Target::NoWorkload,
            "config-diff" if !is_given("on") => Target::NoWorkload,
            _ => Target::Workload,
        };
        for (option, value) in &given.0 {
            if let Some(reason) = given.why_unused(command, option, value, target) {
                return Err(Error::new(format!("`{command}` has no use for --{option}, as {reason}"), "leave it out"));
            }
        }
        Ok(given)
    }

    fn why_unused(
        &self,
        command: &str,
        option: &str,
        value: &Option<OsString>,
        target: Target,
    ) -> Option<&'static str> {
        let verifies = || self.0.iter().any(|(option, _)| option == "hash-file");
        if option != "config-dir" || verifies() || !has_own_configs(command) {
            why_unused(command, option, target)
        } else if command == "report" {
            (value.as_deref() != Some("builtin".as_ref())).then_some("it always uses the built-in metrics")
        } else {
            Some("its two arguments name the configs")
        }
    }

    /// Those that a printed `command` needs to read a workload in the same way. Each has a space before it.
    pub fn words_for(&self, command: &str) -> String {
        let mut text = String::new();
        for (option, value) in &self.0 {
            let changes_values = !["quiet", "strict", "threads"].contains(&option.as_str());
            if !changes_values || self.why_unused(command, option, value, Target::Workload).is_some() {
                continue;
            }
            text += &match value {
                None => format!(" --{option}"),
                Some(path) if ["config-dir", "hash-file"].contains(&option.as_str()) => {
                    format!(" --{option}={}", path_word(&from_here(path.as_ref())))
                }
                Some(value) => format!(" --{option}={}", shell_word(&value.to_string_lossy())),
            };
        }
        text
    }
}
