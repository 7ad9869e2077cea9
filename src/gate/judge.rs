//! Pairs each rule's kernels with those of the baseline. Whatever is not comparable is unjudged, never a pass.

use std::collections::BTreeMap;

use crate::compare::pairing::{Sides, pair_kernels};
use crate::compare::summary::Summary;
use crate::gate::reason::Reason;
use crate::gate::result::{Context, RuleResult};
use crate::gate::rules::{Rule, Rules};
use crate::gate::snapshot::{RuleStats, Snapshot};
use crate::gate::verdict::Verdict;
use crate::gate::waiver;
use crate::gpu::spec::Spec;
use crate::profile::kernel::Kernel;
use crate::util::collections::{HashMap, HashSet, IndexMap, group_by};

type ByKernel<'a> = IndexMap<&'a Kernel, &'a Summary>;

/// The baseline's summaries of what a rule is about.
struct Earlier<'a, 's> {
    kernels: &'s ByKernel<'a>,
    remarks: Vec<Reason>,
}

/// `current` has an entry for each rule.
pub fn judge<'a>(rules: &'a Rules, current: &'a Snapshot, baseline: Option<&'a Snapshot>) -> Vec<RuleResult<'a>> {
    let stored = baseline.map(|baseline| Stored::new(baseline, current));
    let judge_one = |(rule, measured)| {
        let earlier = stored.as_ref().ok_or(Reason::NoBaseline).and_then(|stored| stored.comparable(rule, measured));
        judge_rule(&Context { rule, measured, gpus: &current.gpus }, &earlier)
    };
    let mut lines: Vec<RuleResult> = rules.list.iter().zip(&current.rules).flat_map(judge_one).collect();
    let doubt = |side: &Snapshot| side.invalid_reason.clone().map(Reason::Invalid);
    for line in &mut lines {
        let earlier = baseline.filter(|_| line.rule.limits.need_baseline()).and_then(doubt);
        let doubts = [doubt(current), earlier.map(|reason| Reason::InBaseline(reason.into()))];
        line.findings.extend(doubts.into_iter().flatten().map(|reason| (Verdict::Unjudged, reason)));
    }
    lines
}

fn judge_rule<'a>(context: &Context<'a>, earlier: &Result<Earlier<'a, '_>, Reason>) -> Vec<RuleResult<'a>> {
    let (rule, kernels) = (context.rule, &context.measured.kernels);
    let unjudged =
        |kernel, reason| RuleResult { findings: vec![(Verdict::Unjudged, reason)], ..RuleResult::new(context, kernel) };
    if kernels.is_empty() {
        let (pattern, exclude) = (context.measured.kernel.clone(), context.measured.exclude.clone());
        return vec![unjudged(None, Reason::NoKernel { pattern, exclude })];
    }
    let renamed = earlier.as_ref().map_err(Reason::clone).and_then(|earlier| earlier.renamed(rule, kernels));
    let stored = earlier.iter().flat_map(|earlier| earlier.kernels.keys().copied());
    let old = stored.filter(|kernel| rule.together || rule.covers(kernel));
    let pairs = pair_kernels(old, kernels.keys(), renamed.as_ref().map(Option::as_slice).unwrap_or_default());
    let summary_of = |old: &Kernel| Some(earlier.as_ref().ok()?.kernels[old]);
    let mut lines = Vec::new();
    for (old, new) in pairs.iter().filter_map(|pair| Some((pair.old, pair.new?))) {
        // For a rule's only kernel, `baseline_kernel` wins over a kernel of the same name.
        let old = old.filter(|_| renamed.is_ok() || rule.baseline_kernel.is_none() || kernels.len() > 1);
        let partner =
            old.and_then(summary_of).ok_or_else(|| renamed.clone().err().unwrap_or(Reason::NotInBaseline(None)));
        let mut line = RuleResult::judged(context, (!rule.together).then_some(new), &kernels[new], partner);
        if rule.limits.need_baseline() {
            line.remarks.extend(earlier.iter().flat_map(|earlier| earlier.remarks.clone()));
        }
        lines.push(line);
    }
    waiver::apply(&mut lines);
    if rule.limits.need_baseline() {
        let gone = pairs.iter().filter(|pair| pair.new.is_none()).filter_map(|pair| pair.old);
        lines.extend(
            gone.map(|old| RuleResult { before: summary_of(old), ..unjudged(Some(old), Reason::OnlyInBaseline) }),
        );
    }
    lines
}

