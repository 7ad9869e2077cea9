//! One formula's value for each of some dispatches.

use crate::formula::Formula;
use crate::formula::bind::{Binding, Columns, Program};
use crate::formula::evaluate::{Results, Scratch};
use crate::formula::remarks::{Missing, Remarks};
use crate::metrics::groups::{Grouping, Groups};
use crate::support::collections::IndexSet;
use crate::workload::multiplex::Fill;
use crate::workload::view::View;

pub struct Series {
    /// NaN where there is none.
    pub values: Vec<(f64, Remarks)>,
    /// The inputs that some dispatch lacks.
    pub missing: IndexSet<Missing>,
}

impl Series {
    /// `formula` must be expanded.
    pub fn of(formula: &Formula, columns: &Columns, fill: &Fill, dispatches: &[u32]) -> Self {
        let mut program = Program::default();
        let output = match program.add(formula, columns, true) {
            Binding::Output(output, _) => output,
            Binding::Absent(missing) => {
                return Self {
                    values: vec![(f64::NAN, Remarks::LACKS_INPUT); dispatches.len()],
                    missing: missing.into_iter().collect(),
                };
            }
        };
        let mut series = Self { values: Vec::with_capacity(dispatches.len()), missing: IndexSet::default() };
        let (mut scratch, mut results) = (Scratch::default(), Results::default());
        for batch in Groups::new(columns.workload, dispatches, Grouping::Dispatch).batches(usize::MAX) {
            program.run(View { workload: columns.workload, fill }, batch, &mut scratch, &mut results);
            for group in 0..batch.groups() {
                series.values.push(results.get(output, group));
                series.missing.extend(results.lacking(&program, output, group).cloned());
            }
        }
        series
    }
}
