//! What the formats of the gate share: the results in order, the verdict, the evidence and the next steps.

use crate::compare::select::Subject;
use crate::compare::table::Each;
use crate::diff::Diff;
use crate::diff::subject::SubjectDiff;
use crate::gate::judge::Comparison;
use crate::gate::result::{RuleResult, Verdict, added_ns};
use crate::profile::kernel::Kernel;
use crate::profile::kernel_labels::KernelLabels;
use crate::render::diagnosis::finding_words;
use crate::render::diff::largest_changes;
use crate::render::document::Fact;
use crate::render::gate::suite;
use crate::render::heading::Heading;
use crate::util::collections::order::Order;
use crate::util::collections::{HashMap, HashSet};
use crate::util::escape::shorten;
use crate::util::wording::{count, list_first};

const EVIDENCE_ROWS: usize = 5;
const MAX_FACT_CHARS: usize = 90;
const LISTED_KERNELS: usize = 5;

pub struct GateReport {
    pub heading: Heading,
    /// Its results have the failures first, and of those the one that cost the most.
    pub comparison: Comparison,
    /// By the position of a failed result.
    pub evidence: HashMap<usize, Evidence>,
    pub next_steps: Vec<NextStep>,
}

/// What `diff` says of a kernel or a case.
pub struct Evidence {
    pub title: String,
    pub rows: Vec<Vec<Fact>>,
    pub findings: Vec<String>,
}

pub struct NextStep {
    pub purpose: String,
    pub command: String,
}

impl GateReport {
    pub fn new(mut comparison: Comparison, heading: Heading) -> Self {
        let slower =
            comparison.results.iter().filter(|result| result.is_slower() && result.rule.each() == Each::Kernel);
        let slower: HashSet<Kernel> = slower.filter_map(|result| result.subject.kernel().cloned()).collect();
        let total_ns = comparison.total.as_ref().map_or(0.0, |total| total.added_ns().max(0.0));
        comparison.results.order_by(|a, b| {
            let class = |result: &RuleResult| (result.verdict(), result.is_waived());
            let cost =
                |result: &RuleResult| (result.verdict() == Verdict::Fail).then(|| cost(result, &slower, total_ns));
            class(a).cmp(&class(b)).then_with(|| cost(b).partial_cmp(&cost(a)).unwrap_or(std::cmp::Ordering::Equal))
        });
        comparison.notes.splice(..0, suite::notes(&comparison));
        Self { heading, comparison, evidence: HashMap::default(), next_steps: Vec::new() }
    }

    pub fn results(&self) -> &[RuleResult] {
        &self.comparison.results
    }

    pub fn labels(&self) -> &KernelLabels {
        &self.comparison.labels
    }

    /// The one that the exit code gives.
    pub fn verdict(&self) -> Verdict {
        if self.heading.strict_failure().is_some() { Verdict::Fail } else { self.comparison.verdict() }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.results().iter().filter(|result| result.verdict() == verdict).count()
    }

    /// The verdict in one sentence.
    pub fn sentence(&self) -> String {
        let results = self.results();
        let failed = self.count(Verdict::Fail);
        let unjudged = self.count(Verdict::Unjudged);
        let strict = self.heading.strict_failure();
        let reasons = || results.iter().flat_map(|result| &result.reasons);
        let of_run =
            reasons().find(|reason| reason.is_of_run()).map(|reason| shorten(&reason.fact, 2 * MAX_FACT_CHARS));
        let words = match (failed, unjudged, results.len()) {
            (0, 0, 0) => "there was nothing to judge".into(),
            (0, 0, _) if strict.is_some() => "every rule holds".into(),
            (0, 0, 1) => "the one result passes".into(),
            (0, 0, passed) => format!("all {passed} results pass"),
            (0, _, all) => of_run.unwrap_or_else(|| {
                let first = reasons().next().filter(|reason| reason.fact.len() <= MAX_FACT_CHARS);
                let why = first.map(|reason| format!(": {}", reason.fact)).unwrap_or_default();
                let which = if unjudged == all {
                    "no result could be".into()
                } else {
                    format!("{unjudged} of {all} results could not be")
                };
                format!("{which} judged{why}")
            }),
            _ => {
                let others = (failed > 1).then(|| format!(", and {} failed", count(failed - 1, "more result")));
                let doubt = of_run.map(|fact| format!("; also, {fact}"));
                [results[0].failure(self.labels())].into_iter().chain(others).chain(doubt).collect()
            }
        };
        match strict {
            Some(strict) if failed + unjudged == 0 => format!("{words}, but {strict}."),
            Some(strict) => format!("{words}; {strict}."),
            None => words + ".",
        }
    }

