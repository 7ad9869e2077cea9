//! `pmcdump lint`.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const PANEL: &str = "\
Panel Config:
  id: 900
  data source:
  - metric_table:
      id: 901
      title: Faults
      header: {metric: Metric, avg: Avg, max: Max}
      metric:
        Syntax: {avg: AVG(A}
        Function: {avg: MEAN(A)}
        Variable: {avg: A / $cu_per_gpus, max: MAX(A / $cu_per_gpus)}
        Twice: {avg: A}
        Twice: {avg: A}
        Level: {avg: SQ_ACCUM_PREV_HIRES}
        Latency: {avg: TCP_TCP_LATENCY_sum}
        Fine: {avg: 'A[3] + A_ACCUM + SQ_ACCUM_PREV_HIRES + Grid_Size + $numCU + $num_gl1c + $X_empirical_peak', coll_level: A}
        Elsewhere: {avg: B}
  - metric_table: {id: 902, header: {metric: Metric}}
  - metric_table: {id: 902, header: {metric: Metric}}
";
const DELTA: &str = "\
Deletion:
- {Panel Config: {id: 900}, metric_table: {id: 909}}
Modification:
- {Panel Config: {id: 900}, metric_table: {id: 901, metrics: [{Absent: {avg: 1}}, {Twice: {avg: 1 +}}]}}
Additions: []
";
const COUNTERS: &str = "\
rocprofiler-sdk:
  counters:
  - {name: A, definitions: [{architectures: [gfx90a]}, {architectures: [gfx942]}]}
  - {name: B, definitions: [{architectures: [gfx90a]}]}
";

#[test]
fn every_kind_of_fault_in_one_run() {
    let sandbox = Sandbox::empty();
    sandbox.write("c/gfx942/0900_faults.yaml", PANEL);
    sandbox.write("c/gfx942/1000_cut.yaml", "Panel Config:\n  id: [\n");
    sandbox.write("c/gfx942/config_delta/gfx950_diff.yaml", DELTA);
    assert_snapshot!(sandbox.show(1, "pmcdump lint c"));
}

#[test]
fn counter_definitions_say_what_an_architecture_has() {
    let sandbox = Sandbox::empty();
    let rows = PANEL.lines().filter(|line| {
        !["Syntax", "Function", "Variable", "Twice", "Level:", "Latency", "902"].iter().any(|word| line.contains(word))
    });
    let panel: String = rows.map(|line| format!("{line}\n")).collect();
    for arch in ["gfx908", "gfx90a", "gfx942"] {
        sandbox.write(&format!("analysis_configs/{arch}/p.yaml"), &panel);
    }
    sandbox.ok("pmcdump lint");
    sandbox.write("defs.yaml", COUNTERS);
    let named = sandbox.show(1, "GITHUB_ACTIONS=true pmcdump lint analysis_configs --counter-defs defs.yaml");
    sandbox.write("profile_configs/counter_defs.yaml", COUNTERS);
    sandbox.expect(1, "pmcdump lint --arch gfx942");
    sandbox.expect(1, "mv profile_configs/{counter_defs,sdk_config}.yaml; pmcdump lint --arch gfx942");
    let unknown = sandbox.show(2, "pmcdump lint --arch gfx950");
    assert_snapshot!([named, sandbox.show(0, "pmcdump lint --arch gfx90a"), unknown].join("\n"));
}

#[test]
fn sound_configs_raise_no_alarm() {
    assert_eq!(Sandbox::new().ok("pmcdump lint fixtures/configs").stdout, "ok: no faults in gfx942, gfx950\n");
}
