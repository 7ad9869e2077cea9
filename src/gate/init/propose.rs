//! The rules worth trying on a workload, before any has a tolerance.

use std::path::Path;

use regex::Regex;

use crate::compare::change::MIN_SHARE;
use crate::compare::statistics::Statistic;
use crate::formula::ast::{DURATION, Formula};
use crate::gate::init::{Proposal, Purpose};
use crate::gate::limits::{Limits, Tolerance};
use crate::gate::rules::{Rule, Rules};
use crate::profile::grouping::by_kernel;
use crate::profile::kernel::Kernel;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::launch::Field;
use crate::profile::table::Profile;
use crate::profile::timing::Timings;
use crate::util::collections::IndexMap;

/// Further kernels that matter share one rule, so that the file stays short.
const OWN_RULES: usize = 5;
/// These repeat exactly, and fit in one pass.
const COUNTS: [(&str, &str); 4] = [
    ("SQ_INSTS_VALU", "Vector instructions"),
    ("SQ_INSTS_VMEM", "Memory instructions"),
    ("SQ_LDS_BANK_CONFLICT", "LDS bank conflicts"),
    ("SQ_INSTS_LDS", "LDS instructions"),
];
const MAX_COUNTS: usize = 3;
const COUNTED_KERNELS: usize = 3;
/// Kernels with this many launches can spare one as warm-up.
const SPARE_LAUNCHES: usize = 7;
/// Tensile's names take hundreds.
const MAX_PATTERN_CHARS: usize = 48;

/// The kernels whose short names start alike.
#[derive(Default)]
struct Family {
    /// Their positions among all kernels.
    kernels: Vec<usize>,
    /// Of those that matter.
    percent: f64,
    is_cut: bool,
    spills: bool,
}

struct Proposer<'a> {
    names: Vec<&'a Kernel>,
    /// By kernel.
    launches: Vec<usize>,
    /// Most time first.
    families: IndexMap<String, Family>,
    proposal: Proposal,
}

/// `path` is where the rules will be.
pub fn propose(profile: &Profile, selected: &[DispatchId], path: &Path) -> Proposal {
    let mut proposer = Proposer::new(profile, selected, path);
    let main = if profile.has_times() { proposer.add_times() } else { proposer.families.keys().cloned().collect() };
    if profile.has_field(Field::Scratch) {
        proposer.add_spills();
    }
    let counted = any_of(&main[..main.len().min(COUNTED_KERNELS)]);
    for (counter, name) in COUNTS.iter().filter(|(counter, _)| profile.find_counter(counter).is_some()).take(MAX_COUNTS)
    {
        proposer.add(Purpose::Count, Rule { kernel: counted.clone(), ..rule(name, counter, Statistic::Median) });
    }
    proposer.proposal
}

impl<'a> Proposer<'a> {
    fn new(profile: &'a Profile, selected: &[DispatchId], path: &Path) -> Self {
        let (mut names, mut launches, mut families) = (Vec::new(), Vec::new(), IndexMap::<_, Family>::default());
        for timing in Timings::new(profile, by_kernel(profile, selected.iter().copied())).iter() {
            let name = profile.kernel(timing.dispatches[0]);
            let short = name.short_name();
            let family = families.entry(short.chars().take(MAX_PATTERN_CHARS).collect::<String>()).or_default();
            family.kernels.push(names.len());
            family.percent += if timing.percent >= 100.0 * MIN_SHARE { timing.percent } else { 0.0 };
            family.is_cut |= short.chars().count() > MAX_PATTERN_CHARS;
            family.spills |= timing.dispatches.iter().any(|&each| profile.field(each, Field::Scratch) > Some(0));
            names.push(name);
            launches.push(timing.dispatches.len());
        }
        families.sort_by(|_, a, _, b| b.percent.total_cmp(&a.percent));
        let proposal = Proposal { rules: Rules { path: path.to_owned(), list: Vec::new() }, purposes: Vec::new() };
        Self { names, launches, families, proposal }
    }

