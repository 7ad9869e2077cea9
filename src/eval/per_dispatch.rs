//! One formula's value for each of some dispatches.

use crate::eval::columns::Columns;
use crate::eval::compile::{Binding, Program};
use crate::eval::remarks::Remarks;
use crate::eval::run::{Batch, DISPATCHES_PER_BATCH, Results, Scratch};
use crate::formula::ast::Formula;
use crate::formula::missing::Missing;
use crate::profile::store::ids::DispatchId;
use crate::profile::view::View;
use crate::util::collections::IndexSet;

pub struct PerDispatch {
    /// NaN where there is none.
    pub values: Vec<(f64, Remarks)>,
    /// The inputs that some dispatch lacks.
    pub missing: IndexSet<Missing>,
}

impl PerDispatch {
    /// `formula` must be expanded.
    pub fn of(formula: &Formula, columns: &Columns, view: View, dispatches: &[DispatchId]) -> Self {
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
        let mut per_dispatch = Self { values: Vec::with_capacity(dispatches.len()), missing: IndexSet::default() };
        let mut scratch = Scratch::default();
        let mut results = Results::default();
        let bounds: Vec<u32> = (0..=dispatches.len().min(DISPATCHES_PER_BATCH) as u32).collect();
        for batch in dispatches
            .chunks(DISPATCHES_PER_BATCH)
            .map(|dispatches| Batch { dispatches, bounds: &bounds[..=dispatches.len()] })
        {
            program.run(view, batch, &mut scratch, &mut results);
            per_dispatch.values.extend_from_slice(results.all(output));
            per_dispatch.missing.extend(results.all_lacking(&program).cloned());
        }
        per_dispatch
    }
}
