//! AMD's metric sets, which name each metric by its ID and its name.
//!
//! The profiler goes by the ID alone, and an ID counts rows. So removing a metric points the sets at other ones.

use crate::config::dir::ConfigDir;
use crate::config::fault::{Fault, Place};
use crate::config::metric::Metric;
use crate::config::panel::named_entries;
use crate::util::error::Result;
use crate::util::escape::quote;
use crate::util::yaml;
use crate::util::yaml::Yaml;

/// The entries of the sets beside `dir` whose ID and name are not those of one of `metrics`.
pub fn check(dir: &ConfigDir, arch: &str, metrics: &[Metric]) -> Result<Vec<Fault>> {
    let Some(path) = dir.beside(&format!("../profile_configs/sets/{arch}_sets.yaml")) else { return Ok(Vec::new()) };
    let file = Place::start_of(&path);
    let document = match yaml::parse(&dir.read_yaml(&path)?) {
        Ok(document) => document,
        Err(error) => return Ok(vec![Fault::in_yaml(&file, error)]),
    };
    let mut faults = Vec::new();
    for set in document.get("sets").map(Yaml::items).unwrap_or_default() {
        let title = set.get("set_option").or(set.get("title")).and_then(Yaml::text).unwrap_or_default();
        for entry in set.get("metric").into_iter().flat_map(named_entries) {
            let name = entry.node.scalar().unwrap_or_default();
            let found = metrics.iter().find(|metric| metric.id.to_string() == entry.key);
            if found.is_some_and(|metric| metric.name == name) {
                continue;
            }
            let now = found.map_or("no metric".into(), |metric| quote(&metric.name));
            let table = entry.key.rsplit_once('.').map_or(String::new(), |(table, _)| format!("{table}."));
            let namesakes = metrics.iter().filter(|metric| metric.name == name);
            let next_step = match namesakes.min_by_key(|metric| !metric.id.to_string().starts_with(&table)) {
                Some(metric) => format!("that ID stands for {now}; write {}", metric.id),
                None => format!("that ID stands for {now}; take the entry out, or name another metric"),
            };
            let cause =
                format!("the set {} has it as {}, which is not its ID on {arch}", quote(title), quote(&entry.key));
            faults.push(Fault::new(file.at(entry.line), cause, next_step).of(name));
        }
    }
    Ok(faults)
}
