//! `pmcdump explain`: how one value of the metrics file comes about.

use super::inputs::Profile;
use crate::cli::console::{self, Console};
use crate::cli::flags::{Explain, ReadingFlags};
use crate::config::metric::{Content, Metric};
use crate::config::selector::select_one;
use crate::config::variables::DENOMINATOR;
use crate::formula::bind::{Binding, Columns};
use crate::formula::evaluate::{Batch, Results, Scratch};
use crate::formula::remarks::{Missing, PEAK_SUFFIX};
use crate::formula::{Formula, Node};
use crate::gate::Verdict;
use crate::metrics::scope::WorkloadScope;
use crate::metrics::{BoundMetric, Series};
use crate::output::cell::number;
use crate::report::grid;
use crate::support::collections::IndexSet;
use crate::support::error::Result;
use crate::support::escape::{printable, shorten};
use crate::support::paths::relative;
use crate::support::wording::count;
use crate::workload::kernel_name::short_name;
use crate::workload::view::{Column, View};

pub fn run(options: &Explain, console: &mut Console) -> Result<Verdict> {
    let profile = Profile::open(&options.workload, &options.reading, console)?;
    let workload = &profile.workload;
    let admitted = options.reading.filter().select(workload)?;
    let gpu = profile.gpu(console)?;
    let configs = profile.configs(&gpu, console)?;
    let metric = select_one(&configs.definitions.metrics, &options.metric)?;
    if admitted.len() > 1 {
        console.note(format_args!(
            "this is the first of {}; choose another with -d ID",
            count(admitted.len(), "dispatch")
        ));
    }
    let explainer = Explainer {
        metric,
        dispatch: admitted[0],
        view: View { workload, fill: &profile.fill },
        scope: WorkloadScope::new(&configs.definitions.variables, &gpu, Some(&workload.folder)),
        columns: configs.columns(workload),
        options: &options.reading,
    };
    let kernel = shorten(&short_name(workload.kernel_name(admitted[0])), 70);
    let mut text = format!("{}\ndispatch {} of {kernel}\n", printable(&metric.label()), workload.id(admitted[0]));
    let sections = [
        ("Formulas", explainer.formulas()?),
        ("Variables", explainer.variables()?),
        ("Inputs", explainer.inputs()?),
        ("Result", explainer.result()?),
    ];
    for (title, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        text += &format!("\n{title}\n");
        text.extend(grid::render(rows, &[]).lines().map(|line| format!("  {line}\n")));
    }
    console::to_stdout(&text).map(|()| Verdict::Pass)
}

struct Explainer<'a> {
    metric: &'a Metric,
    dispatch: u32,
    view: View<'a>,
    scope: WorkloadScope<'a>,
    columns: Columns<'a>,
    options: &'a ReadingFlags,
}

type Rows = Vec<Vec<String>>;

fn show(formula: &Formula) -> String {
    printable(&formula.print().unwrap_or_else(|| "(too long to show)".into()))
}

fn show_value(value: f64) -> String {
    if value.is_nan() { "no value".into() } else { number(value) }
}

