//! The rules that apply without a rules file, and the file that `init` makes of them.

use std::path::Path;
use std::sync::Arc;

use crate::compare::run::Run;
use crate::compare::table::{Detail, Row};
use crate::compare::times::Times;
use crate::formula::ast::DURATION;
use crate::gate::rules::{Rule, Rules, file};
use crate::profile::kernel::{COLLECTIVES, RUNTIME_PREFIX};
use crate::profile::store::launch::Field;
use crate::util::collections::group_by;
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
/// Less of the time than this is little: of a job's work beside its collectives, or outside its steps.
const LITTLE: f64 = 0.01;
const SCRATCH_RULE: &str = "No new scratch memory";

/// Where the rules of a command come from.
#[derive(Clone)]
pub enum RuleSource {
    File(Rules),
    /// The default rules for a job, whose total matters.
    Job,
    /// The default rules for a library of kernels, in which every case matters.
    Suite,
}

impl RuleSource {
    /// Rules that ask for all that `rules_for` can need, since runs are measured before a baseline is chosen.
    pub fn to_measure(&self) -> Rules {
        match self {
            Self::File(rules) => rules.clone(),
            _ => DefaultRules::to_measure(matches!(self, Self::Suite)).parse(),
        }
    }

    pub fn require_no_baseline(&self) -> Result<()> {
        let Self::File(rules) = self else {
            return Err(Error::new(
                "there is nothing to judge by",
                "pass --baseline with a run of a good build, or --rules with bounds",
            ));
        };
        rules.require_no_baseline()
    }

    /// `baselines` are the chosen runs, the typical one first.
    pub fn rules_for(&self, baselines: &[&Run]) -> Rules {
        match self {
            Self::File(rules) => rules.clone(),
            _ => DefaultRules::new(baselines, matches!(self, Self::Suite)).parse(),
        }
    }
}

/// Rules as the entries of a YAML list, each with its comment.
#[derive(Default)]
pub struct DefaultRules {
    pub entries: Vec<String>,
}

impl DefaultRules {
    pub fn to_measure(is_suite: bool) -> Self {
        let mut rules = Self::default();
        let each: &[&str] = if is_suite { &["each: case"] } else { &[] };
        rules.add("", "Time", DURATION, &[each, &["max_rise: 0"]].concat());
        rules.add_scratch(each);
        rules
    }

    pub fn new(baselines: &[&Run], is_suite: bool) -> Self {
        let mut rules = Self::default();
        let has_values = |run: &&Run| {
            let columns = run.tables.iter().filter_map(|table| table.column(Field::Scratch.name()));
            columns.flat_map(|column| column.values.iter().flatten()).any(|values| values.summary.count > 0)
        };
        let keys = if is_suite {
            let comment = "A case is a ROCTx range, or without ranges a kernel at one of its sizes.";
            rules.add(comment, "Case time", DURATION, &["each: case", "max_rise: 10%"]);
            Some("each: case".to_owned())
        } else {
            rules.add_times(baselines);
            leave_out_collectives(baselines[0])
        };
        if baselines.iter().any(has_values) {
            rules.add_scratch(keys.as_deref().as_slice());
        }
        rules
    }

    fn add_total(&mut self, run: &Run) {
        let without_collectives = leave_out_collectives(run);
        let keys = [&["together: true"], without_collectives.as_deref().as_slice(), &["max_rise: 5%"]].concat();
        let comment = "It also sees new kernels and more dispatches. Collectives mostly wait for other ranks.";
        self.add(comment, "Total GPU time", DURATION, &keys);
    }

