//! A valid job in any layout, with one kind of damage: every dumped value is true or blank, unless the user is told.

use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::input::jobs::Process;
use crate::sandbox::{Sandbox, seeded};

/// The files of each pass.
const LAYOUTS: [&[&str]; 8] = [
    &["pmc_{pass}/host/{pid}_counter_collection.csv"],
    &["pmc_{pass}/{pid}_counter_collection.csv", "pmc_{pass}/{pid}_kernel_trace.csv", "pmc_{pass}/{pid}_results.db"],
    &["{pid}_counter_collection.csv"],
    &["pass_{pass}/{pid}_results.db"],
    &["merged.db"],
    &["pmc_perf_{pass}.csv"],
    &["results_pmc_perf_{pass}.csv"],
    &["results_pmc_perf_{pass}.csv.gz"],
];
const OLDER_FILES: [&str; 7] = [
    "pmc_perf.csv",
    "7_counter_collection.csv",
    "7_kernel_trace.csv",
    "7_results.db",
    "host/7_counter_collection.csv",
    "pmc_1/7_counter_collection.csv",
    "results_7.csv",
];

#[derive(Debug, Clone)]
enum Damage {
    Cut { file: Index, at: Index },
    Drop { file: Index },
    ZeroPass,
    OlderFile(&'static str),
}

fn damages() -> impl Strategy<Value = Damage> {
    prop_oneof![
        3 => any::<(Index, Index)>().prop_map(|(file, at)| Damage::Cut { file, at }),
        1 => any::<Index>().prop_map(|file| Damage::Drop { file }),
        1 => Just(Damage::ZeroPass),
        3 => select(OLDER_FILES.to_vec()).prop_map(Damage::OlderFile),
    ]
}

impl Damage {
    /// The kinds of warning that tell of it.
    fn kinds(&self) -> &[&str] {
        match self {
            Self::Cut { .. } => &["no_line_end", "no_dispatches", "not_copies"],
            Self::Drop { .. } => &[],
            Self::ZeroPass => &["not_counted"],
            Self::OlderFile(_) => &["not_copies", "earlier_runs", "repeated_run", "stale"],
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_value_is_true_or_blank_unless_the_damage_is_named(
        layout in select(LAYOUTS.to_vec()),
        dispatches in 2..6_u64,
        damage in damages(),
    ) {
        let sandbox = Sandbox::empty();
        let passes = [(1, "A"), (2, "B")].map(|(pass, counter)| {
            Process { pid: 100 * pass, start: (7200 + 3 * pass) * 1_000_000_000, dispatches, counter: Some(counter) }
        });
        let mut files = Vec::new();
        for (pass, process) in (1..).zip(passes) {
            let is_zeroed = pass == 2 && matches!(damage, Damage::ZeroPass);
            for name in layout {
                let name = name.replace("{pass}", &pass.to_string()).replace("{pid}", &process.pid.to_string());
                Process { counter: process.counter.filter(|_| !is_zeroed), ..process }.write(&sandbox, &format!("w/{name}"));
                files.push(sandbox.path(&format!("w/{name}")));
            }
        }
        match &damage {
            Damage::Cut { file, at } => {
                let bytes = fs::read(file.get(&files)).unwrap();
                fs::write(file.get(&files), &bytes[..at.index(bytes.len())]).unwrap();
            }
            Damage::Drop { file } => fs::remove_file(file.get(&files)).unwrap(),
            Damage::ZeroPass => {}
            Damage::OlderFile(name) => Process { pid: 7, start: 3_600_000_000_000, ..passes[0] }.write(&sandbox, &format!("w/{name}")),
        }

        let run = sandbox.run("pmcdump -p w --name x --dump-values counter --manifest");
        // Only a cut file may be refused, by its name, and a folder that has lost its only file.
        let blamed = match &damage {
            Damage::Cut { file, .. } => file.get(&files).file_name().unwrap().to_str(),
            Damage::Drop { .. } if files.iter().all(|file| !file.exists()) => Some("found no counter files"),
            _ => None,
        };
        if run.code != 0 {
            prop_assert!(run.code == 2 && blamed.is_some_and(|name| run.stderr.contains(name)) && run.stderr.contains("help: "), "{}", run.stderr);
            return Ok(());
        }
        let manifest: serde_json::Value = serde_json::from_str(&sandbox.read("x_manifest.json")).unwrap();
        let is_named = manifest["warning_kinds"].as_array().unwrap().iter().any(|kind| damage.kinds().iter().any(|wanted| kind == wanted));
        let rows = sandbox.rows("x_counters.csv");
        let is_true = |row: &crate::sandbox::Row| {
            let truths = passes.iter().flat_map(|process| process.rows()).filter(|(id, ..)| row["Dispatch_ID"] == id.to_string());
            let truths: Vec<(&str, u64)> = truths
                .flat_map(|(_, start, end, counters)| [("Start_Timestamp", start), ("End_Timestamp", end)].into_iter().chain(counters))
                .collect();
            let fits = |column: &str, cell: &str| cell.is_empty() || truths.iter().any(|(name, value)| *name == column && cell == value.to_string());
            !truths.is_empty() && truths.iter().all(|(column, _)| row.get(*column).is_none_or(|cell| fits(column, cell)))
        };
        let has_a_counter = |row: &crate::sandbox::Row| ["A", "B"].iter().any(|name| row.get(*name).is_some_and(|cell| !cell.is_empty()));
        prop_assert!(rows.iter().any(has_a_counter), "{}", run.stderr);
        prop_assert!(is_named || rows.len() as u64 == dispatches && rows.iter().all(is_true), "{}", run.stderr);
    }
}
