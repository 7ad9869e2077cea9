#!/usr/bin/env python3
"""Write a synthetic workload in the shape of a model server: very many launches with few counters, on eight GPUs.

Its values are seeded noise, good only for timing. A million launches take about 1 GB for each pass.
"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from make_fixtures import AGENT, write
from synthetic_gpu import Row
from synthetic_rocpd import add_process

COUNTERS = ["GRBM_GUI_ACTIVE", "SQ_WAVES", "TCC_HIT_sum", "TCC_MISS_sum"]
GPUS = range(2, 10)
KERNELS, SETS = 48, 14
HEADER = (
    "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,Kernel_Name,Workgroup_Size,"
    "LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count,Counter_Name,Counter_Value,"
    "Start_Timestamp,End_Timestamp"
)


@dataclass(frozen=True)
class Serving:
    launches: int = 1_000_000
    passes: int = 1
    varies_grids: bool = False
    is_multiplexed: bool = False
    is_rocpd: bool = False


def kernel_name(kernel: int) -> str:
    """From 40 to 240 characters, as those of PyTorch."""
    arguments = ", ".join(f"demo::Functor{kernel}<demo::BFloat16, {depth}>" for depth in range(kernel % 7))
    return f"void demo::step_{kernel}<{arguments}>(int, float const*)"


def launches(shape: Serving, run: int) -> Iterator[Row]:
    rng, grids = random.Random(run), random.Random(0)
    names = [kernel_name(kernel) for kernel in range(KERNELS)]
    start = 12_000_000_000_000_001 + run * 10**12
    for number in range(1, shape.launches + 1):
        kernel = number // len(GPUS) % KERNELS
        nanoseconds = round(3000 * 1.2**kernel * (0.97 + 0.06 * rng.random()))
        yield {
            "Dispatch_ID": number,
            "GPU_ID": GPUS[number % len(GPUS)],
            "Kernel_ID": kernel,
            "Kernel_Name": names[kernel],
            "Grid_Size": 256 * (grids.randrange(1, 1 << 16) if shape.varies_grids else 1024 + kernel),
            "Workgroup_Size": 256,
            "LDS_Per_Workgroup": 0,
            "Scratch_Per_Workitem": 0,
            "Arch_VGPR": 12,
            "Accum_VGPR": 0,
            "SGPR": 32,
            "Start_Timestamp": start,
            "End_Timestamp": start + nanoseconds,
            **{name: int(nanoseconds * (8 + 8 * rng.random())) for name in COUNTERS},
        }
        start += nanoseconds // len(GPUS) + 1000


def write_pass(path: Path, shape: Serving, run: int) -> None:
    sets = [COUNTERS, *([f"SQ_EVENT_{each}x{slot}" for slot in range(4)] for each in range(1, SETS))]
    with path.open("w") as file:
        file.write(HEADER + "\n")
        for number, row in enumerate(launches(shape, run), 1):
            before = (
                f'{number},{number},"Agent {row["GPU_ID"]}",1,{100 + run},{100 + run},{row["Grid_Size"]},'
                f'{row["Kernel_ID"]},"{row["Kernel_Name"]}",256,0,0,12,0,32'
            )
            after = f"{row['Start_Timestamp']},{row['End_Timestamp']}"
            names = sets[number // len(GPUS) // KERNELS % SETS if shape.is_multiplexed else run]
            pairs = zip(names, COUNTERS, strict=True)
            file.writelines(f'{before},"{name}",{row[source]}.000000,{after}\n' for name, source in pairs)


def write_serving(folder: Path, shape: Serving) -> None:
    agents = [{**AGENT, "Logical_Node_Id": gpu} for gpu in GPUS]
    if shape.is_rocpd:
        add_process(folder / "100_results.db", 100, launches(shape, 0), COUNTERS, agents, page_size=4096)
        return
    for run in range(shape.passes):
        pass_folder = folder / f"pass_{run + 1}" if shape.passes > 1 else folder
        write(pass_folder / f"{100 + run}_agent_info.csv", agents)
        write_pass(pass_folder / f"{100 + run}_counter_collection.csv", shape, run)
    if shape.is_multiplexed:
        (folder / "profiling_config.yaml").write_text("iteration_multiplexing: kernel\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--launches", type=int, default=Serving.launches)
    parser.add_argument("--passes", type=int, default=Serving.passes)
    for flag in ("--varied-grids", "--multiplexed", "--rocpd"):
        parser.add_argument(flag, action="store_true")
    args = parser.parse_args()
    write_serving(args.folder, Serving(args.launches, args.passes, args.varied_grids, args.multiplexed, args.rocpd))


if __name__ == "__main__":
    main()
