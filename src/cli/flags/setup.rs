//! The options of the commands that set a gate up: `init` and `plan`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::cli::flags::reading::ReadingFlags;

#[derive(Args)]
pub struct Init {
    /// A run of a good build. With several, a rule on a count is written only if it holds between them
    #[arg(required = true, value_name = "WORKLOAD")]
    pub runs: Vec<PathBuf>,
    /// The rules file to write
    #[arg(short, long, value_name = "FILE", default_value = "rules.yaml")]
    pub output: PathBuf,
    /// Write the default rules for a library of kernels, with a verdict for each case
    #[arg(long)]
    pub suite: bool,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
#[command(group = ArgGroup::new("gpu").args(["workload", "arch", "chip"]).required(true).multiple(true))]
#[command(group = ArgGroup::new("needs").args(["rules", "blocks", "report"]).required(true).multiple(true))]
pub struct PlanFlags {
    /// A workload or kernel trace from the GPU to plan for
    pub workload: Option<PathBuf>,
    /// The architecture to plan for, such as gfx942; or name a model with --gpu
    #[arg(long, conflicts_with = "workload")]
    pub arch: Option<String>,
    /// Collect what these rules need
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// Collect what these metrics need: an ID or its start (2, 2.1), a name, or `Table/Name`
    #[arg(short = 'b', long = "block", value_name = "SELECTOR", num_args = 1..)]
    pub blocks: Vec<String>,
    /// Leave per-channel metrics out of those
    #[arg(long, requires = "blocks")]
    pub no_channels: bool,
    /// Collect what `report` needs, and the likely causes that `diff` looks for
    #[arg(long)]
    pub report: bool,
    /// Where to write pmc.json and extra_counters.yaml; created if absent
    #[arg(short, long, value_name = "DIR")]
    pub output_dir: PathBuf,
    #[command(flatten)]
    pub reading: ReadingFlags,
}
