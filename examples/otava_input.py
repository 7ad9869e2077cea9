#!/usr/bin/env python3
"""Turn a folder of pmcdump's kernel info, tagged with `time` and `commit`, into otava.csv and otava.yaml.

Apache Otava takes a row for each build and a column for each series, without gaps. The series are the total GPU time
and each kernel that every build has and that ever took 1% of the time. Kernels of one short name are added up.
"""

import argparse
import csv
import json
import re
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

TOTAL = "total_us"


class Build(NamedTuple):
    time: datetime
    commit: str
    microseconds: dict[str, float]


def read_build(path: Path) -> Build:
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    microseconds: defaultdict[str, float] = defaultdict(float)
    try:
        for row in rows:
            # The median keeps one slow warm-up dispatch from moving the series.
            taken = float(row["Median(ns)"]) * int(row["Count"]) / 1000
            # Otava expands variables in its config, so a name keeps only plain characters.
            microseconds[re.sub(r"\W", "_", row["Short_Name"]) + "_kernel_us"] += taken
            microseconds[TOTAL] += taken
        return Build(datetime.fromisoformat(rows[0]["time"]).astimezone(), rows[0]["commit"], microseconds)
    except (IndexError, KeyError, ValueError) as error:
        sys.exit(f"error: {path}: {error!r}; dump a run that has times, with --tag time=ISO_DATE --tag commit=SHA")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    builds = sorted(map(read_build, folder.glob("*_kernel_info.csv")), key=lambda build: build.time)
    if not builds:
        sys.exit(f"error: {folder} has no *_kernel_info.csv; name the folder that pmcdump -o wrote to")
    times = [build.microseconds for build in builds]
    common = [name for name in times[-1] if all(name in of_build for of_build in times)]
    series = sorted(name for name in common if any(of_build[name] >= of_build[TOTAL] / 100 for of_build in times))

    with open("otava.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["time", "commit", *series])
        for build in builds:
            writer.writerow(
                [build.time.isoformat(), build.commit, *(f"{build.microseconds[name]:.3f}" for name in series)]
            )
    lower_is_better = {name: {"direction": -1} for name in series}
    test = {"type": "csv", "file": "otava.csv", "attributes": ["commit"], "metrics": lower_is_better}
    Path("otava.yaml").write_text(json.dumps({"tests": {"gpu-time": test}}, indent=2) + "\n")


if __name__ == "__main__":
    main()
