#!/usr/bin/env python3
"""Hand 30 synthetic builds to Apache Otava, and check that it names the one at which a kernel got 6% slower.

Usage: scripts/check_otava.py PMCDUMP. Needs `pip install apache-otava`.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

OTAVA_INPUT = Path(__file__).resolve().parent.parent / "examples/otava_input.py"
BUILDS, FIRST_SLOW_BUILD, STEP = 30, 19, 1.06
NANOSECONDS = {"gemm": 200_000, "softmax": 50_000, "axpy": 55_000}
# Standard deviations: of a kernel's speed from build to build, and of its dispatches within a build.
BUILD_NOISE, DISPATCH_NOISE = 0.01, 0.02


def trace(build: int, rng: random.Random) -> str:
    lines, clock = ["Kernel_Name,Start_Timestamp,End_Timestamp"], 10**12
    for kernel, nanoseconds in NANOSECONDS.items():
        usual = (
            nanoseconds * rng.gauss(1, BUILD_NOISE) * (STEP if kernel == "gemm" and build >= FIRST_SLOW_BUILD else 1)
        )
        for _ in range(20):
            end = clock + round(usual * rng.gauss(1, DISPATCH_NOISE))
            lines.append(f"{kernel},{clock},{end}")
            clock = end + 1003
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pmcdump", type=Path)
    parser.add_argument("--seed", type=int, default=942)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path) -> str:
            return subprocess.check_output(command, cwd=folder, text=True)

        for build in range(1, BUILDS + 1):
            Path(folder, "run.csv").write_text(trace(build, rng))
            # Otava looks at the last year only.
            time = datetime.now().astimezone() - timedelta(days=BUILDS + 1 - build)
            tags = ["--tag", f"time={time.isoformat(timespec='seconds')}", "--tag", f"commit=build-{build}"]
            dump = ["-q", "-p", "run.csv", "-o", "history", "--name", str(build), "--dump-values", "kernel"]
            run(options.pmcdump.resolve(), *dump, *tags)
        run(sys.executable, OTAVA_INPUT, "history")
        analyze = ["otava", "analyze", "gpu-time", "--config-file", "otava.yaml", "--magnitude", "0.02"]
        points = json.loads(run(*analyze, "--output", "json"))["gpu-time"]
    found = sorted((point["attributes"]["commit"], change["metric"]) for point in points for change in point["changes"])
    expected = [(f"build-{FIRST_SLOW_BUILD}", series) for series in ("gemm_kernel_us", "total_us")]
    if found != expected:
        sys.exit(f"error: Otava found {found}, and not {expected}")
    print(f"ok: of {BUILDS} builds, Otava names only build {FIRST_SLOW_BUILD}, for gemm and the total")


if __name__ == "__main__":
    main()
