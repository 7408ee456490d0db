"""How large the report is, and how soon its page and `boxscore view` answer. Needs Playwright."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.suites.report import write_pictures
from benchmarks.workloads import MANY_CLASSES, MASKS, VAL, VAL_X10

BOXSCORE = sys.executable, "-m", "boxscore"
EXAMPLE = Path(__file__).parent.parent / "examples/shapes"
OFFLINE = "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"
FILTERS = (
    "show=fp",
    "show=Cls&score=all",
    "show=mistakes&score=all",
    "show=mistakes&class=class_3",
    "show=fn&where.size=small",
    "show=Loc&layout=crops",
    "show=mistakes&iou=0.85",
)
# From a new address until the frame with its cards has been painted.
ANSWER = """async (address) => {
    const start = performance.now();
    const drawn = new Promise((done) => addEventListener("gallerydrawn", done, { once: true }));
    location.hash = address;
    await drawn;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return (performance.now() - start) / 1000;
}"""


def writing(truth, detections, pictures, report, *flags):
    start = time.perf_counter()
    command = *BOXSCORE, "eval", truth, detections, "--images", pictures, "--report", report, *flags
    subprocess.run(command, check=True, capture_output=True)
    return {"written, s": time.perf_counter() - start, "size, MB": report.stat().st_size / 1e6}


def browsing(browser, address):
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.wait_for_selector("#gallery .card", timeout=120_000)
    seconds = {"first cards, s": time.perf_counter() - start}
    page.locator("#mistakes").scroll_into_view_if_needed()
    for view in FILTERS:
        page.wait_for_selector("body[aria-busy=false]", timeout=120_000)
        seconds[f"{view}, s"] = page.evaluate(ANSWER, view)
    page.close()
    return seconds


def viewing(browser, truth, detections, pictures, *flags):
    start = time.perf_counter()
    command = *BOXSCORE, "view", truth, detections, "--images", pictures, "--no-browser", *flags
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            return {"ready, s": time.perf_counter() - start} | browsing(browser, address)
        finally:
            server.terminate()


def show(title, runs):
    print(f"\n{title}")
    for name in runs[0]:
        print(f"  {name:32} {min(run[name] for run in runs):7.3f}", flush=True)


def main():
    workloads = {each.name: each for each in (VAL, VAL_X10, MANY_CLASSES, MASKS)}
    parser = argparse.ArgumentParser("python -m benchmarks.explorer", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=workloads, default=["val"])
    parser.add_argument("--repeats", type=int, default=3, help="the best is shown")
    given = parser.parse_args()
    repeats = range(given.repeats)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        report = Path(folder, "report.html")
        example = EXAMPLE / "truth.json", EXAMPLE / "sharp.json", EXAMPLE / "images"
        show("The example's report", [writing(*example, report) for _ in repeats])
        for workload in map(workloads.get, given.workloads):
            inputs = *workload.files, workload.derived("report-pictures", write_pictures)
            flags = "--iou-type", workload.iou_type
            runs = [writing(*inputs, report, *flags) | browsing(browser, report.as_uri()) for _ in repeats]
            show(f"{workload.name}, report", runs)
            show(f"{workload.name}, view", [viewing(browser, *inputs, *flags) for _ in repeats])


if __name__ == "__main__":
    main()
