//! The options of every command that reads a workload.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pmcdump::analysis::Options;
use pmcdump::config::locate::ConfigChoice;
use pmcdump::config::variables::NormalUnit;
use pmcdump::gpu::chips::Chip;
use pmcdump::gpu::complete::GpuOptions;
use pmcdump::gpu::corrections::Corrections;
use pmcdump::input::passes::process_trace::Pids;
use pmcdump::profile::filter::{Filter, IdRange};
use pmcdump::profile::store::recording::Policy;
use pmcdump::util::error::Result;
use pmcdump::util::progress::Parallelism;
use regex::Regex;
use strum::VariantNames;

use crate::cli::progress_bar;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingFlags {
    /// Metric configs, or `builtin` [default: $PMCDUMP_CONFIG_DIR, a ROCm install, builtin]
    #[arg(long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
    /// Verify the configs against this database first; exit 1 if they differ
    #[arg(long, value_name = "FILE")]
    pub hash_file: Option<PathBuf>,
    /// What counts are divided by
    #[arg(short, long, value_name = "UNIT", default_value = "per_kernel", value_parser = choice::<NormalUnit>())]
    pub normal_unit: NormalUnit,
    /// Only kernels whose name matches; repeatable
    #[arg(short, long = "kernel", value_name = "REGEX")]
    pub kernels: Vec<Regex>,
    /// Only these dispatches; 10-20 and 100- are ranges
    #[arg(short, long = "dispatch", value_name = "ID", num_args = 1.., value_delimiter = ',')]
    pub dispatches: Vec<IdRange>,
    /// Only these GPUs
    #[arg(long = "gpu-id", value_name = "ID", num_args = 1.., value_delimiter = ',')]
    pub gpu_ids: Vec<u64>,
    /// Only these processes, which are taken to be one run
    #[arg(long = "pid", value_name = "PID", num_args = 1.., value_delimiter = ',')]
    pub pids: Vec<u64>,
    /// Read each workload under the folder, or each counter file in it, as a rank of one job
    #[arg(long)]
    pub ranks: bool,
    /// How to fill the gaps of a multiplexed run [default: from profiling_config.yaml]
    #[arg(long, value_name = "POLICY", value_parser = choice::<Policy>())]
    pub iteration_multiplexing: Option<Policy>,
    /// The model, such as MI325X, where no file of the workload describes the GPU
    #[arg(long = "gpu", value_name = "MODEL", value_parser = Chip::named)]
    pub chip: Option<&'static Chip>,
    /// Override fields of the GPU description, as in 'num_xcd:8,max_mclk:1500'
    #[arg(long, value_name = "NAME:VALUE,...")]
    pub specs_correction: Option<Corrections>,
    /// Do not repair an impossible GPU description
    #[arg(long)]
    pub keep_sysinfo: bool,
    /// Threads to use [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Exit 1 if there was a warning; files are still written
    #[arg(long)]
    pub strict: bool,
    /// Print only results, warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
}

impl ReadingFlags {
    pub fn options(&self) -> Result<Options> {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        Ok(Options {
            configs: ConfigChoice::new(self.config_dir.clone(), self.hash_file.as_deref())?,
            normal_unit: self.normal_unit,
            filter: Filter {
                kernels: self.kernels.clone(),
                dispatches: self.dispatches.clone(),
                gpus: self.gpu_ids.iter().copied().collect(),
            },
            policy: self.iteration_multiplexing,
            gpu: GpuOptions {
                chip: self.chip,
                corrections: self.specs_correction.clone().unwrap_or_default(),
                keeps_recorded: self.keep_sysinfo,
            },
            pids: Pids { chosen: self.pids.clone(), ..Pids::default() },
            as_ranks: self.ranks,
            parallelism: Parallelism {
                threads: threads.map_or(1, NonZeroUsize::get),
                meter: (!self.quiet).then_some(progress_bar::meter),
            },
        })
    }
}

pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|chosen| chosen.parse())
}
