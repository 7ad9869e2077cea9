#!/usr/bin/env python3
"""Write a large synthetic MI325X workload. Its values are seeded noise, good only for timing."""

import argparse
import gzip
import random
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from synthetic_gpu import GEMM, SYSINFO, counters

LAUNCH = (
    "GPU_ID,Dispatch_ID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,Scratch_Per_Workitem,"
    "Arch_VGPR,Accum_VGPR,SGPR,Kernel_Name,Start_Timestamp,End_Timestamp"
)
PER_CHANNEL = [
    *("HIT", "MISS", "REQ", "READ", "WRITE", "ATOMIC", "BUBBLE", "EA0_RDREQ", "EA0_WRREQ", "EA0_ATOMIC"),
    *("EA0_RDREQ_LEVEL", "EA0_WRREQ_LEVEL", "EA0_ATOMIC_LEVEL", "TOO_MANY_EA_WRREQS_STALL"),
]
CHANNELS, PASSES, COUNTERS = 128, 12, 2000
# Rows are drawn from this many ready ones, which keeps the generator quick.
VARIANTS = 61


@dataclass(frozen=True)
class Shape:
    layout: str = "long"
    dispatches: int = 2000
    kernels: int = 16
    gzipped: bool = False


def counter_passes(rng: random.Random, wanted: list[str]) -> list[dict[str, int]]:
    """Typical values, pass by pass. The `wanted` names come before fillers."""
    typical = counters(GEMM, GEMM.nanoseconds, rng)
    typical |= {f"TCC_{name}[{channel}]": 9000 for name in PER_CHANNEL for channel in range(CHANNELS)}
    for name in [*wanted, *(f"FILLER_{number}_sum" for number in range(COUNTERS))]:
        if len(typical) < COUNTERS:
            typical.setdefault(name, 50_000)
    items = list(typical.items())
    return [dict(items[start::PASSES]) for start in range(PASSES)]


def write_workload(folder: Path, shape: Shape, wanted: list[str]) -> None:
    rng = random.Random(1)
    passes = counter_passes(rng, wanted)
    noisy = [
        [
            {name: round((value + 40) * rng.uniform(0.7, 1.3)) for name, value in typical.items()}
            for _ in range(VARIANTS)
        ]
        for typical in passes
    ]

    def launch(dispatch: int, run: int) -> str:
        kernel = dispatch % shape.kernels
        arguments = f"demo::ops::Functor{kernel}<float, float, float>, std::array<char*, 3ul>"
        name = f"void demo::elementwise<4, {arguments} >(int, {arguments})"
        start = 12_000_000_000_000_001 + run * 10**12 + dispatch * 10**5
        return f'2,{dispatch},1048576,256,0,0,12,4,32,"{name}",{start},{start + rng.randrange(6000, 9000)},'

    def create(name: str) -> TextIO:
        if shape.gzipped:
            return gzip.open(folder / f"{name}.gz", "wt", compresslevel=1, newline="")
        return open(folder / name, "w", newline="")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sysinfo.csv").write_text(f"{','.join(SYSINFO)}\n{','.join(map(str, SYSINFO.values()))}\n")
    if shape.layout == "wide":
        cells = [[",".join(f"{value}.0" for value in row.values()) for row in rows] for rows in noisy]
        with create("pmc_perf.csv") as file:
            file.write(f"{LAUNCH},{','.join(name for typical in passes for name in typical)}\n")
            for dispatch in range(shape.dispatches):
                file.write(launch(dispatch, 0) + ",".join(map(rng.choice, cells)) + "\n")
        return

    tails = [[[f"{name},{value}.0\n" for name, value in row.items()] for row in rows] for rows in noisy]
    is_multiplexed = shape.layout == "multiplexed"
    if is_multiplexed:
        (folder / "profiling_config.yaml").write_text("iteration_multiplexing: kernel\n")
    for run in range(1 if is_multiplexed else PASSES):
        with create(f"results_pmc_perf_{run}.csv") as file:
            file.write(f"{LAUNCH},Counter_Name,Counter_Value\n")
            for dispatch in range(shape.dispatches):
                counter_set = dispatch // shape.kernels % PASSES if is_multiplexed else run
                prefix = launch(dispatch, run)
                file.write(prefix + prefix.join(rng.choice(tails[counter_set])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--layout", choices=["long", "wide", "multiplexed"], default=Shape.layout)
    parser.add_argument("--dispatches", type=int, default=Shape.dispatches)
    parser.add_argument("--kernels", type=int, default=Shape.kernels)
    parser.add_argument("--gzip", action="store_true")
    args = parser.parse_args()
    write_workload(args.folder, Shape(args.layout, args.dispatches, args.kernels, args.gzip), [])


if __name__ == "__main__":
    main()
