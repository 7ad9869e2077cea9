#!/usr/bin/env python3
"""Measure what multiplexing costs in accuracy, on a workload that was profiled in full.

Each dispatch keeps one of the counter sets in the workload's perfmon/ folder, round robin per kernel.
The speed-of-light metrics of the result are compared with the fully measured ones.
"""

import argparse
import csv
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

Table = list[dict[str, str]]


def read(path: Path) -> Table:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def counter_sets(perfmon: Path) -> list[set[str]]:
    sets = []
    for path in sorted(perfmon.glob("*.txt")):
        names = {name for line in path.read_text().splitlines() if line.startswith("pmc:") for name in line.split()[1:]}
        sets.append({f"{path.stem}_ACCUM" if name == "SQ_ACCUM_PREV_HIRES" else name for name in names})
    return [names for names in sets if names]


def mask(rows: Table, sets: list[set[str]]) -> Table:
    counters = set().union(*sets)
    launches: Counter[str] = Counter()
    masked = []
    for row in rows:
        kept = sets[launches[row["Kernel_Name"]] % len(sets)]
        launches[row["Kernel_Name"]] += 1
        masked.append({name: value if name in kept or name not in counters else "" for name, value in row.items()})
    return masked


def errors(full: Table, imputed: Table, kernel: str) -> list[tuple[float, str]]:
    """In percent, smallest first, for the values that are not 0."""
    pairs = zip(full, imputed, strict=True)
    return sorted(
        (100 * abs(float(other["Avg"] or "inf") / float(row["Avg"]) - 1), row["Metric"])
        for row, other in pairs
        if row["Kernel_Name"] == kernel and float(row["Avg"] or 0)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--config-dir", default="builtin")
    parser.add_argument("--kernels", type=int, default=2, help="how many, by total time")
    parser.add_argument("--binary", default=Path(__file__).resolve().parent.parent / "target/release/pmcdump")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def dump(workload: Path, kind: str, *options: str) -> Table:
            naming = ["-p", str(workload), "-o", folder, "--name", "run", "--config-dir", args.config_dir]
            subprocess.run([args.binary, "-q", "-b", "2.1", *naming, *options], check=True)
            return read(scratch / f"run_{kind}.csv")

        sets = counter_sets(args.workload / "perfmon")
        rows = mask(dump(args.workload, "counters"), sets)
        kernels = read(scratch / "run_kernel_info.csv")[: args.kernels]
        masked = scratch / "masked"
        masked.mkdir()
        shutil.copyfile(args.workload / "sysinfo.csv", masked / "sysinfo.csv")
        with (masked / "pmc_perf.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)

        print(f"{len(sets)} counter sets\n")
        print("| Kernel | Values per | Values | Median error | 95th percentile | Largest |\n|---|---|--:|--:|--:|---|")
        for grouping in ("kernel", "dispatch"):
            full = dump(args.workload, "metrics", "--group-by", grouping)
            imputed = dump(masked, "metrics", "--group-by", grouping, "--iteration-multiplexing", "kernel")
            for kernel in kernels:
                found = errors(full, imputed, kernel["Kernel_Name"])
                sizes = [size for size, _ in found]
                high = statistics.quantiles(sizes, n=20, method="inclusive")[-1]
                print(
                    f"| `{kernel['Short_Name'][:14]}`, {kernel['Count']} launches | {grouping} | {len(found)} "
                    f"| {statistics.median(sizes):.2f}% | {high:.1f}% | {found[-1][0]:.1f}% ({found[-1][1]}) |"
                )


if __name__ == "__main__":
    main()
