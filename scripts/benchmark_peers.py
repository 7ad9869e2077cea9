#!/usr/bin/env python3
"""The counters table as a user of Polars or DuckDB would make it. Needs polars, numpy and duckdb.

Usage: scripts/benchmark_peers.py polars-long|polars-wide|duckdb-long WORKLOAD OUTPUT.csv

Each peer imports its own library, so that none is timed with another's start-up.
"""

import sys
from pathlib import Path

LAUNCH = ["Dispatch_ID", "GPU_ID", "Kernel_Name", "Grid_Size"]


def long_files(workload: Path) -> list[str]:
    return [str(path) for path in sorted(workload.glob("results_*.csv*")) or workload.glob("pmc_perf.csv*")]


def polars_long(workload: Path, output: Path) -> None:
    """Fills a matrix by index, because Polars' own pivot is far slower with thousands of columns."""
    import numpy
    import polars

    categories = dict.fromkeys(["Kernel_Name", "Counter_Name"], polars.Categorical)
    query = polars.scan_csv(long_files(workload), schema_overrides=categories)
    table = query.select([*LAUNCH, "Counter_Name", "Counter_Value"]).collect(engine="streaming")
    launches = table.select(LAUNCH).unique(subset="Dispatch_ID").sort("Dispatch_ID")
    names = table.get_column("Counter_Name")
    distinct = names.unique()
    by_code = dict(zip(distinct.to_physical(), distinct, strict=True))
    grid = numpy.full((max(by_code) + 1, launches.height), numpy.nan)
    positions = launches.get_column("Dispatch_ID").to_numpy().searchsorted(table.get_column("Dispatch_ID").to_numpy())
    grid[names.to_physical().to_numpy(), positions] = table.get_column("Counter_Value").to_numpy()
    launches.hstack([polars.Series(name, grid[code]) for code, name in by_code.items()]).write_csv(output)


def polars_wide(workload: Path, output: Path) -> None:
    import polars

    polars.read_csv(next(workload.glob("pmc_perf.csv*"))).write_csv(output)


def duckdb_long(workload: Path, output: Path) -> None:
    import duckdb

    launch = ", ".join(LAUNCH)
    duckdb.read_csv(long_files(workload)).select(f"{launch}, Counter_Name, Counter_Value").create_view("samples")
    query = f"PIVOT samples ON Counter_Name USING any_value(Counter_Value) GROUP BY {launch} ORDER BY Dispatch_ID"
    duckdb.sql(query).write_csv(str(output))


PEERS = {"polars-long": polars_long, "polars-wide": polars_wide, "duckdb-long": duckdb_long}

if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in PEERS:
        sys.exit(__doc__)
    PEERS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
