#!/usr/bin/env python3
"""Time pmcdump on inputs that grow tenfold in one dimension each. Exit 1 if the time grows much faster.

Usage: scripts/benchmark_growth.py BINARY
"""

import contextlib
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmark import Bench, Command, Cost, heading, row
from synthetic_suite import write_suite
from synthetic_torch import event

LONG = "Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp"
DURATION = "formula: End_Timestamp - Start_Timestamp, max_rise: 5%"
CHECK = ["check", "w", "--baseline", "w", "--rules", "r.yaml"]
DUMP = ["-p", "w", "-o", "out"]
RUNS = 5
# A larger input also falls out of the processor's caches.
MAX_FACTOR = 15
MAX_SUITE_RATIO = 2
Case = Callable[[Path, int], list[str]]


def write(path: Path, first: str, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([first, *lines, ""]))


def launch(number: int, kernel: str = "k", counter: str = "A", pid: int = 1) -> str:
    return f"{number},2,{pid},{kernel},{counter},5,{1000 * number + 1},{1000 * number + 901}"


def processes(folder: Path, size: int) -> list[str]:
    for number, counter in enumerate("AB", 1):
        for pid in range(number * size, (number + 1) * size):
            write(folder / f"w/pmc_{number}/{pid}_counter_collection.csv", LONG, [launch(1, "k", counter, pid)])
            write(folder / f"w/pmc_{number}/{pid}_agent_info.csv", "Node_Id,Agent_Type,Name", ["2,GPU,gfx942"])
    return ["info", "w"]


def passes(folder: Path, size: int) -> list[str]:
    rows = (launch(number, counter=f"C{each}x", pid=each) for each in range(size) for number in range(10))
    write(folder / "w/pmc_perf.csv", LONG, rows)
    return [*DUMP, "--dump-values", "counter"]


def stacked_passes(folder: Path, size: int) -> list[str]:
    write(folder / "w/pmc_perf.csv", LONG, (f"1,2,1,k,C{n}x,5,{n + 1},{n + 2}" for n in range(size)))
    return ["info", "w"]


def counter_sets(folder: Path, size: int) -> list[str]:
    write(folder / "w/pmc_perf.csv", LONG, (launch(number, counter=f"C{number}x") for number in range(size)))
    return ["info", "w", "--iteration-multiplexing", "kernel"]


def kernels(folder: Path, size: int) -> list[str]:
    write(folder / "w/pmc_perf.csv", LONG, (launch(number, f"k<{number}>") for number in range(size)))
    write(folder / "r.yaml", "rules:", [f"- {{{DURATION}}}"])
    return CHECK


def mangled_names(folder: Path, size: int) -> list[str]:
    nested = "".join(f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUV")
    write(folder / "w/pmc_perf.csv", LONG, (launch(n, f"_Z6k{n:05}1PIiiE{nested}") for n in range(size)))
    return [*DUMP, "--dump-values", "kernel"]


def rules(folder: Path, size: int) -> list[str]:
    write(folder / "w/pmc_perf.csv", LONG, (launch(number, f"k{number % 100}x") for number in range(1000)))
    write(folder / "r.yaml", "rules:", (f"- {{kernel: k{number % 100}x, {DURATION}}}" for number in range(size)))
    return CHECK


def filter_items(folder: Path, size: int) -> list[str]:
    write(folder / "w/pmc_perf.csv", LONG, (launch(number) for number in range(10 * size)))
    return ["info", "w", "-d", *(str(10 * number) for number in range(size))]


def formula_terms(folder: Path, size: int) -> list[str]:
    write(folder / "w/pmc_perf.csv", LONG, (launch(number) for number in range(50_000)))
    table = f"{{id: 901, header: {{metric: M, value: Avg}}, metric: {{M: {{value: {'A+' * size}A}}}}}}"
    write(folder / "c/gfx942/p.yaml", f"Panel Config: {{id: 900, data source: [{{metric_table: {table}}}]}}", [])
    return [*DUMP, "--gpu", "MI325X", "--config-dir", "c", "--group-by", "kernel", "--dump-values", "metric"]


def nested_ranges(folder: Path, size: int) -> list[str]:
    """Each range holds a launch call and all later ranges."""

    def events(depth: int) -> list[str]:
        start, link = 10 * depth, {"correlation": depth + 1}
        return [
            event("user_annotation", f"r{depth}", 1, start, 20 * (size - depth)),
            event("cuda_runtime", "hipLaunchKernel", 1, start + 2, 4, link),
            event("kernel", "k", 0, start + 5, 5, link),
        ]

    listed = ",\n".join(each for depth in range(size) for each in events(depth))
    write(folder / "w/trace.json", '{"traceEvents": [', [listed, "]}"])
    return [*DUMP, "--dump-values", "counter"]


def suite_cases(folder: Path, size: int) -> list[str]:
    write_suite(folder / "w", {f"rmsnorm N={number}": 4000 + number for number in range(size)}, calls=100, seed=1)
    return ["check", "w", "--baseline", "w", "--suite"]


CASES: list[tuple[Case, int]] = [
    (processes, 500),
    (passes, 2000),
    (stacked_passes, 5000),
    (counter_sets, 5000),
    (kernels, 5000),
    (mangled_names, 50),
    (rules, 500),
    (filter_items, 5000),
    (formula_terms, 1000),
    (nested_ranges, 5000),
    (suite_cases, 500),
]


def measure(binary: Path, case: Case, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        bench = Bench(binary, "builtin", Path(scratch), RUNS)
        (cost,) = bench.measure([binary, *case(bench.scratch, size), "-q"])
        return cost


def suite_against_reading(binary: Path) -> float:
    """How many times as long 5,000 cases take to judge as their two runs take to read."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        bench = Bench(binary, "builtin", Path(scratch), RUNS)
        check: Command = [binary, *suite_cases(bench.scratch, 5000), "-q"]
        judged, read = bench.measure(check, [binary, "list", "w", "--gpu", "MI325X", "-q"])
        return judged.seconds / (2 * read.seconds)


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    heading("Dimension", "Size", "Cost", "Factor over a tenth")
    misses = []
    for case, size in CASES:
        name = case.__name__.replace("_", " ")
        tenth = measure(binary, case, size)
        whole = measure(binary, case, 10 * size)
        row(name, f"{10 * size:,}", whole, f"{whole.seconds / tenth.seconds:.1f}")
        if whole.seconds > MAX_FACTOR * tenth.seconds:
            misses.append(f"error: ten times the {name} take over {MAX_FACTOR} times as long")
    ratio = suite_against_reading(binary)
    print(f"\nJudging the suite takes {ratio:.1f} times as long as reading its two runs.")
    if ratio > MAX_SUITE_RATIO:
        misses.append(f"error: the suite takes over {MAX_SUITE_RATIO} times as long as reading it")
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main()
