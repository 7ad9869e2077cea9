//! The options of `info`, `list` and `explain`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use crate::cli::flags::dump::SelectionFlags;
use crate::cli::flags::reading::ReadingFlags;

#[derive(Args)]
pub struct Info {
    /// The workload: a folder, or a single counter file, trace or database
    pub workload: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
#[command(group = ArgGroup::new("gpu").args(["workload", "arch", "chip"]).required(true).multiple(true))]
pub struct List {
    /// The workload whose GPU to list the metrics of
    pub workload: Option<PathBuf>,
    /// The architecture to list the metrics of, such as gfx942; or name a model with --gpu
    #[arg(long, conflicts_with = "workload")]
    pub arch: Option<String>,
    /// Only what these rules use
    #[arg(long, value_name = "FILE", conflicts_with_all = ["blocks", "no_channels", "skip_empty"])]
    pub rules: Option<PathBuf>,
    /// Print the counters that the metrics or rules need, one per line
    #[arg(long)]
    pub counters: bool,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct Explain {
    /// The workload. The first dispatch that -d, -k and --gpu-id admit is explained
    pub workload: PathBuf,
    /// An ID, a name, or `Table/Name`
    pub metric: String,
    #[command(flatten)]
    pub reading: ReadingFlags,
}
