//! A kernel's launches, without warm-ups and in groups of like ones. Every quantity shares them.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt;
use std::fmt::Display;

use crate::compare::sample::kept_positions;
use crate::compare::statistics::Statistics;
use crate::profile::filter::Filter;
use crate::profile::grouping::by_kernel;
use crate::profile::impute::Imputation;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::Field;
use crate::profile::table::{PerConfig, Profile};
use crate::profile::timing::durations;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashMap, IndexSet};
use crate::util::stats;

/// A shape with fewer launches has no noise to go by, and so is no group of its own.
pub const MIN_LAUNCHES: usize = 3;
/// These keep a baseline small when a kernel has a new size at every launch. Both are per GPU.
const MAX_RARE_SHAPES: usize = 16;
const MAX_SHAPES: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    pub grid: Option<u64>,
    pub workgroup: Option<u64>,
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [grid, workgroup] =
            [self.grid, self.workgroup].map(|size| size.map_or("?".into(), |size| size.to_string()));
        write!(f, "{grid}/{workgroup}")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GroupKey {
    /// The GPU's position among those of the run, as IDs differ from machine to machine.
    pub gpu: u32,
    /// `None` for the leftover of several shapes.
    pub shape: Option<Shape>,
}

/// A GPU of the job. Those of different ranks are different ones, whatever their IDs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Device {
    pub rank: Option<u32>,
    pub id: Option<u64>,
}

impl Device {
    fn of(profile: &Profile, dispatch: DispatchId) -> Self {
        Self { rank: profile.rank(dispatch), id: profile.field(dispatch, Field::Gpu) }
    }
}

/// In nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GroupTime {
    pub total: f64,
    pub median: f64,
}

/// The dispatches of a run by the base name of their kernel.
pub struct Kernels<'a> {
    pub profile: &'a Profile,
    /// The GPUs that `--gpu-id` admits, in order.
    pub gpus: Vec<Device>,
    dispatches: Partition<DispatchId>,
    is_selected: Vec<bool>,
    /// A number for what a launch config says of the GPU and the shape, which is quicker to hash.
    kinds: PerConfig<'a, u32>,
}

pub struct Launches {
    pub groups: Partition<DispatchId>,
    /// By group, sorted.
    pub keys: Vec<(GroupKey, Option<GroupTime>)>,
    pub durations: Option<Statistics>,
    pub skip: usize,
    /// The time of the warm-ups.
    pub skipped_ns: f64,
}

impl<'a> Kernels<'a> {
    pub fn new(profile: &'a Profile, filter: &Filter, selected: &[DispatchId]) -> Self {
        let dispatches = by_kernel(profile, profile.all());
        let mut is_selected = vec![false; profile.dispatch_count()];
        selected.iter().for_each(|dispatch| is_selected[dispatch.index()] = true);
        let examples: Box<dyn Iterator<Item = DispatchId>> =
            if profile.has_ranks() { Box::new(profile.all()) } else { Box::new(profile.examples()) };
        let gpus: BTreeSet<_> =
            examples.map(|each| Device::of(profile, each)).filter(|gpu| filter.admits_gpu(gpu.id)).collect();
        let mut known = IndexSet::default();
        let kinds = profile.per_config(|each| {
            let [gpu, workgroup, grid] =
                [Field::Gpu, Field::Workgroup, Field::Grid].map(|field| profile.field(each, field));
            known.insert_full((gpu, workgroup, grid.is_some())).0 as u32
        });
        Self { profile, gpus: gpus.into_iter().collect(), dispatches, is_selected, kinds }
    }

