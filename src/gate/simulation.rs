//! How often the gate is right about noisy timings, by seeded simulation.

use super::Verdict;
use super::judge::check_change;
use super::limits::{Limits, Tolerance};
use crate::analysis::change::Change;
use crate::analysis::noise::median_interval;
use crate::analysis::summary::{Statistic, Statistics};

const TRIALS: usize = 2000;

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

/// The percentages of trials that fail, are unjudged and pass under `max_rise: 5%`.
fn outcomes(random: &mut Random, dispatches: usize, noise: f64, slowdown: f64) -> [f64; 3] {
    let limits = Limits { max_rise: Some(Tolerance { amount: 5.0, is_percent: true }), ..Limits::default() };
    let mut counts = [0; 3];
    for _ in 0..TRIALS {
        let [before, now] = [100.0, 100.0 * slowdown].map(|median| {
            let values = random.durations(dispatches, median, noise);
            Statistics::of(&values, &values.chunks(1).collect::<Vec<_>>()).unwrap()
        });
        let finding = check_change(&limits, Change::between(&before, &now, Statistic::Median));
        counts[finding.map_or(Verdict::Pass, |(verdict, _)| verdict) as usize] += 1;
    }
    counts.map(|count| 100.0 * f64::from(count) / TRIALS as f64)
}

#[test]
fn error_rates_are_low_and_as_documented() {
    let (mut random, mut table) = (Random(325), String::new());
    for (noise, dispatches) in [2, 5, 10].into_iter().flat_map(|noise| [3, 6, 20, 60].map(|count| (noise, count))) {
        let [same, slower] =
            [1.0, 1.1].map(|slowdown| outcomes(&mut random, dispatches, f64::from(noise) / 100.0, slowdown));
        assert!(dispatches < 6 || same[0] < 1.0, "false alarms: {}%", same[0]);
        assert!(dispatches < 60 || noise > 5 || slower[0] > 99.0, "slowdowns caught: {}%", slower[0]);
        let rates = [same[0], same[1], slower[0], slower[1], slower[2]].map(|rate| format!("{rate:.1}%"));
        table += &format!("| {noise}% | {dispatches} | {} |\n", rates.join(" | "));
    }
    assert!(include_str!("../../docs/gate.md").contains(&table), "docs/gate.md should have:\n{table}");
}

#[test]
fn the_interval_holds_the_true_median_95_times_in_100() {
    let mut random = Random(942);
    for count in [6, 17, 100] {
        let intervals = (0..TRIALS).map(|_| median_interval(&mut random.durations(count, 100.0, 0.3)).unwrap());
        let share = intervals.filter(|&[low, high]| (low..=high).contains(&100.0)).count() as f64 / TRIALS as f64;
        assert!((0.94..0.98).contains(&share), "{count} values: {share}");
    }
}
