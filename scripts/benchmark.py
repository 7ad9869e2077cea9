#!/usr/bin/env python3
"""Time pmcdump against Polars, DuckDB and dd, and print Markdown tables. Exit 1 if a target is missed.

Needs `cargo build --release`, `pip install polars numpy duckdb`, GNU time, and 10 GB in the scratch folder.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark_workload import Shape, write_workload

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
    missed: int = 0

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def measure(self, command: Command) -> Cost:
        """The median time and the highest peak memory, after one run that warms the page cache."""
        costs = []
        for _ in range(1 + self.runs):
            # Replacing a file, or waiting for the last run's writes, would be timed too.
            shutil.rmtree(self.out, ignore_errors=True)
            self.out.mkdir()
            os.sync()
            report = self.scratch / "memory"
            start = time.perf_counter()
            subprocess.run(["time", "-f", "%M", "-o", report, *command], check=True, stdout=subprocess.DEVNULL)
            costs.append(Cost(time.perf_counter() - start, int(report.read_text()) * 1024 / 1e6))
        return Cost(statistics.median(cost.seconds for cost in costs[1:]), max(cost.megabytes for cost in costs))

    def dump(self, workload: Path, options: list[str]) -> Cost:
        naming: Command = ["-p", workload, "-o", self.out, "--name", "run", "--config-dir", self.config_dir]
        return self.measure([self.binary, "-q", *naming, *options])

    def peer(self, name: str, workload: Path) -> Cost:
        return self.measure([sys.executable, SCRIPTS / "benchmark_peers.py", name, workload, self.out / "peer.csv"])

    def copy_of_metrics(self) -> tuple[Cost, float]:
        """What dd needs for the last dump's metrics file, and its gigabytes."""
        metrics = (self.out / "run_metrics.csv").rename(self.scratch / "metrics.csv")
        cost = self.measure(["dd", f"if={metrics}", f"of={self.out / 'copy'}", "bs=1M", "status=none"])
        gigabytes = metrics.stat().st_size / 1e9
        metrics.unlink()
        return cost, gigabytes

    def ask(self, *args: str | Path) -> str:
        command = [self.binary, *args, "-q", "--config-dir", self.config_dir]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def generate(self, shape: Shape) -> Path:
        """A workload with the counters that the configs use. It replaces the last one."""
        folder = self.scratch / "workload"
        shutil.rmtree(folder, ignore_errors=True)
        write_workload(folder, shape, self.ask("list", "--arch", "gfx942", "--counters").split())
        return folder

    def verdict(self, target: str, holds: bool) -> str:
        self.missed += not holds
        return f"{target}: {'met' if holds else 'MISSED'}"

    def memory(self, cost: Cost, values: int) -> str:
        allowed = 100 + 16 * values / 1e6
        return self.verdict(f"{allowed:.0f} MB", cost.megabytes <= allowed)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def count_values(counters_file: Path, counters: int) -> int:
    """The cells that are filled among the last `counters` columns."""
    with counters_file.open() as file:
        next(file)
        cells = (line.rstrip("\n").rsplit(",", counters)[1:] for line in file)
        return sum(len(own) - own.count("") for own in cells)


def compare(bench: Bench, workload: Path) -> None:
    """The jobs that suit the workload's layout."""
    info = json.loads(bench.ask("info", workload, "--json"))
    shape, is_multiplexed = info["layout"].split(",")[0], info["iteration_multiplexing"] != "off"
    title = f"{'multiplexed' if is_multiplexed else shape}, {info['dispatches']:,} dispatches"
    ours = bench.dump(workload, COUNTERS_ONLY)
    values = count_values(bench.out / "run_counters.csv", info["counters"])
    if is_multiplexed:
        ours = bench.dump(workload, BY_KERNEL)
        row(f"by kernel; {title}", ours, "", "", "", bench.memory(ours, values))
        return
    peers = {"polars-long": 3, "duckdb-long": 3} if shape == "long" else {"polars-wide": 2}
    # The peers know only the files of rocprof-compute.
    for name, factor in peers.items() if info["files"][0].startswith(("results_", "pmc_perf.")) else ():
        peer = bench.peer(name, workload)
        ratio = peer.seconds / ours.seconds
        target = bench.verdict(f"{factor}x faster", ratio >= factor)
        row(f"counters; {title}", ours, f"{name}: {peer}", f"{ratio:.1f}x faster", target, bench.memory(ours, values))
    if shape == "long":
        ours = bench.dump(workload, [])
        copy, gigabytes = bench.copy_of_metrics()
        ratio = ours.seconds / copy.seconds
        # For a small file, reading the input takes the time, and dd says nothing.
        target = bench.verdict("3x as long", ratio <= 3) if gigabytes >= 0.5 else "none for a small file"
        peer_title = f"dd of {gigabytes:.2f} GB: {copy.seconds:.2f} s"
        row(f"everything; {title}", ours, peer_title, f"{ratio:.1f}x as long", target, bench.memory(ours, values))


def growth(bench: Bench) -> None:
    heading("Ten times the input", "Small", "Large", "Ratio", "Time target")
    for title, large, options in [
        ("long, 2,000 dispatches, everything", Shape(), []),
        ("long, gzipped, 2,000 dispatches, everything", Shape(gzipped=True), []),
        ("wide, 20,000 dispatches, counters", Shape("wide", 20_000), COUNTERS_ONLY),
        ("multiplexed, 20,000 dispatches, by kernel", Shape("multiplexed", 20_000), BY_KERNEL),
        ("wide, 10,000 kernels, by kernel", Shape("wide", 20_000, 10_000), [*BY_KERNEL, "--layout", "wide"]),
    ]:
        kernels = large.kernels // 10 if large.kernels > Shape.kernels else large.kernels
        small = replace(large, dispatches=large.dispatches // 10, kernels=kernels)
        before, after = (bench.dump(bench.generate(shape), options) for shape in (small, large))
        ratio = after.seconds / before.seconds
        row(title, before, after, f"{ratio:.1f}x", bench.verdict("12x", ratio <= 12))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", type=Path, help="default: generated ones, and how the time grows")
    parser.add_argument("--config-dir", default="builtin")
    parser.add_argument("--binary", type=Path, default=SCRIPTS.parent / "target/release/pmcdump")
    parser.add_argument("--scratch", type=Path, help="where to write; default: the system's temporary folder")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=args.scratch) as scratch:
        bench = Bench(args.binary, args.config_dir, Path(scratch), args.runs)
        heading("Job", "pmcdump", "Peer", "Ratio", "Time target", "Memory target")
        shapes = [Shape(), Shape("wide", 20_000), Shape("multiplexed", 20_000)]
        for workload in args.workloads or map(bench.generate, shapes):
            compare(bench, workload)
        if not args.workloads:
            growth(bench)
    sys.exit(1 if bench.missed else 0)


if __name__ == "__main__":
    main()
