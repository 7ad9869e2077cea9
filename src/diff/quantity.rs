//! The metrics and counters that a diff compares.

use crate::analysis::Analysis;
use crate::config::configs::Configs;
use crate::config::metric::MetricId;
use crate::eval::columns::Columns;
use crate::eval::scope::WorkloadScope;
use crate::formula::ast::{Formula, Node};
use crate::formula::operator::Operator;
use crate::formula::quantity::Kind;
use crate::profile::counter_name::{is_accumulator, split_channel};
use crate::profile::store::launch::LaunchColumn;
use crate::profile::table::Profile;
use crate::util::error::Result;

/// A metric or a counter.
#[derive(Debug, Clone)]
pub struct Quantity {
    pub name: String,
    /// A metric's table and ID.
    pub metric: Option<(String, MetricId)>,
    pub unit: String,
    pub kind: Kind,
    pub role: Role,
    /// Those that it reads, without the clocks and the wavefronts that values are divided by.
    pub counters: Vec<String>,
}

/// The likeliest causes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// A ratio of counts within one hardware block, such as a hit rate.
    Behaviour,
    /// A number of instructions, requests or bytes.
    Amount,
    /// A rate, a latency, or a ratio across blocks such as an intensity.
    Derived,
}

impl Quantity {
    fn new(name: &str, metric: Option<(String, MetricId)>, unit: &str, formula: &Formula) -> Self {
        let counters: Vec<String> = formula.names().filter(|name| is_work(name)).map(str::to_owned).collect();
        let is_one_block = counters.windows(2).all(|pair| pair[0].split('_').next() == pair[1].split('_').next());
        let role = match formula.kind() {
            Kind::Count if !divides_by_work(formula) => Role::Amount,
            Kind::Count if is_one_block => Role::Behaviour,
            _ => Role::Derived,
        };
        Self { name: name.to_owned(), metric, unit: unit.to_owned(), kind: formula.kind(), role, counters }
    }

    /// More instructions, traffic, waiting and conflicts cost time. More hits and higher rates save it.
    pub fn is_better_when_higher(&self) -> bool {
        let name = self.name.to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
        match self.role {
            Role::Amount => false,
            Role::Behaviour => has_any(&["hit", "coalescing", "active threads", "ipc"]),
            Role::Derived => !has_any(&["latency", "stall", "wait", "cycles", "conflict", "time", "insufficient"]),
        }
    }
}

fn is_work(name: &str) -> bool {
    let is_clock = name.starts_with("GRBM_") || name.starts_with("SQ_BUSY_");
    LaunchColumn::named(name).is_none() && !is_clock && name != "SQ_WAVES"
}

fn divides_by_work(formula: &Formula) -> bool {
    let mut reads_work = Vec::with_capacity(formula.nodes.len());
    formula.nodes.iter().any(|node| {
        reads_work.push(match node {
            Node::Name(name) | Node::SideCounter { name, .. } => is_work(name),
            Node::Apply(_, operands) | Node::Reduce(_, operands) => operands.iter().any(|&id| reads_work[id]),
            _ => false,
        });
        matches!(node, Node::Apply(Operator::Divide, operands) if reads_work[operands[1]])
    })
}

/// Without channels, and without those that only repeat a launch column.
pub fn metrics(analysis: &Analysis, configs: &Configs, columns: &Columns) -> Result<Vec<(Quantity, Formula)>> {
    let scope = analysis.scope(Some(configs))?;
    let mut found = Vec::new();
    for metric in configs.definitions.metrics.iter().filter(|metric| metric.channel.is_none()) {
        let Some(formula) = metric.main_formula() else { continue };
        let formula = metric.expand(formula, &scope)?;
        let has_inputs = formula.nodes.iter().filter_map(|node| columns.find(node)).all(|(column, _)| column.is_some());
        if has_inputs && formula.reads_counters() {
            let place = Some((metric.table.clone(), metric.id));
            found.push((Quantity::new(&metric.name, place, metric.unit(), &formula), formula));
        }
    }
    Ok(found)
}

/// The metrics that a diff ranks first: counts, and their ratios within one block. Each comes with its expanded formula.
pub fn likely_causes<'c>(configs: &'c Configs, scope: &WorkloadScope) -> Result<Vec<(&'c str, Formula)>> {
    let mut found = Vec::new();
    for metric in configs.definitions.metrics.iter().filter(|metric| metric.channel.is_none()) {
        let Some(formula) = metric.main_formula() else { continue };
        let formula = metric.expand(formula, scope)?;
        if formula.reads_counters() && Quantity::new(&metric.name, None, "", &formula).role != Role::Derived {
            found.push((metric.name.as_str(), formula));
        }
    }
    Ok(found)
}

pub fn counters(profile: &Profile) -> impl Iterator<Item = (Quantity, Formula)> {
    profile.counters().filter(|(_, name)| split_channel(name).1.is_none() && !is_accumulator(name)).map(|(_, name)| {
        let formula = Formula { nodes: vec![Node::Name(name.to_owned())] };
        (Quantity::new(name, None, "", &formula), formula)
    })
}
