#!/usr/bin/env python3
"""What a user of Polars, DuckDB, sqlite3 or orjson would write in place of pmcdump.

Usage: scripts/benchmark_peers.py PEER WORKLOAD OUTPUT.csv

Each peer imports its own library, so that none is timed with another's start-up.
"""

import sys
from pathlib import Path

LAUNCH = ["Dispatch_ID", "GPU_ID", "Kernel_Name", "Grid_Size"]
SERVED = ["GRBM_GUI_ACTIVE", "SQ_WAVES", "TCC_HIT_sum", "TCC_MISS_sum"]
SERVED_LAUNCH = [
    *("Agent_Id", "Kernel_Name", "Grid_Size", "Workgroup_Size", "LDS_Block_Size", "Scratch_Size", "VGPR_Count"),
    *("Accum_VGPR_Count", "SGPR_Count", "Start_Timestamp", "End_Timestamp"),
]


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


def polars_serving(workload: Path, output: Path) -> None:
    """With so few counters, a filtered sum for each beats a pivot."""
    import polars

    samples = polars.scan_csv(next(workload.glob("*_counter_collection.csv")))
    sums = {name: polars.when(polars.col("Counter_Name") == name).then("Counter_Value").sum() for name in SERVED}
    launches = samples.group_by("Dispatch_Id").agg(*(polars.first(column) for column in SERVED_LAUNCH), **sums)
    launches.sort("Dispatch_Id").collect(engine="streaming").write_csv(output)


def polars_by_kernel(workload: Path, output: Path) -> None:
    import polars

    samples = polars.scan_csv(next(workload.glob("*_counter_collection.csv")))
    total = {name: polars.col("Counter_Value").filter(polars.col("Counter_Name") == name).sum() for name in SERVED}
    kernels = samples.group_by("Kernel_Name").agg(
        hit_rate=100 * total["TCC_HIT_sum"] / (total["TCC_HIT_sum"] + total["TCC_MISS_sum"]),
        nanoseconds=(polars.col("End_Timestamp") - polars.col("Start_Timestamp")).mean(),
    )
    kernels.collect(engine="streaming").write_csv(output)


def sqlite3_group_by(workload: Path, output: Path) -> None:
    import csv
    import sqlite3

    database = sqlite3.connect(next(workload.glob("*.db")))
    (dispatches,) = database.execute("SELECT name FROM sqlite_schema WHERE name LIKE 'rocpd_kernel_d%'").fetchone()
    suffix = dispatches.removeprefix("rocpd_kernel_dispatch")
    counters = database.execute(f"SELECT id FROM rocpd_info_pmc{suffix}").fetchall()
    sums = ", ".join(f"sum(value) FILTER (WHERE pmc_id = {counter}) AS c{counter}" for (counter,) in counters)
    rows = database.execute(
        f"""SELECT dispatch_id, agent_id, display_name, grid_size_x, workgroup_size_x, start, end, totals.*
        FROM (SELECT event_id, {sums} FROM rocpd_pmc_event{suffix} GROUP BY event_id) totals
        JOIN {dispatches} USING (event_id) JOIN rocpd_info_kernel_symbol{suffix} symbol ON symbol.id = kernel_id"""
    )
    with output.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def orjson_kernels(workload: Path, output: Path) -> None:
    import csv

    import orjson

    events = orjson.loads((workload / "trace.json").read_bytes())["traceEvents"]
    kernels = (event for event in events if event.get("cat") == "kernel")
    with output.open("w", newline="") as file:
        csv.writer(file).writerows([each["name"], each["ts"], each["dur"], *each["args"].values()] for each in kernels)


PEERS = {
    peer.__name__.replace("_", "-"): peer
    for peer in (
        polars_long,
        polars_wide,
        duckdb_long,
        polars_serving,
        polars_by_kernel,
        sqlite3_group_by,
        orjson_kernels,
    )
}

if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in PEERS:
        sys.exit(__doc__)
    PEERS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
