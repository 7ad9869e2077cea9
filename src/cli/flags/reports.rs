//! The options of the commands that explain: `diff`, `report` and `config-diff`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use pmcdump::diff::renaming::Renaming;

use crate::cli::flags::reading::ReadingFlags;

#[derive(Args)]
pub struct DiffFlags {
    /// The workload before the change
    pub old: PathBuf,
    /// The workload after it
    pub new: PathBuf,
    /// Compare these two kernels, each named by a regular expression; repeatable
    #[arg(long = "pair", value_name = "OLD=NEW")]
    pub pairs: Vec<Renaming>,
    /// Compare the cases of a library of kernels, each by its time for one call
    #[arg(long)]
    pub suite: bool,
    /// The least change that is listed
    #[arg(long, value_name = "PERCENT", default_value = "2%", value_parser = share)]
    pub threshold: f64,
    /// Show every kernel, metric and counter that changed
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub formats: FormatFlags,
    /// Also write a page with charts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct Report {
    /// The workload: a folder, or a single counter file, trace or database
    pub workload: PathBuf,
    /// How many kernels to show, by their time
    #[arg(long, value_name = "N", default_value = "10")]
    pub top: NonZeroUsize,
    #[command(flatten)]
    pub formats: FormatFlags,
    /// Also write a page with charts
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct ConfigDiff {
    /// The configs before the change, or `builtin`
    pub old: PathBuf,
    /// The configs after it
    pub new: PathBuf,
    /// Only this architecture
    #[arg(long)]
    pub arch: Option<String>,
    /// Also compare the values over this whole workload
    #[arg(long, value_name = "WORKLOAD")]
    pub on: Option<PathBuf>,
    /// Show every metric and column that changed, with whole formulas
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub formats: FormatFlags,
    #[command(flatten)]
    pub reading: ReadingFlags,
}

#[derive(Args)]
pub struct FormatFlags {
    /// Print JSON instead of text
    #[arg(long)]
    pub json: bool,
    /// Also append a Markdown report, as to $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// What the reports call this job [default: the workload's name]
    #[arg(long, value_name = "TEXT")]
    pub title: Option<String>,
}

fn share(text: &str) -> std::result::Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|percent| percent.is_finite() && *percent >= 0.0);
    percent.map(|percent| percent / 100.0).ok_or("write a percentage, such as 2%")
}
