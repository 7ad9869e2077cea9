//! The options of the commands that look after metric configs: `hashes`, `deltas` and `lint`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum DeltaAction {
    /// Write the deltas again that no longer give their target's panels
    Update(DeltaTarget),
}

#[derive(Args)]
pub struct DeltaTarget {
    /// The configs, or a source tree that has them
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Only the deltas from or to this architecture
    #[arg(long)]
    pub arch: Option<String>,
}

#[derive(Subcommand)]
pub enum HashAction {
    /// Report every config that differs from the database; exit 1 if there is one
    Verify(HashTarget),
    /// Make the database accept the configs as they are
    Update(HashTarget),
}

#[derive(Args)]
pub struct HashTarget {
    /// The configs, or a source tree or ROCm install that has them
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// The database; `update` creates it if absent [default: all that are found under DIR]
    #[arg(long, value_name = "FILE")]
    pub hash_file: Option<PathBuf>,
    /// Only this architecture
    #[arg(long)]
    pub arch: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Lint {
    /// The configs, a source tree or ROCm install that has them, or `builtin`
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Only this architecture
    #[arg(long)]
    pub arch: Option<String>,
    /// Which counters exist [default: counter_defs.yaml or sdk_config.yaml in profile_configs/]
    #[arg(long, value_name = "FILE")]
    pub counter_defs: Option<PathBuf>,
    /// Report only the faults that these earlier configs do not have
    #[arg(long, value_name = "OLD_TREE")]
    pub since: Option<PathBuf>,
}