    fn add_times(&mut self, baselines: &[&Run]) {
        let typical = baselines[0];
        let without_collectives = leave_out_collectives(typical);
        self.add_total(typical);

        let is_own = |row: &Row| !row.kernel.is_collective() && !row.kernel.is_of_runtime();
        let own = format!("exclude: '{COLLECTIVES}|^{RUNTIME_PREFIX}'");
        let rows = &typical.table().rows;
        let own = if rows.is_empty() || rows.iter().any(is_own) { Some(&own) } else { without_collectives.as_ref() };
        let own = own.map(String::as_str);
        let comment = "Kernels with under 1% of the time are judged together. ROCm's own count only in the total.";
        self.add(comment, "Kernel time", DURATION, &[own.as_slice(), &["max_rise: 5%"]].concat());
        if baselines.iter().any(|run| run.table().detail == Detail::Full) {
            let comment = "Each size of a kernel with 10 dispatches or more, however little of the time it has.";
            self.add(
                comment,
                "Time at each size",
                DURATION,
                &[own.as_slice(), &["each: shape", "max_rise: 25%"]].concat(),
            );
        }
        if without_collectives.is_some() && is_benchmark_of_collectives(typical) {
            let keys = [&format!("kernel: '{COLLECTIVES}'"), "max_rise: 5%"];
            self.add("The job has little else.", "Collective time", DURATION, &keys);
        }

        let Some(stepped) = baselines.iter().find(|run| run.has_steps()) else { return };
        let has_kinds = stepped.table().steps.iter().any(|row| row.step.as_deref() != Some(""));
        let outside_steps = stepped.work_of(|row| row.step.is_none()).ns / stepped.work_of(|_| true).ns;
        if outside_steps < 1.0 && (has_kinds || outside_steps >= LITTLE) {
            let comment = "One kind of step, such as a prefill, can get slower and hardly move the total.";
            self.add(
                comment,
                "GPU time of a step",
                DURATION,
                &[&["each: step"], without_collectives.as_deref().as_slice(), &["max_rise: 5%"]].concat(),
            );
        }
        let comment = "It also sees a slower CPU side and slower communication.";
        self.entries.push(format!("  # {comment}\n  - name: Step time\n    time: step\n    max_rise: 10%\n"));
    }

    fn add_scratch(&mut self, keys: &[&str]) {
        let keys = [keys, &["statistic: max", "max_rise: 0"]].concat();
        self.add("Scratch memory mostly holds spilled registers.", SCRATCH_RULE, Field::Scratch.name(), &keys);
    }

    /// Adds rules on the exact counts that a workload has.
    pub fn with_counts(mut self, has_counter: impl Fn(&str) -> bool) -> Self {
        let exclude = format!("exclude: '{COLLECTIVES}'");
        for (counter, name) in COUNTS.iter().filter(|(counter, _)| has_counter(counter)).take(MAX_COUNTS) {
            let comment = "This count repeats, so a rise means that the code has changed.";
            self.add(comment, name, counter, &[&exclude, "min_share: 1%", "max_rise: 2%"]);
        }
        self
    }

    fn add(&mut self, comment: &str, name: &str, formula: &str, keys: &[&str]) {
        let keys: String = keys.iter().map(|key| format!("    {key}\n")).collect();
        self.entries.push(format!("  # {comment}\n  - name: {name}\n    formula: {formula}\n{keys}"));
    }

    pub fn yaml(&self) -> String {
        format!("# From `pmcdump init`. `pmcdump check --help` has the keys.\nrules:\n{}", self.entries.concat())
    }

    pub fn parse(&self) -> Rules {
        let document = yaml::parse(self.yaml().as_bytes()).ok().expect("the default rules are YAML");
        file::read(Path::new("the default rules"), &document).expect("the default rules are valid")
    }
}

/// The rule behind "Total GPU time" in every report, whatever the rules are.
pub fn total_rule(run: &Run) -> Arc<Rule> {
    let mut rules = DefaultRules::default();
    rules.add_total(run);
    rules.parse().list.remove(0)
}

/// The key that does so. `None` if the run has nothing else.
fn leave_out_collectives(run: &Run) -> Option<String> {
    let rows = &run.table().rows;
    (rows.is_empty() || rows.iter().any(|row| !row.kernel.is_collective())).then(|| format!("exclude: '{COLLECTIVES}'"))
}

/// A barrier at the start or the end can wait for seconds, so the two slowest collectives of a device do not count.
fn is_benchmark_of_collectives(run: &Run) -> bool {
    let by_device = group_by(run.table().rows.iter().filter(|row| row.kernel.is_collective()), |row| row.device);
    let recurring = |rows: &Vec<&Row>| {
        let times = rows.iter().fold(Times::default(), |times, row| times + row.times);
        times.sum - times.slowest - times.second_slowest
    };
    let recurring_ns: f64 = by_device.values().map(recurring).sum();
    let others_ns = run.work_of(|row| !row.kernel.is_collective()).ns;
    others_ns < LITTLE * (others_ns + recurring_ns)
}
