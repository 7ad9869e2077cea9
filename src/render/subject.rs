//! The words that the reports of `check` and `diff` share.

use crate::compare::change::Change;
use crate::compare::run::Device;
use crate::compare::select::{CellKey, Subject};
use crate::profile::kernel_labels::KernelLabels;
use crate::util::escape::shorten_middle;
use crate::util::stats;

const MAX_NAME_CHARS: usize = 80;

/// Empty for a subject that has no name.
pub fn subject_label(subject: &Subject, labels: &KernelLabels) -> String {
    match subject {
        Subject::Kernel(kernel) => labels.of(kernel),
        Subject::Shape(key) => format!("{}{}", labels.of(&key.kernel), shape_words(key)),
        Subject::Operator(name) | Subject::Range(name) | Subject::StepKind(name) | Subject::Step(name) => {
            shorten_middle(name, MAX_NAME_CHARS)
        }
        _ => String::new(),
    }
}

/// ` at grid 32768/256`, with the workgroup size after the slash, and with the kind of step.
pub fn shape_words(CellKey { shape, step, .. }: &CellKey) -> String {
    let grid = shape
        .grid
        .map(|grid| if shape.workgroup.is_some() { format!(" at grid {shape}") } else { format!(" at grid {grid}") });
    let step = step.as_ref().filter(|kind| !kind.is_empty()).map(|kind| format!(" in {}", shorten_middle(kind, 50)));
    grid.into_iter().chain(step).collect()
}

/// ` on rank 13`. Empty without a device.
pub fn on_device(device: Option<Device>) -> String {
    device.map(|device| format!(" on {}", device.owner().unwrap_or_else(|| device.to_string()))).unwrap_or_default()
}

/// Of the ratios of new to old, as a relative change. `None` without any.
pub fn geometric_mean(changes: impl Iterator<Item = Change>) -> Option<f64> {
    let logarithms =
        Vec::from_iter(changes.map(|change| (change.now / change.before).ln()).filter(|log| log.is_finite()));
    (!logarithms.is_empty()).then(|| stats::mean(&logarithms).exp_m1())
}
