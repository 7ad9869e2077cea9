//! How one value of the metrics file comes about.

use crate::analysis::Analysis;
use crate::config::metric::{Content, Metric};
use crate::config::variables::{DENOMINATOR, Definition};
use crate::eval::bound::{BoundMetric, Note};
use crate::eval::columns::Columns;
use crate::eval::compile::Binding;
use crate::eval::per_dispatch::PerDispatch;
use crate::eval::run::{Batch, Results, Scratch};
use crate::eval::scope::WorkloadScope;
use crate::formula::ast::{Formula, Node};
use crate::formula::missing::{Missing, PEAK_SUFFIX};
use crate::gpu::description::SpecOrigin;
use crate::gpu::spec::SpecKey;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::timestamp::Time;
use crate::profile::view::Column;
use crate::util::collections::IndexSet;
use crate::util::error::Result;
use crate::util::paths::relative;

pub struct Explanation<'a> {
    pub metric: &'a Metric,
    pub dispatch_id: u64,
    pub kernel: &'a str,
    /// By cell: its formula with the variables replaced, and its value, which is NaN if there is none.
    pub cells: Vec<Option<(Formula, f64)>>,
    pub variables: Vec<Variable<'a>>,
    pub inputs: Vec<(String, Input<'a>)>,
    bound: BoundMetric<'a>,
    results: Results,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub value: f64,
    pub origin: VariableOrigin<'a>,
}

pub enum VariableOrigin<'a> {
    Defined(&'a Definition),
    Missing(Missing),
    NormalUnit,
    Roofline,
    /// A file of the workload.
    Recorded(String),
    Corrected,
    Repaired,
    Derived,
    ChipTable,
}

pub enum Input<'a> {
    Missing(Missing),
    Found {
        value: f64,
        /// For a timestamp, whose last digits a float would lose.
        exact: Option<Time>,
        /// The ID of the dispatch that it was imputed from.
        donor: Option<u64>,
        file: &'a str,
    },
}

impl<'a> Explanation<'a> {
    pub fn new(analysis: &'a Analysis, metric: &'a Metric, dispatch: DispatchId) -> Result<Self> {
        let profile = &analysis.profile;
        let configs = analysis.configs()?;
        let scope = analysis.scope(Some(configs))?;
        let columns = Columns::new(profile, Some(configs));
        let bound = BoundMetric::new(metric, &scope, &columns, true, profile.channels().len())?;
        let batch = Batch { dispatches: &[dispatch], bounds: &[0, 1] };
        let mut results = Results::default();
        bound.program.run(analysis.view(), batch, &mut Scratch::default(), &mut results);
        let mut cells = Vec::new();
        for (cell, binding) in metric.cells.iter().zip(&bound.bindings) {
            let value = binding.as_ref().and_then(Binding::output).map_or(f64::NAN, |output| results.get(output, 0).0);
            cells.push(match &cell.content {
                Content::Formula(formula, _) => Some((metric.expand(formula, &scope)?, value)),
                _ => None,
            });
        }
        let tracer = Tracer { analysis, scope, columns, dispatch };
        let inputs = cells
            .iter()
            .flatten()
            .flat_map(|(formula, _)| &formula.nodes)
            .filter_map(|node| tracer.input(node))
            .collect();
        let dispatch_id = profile.id(dispatch);
        let kernel = profile.kernel_name(dispatch);
        Ok(Self { metric, dispatch_id, kernel, cells, variables: tracer.variables(metric)?, inputs, bound, results })
    }

    pub fn note(&self) -> Note<'_> {
        self.bound.note(&self.results, 0)
    }
}

struct Tracer<'a> {
    analysis: &'a Analysis,
    scope: WorkloadScope<'a>,
    columns: Columns<'a>,
    dispatch: DispatchId,
}

impl<'a> Tracer<'a> {
    /// Those of the metric, then those that these are made of.
    fn variables(&self, metric: &'a Metric) -> Result<Vec<Variable<'a>>> {
        let mut names: IndexSet<&str> = metric.formulas().flat_map(|(formula, _)| formula.variables()).collect();
        let mut variables = Vec::new();
        while let Some(&name) = names.get_index(variables.len()) {
            let alone = Formula { nodes: vec![Node::Variable(name.to_owned())] }.expand(None, &self.scope)?;
            let per_dispatch = PerDispatch::of(&alone, &self.columns, self.analysis.view(), &[self.dispatch]);
            let origin = match (self.scope.variables.defined.get(name), per_dispatch.missing.first()) {
                (Some(definition), _) => {
                    names.extend(definition.formula.variables());
                    VariableOrigin::Defined(definition)
                }
                (None, Some(missing)) => VariableOrigin::Missing(missing.clone()),
                (None, None) => self.origin_of_number(name)?,
            };
            variables.push(Variable { name, value: per_dispatch.values[0].0, origin });
        }
        Ok(variables)
    }

    fn origin_of_number(&self, variable: &str) -> Result<VariableOrigin<'a>> {
        Ok(match (self.scope.gpu.origin(&SpecKey::of(variable)), self.analysis.gpu_files()?.first()) {
            _ if variable == DENOMINATOR => VariableOrigin::NormalUnit,
            _ if variable.ends_with(PEAK_SUFFIX) => VariableOrigin::Roofline,
            _ if self.scope.hardware(&SpecKey::of(variable)).is_some() => VariableOrigin::ChipTable,
            (SpecOrigin::Corrected, _) => VariableOrigin::Corrected,
            (SpecOrigin::Repaired, _) => VariableOrigin::Repaired,
            (SpecOrigin::Recorded, Some(file)) => {
                VariableOrigin::Recorded(relative(file, &self.analysis.workload.folder))
            }
            (SpecOrigin::Recorded, None) => VariableOrigin::ChipTable,
            _ => VariableOrigin::Derived,
        })
    }

    fn input(&self, node: &Node) -> Option<(String, Input<'a>)> {
        let (Node::Name(name) | Node::SideCounter { name, .. }) = node else { return None };
        let (column, missing) = self.columns.find(node)?;
        let Some(datum) = column.and_then(|column| self.analysis.view().read(column, self.dispatch)) else {
            return Some((name.clone(), Input::Missing(missing)));
        };
        let profile = &self.analysis.profile;
        let exact = match column {
            Some(Column::Start { .. }) => profile.span(self.dispatch).start.time(),
            Some(Column::End { .. }) => profile.span(self.dispatch).end.time(),
            _ => None,
        };
        let donor = (datum.dispatch != self.dispatch).then(|| profile.id(datum.dispatch));
        let file = &self.analysis.workload.files[profile.file_of(datum.record).index()].found.name;
        Some((name.clone(), Input::Found { value: datum.value, exact, donor, file }))
    }
}
