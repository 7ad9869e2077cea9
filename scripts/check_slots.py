#!/usr/bin/env python3
"""Hold the planner's slot model to the perfmon/ folders that rocprof-compute left in real workloads.

Each recorded pass ran on a GPU, so it must fit one planned pass. And the model must not promise more than was ever
recorded: one counter more than the fullest real pass of a block has must take a second pass.

Usage: scripts/check_slots.py PMCDUMP WORKLOAD...
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

ACCUMULATOR = "SQ_ACCUM_PREV_HIRES"


def events(line: str) -> set[str]:
    """A level and its running total are recorded as two counters, which a plan names as the total alone."""
    names = [re.sub(r"_sum$|\[\d+\]$", "", name) for name in line.split()[1:]]
    totals = {f"{names[at - 1]}_ACCUM" for at, name in enumerate(names) if name == ACCUMULATOR}
    totals |= {name for name in names if name.endswith("_ACCUM")}
    return {name for name in names if name != ACCUMULATOR and f"{name}_ACCUM" not in totals} | totals


def planned_passes(pmcdump: str, counters: Iterable[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.yaml")
        rules.write_text(json.dumps({"rules": [{"formula": name, "max": 0} for name in counters]}))
        # The slots are the same on every architecture, and no counter is ruled out on this one.
        command = [pmcdump, "plan", "-q", "--arch", "gfx90a", "--config-dir", "builtin", "--rules", str(rules)]
        subprocess.run([*command, "-o", folder], check=True, stdout=subprocess.DEVNULL)
        return len(json.loads(Path(folder, "pmc.json").read_text())["jobs"])


def main() -> None:
    pmcdump, *workloads = sys.argv[1:]
    faults: list[str] = []
    fullest: Counter[str] = Counter()
    files = [file for workload in workloads for file in sorted(Path(workload).glob("perfmon/*.txt"))]
    lines = [(file, line) for file in files for line in file.read_text().splitlines() if line.startswith("pmc:")]
    passes = [(file, events(line)) for file, line in lines if events(line)]
    for file, counters in passes:
        if planned_passes(pmcdump, counters) != 1:
            faults.append(f"error: the real pass {file} does not fit")
        slots = [name for name in counters for _ in range(1 + name.endswith("_ACCUM"))]
        fullest |= Counter(name.split("_")[0].replace("SQC", "SQ") for name in slots)
    for block, most in fullest.items():
        if planned_passes(pmcdump, (f"{block}_EVENT{number}" for number in range(most + 1))) == 1:
            faults.append(f"error: no real pass has more than {most} counters of {block}, but a plan does")
    if faults or not passes:
        sys.exit("\n".join(faults) or "error: no workload has a perfmon/ folder")
    print(f"ok: {len(passes)} real passes fit, and fill these slots: {dict(fullest)}")


if __name__ == "__main__":
    main()
