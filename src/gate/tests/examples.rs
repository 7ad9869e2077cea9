//! Jobs whose verdicts and values are worked out by hand.

use super::{Calls, Job, calls, compare, rules, verdict};
use crate::compare::align::Alignment;
use crate::compare::amount::Method;
use crate::compare::mismatch::{Mismatch, mismatches};
use crate::compare::pairing::Sides;
use crate::compare::select::{Selector, Subject, View};
use crate::compare::table::Each;
use crate::gate::result::Verdict;
use crate::gate::result::Verdict::{Fail, Pass, Unjudged};
use crate::gate::rules::defaults::RuleSource;
use crate::profile::kernel::Kernel;

fn once(old: impl Into<Vec<Calls>>, new: impl Into<Vec<Calls>>) -> Verdict {
    verdict(&[Job::single(old)], &[Job::single(new)])
}

fn ranks(is_numbered: bool, times: &[f64]) -> Job {
    let rank = |(number, ns): (u32, &f64)| (is_numbered.then_some(number), vec![calls("gemm", 64, 20, *ns)]);
    Job { ranks: (0..).zip(times).map(rank).collect() }
}

#[test]
fn devices_align_by_their_numbers_or_else_by_their_values() {
    let aligned = |is_numbered| {
        let runs = [[100e3, 300e3, 200e3], [310e3, 110e3, 210e3]].map(|times| ranks(is_numbered, &times).run());
        let selections = runs.each_ref().map(|run| View::of(run, run.table()).select(&Selector::default()));
        let sides = selections.iter().map(|selection| (selection, None, &[true; 3][..]));
        let alignment = Alignment::new(sides.collect(), Each::Kernel, is_numbered);
        let pairs = alignment.pairs(&Subject::Kernel(Kernel::new("gemm")), Method::KERNEL_TIME);
        Vec::from_iter(
            pairs.iter().map(|pair| [pair.runs.old[0], pair.runs.new].map(|on| on.unwrap().part.work().ns / 20e3)),
        )
    };
    assert_eq!(aligned(true), [[100.0, 310.0], [300.0, 110.0], [200.0, 210.0]]);
    assert_eq!(aligned(false), [[300.0, 310.0], [200.0, 210.0], [100.0, 110.0]]);
}

#[test]
fn heavy_calls_count_though_light_ones_share_their_grid() {
    let job = |heavy| {
        Job::single([Calls { times: [vec![20e3; 1980], vec![heavy; 20]].concat(), ..calls("gemm", 64, 0, 0.0) }])
    };
    let comparison = compare(&RuleSource::Job, &[job(2e6)], &[job(2.4e6)]);
    assert_eq!(comparison.verdict(), Fail);
    assert_eq!(comparison.total.unwrap().values(), Sides { old: Some(79.6e6), new: Some(87.6e6) });
}

#[test]
fn one_size_fails_at_25_percent_if_its_fastest_dispatch_is_slower_too() {
    let sweep = |small: Vec<f64>| [Calls { times: small, ..calls("gemm", 64, 0, 0.0) }, calls("gemm", 4096, 25, 20e6)];
    let old = || sweep(vec![12e3; 10]);
    assert_eq!(once(old(), sweep(vec![15.0e3; 10])), Pass);
    assert_eq!(once(old(), sweep(vec![15.1e3; 10])), Fail);
    assert_eq!(once(old(), sweep([vec![30e3; 9], vec![12e3]].concat())), Pass);
    assert_eq!(once(sweep(vec![12e3; 9]), sweep(vec![30e3; 9])), Pass);
    // 0.9 µs is within the floor.
    assert_eq!(once(sweep(vec![2e3; 10]), sweep(vec![2.9e3; 10])), Pass);
}

