#!/usr/bin/env python3
"""Load a page of each kind in Chromium, and check that it draws its charts, fits a phone and requests nothing.

Usage: scripts/check_pages.py PMCDUMP [--picture FILE.png]
"""

import argparse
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
# Each kind's arguments, and the marks that its page must draw.
PAGES: dict[str, tuple[list[str | Path], list[str]]] = {
    "report": ([NEW], OVERVIEW),
    "diff": ([OLD, NEW], [*OVERVIEW, *DISPATCHES, ".roofline line.arrow"]),
    "check": ([NEW, "--baseline", OLD], [*OVERVIEW, *DISPATCHES, "line.limit"]),
}
# A range has one rectangle for each line that its text takes.
BROKEN_VALUES = """[...document.querySelectorAll('.number span')].some(value => {
    const range = document.createRange();
    range.selectNodeContents(value);
    return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
})"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def write_page(pmcdump: str, kind: str, folder: Path) -> Path:
    path = folder / f"{kind}.html"
    command = [Path(pmcdump).resolve(), kind, "-q", "--config-dir", "builtin", "--html", path, *PAGES[kind][0]]
    # The gate fails on this pair, as it should.
    run = subprocess.run(command, stdout=subprocess.DEVNULL, cwd=FIXTURES.parent, check=False)
    if run.returncode != int(kind == "check"):
        sys.exit(f"error: pmcdump {kind} did not end as expected")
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
        paths = {kind: write_page(options.pmcdump, kind, Path(folder)) for kind in PAGES}
        found = [
            f"error: at {width} px, the page of {kind} {fault}"
            for kind, path in paths.items()
            for width in (1200, 360)
            for fault in faults(browser, path, PAGES[kind][1], width)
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
