//! How much of a workload's time each group of its dispatches takes.

use crate::profile::grouping::by_kernel;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::{Field, workgroups};
use crate::profile::table::Profile;
use crate::util::collections::IndexSet;
use crate::util::collections::partition::Partition;
use crate::util::{parallel, stats};

pub struct Timings<'a> {
    profile: &'a Profile,
    groups: Partition<DispatchId>,
    /// Each group's total and number, largest first. Ties keep their order.
    totals: Vec<(f64, usize)>,
    pub whole: f64,
}

/// Times are in nanoseconds, of the dispatches that have a duration, and NaN if none has.
pub struct Timing<'a> {
    pub dispatches: &'a [DispatchId],
    pub total: f64,
    pub mean: f64,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    pub percent: f64,
}

/// What tells the rows of kernel info apart, besides the kernel. The number of workgroups does too.
pub const SIZES: [Field; 3] = [Field::Gpu, Field::Grid, Field::Workgroup];

/// Packed, since a job can have a million, and their table is then the peak of its memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
struct Configuration(u32, u64, u64);

impl<'a> Timings<'a> {
    pub fn by_kernel(profile: &'a Profile, dispatches: &[DispatchId], threads: usize) -> Self {
        let groups = by_kernel(profile, dispatches.iter().copied());
        let totals = parallel::map(threads, &Vec::from_iter(groups.iter()), |members| total(profile, members));
        Self::new(profile, groups, totals.into_iter().zip(0..).collect())
    }

    fn new(profile: &'a Profile, groups: Partition<DispatchId>, mut totals: Vec<(f64, usize)>) -> Self {
        let whole = totals.iter().map(|(total, _)| total.max(0.0)).sum();
        totals.sort_unstable_by(|a, b| b.0.max(-1.0).total_cmp(&a.0.max(-1.0)).then(a.1.cmp(&b.1)));
        Self { profile, groups, totals, whole }
    }

    /// By kernel, GPU, sizes and resources.
    pub fn by_configuration(profile: &'a Profile, dispatches: &[DispatchId]) -> Self {
        let mut known = IndexSet::default();
        let shared = profile.per_config(|dispatch| {
            let get = profile.fields(dispatch);
            let sizes = [Field::Gpu, Field::Workgroup].map(get);
            let resources = Field::RESOURCES.map(get);
            known.insert_full((profile.kernel_id(dispatch), sizes, resources, get(Field::Grid).is_some())).0 as u32
        });
        let has_axes = profile.has_field(Field::GridX);
        let groups = Partition::by_key(dispatches, |dispatch| {
            let get = profile.fields(dispatch);
            // Without axes, the sizes settle the number of workgroups.
            let workgroups = has_axes.then(|| workgroups(get)).flatten().map_or(0, |count| count.wrapping_add(1));
            Configuration(*shared.get(dispatch), get(Field::Grid).unwrap_or(0), workgroups)
        });
        let totals = groups.iter().map(|members| total(profile, members)).zip(0..).collect();
        Self::new(profile, groups, totals)
    }

    /// The dispatches of each group, most time first.
    pub fn groups(&self) -> impl ExactSizeIterator<Item = &[DispatchId]> + Clone {
        self.totals.iter().map(|&(_, group)| self.groups.group(group))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Timing<'_>> {
        (0..self.totals.len()).map(|position| self.get(position))
    }

    /// `position` counts from the group with the most time.
    pub fn get(&self, position: usize) -> Timing<'_> {
        let (total, group) = self.totals[position];
        let dispatches = self.groups.group(group);
        let mut durations = durations(self.profile, dispatches);
        Timing {
            dispatches,
            total,
            mean: total / durations.len() as f64,
            median: stats::median(&mut durations),
            min: stats::min(&durations),
            max: stats::max(&durations),
            percent: 100.0 * total / self.whole,
        }
    }
}

fn total(profile: &Profile, dispatches: &[DispatchId]) -> f64 {
    stats::sum(&durations(profile, dispatches))
}

pub fn durations(profile: &Profile, dispatches: &[DispatchId]) -> Vec<f64> {
    let mut durations = Vec::with_capacity(dispatches.len());
    durations.extend(dispatches.iter().filter_map(|&dispatch| profile.duration(dispatch)));
    durations
}
