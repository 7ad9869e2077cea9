//! Iteration multiplexing: which other dispatches fill the gaps of each one.
//!
//! No value is copied. A gap is filled when it is read, from the nearest dispatch that measured the counter.

use crate::profile::store::ids::{CounterId, DispatchId, SetId};
use crate::profile::store::launch::Field;
use crate::profile::store::recording::Policy;
use crate::profile::store::records::shared;
use crate::profile::table::Profile;
use crate::profile::warning::ProfileWarning;
use crate::util::collections::order::Order;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashMap, HashSet, IndexSet};

/// Where a dispatch stands in `Imputation::order`, and how far it may look from there.
#[derive(Clone, Copy, Default)]
struct BlockPosition {
    group_start: u32,
    position: u32,
    block_end: u32,
}

/// Empty for a workload that is not multiplexed.
#[derive(Default)]
pub struct Imputation {
    /// The dispatches that may share values, group after group.
    order: Partition<DispatchId>,
    /// By dispatch.
    block_positions: Vec<BlockPosition>,
    /// For each counter set, the positions in `order` that measured it.
    positions: Partition<u32>,
    /// The groups that some counter was never measured in.
    lacking: Vec<usize>,
}

impl Imputation {
    /// Fills the gaps of `dispatches`, which are in order, from each other.
    pub fn new(profile: &Profile, dispatches: impl IntoIterator<Item = DispatchId>) -> Self {
        Self::build(profile, dispatches, false)
    }

    /// As `new`, but no value passes from one launch shape to another, whatever the policy.
    pub fn within_shapes(profile: &Profile, dispatches: impl IntoIterator<Item = DispatchId>) -> Self {
        Self::build(profile, dispatches, true)
    }

    fn build(profile: &Profile, dispatches: impl IntoIterator<Item = DispatchId>, by_shape: bool) -> Self {
        let Some(policy) = profile.policy.filter(|&policy| policy != Policy::Off) else { return Self::default() };
        let order = groups(profile, policy, by_shape, &dispatches.into_iter().collect::<Vec<_>>());
        let mut block_positions = vec![BlockPosition::default(); profile.dispatch_count()];
        let mut kinds = SetKinds::new(profile);
        let mut lacking = Vec::new();
        for (number, (group, &group_start)) in order.iter().zip(order.bounds()).enumerate() {
            let sequence: Vec<usize> = group.iter().map(|&dispatch| kinds.of(dispatch)).collect();
            let (needed, covered) = kinds.cover(&sequence);
            if covered < profile.counters.len() {
                lacking.push(number);
            }
            let mut start = 0;
            for end in block_ends(&sequence, &needed) {
                for (position, dispatch) in (group_start + start as u32..).zip(&group[start..end]) {
                    block_positions[dispatch.index()] =
                        BlockPosition { group_start, position, block_end: group_start + end as u32 };
                }
                start = end;
            }
        }
        let measured = (0..).zip(order.members()).flat_map(|(position, &dispatch)| {
            profile.records_of(dispatch).iter().map(move |&record| (profile.records.set(record).index(), position))
        });
        Self { positions: Partition::by_number(profile.records.set_count(), measured), order, block_positions, lacking }
    }

    /// For a dispatch: the next in its block that measured `counter`, else the last one before it in its group.
    #[inline]
    pub(super) fn donors(&self, profile: &Profile, counter: CounterId) -> impl FnMut(DispatchId) -> Option<DispatchId> {
        // The nearest positions that measured it. They serve every dispatch between them, so few need a search.
        let mut nearest: Option<(Option<u32>, u32)> = None;
        move |dispatch| {
            let place = self.block_positions.get(dispatch.index())?;
            let known = nearest.filter(|&(earlier, later)| earlier < Some(place.position) && place.position <= later);
            let (earlier, later) =
                known.unwrap_or_else(|| *nearest.insert(self.nearest(profile, counter, place.position)));
            let position =
                if later < place.block_end { later } else { earlier.filter(|&at| at >= place.group_start)? };
            Some(self.order.members()[position as usize])
        }
    }

