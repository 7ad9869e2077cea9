//! The results as people get them: each failure, the unjudged ones by their reason, and the passes by their rule.

use crate::compare::select::Subject;
use crate::compare::table::Each;
use crate::gate::result::{NoteKind, RuleResult, Verdict};
use crate::profile::kernel::Kernel;
use crate::render::document::Fact;
use crate::render::gate::report::{Evidence, GateReport};
use crate::render::gate::suite::largest_gains;
use crate::render::subject::shape_words;
use crate::util::collections::order::Order;
use crate::util::collections::{IndexSet, group_by};
use crate::util::escape::shorten;
use crate::util::stats;
use crate::util::wording::{amount, count, list_first};

const LISTED: usize = 3;

/// One result, or several in one line. A text that does not apply is empty.
pub struct Entry<'r> {
    pub verdict: Verdict,
    /// The first of its results.
    pub result: &'r RuleResult,
    pub results: usize,
    /// The one that it is about, if there is one.
    pub kernel: Option<&'r Kernel>,
    pub rule: String,
    pub subject: String,
    pub values: Fact,
    pub change: String,
    pub limits: String,
    pub dispatches: String,
    pub comments: Vec<String>,
    pub evidence: Option<&'r Evidence>,
}

/// What makes results one entry.
#[derive(PartialEq, Eq, Hash)]
enum Fold<'r> {
    Alone(usize),
    Reason(Option<String>),
    /// The failed shapes of one rule and kernel.
    Shapes(usize, &'r Kernel),
}

impl Entry<'_> {
    /// `Kernel time: gemm`.
    pub fn title(&self) -> String {
        join([self.rule.as_str(), &self.subject], ": ")
    }

    /// `limit +5%`.
    pub fn limit_words(&self) -> String {
        if self.limits.is_empty() { String::new() } else { format!("limit {}", self.limits) }
    }

    /// `195 µs -> 223 µs (+14.18%), limit +5%`.
    pub fn numbers(&self) -> String {
        let change =
            if self.values.is_empty() || self.change.is_empty() { &self.change } else { &format!("({})", self.change) };
        join([&join([&self.values.to_string(), change], " "), &self.limit_words()], ", ")
    }

    /// Whether its subject is a name that the workload has given.
    pub fn is_named(&self) -> bool {
        self.kernel.is_some()
            || self.results == 1 && matches!(self.result.subject, Subject::Operator(_) | Subject::Range(_))
    }
}

