//! A kernel's dispatches without its warm-ups, grouped by device and shape. Every quantity shares the groups.

use crate::compare::devices::{Device, DeviceId};
use crate::compare::statistics::trimmed_mean;
use crate::compare::work::{Shape, Work};
use crate::formula::quantity::Kind;
use crate::profile::grouping::by_kernel;
use crate::profile::impute::Imputation;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::{DispatchId, ProcessId};
use crate::profile::store::launch::Field;
use crate::profile::table::{PerConfig, Profile};
use crate::profile::timing::durations;
use crate::util::collections::partition::Partition;
use crate::util::collections::{HashMap, IndexSet};
use crate::util::parallel;
use crate::util::stats::kept_positions;

/// Beyond this many shapes of a kernel on one device, similar grids are one shape. That keeps a baseline small.
const MAX_SHAPES: usize = 256;
/// Grids are similar if they agree in this many leading bits, and so differ by at most an eighth.
const SIMILAR_BITS: u32 = 4;

/// What tells devices apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DeviceKey {
    ProcessAndGpu,
    /// A baseline of version 2 knows no processes.
    Gpu,
}

/// The dispatches of a run by kernel. Kernels and devices go by their position.
pub struct Kernels<'a> {
    pub profile: &'a Profile,
    /// Sorted.
    devices: Vec<DeviceId>,
    dispatches: Partition<DispatchId>,
    is_selected: Vec<bool>,
    /// By dispatch: a number for its process and GPU, which indexes `device_of_owner`.
    owners: Vec<u32>,
    device_of_owner: Vec<usize>,
    /// A number for what a launch config says of the shape, which is quicker to hash.
    workgroups: PerConfig<'a, u32>,
}

pub struct Grouped {
    pub members: Partition<DispatchId>,
    /// Sorted by device and shape.
    pub groups: Vec<Group>,
    pub skip: usize,
    /// The time of the warm-ups.
    pub skipped_ns: f64,
    /// The plain sum. `None` without timestamps.
    pub total_ns: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Group {
    pub device: usize,
    pub shape: Shape,
    pub work: Work,
}

impl<'a> Kernels<'a> {
    pub fn new(profile: &'a Profile, selected: &[DispatchId], key: DeviceKey, threads: usize) -> Self {
        let mut is_selected = vec![false; profile.dispatch_count()];
        selected.iter().for_each(|dispatch| is_selected[dispatch.index()] = true);
        let in_trace = profile.all().filter(|&each| !profile.labels(each).is_early);
        let (dispatches, (owners, places)) =
            parallel::both(threads, || by_kernel(profile, in_trace.clone()), || owners(profile, key));
        let mut sorted = places.clone();
        sorted.sort_unstable();
        sorted.dedup();
        let mut known = IndexSet::default();
        Self {
            profile,
            devices: sorted.iter().map(|(id, _)| *id).collect(),
            dispatches,
            is_selected,
            owners,
            device_of_owner: places.iter().map(|place| sorted.partition_point(|other| other < place)).collect(),
            workgroups: profile.per_config(|each| {
                let sizes = (profile.field(each, Field::Workgroup), profile.field(each, Field::Grid).is_some());
                known.insert_full(sizes).0 as u32
            }),
        }
    }

    pub fn kernel(&self, number: usize) -> &'a Kernel {
        self.profile.kernel(self.dispatches.first(number))
    }

    /// The kernels that have a selected dispatch.
    pub fn selected(&self) -> Vec<usize> {
        let has_one = |&kernel: &usize| self.dispatches.group(kernel).iter().any(|each| self.is_selected[each.index()]);
        (0..self.dispatches.len()).filter(has_one).collect()
    }

    /// Each dispatch of a kernel, and whether it is among the first `skip` of its process and GPU.
    fn with_warm_ups(&self, kernel: usize, skip: usize) -> impl Iterator<Item = (DispatchId, bool)> {
        let mut seen = HashMap::<u32, usize>::default();
        self.dispatches.group(kernel).iter().map(move |&each| {
            let owner = self.owners[each.index()];
            (each, skip > 0 && *seen.entry(owner).and_modify(|count| *count += 1).or_default() < skip)
        })
    }

    /// Warm-ups go before gaps are filled, or their values would reach later dispatches.
    pub fn imputation(&self, skip: usize) -> Imputation {
        let all = (0..self.dispatches.len()).flat_map(|kernel| self.with_warm_ups(kernel, skip));
        Imputation::within_shapes(self.profile, all.filter(|(_, is_warm_up)| !is_warm_up).map(|(dispatch, _)| dispatch))
    }

    /// A kernel's selected dispatches, and whether each is a warm-up.
    pub fn dispatches(&self, kernel: usize, skip: usize) -> impl Iterator<Item = (DispatchId, bool)> {
        self.with_warm_ups(kernel, skip).filter(|(each, _)| self.is_selected[each.index()])
    }

    /// The selected dispatches of one kernel.
    pub fn group_one(&self, kernel: usize, skip: usize) -> Grouped {
        self.group([(kernel, self.dispatches(kernel, skip))], false, skip)
    }

