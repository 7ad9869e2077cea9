//! One profiling of a job: its GPU, its devices and its table. A device is one process on one GPU.

use std::collections::BTreeSet;
use std::fmt;
use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::analysis::Options;
use crate::compare::pairing::Sides;
use crate::compare::table::{Row, Table};
use crate::compare::times::Work;
use crate::gpu::description::Gpu;
use crate::util::collections::order::Order;
use crate::util::stats;
use crate::util::wording::list_inline;

/// A device with less of the busiest one's time is a helper, such as a data loader.
const MIN_SHARE: f64 = 0.01;
/// A device that is busy in one run may fall to this share in the other, so that noise does not change their number.
const MIN_PARTNER_SHARE: f64 = 0.005;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    pub rank: Option<u32>,
    /// Whether the job gave it that rank. Otherwise the rank only counts folders or files.
    pub is_numbered: bool,
    pub gpu_id: Option<u64>,
    pub pid: Option<u64>,
    /// The position of the process that ran before it on its GPU, if that had ended.
    pub follows: Option<usize>,
}

impl Device {
    /// The rank that its partner in another run must have, if ranks pair by number.
    pub fn paired_rank(&self, is_by_rank: bool) -> Option<u32> {
        if is_by_rank { self.rank } else { None }
    }

    /// `rank 13` or `process 7013`, as its files call it.
    pub fn owner(&self) -> Option<String> {
        let rank = self.rank.map(|rank| format!("rank {rank}"));
        let process = self.pid.map(|pid| format!("process {pid}"));
        if self.is_numbered { rank } else { process.or(rank) }
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gpu = self.gpu_id.map(|gpu| format!("GPU {gpu}"));
        let Some(owner) = self.owner() else { return f.write_str(gpu.as_deref().unwrap_or("one device")) };
        // Processes in containers can all have one PID.
        let rank =
            self.rank.filter(|_| !self.is_numbered && self.pid.is_some()).map(|rank| format!("Rank {rank} in a dump"));
        match list_inline(gpu.into_iter().chain(rank)) {
            details if details.is_empty() => f.write_str(&owner),
            details => write!(f, "{owner} ({details})"),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Run {
    pub gpu: Gpu,
    /// `None` if an older baseline does not say.
    pub has_counters: Option<bool>,
    pub filters: Option<Filters>,
    /// Why the values may be those of another run.
    pub invalid_reason: Option<String>,
    /// The launches of graphs whose kernels the tracer lost.
    pub lost_graph_launches: usize,
    /// What a report must say of it, such as what an older baseline lacks.
    pub notes: Vec<String>,
    pub devices: Vec<Device>,
    /// The first has every dispatch that the filters admit. Rules with `skip` add others.
    pub tables: Vec<Table>,
}

impl Run {
    pub fn table(&self) -> &Table {
        &self.tables[0]
    }

    pub fn has_steps(&self) -> bool {
        !self.table().steps.is_empty()
    }

    pub fn work_of(&self, is_counted: impl Fn(&Row) -> bool) -> Work {
        self.table().rows.iter().filter(|row| is_counted(row)).map(Row::work).sum()
    }

    /// Whether each device has enough work to be compared. Without times, dispatches are counted.
    ///
    /// The first `expected` get the benefit of the doubt, since the other run has that many.
    pub fn busy_devices(&self, expected: usize) -> Vec<bool> {
        let rows = &self.table().rows;
        let has_times = rows.iter().any(|row| row.times.sum > 0.0);
        let mut loads = vec![0.0; self.devices.len()];
        for row in rows {
            loads[row.device] += if has_times { row.work().ns } else { row.dispatches as f64 };
        }
        let most = stats::max(&loads);
        let mut busiest_first = Vec::from_iter(0..loads.len());
        busiest_first.order_by(|&a, &b| loads[b].total_cmp(&loads[a]));
        let mut is_busy = vec![false; loads.len()];
        for (place, device) in busiest_first.into_iter().enumerate() {
            is_busy[device] = loads[device] / most >= if place < expected { MIN_PARTNER_SHARE } else { MIN_SHARE };
        }
        is_busy
    }

    /// Breaks ties between runs by what they hold, so that their order on the command line decides nothing.
    pub fn fingerprint(&self) -> u64 {
        let hash = |row: &Row| {
            let mut hasher = DefaultHasher::new();
            (&row.kernel, row.shape, row.dispatches, row.times.sum.to_bits()).hash(&mut hasher);
            hasher.finish()
        };
        let table = self.table();
        let values = table.columns.iter().flat_map(|column| column.values.iter().flatten());
        let hashes = table.rows.iter().chain(&table.steps).map(hash);
        hashes.chain(values.map(|values| values.summary.sum.to_bits())).fold(0, u64::wrapping_add)
    }
}

/// Which devices of each run have enough work to be compared.
pub fn busy_devices(runs: Sides<&Run>) -> Sides<Vec<bool>> {
    let busy = |run: &Run| run.busy_devices(0).into_iter().filter(|is_busy| *is_busy).count();
    let expected = busy(runs.old).max(busy(runs.new));
    runs.map(|run| run.busy_devices(expected))
}

/// The options that chose the dispatches, each as a set. An empty one admits everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Filters {
    pub kernel: BTreeSet<String>,
    pub dispatch: BTreeSet<String>,
    pub gpu_id: BTreeSet<u64>,
    pub pid: BTreeSet<u64>,
}

impl Filters {
    pub fn of(options: &Options) -> Self {
        Self {
            kernel: options.filter.kernels.iter().map(ToString::to_string).collect(),
            dispatch: options.filter.dispatches.iter().map(ToString::to_string).collect(),
            gpu_id: options.filter.gpus.iter().copied().collect(),
            pid: options.pids.chosen.iter().copied().collect(),
        }
    }

    /// How these stored filters differ from `wanted`. PIDs change between runs, so the devices are counted instead.
    pub fn difference(&self, wanted: &Self) -> Option<String> {
        fn of_option<T: Display + PartialEq>(option: &str, old: &BTreeSet<T>, new: &BTreeSet<T>) -> Option<String> {
            let words = |values: &BTreeSet<T>| match list_inline(values) {
                values if values.is_empty() => format!("no {option}"),
                values => format!("`{option} {values}`"),
            };
            (old != new)
                .then(|| format!("the baseline was stored with {}, and this check has {}", words(old), words(new)))
        }
        of_option("--dispatch", &self.dispatch, &wanted.dispatch)
            .or_else(|| of_option("--gpu-id", &self.gpu_id, &wanted.gpu_id))
            .or_else(|| of_option("--kernel", &self.kernel, &wanted.kernel))
    }

    /// Whether they admit every dispatch that `other` does, as far as their text shows.
    pub fn include(&self, other: &Self) -> bool {
        includes(&self.kernel, &other.kernel)
            && includes(&self.dispatch, &other.dispatch)
            && includes(&self.gpu_id, &other.gpu_id)
            && (self.pid.is_empty() || !other.pid.is_empty())
    }
}

pub fn includes<T: Ord>(wider: &BTreeSet<T>, other: &BTreeSet<T>) -> bool {
    wider.is_empty() || !other.is_empty() && other.is_subset(wider)
}
