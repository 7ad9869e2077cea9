//! The options of a dump.

use std::path::PathBuf;

use clap::Args;
use pmcdump::profile::grouping::Grouping;
use pmcdump::render::csv::metrics::MetricLayout;
use pmcdump::render::csv::tags::Tag;
use strum::{EnumString, VariantNames};

use crate::cli::flags::reading::{ReadingFlags, choice};

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum DumpValues {
    Counter,
    Metric,
    Kernel,
    All,
}

#[derive(Args)]
pub struct Dump {
    /// Where to write; created if absent [default: .]
    #[arg(short, long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// Prefix of the file names [default: from the workload's path]
    #[arg(long)]
    pub name: Option<String>,
    /// Which files to write, as in counter,kernel
    #[arg(long, value_name = "WHICH", default_value = "all", value_delimiter = ',', value_parser = choice::<DumpValues>())]
    pub dump_values: Vec<DumpValues>,
    /// What one metric value covers
    #[arg(long, value_name = "WHAT", default_value = "dispatch", value_parser = choice::<Grouping>())]
    pub group_by: Grouping,
    /// Shape of the metrics file: a row or a column per metric, or a row per value
    #[arg(long, default_value = "rows", value_parser = choice::<MetricLayout>())]
    pub layout: MetricLayout,
    #[command(flatten)]
    pub selection: SelectionFlags,
    /// Add a last column with this value to every file; repeatable
    #[arg(long = "tag", value_name = "KEY=VALUE")]
    pub tags: Vec<Tag>,
    /// Leave out the Description column
    #[arg(long)]
    pub no_description: bool,
    /// Also write NAME_manifest.json, with the hash of every input and output
    #[arg(long)]
    pub manifest: bool,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

impl Dump {
    /// The first of the given options that shape the metrics file and no other.
    pub fn metrics_option(&self) -> Option<&'static str> {
        let options = [
            ("--block", !self.selection.blocks.is_empty()),
            ("--no-channels", self.selection.no_channels),
            ("--skip-empty", self.selection.skip_empty),
            ("--group-by", self.group_by != Grouping::Dispatch),
            ("--layout", self.layout != MetricLayout::Rows),
            ("--no-description", self.no_description),
        ];
        options.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
    }
}

#[derive(Args)]
pub struct SelectionFlags {
    /// Only these metrics: an ID or its start (2, 2.1), a name, or `Table/Name`
    #[arg(short = 'b', long = "block", value_name = "SELECTOR", num_args = 1..)]
    pub blocks: Vec<String>,
    /// Leave out per-channel metrics
    #[arg(long)]
    pub no_channels: bool,
    /// Leave out metrics that this workload lacks the inputs for
    #[arg(long)]
    pub skip_empty: bool,
}
