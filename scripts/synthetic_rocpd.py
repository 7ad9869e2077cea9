"""Write launches into a rocpd database with the tables and columns that pmcdump reads."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from synthetic_gpu import Row

TABLES = {
    "metadata": "tag, value",
    "info_process": "pid, environment",
    "info_agent": "type, logical_index, name, product_name, extdata",
    "info_kernel_symbol": "display_name, arch_vgpr_count, accum_vgpr_count, sgpr_count",
    "info_pmc": "name",
    "event": "stack_id",
    "pmc_event": "event_id, pmc_id, value",
    "kernel_dispatch": "pid, agent_id, kernel_id, dispatch_id, queue_id, start, end, private_segment_size, "
    "group_segment_size, workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, "
    "grid_size_z, event_id",
}


def add_process(
    path: Path, pid: int, rows: Iterable[Row], counters: Sequence[str], agents: Sequence[Row], page_size: int = 1024
) -> None:
    """A counter without `_sum` gets a row for each of two hardware instances."""
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = f"_00000000_0000_7000_8000_{pid:012}"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"PRAGMA page_size = {page_size}")
        for table, columns in TABLES.items():
            database.execute(f"CREATE TABLE rocpd_{table}{suffix} (id INTEGER PRIMARY KEY, {columns})")

        def add(table: str, *values: object) -> None:
            database.execute(f"INSERT INTO rocpd_{table}{suffix} VALUES ({','.join('?' * len(values))})", values)

        add("metadata", None, "schema_version", "3")
        add("info_process", pid, pid, json.dumps({"SYNTHETIC_SECRET": "never-shown"}))
        for agent in agents:
            about = {**{key.lower(): value for key, value in agent.items()}, "mem_banks": [{"mem_clk_max": 1500}]}
            node = agent["Logical_Node_Id"]
            add("info_agent", node, agent["Agent_Type"], node, agent["Name"], agent["Product_Name"], json.dumps(about))
        for number, name in enumerate(counters):
            add("info_pmc", number, name)
        kernels: dict[object, int] = {}
        for event, row in enumerate(rows, 1):
            if (kernel := row["Kernel_Name"]) not in kernels:
                kernels[kernel] = len(kernels)
                add("info_kernel_symbol", kernels[kernel], kernel, row["Arch_VGPR"], row["Accum_VGPR"], row["SGPR"])
            add("event", event, event)
            place = (pid, row["GPU_ID"], kernels[kernel], row["Dispatch_ID"], 1)
            times = (row["Start_Timestamp"], row["End_Timestamp"])
            sizes = (row["Scratch_Per_Workitem"], row["LDS_Per_Workgroup"], row["Workgroup_Size"], 1, 1)
            add("kernel_dispatch", event, *place, *times, *sizes, row["Grid_Size"], 1, 1, event)
            for number, name in enumerate(counters):
                value = int(row[name])
                for part in [value] if name.endswith("_sum") else [value // 2, value - value // 2]:
                    add("pmc_event", None, event, number, float(part))
