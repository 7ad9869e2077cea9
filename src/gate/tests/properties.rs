//! What holds for every verdict, on random jobs with ranks, repeats, renames and cuts.

use std::path::Path;

use proptest::prelude::*;

use super::{Calls, Job, compare, rules, verdict};
use crate::gate::judge::{Comparison, judge};
use crate::gate::jury::LessWork;
use crate::gate::result::Verdict;
use crate::gate::rules::defaults::RuleSource;
use crate::gate::stored;
use crate::testing::seeded;

const KERNELS: [&str; 7] = [
    "gemm",
    "softmax",
    "norm",
    "triton_poi_fused_add_0",
    "triton_poi_fused_add_1",
    "ncclDevKernel",
    "__amd_rocclr_copyBuffer",
];
const RULES: [&str; 4] = [
    "together: true, max_rise: 5%",
    "max_rise: 8%",
    "each: shape, max_rise: 25%",
    "kernel: gemm, statistic: sum, max_rise: 10%",
];

/// Marsaglia's xorshift.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 11) as usize % limit
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.below(1001) as f64 / 1000.0
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|at| items.swap(at, self.below(at + 1)));
    }

    fn job(&mut self) -> Job {
        let mut step = Vec::new();
        for (place, kernel) in KERNELS.into_iter().enumerate() {
            for grid in 1..=self.below(3) + usize::from(place == 0) {
                let times = vec![self.between(8.0, 14.0).exp().round(); [2, 5, 12, 30][self.below(4)]];
                step.push(Calls { kernel: kernel.into(), grid: 64 * grid as u64, times });
            }
        }
        let is_numbered = self.below(2) == 0;
        let mut job =
            Job { ranks: (0..=self.below(3) as u32).map(|rank| (is_numbered.then_some(rank), step.clone())).collect() };
        for (_, calls) in &mut job.ranks {
            scale(calls.iter_mut(), self.between(1.0, 1.5));
        }
        job
    }

    /// With noise, and now and then with a cut, a new name, a lost kernel, a one-off or a slowdown.
    fn rerun(&mut self, job: &Job) -> Job {
        let mut job = job.clone();
        for ns in job.ranks.iter_mut().flat_map(|(_, calls)| calls).flat_map(|calls| &mut calls.times) {
            *ns = (*ns * self.between(0.98, 1.02)).round();
        }
        for _ in 0..self.below(3) {
            let kernel = KERNELS[self.below(KERNELS.len())];
            let rank = self.below(job.ranks.len());
            let is_on_all = self.below(2) == 0;
            let hit = job
                .ranks
                .iter_mut()
                .enumerate()
                .filter(|(at, _)| is_on_all || *at == rank)
                .flat_map(|(_, (_, calls))| calls);
            match self.below(6) {
                0 => hit.for_each(|calls| calls.times.truncate(calls.times.len().div_ceil(2))),
                1 => hit.filter(|calls| calls.kernel == kernel).for_each(|calls| calls.kernel += "_v2"),
                2 => {
                    hit.filter(|calls| calls.kernel == kernel && kernel != "gemm").for_each(|calls| calls.times.clear())
                }
                3 => hit
                    .filter(|calls| calls.kernel == kernel)
                    .flat_map(|calls| calls.times.first_mut())
                    .for_each(|ns| *ns *= 9.0),
                4 => scale(hit.filter(|calls| calls.kernel == kernel), self.between(0.7, 1.4)),
                _ => scale(hit, self.between(0.9, 1.15)),
            }
        }
        job
    }

    /// Of the baseline, and of the new build.
    fn runs(&mut self) -> [Vec<Job>; 2] {
        let job = self.job();
        [0, 1].map(|_| (0..=self.below(3)).map(|_| self.rerun(&job)).collect())
    }
}

fn scale<'a>(calls: impl Iterator<Item = &'a mut Calls>, factor: f64) {
    calls.flat_map(|calls| &mut calls.times).for_each(|ns| *ns = (*ns * factor).round());
}

fn verdicts(comparison: &Comparison) -> Vec<(String, String, Verdict)> {
    let of = |result: &crate::gate::result::RuleResult| {
        (result.rule.label(), result.subject.lasting_name().into(), result.verdict())
    };
    let mut verdicts = Vec::from_iter(comparison.results.iter().map(of));
    verdicts.sort();
    verdicts
}

#[test]
fn the_random_jobs_reach_every_verdict() {
    let all = Vec::from_iter((1..200).map(|seed| Dice(seed * 7919).runs()).map(|[old, new]| verdict(&old, &new)));
    for wanted in [Verdict::Pass, Verdict::Fail, Verdict::Unjudged] {
        assert!(all.iter().filter(|verdict| **verdict == wanted).count() >= 10, "{wanted:?}");
    }
}

