#!/usr/bin/env python3
"""Write the synthetic workloads in fixtures/. No value in them was measured on a GPU.

Usage: scripts/make_fixtures.py [FOLDER]
"""

import csv
import gzip
import io
import random
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import synthetic_torch
from synthetic_gpu import AXPY, COPY, FILL, GEMM, LEVELS, SOFTMAX, SYSINFO, Kernel, Row, launches
from synthetic_rocpd import add_process
from synthetic_suite import write_suite

ACCUMULATOR = "SQ_ACCUM_PREV_HIRES"
LAUNCH = [
    *("Dispatch_ID", "Kernel_Name", "GPU_ID", "Grid_Size", "Workgroup_Size", "LDS_Per_Workgroup"),
    *("Scratch_Per_Workitem", "Arch_VGPR", "Accum_VGPR", "SGPR", "Start_Timestamp", "End_Timestamp"),
]
# The layout fixtures have few counters, so that their snapshots can be read.
PASSES = [["TCC_HIT_sum", "SQ_WAVES"], ["TCC_MISS_sum"], ["GRBM_GUI_ACTIVE", "SQ_LEVEL_WAVES", "SQ_LEVEL_WAVES_ACCUM"]]
COUNTERS = [name for names in PASSES for name in names]

OLD_NAMES = {
    "Dispatch_ID": "Index", "Kernel_Name": "KernelName", "GPU_ID": "gpu-id", "Grid_Size": "grd",
    "Workgroup_Size": "wgr", "LDS_Per_Workgroup": "lds", "Scratch_Per_Workitem": "scr", "Arch_VGPR": "vgpr",
    "SGPR": "sgpr", "Start_Timestamp": "BeginNs", "End_Timestamp": "EndNs", "SQ_LEVEL_WAVES_ACCUM": ACCUMULATOR,
}  # fmt: skip
V2_NAMES = {"Grid_Size": "GRD", "Workgroup_Size": "WGR", "LDS_Per_Workgroup": "LDS", "Scratch_Per_Workitem": "SCR"}
V3_NAMES = {
    "Dispatch_ID": "Dispatch_Id", "GPU_ID": "Agent_Id", "LDS_Per_Workgroup": "LDS_Block_Size", "PID": "Process_Id",
    "Scratch_Per_Workitem": "Scratch_Size", "Arch_VGPR": "VGPR_Count", "Accum_VGPR": "Accum_VGPR_Count",
    "SGPR": "SGPR_Count",
}  # fmt: skip
OLD_SYSINFO: Row = {
    "workload_name": "synthetic", "gpu_soc": "gfx90a", "numSE": 8, "numCU": 110, "numSIMD": 4, "waveSize": 64,
    "maxWavesPerCU": 32, "sclk": 1700, "mclk": 1600, "L2Banks": 32, "name": "mi200", "numSQC": 56,
}  # fmt: skip
AGENT: Row = {
    "Logical_Node_Id": 2, "Agent_Type": "GPU", "Name": "gfx942", "Product_Name": "synthetic", "Device_Id": 0x74A5,
    "Cu_Count": 304, "Simd_Per_Cu": 4, "Num_Shader_Banks": 32, "Wave_Front_Size": 64, "Max_Waves_Per_Cu": 32,
    "Max_Engine_Clk_Fcompute": 2100, "Num_Xcc": 8,
}  # fmt: skip
AGENTS: list[Row] = [{**dict.fromkeys(AGENT, 0), "Agent_Type": "CPU", "Name": "synthetic CPU"}, AGENT]
AGENTS.append({**AGENT, "Logical_Node_Id": 3})


def write(path: Path, rows: Sequence[Row], columns: Iterable[str] = (), names: dict[str, str] | None = None) -> None:
    """Write `columns` (default: all) of `rows` under their `names`."""
    columns = list(columns) or list(rows[0])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow((names or {}).get(column, column) for column in columns)
    writer.writerows([row[column] for column in columns] for row in rows)
    data = text.getvalue().encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def melt(rows: Sequence[Row], counters: Sequence[str], launch: Sequence[str] = LAUNCH) -> list[Row]:
    return [
        {**{column: row[column] for column in launch}, "Counter_Name": name, "Counter_Value": f"{row[name]}.0"}
        for row in rows
        for name in counters
    ]


def rerun(rows: Sequence[Row], number: int) -> list[Row]:
    """The same launches, `number` seconds later."""
    times = ("Start_Timestamp", "End_Timestamp")
    return [{**row, **{column: int(row[column]) + number * 10**9 for column in times}} for row in rows]