    /// What a reader must know before the results: that less work was taken to be intended.
    pub fn notice(&self) -> Option<String> {
        let gone = self.comparison.removed.as_ref()?;
        let names = list_first(LISTED_KERNELS, gone.iter().map(|kernel| self.labels().of(kernel)));
        let which = if names.is_empty() { String::new() } else { format!(" Gone: {names}.") };
        Some(format!("Two runs of the new build lack the same work, so that counts as intended.{which}"))
    }

    /// The kernels whose counters could explain the failures, with those that they may have replaced.
    pub fn failing_kernels(&self) -> Vec<&Kernel> {
        let mut kernels = Vec::new();
        for result in self.results().iter().filter(|result| result.verdict() == Verdict::Fail) {
            // The result on added and removed kernels has no list of them, and the total has.
            let whole = match &self.comparison.total {
                Some(total) if result.subject == Subject::Unmatched => total,
                _ => result,
            };
            let is_of_its_kernels = result.subject.kernel().is_some() || result.rule.each() == Each::Case;
            for (kernel, work) in &whole.basis.kernels {
                let is_one_sided = work.both().any(|work| work.dispatches == 0.0);
                if result.rule.each() != Each::Step && (is_of_its_kernels || is_one_sided) {
                    kernels.push(kernel);
                }
            }
            kernels.extend(result.culprits().take(LISTED_KERNELS).map(|(kernel, _)| kernel));
        }
        kernels
    }

    /// The kinds of subject that `add_evidence` needs a diff of.
    pub fn wanted_evidence(&self) -> Vec<Each> {
        let failed = self.results().iter().filter(|result| result.verdict() == Verdict::Fail);
        let each = |result: &RuleResult| {
            Some(result.rule.each()).filter(|each| matches!(each, Each::Shape | Each::Case)).unwrap_or(Each::Kernel)
        };
        Vec::from_iter(failed.map(each).collect::<std::collections::BTreeSet<_>>())
    }

    /// Each failed kernel, shape or case gets its own changes, once. A total that leads the report gets those of the
    /// kernel that added the most.
    pub fn add_evidence(&mut self, diff: &Diff) {
        let evidence = |title: String, changed: &SubjectDiff| {
            let findings =
                changed.new_findings.iter().map(|finding| format!("new finding: {}", finding_words(finding)));
            let evidence =
                Evidence { title, rows: largest_changes(changed, EVIDENCE_ROWS), findings: findings.collect() };
            (!evidence.rows.is_empty()).then_some(evidence)
        };
        let mut unused: HashMap<&Subject, _> =
            diff.subjects.iter().map(|changed| (&changed.subject, changed)).collect();
        let failed = self.comparison.results.iter().enumerate().filter(|(_, result)| result.verdict() == Verdict::Fail);
        for (position, result) in failed {
            let is_of_diff = result.rule.each() == diff.each;
            let found = match unused.remove(&result.subject).filter(|_| is_of_diff) {
                Some(changed) => evidence("largest changes".into(), changed),
                None if position == 0 && diff.each == Each::Kernel && result.subject.kernel().is_none() => {
                    let culprit = result
                        .culprits()
                        .next()
                        .and_then(|(kernel, _)| unused.get(&Subject::Kernel(kernel.clone())).copied());
                    let leader = culprit.or(diff.subjects.first().filter(|changed| changed.has_moved()));
                    leader.and_then(|changed| {
                        evidence(format!("largest changes of {}", diff.labels.of(changed.kernel())), changed)
                    })
                }
                None => None,
            };
            self.evidence.extend(found.map(|evidence| (position, evidence)));
        }
    }
}

/// What a failure is ranked by, largest first: whether no other failure tells it, the time that it added, and all its
/// time. `slower` has the kernels that failed on their own, and `total_ns` is what all kernels added.
fn cost(result: &RuleResult, slower: &HashSet<Kernel>, total_ns: f64) -> (bool, f64, f64) {
    let culprit = result.culprits().next();
    let added = match (&result.subject, culprit) {
        _ if result.devices.is_empty() => 0.0,
        _ if result.rule.each() == Each::Case => result.change_percent().filter(|_| result.is_slower()).unwrap_or(0.0),
        // Steps are news only by what the kernels do not explain.
        (Subject::Step(_), _) => result.added_ns() - total_ns,
        (_, Some((_, work))) => result.added_ns().min(added_ns(*work)),
        _ => result.added_ns(),
    };
    let told_by = match &result.subject {
        Subject::Shape(key) if result.rule.each() == Each::Shape => Some(&key.kernel),
        Subject::Together | Subject::StepKind(_) => culprit.map(|(kernel, _)| kernel),
        _ => None,
    };
    let is_news = told_by.is_none_or(|kernel| !slower.contains(kernel));
    (is_news, added, result.total_ns.unwrap_or(0.0))
}
