//! Steps on the GPU's clock, their kinds, graphs, and the folders of model servers.

use insta::assert_snapshot;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, seeded};

/// One process that feeds a GPU, which lags behind until `sync`. Times are in microseconds.
#[derive(Clone, Default)]
struct Process {
    events: Vec<Value>,
    cpu: u64,
    gpu: u64,
    thread: u64,
    calls: u64,
}

impl Process {
    fn range(&mut self, category: &str, name: &str, inside: impl FnOnce(&mut Self)) {
        let start = self.cpu;
        inside(self);
        self.events.push(
            json!({"cat": category, "name": name, "pid": 7, "tid": self.thread, "ts": start, "dur": self.cpu - start}),
        );
    }

    fn step(&mut self, name: &str, inside: impl FnOnce(&mut Self)) {
        self.range("user_annotation", name, inside);
    }

    /// The call takes 10 µs.
    fn launch(&mut self, call: &str, kernels: &[(&str, u64)]) {
        self.calls += 1;
        let args = json!({"correlation": self.calls, "device": 0});
        self.events.push(json!({"cat": "cuda_runtime", "name": call, "pid": 7, "tid": self.thread, "ts": self.cpu, "dur": 10, "args": args}));
        self.cpu += 10;
        for (name, us) in kernels {
            self.gpu = self.gpu.max(self.cpu);
            let (category, device) = if name.starts_with("Memcpy") { ("gpu_memcpy", -1) } else { ("kernel", 0) };
            let args = json!({"correlation": self.calls, "device": device});
            self.events.push(
                json!({"cat": category, "name": name, "pid": 0, "tid": 0, "ts": self.gpu, "dur": us, "args": args}),
            );
            self.gpu += us;
        }
    }

    fn sync(&mut self) {
        self.cpu = self.cpu.max(self.gpu);
    }

    fn save(&self, sandbox: &Sandbox, name: &str, rank: u32) {
        let trace = json!({"schemaVersion": 1, "distributedInfo": {"rank": rank}, "traceEvents": self.events});
        sandbox.write(name, format!("{trace:#}"));
    }
}

/// `step` gets each of the numbers.
fn training(numbers: impl IntoIterator<Item = u64>, step: impl Fn(&mut Process, u64)) -> Process {
    let mut process = Process::default();
    for number in numbers {
        process.cpu = process.cpu.max(1000 * number);
        process.step(&format!("ProfilerStep#{number}"), |process| step(process, number));
    }
    process
}

/// A batch of 0 is a prefill. `percent` scales the time of the batch `slow`.
fn serving(start: u64, batches: &[u64], slow: u64, percent: u64) -> Process {
    let mut process = Process { cpu: start, ..Process::default() };
    for &batch in batches {
        let name = if batch == 0 { "step[EXTEND bs=8 toks=8192]".into() } else { format!("step[DECODE bs={batch}]") };
        let us = if batch == 0 { 9000 } else { 900 + 10 * batch } * if batch == slow { percent } else { 100 } / 100;
        process.step(&name, |process| process.launch("hipGraphLaunch", &[("gemm", us)]));
        process.sync();
    }
    process
}

fn check(code: i32, old: &Process, new: &Process) -> Value {
    let sandbox = Sandbox::empty();
    old.save(&sandbox, "old.json", 0);
    new.save(&sandbox, "new.json", 0);
    sandbox.ok("pmcdump baseline old.json -o stored.json");
    let [live, stored] =
        ["old", "stored"].map(|old| sandbox.json(code, &format!("pmcdump check new.json --baseline {old}.json")));
    assert_eq!(live["results"], stored["results"]);
    live
}

fn step_times(report: &Value) -> [Value; 2] {
    let step = report["results"].as_array().unwrap().iter().find(|result| result["scope"] == "step").unwrap();
    [step["baseline"].clone(), step["value"].clone()]
}

#[test]
fn the_servers_fixture() {
    let sandbox = Sandbox::new();
    let check = |old: &str| {
        sandbox.json(1, &format!("pmcdump check fixtures/server-regressed --baseline {old}"))["results"].clone()
    };
    assert_eq!(check("fixtures/stored/baseline-v4-server.json"), check("fixtures/server"));
    let shown = [
        sandbox.show(1, "pmcdump check fixtures/server-regressed --baseline fixtures/server"),
        sandbox.show_all(
            0,
            &["pmcdump diff fixtures/server fixtures/server-regressed", "pmcdump report fixtures/server --top 1"],
        ),
    ];
    assert_snapshot!(shown.join("\n"));
}

#[test]
fn a_step_lasts_until_its_gpu_work_ends_and_starts_after_the_one_before() {
    let job = |wait| {
        training(0..20, |process, _| process.launch("hipGraphLaunch", &[("gemm", 2000), ("ncclDevKernel", wait)]))
    };
    // The first step also has the 10 µs of its launch, and counts as the second slowest.
    assert_eq!(step_times(&check(1, &job(500), &job(2500))), [2500e3, 4500e3]);
}

