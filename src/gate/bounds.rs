//! Judges a subject of the new run on its own: by `min` and `max`, and by whether it has enough values.

use crate::compare::amount::{Amount, Method, OnDevice, Source};
use crate::compare::change::MIN_SHARE;
use crate::compare::pairing::Sides;
use crate::compare::run::Run;
use crate::compare::select::{Group, Part};
use crate::compare::table::Each;
use crate::compare::values::{Statistic, Summary};
use crate::eval::remarks::Remarks;
use crate::gate::result::{Basis, Note, NoteKind, Reason, ReasonKind, RuleResult};
use crate::gate::rules::Rule;
use crate::gate::rules::limits::exact;
use crate::util::wording::{amount, count};

/// One subject of one run.
#[derive(Clone, Copy)]
pub struct Own<'a> {
    pub run: &'a Run,
    pub group: &'a Group,
    pub source: Source<'a>,
    pub is_busy: &'a [bool],
}

impl<'a> Own<'a> {
    fn on(self, part: &'a Part) -> OnDevice<'a> {
        OnDevice { part, source: self.source, total_ns: 0.0 }
    }

    /// The parts on busy devices, or all if there are none.
    fn busy_parts(self) -> Vec<&'a Part> {
        let busy = Vec::from_iter(self.group.parts.iter().filter(|part| self.is_busy[part.device]));
        if busy.is_empty() { self.group.parts.iter().collect() } else { busy }
    }

    fn summary(self, method: Method) -> Summary {
        self.group.cells().map(|cell| method.summary(cell, self.source)).sum()
    }

    fn by_device(self, method: Method) -> impl Iterator<Item = (&'a Part, f64)> {
        let value = move |part| Some((part, method.per_call(method.whole(self.on(part))?, part, None).value));
        self.busy_parts().into_iter().filter_map(value)
    }

