//! What holds for a comparison as a whole, such as the kernels and runs that it leaves out.

use crate::compare::pairing::Sides;
use crate::gate::repeats::Chosen;
use crate::gate::rules::{Rule, Rules};
use crate::gpu::spec::Spec;
use crate::profile::kernel::COLLECTIVES;
use crate::util::wording::{count, percent};

/// `given` counts the runs of each side, chosen or not.
pub fn notes(rules: &Rules, chosen: &Chosen, given: Sides<usize>) -> Vec<String> {
    let runs = &chosen.runs;
    let mut notes = Vec::new();
    let info = &runs.new[0].info;
    let leaves_them_out = |rule: &Rule| rule.exclude.as_ref().is_some_and(|pattern| pattern.as_str() == COLLECTIVES);
    if info.collective_share() > 0.0 && rules.list.iter().any(leaves_them_out) {
        let share = percent(100.0 * info.collective_share());
        notes.push(format!("Collectives (RCCL, NCCL) are left out. They have {share} of the GPU time."));
    }
    if let Some(old) = runs.old.first().filter(|old| !old.info.devices.is_empty()) {
        let is_main = info.is_main(Sides { old: &old.info, new: info }.wanted_devices());
        let minor = info.devices.iter().zip(is_main).filter(|(_, is_main)| !is_main).map(|(device, _)| device.total());
        let minor: Vec<f64> = minor.filter(|work| work.dispatches > 0).map(|work| work.ns).collect();
        if !minor.is_empty() {
            let devices = count(minor.len(), "device");
            let share = percent(100.0 * minor.iter().sum::<f64>() / info.total().ns);
            notes.push(format!("Not compared: {devices} with under 1% of the busiest one's time, and {share} of all."));
        }
    }
    if given.both().any(|runs| runs > 1) {
        notes.push(on_repeats(given, runs.as_ref().map(Vec::len)));
    }
    let versions = runs.as_ref().map(|side| side.first()?.info.gpu.text(Spec::RocmVersion));
    if let Some(Sides { old, new }) = versions.complete().filter(|versions| versions.old != versions.new) {
        notes.push(format!("ROCm is {new} here, and {old} in the baseline."));
    }
    notes
}

fn on_repeats(given: Sides<usize>, used: Sides<usize>) -> String {
    let of = |runs, how, noun| if runs > 1 { format!("the {how} of {runs} {noun}s") } else { count(runs, noun) };
    let mut note = format!("Judged on {}", of(used.new, "best", "new run"));
    if used.old > 0 {
        note += &format!(" and {}", of(used.old, "median", "baseline run"));
    }
    if given != used {
        let Sides { old, new } = given.zip(used).map(|(given, used)| given - used);
        note += &format!(". Left out as incomplete or unlike the others: {new} new, {old} of the baseline");
    }
    note + "."
}