/// Without the empty parts.
pub fn join<const N: usize>(parts: [&str; N], separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The first few, each once.
fn some_of(texts: impl Iterator<Item = String>) -> String {
    list_first(LISTED, texts.filter(|text| !text.is_empty()).collect::<IndexSet<_>>())
}

impl GateReport {
    pub fn entry<'r>(&'r self, result: &'r RuleResult) -> Entry<'r> {
        Entry {
            verdict: result.verdict(),
            result,
            results: 1,
            kernel: result.subject.kernel(),
            rule: result.title_with_unit(),
            subject: result.label(self.labels()),
            values: result.value_words(),
            change: result.change_words(),
            limits: result.limit_words(),
            dispatches: match result.dispatches {
                0 => String::new(),
                number => count(number, if result.rule.each() == Each::Step { "step" } else { "dispatch" }),
            },
            comments: result.comments(self.labels()),
            evidence: None,
        }
    }

    /// Those that need attention. With `shows_all`, every result has an entry of its own, and passes are among them.
    pub fn open_entries(&self, shows_all: bool) -> Vec<Entry<'_>> {
        let results =
            self.results().iter().enumerate().filter(|(_, result)| shows_all || result.verdict() != Verdict::Pass);
        let groups = group_by(results, |&(position, result)| match (result.verdict(), &result.subject) {
            _ if shows_all => Fold::Alone(position),
            (Verdict::Unjudged, _) => Fold::Reason(result.reason()),
            (_, Subject::Shape(key)) if result.rule.each() == Each::Shape => {
                Fold::Shapes(result.rule.position, &key.kernel)
            }
            _ => Fold::Alone(position),
        });
        let entry = |group: Vec<(usize, _)>| {
            let (position, first) = group[0];
            let results = Vec::from_iter(group.iter().map(|(_, result)| *result));
            let entry = Entry { evidence: self.evidence.get(&position), results: results.len(), ..self.entry(first) };
            match entry.verdict {
                _ if results.len() == 1 => entry,
                Verdict::Unjudged => self.unjudged_together(&results),
                _ => Entry { comments: [entry.comments, vec![other_shapes(&results[1..])]].concat(), ..entry },
            }
        };
        groups.into_values().map(entry).collect()
    }

    fn unjudged_together<'r>(&'r self, results: &[&'r RuleResult]) -> Entry<'r> {
        let subjects = some_of(results.iter().map(|result| result.label(self.labels())));
        let is_of_run = results[0].reasons.iter().all(|reason| reason.is_of_run());
        let affected = (!subjects.is_empty() && !is_of_run).then(|| format!("this affects {subjects}"));
        Entry {
            rule: some_of(results.iter().map(|result| result.title_with_unit())),
            subject: count(results.len(), "result"),
            comments: results[0].reason().into_iter().chain(affected).collect(),
            limits: String::new(),
            ..self.folded(results[0], results.len())
        }
    }

    fn folded<'r>(&'r self, first: &'r RuleResult, results: usize) -> Entry<'r> {
        let values = Fact::Number(String::new());
        Entry { kernel: None, results, values, change: String::new(), dispatches: String::new(), ..self.entry(first) }
    }

    pub fn gains(&self) -> Vec<Entry<'_>> {
        let entry = |result| Entry { comments: vec!["among the largest gains".into()], ..self.entry(result) };
        largest_gains(&self.comparison).into_iter().map(entry).collect()
    }

    /// What the subjects are called in the title of a column.
    pub fn subject_title(&self) -> &'static str {
        if self.comparison.is_suite { "Case" } else { "Kernel" }
    }

    /// In the order of the rules.
    pub fn by_rule(&self, is_wanted: impl Fn(&RuleResult) -> bool) -> Vec<Vec<&RuleResult>> {
        let results = self.results().iter().filter(|result| is_wanted(result));
        let mut rules: Vec<_> = group_by(results, |result| result.rule.position).into_values().collect();
        rules.order_by_key(|results| results[0].rule.position);
        rules
    }

    /// One for each rule. Their comments are a few words.
    pub fn passes(&self) -> Vec<Entry<'_>> {
        let rules = self.by_rule(|result| result.verdict() == Verdict::Pass);
        rules.iter().map(|results| self.passes_of_rule(results)).collect()
    }

    fn passes_of_rule<'r>(&'r self, results: &[&'r RuleResult]) -> Entry<'r> {
        let has_gain = |result: &RuleResult| result.note(NoteKind::Gain).is_some();
        // A pass on a value that is known to be partial must say so.
        let caveat = results.iter().find_map(|result| Some(shorten(&result.note(NoteKind::Caveat)?.words, 100)));
        // A renamed kernel's own result has no change. That is in the result of the added and removed kernels.
        let judged = Vec::from_iter(results.iter().copied().filter(|result| result.note(NoteKind::Added).is_none()));
        if let ([only], _) | (_, [only]) = (results, &judged[..]) {
            let waiver = only.note(NoteKind::Waiver).map(|waiver| waiver.words.clone());
            let gain = has_gain(only).then(|| "clearly better".to_owned());
            return Entry {
                comments: waiver.or(gain).into_iter().chain(caveat).collect(),
                results: results.len(),
                ..self.entry(only)
            };
        }
        let gains = results.iter().filter(|result| has_gain(result)).count();
        let gains = (gains > 0).then(|| format!("{gains} clearly better"));
        let is_pool = |result: &RuleResult| matches!(result.subject, Subject::SmallKernels | Subject::Unmatched);
        let named = Vec::from_iter(results.iter().copied().filter(|result| !is_pool(result)));
        let first = named.first().unwrap_or(&results[0]);
        let mut entry = Entry {
            comments: waivers(results).into_iter().chain(gains).chain(caveat).collect(),
            ..self.folded(first, results.len())
        };
        entry.subject = match named.len() {
            0 => count(results.len(), "result"),
            number => count(number, first.rule.each().noun()),
        };
        let decided = results.iter().filter(|result| !result.is_waived() && result.subject != Subject::Unmatched);
        let values: Vec<f64> = named.iter().filter_map(|result| result.values().new).collect();
        match worst(decided.copied()) {
            Some(worst) => entry.change = format!("at worst {}", worst.change_words()),
            None if values.is_empty() => {}
            None => {
                let ends = [stats::min(&values), stats::max(&values)].map(|value| amount(value, &first.plan.unit));
                entry.values = Fact::Number(if ends[0] == ends[1] { ends[0].clone() } else { ends.join(" to ") });
            }
        }
        entry
    }
}

/// The one whose change went furthest in the direction that its rule limits.
fn worst<'r>(results: impl Iterator<Item = &'r RuleResult>) -> Option<&'r RuleResult> {
    let decided = results.filter_map(|result| Some((result.worst_device()?.decision.size(), result)));
    decided.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, result)| result)
}

/// `3 waived at up to +40%`.
fn waivers(results: &[&RuleResult]) -> Option<String> {
    let waived = || results.iter().copied().filter(|result| result.is_waived());
    let largest = worst(waived()).map(RuleResult::change_words);
    Some(match (waived().count(), largest) {
        (0, _) => return None,
        (number, None) => format!("{number} waived"),
        (1, Some(change)) => format!("1 waived at {change}"),
        (number, Some(change)) => format!("{number} waived at up to {change}"),
    })
}

fn other_shapes(results: &[&RuleResult]) -> String {
    let words = |result: &&RuleResult| match &result.subject {
        Subject::Shape(key) => format!("{}{}", result.change_words(), shape_words(key)),
        _ => String::new(),
    };
    format!("also {}", some_of(results.iter().map(words)))
}