    /// Its position is a kernel's number.
    pub fn all(&self) -> impl Iterator<Item = &'a Kernel> {
        self.dispatches.iter().map(|own| self.profile.kernel(own[0]))
    }

    pub fn is_selected(&self, kernel: usize) -> bool {
        self.dispatches.group(kernel).iter().any(|dispatch| self.is_selected[dispatch.index()])
    }

    /// Each launch of a kernel, and whether it is among the first `skip` of its process and GPU.
    fn with_warm_ups(&self, kernel: usize, skip: usize) -> impl Iterator<Item = (DispatchId, bool)> {
        let (profile, mut seen) = (self.profile, HashMap::<_, usize>::default());
        self.dispatches.group(kernel).iter().map(move |&each| {
            let owner = || (profile.process(each), [Field::Pid, Field::Gpu].map(|field| profile.field(each, field)));
            (each, skip > 0 && *seen.entry(owner()).and_modify(|count| *count += 1).or_default() < skip)
        })
    }

    /// Warm-ups go before gaps are filled, or their values would reach later dispatches.
    pub fn imputation(&self, skip: usize) -> Imputation {
        let all = (0..self.dispatches.len()).flat_map(|kernel| self.with_warm_ups(kernel, skip));
        Imputation::within_shapes(self.profile, all.filter(|(_, is_warm_up)| !is_warm_up).map(|(dispatch, _)| dispatch))
    }

    /// The selected launches of these kernels, as those of one.
    pub fn launches(&self, kernels: &[usize], skip: usize) -> Launches {
        let (mut judged, mut skipped_ns) = (Vec::new(), 0.0);
        for &kernel in kernels {
            for (each, is_warm_up) in
                self.with_warm_ups(kernel, skip).filter(|(each, _)| self.is_selected[each.index()])
            {
                if is_warm_up {
                    skipped_ns += self.profile.duration(each).unwrap_or(0.0);
                } else {
                    judged.push(each);
                }
            }
        }
        judged.sort_unstable();
        let (keys, groups) = self.group(&judged);
        let mut all = Vec::with_capacity(judged.len());
        let time = |members| {
            let mut own = durations(self.profile, members);
            all.extend_from_slice(&own);
            (!own.is_empty()).then(|| GroupTime { total: stats::sum(&own), median: stats::median(&mut own) })
        };
        let keys = keys.into_iter().zip(groups.iter().map(time)).collect();
        Launches { groups, keys, durations: Statistics::of(&all), skip, skipped_ns }
    }

    /// A leftover is in the order of its shapes, so that two runs pair like with like.
    fn group(&self, dispatches: &[DispatchId]) -> (Vec<GroupKey>, Partition<DispatchId>) {
        let shape = |each| Shape {
            grid: self.profile.field(each, Field::Grid),
            workgroup: self.profile.field(each, Field::Workgroup),
        };
        let by_shape = Partition::by_key(dispatches, |each| {
            (*self.kinds.get(each), self.profile.rank(each), self.profile.field(each, Field::Grid).unwrap_or(0))
        });
        let key = |each| {
            let gpu = self.gpus.partition_point(|known| *known < Device::of(self.profile, each)) as u32;
            GroupKey { gpu, shape: Some(shape(each)) }
        };
        let mut shapes: Vec<(GroupKey, &[DispatchId])> = by_shape.iter().map(|own| (key(own[0]), own)).collect();
        shapes.sort_unstable_by_key(|(key, _)| *key);
        shapes.chunk_by_mut(|a, b| a.0.gpu == b.0.gpu).for_each(give_up_excess_shapes);
        shapes.sort_by_key(|(key, _)| *key);
        let groups: Vec<_> = shapes.chunk_by(|a, b| a.0 == b.0).collect();
        let members = groups.iter().enumerate().flat_map(|(number, parts)| {
            parts.iter().flat_map(move |(_, own)| own.iter().map(move |&dispatch| (number, dispatch)))
        });
        (groups.iter().map(|parts| parts[0].0).collect(), Partition::by_number(groups.len(), members))
    }
}

/// Moves the least launched shapes of one GPU into its leftover, if there are too many.
fn give_up_excess_shapes(shapes: &mut [(GroupKey, &[DispatchId])]) {
    let rare = shapes.iter().filter(|(_, own)| own.len() < MIN_LAUNCHES).count();
    let kept = (shapes.len() - if rare > MAX_RARE_SHAPES { rare } else { 0 }).min(MAX_SHAPES);
    let mut order: Vec<usize> = (0..shapes.len()).collect();
    order.sort_by_key(|&at| Reverse(shapes[at].1.len()));
    order[kept..].iter().for_each(|&at| shapes[at].0.shape = None);
}

impl Launches {
    /// With at most as many launches in a group as a comparison pairs.
    pub fn thinned(&self) -> Self {
        let kept = self
            .groups
            .iter()
            .enumerate()
            .flat_map(|(group, own)| kept_positions(own.len()).map(move |at| (group, own[at])));
        Self { groups: Partition::by_number(self.groups.len(), kept), keys: self.keys.clone(), ..*self }
    }
}
