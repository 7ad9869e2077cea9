//! Iteration multiplexing: which other dispatches fill the gaps of each one.
//!
//! No value is copied. A dispatch gets a list of measurements to fall back on, nearest first.

use strum::{EnumString, VariantNames};

use super::Workload;
use super::launch::Field;
use super::passes::shared;
use super::store::Measurement;
use crate::support::collections::{HashMap, HashSet, IndexSet, group_by};
use crate::support::error::Warnings;
use crate::support::wording::count;

/// A list of fallbacks longer than this is searched for entries that nearer ones hide.
const PRUNED_ABOVE: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Policy {
    Kernel,
    KernelLaunchParams,
    Off,
}

#[derive(Clone, Copy)]
pub struct Fallback {
    pub measurement: Measurement,
    pub dispatch: u32,
}

/// Empty for a workload that is not multiplexed.
#[derive(Default)]
pub struct Fill {
    fallbacks: Vec<Vec<Fallback>>,
    /// For each dispatch, the first dispatch of its block.
    blocks: Vec<u32>,
    /// For each group: its kernel, its launches and its counter sets.
    groups: Vec<(u32, usize, usize)>,
}

impl Fill {
    /// Fills the gaps of `dispatches`, which are in order, from each other.
    pub fn new(workload: &Workload, dispatches: impl IntoIterator<Item = u32>) -> Self {
        let Some(policy) = workload.settings.policy.filter(|&policy| policy != Policy::Off) else {
            return Self::default();
        };
        let total = workload.dispatches.len();
        let mut fill = Self { fallbacks: vec![Vec::new(); total], blocks: vec![0; total], groups: Vec::new() };
        let mut kinds = SetKinds::new(workload);
        for group in groups(workload, policy, dispatches) {
            let mut seen = HashSet::default();
            let sets = group.iter().take_while(|&&dispatch| seen.insert(kinds.of(dispatch))).count();
            fill.groups.push((workload.setup(group[0]).kernel, group.len(), sets));
            let mut earlier = Vec::new();
            for block in group.chunks(sets) {
                let mut later = Vec::new();
                for &dispatch in block.iter().rev() {
                    fill.fallbacks[dispatch as usize].clone_from(&later);
                    put_first(workload, dispatch, &mut later);
                }
                for &dispatch in block {
                    fill.fallbacks[dispatch as usize].extend(&earlier);
                    fill.blocks[dispatch as usize] = block[0];
                    put_first(workload, dispatch, &mut earlier);
                }
            }
        }
        fill
    }

    #[inline]
    pub fn fallbacks(&self, dispatch: u32) -> &[Fallback] {
        self.fallbacks.get(dispatch as usize).map_or(&[], Vec::as_slice)
    }

    /// The same for all dispatches that share their measurements. Without multiplexing, none do.
    pub fn block(&self, dispatch: u32) -> u32 {
        self.blocks.get(dispatch as usize).copied().unwrap_or(dispatch)
    }

    pub fn warn(&self, workload: &Workload, warnings: &mut Warnings) {
        if workload.settings.policy.is_none() && looks_multiplexed(workload) {
            warnings.push(
                "launches of one kernel have different counters, and the gaps are not filled; if the run was \
                 multiplexed, pass --iteration-multiplexing kernel or kernel_launch_params"
                    .into(),
            );
        }
        let needed = self.groups.iter().map(|&(_, _, sets)| sets).max().unwrap_or(0);
        let short: HashSet<u32> = self.groups.iter().filter(|group| group.1 < needed).map(|group| group.0).collect();
        if !short.is_empty() {
            warnings.push(format!(
                "some counters are missing for {} launched too few times: multiplexing needs {needed} launches of each",
                count(short.len(), "kernel")
            ));
        }
    }
}

/// Dispatches that may share values. AMD leaves out process, GPU and queue, and so mixes GPUs.
fn groups(
    workload: &Workload,
    policy: Policy,
    dispatches: impl IntoIterator<Item = u32>,
) -> impl Iterator<Item = Vec<u32>> {
    let groups = group_by(dispatches, |&dispatch| {
        let setup = workload.setup(dispatch);
        let launch_params = (policy == Policy::KernelLaunchParams)
            .then(|| [Field::Queue, Field::Grid, Field::Workgroup, Field::Lds].map(|field| setup.get(field)));
        let process = (workload.dispatch(dispatch).process, setup.get(Field::Pid));
        (process, setup.get(Field::Gpu), setup.kernel, launch_params)
    });
    groups.into_values()
}

/// Puts a dispatch's measurements at the head of a list, and drops those that can no longer be reached.
fn put_first(workload: &Workload, dispatch: u32, list: &mut Vec<Fallback>) {
    let own = &workload.dispatch(dispatch).measurements;
    list.retain(|old| own.iter().all(|new| new.set != old.measurement.set));
    list.splice(..0, own.iter().map(|&measurement| Fallback { measurement, dispatch }));
    if list.len() > PRUNED_ABOVE {
        let mut covered = HashSet::default();
        list.retain(|fallback| {
            let before = covered.len();
            covered.extend(workload.store.set(fallback.measurement.set).iter().copied());
            covered.len() > before
        });
    }
}

