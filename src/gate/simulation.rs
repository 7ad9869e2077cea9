//! How often the gate is right about noisy timings, by seeded simulation.

use crate::compare::launches::{GroupKey, GroupTime, Shape};
use crate::compare::noise::median_with_interval;
use crate::compare::sample::Sample;
use crate::compare::statistics::Statistics;
use crate::compare::summary::{Group, Summary};
use crate::gate::judge::judge;
use crate::gate::result::RuleResult;
use crate::gate::rules::Rules;
use crate::gate::snapshot::{RuleStats, Snapshot};
use crate::gate::verdict::Verdict;
use crate::gpu::description::Gpu;
use crate::profile::kernel::Kernel;
use crate::util::stats;

const TRIALS: usize = 400;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ (mixed >> 31)) >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
    }

    /// Log-normal durations around `median`, by the Box-Muller transform.
    fn durations(&mut self, count: usize, median: f64, noise: f64) -> Vec<f64> {
        let mut normal = || (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos();
        (0..count).map(|_| median * (noise * normal()).exp()).collect()
    }
}

/// Kernels that each have these shapes. A slowdown hits the last shape of the first kernel.
struct Job {
    title: &'static str,
    kernels: usize,
    /// Launches and median nanoseconds.
    shapes: &'static [(usize, f64)],
    /// Standard deviations of the logarithm: from launch to launch, and from run to run.
    noise: f64,
    drift: f64,
}

const fn job(title: &'static str, kernels: usize, shapes: &'static [(usize, f64)], noise: f64, drift: f64) -> Job {
    Job { title, kernels, shapes, noise, drift }
}

const JOBS: [Job; 12] = [
    job("3 launches", 1, &[(3, 1e5)], 0.02, 0.0),
    job("6 launches", 1, &[(6, 1e5)], 0.02, 0.0),
    job("20 launches", 1, &[(20, 1e5)], 0.02, 0.0),
    job("3 launches", 1, &[(3, 1e5)], 0.05, 0.0),
    job("20 launches", 1, &[(20, 1e5)], 0.05, 0.0),
    job("60 launches", 1, &[(60, 1e5)], 0.05, 0.0),
    job("60 launches", 1, &[(60, 1e5)], 0.1, 0.0),
    job("20 launches", 1, &[(20, 1e5)], 0.02, 0.01),
    job("20 launches", 1, &[(20, 1e5)], 0.02, 0.02),
    job("50 kernels, 20 launches each", 50, &[(20, 1e5)], 0.02, 0.005),
    job("50 kernels, 6 launches each", 50, &[(6, 1e5)], 0.02, 0.005),
    job("40 launches of 20 µs, 10 of 1 ms", 1, &[(40, 2e4), (10, 1e6)], 0.02, 0.005),
];

impl Job {
    fn run(&self, random: &mut Random, slowdown: f64) -> Snapshot {
        let mut measured = RuleStats { is_timed: true, ..RuleStats::default() };
        for kernel in 0..self.kernels {
            let drift = random.durations(1, 1.0, self.drift)[0];
            let shapes = self.shapes.iter().enumerate().map(|(shape, &(launches, median))| {
                let is_hit = kernel == 0 && shape + 1 == self.shapes.len();
                random.durations(launches, median * drift * if is_hit { slowdown } else { 1.0 }, self.noise)
            });
            measured.kernels.insert(Kernel::new(&format!("k{kernel}")), summary(&shapes.collect::<Vec<_>>()));
        }
        Snapshot::stored(Gpu::default(), vec![measured])
    }

    /// The percentages of builds that fail, are unjudged and pass: without a change, then 10% slower.
    fn outcomes(&self, random: &mut Random, rules: &Rules) -> [[f64; 3]; 2] {
        let mut counts = [[0; 3]; 2];
        for _ in 0..TRIALS {
            let before = self.run(random, 1.0);
            for (counts, slowdown) in counts.iter_mut().zip([1.0, 1.1]) {
                let now = self.run(random, slowdown);
                let verdict = judge(rules, &now, Some(&before)).iter().map(RuleResult::verdict).min();
                counts[verdict.unwrap_or(Verdict::Unjudged) as usize] += 1;
            }
        }
        counts.map(|counts| counts.map(|count| 100.0 * f64::from(count) / TRIALS as f64))
    }
}

fn summary(shapes: &[Vec<f64>]) -> Summary {
    let group = |(grid, own): (u64, &Vec<f64>)| Group {
        key: GroupKey { gpu: 0, shape: Some(Shape { grid: Some(grid), workgroup: None }) },
        launches: own.len(),
        incomplete: 0,
        time: Some(GroupTime { total: stats::sum(own), median: stats::median(&mut own.clone()) }),
        sample: Sample::of(own),
    };
    let all = shapes.concat();
    let durations = Statistics::of(&all);
    Summary {
        dispatches: all.len(),
        incomplete: 0,
        statistics: Ok(durations.unwrap()),
        remarks: Vec::new(),
        durations,
        skipped_ns: 0.0,
        groups: (0..).zip(shapes).map(group).collect(),
    }
}

#[test]
fn error_rates_are_low_and_as_documented() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]").unwrap();
    let (rules, mut random, mut table) = (Rules::load(file.path()).unwrap(), Random(325), String::new());
    for job in JOBS {
        let [same, slower] = job.outcomes(&mut random, &rules);
        let is_steady = job.shapes[0].0 >= 20 && job.noise <= 0.05 && job.drift <= 0.01;
        assert!(!is_steady || same[0] < 1.0 && slower[2] < 1.0, "{}: {same:?} {slower:?}", job.title);
        let rates = [same[0], same[1], slower[0], slower[1], slower[2]].map(|rate| format!("{rate:.1}%"));
        table +=
            &format!("| {} | {}% | {}% | {} |\n", job.title, 100.0 * job.noise, 100.0 * job.drift, rates.join(" | "));
    }
    assert!(include_str!("../../docs/gate.md").contains(&table), "docs/gate.md should have:\n{table}");
}

#[test]
fn the_interval_holds_the_true_median_95_times_in_100() {
    let mut random = Random(942);
    for count in [6, 17, 100] {
        let intervals = (0..2000).map(|_| median_with_interval(&mut random.durations(count, 100.0, 0.3)).1);
        let share = intervals.filter(|&[low, high]| (low..=high).contains(&100.0)).count() as f64 / 2000.0;
        assert!((0.94..0.98).contains(&share), "{count} values: {share}");
    }
}