impl Explainer<'_> {
    fn expand(&self, formula: &Formula) -> Result<Formula> {
        formula.expand(self.metric.level.as_deref(), &self.scope)
    }

    fn formulas(&self) -> Result<Rows> {
        let mut rows = Rows::new();
        for cell in &self.metric.cells {
            let Content::Formula(formula, place) = &cell.content else { continue };
            let (written, expanded) = (show(formula), show(&self.expand(formula)?));
            rows.push(vec![printable(&cell.title), written.clone()]);
            rows.extend((expanded != written).then(|| vec![String::new(), format!("= {expanded}")]));
            rows.push(vec![String::new(), format!("in {place}")]);
        }
        Ok(rows)
    }

    fn variables(&self) -> Result<Rows> {
        let mut names: IndexSet<&str> = self.metric.formulas().flat_map(|(formula, _)| formula.variables()).collect();
        let mut rows = Rows::new();
        while let Some(&name) = names.get_index(rows.len()) {
            let alone = Formula { nodes: vec![Node::Variable(name.to_owned())] }.expand(None, &self.scope)?;
            let series = Series::of(&alone, &self.columns, self.view.fill, &[self.dispatch]);
            let origin = match self.scope.variables.0.get(name) {
                Some(definition) => {
                    names.extend(definition.formula.variables());
                    let place = definition.place.as_ref().map(|place| format!(", in {place}")).unwrap_or_default();
                    format!("= {}{place}", show(&definition.formula))
                }
                None => series.missing.first().map_or_else(|| self.origin_of(name), Missing::to_string),
            };
            rows.push(vec![format!("${name}"), show_value(series.values[0].0), origin]);
        }
        Ok(rows)
    }

    /// Where a variable that is a plain number comes from.
    fn origin_of(&self, variable: &str) -> String {
        let folder = &self.view.workload.folder;
        match self.scope.gpu.sources.first() {
            _ if variable == DENOMINATOR => "--normal-unit per_kernel".into(),
            _ if variable.ends_with(PEAK_SUFFIX) => "roofline.csv".into(),
            _ if self.options.specs_correction.as_ref().is_some_and(|all| all.has(variable)) => {
                "--specs-correction".into()
            }
            _ if self.scope.gpu.is_repaired(variable) => "repaired, as the recorded value is impossible".into(),
            Some(file) if self.scope.gpu.is_recorded(variable) => printable(&relative(file, folder)),
            _ => "derived from the rest of the GPU description".into(),
        }
    }

    fn inputs(&self) -> Result<Rows> {
        let mut rows = IndexSet::default();
        for (formula, _) in self.metric.formulas() {
            rows.extend(self.expand(formula)?.nodes.iter().filter_map(|node| self.input(node)));
        }
        Ok(rows.into_iter().collect())
    }

    fn input(&self, node: &Node) -> Option<Vec<String>> {
        let (Node::Name(name) | Node::SideCounter { name, .. }) = node else { return None };
        let (column, missing) = self.columns.find(node)?;
        let Some(reading) = column.and_then(|column| self.view.read(column, self.dispatch)) else {
            return Some(vec![name.clone(), "no value".into(), missing.to_string()]);
        };
        let workload = self.view.workload;
        // A float would lose the last digits of a timestamp.
        let value = match (column, workload.dispatch(self.dispatch).launch.times()) {
            (Some(Column::Start { .. }), Some((time, _))) | (Some(Column::End { .. }), Some((_, time))) => {
                time.to_string()
            }
            _ => number(reading.value),
        };
        let how = match reading.dispatch {
            own if own == self.dispatch => "measured".to_owned(),
            other => format!("imputed from dispatch {}", workload.id(other)),
        };
        Some(vec![name.clone(), value, format!("{how}, in {}", printable(&workload.files[reading.file as usize].name))])
    }

    fn result(&self) -> Result<Rows> {
        let channels = self.view.workload.channels().len();
        let bound = BoundMetric::new(self.metric, &self.scope, &self.columns, true, channels)?;
        let mut results = Results::default();
        bound.program.run(
            self.view,
            Batch { dispatches: &[self.dispatch], bounds: &[0, 1] },
            &mut Scratch::default(),
            &mut results,
        );
        let mut rows = Rows::new();
        for (cell, binding) in self.metric.cells.iter().zip(&bound.bindings) {
            let shown = match (&cell.content, binding) {
                (Content::Text(text), _) => printable(text),
                (_, Some(Binding::Output(output, _))) => show_value(results.get(*output, 0).0),
                (_, Some(Binding::Absent(_))) => "no value".into(),
                (_, None) => "no formula".into(),
            };
            rows.push(vec![printable(&cell.title), shown]);
        }
        let mut note = Vec::new();
        bound.write_note(&results, 0, &mut note);
        rows.extend((!note.is_empty()).then(|| vec!["Note".into(), printable(&String::from_utf8_lossy(&note))]));
        Ok(rows)
    }
}
