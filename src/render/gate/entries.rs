//! The results as people get them: each failure, the unjudged ones by their reason, and the passes by their rule.

use crate::gate::reason::ReasonKind;
use crate::gate::result::{LineScope, RuleResult, Verdict};
use crate::profile::kernel::Kernel;
use crate::render::gate::report::{Evidence, GateReport};
use crate::util::collections::order::Order;
use crate::util::collections::{IndexSet, group_by};
use crate::util::escape::shorten;
use crate::util::stats;
use crate::util::wording::{amount, count};

const LISTED: usize = 3;

/// One result, or several in one line. A text that does not apply is empty.
pub struct Entry<'r> {
    pub verdict: Verdict,
    /// The first of its results.
    pub line: &'r RuleResult<'r>,
    /// Unless it stands for several.
    pub kernel: Option<&'r Kernel>,
    pub rule: String,
    pub subject: String,
    pub values: String,
    pub change: String,
    pub limit: String,
    pub dispatches: String,
    pub comments: Vec<String>,
    pub evidence: Option<&'r Evidence>,
}

impl Entry<'_> {
    /// `Kernel time: gemm`.
    pub fn title(&self) -> String {
        join([self.rule.as_str(), &self.subject], ": ")
    }

    /// `195 µs -> 223 µs (+14.18%), limit +5%`.
    pub fn numbers(&self) -> String {
        let change =
            if self.values.is_empty() || self.change.is_empty() { &self.change } else { &format!("({})", self.change) };
        join([&join([self.values.as_str(), change], " "), self.limit.as_str()], ", ")
    }
}

/// Without the empty parts.
pub fn join<const N: usize>(parts: [&str; N], separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The first few, each once.
fn some_of(texts: impl Iterator<Item = String>) -> String {
    let texts: IndexSet<String> = texts.filter(|text| !text.is_empty()).collect();
    let more = (texts.len() > LISTED).then(|| format!("and {} more", texts.len() - LISTED));
    texts.into_iter().take(LISTED).chain(more).collect::<Vec<_>>().join(", ")
}

impl GateReport<'_> {
    pub fn entry<'r>(&'r self, line: &'r RuleResult<'r>) -> Entry<'r> {
        let limits = line.limits();
        Entry {
            verdict: line.verdict(),
            line,
            kernel: line.kernel(),
            rule: line.title_with_unit(),
            subject: line.subject(&self.labels),
            values: line.value_words(),
            change: line.change_words(),
            limit: if limits.is_empty() { limits } else { format!("limit {limits}") },
            dispatches: match line.dispatches {
                0 => String::new(),
                number => count(number, if line.scope == LineScope::Step { "step" } else { "dispatch" }),
            },
            comments: line.comments(),
            evidence: None,
        }
    }

    /// Those that need attention. With `shows_all`, every result has an entry of its own, and passes are among them.
    pub fn open_entries(&self, shows_all: bool) -> Vec<Entry<'_>> {
        let lines = self.lines.iter().enumerate().filter(|(_, line)| shows_all || line.verdict() != Verdict::Pass);
        let groups = group_by(lines, |(position, line)| match line.verdict() {
            Verdict::Unjudged if !shows_all => Ok(line.reason()),
            _ => Err(*position),
        });
        let entry = |group: Vec<(usize, _)>| match group[..] {
            [(position, line)] => Entry { evidence: self.evidence.get(&position), ..self.entry(line) },
            _ => self.unjudged_together(&group.iter().map(|(_, line)| *line).collect::<Vec<_>>()),
        };
        groups.into_values().map(entry).collect()
    }

    fn unjudged_together<'r>(&'r self, lines: &[&'r RuleResult<'r>]) -> Entry<'r> {
        let subjects = some_of(lines.iter().map(|line| line.subject(&self.labels)));
        let affected = (!subjects.is_empty()).then(|| format!("this affects {subjects}"));
        Entry {
            rule: some_of(lines.iter().map(|line| line.title_with_unit())),
            subject: count(lines.len(), "result"),
            comments: lines[0].reason().into_iter().chain(affected).collect(),
            limit: String::new(),
            ..self.folded(lines[0])
        }
    }

    fn folded<'r>(&'r self, first: &'r RuleResult<'r>) -> Entry<'r> {
        let entry = self.entry(first);
        Entry { kernel: None, values: String::new(), change: String::new(), dispatches: String::new(), ..entry }
    }

    /// In the order of the rules.
    pub fn by_rule(&self, is_wanted: impl Fn(&RuleResult) -> bool) -> Vec<Vec<&RuleResult<'_>>> {
        let lines = self.lines.iter().filter(|line| is_wanted(line));
        let mut rules: Vec<_> = group_by(lines, |line| std::ptr::from_ref(line.rule)).into_values().collect();
        rules.order_by_key(|lines| lines[0].rule.line);
        rules
    }

    /// One for each rule. Their comments are a few words.
    pub fn passes(&self) -> Vec<Entry<'_>> {
        let rules = self.by_rule(|line| line.verdict() == Verdict::Pass);
        rules.iter().map(|lines| self.passes_of_rule(lines)).collect()
    }

    fn passes_of_rule<'r>(&'r self, lines: &[&'r RuleResult<'r>]) -> Entry<'r> {
        let has_gain = |line: &RuleResult| line.has(ReasonKind::Gain);
        // A pass on a value that is known to be partial must say so.
        let caveat = lines.iter().find_map(|line| Some(shorten(&line.find(ReasonKind::Caveat)?.words, 100)));
        // A renamed kernel's own result has no change. That is in the result of the added and removed kernels.
        let judged: Vec<&RuleResult> = lines.iter().copied().filter(|line| !line.has(ReasonKind::Unmatched)).collect();
        if let ([only], _) | (_, [only]) = (lines, &judged[..]) {
            let waiver = only.find(ReasonKind::Waiver).map(|waiver| waiver.words.clone());
            let gain = has_gain(only).then(|| "clearly better".to_owned());
            return Entry { comments: waiver.or(gain).into_iter().chain(caveat).collect(), ..self.entry(only) };
        }
        let counts = [
            (lines.iter().filter(|line| line.is_waived()).count(), "waived"),
            (lines.iter().filter(|line| has_gain(line)).count(), "clearly better"),
        ];
        let counts = counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}"));
        let comments = counts.chain(caveat).collect();
        let is_pool = |line: &RuleResult| matches!(line.scope, LineScope::SmallKernels | LineScope::Unmatched);
        let named: Vec<&RuleResult> = lines.iter().copied().filter(|line| !is_pool(line)).collect();
        let first = named.first().unwrap_or(&lines[0]);
        let mut entry = Entry { comments, ..self.folded(first) };
        entry.subject = match named.len() {
            0 => count(lines.len(), "result"),
            number => count(number, first.rule.target.noun()),
        };
        let decided = lines.iter().filter(|line| !line.is_waived() && line.scope != LineScope::Unmatched);
        let decided = decided.filter_map(|line| Some((line.worst_device()?.decision, line)));
        let values: Vec<f64> = named.iter().filter_map(|line| line.values.new).collect();
        match decided.min_by(|a, b| a.0.worst_first(&b.0)) {
            Some((_, worst)) => entry.change = format!("at worst {}", worst.change_words()),
            None if values.is_empty() => {}
            None => {
                let ends = [stats::min(&values), stats::max(&values)].map(|value| amount(value, first.unit));
                entry.values = if ends[0] == ends[1] { ends[0].clone() } else { ends.join(" to ") };
            }
        }
        entry
    }
}