#[test]
fn missing_work_goes_by_counts_and_by_the_times_of_the_baseline() {
    let lack = |new: Vec<Calls>| {
        let old = Job::single([
            calls("gemm_a", 64, 40, 600e3),
            calls("softmax", 64, 40, 200e3),
            calls("gelu", 64, 40, 200e3),
        ]);
        match &mismatches(Sides { old: &old.run(), new: &Job::single(new).run() })[..] {
            [Mismatch::LessWork(shortfall)] => Some((shortfall.share, shortfall.stopped_early)),
            others => others.first().map(|other| panic!("{other}")),
        }
    };
    let job = |gemm, ns, steps| {
        vec![calls(gemm, 64, steps, ns), calls("softmax", 64, steps, 200e3), calls("gelu", 64, steps, 200e3)]
    };
    assert_eq!(lack(job("gemm_b", 1e3, 40)), None);
    assert_eq!(lack(job("gemm_a", 600e3, 20)), Some((0.5, true)));
    assert_eq!(lack(job("gemm_b", 9e6, 20)), Some((0.5, true)));
    assert_eq!(lack(job("gemm_a", 600e3, 40)[..2].to_vec()), Some((0.8, false)));
}

#[test]
fn added_kernels_fail_only_if_the_whole_got_slower() {
    let old = || [calls("gemm", 64, 40, 900e3), calls("norm", 64, 40, 100e3)];
    let split = |gemm| [calls("gemm", 64, 40, gemm), calls("norm", 64, 40, 100e3), calls("reduce", 64, 40, 40e3)];
    assert_eq!(once(old(), split(600e3)), Pass);
    assert_eq!(once(old(), split(900e3)), Fail);
}

#[test]
fn generated_kernels_collectives_and_the_runtimes_own() {
    let job =
        |names: [&str; 2], times: [f64; 2]| [calls(names[0], 64, 40, times[0]), calls(names[1], 64, 40, times[1])];
    let old = job(["triton_poi_fused_add_0", "triton_poi_fused_mul_1"], [200e3, 20e3]);
    assert_eq!(once(old.clone(), job(["triton_poi_fused_add_1", "triton_poi_fused_mul_2"], [200e3, 20e3])), Pass);
    assert_eq!(once(old, job(["triton_poi_fused_add_1", "triton_poi_fused_mul_2"], [190e3, 22e3])), Fail);
    for (name, expected) in
        [("syncClusters", Fail), ("aiter::cross_device_reduce_2stage", Pass), ("ncclDevKernel", Pass)]
    {
        assert_eq!(once(job(["gemm", name], [900e3, 100e3]), job(["gemm", name], [900e3, 300e3])), expected, "{name}");
    }
    let fill = |times| job(["gemm", "__amd_rocclr_fillBufferAligned"], times);
    assert_eq!(
        [once(fill([90e3, 10e3]), fill([90e3, 14e3])), once(fill([90e3, 10e3]), fill([90e3, 16e3]))],
        [Pass, Fail]
    );
    let after_barrier = |ns| [calls("ncclDevKernel", 64, 1, 3e9), calls("gemm", 64, 50, ns)];
    assert_eq!(once(after_barrier(100e3), after_barrier(110e3)), Fail);
}

#[test]
fn a_crashed_run_outvotes_nothing_in_either_order() {
    let job = |steps, ns| Job::single([calls("gemm", 64, steps, ns)]);
    let old = [job(40, 100e3)];
    assert_eq!(verdict(&old, &[job(20, 100e3)]), Unjudged);
    for (other, expected) in [(job(40, 120e3), Fail), (job(40, 100e3), Pass)] {
        assert_eq!(verdict(&old, &[job(20, 100e3), other.clone()]), expected);
        assert_eq!(verdict(&old, &[other, job(20, 100e3)]), expected);
    }
}