#[test]
fn a_stall_counts_if_it_recurs() {
    let job = |stalls: &[u64]| {
        training(0..20, |process, number| {
            process.cpu += if stalls.contains(&number) { 4000 } else { 0 };
            process.launch("hipLaunchKernel", &[("gemm", 990)]);
            process.sync();
        })
    };
    assert_eq!(step_times(&check(0, &job(&[]), &job(&[7]))), [1000e3, 1000e3]);
    assert_eq!(step_times(&check(1, &job(&[]), &job(&[0, 4, 8, 12, 16]))), [1000e3, 2000e3]);
}

#[test]
fn diff_counts_copy_kernels_and_copies_to_the_host_as_copies() {
    let sandbox = Sandbox::empty();
    let work = [("gemm", 700), ("__amd_rocclr_copyBuffer", 100), ("Memcpy DtoH", 40), ("quickreduce::allreduce", 150)];
    training(0..4, |process, _| {
        process.launch("hipGraphLaunch", &work);
        process.sync();
    })
    .save(&sandbox, "t.json", 0);
    let step = &sandbox.json(0, "pmcdump diff t.json t.json")["step"];
    let parts = ["time", "computing", "exposed_communication", "exposed_copies", "idle"]
        .map(|part| step[part]["new_ns"].clone());
    assert_eq!(parts, [1000e3, 700e3, 150e3, 140e3, 10e3]);
}

#[test]
fn steps_that_lost_their_kernels_are_missing_work_but_an_empty_last_one_is_not() {
    let job = |steps, is_lost: fn(u64) -> bool| {
        training(0..steps, |process, number| {
            process.launch("hipLaunchKernel", if is_lost(number) { &[] } else { &[("gemm", 990)] });
            process.sync();
        })
    };
    let whole = job(20, |_| false);
    for (code, new) in [(0, job(21, |number| number == 20)), (0, job(10, |_| false)), (3, job(9, |_| false))] {
        check(code, &whole, &new);
    }
    check(3, &whole, &job(20, |number| number == 7));
    check(3, &whole, &job(20, |number| number >= 15));
}

#[test]
fn a_graph_launch_without_kernels_is_lost_unless_it_is_the_last() {
    let job = |is_lost: fn(u64) -> bool| {
        let mut process = Process::default();
        for number in 0..100 {
            process.launch("hipGraphLaunch", if is_lost(number) { &[] } else { &[("gemm", 990)] });
            process.sync();
        }
        process
    };
    let at_the_end = job(|number| number == 99);
    assert!(check(0, &at_the_end, &at_the_end)["notes"][0].as_str().unwrap().contains("idle time was not judged"));
    let lossy = job(|number| number >= 50);
    check(3, &lossy, &job(|_| false));
    let sandbox = Sandbox::empty();
    lossy.save(&sandbox, "t.json", 0);
    assert_snapshot!(
        sandbox.show(0, "pmcdump -q -p t.json --dump-values counter")
            + &sandbox.show(3, "pmcdump check t.json --baseline t.json")
    );
}

#[test]
fn a_load_that_differs_too_much_is_unjudged() {
    let sandbox = Sandbox::empty();
    for (name, batches) in [
        ("old", [&[32; 20][..]; 2]),
        ("other", [&[8; 20]; 2]),
        ("short", [&[32; 9]; 2]),
        ("uneven", [&[32; 20], &[32; 19]]),
    ] {
        (0..2).for_each(|rank| {
            serving(0, batches[rank as usize], 0, 100).save(&sandbox, &format!("{name}/rank{rank}.json"), rank)
        });
    }
    assert_snapshot!(
        sandbox.show_all(3, &["other", "short", "uneven"].map(|new| format!("pmcdump check {new} --baseline old")))
    );
}

#[test]
fn autograds_work_is_in_the_ranges_of_the_steps_thread_and_a_loaders_is_not() {
    let sandbox = Sandbox::empty();
    let on_thread = |process: &mut Process, thread, operator| {
        process.thread = thread;
        process.range("cpu_op", operator, |process| process.launch("hipLaunchKernel", &[("k", 5)]));
        process.thread = 0;
    };
    training([1], |process, _| {
        process.step("backward", |process| {
            on_thread(process, 1, "autograd::engine::evaluate_function: MmBackward0");
            on_thread(process, 2, "aten::copy_");
        });
    })
    .save(&sandbox, "t.json", 0);
    sandbox.ok("pmcdump -p t.json --dump-values counter");
    assert_eq!(sandbox.columns("t_counters.csv", &["Range", "Step"]), ["backward|1", "|1"]);
}