    /// Each kernel comes with some of its `dispatches`.
    pub fn group(
        &self,
        kernels: impl IntoIterator<Item = (usize, impl IntoIterator<Item = (DispatchId, bool)>)>,
        is_total: bool,
        skip: usize,
    ) -> Grouped {
        let mut skipped_ns = 0.0;
        let mut by_kernel = Vec::new();
        for (kernel, dispatches) in kernels {
            let mut judged = Vec::new();
            for (each, is_warm_up) in dispatches {
                if is_warm_up {
                    skipped_ns += self.profile.duration(each).unwrap_or(0.0);
                } else {
                    judged.push(each);
                }
            }
            by_kernel.push((is_total.then(|| self.kernel(kernel).fingerprint()), self.by_shape(&judged)));
        }

        let mut total_ns = None;
        let mut groups = Vec::new();
        for (kernel, (shapes, is_coarse)) in &by_kernel {
            for members in shapes.iter() {
                let [grid, workgroup] =
                    [Field::Grid, Field::Workgroup].map(|field| self.profile.field(members[0], field));
                let shape = Shape { kernel: *kernel, grid: grid.map(|grid| coarse(grid, *is_coarse)), workgroup };
                let mut times = durations(self.profile, members);
                total_ns = times.iter().copied().chain(total_ns).reduce(|a, b| a + b);
                let ns = members.len() as f64 * trimmed_mean(&mut times, Kind::Duration).unwrap_or(0.0);
                let work = Work { dispatches: members.len(), ns };
                groups.push((Group { device: self.device(members[0]), shape, work }, members));
            }
        }
        groups.sort_unstable_by_key(|(group, _)| (group.device, group.shape));
        Grouped {
            members: groups.iter().map(|(_, members)| *members).collect(),
            groups: groups.iter().map(|(group, _)| *group).collect(),
            skip,
            skipped_ns,
            total_ns,
        }
    }

    pub fn device(&self, dispatch: DispatchId) -> usize {
        self.device_of_owner[self.owners[dispatch.index()] as usize]
    }

    /// By device and shape, and whether similar grids are one shape.
    fn by_shape(&self, dispatches: &[DispatchId]) -> (Partition<DispatchId>, bool) {
        let key = |each, is_coarse| {
            let grid = self.profile.field(each, Field::Grid).unwrap_or(0);
            (self.device(each) as u32, *self.workgroups.get(each), coarse(grid, is_coarse))
        };
        let exact = Partition::by_key(dispatches, |each| key(each, false));
        let mut shapes = HashMap::<usize, usize>::default();
        exact.iter().for_each(|members| *shapes.entry(self.device(members[0])).or_default() += 1);
        if shapes.values().all(|&count| count <= MAX_SHAPES) {
            return (exact, false);
        }
        (Partition::by_key(dispatches, |each| key(each, true)), true)
    }

    /// The run's devices, from each selected kernel and its groups.
    pub fn devices<'g>(&self, kernels: impl IntoIterator<Item = (usize, &'g Grouped)>) -> Vec<Device> {
        let mut devices: Vec<Device> = self.devices.iter().map(|&id| Device { id, ..Device::default() }).collect();
        for (number, grouped) in kernels {
            let kernel = self.kernel(number).fingerprint();
            let is_collective = self.kernel(number).is_collective();
            for groups in grouped.by_device() {
                let Work { dispatches, ns } = groups.iter().map(|group| group.work).sum();
                let Device { kernels, collectives, .. } = &mut devices[groups[0].device];
                if is_collective { collectives } else { kernels }.push((kernel, dispatches as u32, ns));
            }
        }
        devices
    }
}

/// A number for the process and GPU of each dispatch, and the device that each number stands for.
fn owners(profile: &Profile, key: DeviceKey) -> (Vec<u32>, Vec<(DeviceId, Option<ProcessId>)>) {
    let mut known = IndexSet::default();
    let mut places = Vec::new();
    // A launch config has one GPU and mostly one process, so few dispatches need a lookup.
    let mut last_of_config = profile.per_config(|_| None);
    let owner_of = |each| {
        let process = profile.process(each);
        let last = last_of_config.get_mut(each);
        if let Some((previous, number)) = *last
            && previous == process
        {
            return number;
        }
        let gpu = profile.field(each, Field::Gpu);
        let (number, is_new) = known.insert_full((process, gpu));
        if is_new {
            let process = (key == DeviceKey::ProcessAndGpu).then_some(process);
            let pid = process.and(profile.field(each, Field::Pid));
            places.push((DeviceId { rank: profile.rank(each), gpu_id: gpu, pid }, process));
        }
        *last = Some((process, number as u32));
        number as u32
    };
    (profile.all().map(owner_of).collect(), places)
}

fn coarse(grid: u64, is_coarse: bool) -> u64 {
    let dropped = if is_coarse { (u64::BITS - grid.leading_zeros()).saturating_sub(SIMILAR_BITS) } else { 0 };
    grid >> dropped << dropped
}

impl Grouped {
    pub fn by_device(&self) -> impl Iterator<Item = &[Group]> {
        self.groups.chunk_by(|a, b| a.device == b.device)
    }

    /// With a sample of each group's dispatches, for evaluating many formulas.
    pub fn thinned(&self) -> Self {
        let groups = self.members.iter().enumerate();
        let kept =
            groups.flat_map(|(group, members)| kept_positions(members.len()).map(move |at| (group, members[at])));
        Self { members: Partition::by_number(self.groups.len(), kept), groups: self.groups.clone(), ..*self }
    }
}
