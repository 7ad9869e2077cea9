"""A made-up benchmark suite, in the files that `rocprofv3 --kernel-trace --marker-trace` writes."""

import random
from collections.abc import Mapping
from pathlib import Path

PID = 100
KERNEL_COLUMNS = "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,Scratch_Size"
MARKER_COLUMNS = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp"


def write_suite(folder: Path, cases: Mapping[str, int], calls: int, seed: int) -> None:
    """Each case has its nanoseconds. Its range is entered for every call, after one warm-up outside it."""
    noise = random.Random(seed)
    kernels = [f"{KERNEL_COLUMNS},Workgroup_Size_X,Grid_Size_X"]
    markers = [MARKER_COLUMNS]
    now = 10**12
    for name, nanoseconds in cases.items():
        for call in range(calls + 1):
            number = len(kernels)
            end = now + 9000 + round(nanoseconds * (noise.gauss(1, 0.005) if call else 3))
            kernel = name.split()[0] + "_kernel"
            kernels.append(f'"KERNEL_DISPATCH","Agent 2",{number},"{kernel}",{number},{now + 9000},{end},0,256,77824')
            if call:
                markers.append(f'"MARKER_CORE_RANGE_API","{name}",{PID},{PID},{number},{now},{now + 5000}')
            now = end
    folder.mkdir(parents=True, exist_ok=True)
    for ending, lines in (("kernel_trace", kernels), ("marker_api_trace", markers)):
        (folder / f"{PID}_{ending}.csv").write_text("\n".join(lines) + "\n")