#[test]
fn an_operator_cannot_speak_for_a_job_in_graphs() {
    let sandbox = Sandbox::empty();
    training(0..20, |process, _| {
        process.launch("hipGraphLaunch", &[("gemm", 900)]);
        process.range("cpu_op", "aten::mm", |process| process.launch("hipLaunchKernel", &[("gemm", 100)]));
    })
    .save(&sandbox, "t.json", 0);
    sandbox.write("r.yaml", "rules: [{operator: 'aten::mm', formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]");
    assert_snapshot!(sandbox.show(3, "pmcdump check t.json --baseline t.json --rules r.yaml"));
}

#[test]
fn stages_cycles_and_replicas_are_one_run_and_a_restart_is_not() {
    let sandbox = Sandbox::empty();
    for (replica, rank) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let name = |stage| format!("stages/1.5-TP-{rank}-DP-{replica}-{stage}.trace.json");
        serving(replica, &[0; 2], 0, 100).save(&sandbox, &name("EXTEND"), rank);
        serving(90_000_000 + replica, &[32; 3], 0, 100).save(&sandbox, &name("DECODE"), rank);
    }
    serving(0, &[1], 0, 100).save(&sandbox, "stages/capture_traces/bs_1.json", 0);
    sandbox.ok("pmcdump -p stages --name x --dump-values counter --strict");
    assert_eq!(sandbox.columns("x_counters.csv", &["Rank", "Step"])[15..], ["3|0", "3|1", "3|2", "3|3", "3|4"]);
    assert_eq!(
        sandbox.json(0, "pmcdump check stages --baseline stages")["results"][0]["groups"].as_array().unwrap().len(),
        4
    );

    let cycle = |numbers, start| {
        training(numbers, |process, _| {
            process.gpu = process.gpu.max(start);
            process.launch("hipLaunchKernel", &[("gemm", 500)]);
            process.sync();
        })
    };
    cycle(5..10, 0).save(&sandbox, "cycles/a.json", 0);
    cycle(30..35, 0).save(&sandbox, "cycles/b.json", 0);
    sandbox.ok("pmcdump check cycles --baseline cycles/a.json");
    // These have the PID of the first, as in a new container.
    cycle(5..10, 900_000).save(&sandbox, "cycles/b.json", 0);
    serving(900_000_000, &[32; 3], 0, 100).save(&sandbox, "stages/2.5-TP-0-DP-0-DECODE.trace.json", 0);
    for mixed in ["cycles", "stages"] {
        assert!(
            sandbox
                .expect(3, &format!("pmcdump check {mixed} --baseline {mixed}"))
                .stdout
                .contains("mixes several runs")
        );
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    /// Each kind has at least a twentieth of the time.
    #[test]
    fn the_mix_of_steps_does_not_matter_and_each_kind_is_judged(
        old in [3..6_usize, 10..20, 10..20],
        new in [3..6_usize, 10..20, 10..20],
        slow in prop::sample::select(vec![0, 8, 32]),
    ) {
        let batches = |counts: [usize; 3]| [vec![0; counts[0]], vec![8; counts[1]], vec![32; counts[2]]].concat();
        let old = serving(0, &batches(old), slow, 100);
        check(0, &old, &serving(0, &batches(new), slow, 104));
        check(1, &old, &serving(0, &batches(new), slow, 106));
    }
}

#[test]
fn a_run_that_lost_its_marks_lacks_steps_and_no_work() {
    let sandbox = Sandbox::empty();
    let mut process = serving(0, &[0, 8, 8, 8], 0, 100);
    process.save(&sandbox, "old.json", 0);
    process.events.retain(|event| event["cat"] != "user_annotation");
    process.save(&sandbox, "new.json", 0);
    assert_snapshot!(sandbox.show(3, "pmcdump check new.json --baseline old.json"));
}

#[test]
fn a_kind_of_step_is_judged_though_one_baseline_run_lacks_it() {
    let sandbox = Sandbox::empty();
    // The three steps of a batch of 4 have 3% of the time.
    let batches = [[0; 10].as_slice(), &[4; 3]].concat();
    serving(0, &batches, 4, 100).save(&sandbox, "with.json", 0);
    serving(0, &batches[..10], 4, 100).save(&sandbox, "without.json", 0);
    serving(0, &batches, 4, 150).save(&sandbox, "slow.json", 0);
    for others in ["", "--baseline with.json", "--baseline without.json"] {
        let old = format!("--baseline with.json --baseline without.json {others}");
        sandbox.ok(&format!("pmcdump check with.json {old}"));
        sandbox.ok(&format!("pmcdump check without.json {old}"));
        let report = sandbox.json(1, &format!("pmcdump check slow.json {old}"));
        let failed = report["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "fail");
        let values = Vec::from_iter(failed.map(|result| [result["baseline"].clone(), result["value"].clone()]));
        // The step has the 10 µs of its launch too.
        assert_eq!(values, [[950e3, 1420e3], [940e3, 1410e3]]);
    }
}