def write_profile(folder: Path, kernels: Sequence[Kernel], seed: int) -> None:
    """A joined file with side files, as rocprof-compute of ROCm 6 leaves them."""
    rows = launches([FILL, *list(kernels) * 8], random.Random(seed))
    totals = [f"{level}_ACCUM" for level in LEVELS]
    write(folder / "sysinfo.csv", [SYSINFO])
    leftovers = [{**row, "wave_size": 64, "obj": "0x1000", "wave_size_1": 64, "obj_1": "0x2000"} for row in rows]
    write(folder / "pmc_perf.csv", leftovers, [column for column in leftovers[0] if column not in LEVELS + totals])
    for level, total in zip(LEVELS, totals, strict=True):
        write(folder / f"{level}.csv", rows, [*LAUNCH, level, total], {total: ACCUMULATOR})


def write_layouts(root: Path) -> None:
    """Five launches, the same in every layout."""
    rows = launches([GEMM, AXPY, GEMM, AXPY, GEMM], random.Random(3))
    runs = [rerun(rows, number) for number in range(len(PASSES))]
    long = [melt(run, counters) for run, counters in zip(runs, PASSES, strict=True)]
    old = [column for column in LAUNCH if column != "Accum_VGPR"]

    def described(name: str, sysinfo: Row = SYSINFO) -> Path:
        write(root / name / "sysinfo.csv", [sysinfo])
        return root / name

    joined = {"SQ_LEVEL_WAVES_ACCUM": f"{ACCUMULATOR}_2", "Copy": "SQ_WAVES_2"}
    copies = [{**row, "Copy": 1} for row in rows]
    write(described("joined") / "pmc_perf.csv", copies, [*LAUNCH, *COUNTERS, "Copy"], joined)
    write(described("stacked") / "pmc_perf.csv", [row for table in long for row in table])
    write(described("stacked-gzip") / "pmc_perf.csv.gz", [row for table in long for row in table])
    write(described("wide-no-ids") / "pmc_perf.csv", rows, LAUNCH[1:] + COUNTERS)
    write(described("long-no-ids") / "pmc_perf.csv", melt(rows, COUNTERS, LAUNCH[1:]))
    write(described("omniperf1", OLD_SYSINFO) / "pmc_perf.csv", rows, old + PASSES[0] + PASSES[1], OLD_NAMES)
    write(root / "omniperf1/SQ_LEVEL_WAVES.csv", runs[2], old + PASSES[2], OLD_NAMES)
    write(root / "rocprof-v1/results.csv", rows, old + COUNTERS, OLD_NAMES)
    write(root / "rocprof-v2/results_run.csv", rows, LAUNCH + COUNTERS, V2_NAMES)
    for number, counters in enumerate(PASSES):
        write(described("unjoined") / f"pmc_perf_{number}.csv", runs[number], LAUNCH + counters)
        write(described("results") / f"results_pmc_perf_{number}.csv", long[number])
        write(described("results-gzip") / f"results_pmc_perf_{number}.csv.gz", long[number])
        for name, processes in (("rocprofv3/pmc", 1), ("rocprofv3-two-processes/pass", 2)):
            for pid in range(100 * (number + 1), 100 * (number + 1) + processes):
                of_rank = [{**row, "PID": pid, "GPU_ID": f"Agent {2 + pid % 100}"} for row in runs[number]]
                folder = root / f"{name}_{number + 1}/node"
                write(
                    folder / f"{pid}_counter_collection.csv", melt(of_rank, counters, [*LAUNCH, "PID"]), names=V3_NAMES
                )
                write(folder / f"{pid}_agent_info.csv", AGENTS)


def write_trace(path: Path, rows: Sequence[Row]) -> None:
    axes = {"Grid_Size": "Grid_Size_X", "Workgroup_Size": "Workgroup_Size_X"}
    write(path, [{"Kind": "KERNEL_DISPATCH", **row} for row in rows], ["Kind", *LAUNCH], V3_NAMES | axes)