    fn largest(self, method: Method) -> Option<(&'a Part, f64)> {
        self.by_device(method).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// A statistic over all devices, or else the time of the slowest one.
    fn value(self, method: Method) -> Option<f64> {
        let Some(statistic) = method.statistic else { return self.largest(method).map(|(_, value)| value) };
        // The default rules measure no medians, and have no bounds.
        let typical = || Some(self.summary(method)).filter(|summary| summary.count > 0).map(|summary| summary.typical);
        method.of_group(statistic, self.group, self.source).or_else(typical)
    }
}

/// The statistic that a bound judges. `None` for a time that is added up, which it judges as a tolerance does.
pub fn bound_statistic(method: Method) -> Option<Statistic> {
    let is_added_up = method.is_time() && !matches!(method.each, Each::Kernel | Each::Shape);
    method.statistic.or((!is_added_up).then_some(Statistic::Median))
}

/// Gives the result the subject's size and value, and the verdict of the bounds. `run` is the new run's position.
pub fn judge_own(result: RuleResult, own: Own, before: Option<Own>, run: usize) -> RuleResult {
    let method = Method { statistic: bound_statistic(result.method), ..result.method };
    let whole = own.value(method);
    let offence = offence(&result, own, method);
    let measured = match &offence {
        Some((value, _)) if Some(*value) != whole => Sides { old: None, new: Some(*value) },
        _ => Sides { old: before.and_then(|before| before.value(method)), new: whole },
    };
    let summary = own.summary(method);
    let mut notes = caveats(&result, own, summary);
    if offence.is_none() && summary.count > 0 && matches!(method.statistic, Some(Statistic::Median | Statistic::Mean)) {
        for words in [summary.min, summary.max].into_iter().filter_map(|value| out_of_bounds(&result, value)) {
            notes.push(Note::new(NoteKind::Other, format!("at least one dispatch is out of bounds: {words}")));
        }
    }
    let broken = offence.map(|(_, words)| Reason::new(ReasonKind::Bound, words));
    let lack = lacking_values(&result.rule, result.method, own.group, own.source);

    let time = Method { each: method.each, ..Method::KERNEL_TIME };
    let call_ns = |part: &Part| time.per_call(Amount { value: part.work().ns, work: part.work() }, part, None).value;
    let parts = own.busy_parts();
    let slowest = parts.iter().max_by(|a, b| call_ns(a).total_cmp(&call_ns(b))).expect("a subject runs on a device");
    let basis = if result.devices.is_empty() {
        let shown = own.largest(method).map_or(*slowest, |(part, _)| part);
        let device = (parts.len() > 1).then(|| own.run.devices[shown.device]);
        Basis::of(Sides { old: None, new: Some(own.on(shown)) }, Sides { old: None, new: Some(run) }, device)
    } else {
        result.basis
    };
    let has_times = own.group.cells().any(|cell| cell.times.count > 0);
    let total_ns = has_times.then(|| own.group.cells().map(|cell| cell.times.sum).sum());
    let call_ns = has_times.then(|| call_ns(slowest));
    let result = RuleResult { measured, dispatches: own.group.dispatches(), total_ns, call_ns, basis, ..result };
    result.with_reasons(broken.into_iter().chain(lack)).with_notes(notes)
}

/// The value that breaks a bound, and how. A bound holds for the whole subject and on each device.
fn offence(result: &RuleResult, own: Own, method: Method) -> Option<(f64, String)> {
    if !result.rule.has_bounds() {
        return None;
    }
    let broken = |value: f64| Some((value, out_of_bounds(result, value)?));
    let devices = own.busy_parts().len();
    // A sum is over all devices. In a folder of mixed runs, a device may be that of an earlier build.
    let is_by_device = devices > 1 && method.statistic != Some(Statistic::Sum) && own.run.invalid_reason.is_none();
    let of_whole = own.value(method).filter(|_| method.statistic.is_some() || !is_by_device).and_then(broken);
    if of_whole.is_some() || !is_by_device {
        return of_whole;
    }
    let mut offenders = own.by_device(method).filter_map(|(part, value)| Some((part.device, broken(value)?)));
    let (device, (value, words)) = offenders.next()?;
    Some((value, format!("on {}, {words} ({} of {devices} devices)", own.run.devices[device], 1 + offenders.count())))
}

/// A pass on a value that is known to be partial must say so.
fn caveats(result: &RuleResult, own: Own, summary: Summary) -> Vec<Note> {
    let mut caveats = result.plan.left_out.clone();
    let dispatches = own.group.dispatches();
    if (1..dispatches).contains(&summary.count) {
        let all = count(dispatches, "dispatch");
        caveats.push(format!(
            "no value in {} of {all}: {}",
            dispatches - summary.count,
            own.source.why_blank(own.group)
        ));
    }
    let remarks = own.source.values(own.group).fold(Remarks::empty(), |all, values| all | values.remarks);
    if summary.count > 0 && remarks.contains(Remarks::IMPUTED) {
        let samples = own.source.values(own.group).map(|values| values.samples).sum();
        caveats.push(format!("imputed, with {}", count(samples, "sample")));
    }
    if remarks.contains(Remarks::CLAMPED) {
        caveats.push("clamped".into());
    }
    caveats.into_iter().map(|words| Note::new(NoteKind::Caveat, words)).collect()
}

fn out_of_bounds(result: &RuleResult, value: f64) -> Option<String> {
    let limits = result.limits;
    let unit = &result.plan.unit;
    let bound = limits.min.filter(|&min| value < min).or(limits.max.filter(|&max| value > max))?;
    let is_close = amount(value, unit) == amount(bound, unit);
    let shown = if is_close { exact(value, unit, amount) } else { amount(value, unit) };
    let side = if value < bound { "below the minimum" } else { "above the maximum" };
    Some(format!("{shown} is {side} of {}", exact(bound, unit, amount)))
}

/// Why the rule cannot be judged on these dispatches.
pub fn lacking_values(rule: &Rule, method: Method, group: &Group, source: Source) -> Option<Reason> {
    let summary: Summary = group.cells().map(|cell| method.summary(cell, source)).sum();
    if summary.count == 0 || !summary.sum.is_finite() {
        let why = if summary.count == 0 { source.why_blank(group) } else { "the sum is not a finite number".into() };
        return Some(Reason::no_values(why));
    }
    let dispatches = group.dispatches();
    let incomplete = dispatches.saturating_sub(summary.count);
    // One missing value could be the extreme, and is missing from a sum. A median or mean bears a few.
    let needs_all =
        rule.equals.is_some() || matches!(rule.statistic, Some(Statistic::Min | Statistic::Max | Statistic::Sum));
    if incomplete > if needs_all { 0 } else { dispatches / 2 } {
        let purpose = rule.statistic.map_or("to judge".into(), |statistic| format!("for the {statistic}"));
        let all = count(dispatches, "dispatch");
        return Some(Reason::no_values(format!("there is no value in {incomplete} of {all}, too many {purpose}")));
    }
    let goes_by_shape = rule.limits.need_baseline() || bound_statistic(method).is_none();
    let blank = group.parts.iter().filter(|_| incomplete > 0 && goes_by_shape).find_map(|part| {
        let least = MIN_SHARE * part.work().ns;
        let matters = |ns: f64| ns >= least || ns == 0.0;
        part.cells.iter().find(|cell| method.mean(cell, source).is_none() && matters(cell.work().ns))
    })?;
    Some(Reason::no_values(match blank.key.shape.grid {
        Some(_) => format!("most dispatches with grid/workgroup {} have no value", blank.key.shape),
        None => "most dispatches of a shape or device have no value".into(),
    }))
}
