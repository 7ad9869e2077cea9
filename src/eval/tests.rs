use std::sync::LazyLock;

use proptest::prelude::*;

use crate::config::variables::{NormalUnit, Variables};
use crate::eval::columns::Columns;
use crate::eval::compile::{Binding, Program};
use crate::eval::remarks::Remarks;
use crate::eval::run::{Batch, Results, Scratch};
use crate::eval::scope::{Peaks, WorkloadScope};
use crate::formula::ast::Formula;
use crate::gpu::description::Gpu;
use crate::profile::impute::Imputation;
use crate::profile::store::ids::DispatchId;
use crate::profile::store::recording::Policy;
use crate::profile::table::Profile;
use crate::profile::view::{Column, View};
use crate::testing;
use crate::testing::{formulas, profile, seeded};

/// The last dispatch lacks `GAPPY`. The timestamps are past 2^53 and odd, so no float holds them.
static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    let rows = "Kernel_Name,Start_Timestamp,End_Timestamp,A,B,GAPPY,CH[3]
                k,90000000000000001,90000000000000004,2,4,10,1
                k,90000000000000011,90000000000000016,6,0,20,1
                k,90000000000000021,90000000000000028,7,2,,1";
    testing::profile(rows, None)
});

/// The value of each group, and its remarks.
fn run(source: &str, bounds: &[u32], single: bool) -> Vec<(Option<f64>, Remarks)> {
    let variables = Variables::standard(NormalUnit::PerKernel, true);
    let gpu = Gpu::default();
    let formula = Formula::parse(source)
        .unwrap()
        .expand(None, &WorkloadScope { variables: &variables, gpu: &gpu, peaks: &Peaks::default(), counters: None })
        .unwrap();
    let mut program = Program::default();
    let Binding::Output(output, _) = program.add(&formula, &Columns::new(&PROFILE, None), single) else {
        return vec![(None, Remarks::LACKS_INPUT); bounds.len() - 1];
    };
    let view = View { profile: &PROFILE, imputation: &Imputation::default(), hides_uncounted: false };
    let mut results = Results::default();
    program.run(
        view,
        Batch { dispatches: &[0, 1, 2].map(DispatchId::new), bounds },
        &mut Scratch::default(),
        &mut results,
    );
    let cells = (0..bounds.len() - 1).map(|group| results.get(output, group));
    cells.map(|(value, remarks)| (Some(value).filter(|value| !value.is_nan()), remarks)).collect()
}

fn assert_values(cases: &[(&str, f64)]) {
    for &(source, expected) in cases {
        assert_eq!(run(source, &[0, 3], false)[0].0, Some(expected), "{source}");
    }
}

#[test]
fn operators_follow_python() {
    assert_values(&[
        ("2 + 3 * 4 - 1e1", 4.0),
        ("10 - 3 - 2", 5.0),
        ("-2 ** 2", -4.0),
        ("2 ** 3 ** 2", 512.0),
        ("2 ** -1", 0.5),
        ("-7 // 2", -4.0),
        ("-7 % 3", 2.0),
        ("MOD(7, -3)", -2.0),
        ("3 > 2 > 1", 1.0),
        ("(3 > 2) > 1", 0.0),
        ("0 or 5", 5.0),
        ("2 and 3", 3.0),
        ("not 1 == 2", 1.0),
        ("1 if 0 else 2 if 0 else 3", 3.0),
        ("1 + 1 if 1 else 5", 2.0),
        ("1 if 1 else 1 / 0", 1.0),
    ]);
}

#[test]
fn functions() {
    assert_values(&[
        ("ROUND(2.5, 0) + ROUND(3.5, 0)", 6.0),
        ("ROUND(0.125, 2)", 0.12),
        ("ROUND(1250, -2)", 1200.0),
        ("TO_INT(-2.9)", -2.0),
        ("SUM(MIN(A, B))", 4.0),
        ("SUM(MAX(A, 3))", 16.0),
        ("SUM(NOISE_CLAMP(B - A, A))", 2.0),
        ("SUM(ch[3])", 3.0),
    ]);
}

#[test]
fn reductions() {
    assert_values(&[
        ("A", 5.0),
        ("SUM(A) / SUM(B)", 2.5),
        ("MEDIAN(A)", 6.0),
        ("QUANTILE(A, 0.25)", 4.0),
        ("STD(B)", 2.0),
        ("MAX(A - MIN(A))", 5.0),
        ("SUM(4) + STD(3) + SUM(AVG(A))", 12.0),
        ("SUM($denom)", 3.0),
    ]);
}

