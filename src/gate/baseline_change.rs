//! What a new baseline changes against the one that it replaces.

use crate::compare::run::Run;
use crate::compare::table::{Column, Patterns};
use crate::formula::ast::DURATION;
use crate::gate::judge::{Comparison, judge};
use crate::gate::jury::LessWork;
use crate::gate::measure::Measured;
use crate::gate::result::DeviceResult;
use crate::gate::rules::defaults::RuleSource;
use crate::gate::rules::limits::Assessment;
use crate::gate::warning::GateWarning;
use crate::profile::kernel::Kernel;
use crate::util::collections::{IndexMap, IndexSet};
use crate::util::error::Result;
use crate::util::warning::Warning;

/// The results that moved beyond their tolerance in either direction. Work that the new baseline lacks gets a warning.
pub fn moved(source: &RuleSource, old: &[Run], new: &[Measured]) -> Result<(Comparison, Vec<Warning>)> {
    let mut comparison = judge(source, old, new, LessWork::Always)?;
    let mut warnings = Vec::from_iter(comparison.mismatches.iter().cloned().map(GateWarning::Incomparable));
    let kept = kernels_by_value(&new[comparison.runs.new[0]].run);
    let is_kept = |(formula, quantity): (&str, &str), kernel: &Kernel| {
        // The formula of a metric changes with the configs, and its kernels are not lost by that.
        let is_same = |(own_formula, own_quantity): &(&str, &str)| *own_formula == formula || *own_quantity == quantity;
        kept.iter().any(|(value, kernels)| is_same(value) && kernels.contains(kernel))
    };
    for (value @ (_, quantity), kernels) in kernels_by_value(&old[comparison.runs.old[0]]) {
        let dropped = kernels.iter().filter(|kernel| !is_kept(value, kernel));
        let kernels = Vec::from_iter(dropped.map(|kernel| comparison.labels.of(kernel)));
        if !kernels.is_empty() {
            warnings.push(GateWarning::Dropped { rule: quantity.to_owned(), kernels });
        }
    }
    let has_moved = |worst: &DeviceResult| matches!(worst.decision.assessment, Assessment::Over | Assessment::Gain);
    comparison.results.retain(|result| result.worst_device().is_some_and(has_moved));
    Ok((comparison, warnings.iter().map(Warning::of).collect()))
}

/// The named kernels of a run that have each value, by its formula and its name.
fn kernels_by_value(run: &Run) -> IndexMap<(&str, &str), IndexSet<Kernel>> {
    let mut found = IndexMap::<_, IndexSet<Kernel>>::default();
    for table in &run.tables {
        for (at, row) in table.rows.iter().enumerate().filter(|(_, row)| row.is_of_named_kernel()) {
            let columns = table.columns.iter().filter(|column| column.values[at].is_some());
            let time = (!table.covers.is_empty()).then_some((DURATION, "time"));
            for value in columns.map(|column| (column.formula.as_str(), column.quantity.as_str())).chain(time) {
                found.entry(value).or_default().insert(row.kernel.without_number());
            }
        }
    }
    found
}

/// Whether the new run's filters leave out dispatches that the stored run's admit.
pub fn has_narrower_filters(stored: &Run, new: &Run) -> bool {
    let stored = stored.filters.clone().unwrap_or_default();
    new.filters.as_ref().is_some_and(|filters| !filters.include(&stored))
}

/// Whether a baseline of the new run could serve every rule and filter that the stored one does.
pub fn can_replace(stored: &Run, new: &Run) -> bool {
    let includes = |wider: &[Patterns], covered: &[Patterns]| {
        covered.iter().all(|patterns| wider.iter().any(|own| own.include(patterns)))
    };
    let has_values = |column: &&Column| column.values.iter().flatten().any(|values| values.summary.count > 0);
    !has_narrower_filters(stored, new)
        && stored.tables.iter().all(|old| {
            let Some(table) = new.tables.iter().find(|table| table.skip == old.skip) else { return false };
            let has_column =
                |old: &Column| table.column(&old.formula).is_some_and(|column| includes(&column.covers, &old.covers));
            let has_ranges = table.knows_ranges || !old.has_ranges();
            has_ranges && old.columns.iter().filter(has_values).all(has_column)
        })
}
