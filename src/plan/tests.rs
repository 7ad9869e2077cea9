use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use regex::Regex;

use crate::gpu::arch::GFX942;
use crate::plan::needs::Need;
use crate::plan::{Plan, kernel_filter};
use crate::testing::seeded;

const LIMITS: [(&str, usize); 6] = [("SQ", 8), ("SQC", 8), ("SPI", 6), ("TCC", 4), ("TA", 2), ("GRBM", 2)];

fn plan(needs: &[Vec<String>]) -> Plan {
    let need =
        |(number, counters): (usize, &Vec<String>)| Need { name: number.to_string(), counters: counters.clone() };
    Plan::new(&GFX942, &needs.iter().enumerate().map(need).collect::<Vec<_>>(), Default::default()).unwrap()
}

fn needs(lists: &[&str]) -> Vec<Vec<String>> {
    lists.iter().map(|list| list.split(' ').map(str::to_owned).collect()).collect()
}

/// The passes that the slots ask for, counted apart from the planner.
fn passes_by_slots<'a>(counters: impl IntoIterator<Item = &'a String>) -> usize {
    let stems: BTreeSet<_> = counters.into_iter().map(|name| name.replace("_sum", "").replace("[3]", "")).collect();
    let mut used = BTreeMap::new();
    for stem in &stems {
        let block = stem.split('_').next().unwrap().replace("SQC", "SQ");
        *used.entry(block).or_insert(0_usize) += if stem.ends_with("_ACCUM") { 2 } else { 1 };
    }
    LIMITS.iter().map(|(block, limit)| used.get(*block).unwrap_or(&0).div_ceil(*limit)).max().unwrap()
}

fn has_a_level_and_its_total(counters: &[String]) -> bool {
    counters.iter().any(|name| counters.contains(&format!("{name}_ACCUM")))
}

fn counters() -> impl Strategy<Value = String> {
    let plain = (0..LIMITS.len(), 0..12, prop::sample::select(vec!["", "_sum", "[3]"]));
    prop_oneof![
        plain.prop_map(|(block, event, form)| format!("{}_E{event}{form}", LIMITS[block].0)),
        (0..7, prop::sample::select(vec!["", "_ACCUM"])).prop_map(|(level, form)| format!("SQ_L{level}{form}")),
    ]
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_counters_are_covered_and_fit_in_the_fewest_passes(
        needs in prop::collection::vec(prop::collection::vec(counters(), 1..5), 1..16)
    ) {
        let plan = plan(&needs);
        let all = needs.concat();
        let planned: Vec<&String> = plan.passes.iter().flatten().filter(|name| *name != "SQ_WAVES").collect();
        prop_assert_eq!(planned.len(), all.iter().collect::<BTreeSet<_>>().len());
        prop_assert!(all.iter().all(|name| planned.contains(&name)));
        prop_assert_eq!(plan.passes.len(), passes_by_slots(&all).max(1 + usize::from(has_a_level_and_its_total(&all))));
        for pass in &plan.passes {
            prop_assert!(passes_by_slots(pass) == 1 && !has_a_level_and_its_total(pass));
            prop_assert!(pass.contains(&"SQ_WAVES".into()) || passes_by_slots(pass.iter().chain([&"SQ_WAVES".into()])) > 1);
        }
        for (number, need) in needs.iter().enumerate() {
            let is_whole = plan.passes.iter().any(|pass| need.iter().all(|name| pass.contains(name)));
            prop_assert_eq!(plan.split.contains(&number.to_string()), !is_whole);
        }
    }
}

#[test]
fn every_mix_of_levels_and_totals_fills_two_passes() {
    for pairs in 1..=5 {
        for totals in 0..=(16 - 3 * pairs) / 2 {
            let paired = (0..pairs).flat_map(|level| [format!("SQ_L{level}"), format!("SQ_L{level}_ACCUM")]);
            let others = (0..totals).map(|level| format!("SQ_M{level}_ACCUM"));
            let plain = (3 * pairs + 2 * totals..16).map(|event| format!("SQ_E{event}"));
            let needs: Vec<_> = plain.chain(others).chain(paired).map(|name| vec![name]).collect();
            assert_eq!(plan(&needs).passes.len(), 2, "{needs:?}");
        }
    }
}

#[test]
fn metrics_stay_whole_where_that_costs_no_pass() {
    // The first fit of these would be A B C D, then E F G H.
    let whole = plan(&needs(&["TCC_A TCC_B TCC_C", "TCC_D TCC_E TCC_F", "TCC_G", "TCC_H TCC_A"]));
    assert_eq!((whole.passes.len(), whole.split.len()), (2, 0));
    assert_eq!(plan(&needs(&["TA_A TA_B", "TA_B TA_C"])).split, ["1"]);
}

#[test]
fn only_plain_words_become_a_kernel_filter() {
    let filter =
        |patterns: &[&str]| kernel_filter(&patterns.iter().map(|text| Regex::new(text).unwrap()).collect::<Vec<_>>());
    assert_eq!(filter(&["^gemm$", "soft_max|gemm"]).as_deref(), Some("gemm|soft_max"));
    for patterns in [&["gemm", "a.b"][..], &["(?i)gemm"], &["gemm|"], &[r"a\|b"], &["^"], &[]] {
        assert_eq!(filter(patterns), None, "{patterns:?}");
    }
}
