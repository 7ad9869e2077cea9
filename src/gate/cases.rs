//! Judges the cases of a suite, each on its own by its value for one call.

use crate::compare::align::Pair;
use crate::compare::amount::{Amount, OnDevice};
use crate::compare::select::{MIN_CALLS, Selection, Subject};
use crate::gate::result::{Note, NoteKind, Reason, ReasonKind, RuleResult};
use crate::gate::rules::limits::Decision;
use crate::gate::tolerances::Tolerances;
use crate::profile::kernel::Kernel;
use crate::util::collections::{HashMap, HashSet, group_by};
use crate::util::wording::count;

const NAME_THEM: &str = "name the cases with ROCTx ranges";

/// What pairing the cases has found.
#[derive(Default)]
pub struct CasePairing {
    /// The shapes of the baseline that are set-up.
    set_up: usize,
    /// The kernels whose shapes cannot be paired, with their numbers of shapes before and now.
    unpaired: HashMap<Kernel, [usize; 2]>,
    /// By the new run's case: the one of another grid that the typical baseline run has in its place.
    former: HashMap<Subject, Subject>,
    /// Whether the baseline names its cases, and the new run has no range at all.
    lacks_ranges: bool,
}

impl CasePairing {
    pub fn note(&self) -> Option<String> {
        let shapes = count(self.set_up, "shape");
        (self.set_up > 0)
            .then(|| format!("Not judged: {shapes} of set-up, with fewer than {MIN_CALLS} dispatches in the baseline."))
    }
}

/// Drops the set-up, and gives a baseline's case the key of its partner where a kernel's grids changed.
pub fn pair_cases(old: &mut [Selection], new: &mut Selection) -> CasePairing {
    let mut pairing = CasePairing::default();
    if new.view.has_named_cases {
        pairing.lacks_ranges = !new.view.table.has_ranges();
        return pairing;
    }
    let rare = old[0].groups.iter().filter(|(_, group)| group.dispatches() < MIN_CALLS);
    let set_up: HashSet<Subject> = rare.map(|(subject, _)| subject.clone()).collect();
    pairing.set_up = set_up.len();
    let is_known = |subject: &Subject| old[0].groups.contains_key(subject);
    new.groups
        .retain(|subject, group| !set_up.contains(subject) && (is_known(subject) || group.dispatches() >= MIN_CALLS));

    let now = group_by(new.groups.keys(), |subject| subject.kernel());
    for (run, selection) in old.iter_mut().enumerate() {
        selection.groups.retain(|subject, group| !set_up.contains(subject) && group.dispatches() >= MIN_CALLS);
        let mut partners = HashMap::<Subject, Subject>::default();
        for (kernel, before) in group_by(selection.groups.keys(), |subject| subject.kernel()) {
            let Some((kernel, now)) = kernel.zip(now.get(&kernel)) else { continue };
            let has_lost = before.iter().any(|subject| !new.groups.contains_key(*subject));
            let has_gained = now.iter().any(|subject| !selection.groups.contains_key(*subject));
            if has_lost && has_gained && before.len() == now.len() {
                partners.extend(before.into_iter().cloned().zip(now.iter().copied().cloned()));
            } else if has_lost && has_gained && run == 0 {
                pairing.unpaired.insert(kernel.clone(), [before.len(), now.len()]);
            }
        }
        if run == 0 {
            pairing.former = partners.iter().map(|(before, now)| (now.clone(), before.clone())).collect();
        }
        let groups = std::mem::take(&mut selection.groups).into_iter();
        selection.groups =
            groups.map(|(subject, group)| (partners.remove(&subject).unwrap_or(subject), group)).collect();
    }
    pairing
}

/// `None` for a case that only an untypical baseline run has, or that another result stands for.
pub fn judge_case(
    tolerances: &Tolerances,
    pairing: &CasePairing,
    subject: &Subject,
    may_be_missing: bool,
) -> Option<RuleResult> {
    let former = pairing.former.get(subject).cloned();
    let result = RuleResult { former, ..RuleResult::new(tolerances.plan, subject.clone()) };
    let groups = tolerances.alignment.groups(subject);
    if let Some([before, now]) = subject.kernel().and_then(|kernel| pairing.unpaired.get(kernel)) {
        let fact = format!("the kernel's grids changed, and it has {now} of them where the baseline has {before}");
        return groups
            .new
            .map(|_| result.with_reasons([Reason::new(ReasonKind::MissingCase, fact).advising(NAME_THEM)]));
    }
    if groups.first_old().is_none() {
        return Some(result.with_notes([Note::new(NoteKind::Added, "a new case")]));
    }
    let is_repeated = groups.present().flat_map(|group| &group.parts).any(|part| part.is_merged);
    if is_repeated && subject.kernel().is_none() {
        let reason = Reason::new(ReasonKind::Incomparable, "the workload mixes runs: two processes have this case");
        return Some(
            result.with_reasons([reason.advising("profile into an empty folder, and give each case its own name")]),
        );
    }

    let method = result.method;
    let pairs = tolerances.alignment.pairs(subject, method);
    let decide = |pair: &Pair| {
        let amounts = if method.is_time() {
            Some(pair.runs.each(|on| method.whole(*on)))
        } else {
            method.matched(&pair.runs).common
        };
        result.limits.decide(&method.per_call_in(&amounts?, &pair.runs), tolerances.scale_of(pair))
    };
    let decided = Vec::from_iter(pairs.iter().filter_map(|pair| Some((pair, decide(pair)?))));
    let is_missing = pairs.iter().any(|pair| pair.runs.old[0].is_some() && pair.runs.new.is_none());
    if decided.is_empty() && !is_missing {
        return None;
    }
    let mut result = if decided.is_empty() { result } else { tolerances.conclude(result, &decided) };
    if result.reasons.is_empty() && method.is_time() {
        result = result.with_reasons(decided.iter().find_map(|(pair, case)| slower_kernel(tolerances, pair, case)));
    }
    if !is_missing {
        return Some(result);
    }
    if may_be_missing {
        return Some(result.with_notes([Note::new(NoteKind::Removed, "a case that the new run lacks")]));
    }
    let missing = |fact| Reason::new(ReasonKind::MissingCase, fact);
    let advice = "check that the suite ran to its end, or pass --allow-less-work if that is intended";
    let reason = match groups.new {
        Some(_) => missing("a device of the new run lacks this case").advising(advice),
        None if pairing.lacks_ranges => {
            missing("the new run has no ranges").advising("profile it with --marker-trace, as the baseline was")
        }
        None => missing("the new run lacks this case").advising(advice),
    };
    Some(result.with_reasons([reason]))
}

/// A cache flush in the range can be six times as long as the kernel under test, and would hide its slowdown.
fn slower_kernel(tolerances: &Tolerances, pair: &Pair, case: &Decision) -> Option<Reason> {
    let method = tolerances.plan.method;
    if case.size() <= 0.0 {
        return None;
    }
    pair.runs.new?.part.by_kernel().find_map(|(kernel, _)| {
        let of_kernel = |on: &OnDevice| {
            let (_, work) = on.part.by_kernel().find(|(own, _)| *own == kernel)?;
            Some(Amount { value: method.factor * work.ns, work })
        };
        let amounts = method.per_call_in(&pair.runs.each(of_kernel), &pair.runs);
        let decision = tolerances.limits().decide(&amounts, tolerances.scale_of(pair))?;
        let words =
            format!("its kernel {} {}", tolerances.trial.labels.of(kernel), decision.words(&tolerances.plan.unit));
        decision.is_over_like(case).then(|| Reason::new(ReasonKind::Change { is_plain: false }, words))
    })
}
