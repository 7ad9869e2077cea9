//! The rules that apply without a rules file, and the file that `init` makes of them.

use std::path::Path;

use crate::compare::devices::RunInfo;
use crate::formula::ast::DURATION;
use crate::formula::quantity::Kind;
use crate::gate::judge::judge;
use crate::gate::result::Verdict;
use crate::gate::rules::{Rules, file};
use crate::gate::snapshot::Snapshot;
use crate::profile::kernel::COLLECTIVES;
use crate::profile::store::launch::Field;
use crate::profile::table::Profile;
use crate::util::collections::HashSet;
use crate::util::error::{Error, Result};
use crate::util::yaml;

/// These repeat exactly, and fit in one pass.
const COUNTS: [(&str, &str); 4] = [
    ("SQ_INSTS_VALU", "Vector instructions"),
    ("SQ_INSTS_VMEM", "Memory instructions"),
    ("SQ_LDS_BANK_CONFLICT", "LDS bank conflicts"),
    ("SQ_INSTS_LDS", "LDS instructions"),
];
const MAX_COUNTS: usize = 3;
const STEP_RULE: &str = "Step time";
const SCRATCH_RULE: &str = "No new scratch memory";

/// The rules for a run: those of `file` that are for its GPU, or else the default ones.
pub fn choose_rules(file: Option<Rules>, profile: &Profile, run: &RunInfo, baseline: Option<&RunInfo>) -> Rules {
    let mut rules = file.unwrap_or_else(|| DefaultRules::new(profile, baseline.unwrap_or(run)).parse());
    rules.keep_for(&run.gpu);
    rules
}

/// Rules as the entries of a YAML list, each with its comment.
pub struct DefaultRules {
    exclude: String,
    entries: Vec<String>,
}

impl DefaultRules {
    /// `run` decides whether the collectives are left out.
    pub fn new(profile: &Profile, run: &RunInfo) -> Self {
        let exclude = if run.is_all_collectives() { String::new() } else { format!("    exclude: {COLLECTIVES}\n") };
        let mut rules = Self { exclude, entries: Vec::new() };
        rules.add(
            "It also sees new kernels and more dispatches.",
            "Total GPU time",
            DURATION,
            &["together: true", "max_rise: 5%"],
        );
        let comment = "Kernels with under 1% of the time are judged together; `min_share: 0%` judges each on its own.";
        rules.add(comment, "Kernel time", DURATION, &["max_rise: 5%"]);
        if profile.has_field(Field::Scratch) {
            let keys = ["statistic: max", "max_rise: 0"];
            rules.add("Scratch memory mostly holds spilled registers.", SCRATCH_RULE, Field::Scratch.name(), &keys);
        }
        if profile.has_steps() {
            let comment = "It also sees a slower CPU side and slower communication.";
            rules.entries.push(format!("  # {comment}\n  - name: {STEP_RULE}\n    time: step\n    max_rise: 10%\n"));
        }
        rules
    }

    /// Adds rules on the exact counts that the workload has.
    pub fn with_counts(mut self, profile: &Profile) -> Self {
        let recorded = COUNTS.iter().filter(|(counter, _)| profile.find_counter(counter).is_some());
        for (counter, name) in recorded.take(MAX_COUNTS) {
            let comment = "This count repeats, so a rise means that the code has changed.";
            self.add(comment, name, counter, &["min_share: 1%", "max_rise: 2%"]);
        }
        self
    }

    fn add(&mut self, comment: &str, name: &str, formula: &str, keys: &[&str]) {
        let keys: String = keys.iter().map(|key| format!("    {key}\n")).collect();
        self.entries.push(format!("  # {comment}\n  - name: {name}\n    formula: {formula}\n{}{keys}", self.exclude));
    }

    pub fn yaml(&self) -> String {
        let why = "# Collectives are left out, as their time is mostly waiting for other ranks.\n";
        let why = if self.exclude.is_empty() { "" } else { why };
        format!("# From `pmcdump init`. `pmcdump check --help` has the keys.\n{why}rules:\n{}", self.entries.concat())
    }

    pub fn parse(&self) -> Rules {
        let document = yaml::parse(self.yaml().as_bytes()).ok().expect("the default rules are YAML");
        let mut rules = file::read(Path::new("the default rules"), &document).expect("the default rules are valid");
        // Not every profiler records these.
        rules
            .list
            .iter_mut()
            .for_each(|rule| rule.is_optional = [SCRATCH_RULE, STEP_RULE].contains(&rule.label().as_str()));
        rules
    }

    /// Keeps the rules that suit `runs`, which were measured for `parse()`. Gives whether the runs differ in time.
    pub fn keep_fitting(&mut self, runs: &[Snapshot]) -> Result<bool> {
        let first = &runs[0].runs[0].info;
        if let Some(reason) = runs.iter().find_map(|run| run.runs[0].info.invalid_reason.as_ref()) {
            return Err(Error::new(
                format!("no rule can be judged, as {reason}"),
                "profile into an empty folder, or pass --pid",
            ));
        }
        if let Some(difference) = runs.iter().find_map(|run| first.gpu.difference(&run.runs[0].info.gpu)) {
            let cause =
                format!("the runs differ in their {}: {} and {}", difference.what, difference.old, difference.new);
            return Err(Error::new(cause, "pass runs of the same program from the same kind of GPU, or only one"));
        }
        let rules = self.parse();
        let mut unfit = HashSet::default();
        let mut do_times_differ = false;
        for (new, old) in runs.iter().flat_map(|new| runs.iter().map(move |old| (new, old))) {
            for line in
                judge(&rules, new, Some(old), false).results.iter().filter(|line| line.verdict() != Verdict::Pass)
            {
                if line.method.kind == Kind::Duration && !std::ptr::eq(new, old) {
                    do_times_differ = true;
                } else {
                    unfit.insert(line.rule.line);
                }
            }
        }
        let mut fits = rules.list.iter().map(|rule| !unfit.contains(&rule.line));
        self.entries.retain(|_| fits.next() == Some(true));
        if self.entries.is_empty() {
            let cause = "the workload has no times, scratch sizes or instruction counts to base a rule on";
            return Err(Error::new(
                cause,
                "trace the program with `rocprofv3 --kernel-trace --output-format csv`, and pass that",
            ));
        }
        Ok(do_times_differ)
    }
}
