//! Which of the default rules `init` writes.

use crate::compare::table::Each;
use crate::gate::judge::{judge, require_one_gpu};
use crate::gate::jury::LessWork;
use crate::gate::measure::Measured;
use crate::gate::result::Verdict;
use crate::gate::rules::defaults::{DefaultRules, RuleSource};
use crate::util::collections::HashSet;
use crate::util::error::{Error, Result};

/// The default rules that pass on each of the runs against itself and, unless they are on time, between them. Also
/// gives whether the runs differ in time.
pub fn fitting_rules(mut defaults: DefaultRules, runs: &[Measured]) -> Result<(DefaultRules, bool)> {
    if let Some(reason) = runs.iter().find_map(|measured| measured.run.invalid_reason.as_ref()) {
        return Err(Error::new(
            format!("no rule can be judged, as {reason}"),
            "profile into an empty folder, or pass --pid",
        ));
    }
    require_one_gpu(runs)?;
    let source = RuleSource::File(defaults.parse());
    let mut unfit = HashSet::default();
    let mut do_times_differ = false;
    for (new, old) in runs.iter().flat_map(|new| runs.iter().map(move |old| (new, old))) {
        let comparison = judge(&source, std::slice::from_ref(&old.run), std::slice::from_ref(new), LessWork::Never)?;
        for result in comparison.results.iter().filter(|result| result.verdict() != Verdict::Pass) {
            if result.method.is_time() && !std::ptr::eq(new, old) {
                do_times_differ = true;
            } else {
                unfit.insert(result.rule.position);
            }
        }
    }
    // Without times, the rule on shapes has no result that could show it.
    if runs.iter().any(|measured| measured.run.work_of(|_| true).ns == 0.0) {
        unfit.extend(defaults.parse().list.iter().filter(|rule| rule.each() == Each::Shape).map(|rule| rule.position));
    }
    let entries = defaults.entries.into_iter().enumerate().filter(|(position, _)| !unfit.contains(position));
    defaults.entries = entries.map(|(_, entry)| entry).collect();
    if defaults.entries.is_empty() {
        let cause = "the workload has no times, scratch sizes or instruction counts to base a rule on";
        return Err(Error::new(
            cause,
            "trace the program with `rocprofv3 --kernel-trace --output-format csv`, and pass that",
        ));
    }
    Ok((defaults, do_times_differ))
}
