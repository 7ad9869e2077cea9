//! Seeded random workloads, whole and damaged.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::input::torch::zstd;
use crate::sandbox::{Sandbox, seeded};

const PASSES: [[&str; 2]; 2] = [["TCC_HIT_sum", "SQ_WAVES"], ["TCC_MISS_sum", "GRBM_GUI_ACTIVE"]];
const NAMES: &str = "Dispatch_ID,Kernel_Name,GPU_ID,Grid_Size,Start_Timestamp,End_Timestamp";
const OLD_NAMES: &str = "Index,KernelName,gpu-id,grd,BeginNs,EndNs";
const V3_NAMES: &str = "Dispatch_Id,Kernel_Name,Agent_Id,Grid_Size,Start_Timestamp,End_Timestamp";

/// Kernel, GPU, grid size, duration, and the counters of each pass.
type Launch = (&'static str, u8, u32, u32, [[u32; 2]; 2]);

/// Each launch of a pass as its launch cells and its values. The second pass runs later and in another order.
fn pass(launches: &[Launch], number: usize) -> Vec<(String, [u32; 2])> {
    let mut ordered = launches.to_vec();
    if number == 1 {
        ordered.sort_by_key(|&(kernel, gpu, grid, ..)| (grid, gpu, kernel));
    }
    let row = |(id, (kernel, gpu, grid, duration, values)): (u64, Launch)| {
        let start = (1 << 60) + 1_000_001 * (id + 1000 * number as u64);
        (format!("{id},\"{kernel}\",{gpu},{grid},{start},{}", start + u64::from(duration)), values[number])
    };
    (0..).zip(ordered).map(row).collect()
}

fn layouts(launches: &[Launch]) -> Vec<Vec<(&'static str, String)>> {
    let wide = |names: &str, number: usize| {
        let rows = pass(launches, number).into_iter().map(|(launch, [a, b])| format!("{launch},{a},{b}\n"));
        format!("{names},{}\n{}", PASSES[number].join(","), rows.collect::<String>())
    };
    let long_rows = |number: usize| -> String {
        let [first, second] = PASSES[number];
        pass(launches, number)
            .iter()
            .map(|(launch, [a, b])| format!("{launch},{first},{a}.0\n{launch},{second},{b}.0\n"))
            .collect()
    };
    let long = |names: &str, rows: String| format!("{names},Counter_Name,Counter_Value\n{rows}");
    let joined = |names: &str| {
        let rows = pass(launches, 0)
            .into_iter()
            .zip(launches)
            .map(|((launch, _), (.., [[a, b], [c, d]]))| format!("{launch},{a},{b},{c},{d}\n"));
        format!("{names},{}\n{}", PASSES.concat().join(","), rows.collect::<String>())
    };
    let without_ids =
        |text: String| text.lines().map(|line| format!("{}\n", line.split_once(',').unwrap().1)).collect::<String>();
    vec![
        vec![("pmc_perf.csv", joined(NAMES))],
        vec![("run.csv", joined(OLD_NAMES))],
        vec![("pmc_perf.csv", without_ids(joined(NAMES)))],
        vec![("pmc_perf.csv", long(NAMES, long_rows(0) + &long_rows(1)))],
        vec![("pmc_perf_2.csv", wide(NAMES, 0)), ("pmc_perf_10.csv", wide(OLD_NAMES, 1))],
        vec![("results_0.csv", long(NAMES, long_rows(0))), ("results_1.csv", long(NAMES, long_rows(1)))],
        vec![
            ("results_0.csv", without_ids(long(NAMES, long_rows(0)))),
            ("results_1.csv", without_ids(long(NAMES, long_rows(1)))),
        ],
        vec![
            ("pmc_1/n/9_counter_collection.csv", long(V3_NAMES, long_rows(0))),
            ("pmc_2/n/3_counter_collection.csv", long(V3_NAMES, long_rows(1))),
        ],
    ]
}

/// The first pass as torch.profiler would record it.
fn torch_trace(launches: &[Launch]) -> String {
    let events = |(id, (kernel, gpu, grid, duration, _)): (u64, &Launch)| {
        let micro = |ns: u64| format!("{}.{:03}", ns / 1000, ns % 1000);
        let times = format!(r#""ts": {}, "dur": {}"#, micro((1 << 60) + 1_000_001 * id), micro((*duration).into()));
        let (call, size) =
            if id % 2 == 0 { ("hipLaunchKernel", grid / 64) } else { ("hipExtModuleLaunchKernel", *grid) };
        let args = format!(r#""correlation": 1{id}, "device": {gpu}, "grid": [{size}, 1, 1], "block": [64, 1, 1]"#);
        [("kernel", *kernel), ("cuda_runtime", call)].map(|(category, name)| {
            format!(r#"{{"cat": "{category}", "name": "{name}", {times}, "args": {{{args}}}}}"#)
        })
    };
    let events: Vec<String> = (0..).zip(launches).flat_map(events).collect();
    format!(r#"{{"traceEvents": [{}]}}"#, events.into_iter().rev().collect::<Vec<_>>().join(","))
}

/// The first pass as `rocprofv3 --kernel-trace` would record it by default.
fn write_trace_database(path: &Path, launches: &[Launch]) {
    let mut script = "
        CREATE TABLE rocpd_metadata AS SELECT 'schema_version' AS tag, '3' AS value;
        CREATE TABLE rocpd_info_agent (id, logical_index, type, name, product_name, extdata);
        INSERT INTO rocpd_info_agent VALUES (0, 0, 'GPU', 'gfx90a', '', '{}'), (1, 1, 'GPU', 'gfx90a', '', '{}');
        CREATE TABLE rocpd_info_pmc AS SELECT 1 AS id, 'SQ_WAVES' AS name;
        CREATE TABLE rocpd_pmc_event (id INTEGER PRIMARY KEY, event_id, pmc_id, value);
        CREATE TABLE rocpd_info_kernel_symbol (id, display_name);
        CREATE TABLE rocpd_kernel_dispatch (dispatch_id, kernel_id, agent_id, start, end, grid_size_x,
            grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z);"
        .to_owned();
    for (id, (kernel, gpu, grid, duration, _)) in (0_u64..).zip(launches) {
        let start = (1 << 60) + 1_000_001 * id;
        script += &format!(
            "INSERT INTO rocpd_info_kernel_symbol VALUES ({id}, '{kernel}');
             INSERT INTO rocpd_kernel_dispatch VALUES ({id}, {id}, {gpu}, {start}, {start} + {duration}, {grid}, 1, 1, 64, 1, 1);"
        );
    }
    rusqlite::Connection::open(path).unwrap().execute_batch(&format!("BEGIN; {script} COMMIT;")).unwrap();
}

fn launches() -> impl Strategy<Value = Vec<Launch>> {
    let launch =
        (select(vec!["a", "b(int, int)", "c<1>"]), 0..2_u8, select(vec![64, 128]), 1..9999_u32, any::<[[u32; 2]; 2]>());
    prop::collection::vec(launch, 1..20)
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_layout_gives_the_same_dump(launches in launches()) {
        let sandbox = Sandbox::empty();
        for (number, files) in layouts(&launches).iter().enumerate() {
            files.iter().for_each(|(name, text)| sandbox.write(&format!("w{number}/{name}"), text));
            let pack = if number % 2 == 1 { "gzip -r" } else { "true" };
            let options = "--name x -b 2.1.10 7.2 --strict --specs-correction gpu_arch:gfx90a";
            sandbox.ok(&format!("{pack} w{number} && pmcdump -p w{number} -o out{number} {options} && diff -r out0 out{number}"));
        }
        let misses: Vec<String> = launches.iter().map(|launch| launch.4[1][0].to_string()).collect();
        prop_assert_eq!(sandbox.columns("out0/x_counters.csv", &["TCC_MISS_sum"]), misses);

        sandbox.write("trace.json", torch_trace(&launches));
        sandbox.write("trace.json.zst", zstd(torch_trace(&launches).as_bytes()));
        let rows: String = pass(&launches, 0).iter().map(|(launch, _)| format!("KERNEL_DISPATCH,{launch}\n")).collect();
        sandbox.write("9_kernel_trace.csv", format!("Kind,{V3_NAMES}\n{rows}"));
        write_trace_database(&sandbox.path("9_results.db"), &launches);
        sandbox.ok("gzip -k trace.json 9_kernel_trace.csv");
        let columns: Vec<&str> = NAMES.split(',').collect();
        let times = |folder: &str| sandbox.columns(&format!("{folder}/x_metrics.csv"), &["Metric", "Avg"]);
        sandbox.ok("pmcdump -p w0 -o counted --name x -b 'Kernel Time' --specs-correction gpu_arch:gfx90a");
        for trace in ["trace.json", "trace.json.gz", "trace.json.zst", "9_kernel_trace.csv", "9_kernel_trace.csv.gz", "9_results.db"] {
            sandbox.ok(&format!("pmcdump -p {trace} -o traced --name x -b 'Kernel Time' --strict --specs-correction gpu_arch:gfx90a"));
            prop_assert_eq!(sandbox.columns("traced/x_counters.csv", &columns), sandbox.columns("out0/x_counters.csv", &columns));
            prop_assert_eq!(times("traced"), times("counted"));
        }
    }
}

const FILES: [&str; 12] = [
    "fixtures/torch/trace.json",
    "w/pmc_perf.csv",
    "w/SQ_LEVEL_WAVES.csv",
    "w/sysinfo.csv",
    "w/roofline.csv",
    "w/profiling_config.yaml",
    "fixtures/configs/gfx942/0300_averages.yaml",
    "fixtures/configs/gfx942/0400_pools.yaml",
    "fixtures/configs/collectables/gfx942_collectables.yaml",
    "fixtures/configs/gfx942/config_delta/gfx950_diff.yaml",
    "rules.yaml",
    "stored.json",
];

#[test]
fn a_damaged_file_gives_an_error_or_a_result() {
    let sandbox = Sandbox::with_round_numbers();
    sandbox.write("w/profiling_config.yaml", "iteration_multiplexing: kernel\njoin_type: grid\n");
    sandbox.write(
        "rules.yaml",
        "skip: 1\nrules:\n- kernel: a\n  metric: Traffic\n  max_drop: 2%\n- {formula: HITS / 2, min: 1}\n",
    );
    sandbox.ok("pmcdump baseline w --rules rules.yaml -o stored.json --config-dir fixtures/configs");
    let bytes = prop::collection::vec(prop_oneof![any::<u8>(), select(b",\"\n\t :-[]{}$&*e9".to_vec())], 0..3);
    let damage = prop::collection::vec((any::<Index>(), 0..9_usize, bytes), 1..4);
    proptest!(seeded(150), |(file in select(FILES.to_vec()), damage in damage)| {
        let clean = sandbox.read(file);
        let mut damaged = clean.clone().into_bytes();
        for (at, removed, added) in damage {
            let at = at.index(damaged.len() + 1);
            damaged.splice(at..(at + removed).min(damaged.len()), added);
        }
        sandbox.write(file, damaged);
        let command = match file {
            "rules.yaml" | "stored.json" => "check w --rules rules.yaml --baseline stored.json --config-dir",
            _ if file.ends_with("diff.yaml") => "lint",
            "fixtures/torch/trace.json" => "check fixtures/torch --baseline fixtures/torch-regressed --config-dir",
            _ => "-p w -o out --config-dir",
        };
        let run = sandbox.run(&format!("pmcdump {command} fixtures/configs"));
        sandbox.write(file, clean);
        prop_assert!((0..=3).contains(&run.code), "{}", run.stderr);
        prop_assert!(run.code != 2 || run.stderr.contains("error: ") && run.stderr.contains("\n  help: "), "{}", run.stderr);
    });
}
