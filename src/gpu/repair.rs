//! Mends a description that no chip can have.
//!
//! ROCm 6.4 describes an MI325X as one XCD with 16 L2 channels, which puts metrics off by 8 times.

use serde::Serialize;

use super::fields::SpecValue;
use super::{Corrections, Gpu, L2_CHANNELS_PER_XCD};
use crate::support::error::Warnings;
use crate::support::escape::printable;

const MAX_CUS_PER_XCD: f64 = 40.0;

#[derive(Debug, Clone, Serialize)]
pub struct Repair {
    pub field: &'static str,
    pub from: Option<SpecValue>,
    pub to: SpecValue,
}

/// `gpu` has the user's `corrections` already, and they stay. `recorded_xcds` is what the file said.
pub fn repair(gpu: &mut Gpu, recorded_xcds: Option<f64>, corrections: &Corrections, warnings: &mut Warnings) {
    let Some(cus) = gpu.number("cu_per_gpu").filter(|_| gpu.has_chiplets()) else { return };
    let is_impossible = |xcds: &f64| cus / xcds > MAX_CUS_PER_XCD;
    let Some(wrong) = gpu.number("num_xcd").filter(is_impossible).or(recorded_xcds.filter(is_impossible)) else {
        return;
    };
    let fault = format!("the description of this {} is impossible, with {cus} CUs and num_xcd {wrong}", gpu.title());

    let xcds = if corrections.has("num_xcd") {
        gpu.number("num_xcd")
    } else {
        gpu.chip().zip(gpu.text("compute_partition")).and_then(|(chip, partition)| chip.xcds(partition)).map(f64::from)
    };
    let Some(xcds) = xcds.filter(|xcds| !is_impossible(xcds)) else {
        let advice = "metrics will be wrong until you pass --specs-correction 'num_xcd:N,total_l2_chan:M'";
        warnings.push(printable(&format!("{fault}; {advice}")));
        return;
    };
    let mut changes = Vec::new();
    for (field, value) in [("num_xcd", xcds), ("total_l2_chan", xcds * L2_CHANNELS_PER_XCD)] {
        if !corrections.has(field) && gpu.number(field) != Some(value) {
            changes.push(format!("{field} {value}"));
            let from = gpu.fields.insert(field.to_owned(), Some(SpecValue::Number(value))).flatten();
            gpu.repairs.push(Repair { field, from, to: SpecValue::Number(value) });
        }
    }
    if !changes.is_empty() {
        warnings
            .push(printable(&format!("{fault}; using {} (--keep-sysinfo keeps it as it is)", changes.join(" and "))));
    }
}