proptest! {
    // A smaller seed is no simpler job, so there is nothing to shrink.
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(150) })]

    #[test]
    fn no_order_of_runs_rules_processes_or_rows_changes_a_verdict(seed in 1..u64::MAX) {
        let mut dice = Dice(seed);
        let [old, new] = dice.runs();
        let mut shuffled = [old.clone(), new.clone()];
        for runs in &mut shuffled {
            dice.shuffle(runs);
            for job in runs {
                dice.shuffle(&mut job.ranks);
                job.ranks.iter_mut().for_each(|(_, calls)| dice.shuffle(calls));
            }
        }
        let mut keys = RULES;
        dice.shuffle(&mut keys);
        for [first, second] in [[RuleSource::Job, RuleSource::Job], [rules(&RULES), rules(&keys)]] {
            prop_assert_eq!(verdicts(&compare(&first, &old, &new)), verdicts(&compare(&second, &shuffled[0], &shuffled[1])));
        }
    }

    #[test]
    fn slower_dispatches_never_turn_a_failure_into_a_pass(seed in 1..u64::MAX) {
        let mut dice = Dice(seed);
        let [old, mut new] = dice.runs();
        let mut has_failed = false;
        for _ in 0..4 {
            let verdict = verdict(&old, &new);
            prop_assert!(!has_failed || verdict != Verdict::Pass);
            has_failed |= verdict == Verdict::Fail;
            let share = 1 + dice.below(8);
            let all = new.iter_mut().flat_map(|job| &mut job.ranks).flat_map(|(_, calls)| calls);
            for ns in all.flat_map(|calls| &mut calls.times) {
                if dice.below(2 * share) == 0 {
                    *ns = (*ns * dice.between(1.0, 1.6)).round();
                }
            }
        }
    }

    #[test]
    fn a_stored_baseline_gives_the_verdict_of_its_runs(seed in 1..u64::MAX) {
        let [old, new] = Dice(seed).runs();
        let runs = Vec::from_iter(old.iter().map(Job::run));
        let source = RuleSource::Job;
        let text = stored::render(runs.iter(), &source.rules_for(&Vec::from_iter(&runs)));
        let stored = stored::parse(Path::new("baseline.json"), &text).unwrap();
        let of_stored = judge(&source, &stored, &Vec::from_iter(new.iter().map(Job::measured)), LessWork::Never).unwrap();
        prop_assert_eq!(verdicts(&of_stored), verdicts(&compare(&source, &old, &new)));
    }

    #[test]
    fn adding_a_run_that_passes_alone_gives_a_pass(seed in 1..u64::MAX) {
        let [old, new] = Dice(seed).runs();
        for good in old.iter().chain(&new).filter(|job| verdict(&old, std::slice::from_ref(job)) == Verdict::Pass) {
            prop_assert_eq!(verdict(&old, &[new.clone(), vec![good.clone()]].concat()), Verdict::Pass);
        }
    }

    /// Autotuning can give a kernel another name in each run.
    #[test]
    fn a_rule_that_every_run_breaks_never_passes(seed in 1..u64::MAX) {
        let [old, mut new] = Dice(seed).runs();
        for (number, job) in new.iter_mut().enumerate() {
            let all = job.ranks.iter_mut().flat_map(|(_, calls)| calls);
            all.filter(|calls| calls.kernel.starts_with("gemm")).for_each(|calls| calls.kernel += &number.to_string());
        }
        let source = rules(&["kernel: gemm, max: 1", "together: true, min: 0"]);
        for old in [&old[..], &[]] {
            prop_assert_eq!(compare(&source, old, &new).verdict(), Verdict::Fail);
        }
    }

    /// Two dispatches of each of some shapes share the added time, on every rank.
    #[test]
    fn a_tenth_more_time_never_passes(seed in 1..u64::MAX) {
        let mut dice = Dice(seed);
        let job = dice.job();
        let old = dice.rerun(&job);
        let mut new = old.clone();
        for (_, all) in &mut new.ranks {
            all.retain(|calls| !calls.times.is_empty());
            let is_own = |calls: &Calls| !calls.kernel.starts_with("nccl");
            let times = || all.iter().filter(|calls| is_own(calls)).flat_map(|calls| &calls.times);
            let added = 0.1 * times().sum::<f64>();
            prop_assume!(added > 500.0 * times().count().max(4) as f64);
            dice.shuffle(all);
            let hit = Vec::from_iter(all.iter_mut().filter(|calls| is_own(calls) && calls.times.len() >= 2).take(1 + dice.below(4)));
            prop_assume!(!hit.is_empty());
            let each = (added / (2 * hit.len()) as f64).ceil() + 1.0;
            hit.into_iter().flat_map(|calls| &mut calls.times[..2]).for_each(|ns| *ns += each);
        }
        prop_assert_ne!(verdict(&[old], &[new]), Verdict::Pass);
    }
}
