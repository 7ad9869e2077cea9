//! `check` and `baseline`.

use std::collections::BTreeMap;

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

const SYSINFO: &str = "gpu_arch,chip_id,compute_partition,num_xcd,rocm_version\ngfx942,29861,SPX,8,7.0\n";
const REGRESSED: &str = "pmcdump check -q fixtures/mi325x-regressed --rules fixtures/rules.yaml";

/// A kernel's launches with these values of `X`. `_` is a launch without it.
fn launches(kernel: &str, values: &str) -> String {
    values.split(' ').map(|value| format!("{kernel},64,{},1\n", value.replace('_', ""))).collect()
}

/// Two workloads and a rules file.
struct Gate(Sandbox);

impl Gate {
    fn new(before: &str, now: &str) -> Self {
        let sandbox = Sandbox::empty();
        for (folder, rows) in [("before", before), ("now", now)] {
            sandbox.write(&format!("{folder}/pmc_perf.csv"), format!("Kernel_Name,Grid_Size,X,Y\n{rows}"));
            sandbox.write(&format!("{folder}/sysinfo.csv"), SYSINFO);
        }
        Self(sandbox)
    }

    fn of(before: &str, now: &str) -> Self {
        Self::new(&launches("k", before), &launches("k", now))
    }

    /// The report, which must be the same for both kinds of baseline.
    fn judge(&self, code: i32, rule: &str) -> String {
        self.0.write("rules.yaml", format!("rules:\n- {{{rule}}}\n"));
        self.0.ok("pmcdump baseline before --rules rules.yaml -o stored.json");
        let check = |baseline| format!("pmcdump check now --all --rules rules.yaml --baseline {baseline}");
        let [direct, stored] =
            ["before", "stored.json"].map(|baseline| self.0.json(code, &check(baseline))["results"].take());
        assert_eq!(direct, stored, "{rule}");
        format!("# {rule}\n{}\n", self.0.expect(code, &check("stored.json")).verdicts())
    }
}

#[test]
fn every_report_of_the_regressed_fixture() {
    let sandbox = Sandbox::new();
    sandbox.write("summary.md", "An earlier step.");
    let check = format!("{REGRESSED} --baseline fixtures/mi325x");
    assert_snapshot!(
        "terminal",
        sandbox.expect(1, &format!("{check} --junit reports/junit.xml --markdown summary.md")).stdout
    );
    assert_snapshot!("junit", sandbox.read("reports/junit.xml"));
    assert_snapshot!("markdown", sandbox.read("summary.md"));
    assert_snapshot!("json", sandbox.expect(1, &format!("{check} --json")).stdout);
    // A reader that has gone away must not hide the failure.
    sandbox.expect(1, &format!("exec 3> >(true); wait $!; {check} >&3"));
}