/// What must be equal for stored values to serve a rule. A total cannot be taken apart, so it needs the same patterns.
type Key<'a> = (&'a str, usize, Option<(&'a [String], &'a Option<String>, &'a Option<String>)>);

fn key(measured: &RuleStats) -> Key<'_> {
    let patterns = measured.together.as_deref().map(|filter| (filter, &measured.kernel, &measured.exclude));
    (&measured.formula, measured.skip, patterns)
}

/// A baseline, ready to be asked for the values of each rule.
struct Stored<'a> {
    baseline: &'a Snapshot,
    current: &'a Snapshot,
    by_formula: IndexMap<&'a str, Vec<&'a RuleStats>>,
    /// With the `kernel` patterns that they were stored for.
    by_key: HashMap<Key<'a>, (ByKernel<'a>, HashSet<&'a Option<String>>)>,
}

impl<'a> Stored<'a> {
    fn new(baseline: &'a Snapshot, current: &'a Snapshot) -> Self {
        let merge = |(key, entries): (_, Vec<&'a RuleStats>)| {
            (
                key,
                (
                    entries.iter().flat_map(|entry| &entry.kernels).collect(),
                    entries.iter().map(|entry| &entry.kernel).collect(),
                ),
            )
        };
        let by_key = group_by(&baseline.rules, |rule| key(rule)).into_iter().map(merge).collect();
        Self { baseline, current, by_key, by_formula: group_by(&baseline.rules, |rule| rule.formula.as_str()) }
    }

    /// Entries are found by formula, so rules can be renamed, reordered and given other limits.
    fn comparable(&self, rule: &Rule, measured: &'a RuleStats) -> Result<Earlier<'a, '_>, Reason> {
        let (before, now) = (&self.baseline.gpu, &self.current.gpu);
        if let Some(difference) = before.difference(now) {
            return Err(Reason::OtherMachine(difference));
        }
        let found = self.by_key.get(&key(measured)).filter(|(kernels, _)| !(rule.together && kernels.is_empty()));
        let (kernels, patterns) = found.ok_or_else(|| self.why_absent(measured))?;
        let mut remarks = Vec::new();
        if !patterns.contains(&None) && !patterns.contains(&measured.kernel) {
            remarks.push(Reason::OtherPattern);
        }
        if let Some((before, now)) =
            before.text(Spec::RocmVersion).zip(now.text(Spec::RocmVersion)).filter(|(a, b)| a != b)
        {
            remarks.push(Reason::OtherRocm { now: now.to_owned(), before: before.to_owned() });
        }

        Ok(Earlier { kernels, remarks })
    }

    fn why_absent(&self, wanted: &RuleStats) -> Reason {
        let namesake = || self.baseline.rules.iter().find(|stored| stored.subject == wanted.subject);
        match self.by_formula.get(wanted.formula.as_str()) {
            None => namesake().map_or(Reason::FormulaNotStored, |stored| Reason::OtherFormula {
                now: wanted.formula.clone(),
                before: stored.formula.clone(),
            }),
            Some(entries) if entries.iter().all(|stored| stored.skip != wanted.skip) => {
                Reason::OtherSkip { now: wanted.skip, before: entries[0].skip }
            }
            Some(_) => Reason::OtherTogether { is_together: wanted.together.is_some() },
        }
    }
}

impl<'a> Earlier<'a, '_> {
    /// The kernel that `baseline_kernel` pairs with one of another name, or why a new kernel has no partner.
    fn renamed(
        &self,
        rule: &Rule,
        current: &'a BTreeMap<Kernel, Summary>,
    ) -> Result<Option<Sides<&'a Kernel>>, Reason> {
        let Some(pattern) = &rule.baseline_kernel else {
            let mut gone = self.kernels.keys().filter(|kernel| !current.contains_key(kernel));
            let only = gone.next().filter(|_| gone.next().is_none());
            return Err(Reason::NotInBaseline(only.map(|kernel| kernel.short_name().to_owned())));
        };
        let is_new = |kernel: &&Kernel| current.len() == 1 || !self.kernels.contains_key(kernel);
        let new: Vec<&Kernel> = current.keys().filter(is_new).collect();
        let old: Vec<&Kernel> = self.kernels.keys().copied().filter(|kernel| rule.was_named(kernel)).collect();
        match old[..] {
            _ if new.len() > 1 => Err(Reason::SeveralRenamed(new.len())),
            [old] => Ok(new.first().map(|&new| Sides { old, new })),
            _ => Err(Reason::OldNameMatches { pattern: pattern.to_string(), kernels: old.len() }),
        }
    }
}
