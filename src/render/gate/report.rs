//! What the formats of the gate share: the results in order, the verdict, the evidence and the next steps.

use crate::diff::{Diff, KernelDiff};
use crate::gate::judge::Judgement;
use crate::gate::result::{LineScope, RuleResult, Verdict};
use crate::profile::kernel_labels::KernelLabels;
use crate::render::diagnosis::finding_words;
use crate::render::diff::largest_changes;
use crate::render::heading::Heading;
use crate::util::collections::HashMap;
use crate::util::collections::order::Order;
use crate::util::wording::count;

const EVIDENCE_ROWS: usize = 5;

pub struct GateReport<'a> {
    pub heading: Heading,
    /// Failures first, and of those the most telling.
    pub lines: Vec<RuleResult<'a>>,
    pub notes: Vec<String>,
    pub skipped: usize,
    pub labels: KernelLabels,
    /// By the position of a failed line.
    pub evidence: HashMap<usize, Evidence>,
    pub next_steps: Vec<NextStep>,
}

/// What `diff` says of a kernel.
pub struct Evidence {
    pub title: String,
    pub rows: Vec<Vec<String>>,
    pub findings: Vec<String>,
}

pub struct NextStep {
    pub purpose: String,
    pub command: String,
}

impl<'a> GateReport<'a> {
    pub fn new(Judgement { results: mut lines, notes, skipped, labels, .. }: Judgement<'a>, heading: Heading) -> Self {
        lines.order_by_key(|line| {
            let is_named = matches!(line.scope, LineScope::Kernel(_) | LineScope::Operator(_) | LineScope::Range(_));
            let weight = line.total_ns().filter(|_| is_named && line.verdict() == Verdict::Fail);
            let rank =
                (line.verdict() == Verdict::Fail).then(|| (!is_named, std::cmp::Reverse(weight.unwrap_or(0.0) as u64)));
            (line.verdict(), line.is_waived(), rank)
        });
        Self { heading, lines, notes, skipped, labels, evidence: HashMap::default(), next_steps: Vec::new() }
    }

    /// The one that the exit code gives.
    pub fn verdict(&self) -> Verdict {
        match self.heading.strict_failure() {
            Some(_) => Verdict::Fail,
            None => self.lines.first().map_or(Verdict::Unjudged, RuleResult::verdict),
        }
    }

    pub fn waived(&self) -> usize {
        self.lines.iter().filter(|line| line.is_waived()).count()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.lines.iter().filter(|line| line.verdict() == verdict).count()
    }

    /// The verdict in one sentence.
    pub fn sentence(&self) -> String {
        let failed = self.count(Verdict::Fail);
        let unjudged = self.count(Verdict::Unjudged);
        let strict = self.heading.strict_failure();
        let results = match (failed, unjudged, self.lines.len()) {
            (0, 0, 0) => "there was nothing to judge".into(),
            (0, 0, _) if strict.is_some() => "every rule holds".into(),
            (0, 0, 1) => "the one result passes".into(),
            (0, 0, passed) => format!("all {passed} results pass"),
            (0, _, all) if unjudged == all => "no result could be judged".into(),
            (0, _, all) => format!("nothing failed, but {unjudged} of {all} results could not be judged"),
            (1, ..) => self.lines[0].failure(&self.labels),
            _ => format!("{}, and {} failed", self.lines[0].failure(&self.labels), count(failed - 1, "more result")),
        };
        match strict {
            Some(strict) if failed + unjudged == 0 => format!("{results}, but {strict}."),
            Some(strict) => format!("{results}; {strict}."),
            None => results + ".",
        }
    }

    /// Each failed kernel gets its own changes. If only totals failed, the first gets those of the kernel that leads
    /// the diff.
    pub fn add_evidence(&mut self, diff: &Diff) {
        let evidence = |title: String, kernel: &KernelDiff| {
            let findings = kernel.new_findings.iter().map(|finding| format!("new finding: {}", finding_words(finding)));
            let evidence =
                Evidence { title, rows: largest_changes(kernel, EVIDENCE_ROWS), findings: findings.collect() };
            (!evidence.rows.is_empty()).then_some(evidence)
        };
        let mut unused: HashMap<_, _> = diff.kernels.iter().map(|kernel| (&kernel.kernel().kernel, kernel)).collect();
        for (position, line) in self.lines.iter().enumerate().filter(|(_, line)| line.verdict() == Verdict::Fail) {
            let found = match line.kernel() {
                Some(kernel) => unused.remove(kernel).and_then(|kernel| evidence("largest changes".into(), kernel)),
                None => diff.kernels.first().filter(|kernel| position == 0 && kernel.has_moved()).and_then(|kernel| {
                    evidence(format!("largest changes of {}", self.labels.of(&kernel.kernel().kernel)), kernel)
                }),
            };
            self.evidence.extend(found.map(|evidence| (position, evidence)));
        }
    }
}
