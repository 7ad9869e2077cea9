//! The explanation of one value, for `pmcdump explain`.

use crate::config::metric::{Cell, Content};
use crate::config::variables::Definition;
use crate::formula::ast::Formula;
use crate::inspect::explain::{Explanation, Input, Variable, VariableOrigin};
use crate::profile::kernel::short_name;
use crate::render::csv::cell::number;
use crate::render::csv::note::note_text;
use crate::render::grid;
use crate::util::collections::IndexSet;
use crate::util::escape::{printable, shorten};

type Rows = Vec<Vec<String>>;

pub fn terminal(explanation: &Explanation) -> String {
    let kernel = shorten(&short_name(explanation.kernel), 70);
    let mut text =
        format!("{}\ndispatch {} of {kernel}\n", printable(&explanation.metric.label()), explanation.dispatch_id);
    let inputs: IndexSet<Vec<String>> = explanation.inputs.iter().map(|(name, found)| input(name, found)).collect();
    let sections = [
        ("Formulas", formulas(explanation)),
        ("Variables", explanation.variables.iter().map(variable).collect()),
        ("Inputs", inputs.into_iter().collect()),
        ("Result", result(explanation)),
    ];
    for (title, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        text += &format!("\n{title}\n");
        text.extend(grid::render(rows, &[]).lines().map(|line| format!("  {line}\n")));
    }
    text
}

fn show(formula: &Formula) -> String {
    printable(&formula.print().unwrap_or_else(|| "(too long to show)".into()))
}

fn show_value(value: f64) -> String {
    if value.is_nan() { "no value".into() } else { number(value) }
}

fn formulas(explanation: &Explanation) -> Rows {
    let mut rows = Rows::new();
    for (cell, traced) in explanation.metric.cells.iter().zip(&explanation.cells) {
        let (Content::Formula(formula, place), Some((expanded, _))) = (&cell.content, traced) else { continue };
        let written = show(formula);
        let expanded = show(expanded);
        rows.push(vec![printable(&cell.title), written.clone()]);
        if expanded != written {
            rows.push(vec![String::new(), format!("= {expanded}")]);
        }
        rows.push(vec![String::new(), format!("in {place}")]);
    }
    rows
}

fn variable(Variable { name, value, origin }: &Variable) -> Vec<String> {
    let origin = match origin {
        VariableOrigin::Defined(Definition { formula, place: Some(place) }) => {
            format!("= {}, in {place}", show(formula))
        }
        VariableOrigin::Defined(Definition { formula, place: None }) => format!("= {}", show(formula)),
        VariableOrigin::Missing(missing) => missing.to_string(),
        VariableOrigin::NormalUnit => "--normal-unit per_kernel".into(),
        VariableOrigin::Roofline => "roofline.csv".into(),
        VariableOrigin::Recorded(file) => printable(file),
        VariableOrigin::ChipTable => "the published figure for the chip".into(),
        VariableOrigin::Corrected => "--specs-correction".into(),
        VariableOrigin::Repaired => "repaired, as the recorded value is impossible".into(),
        VariableOrigin::Derived => "derived from the rest of the GPU description".into(),
    };
    vec![format!("${name}"), show_value(*value), origin]
}

fn input(name: &str, input: &Input) -> Vec<String> {
    let (value, origin) = match input {
        Input::Missing(missing) => ("no value".into(), missing.to_string()),
        Input::Found { value, exact, donor, file } => {
            let how = donor.map_or("measured".into(), |donor| format!("imputed from dispatch {donor}"));
            (exact.map_or_else(|| number(*value), |time| time.to_string()), format!("{how}, in {}", printable(file)))
        }
    };
    vec![name.to_owned(), value, origin]
}

fn result(explanation: &Explanation) -> Rows {
    let row = |(cell, traced): (&Cell, &Option<(Formula, f64)>)| {
        let shown = match (&cell.content, traced) {
            (Content::Text(text), _) => printable(text),
            (_, Some((_, value))) => show_value(*value),
            (_, None) => "no formula".into(),
        };
        vec![printable(&cell.title), shown]
    };
    let note = note_text(&explanation.note());
    let note = (!note.is_empty()).then(|| vec!["Note".into(), printable(&note)]);
    explanation.metric.cells.iter().zip(&explanation.cells).map(row).chain(note).collect()
}
