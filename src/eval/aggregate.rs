//! One formula's value for each of some groups of dispatches, as `--group-by` gives it.

use crate::eval::columns::Columns;
use crate::eval::compile::{Binding, Program};
use crate::eval::run::{Batch, Results, Scratch};
use crate::formula::ast::Formula;
use crate::formula::missing::Missing;
use crate::profile::store::ids::DispatchId;
use crate::profile::view::View;
use crate::util::collections::partition::Partition;
use crate::util::parallel;

/// NaN where a group has none. `formula` must be expanded. The error has what no dispatch has.
pub fn aggregate(
    formula: &Formula,
    columns: &Columns,
    view: View,
    groups: &Partition<DispatchId>,
    threads: usize,
) -> Result<Vec<f64>, Vec<Missing>> {
    let mut program = Program::default();
    let output = match program.add(formula, columns, false) {
        Binding::Absent(missing) => return Err(missing),
        Binding::Output(_, Some(constant)) => return Ok(vec![constant; groups.len()]),
        Binding::Output(output, None) => output,
    };
    let evaluate = |&batch: &Batch| {
        let mut results = Results::default();
        program.run(view, batch, &mut Scratch::default(), &mut results);
        results.all(output).iter().map(|(value, _)| *value).collect::<Vec<_>>()
    };
    Ok(parallel::map(threads, &Batch::split(groups, usize::MAX), evaluate).concat())
}