    /// The last position before `position` that measured `counter`, and the first from it on, or else the largest number.
    fn nearest(&self, profile: &Profile, counter: CounterId, position: u32) -> (Option<u32>, u32) {
        profile.places.group(counter.index()).iter().fold((None, u32::MAX), |(earlier, later), (set, _)| {
            let positions = self.positions.group(set.index());
            let (before, after) = positions.split_at(positions.partition_point(|&measured| measured < position));
            (earlier.max(before.last().copied()), later.min(after.first().copied().unwrap_or(later)))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.block_positions.is_empty()
    }

    /// The same for all dispatches that share their measurements. Without multiplexing, none do.
    pub fn block(&self, dispatch: DispatchId) -> usize {
        self.block_positions.get(dispatch.index()).map_or(dispatch.index(), |place| place.block_end as usize)
    }

    pub fn warn(&self, profile: &Profile, warnings: &mut Vec<ProfileWarning>) {
        if profile.policy.is_none() && looks_multiplexed(profile) {
            warnings.push(ProfileWarning::LooksMultiplexed);
        }
        let first_block = |group: &[DispatchId]| {
            let place = self.block_positions[group[0].index()];
            (place.block_end - place.group_start) as usize
        };
        let needed = self.order.iter().map(first_block).max().unwrap_or(0);
        let kernels = |is_short: bool| {
            let groups = self.lacking.iter().map(|&group| self.order.group(group));
            let groups = groups.filter(|group| (group.len() < needed) == is_short);
            Some(groups.map(|group| profile.kernel_id(group[0])).collect::<HashSet<_>>().len())
                .filter(|&kernels| kernels > 0)
        };
        warnings.extend(kernels(true).map(|kernels| ProfileWarning::TooFewLaunches { kernels, needed }));
        warnings.extend(kernels(false).map(ProfileWarning::SetsMissed));
    }
}

/// A block is one turn of the counter sets: it ends once it has all the `needed` ones. rocprofv3 rotates them
/// by GPU and not by kernel, so a kernel can meet them in any order, and several times in a row.
fn block_ends(kinds: &[usize], needed: &HashSet<usize>) -> Vec<usize> {
    let mut seen = HashSet::default();
    let shortest = kinds.iter().take_while(|&&kind| seen.insert(kind)).count();
    let mut ends = Vec::new();
    let mut start = 0;
    seen.clear();
    for (end, kind) in (1..).zip(kinds) {
        seen.extend(needed.get(kind));
        if seen.len() == needed.len() && end - start >= shortest || end == kinds.len() {
            ends.push(end);
            start = end;
            seen.clear();
        }
    }
    ends
}

/// Dispatches that may share values. AMD leaves out process, GPU and queue, and so mixes GPUs.
fn groups(profile: &Profile, policy: Policy, by_shape: bool, dispatches: &[DispatchId]) -> Partition<DispatchId> {
    let by_launch = policy == Policy::KernelLaunchParams;
    let by_shape = by_shape || by_launch;
    let mut keys = IndexSet::default();
    let shared = profile.per_config(|dispatch| {
        let get = profile.fields(dispatch);
        let launch_params = by_launch.then(|| [Field::Queue, Field::Lds].map(get));
        let workgroup = get(Field::Workgroup).filter(|_| by_shape);
        keys.insert_full((profile.kernel_id(dispatch), get(Field::Pid), get(Field::Gpu), workgroup, launch_params)).0
            as u32
    });
    Partition::by_key(dispatches, |dispatch| {
        (profile.process(dispatch), *shared.get(dispatch), profile.field(dispatch, Field::Grid).filter(|_| by_shape))
    })
}

/// Numbers the distinct counter sets of dispatches, whatever order a file lists the counters in.
struct SetKinds<'a> {
    profile: &'a Profile,
    sets: Vec<SetId>,
    by_sets: HashMap<Vec<SetId>, usize>,
    counters: IndexSet<Vec<CounterId>>,
}

impl<'a> SetKinds<'a> {
    fn new(profile: &'a Profile) -> Self {
        Self { profile, sets: Vec::new(), by_sets: HashMap::default(), counters: IndexSet::default() }
    }

    /// Those of `kinds` that have a counter which no larger one has, and how many counters they have in all.
    fn cover(&self, kinds: &[usize]) -> (HashSet<usize>, usize) {
        let mut distinct = Vec::from_iter(kinds.iter().copied().collect::<IndexSet<_>>());
        distinct.order_by_key(|&kind| std::cmp::Reverse(self.counters[kind].len()));
        let mut covered = HashSet::default();
        distinct.retain(|&kind| self.counters[kind].iter().filter(|&&counter| covered.insert(counter)).count() > 0);
        (distinct.into_iter().collect(), covered.len())
    }

