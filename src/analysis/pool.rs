//! One formula's value for each of some groups of dispatches, as `--group-by` gives it.

use super::bind::{Binding, Program};
use super::columns::Columns;
use super::evaluate::{Batch, Results, Scratch};
use crate::formula::Formula;
use crate::formula::missing::Missing;
use crate::profile::ids::DispatchId;
use crate::profile::multiplex::Fill;
use crate::profile::view::View;
use crate::support::partition::Partition;

/// NaN where a group has none. `formula` must be expanded. The error has what no dispatch has.
pub fn pooled(
    formula: &Formula,
    columns: &Columns,
    fill: &Fill,
    groups: &Partition<DispatchId>,
) -> Result<Vec<f64>, Vec<Missing>> {
    let mut program = Program::default();
    let output = match program.add(formula, columns, false) {
        Binding::Absent(missing) => return Err(missing),
        Binding::Output(_, Some(constant)) => return Ok(vec![constant; groups.len()]),
        Binding::Output(output, None) => output,
    };
    let (mut scratch, mut results, mut values) = (Scratch::default(), Results::default(), Vec::new());
    for batch in Batch::split(groups, usize::MAX) {
        program.run(View { profile: columns.profile, fill }, batch, &mut scratch, &mut results);
        values.extend((0..batch.groups()).map(|group| results.get(output, group).0));
    }
    Ok(values)
}
