//! `report`: the roofline and the findings.

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn the_fixtures() {
    assert_snapshot!(Sandbox::new().show_all(
        0,
        &[
            "PMCDUMP_CONFIG_DIR=fixtures/configs pmcdump report fixtures/mi325x",
            "pmcdump report fixtures/mi325x --top 1 --json --markdown report.md; cat report.md",
            "pmcdump report fixtures/kernel-trace --top 2",
            "pmcdump report fixtures/layouts/rocprof-v1",
        ]
    ));
}

#[test]
fn the_roof_is_that_of_the_kernels_own_mix() {
    let sandbox = Sandbox::new();
    let roofline = || sandbox.json(0, "pmcdump report fixtures/mi325x -k gemm")["kernels"][0]["roofline"].clone();
    // Per launch: a product of 4096 cubed, and 256 FMAs in each of 2,048 wavefronts. Eight take 1,627,268 ns.
    let (matrix, vector, nanoseconds) = (2.0 * 4096_f64.powi(3), 2048.0 * 256.0 * 128.0, 1_627_268.0 / 8.0);
    let percent = |peaks: [f64; 2]| 100.0 * (matrix / peaks[0] + vector / peaks[1]) / nanoseconds;

    let theoretical = roofline();
    assert_near(&theoretical["gflops"], (matrix + vector) / nanoseconds);
    assert_near(&theoretical["percent_of_roof"], percent([304.0 * 2.1 * 2048.0, 304.0 * 2.1 * 128.0]));
    assert_eq!([&theoretical["side"], &theoretical["roof"]], ["compute", "theoretical"]);

    sandbox.write("fixtures/mi325x/roofline.csv", "device,HBMBw,FP32Flops,MFMABF16Flops\n0,4000,70000,900000\n");
    assert_near(&roofline()["percent_of_roof"], percent([900_000.0, 70_000.0]));
    assert_eq!(roofline()["roof"], "measured");
}

#[test]
fn each_finding_starts_at_its_threshold() {
    let sandbox = Sandbox::empty();
    let header = "Kernel_Name,Grid_Size,Workgroup_Size,Scratch_Per_Workitem,Arch_VGPR,GRBM_GUI_ACTIVE,\
        SQ_LEVEL_WAVES_ACCUM,SQ_LDS_IDX_ACTIVE,SQ_LDS_BANK_CONFLICT,SQ_LDS_UNALIGNED_STALL,\
        TCP_TOTAL_CACHE_ACCESSES_sum,SQ_INSTS_VMEM";
    // 10 µs are 21,000 cycles on each of 8 XCDs, and a quarter of 9,728 slots over them is 51,072,000.
    let kernels = [
        "just_fine,19456,64,0,8,168000,51072000,1000000,199999,99999,3199,100",
        "conflicts,19456,64,0,8,168000,51072000,1000000,200000,0,0,0",
        "little_lds,19456,64,0,8,168000,51072000,1000,500,500,0,0",
        "unaligned,19456,64,0,8,168000,51072000,1000000,0,100000,0,0",
        "spills,19456,64,16,8,168000,51072000,0,0,0,0,0",
        "strided,19456,64,0,8,168000,51072000,0,0,0,3200,100",
        "small,19392,64,0,8,168000,1000,0,0,0,0,0",
        "few_waves,19456,64,0,256,168000,49029120,0,0,0,0,0",
        "diluted,19456,64,0,256,1680000,51072000,0,0,0,0,0",
    ];
    sandbox.write_launches("w.csv", header, kernels.map(|cells| (10_000, cells)));
    let report = "pmcdump report w.csv --gpu MI325X";
    let kinds = |kernel: &Value| {
        kernel["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
    };
    let found: Vec<String> = sandbox.json(0, report)["kernels"].as_array().unwrap().iter().map(kinds).collect();
    assert_eq!(
        found,
        ["", "lds_conflicts", "", "lds_unaligned", "spills", "uncoalesced", "small_grid", "low_occupancy", ""]
    );
    assert_snapshot!(sandbox.show(0, report));
}