    fn of(&mut self, dispatch: DispatchId) -> usize {
        let records = &self.profile.records;
        self.sets.clear();
        self.sets.extend(self.profile.records_of(dispatch).iter().map(|&record| records.set(record)));
        self.by_sets.get(&self.sets).copied().unwrap_or_else(|| {
            let kind = self.counters.insert_full(records.union(self.sets.iter().copied())).0;
            self.by_sets.insert(self.sets.clone(), kind);
            kind
        })
    }
}

/// Whether two launches of a kernel, both in every pass, each have a counter that the other lacks.
fn looks_multiplexed(profile: &Profile) -> bool {
    let mut kinds = SetKinds::new(profile);
    let mut first_kinds = vec![None; profile.kernels().len()];
    let mut compared = HashSet::default();
    let mut complete = profile.all().filter(|&dispatch| profile.records_of(dispatch).len() == profile.passes);
    profile.records.set_count() > 1
        && complete.any(|dispatch| {
            let kind = kinds.of(dispatch);
            let first = *first_kinds[profile.kernel_id(dispatch).index()].get_or_insert(kind);
            let left = &kinds.counters[first];
            let right = &kinds.counters[kind];
            first != kind && compared.insert((first, kind)) && shared(left, right) < left.len().min(right.len())
        })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::profile::view::{Column, View};
    use crate::testing;
    use crate::testing::seeded;
    use crate::util::collections::group_by;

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
        let profile = testing::profile(&file, Some(policy));
        let view =
            View { profile: &profile, imputation: &Imputation::new(&profile, profile.all()), hides_uncounted: false };
        NAMES.map(|name| {
            let read =
                |dispatch| view.read(Column::Counter { id: profile.find_counter(name)?, prefer: None }, dispatch);
            let source =
                |dispatch| read(dispatch).inspect(|found| assert_eq!(found.value, found.dispatch.index() as f64));
            profile.all().map(|dispatch| source(dispatch).map(|found| found.dispatch.index())).collect()
        })
    }

    #[test]
    fn blocks_share_their_values_and_the_last_looks_back() {
        let launches: Vec<Launch> = (0..7).map(|number| ([0; 4], [0, 1, 2].map(|set| set == number % 3))).collect();
        let expected = [[0, 0, 0, 3, 3, 3, 6], [1, 1, 1, 4, 4, 4, 4], [2, 2, 2, 5, 5, 5, 5]];
        assert_eq!(sources(&launches, Policy::Kernel), expected.map(|sources| sources.map(Some).to_vec()));
    }

    /// The shortest stretches that have every needed set, and are no shorter than the first turn of distinct sets.
    fn block_lengths(sets: &[[bool; 3]]) -> Vec<usize> {
        let turn = (0..sets.len()).find(|&at| sets[..at].contains(&sets[at])).unwrap_or(sets.len());
        let mut by_size = sets.to_vec();
        by_size.order_by_key(|set| set.iter().filter(|has| !**has).count());
        let needed: Vec<_> = (0..3).filter_map(|counter| by_size.iter().find(|set| set[counter])).collect();
        let mut rest = sets;
        let mut lengths = Vec::new();
        while !rest.is_empty() {
            let is_whole = |&length: &usize| needed.iter().all(|set| rest[..length].contains(set));
            lengths.push((turn..rest.len()).find(is_whole).unwrap_or(rest.len()));
            rest = &rest[lengths[lengths.len() - 1]..];
        }
        lengths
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
                let sets: Vec<[bool; 3]> = group.iter().map(|&each| launches[each].1).collect();
                let lengths = block_lengths(&sets);
                for (counter, found) in found.iter().enumerate() {
                    let mut column: Vec<_> = group.iter().map(|&each| launches[each].1[counter].then_some(each)).collect();
                    let mut rest = &mut column[..];
                    for &length in &lengths {
                        let block = rest.split_off_mut(..length).unwrap();
                        (1..block.len()).rev().for_each(|at| block[at - 1] = block[at - 1].or(block[at]));
                    }
                    (1..column.len()).for_each(|at| column[at] = column[at].or(column[at - 1]));
                    prop_assert_eq!(group.iter().map(|&each| found[each]).collect::<Vec<_>>(), column);
                }
            }
        }
    }
}