#[test]
fn no_value_is_skipped_and_can_be_tested_for() {
    assert_values(&[
        ("AVG(A / B)", 2.0),
        ("AVG(A / B if B != 0 else None)", 2.0),
        ("SUM(A / B != None)", 2.0),
        ("SUM(None == A / B)", 1.0),
    ]);
}

#[test]
fn a_dispatch_that_lacks_an_input_is_left_out_of_the_whole_formula() {
    assert_eq!(run("SUM(GAPPY) / SUM(A)", &[0, 3], false), [(Some(3.75), Remarks::PARTIAL)]);
    assert_eq!(
        run("1 if A else GAPPY", &[0, 2, 3], false),
        [(Some(1.0), Remarks::empty()), (None, Remarks::LACKS_INPUT)]
    );
}

#[test]
fn differences_of_timestamps_are_exact() {
    assert_values(&[
        ("SUM(End_Timestamp - Start_Timestamp)", 15.0),
        ("MAX(End_Timestamp) - MIN(Start_Timestamp)", 27.0),
    ]);
}

#[test]
fn a_blank_has_its_reason() {
    let second = |source| run(source, &[0, 1, 2, 3], true)[1];
    assert_eq!(second("A / B"), (None, Remarks::ZERO_DENOMINATOR));
    assert_eq!(second("1 / (A / B)"), (None, Remarks::ZERO_DENOMINATOR));
    assert_eq!(second("STD(A)"), (None, Remarks::ONE_DISPATCH));
    assert_eq!(second("(-A) ** 0.5"), (None, Remarks::UNDEFINED));
    assert_eq!(second("NOISE_CLAMP(B - A, A)"), (Some(0.0), Remarks::CLAMPED));
}

#[test]
fn nesting_has_a_limit_and_length_has_none() {
    let nested = |depth| format!("{}A{}", "(".repeat(depth), ")".repeat(depth));
    assert!(Formula::parse(&nested(200)).is_ok());
    for source in [nested(201), "-".repeat(9999) + "A", "2 ** ".repeat(9999) + "A", "1 if 0 else ".repeat(9999) + "A"] {
        assert!(Formula::parse(&source).unwrap_err().cause.contains("limit of 200"));
    }
    assert_values(&[(&("A + ".repeat(20_000) + "0"), 100_000.0)]);
}

proptest! {
    #![proptest_config(seeded(1500))]


    #[test]
    fn the_fast_path_for_single_dispatches_changes_nothing(source in formulas()) {
        prop_assert_eq!(run(&source, &[0, 1, 2, 3], true), run(&source, &[0, 1, 2, 3], false));
    }

    #[test]
    fn a_damaged_formula_gives_an_error_or_a_result(source in formulas(), at: prop::sample::Index, cut in 0..4_usize, added in "\\PC{0,2}|[(),$e.\\[]") {
        let at = at.index(source.len());
        let damaged = format!("{}{added}{}", &source[..at], &source[(at + cut).min(source.len())..]);
        match Formula::parse(&damaged) {
            Ok(_) => prop_assert!(run(&damaged, &[0, 3], false)[0].0.is_none_or(f64::is_finite)),
            Err(error) => prop_assert!(error.show(&damaged).ends_with('^')),
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_column_read_at_once_is_as_read_one_by_one(
        launches in prop::collection::vec((0..2, 0..3), 1..40),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 0..60),
        is_multiplexed: bool,
    ) {
        let rows = launches.iter().zip(1..).map(|((kernel, set), id)| format!("{id},k{kernel},1,{id},C{set},{id}\n"));
        let header = "Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n";
        let profile = profile(&(header.to_owned() + &rows.collect::<String>()), is_multiplexed.then_some(Policy::Kernel));
        let all = Vec::from_iter(profile.all());
        let imputation = Imputation::new(&profile, profile.all());
        let dispatches: Vec<_> = all.iter().chain(picks.iter().map(|pick| pick.get(&all))).copied().collect();
        let view = View { profile: &profile, imputation: &imputation, hides_uncounted: false };
        for column in profile.counters().map(|(id, _)| Column::Counter { id, prefer: None }).chain([Column::Duration]) {
            let mut values = Vec::new();
            let mut imputed = Vec::new();
            view.read_all(column, &dispatches, &mut values, &mut imputed);
            for ((&each, value), imputed) in dispatches.iter().zip(values).zip(imputed) {
                let alone = view.read(column, each).map(|datum| (datum.value, datum.dispatch != each));
                prop_assert_eq!(alone, (!value.is_nan()).then_some((value, imputed)));
            }
        }
    }
}