#[test]
fn stored_baselines_of_every_format_keep_their_verdicts() {
    let sandbox = Sandbox::new();
    for (version, name) in [(1, "v1"), (2, "v2"), (3, "v3"), (3, "v3-shapes"), (4, "v4")] {
        let rules = format!("fixtures/stored/rules-v{version}.yaml");
        let stored = format!("fixtures/stored/baseline-{name}.json");
        let verdicts = |code, workload: &str, baseline: &str| {
            let report =
                sandbox.json(code, &format!("pmcdump check fixtures/{workload} --rules {rules} --baseline {baseline}"));
            let key = |result: &Value| ["line", "scope", "kernel", "verdict"].map(|key| result[key].to_string());
            let results = report["results"].as_array().unwrap().iter();
            BTreeMap::from_iter(results.map(|result| (key(result), result["baseline"].as_f64().unwrap_or(0.0))))
        };
        for (code, workload) in [(0, "mi325x"), (1, "mi325x-regressed")] {
            let direct = verdicts(code, workload, "fixtures/mi325x");
            for baseline in [stored.clone(), format!("<(cat {stored})"), format!("/dev/stdin < {stored}")] {
                let found = verdicts(code, workload, &baseline);
                assert!(found.keys().eq(direct.keys()), "{name}: {found:?}");
                // Older versions lack the second slowest dispatch, so their caps are estimates. In a total they cap only
                // one dispatch, which leaves the cold starts of the other kernels in it.
                for (key, value) in &found {
                    let within = if version == 4 {
                        0.0
                    } else if key[1] == "\"together\"" {
                        0.04
                    } else {
                        0.005
                    };
                    assert!((value - direct[key]).abs() <= within * value, "{name}: {key:?} {value} {}", direct[key]);
                }
            }
        }
    }
    sandbox.ok("pmcdump baseline fixtures/mi325x --rules fixtures/stored/rules-v2.yaml -o new.json");
    sandbox.ok("pmcdump baseline fixtures/mi325x{,} --rules fixtures/stored/rules-v4.yaml -o v4.json");
    assert_eq!(sandbox.read("v4.json"), sandbox.read("fixtures/stored/baseline-v4.json"));
    sandbox.edit("v4.json", "[0,0,[", "[7,0,[");
    sandbox.write("v3.json", sandbox.read("fixtures/stored/baseline-v3.json").replace("\"device\":0", "\"device\":7"));
    for damaged in ["v3.json", "v4.json"] {
        assert!(
            sandbox
                .expect(2, &format!("pmcdump check fixtures/mi325x --baseline {damaged}"))
                .stderr
                .contains("damaged")
        );
    }
    let again = "pmcdump baseline fixtures/mi325x-regressed --rules fixtures/stored/rules-v2.yaml -o new.json";
    let old = "pmcdump check fixtures/mi325x --rules fixtures/stored/rules-v1.yaml --baseline fixtures/stored/baseline-v1.json > /dev/null";
    assert_snapshot!(
        sandbox.show_all(0, &[again, again, &format!("{again} -k gemm --force"), old])
            + &sandbox.show(2, &format!("{again} -k gemm -d 1-9"))
    );
}

#[test]
fn statistics_and_inclusive_bounds() {
    let gate = Gate::of("1", "90 1 2 9");
    for (statistic, value) in [("median", 2), ("mean", 4), ("min", 1), ("max", 9), ("sum", 12)] {
        let rule = format!("formula: X, skip: 1, statistic: {statistic}");
        gate.judge(0, &format!("{rule}, min: {value}, max: {value}"));
        gate.judge(1, &format!("{rule}, min: {value}.00001"));
        gate.judge(1, &format!("{rule}, max: {}.99999", value - 1));
    }
}

#[test]
fn tolerances_have_a_direction_and_a_unit() {
    for (before, now, limit, code) in [
        ("200", "210", "max_rise: 5%", 0),
        ("200", "210.1", "max_rise: 5%", 1),
        ("200", "210", "max_rise: 5", 1),
        ("200", "100", "max_rise: 0", 0),
        ("200", "189", "max_drop: 5%", 1),
        ("80", "79.8", "max_drop: 0.2", 0),
        ("-100", "-104", "max_drop: 5%", 0),
        ("0", "1", "max_rise: 900%", 1),
    ] {
        Gate::of(before, now).judge(code, &format!("formula: X, {limit}"));
    }
}

#[test]
fn nothing_passes_on_missing_data() {
    let shown = [
        Gate::of("1", "1").judge(3, "kernel: other, formula: X, min: 0"),
        Gate::of("1", "1").judge(3, "formula: Z, min: 0"),
        Gate::of("1", "0").judge(3, "formula: 1 / X, min: 0"),
        Gate::of("1", "1").judge(3, "formula: X, skip: 1, min: 0"),
        Gate::of("1", "1").judge(3, "metric: IPC, column: Pct of Peak, min: 0"),
        Gate::of("_", "1").judge(3, "formula: X, max_rise: 1"),
        Gate::new("k,64,1,1\n", "k,64,0,0\n").judge(3, "kernel: k, formula: X, max: 5"),
        Gate::of("1", "1 1 _").judge(3, "formula: X, statistic: max, max: 5"),
        Gate::of("1", "1 _ _").judge(3, "formula: X, max: 5"),
        Gate::of("1", "1 1 _").judge(0, "formula: X, max: 5"),
    ];
    assert_snapshot!(shown.concat());
}

#[test]
fn kernels_pair_by_name() {
    let renamed = Gate::new("same.kd,64,1,1\nold(int),64,5,1\n", "new(int),128,7,1\nsame [clone .kd],64,1,1\n");
    let shown = [
        renamed.judge(3, "formula: X, max_rise: 1"),
        renamed.judge(1, "formula: X, max_rise: 1, baseline_kernel: old"),
        renamed.judge(0, "formula: X, max_rise: 2, kernel: new, baseline_kernel: old"),
        renamed.judge(3, "formula: X, max_rise: 2, kernel: new, baseline_kernel: ."),
        renamed.judge(3, "formula: X, max_rise: 2, kernel: new, baseline_kernel: older"),
    ];
    assert_snapshot!(shown.concat());
    renamed.judge(0, "formula: X, max: 7");
}

