//! What holds for a comparison as a whole, such as the kernels and runs that it leaves out.

use std::fmt;
use std::fmt::Display;

use crate::compare::devices::{Busiest, Device};
use crate::compare::pairing::Sides;
use crate::gate::repeats::Chosen;
use crate::gate::rules::{Rule, Rules};
use crate::gpu::spec::Spec;
use crate::profile::kernel::COLLECTIVES;
use crate::util::escape::quote;
use crate::util::stats;
use crate::util::wording::{count, percent};

/// `given` counts the runs of each side, chosen or not.
pub fn notes(rules: &Rules, chosen: &Chosen, given: Sides<usize>) -> Vec<RunNote> {
    let runs = &chosen.runs;
    let mut notes = Vec::new();
    let info = &runs.new[0].info;
    let leaves_collectives_out =
        |rule: &Rule| rule.exclude.as_ref().is_some_and(|pattern| pattern.as_str() == COLLECTIVES);
    if info.collective_share() > 0.0 && rules.list.iter().any(leaves_collectives_out) {
        notes.push(RunNote::Collectives(info.collective_share()));
    }
    let is_main = Busiest::of(&info.devices).main(chosen.main_devices());
    let minor = info.devices.iter().zip(is_main).filter(|(device, is_main)| !is_main && !device.work.is_empty());
    let minor: Vec<f64> = minor.map(|(device, _)| device.ns()).collect();
    if !minor.is_empty() && runs.old.first().is_some_and(|old| !old.info.devices.is_empty()) {
        let share = stats::sum(&minor) / info.devices.iter().map(Device::ns).sum::<f64>();
        notes.push(RunNote::MinorDevices { devices: minor.len(), share });
    }
    if given.both().any(|runs| runs > 1) {
        notes.push(RunNote::Runs { used: runs.as_ref().map(Vec::len), given });
    }
    let versions = runs.as_ref().map(|side| side.first()?.info.gpu.text(Spec::RocmVersion).map(str::to_owned));
    if let Sides { old: Some(old), new: Some(new) } = versions
        && old != new
    {
        notes.push(RunNote::OtherRocm(Sides { old, new }));
    }
    notes
}

#[derive(Debug, Clone, PartialEq)]
pub enum RunNote {
    /// With their share of the time.
    Collectives(f64),
    MinorDevices {
        devices: usize,
        share: f64,
    },
    Runs {
        used: Sides<usize>,
        given: Sides<usize>,
    },
    RuleLeftOut(String),
    OtherArchs(usize),
    OtherRocm(Sides<String>),
}

impl Display for RunNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Collectives(share) => {
                write!(
                    f,
                    "Collectives (RCCL, NCCL) are left out. They have {} of the GPU time.",
                    percent(100.0 * share)
                )
            }
            Self::MinorDevices { devices, share } => write!(
                f,
                "Not compared: {} with under 1% of the busiest one's time, and {} of all.",
                count(*devices, "device"),
                percent(100.0 * share)
            ),
            Self::Runs { used, given } => {
                let of = |runs: usize, how: &str, noun: &str| {
                    if runs > 1 { format!("the {how} of {runs} {noun}s") } else { count(runs, noun) }
                };
                write!(f, "Judged on {}", of(used.new, "best", "new run"))?;
                if used.old > 0 {
                    write!(f, " and {}", of(used.old, "median", "baseline run"))?;
                }
                match Sides::zip(*given, *used).map(|(given, used)| given - used) {
                    Sides { old: 0, new: 0 } => f.write_str("."),
                    Sides { old, new } => {
                        write!(f, ". Left out as incomplete or unlike the others: {new} new, {old} of the baseline.")
                    }
                }
            }
            Self::RuleLeftOut(rule) => {
                write!(f, "The baseline has no values for {}, so that rule is left out.", quote(rule))
            }
            Self::OtherArchs(rules) => write!(f, "Skipped: {} for other architectures.", count(*rules, "rule")),
            Self::OtherRocm(Sides { old, new }) => write!(f, "ROCm is {new} here, and {old} in the baseline."),
        }
    }
}
