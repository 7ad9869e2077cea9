//! Choosing metrics by ID, by name, or by table and name.

use crate::config::metric::Metric;
use crate::util::collections::IndexSet;
use crate::util::collections::order::Order;
use crate::util::error::{Error, Result};
use crate::util::escape::quote;
use crate::util::wording::{list_inline, list_lines, suggestion};

fn is_id(selector: &str) -> bool {
    selector.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// The metrics that `selector` matches. None is an error.
fn matching<'a>(metrics: &'a [Metric], selector: &str) -> Result<Vec<&'a Metric>> {
    let wanted = selector.trim().to_lowercase();
    let found: Vec<&Metric> = if is_id(&wanted) {
        let prefix: Option<Vec<u32>> = wanted.split('.').map(|part| part.parse().ok()).collect();
        metrics.iter().filter(|metric| prefix.as_ref().is_some_and(|prefix| metric.id.0.starts_with(prefix))).collect()
    } else {
        metrics.iter().filter(|metric| names(metric).iter().any(|name| name.to_lowercase() == wanted)).collect()
    };
    if !found.is_empty() {
        return Ok(found);
    }
    let blocks: IndexSet<u32> = metrics.iter().map(|metric| metric.id.0[0]).collect();
    let cause = format!("no metric matches {}; the configs have blocks {}", quote(selector), list_inline(blocks));
    let hint = if is_id(&wanted) { String::new() } else { suggestion(selector, metrics.iter().flat_map(names)) };
    Err(Error::new(cause, format!("{hint}run `pmcdump list` for the IDs and names")))
}

fn names(metric: &Metric) -> [String; 2] {
    [metric.name.clone(), format!("{}/{}", metric.table, metric.name)]
}

/// The metrics that any selector matches, by ID. Without selectors, all.
pub fn select<'a>(metrics: &'a [Metric], selectors: &[String]) -> Result<Vec<&'a Metric>> {
    if selectors.is_empty() {
        return Ok(metrics.iter().collect());
    }
    let mut selected = Vec::new();
    for selector in selectors {
        selected.extend(matching(metrics, selector)?);
    }
    selected.order_by_key(|metric| metric.id);
    selected.dedup_by_key(|metric| metric.id);
    Ok(selected)
}

pub fn select_one<'a>(metrics: &'a [Metric], selector: &str) -> Result<&'a Metric> {
    match matching(metrics, selector)?[..] {
        [only] => Ok(only),
        ref several => {
            let labels = list_lines(several.iter().map(|metric| metric.label()));
            let cause = format!("{} matches {} metrics:{labels}", quote(selector), several.len());
            Err(Error::new(cause, "write `Table title/Metric name`, or the ID"))
        }
    }
}
