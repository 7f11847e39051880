"""What a report costs to write, for 1,000 results and for 10,000, and how long 2,000 take to open and to search.

The results are copies of the demo's, which average 90 kB, so this needs Docker. The browser is Chromium.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from readers import CLI, measure_command, print_header, print_row

COUNT, ROUNDS = 2000, 5
WAIT_FOR_PAINT = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write_report(directory, results, count):
    with Path(directory, "results.jsonl").open("w") as file:
        file.writelines(json.dumps(results[n % len(results)] | {"index": n}) + "\n" for n in range(count))
    return measure_command([*CLI, "report", "."], directory)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run([*CLI, "demo", "--out", directory], capture_output=True, check=True)
        results = [json.loads(line) for line in Path(directory, "results.jsonl").read_text().splitlines()]
        print_header()
        print_row("report, every format", 1000, *(write_report(directory, results, count) for count in (1000, 10_000)))
        cpu, peak = write_report(directory, results, COUNT)
        path = Path(directory, "report.html")
        print(f"{COUNT:,} results: {cpu:.1f} s to write, {peak} MB peak, a {path.stat().st_size / 1e6:.0f} MB page")
        time_browser(path)


def time_browser(path):
    from playwright.sync_api import sync_playwright  # Only now: a child's peak memory starts at its parent's.

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        system = browser.new_browser_cdp_session()

        def read_browser_cpu() -> float:
            """Return the CPU seconds of all browser processes, which barely depend on the machine's load."""
            return sum(process["cpuTime"] for process in system.send("SystemInfo.getProcessInfo")["processInfo"])

        times: dict[str, list[float]] = {"open": [], "open, CPU": [], "search": []}
        for _ in range(ROUNDS):
            page = browser.new_page(offline=True)
            cpu, start_time = read_browser_cpu(), time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate(WAIT_FOR_PAINT)
            assert page.inner_text("#count") == f"1 to 50 of {COUNT:,}"
            times["open"].append(time.perf_counter() - start_time)
            times["open, CPU"].append(read_browser_cpu() - cpu)
            search_start_time = time.perf_counter()
            page.fill("#search", "thesis")
            page.evaluate(WAIT_FOR_PAINT)
            times["search"].append(time.perf_counter() - search_start_time)
            page.close()
        for name, rounds in times.items():
            print(f"{name:<10} {statistics.median(rounds):.2f} s (median of {ROUNDS}; slowest {max(rounds):.2f} s)")
        print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Chromium {browser.version}")


if __name__ == "__main__":
    main()
