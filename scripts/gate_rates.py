#!/usr/bin/env python3
"""Count the gate's verdicts on pairs of runs of unchanged programs, and with a slowdown injected.

Each pair is judged in both directions by `max_rise: 5%` on every kernel's duration. Then each kernel with at
least 1% of the time is made 10% slower in turn. Exits 1 if an unchanged pair does not pass, or a slowdown does.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

Table = list[dict[str, str]]
COLUMNS = ["Kernel_Name", "GPU_ID", "Grid_Size", "Workgroup_Size", "Start_Timestamp", "End_Timestamp"]
RULES = "rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]"


def duration(row: dict[str, str]) -> float:
    return float(row["End_Timestamp"]) - float(row["Start_Timestamp"])


def launches(binary: str, workload: Path, folder: Path) -> Table:
    options = ["-q", "--dump-values", "counter", "--name", "run", "-o", str(folder)]
    subprocess.run([binary, "-p", str(workload), *options], check=True)
    with (folder / "run_counters.csv").open(newline="") as file:
        return [{column: row[column] for column in COLUMNS} for row in csv.DictReader(file)]


def slowed(rows: Table, kernel: str) -> Table:
    return [
        {**row, "Start_Timestamp": "1", "End_Timestamp": str(1 + round(1.1 * duration(row)))}
        if row["Kernel_Name"] == kernel
        else row
        for row in rows
    ]


def verdicts(binary: str, before: Table, now: Table, folder: Path) -> dict[str, str]:
    """By kernel."""
    for name, rows in (("before", before), ("now", now)):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            writer.writerows(rows)
    (folder / "rules.yaml").write_text(RULES)
    command = [binary, "check", "now.csv", "--baseline", "before.csv", "--rules", "rules.yaml", "--json"]
    report = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=False).stdout)
    return {line["kernel"]: "waived" if line["waived"] else line["verdict"] for line in report["results"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN RUN", help="workloads, two for each program")
    parser.add_argument("--changed", action="append", default=[], help="part of the name of a kernel that did change")
    arguments = parser.parse_args()
    binary, is_right = str(arguments.binary.resolve()), True
    print("| Pair | Lines | Pass | Waived | Unjudged | Fail | Slowdowns | Fail | Unjudged | Pass |")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for paths in zip(arguments.runs[::2], arguments.runs[1::2], strict=True):
            runs = [launches(binary, path, folder) for path in paths]
            runs = [
                [row for row in run if not any(part in row["Kernel_Name"] for part in arguments.changed)]
                for run in runs
            ]
            same: Counter[str] = Counter()
            slower: Counter[str] = Counter()
            for before, now in (runs, runs[::-1]):
                same.update(verdicts(binary, before, now, folder).values())
                total = sum(map(duration, now))
                for kernel in {row["Kernel_Name"] for row in now}:
                    if sum(duration(row) for row in now if row["Kernel_Name"] == kernel) >= total / 100:
                        slower[verdicts(binary, before, slowed(now, kernel), folder)[kernel]] += 1
            missed = slower["pass"] + slower["waived"]
            cells = [same.total(), *(same[word] for word in ("pass", "waived", "unjudged", "fail"))]
            cells += [slower.total(), slower["fail"], slower["unjudged"], missed]
            print(f"| {paths[0].name} | {' | '.join(map(str, cells))} |")
            is_right &= same["unjudged"] + same["fail"] + missed == 0
    sys.exit(not is_right)


if __name__ == "__main__":
    main()