#[test]
fn runs_that_fail_under_different_names_do_not_excuse_each_other() {
    let job = |name, ns| Job::single([calls(name, 64, 40, ns), calls("norm", 64, 40, 900e3)]);
    let old = [job("gemm", 100e3)];
    // Neither adds 5% to the total. One fails by its name, and the other as an added kernel.
    assert_eq!(verdict(&old, &[job("gemm", 120e3), job("gemm_tuned", 120e3)]), Fail);
    assert_eq!(verdict(&old, &[job("gemm", 120e3), job("gemm_tuned", 100e3)]), Pass);
    let mut other_added = job("gemm", 120e3);
    other_added.ranks[0].1[1].kernel += "_tuned";
    assert_eq!(verdict(&old, &[other_added.clone(), job("gemm_tuned", 120e3)]), Fail);
    let other_grid = |ns| Job::single([calls("gemm", 128, 50, ns), calls("norm", 64, 40, 900e3)]);
    assert_eq!([96e3, 80e3].map(|ns| verdict(&old, &[other_added.clone(), other_grid(ns)])), [Fail, Pass]);

    let bounds = rules(&["kernel: gemm, max: 110000", "kernel: norm, max: 900000"]);
    let by_bounds = |ns| compare(&bounds, &[], &[job("gemm_a", 120e3), job("gemm_b", ns)]).verdict();
    assert_eq!([by_bounds(120e3), by_bounds(100e3)], [Fail, Pass]);
}

#[test]
fn a_rule_on_shapes_does_not_vanish_with_its_dispatches() {
    let job = |count| [Job::single([calls("gemm", 64, 40, 900e3), calls("norm", 64, count, 10e3)])];
    let source = rules(&["kernel: norm, each: shape, max_rise: 25%", "kernel: gemm, max_rise: 5%"]);
    let judged = |old, new| compare(&source, &job(old), &job(new)).verdict();
    assert_eq!([judged(40, 5), judged(5, 5)], [Unjudged, Pass]);
}

#[test]
fn a_kernel_and_a_shape_are_judged_though_one_baseline_run_lacks_them() {
    let job = |name, ns| Job::single([calls("gemm", 64, 40, 900e3), calls(name, 64, 40, ns)]);
    // Only the rule on shapes sees the first, and only the kernel's own 5% the second.
    for (before, slower) in [(4e3, 6e3), (100e3, 108e3)] {
        let old = [job("norm", before), job("norm_tuned", before)];
        assert_eq!([before, slower].map(|ns| verdict(&old, &[job("norm", ns)])), [Pass, Fail]);
    }
}

#[test]
fn repeats_of_a_suite_agree_on_a_case_by_its_grid_in_the_baseline() {
    let job = |grid, ns| Job::single([calls("norm", grid, 20, 10e3), calls("norm", 2 * grid, 20, ns)]);
    let judged = |ns| compare(&RuleSource::Suite, &[job(64, 10e3)], &[job(64, 20e3), job(128, ns)]).verdict();
    assert_eq!([judged(20e3), judged(10e3)], [Fail, Pass]);
}

#[test]
fn a_numbered_rank_cannot_hide_among_slower_peers() {
    let judged = |is_numbered| {
        let runs =
            [[100e3, 104e3, 108e3, 112e3], [112e3, 104e3, 108e3, 112e3]].map(|times| [ranks(is_numbered, &times)]);
        compare(&RuleSource::Job, &runs[0], &runs[1])
    };
    assert_eq!(judged(false).verdict(), Pass);
    let slow = judged(true).total.unwrap().slow_devices();
    assert_eq!(Vec::from_iter(slow.iter().map(|device| device.rank)), [Some(0)]);
}

#[test]
fn a_bound_on_a_total_judges_the_total() {
    let job = [Job::single([calls("gemm", 64, 10, 1e6), calls("norm", 64, 20, 200e3)])];
    for (bound, expected) in [("max: 14000000", Pass), ("max: 13999999", Fail)] {
        let comparison = compare(&rules(&[&format!("together: true, {bound}")]), &[], &job);
        assert_eq!((comparison.verdict(), comparison.results[0].values().new), (expected, Some(14e6)));
    }
}