/// Numbers the distinct counter sets of dispatches, whatever order a file lists the counters in.
struct SetKinds<'a> {
    workload: &'a Workload,
    by_sets: HashMap<Vec<u32>, usize>,
    counters: IndexSet<Vec<u32>>,
}

impl<'a> SetKinds<'a> {
    fn new(workload: &'a Workload) -> Self {
        Self { workload, by_sets: HashMap::default(), counters: IndexSet::default() }
    }

    fn of(&mut self, dispatch: u32) -> usize {
        let sets = self.workload.dispatch(dispatch).measurements.iter().map(|measurement| measurement.set).collect();
        *(self.by_sets.entry(sets))
            .or_insert_with_key(|sets| self.counters.insert_full(self.workload.store.union(sets.iter().copied())).0)
    }
}

/// Whether two launches of a kernel, both in every pass, each have a counter that the other lacks.
fn looks_multiplexed(workload: &Workload) -> bool {
    let mut kinds = SetKinds::new(workload);
    let mut first_kinds = HashMap::default();
    let mut compared = HashSet::default();
    let mut complete =
        workload.all().filter(|&dispatch| workload.dispatch(dispatch).measurements.len() == workload.passes);
    complete.any(|dispatch| {
        let kind = kinds.of(dispatch);
        let first = *first_kinds.entry(workload.setup(dispatch).kernel).or_insert(kind);
        let (left, right) = (&kinds.counters[first], &kinds.counters[kind]);
        compared.insert((first, kind)) && shared(left, right) < left.len().min(right.len())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{self, seeded};
    use crate::workload::view::{Column, View};

    const NAMES: [&str; 3] = ["A", "B", "C"];

    /// Launches as kernel, GPU, process, queue, and the counters that were measured.
    type Launch = ([u8; 4], [bool; 3]);

    /// For each counter and dispatch, the dispatch that supplies it. Each measures its own number.
    fn sources(launches: &[Launch], policy: Policy) -> [Vec<Option<usize>>; 3] {
        let mut file = "Kernel_Name,GPU_ID,PID,Queue_ID,A,B,C\n".to_owned();
        for (number, ([kernel, gpu, pid, queue], measured)) in launches.iter().enumerate() {
            let values = measured.map(|is_measured| if is_measured { number.to_string() } else { String::new() });
            file += &format!("k{kernel},{gpu},{pid},{queue},{}\n", values.join(","));
        }
        let workload = testing::workload(&file, Some(policy));
        let view = View { workload: &workload, fill: &Fill::new(&workload, workload.all()) };
        NAMES.map(|name| {
            let read =
                |dispatch| view.read(Column::Counter { id: workload.find_counter(name)?, prefer: None }, dispatch);
            let source = |dispatch| read(dispatch).inspect(|found| assert_eq!(found.value, f64::from(found.dispatch)));
            workload.all().map(|dispatch| source(dispatch).map(|found| found.dispatch as usize)).collect()
        })
    }

    #[test]
    fn blocks_share_their_values_and_the_last_looks_back() {
        let launches: Vec<Launch> = (0..7).map(|number| ([0; 4], [0, 1, 2].map(|set| set == number % 3))).collect();
        let expected = [[0, 0, 0, 3, 3, 3, 6], [1, 1, 1, 4, 4, 4, 4], [2, 2, 2, 5, 5, 5, 5]];
        assert_eq!(sources(&launches, Policy::Kernel), expected.map(|sources| sources.map(Some).to_vec()));
    }

    proptest! {
        #![proptest_config(seeded(200))]

        /// The reference fills a dense table, backwards within blocks and then forwards.
        #[test]
        fn filling_keeps_what_was_measured_and_stays_within_a_group(
            launches in prop::collection::vec((prop::array::uniform4((0..9_u8).prop_map(|n| n / 7)), any::<[bool; 3]>()), 1..40),
            by_queue: bool,
        ) {
            let found = sources(&launches, if by_queue { Policy::KernelLaunchParams } else { Policy::Kernel });
            for group in group_by(0..launches.len(), |&each| launches[each].0[..3 + usize::from(by_queue)].to_vec()).values() {
                let mut seen = HashSet::default();
                let sets = group.iter().take_while(|&&each| seen.insert(launches[each].1)).count();
                for (counter, found) in found.iter().enumerate() {
                    let mut column: Vec<_> = group.iter().map(|&each| launches[each].1[counter].then_some(each)).collect();
                    for block in column.chunks_mut(sets) {
                        (1..block.len()).rev().for_each(|at| block[at - 1] = block[at - 1].or(block[at]));
                    }
                    (1..column.len()).for_each(|at| column[at] = column[at].or(column[at - 1]));
                    prop_assert_eq!(group.iter().map(|&each| found[each]).collect::<Vec<_>>(), column);
                }
            }
        }
    }
}