def write_split_layouts(root: Path) -> None:
    """The launches of `write_layouts` in databases, and with their times in a file of their own."""
    rows = launches([GEMM, AXPY, GEMM, AXPY, GEMM], random.Random(3))
    for old in root.glob("rocpd*/**/*.db"):
        old.unlink()
    for number, counters in enumerate(PASSES):
        pid = 100 * (number + 1)
        add_process(root / f"rocpd/pass_{number + 1}/node/{pid}_results.db", pid, rerun(rows, number), counters, AGENTS)
    converted: list[Row] = []
    for rank in (0, 1):
        of_rank = [{**row, "GPU_ID": 2 + rank, "PID": 100 + rank, "Guid": f"0000-000{rank}"} for row in rows]
        add_process(root / "rocpd-merged/merged.db", 100 + rank, of_rank, COUNTERS, AGENTS)
        converted += melt(of_rank, COUNTERS, ["Guid", *LAUNCH, "PID"])
    write(root / "rocpd-convert/out_counter_collection_trace.csv", converted, names=V3_NAMES)
    agents = [{"Guid": f"0000-000{rank}", **agent} for rank in (0, 1) for agent in AGENTS]
    write(root / "rocpd-convert/out_agent_info.csv", agents)

    write(root / "rocprofv3-traced/100_counter_collection.csv", melt(rows, COUNTERS, LAUNCH[:-2]), names=V3_NAMES)
    write_trace(root / "rocprofv3-traced/100_kernel_trace.csv", rows)
    old_launch = [column for column in LAUNCH if column != "Accum_VGPR"]
    write(root / "rocprof-v1-two-files/counters.csv", rows, old_launch[:-2] + COUNTERS, OLD_NAMES)
    write(root / "rocprof-v1-two-files/results.csv", rows, old_launch, OLD_NAMES)


def write_multiplexed(folder: Path, policy: str, group_of: Callable[[Row], object]) -> None:
    half = replace(AXPY, workgroups=AXPY.workgroups // 2, nanoseconds=AXPY.nanoseconds // 2)
    launched: dict[object, int] = {}
    table = []
    for row in launches([GEMM, *[AXPY, half] * 3, AXPY], random.Random(4)):
        position = launched[group_of(row)] = launched.get(group_of(row), -1) + 1
        table += melt([row], PASSES[position % len(PASSES)])
    write(folder / "sysinfo.csv", [SYSINFO])
    write(folder / "results_pmc_perf_0.csv", table)
    (folder / "profiling_config.yaml").write_text(f"# Synthetic.\niteration_multiplexing: {policy}\n")


def main() -> None:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent / "fixtures"
    write_profile(root / "mi325x", [GEMM, SOFTMAX, AXPY], seed=1)
    # A GEMM that has lost its tile order: it misses L2 more and waits longer.
    unswizzled = replace(GEMM, l2_hit_rate=0.66, nanoseconds=round(GEMM.nanoseconds * 1.14))
    write_profile(root / "mi325x-regressed", [unswizzled, SOFTMAX, AXPY], seed=2)
    write(root / "validation/sysinfo.csv", [SYSINFO])
    write(root / "validation/pmc_perf.csv", launches([COPY, GEMM] * 2, random.Random(6)))
    write_layouts(root / "layouts")
    write_split_layouts(root / "layouts")
    for name, gemm, seed in (("kernel-trace", GEMM, 5), ("kernel-trace-regressed", unswizzled, 7)):
        traced = launches([FILL, *[gemm, SOFTMAX, AXPY] * 8], random.Random(seed))
        write_trace(root / name / "100_kernel_trace.csv", traced)
        write(root / name / "100_agent_info.csv", AGENTS)
        (database := root / f"rocpd/{name}.db").unlink(missing_ok=True)
        add_process(database, 100, traced, [], AGENTS)
    synthetic_torch.write_trace(root / "torch/trace.json", synthetic_torch.training_events())
    # A retuned GEMM, which has a new name and is slower, and a host that keeps the GPU waiting.
    matmul, softmax, *others = synthetic_torch.STEP
    retuned = [replace(matmul, kernel="Cijk_demo_MT192x256", microseconds=550), replace(softmax, gap=320)]
    synthetic_torch.write_trace(root / "torch-regressed/trace.json", synthetic_torch.training_events(retuned + others))
    # The slower server has another mix of batches, and its GPU waits longer in each step that decodes.
    for name, batches, gap in (
        ("server", [0] * 3 + [32] * 20 + [8] * 10, 20),
        ("server-regressed", [0] * 4 + [32] * 16 + [8] * 12, 90),
    ):
        synthetic_torch.write_trace(root / name / "rank0.pt.trace.json", synthetic_torch.server_events(batches, gap))
    cases = {f"rmsnorm N={1024 << size}": 4000 << size for size in range(4)} | {
        "gemm M=64": 30_000,
        "gemm M=4096": 900_000,
    }
    write_suite(root / "suite", cases, calls=10, seed=8)
    retimed = {"rmsnorm N=1024": 6000, "rmsnorm N=4096": 18_400, "gemm M=64": 21_000, "softmax N=4096": 12_000}
    write_suite(root / "suite-regressed", cases | retimed, calls=12, seed=9)
    write_multiplexed(root / "multiplexed/kernel", "kernel", lambda row: row["Kernel_Name"])
    by_size = "kernel_launch_params"
    write_multiplexed(root / "multiplexed" / by_size, by_size, lambda row: (row["Kernel_Name"], row["Grid_Size"]))


if __name__ == "__main__":
    main()