    fn add(&mut self, purpose: Purpose, rule: Rule) {
        self.proposal.rules.list.push(Rule { line: self.proposal.purposes.len() as u64, ..rule });
        self.proposal.purposes.push(purpose);
    }

    /// Gives the families that matter.
    fn add_times(&mut self) -> Vec<String> {
        self.add(Purpose::Durations, rule("", DURATION, Statistic::Max));
        let total = |name| Rule { together: true, ..rule(name, DURATION, Statistic::Sum) };
        self.add(Purpose::TotalTime, total("Total GPU time"));
        let main: Vec<String> =
            self.families.iter().filter(|(_, family)| family.percent > 0.0).map(|(name, _)| name.clone()).collect();
        let (own, rest) = main.split_at(main.len().min(OWN_RULES));
        for names in own.chunks(1).chain(rest.chunks(usize::MAX)) {
            let kernel = self.exactly(names).or_else(|| any_of(names));
            let percent = names.iter().map(|name| self.families[name].percent).sum();
            let each = Rule { kernel: kernel.clone(), ..rule("Kernel time", DURATION, Statistic::Median) };
            let mut covered =
                self.names.iter().map(|kernel| each.covers(kernel)).zip(&self.launches).filter(|(is_in, _)| *is_in);
            let skip = usize::from(covered.all(|(_, launches)| *launches >= SPARE_LAUNCHES));
            self.add(Purpose::KernelTime(names.to_vec(), percent), Rule { skip, ..each });
            let name = if let [only] = names { format!("Time in {only}") } else { "Time in other kernels".into() };
            self.add(
                Purpose::KernelTotal(names.to_vec(), percent),
                Rule { kernel, skip, name: Some(name), ..total("") },
            );
        }
        main
    }

    /// A pattern for one whole short name, unless a pattern's first try on the recorded names would miss a kernel.
    fn exactly(&self, names: &[String]) -> Option<Regex> {
        let [name] = names else { return None };
        let family = &self.families[name];
        let pattern = Regex::new(&format!("^{}{}", literal(name), if family.is_cut { "" } else { "$" })).ok()?;

        family.kernels.iter().all(|&kernel| self.names[kernel].matches(&pattern)).then_some(pattern)
    }

    fn add_spills(&mut self) {
        let spilling: Vec<_> =
            self.families.iter().filter(|(_, own)| own.spills).map(|(name, _)| name.clone()).collect();
        let scratch = |name| rule(name, Field::Scratch.name(), Statistic::Max);
        let none = Limits { max: Some(0.0), ..Limits::default() };
        self.add(Purpose::Spills, Rule { exclude: any_of(&spilling), limits: none, ..scratch("No spills") });
        if !spilling.is_empty() {
            self.add(Purpose::Spills, Rule { kernel: any_of(&spilling), ..scratch("No more spills") });
        }
    }
}

fn rule(name: &str, formula: &str, statistic: Statistic) -> Rule {
    Rule {
        line: 0,
        name: Some(name.to_owned()),
        kernel: None,
        exclude: None,
        baseline_kernel: None,
        together: false,
        subject: (formula.to_owned(), 0),
        formula: Some(Formula::parse(formula).expect("the starter's formulas parse")),
        column: None,
        statistic,
        skip: 0,
        limits: Limits { max_rise: Some(Tolerance { amount: 0.0, is_percent: true }), ..Limits::default() },
    }
}

/// A short name is part of its recorded name, mangled or not, so this needs no anchors. It may match more.
fn any_of(names: &[String]) -> Option<Regex> {
    let choices: Vec<String> = names.iter().map(|name| literal(name)).collect();
    Regex::new(&choices.join("|")).ok().filter(|_| !names.is_empty())
}

/// In printable ASCII, which YAML keeps as it is.
fn literal(text: &str) -> String {
    let spell = |c: char| if matches!(c, ' '..='~') { c.to_string() } else { format!("\\x{{{:x}}}", u32::from(c)) };
    regex::escape(text).chars().map(spell).collect()
}
