"""How soon the folder that `web/build` writes answers in Chromium, and its CPU time against the command's.

Usage: python benches/browser.py target/release/cardhour
"""

import functools
import http.server
import resource
import shutil
import statistics
import subprocess
import sys
import threading
import time
import zlib
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

WEB = Path(__file__).parents[1] / "target" / "web"
TRIES = 5
FLEET_SIZES = (60, 61, 63, 64, 65)
IS_WHOLE = "document.querySelector('[data-state=final] #timeline:not(.stale)')"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def native_cpu_s(command: str, *flags: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([command, "run", "starter:mixed", *flags], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def page_cpu_s(browser: Browser) -> float:
    """The CPU time so far of the page and its workers."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return max(float(process["cpuTime"]) for process in processes if process["type"] == "renderer")


def new_page(browser: Browser) -> Page:
    # The page forbids `eval`, which Playwright needs in order to poll often.
    return browser.new_page(bypass_csp=True)


def run_ratios(browser: Browser, url: str, command: str) -> list[float]:
    """The CPU time of a page that is already open, over the command's, for each fleet size."""
    page = new_page(browser)
    page.goto(url)
    page.wait_for_function(IS_WHOLE, polling=50)
    box = page.locator("input[type=number]:visible, input[type=text]:visible").first
    ratios = []
    for nodes in FLEET_SIZES:
        before_s = page_cpu_s(browser)
        box.fill(str(nodes))
        box.press("Enter")
        page.wait_for_function(f"!{IS_WHOLE}", polling=20)
        page.wait_for_function(IS_WHOLE, polling=50)
        ratios.append((page_cpu_s(browser) - before_s) / native_cpu_s(command, "--set", f"pools.main.nodes={nodes}"))
    page.context.close()
    return ratios


def visit(browser: Browser, url: str) -> tuple[float, float, float]:
    """Seconds until the first answer and the whole, with empty caches, and the CPU time of the page and its workers."""
    page = new_page(browser)
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("document.querySelector('#headline .value')", polling=20)
    first_s = time.perf_counter() - start
    page.wait_for_function(IS_WHOLE, polling=50)
    whole_s = time.perf_counter() - start
    cpu_s = page_cpu_s(browser)
    page.context.close()
    return first_s, whole_s, cpu_s


def main() -> None:
    site = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(WEB)))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{site.server_port}/"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tries = [(*visit(browser, url), native_cpu_s(sys.argv[1])) for _ in range(TRIES)]
        ratios = run_ratios(browser, url, sys.argv[1])
    first_s, whole_s, visit_cpu_s, command_cpu_s = (statistics.median(column) for column in zip(*tries, strict=True))
    packed_mb = sum(len(zlib.compress(path.read_bytes())) for path in WEB.iterdir()) / 1e6
    print(f"The folder packs to {packed_mb:.2f} MB (target: at most 3)")
    print(f"A first answer after {first_s:.2f} s (target: about 1), and the whole after {whole_s:.2f} s")
    print(
        f"CPU time of a visit: {visit_cpu_s:.2f} s against {command_cpu_s:.2f} s, or {visit_cpu_s / command_cpu_s:.2f} times (target: at most 2)"
    )
    print(
        f"Of a run once it is open: {statistics.median(ratios):.2f} times, from {min(ratios):.2f} to {max(ratios):.2f}"
    )


if __name__ == "__main__":
    main()
