//! A random job of several ranks, GPUs and passes, with launches missing, in every layout.
//!
//! Each value is the number of its launch, so it shows wherever it ends up.

use std::collections::BTreeSet;

use proptest::prelude::*;
use rusqlite::params;

use crate::input::jobs::create_database;
use crate::sandbox::{Sandbox, seeded};

const PASSES: usize = 3;
const HEADER: &str = "Guid,Dispatch_Id,Agent_Id,Process_Id,Grid_Size,Kernel_Name,Start_Timestamp,End_Timestamp";

#[derive(Debug, Clone)]
struct Job {
    ranks: usize,
    shares_one_gpu_id: bool,
    /// The kernel and the grid size. Every rank launches the same.
    launches: Vec<(usize, usize)>,
    /// Pass, rank, and a launch or all of them.
    missing: Vec<(usize, usize, Option<usize>)>,
}

struct Launch {
    id: usize,
    gpu: usize,
    kernel: usize,
    grid: usize,
    start: usize,
    value: usize,
}

/// The PIDs of the second pass are in the other order.
fn pid(pass: usize, rank: usize) -> usize {
    100 * (pass + 1) + if pass == 1 { 9 - rank } else { rank }
}

impl Job {
    fn of(&self, pass: usize, rank: usize) -> Vec<Launch> {
        let is_there = |&(id, _): &(usize, _)| {
            ![Some(id), None].iter().any(|launch| self.missing.contains(&(pass, rank, *launch)))
        };
        let launch = |(id, &(kernel, grid)): (usize, &(usize, usize))| Launch {
            gpu: if self.shares_one_gpu_id { 2 } else { 2 + rank },
            start: (1 << 60) + pass * 1_000_000_007 + id * 1001,
            value: 100 * (rank + 1) + id,
            id,
            kernel,
            grid,
        };
        self.launches.iter().enumerate().filter(is_there).map(launch).collect()
    }

    fn processes(&self) -> impl Iterator<Item = (usize, usize)> {
        let all = (0..PASSES).flat_map(|pass| (0..self.ranks).map(move |rank| (pass, rank)));
        all.filter(|&(pass, rank)| !self.of(pass, rank).is_empty())
    }

    /// Adds a process to a file, whose name says whether it is a database, wide or long.
    fn append(&self, sandbox: &Sandbox, name: &str, pass: usize, rank: usize) {
        let (pid, is_wide) = (pid(pass, rank), name.contains("pmc_perf_"));
        if name.ends_with(".db") {
            return add_to_database(sandbox, name, pid, pass, &self.of(pass, rank));
        }
        let (columns, counter) = if is_wide {
            (format!("C{pass}"), String::new())
        } else {
            ("Counter_Name,Counter_Value".into(), format!("C{pass},"))
        };
        let mut text = std::fs::read_to_string(sandbox.path(name)).unwrap_or(format!("{HEADER},{columns}\n"));
        let guid = if name.contains("out_") { format!("g{pid}") } else { String::new() };
        for Launch { id, gpu, kernel, grid, start, value } in self.of(pass, rank) {
            text +=
                &format!("{guid},{id},Agent {gpu},{pid},{grid},k{kernel},{start},{},{counter}{value}\n", start + 500);
        }
        sandbox.write(name, text);
    }
}

fn add_to_database(sandbox: &Sandbox, name: &str, pid: usize, pass: usize, launches: &[Launch]) {
    let database = create_database(sandbox, name, pid as u64, launches[0].gpu, &[&format!("C{pass}")]);
    for launch in launches {
        let [id, kernel, grid, start, value] =
            [launch.id, launch.kernel, launch.grid, launch.start, launch.value].map(|number| number as i64);
        let columns = "dispatch_id, event_id, kernel_id, grid_size_x, start, end";
        let dispatch =
            format!("INSERT INTO rocpd_kernel_dispatch_{pid} ({columns}) VALUES (?1, ?1, ?2, ?3, ?4, ?4 + 500)");
        database.execute(&dispatch, params![id, kernel, grid, start]).unwrap();
        database
            .execute(
                &format!("INSERT INTO rocpd_pmc_event_{pid} VALUES (?1, 1, 7), (?1, 1, ?2 - 7)"),
                params![id, value],
            )
            .unwrap();
    }
}

/// The first two have a folder per rank.
const LAYOUTS: [&str; 11] = [
    "node{rank}/pmc_{pass}/{pid}_counter_collection.csv",
    "pass_{pass}/node{rank}/{pid}_results.db",
    "pmc_{pass}/host/{pid}_counter_collection.csv",
    "pmc_{pass}/rank{rank}_counter_collection.csv",
    "{pid}_counter_collection.csv",
    "pass_{pass}/host/{pid}_results.db",
    "merged.db",
    "out_counter_collection_trace.csv",
    "pmc_perf.csv",
    "pmc_perf_{pass}.csv",
    "results_{pid}.csv",
];

fn jobs() -> impl Strategy<Value = Job> {
    let launches = prop::collection::vec((0..2_usize, 64..66_usize), 3..7);
    let missing = prop::collection::vec((0..PASSES, 0..3_usize, prop::option::of(0..4_usize)), 0..3);
    (1..4_usize, prop::bool::weighted(0.3), launches, missing)
        .prop_map(|(ranks, shares_one_gpu_id, launches, missing)| Job { ranks, shares_one_gpu_id, launches, missing })
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn each_value_ends_at_its_own_launch_or_there_is_a_warning(job in jobs()) {
        let sandbox = Sandbox::empty();
        let recorded: BTreeSet<_> =
            job.processes().flat_map(|(pass, rank)| job.of(pass, rank).into_iter().map(move |own| (pass, own.value))).collect();
        for (number, layout) in LAYOUTS.iter().enumerate() {
            for (pass, rank) in job.processes() {
                let fields = [("{pass}", pass + 1), ("{rank}", rank), ("{pid}", pid(pass, rank))];
                let name = fields.iter().fold(layout.to_string(), |name, (key, value)| name.replace(key, &value.to_string()));
                job.append(&sandbox, &format!("w{number}/{name}"), pass, rank);
            }
            let ranks = if number < 2 { "--ranks" } else { "" };
            let warnings = sandbox.ok(&format!("pmcdump -q -p w{number} {ranks} --name x --dump-values counter")).stderr;
            let (mut found, mut is_right) = (BTreeSet::new(), true);
            for row in sandbox.rows("x_counters.csv") {
                let values: Vec<(usize, usize)> =
                    (0..PASSES).filter_map(|pass| Some((pass, row.get(&format!("C{pass}"))?.parse().ok()?))).collect();
                let gpu = if job.shares_one_gpu_id { 2 } else { 1 + values[0].1 / 100 };
                is_right &= values.iter().all(|(_, value)| *value == values[0].1) && row["GPU_ID"] == gpu.to_string();
                found.extend(values);
            }
            prop_assert!(is_right && found == recorded || !warnings.is_empty(), "{layout}");
            // A warning on everything would satisfy that. Where there is evidence, it must be used.
            let has_evidence = !job.shares_one_gpu_id || job.ranks == 1 || layout.contains("{rank}");
            if has_evidence && job.missing.iter().all(|(_, _, launch)| launch.is_none()) && !warnings.contains("share no GPU") {
                prop_assert!(is_right && found == recorded, "{layout}: {warnings}");
                prop_assert!(warnings.is_empty() || !job.missing.is_empty(), "{layout}: {warnings}");
            }
        }
    }
}
