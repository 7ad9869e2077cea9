//! Every command agrees on which kernel a name stands for, and on which kernels a pattern matches.

use crate::sandbox::Sandbox;

#[test]
fn a_pattern_matches_a_kernel_whatever_other_kernels_there_are() {
    let sandbox = Sandbox::empty();
    sandbox.write("rules.yaml", "rules: [{kernel: ^gemm, formula: Scratch_Per_Workitem, max: 0}]");
    for other in ["axpy", "gemm_epilogue", "gemm.kd"] {
        let rows = [(900, "void demo::gemm<float>(float*),512".to_owned()), (9, format!("{other},0"))];
        sandbox.write_launches("w.csv", "Kernel_Name,Scratch_Size", rows);
        sandbox.expect(1, "pmcdump check w.csv --rules rules.yaml");
        sandbox.expect(1, "pmcdump check w.csv --rules rules.yaml -k '^gemm$'");
    }
}

#[test]
fn passes_join_and_groups_form_with_and_without_the_suffix() {
    let sandbox = Sandbox::empty();
    sandbox.write_launches("w/pmc_perf_0.csv", "Kernel_Name,A", [(10, "gemm,1"), (30, "gemm.kd,2")]);
    sandbox.write_launches("w/pmc_perf_1.csv", "Kernel_Name,B", [(10, "gemm [clone .kd],3"), (30, "gemm,4")]);
    sandbox.ok("pmcdump -p w --name x --gpu MI325X --group-by kernel -b 2.1.0 --strict");
    assert_eq!(sandbox.columns("x_counters.csv", &["Kernel_Name", "A", "B"]), ["gemm|1|3", "gemm.kd|2|4"]);
    assert_eq!(sandbox.columns("x_kernel_info.csv", &["Kernel_Name", "Count", "Sum(ns)"]), ["gemm|2|40"]);
    assert_eq!(sandbox.columns("x_metrics.csv", &["Kernel_Name", "Dispatches"]), ["gemm|2"]);
    assert_eq!(sandbox.json(0, "pmcdump info w")["kernels"], 1);
}

#[test]
fn a_rebuilt_openmp_kernel_is_compared_with_its_earlier_build() {
    let sandbox = Sandbox::empty();
    for (file, ids, solve_ns) in [("old.csv", "fd00_1c0438c", 300_000), ("new.csv", "38_2b77e01", 480_000)] {
        let step = [(solve_ns, "solve_l88"), (200_000, "advect_l140")];
        let rows = step.repeat(9).into_iter().map(|(ns, name)| (ns, format!("__omp_offloading_{ids}_{name}")));
        sandbox.write_launches(file, "Kernel_Name", rows);
    }
    let first = &sandbox.json(0, "pmcdump diff old.csv new.csv")["kernels"][0];
    assert_eq!([&first["status"], &first["time"]["finding"]], ["paired", "slower"]);
    assert_eq!(first["kernel"], "__omp_offloading_38_2b77e01_solve_l88");
    sandbox.write("rules.yaml", "rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]");
    sandbox.ok("pmcdump baseline old.csv --rules rules.yaml -o b.json");
    let report = sandbox.json(1, "pmcdump check new.csv --rules rules.yaml --baseline b.json");
    assert_eq!([&report["failed"], &report["unjudged"], &report["passed"]], [1, 0, 1]);
}
