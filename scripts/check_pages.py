#!/usr/bin/env python3
"""Load a page of each kind in Chromium, and check that it draws its charts, fits a phone and requests nothing.

Usage: scripts/check_pages.py PMCDUMP [--picture FILE.png]
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
OLD, NEW = FIXTURES / "mi325x", FIXTURES / "mi325x-regressed"
OVERVIEW = [".roofline circle", ".roofline line.roof", ".bars rect"]
DISPATCHES = [".dispatches .old circle", ".dispatches .new circle"]
BARS = [".bars rect"]
# By page: the arguments, the exit code, and the marks that it must draw. `old`, `slow` and `stopped` are made here.
PAGES: dict[str, tuple[list[str | Path], int, list[str]]] = {
    "report": (["report", NEW], 0, OVERVIEW),
    "diff": (["diff", OLD, NEW], 0, [*OVERVIEW, *DISPATCHES, ".roofline line.arrow"]),
    "diff-all": (["diff", OLD, NEW, "--all"], 0, OVERVIEW),
    "check": (["check", NEW, "--baseline", OLD], 1, [*OVERVIEW, *DISPATCHES, "line.limit"]),
    "ranks": (["check", "slow", "--baseline", "old", "--ranks"], 1, [*BARS, *DISPATCHES, "line.limit"]),
    "ranks-diff": (["diff", "old", "slow", "--ranks"], 0, [*BARS, *DISPATCHES]),
    "stopped": (["check", "stopped", "--baseline", "old", "--ranks"], 3, BARS),
    "suite": (
        ["check", FIXTURES / "suite-regressed", "--baseline", FIXTURES / "suite", "--suite"],
        1,
        [".cases circle"],
    ),
    "operators": (["report", FIXTURES / "torch"], 0, BARS),
    "operators-diff": (["diff", FIXTURES / "torch", FIXTURES / "torch-regressed", "--all"], 0, BARS),
}
# A range has one rectangle for each line that its text takes.
BROKEN_VALUES = """[...document.querySelectorAll('.number span')].some(value => {
    const range = document.createRange();
    range.selectNodeContents(value);
    return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
})"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def write_ranks(folder: Path, slow_rank: int | None, steps: int) -> None:
    """A synthetic job of eight ranks, each with a little more work than the one before."""
    for rank in range(8):
        noise = random.Random(f"{folder.name}{rank}")
        gemm_ns = (500_000 + 20_000 * rank) * (1.2 if rank == slow_rank else 1)
        kernels = {"gemm": gemm_ns, "softmax_rows": 100_000, "ncclDevKernel_Generic": 300_000}
        rows, now = ["Kind,Agent_Id,Kernel_Name,Grid_Size_X,Start_Timestamp,End_Timestamp"], 10**9
        for kernel, ns in [*kernels.items()] * steps:
            end = now + round(ns * noise.gauss(1, 0.01))
            rows.append(f"KERNEL_DISPATCH,{2 + rank},{kernel},65536,{now},{end}")
            now = end + 5000
        path = folder / f"rank{rank}" / f"{7000 + rank}_kernel_trace.csv"
        path.parent.mkdir(parents=True)
        path.write_text("\n".join(rows) + "\n")


def write_page(pmcdump: str, kind: str, folder: Path) -> Path:
    path = folder / f"{kind}.html"
    arguments, code, _ = PAGES[kind]
    command = [Path(pmcdump).resolve(), *arguments, "-q", "--config-dir", "builtin", "--html", path]
    cwd = FIXTURES.parent if any(isinstance(word, Path) for word in arguments) else folder
    if subprocess.run(command, capture_output=True, cwd=cwd, check=False).returncode != code:
        sys.exit(f"error: the command for the page {kind} did not end as expected")
    return path


def faults(browser: Browser, path: Path, marks: list[str], width: int) -> Iterator[str]:
    page = browser.new_page(viewport={"width": width, "height": 800}, java_script_enabled=False)
    events: list[str] = []
    page.on("request", lambda request: events.append(request.url))
    # A request that the page's own policy blocks shows only on the console, as does a malformed chart.
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())
    yield from (f"requests or reports {event}" for event in events if event != path.as_uri())
    for selector in marks:
        boxes = [mark.bounding_box() for mark in page.locator(selector).all()]
        if not boxes or not all(box and box["width"] > 0 and 0 <= box["x"] <= width - box["width"] for box in boxes):
            yield f"does not draw every `{selector}` within the window"
    if page.evaluate("document.documentElement.scrollWidth") > width:
        yield "scrolls sideways"
    if page.locator("#next").count() and not page.locator("header a[href='#next']").count():
        yield "has no link to its next steps at the top"
    if page.evaluate(BROKEN_VALUES):
        yield "breaks a value across lines"
    page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pmcdump")
    parser.add_argument("--picture", type=Path, help="also save the top of the page of check, as for the README")
    options = parser.parse_args()
    chromium = next(filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        for name, slow_rank, steps in (("old", None, 40), ("slow", 5, 40), ("stopped", None, 20)):
            write_ranks(Path(folder) / name, slow_rank, steps)
        paths = {kind: write_page(options.pmcdump, kind, Path(folder)) for kind in PAGES}
        found = [
            f"error: at {width} px, the page of {kind} {fault}"
            for kind, path in paths.items()
            for width in (1200, 360)
            for fault in faults(browser, path, PAGES[kind][2], width)
        ]
        if options.picture:
            page = browser.new_page(viewport={"width": 1200, "height": 900})
            page.goto(paths["check"].as_uri())
            page.screenshot(path=options.picture)
    if found:
        sys.exit("\n".join(found))
    print(f"ok: {len(paths)} pages draw their charts and request nothing")


if __name__ == "__main__":
    main()
