#!/usr/bin/env python3
"""Time pmcdump against Polars, DuckDB, sqlite3, orjson and dd, and print Markdown tables. Exit 1 on a missed target.

Needs `cargo build --release`, `pip install polars numpy duckdb orjson`, GNU time, and 10 GB in the scratch folder.
"""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmark_serving import Serving, write_serving
from benchmark_workload import Shape, write_workload
from synthetic_torch import training_events, with_a_key_on_each_line, write_trace

SCRIPTS = Path(__file__).resolve().parent
Command = list[str | Path]
COUNTERS_ONLY = ["--dump-values", "counter"]
BY_KERNEL = ["--group-by", "kernel"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


@dataclass
class Bench:
    binary: Path
    config_dir: str
    scratch: Path
    runs: int
    misses: list[str] = field(default_factory=list)

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    @property
    def workload(self) -> Path:
        return self.scratch / "workload"

    def once(self, command: Command) -> Cost:
        # Replacing a file, or waiting for the last run's writes, would be timed too.
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        os.sync()
        report = self.scratch / "memory"
        start = time.perf_counter()
        # GNU time is small. A child of this process would start with our memory as its peak.
        subprocess.run(["time", "-f", "%M", "-o", report, *command], check=True, stdout=subprocess.DEVNULL)
        return Cost(time.perf_counter() - start, int(report.read_text()) * 1024 / 1e6)

    def measure(self, *commands: Command) -> list[Cost]:
        """The median time and the highest peak memory of each. They take turns, so that a busy spell hits all alike."""
        self.once(commands[0])
        rounds = [[self.once(command) for command in commands] for _ in range(self.runs)]
        return [
            Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
            for costs in zip(*rounds, strict=True)
        ]

    def ours(self, *args: str | Path) -> Command:
        return [self.binary, *args, "-q", "--config-dir", self.config_dir]

    def dump(self, options: list[str]) -> Command:
        return self.ours("-p", self.workload, "-o", self.out, "--name", "run", *options)

    def generate(self, shape: Shape | Serving) -> None:
        """It replaces the last workload. Those with many counters have the ones that the configs use."""
        shutil.rmtree(self.workload, ignore_errors=True)
        if isinstance(shape, Serving):
            write_serving(self.workload, shape)
        else:
            wanted = subprocess.check_output(self.ours("list", "--arch", "gfx942", "--counters"), text=True)
            write_workload(self.workload, shape, wanted.split())

    def require(self, job: str, target: str, holds: bool) -> None:
        if not holds:
            self.misses.append(f"error: {job} misses its target of {target}")

    def against_peer(self, peer: str, jobs: list[tuple[str, Command, float]]) -> None:
        """Each job has the least number of times that it should be faster."""
        theirs: Command = [sys.executable, SCRIPTS / "benchmark_peers.py", peer, self.workload, self.out / "peer.csv"]
        *costs, peer_cost = self.measure(*(command for _, command, _ in jobs), theirs)
        for (job, _, target), cost in zip(jobs, costs, strict=True):
            ratio = peer_cost.seconds / cost.seconds
            row(job, cost, f"{peer}: {peer_cost}", f"{ratio:.1f}x as fast")
            self.require(job, f"{target}x as fast", ratio >= target)

    def against_floor(self, job: str, cost: Cost, floor: str, seconds: float, target: float) -> None:
        row(job, cost, f"{floor}: {seconds:.2f} s", f"{cost.seconds / seconds:.1f}x as long")
        self.require(job, f"{target}x as long", cost.seconds <= target * seconds)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def many_dispatches(bench: Bench) -> None:
    heading("A million dispatches of 4 counters", "pmcdump", "Compared with", "Ratio")
    bench.generate(Serving())
    rules, run = bench.scratch / "rules.yaml", bench.workload
    rules.write_text("rules: [{formula: End_Timestamp - Start_Timestamp, max_rise: 5%}]")
    by_kernel = bench.dump([*BY_KERNEL, "--dump-values", "metric", "-b", "L2 Cache Hit Rate", "Kernel Time"])
    baseline = bench.ours("baseline", run, "--rules", rules, "-o", bench.out / "baseline.json")
    bench.against_peer(
        "polars-by-kernel",
        [("hit rate and time by kernel", by_kernel, 3), ("`baseline`, one timed rule", baseline, 2.5)],
    )
    bench.against_peer("polars-serving", [("counters", bench.dump(COUNTERS_ONLY), 5)])
    jobs: list[tuple[str, Command, int]] = [
        ("`report`", [bench.binary, "report", "-q", run], 1),
        ("`diff`", bench.ours("diff", run, run), 2),
        ("`check` against a workload", bench.ours("check", run, "--rules", rules, "--baseline", run), 2),
    ]
    # `list` reads a workload, and computes nothing from it.
    reading, *costs = bench.measure(bench.ours("list", run, "-b", "Kernel Time"), *(command for _, command, _ in jobs))
    for (job, _, inputs), cost in zip(jobs, costs, strict=True):
        bench.against_floor(job, cost, "reading its input", inputs * reading.seconds, 1.5)
    bench.generate(Serving(is_rocpd=True))
    bench.against_peer("sqlite3-group-by", [("counters, from a rocpd database", bench.dump(COUNTERS_ONLY), 3)])


def many_counters(bench: Bench) -> None:
    heading("2,000 counters a dispatch", "pmcdump", "Compared with", "Ratio")
    bench.generate(Shape())
    for peer in ("polars-long", "duckdb-long"):
        bench.against_peer(peer, [("counters; long, 2,000 dispatches", bench.dump(COUNTERS_ONLY), 7)])
    bench.once(bench.dump([]))
    metrics = (bench.out / "run_metrics.csv").rename(bench.scratch / "metrics.csv")
    gigabytes = metrics.stat().st_size / 1e9
    ours, copy = bench.measure(
        bench.dump([]), ["dd", f"if={metrics}", f"of={bench.out / 'copy'}", "bs=1M", "status=none"]
    )
    metrics.unlink()
    # For a small file, reading the input takes the time, and dd says nothing.
    target = 3 if gigabytes >= 0.5 else math.inf
    bench.against_floor(
        "all three files; long, 2,000 dispatches", ours, f"dd of {gigabytes:.2f} GB", copy.seconds, target
    )
    bench.generate(Shape("wide", 20_000))
    bench.against_peer("polars-wide", [("counters; wide, 20,000 dispatches", bench.dump(COUNTERS_ONLY), 4)])


def torch_trace(bench: Bench) -> None:
    heading("A torch.profiler trace of 500 MB", "pmcdump", "Compared with", "Ratio")
    shutil.rmtree(bench.workload, ignore_errors=True)
    write_trace(bench.workload / "trace.json", map(with_a_key_on_each_line, training_events(steps=15_000, frames=16)))
    dump = bench.dump(["--dump-values", "counter,kernel"])
    bench.against_peer("orjson-kernels", [("counters and kernel info", dump, 3)])
    bench.require("the trace", "120 MB", bench.once(dump).megabytes <= 120)


def memory(bench: Bench) -> None:
    heading("A million dispatches", "Counters", "Metrics and kernels, by kernel")
    for title, shape, megabytes in [
        ("4 counters", Serving(), 150),
        ("4 counters, a new grid size at each dispatch", Serving(varies_grids=True), 200),
        ("16 counters in 4 passes", Serving(passes=4), 350),
        ("56 counters, multiplexed in 14 sets", Serving(is_multiplexed=True), 132),
    ]:
        bench.generate(shape)
        costs = [
            bench.once(bench.dump(options))
            for options in (COUNTERS_ONLY, [*BY_KERNEL, "--dump-values", "metric,kernel"])
        ]
        row(title, *(f"{cost.megabytes:.0f} MB" for cost in costs))
        bench.require(title, f"{megabytes} MB", all(cost.megabytes <= megabytes for cost in costs))


def growth(bench: Bench) -> None:
    heading("Workload", "A tenth of it", "All of it", "Factor")
    for title, large, options in [
        ("long, 2,000 dispatches, all three files", Shape(), []),
        ("the same, gzipped", Shape(gzipped=True), []),
        ("wide, 20,000 dispatches, counters", Shape("wide", 20_000), COUNTERS_ONLY),
        ("multiplexed, 20,000 dispatches, by kernel", Shape("multiplexed", 20_000), BY_KERNEL),
        ("wide, 10,000 kernels, by kernel", Shape("wide", 20_000, 10_000), [*BY_KERNEL, "--layout", "wide"]),
    ]:
        kernels = large.kernels // 10 if large.kernels > Shape.kernels else large.kernels
        costs = []
        for shape in (replace(large, dispatches=large.dispatches // 10, kernels=kernels), large):
            bench.generate(shape)
            costs += bench.measure(bench.dump(options))
        row(title, *costs, f"{costs[1].seconds / costs[0].seconds:.1f}")
        bench.require(title, "12x the time of a tenth", costs[1].seconds <= 12 * costs[0].seconds)


TABLES: dict[str, Callable[[Bench], None]] = {
    table.__name__.replace("_", "-"): table for table in (many_dispatches, many_counters, torch_trace, memory, growth)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--table", action="append", choices=TABLES, help="repeatable; default: all")
    parser.add_argument("--config-dir", default="builtin")
    parser.add_argument("--binary", type=Path, default=SCRIPTS.parent / "target/release/pmcdump")
    parser.add_argument("--scratch", type=Path, help="where to write; default: the system's temporary folder")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=args.scratch) as scratch:
        bench = Bench(args.binary, args.config_dir, Path(scratch), args.runs)
        for name in args.table or TABLES:
            TABLES[name](bench)
    if bench.misses:
        sys.exit("\n".join(bench.misses))


if __name__ == "__main__":
    main()
