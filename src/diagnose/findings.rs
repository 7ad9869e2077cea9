//! What a kernel's counters show that its author can act on. `docs/diagnosis.md` has each threshold.

use crate::diagnose::key_metrics::{KeyMetric, KeyValues};
use crate::diagnose::roofline::RooflinePoint;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::{Field, workgroups};
use crate::profile::table::Profile;

const MIN_CONFLICTS: f64 = 0.25;
const MIN_UNALIGNED_PERCENT: f64 = 10.0;
/// Stalls of an LDS that is busy for less of the time cost nothing.
const MIN_LDS_TIME_PERCENT: f64 = 2.0;
/// 64 lanes that read 16 bytes each, side by side, make 16.
const MIN_ACCESSES: f64 = 32.0;
const MAX_OCCUPANCY_PERCENT: f64 = 25.0;
/// A kernel that comes this close to its roof has waves enough.
const GOOD_PERCENT_OF_ROOF: f64 = 50.0;
/// Of the chip's clock. Passes differ in their times, so a little more is no sign.
const DILUTED_PERCENT: f64 = 125.0;

pub const NEEDED: [KeyMetric; 4] =
    [KeyMetric::Conflicts, KeyMetric::Unaligned, KeyMetric::AccessesPerInstruction, KeyMetric::Occupancy];

#[derive(Debug, Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Finding {
    LdsConflicts { per_access: f64 },
    LdsUnaligned { percent: f64 },
    Spills { bytes: u64 },
    Uncoalesced { accesses: f64 },
    SmallGrid { workgroups: u64, cus: u64 },
    LowOccupancy { percent: f64, vgprs: Option<u64>, lds: Option<u64> },
}

impl Finding {
    pub fn needs_counters(&self) -> bool {
        !matches!(self, Self::Spills { .. } | Self::SmallGrid { .. })
    }
}

/// How many times the chip's clock the counted cycles come to, if that is far too many.
pub fn dilution(values: KeyValues) -> Option<f64> {
    values.percent_of_peak(KeyMetric::Clock).filter(|&percent| percent > DILUTED_PERCENT).map(|percent| percent / 100.0)
}

pub fn find(
    values: KeyValues,
    place: Option<&RooflinePoint>,
    profile: &Profile,
    dispatches: &[DispatchId],
    cus: Option<u64>,
) -> Vec<Finding> {
    let kernel = profile.kernel(dispatches[0]);
    // The user can change neither ROCm's own kernels, which do its copies and fills, nor those of RCCL.
    if kernel.is_of_runtime() || kernel.is_collective() {
        return Vec::new();
    }
    let most = |field| dispatches.iter().filter_map(|&each| profile.field(each, field)).max();
    let uses_lds = values.get(KeyMetric::LdsTime).is_none_or(|percent| percent >= MIN_LDS_TIME_PERCENT);
    let at_least = |metric, least| values.get(metric).filter(|&value| value >= least);
    let small_grid = cus.and_then(|cus| small_grid(profile, dispatches, cus));
    let needs_waves = small_grid.is_none()
        && dilution(values).is_none()
        && place.is_none_or(|place| place.percent_of_roof() < GOOD_PERCENT_OF_ROOF);
    let occupancy = values
        .percent_of_peak(KeyMetric::Occupancy)
        .filter(|&percent| needs_waves && percent > 0.0 && percent < MAX_OCCUPANCY_PERCENT);
    let vgprs = || Some(most(Field::ArchVgpr)? + most(Field::AccumVgpr).unwrap_or(0));
    // The few launch configs tell whether the many dispatches need a look.
    let may_spill = profile.examples().any(|each| profile.field(each, Field::Scratch) > Some(0));
    let scratch = if may_spill { most(Field::Scratch) } else { None };
    let all = [
        at_least(KeyMetric::Conflicts, MIN_CONFLICTS)
            .filter(|_| uses_lds)
            .map(|per_access| Finding::LdsConflicts { per_access }),
        at_least(KeyMetric::Unaligned, MIN_UNALIGNED_PERCENT)
            .filter(|_| uses_lds)
            .map(|percent| Finding::LdsUnaligned { percent }),
        scratch.filter(|&bytes| bytes > 0).map(|bytes| Finding::Spills { bytes }),
        at_least(KeyMetric::AccessesPerInstruction, MIN_ACCESSES).map(|accesses| Finding::Uncoalesced { accesses }),
        small_grid,
        occupancy.map(|percent| Finding::LowOccupancy { percent, vgprs: vgprs(), lds: most(Field::Lds) }),
    ];
    all.into_iter().flatten().collect()
}

/// If dispatches with fewer workgroups than CUs take most of the kernel's time: the longest of them.
fn small_grid(profile: &Profile, dispatches: &[DispatchId], cus: u64) -> Option<Finding> {
    let mut small = 0.0;
    let mut longest = (0.0, None);
    let time = |&each: &DispatchId| profile.duration(each).unwrap_or(1.0);
    for each in dispatches {
        if let Some(count) = workgroups(profile.fields(*each)).filter(|&count| count < cus) {
            small += time(each);
            longest = if time(each) > longest.0 { (time(each), Some(count)) } else { longest };
        }
    }
    let takes_most = |_: &u64| 2.0 * small > dispatches.iter().map(time).sum();
    longest.1.filter(takes_most).map(|workgroups| Finding::SmallGrid { workgroups, cus })
}