#[test]
fn only_like_is_compared_with_like() {
    let mut shown = String::new();
    for (from, to, code) in [("29861", "29857", 3), ("SPX", "DPX", 3), (",8,", ",4,", 3), ("7.0", "7.2", 0)] {
        let gate = Gate::of("1", "1");
        gate.0.edit("now/sysinfo.csv", from, to);
        shown += &gate.judge(code, "formula: X, max_rise: 1");
    }
    let gate = Gate::of("1 1", "1 1");
    gate.judge(0, "formula: X / $denom, kernel: k, max_rise: 1");
    for (rule, options, code) in [
        ("formula: X / $denom, skip: 1", "", 3),
        ("formula: X / $denom", "-n per_second", 3),
        ("formula: Y", "", 3),
        ("formula: (X)/$denom, statistic: sum, name: Renamed", "", 0),
    ] {
        gate.0.write("now/pmc_perf.csv", "Kernel_Name,Grid_Size,BeginNs,EndNs,X,Y\nk,64,1,2,1,1\nk,64,3,4,1,1\n");
        gate.0.write("rules.yaml", format!("rules: [{{{rule}, max_rise: 1}}]"));
        shown += &format!(
            "# {rule}\n{}\n",
            gate.0
                .expect(code, &format!("pmcdump check now --rules rules.yaml --baseline stored.json {options}"))
                .stdout
        );
    }
    assert_snapshot!(shown);
}

#[test]
fn multiplexing_drops_warm_ups_first_and_counts_blocks() {
    let multiplexed =
        |values: &[u32]| values.iter().map(|value| format!("k,64,{value},\nk,64,,1\n")).collect::<String>();
    let gate = |before: &[u32], now: &[u32]| {
        let gate = Gate::new(&multiplexed(before), &multiplexed(now));
        gate.0.ok("echo 'iteration_multiplexing: kernel' | tee {before,now}/profiling_config.yaml");
        gate
    };
    // Filled first, the second dispatch would borrow the warm-up's 900.
    assert_snapshot!(gate(&[1], &[900, 10, 20]).judge(0, "formula: X / Y, skip: 1, statistic: max, min: 20, max: 20"));

    gate(&[10, 11, 12, 14, 15], &[15, 16, 17, 19, 20]).judge(1, "formula: X, max_rise: 5%");
}

#[test]
fn hostile_names_stay_readable_and_stay_text() {
    let long = |kind: &str| {
        format!("\"void ns::map<{}{kind}, a|b, \"\"q\"\", `t`, *p*>(x&)\n::error::\x1b[31m\"", "pad<int>, ".repeat(500))
    };
    let rows = [long("float"), long("__half"), "\"[x](https://example.org)<b>\"".into()]
        .map(|name| launches(&name, "9"))
        .concat();
    let gate = Gate::new(&rows, &rows);
    let table = gate.judge(1, "name: \"<i>|_one_ rule with a very long name that goes on & on ##[x]\", formula: X, min: 1, max: 2, max_rise: 5%, max_drop: 5%");
    assert!(table.lines().skip(1).all(|line| line.chars().count() <= 100 && !line.trim().starts_with("::")));
    let json = gate
        .0
        .expect(1, "pmcdump check now --rules rules.yaml --baseline before --json --junit j.xml --markdown s.md")
        .stdout;
    let json: Value = serde_json::from_str(&json).unwrap();
    assert!(json["results"][0]["kernel"].as_str().unwrap().ends_with("\"q\", `t`, *p*>(x&)\n::error::\x1b[31m"));
    assert_snapshot!([table, gate.0.read("s.md"), gate.0.read("j.xml").replace("pad&lt;int&gt;, ", "")].concat());
}

