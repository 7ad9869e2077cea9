//! Pairs each rule's kernels with those of the baseline. Whatever is not comparable is unjudged, never a pass.

use crate::compare::summary::Summary;
use crate::gate::reason::Reason;
use crate::gate::result::{Context, RuleResult};
use crate::gate::rules::{Rule, Rules};
use crate::gate::snapshot::{RuleStats, Snapshot};
use crate::gate::verdict::Verdict;
use crate::gate::waiver;
use crate::profile::kernel::{KernelNames, base_name, short_name};
use crate::util::collections::{HashMap, HashSet, IndexMap, IndexSet, group_by};

/// Summaries with their recorded names, by base name.
type ByName<'a> = IndexMap<&'a str, (&'a str, &'a Summary)>;

/// The baseline's summaries of what a rule is about.
struct Earlier<'a, 's> {
    kernels: &'s ByName<'a>,
    /// The base names that the rule covers, and those that `baseline_kernel` matches.
    covered: IndexSet<&'a str>,
    renamed: Vec<&'a str>,
    remarks: Vec<Reason>,
}

fn by_base_name<'a>(rules: impl IntoIterator<Item = &'a RuleStats>) -> ByName<'a> {
    rules
        .into_iter()
        .flat_map(|rule| &rule.kernels)
        .map(|(name, summary)| (base_name(name), (name.as_str(), summary)))
        .collect()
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
    let (rule, kernels) = (context.rule, by_base_name([context.measured]));
    let unjudged =
        |kernel, reason| RuleResult { findings: vec![(Verdict::Unjudged, reason)], ..RuleResult::new(context, kernel) };
    if kernels.is_empty() {
        let (pattern, exclude) = (context.measured.kernel.clone(), context.measured.exclude.clone());
        return vec![unjudged(None, Reason::NoKernel { pattern, exclude })];
    }
    let mut unpaired = earlier.as_ref().map(|earlier| earlier.covered.clone()).unwrap_or_default();
    let renamed =
        earlier.as_ref().map_err(Reason::clone).and_then(|earlier| earlier.partner_if_renamed(rule, &kernels));
    // For a rule's only kernel, `baseline_kernel` wins over a kernel of the same name.
    let pairs_by_name = rule.baseline_kernel.is_none() || kernels.len() > 1;
    let mut lines = Vec::new();
    for (&key, &(name, summary)) in &kernels {
        let namesake = earlier.as_ref().ok().and_then(|earlier| earlier.kernels.get(key)).filter(|_| pairs_by_name);
        let partner = namesake.map_or_else(|| renamed.clone(), |&namesake| Ok(namesake));
        if let Ok((old_name, _)) = partner {
            unpaired.swap_remove(base_name(old_name));
        }
        let mut line =
            RuleResult::judged(context, (!rule.together).then_some(name), summary, partner.map(|(_, summary)| summary));
        if rule.limits.need_baseline() {
            line.remarks.extend(earlier.iter().flat_map(|earlier| earlier.remarks.clone()));
        }
        lines.push(line);
    }
    waiver::apply(&mut lines);
    if let Some(earlier) = earlier.as_ref().ok().filter(|_| rule.limits.need_baseline()) {
        unpaired.sort_unstable();
        let gone = unpaired.iter().map(|key| earlier.kernels[key]);
        lines.extend(gone.map(|(name, summary)| RuleResult {
            before: Some(summary),
            ..unjudged(Some(name), Reason::OnlyInBaseline)
        }));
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
    by_key: HashMap<Key<'a>, (ByName<'a>, HashSet<&'a Option<String>>)>,
    /// Of both runs, so that a pattern means the same for both.
    names: KernelNames<'a>,
}

impl<'a> Stored<'a> {
    fn new(baseline: &'a Snapshot, current: &'a Snapshot) -> Self {
        let stored = baseline.rules.iter().flat_map(|rule| rule.kernels.keys());
        let names = KernelNames::new(stored.chain(&current.names).map(String::as_str).collect::<IndexSet<_>>());
        let merge = |(key, entries): (_, Vec<&'a RuleStats>)| {
            (key, (by_base_name(entries.clone()), entries.iter().map(|entry| &entry.kernel).collect()))
        };
        let by_key = group_by(&baseline.rules, |rule| key(rule)).into_iter().map(merge).collect();
        Self { baseline, current, by_key, by_formula: group_by(&baseline.rules, |rule| rule.formula.as_str()), names }
    }

    /// Entries are found by formula, so rules can be renamed, reordered and given other limits.
    fn comparable(&self, rule: &Rule, measured: &'a RuleStats) -> Result<Earlier<'a, '_>, Reason> {
        let (before, now) = (&self.baseline.machine, &self.current.machine);
        if let Some(difference) = before.difference(now) {
            return Err(Reason::OtherMachine(difference));
        }
        let found = self.by_key.get(&key(measured)).filter(|(kernels, _)| !(rule.together && kernels.is_empty()));
        let (kernels, patterns) = found.ok_or_else(|| self.why_absent(measured))?;
        let mut remarks = Vec::new();
        if !patterns.contains(&None) && !patterns.contains(&measured.kernel) {
            remarks.push(Reason::OtherPattern);
        }
        if let Some((before, now)) = before.rocm_version.as_ref().zip(now.rocm_version.as_ref()).filter(|(a, b)| a != b)
        {
            remarks.push(Reason::OtherRocm { now: now.clone(), before: before.clone() });
        }

        let chosen = |flags: Vec<bool>| -> IndexSet<&'a str> {
            let names = self.names.all().iter().zip(flags).filter(|(_, is_chosen)| *is_chosen && !rule.together);
            names.map(|(name, _)| base_name(name)).filter(|key| kernels.contains_key(key)).collect()
        };
        let (covered, renamed) = (chosen(rule.covers(&self.names)), chosen(rule.was_named(&self.names)));
        Ok(Earlier { kernels, covered, renamed: renamed.into_iter().collect(), remarks })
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
    /// The baseline's kernel that the rule's renamed kernel is compared with, or why there is none.
    fn partner_if_renamed(&self, rule: &Rule, current: &ByName) -> Result<(&'a str, &'a Summary), Reason> {
        let Some(pattern) = &rule.baseline_kernel else {
            let mut gone = self.kernels.keys().filter(|key| !current.contains_key(*key));
            return Err(Reason::NotInBaseline(
                gone.next().filter(|_| gone.next().is_none()).map(|name| short_name(name)),
            ));
        };
        let new_kernels = current.keys().filter(|key| !self.kernels.contains_key(*key)).count();
        match self.renamed[..] {
            _ if new_kernels > 1 => Err(Reason::SeveralRenamed(new_kernels)),
            [only] => Ok(self.kernels[only]),
            ref others => Err(Reason::OldNameMatches { pattern: pattern.to_string(), kernels: others.len() }),
        }
    }
}