#[test]
fn mistakes_in_the_rules() {
    let sandbox = Sandbox::new();
    let rules = [
        "metric: IPC\n  minimum: 1",
        "metric: L2 Cache Hit Rat\n  min: 1",
        "metric: 12.1\n  min: 1",
        "metric: SQ_WAVES\n  min: 1",
        "metric: IPC\n  column: Peek\n  min: 1",
        "metric: IPC",
        "min: 1",
        "metric: IPC\n  formula: A\n  min: 1",
        "formula: A\n  column: Avg\n  min: 1",
        "formula: A +\n  min: 1",
        "metric: IPC\n  min: 1\n  min: 2",
        "metric: IPC\n  min:",
        "metric: IPC\n  min: 75%",
        "metric: IPC\n  max: .nan",
        "metric: IPC\n  min: 2\n  max: 1",
        "metric: IPC\n  max_drop: -2%",
        "metric: IPC\n  max_drop: 2%",
        "metric: IPC\n  min: 1\n  statistic: medain",
        "metric: IPC\n  min: 1\n  skip: -1",
        "metric: IPC\n  min: 1\n  kernel: f(",
        "IPC",
    ];
    let files = rules
        .map(|rule| format!("rules:\n- {rule}\n"))
        .into_iter()
        .chain(["rule: []", "rules: []", ""].map(str::to_owned));
    let shown = files.map(|file| {
        sandbox.write("r.yaml", file);
        sandbox.expect(2, "pmcdump check -q fixtures/mi325x --rules r.yaml").stderr
    });
    assert_snapshot!(shown.collect::<String>());
}

#[test]
fn a_reduction_in_a_formula_chooses_the_statistic() {
    let sandbox = Sandbox::empty();
    sandbox.write_launches("w.csv", "Kernel_Name,A", [(100, "k,1"), (200, "k,2"), (900, "k,9")]);
    let value = |code, formula: &str| {
        sandbox.write(
            "r.yaml",
            format!("rules: [{{formula: '{}', min: 0}}]", formula.replace("ns", "End_Timestamp - Start_Timestamp")),
        );
        let run = sandbox.expect(code, "pmcdump check w.csv --rules r.yaml --json --strict");
        serde_json::from_str(&run.stdout)
            .map_or(run.stderr, |report: serde_json::Value| report["results"][0]["value"].to_string())
    };
    let formulas = ["MAX(A)", "2 * MIN(A)", "SUM(ns) / 100", "AVG(ns)", "SUM(ns) / SUM(A)", "A"];
    assert_eq!(formulas.map(|formula| value(0, formula)), ["9.0", "2.0", "12.0", "400.0", "100.0", "2.0"]);
    assert_snapshot!(value(2, "MAX(End_Timestamp) - MIN(Start_Timestamp)"));
}

#[test]
fn doubts_about_rules_and_baselines() {
    let sandbox = Sandbox::new();
    sandbox.write("r.yaml", "rules:\n- {formula: MAX(Z), max: 1}\n- {kernel: conv, metric: IPC, min: 1}\n");
    let stored = sandbox.read("fixtures/stored/baseline-v1.json");
    sandbox.write("newer.json", stored.replace("\"format_version\": 1", "\"format_version\": 5"));
    sandbox.write("cut.json", &stored[..300]);
    let checks = ["newer.json", "cut.json", "none.json"].map(|file| format!("{REGRESSED} --baseline {file}"));
    let baselines = sandbox.show_all(2, &checks);
    let written = [(0, "b.json"), (2, "r.yaml")].map(|(code, file)| {
        sandbox.show(code, &format!("pmcdump baseline -q fixtures/mi325x --rules r.yaml -o {file}"))
    });
    assert_snapshot!([baselines, written.join("\n")].join("\n"));
}

#[test]
fn a_report_never_overwrites_an_input() {
    let gate = Gate::of("1 1 1", "1 1 1");
    gate.judge(0, "formula: X, max: 2");
    let cases = [
        ("stored.json", "--junit", "./rules.yaml"),
        ("stored.json", "--markdown", "stored.json"),
        ("stored.json", "--junit", "now/pmc_perf.csv"),
        ("before", "--markdown", "before/pmc_perf.csv"),
    ];
    let shown = cases.map(|(baseline, option, input)| {
        let earlier = gate.0.read(input);
        let shown =
            gate.0.show(2, &format!("pmcdump check -q now --rules rules.yaml --baseline {baseline} {option} {input}"));
        assert_eq!(gate.0.read(input), earlier);
        shown
    });
    assert_snapshot!(shown.join("\n"));
}
