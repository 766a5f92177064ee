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

from playwright.sync_api import Browser, sync_playwright

WEB = Path(__file__).parents[1] / "target" / "web"
TRIES = 5


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def native_cpu_s(command: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([command, "run", "starter:mixed"], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def visit(browser: Browser, url: str) -> tuple[float, float, float]:
    """Seconds until the first answer and the whole, with empty caches, and the CPU time of the page and its workers."""
    # The page forbids `eval`, which Playwright needs in order to poll this often.
    page = browser.new_page(bypass_csp=True)
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    page.wait_for_function("document.querySelector('#headline .value')", polling=20)
    first_s = time.perf_counter() - start
    page.wait_for_function("document.querySelector('[data-state=final] #timeline:not(.stale)')", polling=50)
    whole_s = time.perf_counter() - start
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    cpu_s = max(process["cpuTime"] for process in processes if process["type"] == "renderer")
    page.context.close()
    return first_s, whole_s, cpu_s


def main() -> None:
    site = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(WEB)))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{site.server_port}/"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tries = [(*visit(browser, url), native_cpu_s(sys.argv[1])) for _ in range(TRIES)]
    first_s, whole_s, page_cpu_s, command_cpu_s = (statistics.median(column) for column in zip(*tries, strict=True))
    packed_mb = sum(len(zlib.compress(path.read_bytes())) for path in WEB.iterdir()) / 1e6
    print(f"The folder packs to {packed_mb:.2f} MB (target: at most 3)")
    print(f"A first answer after {first_s:.2f} s (target: about 1), and the whole after {whole_s:.2f} s")
    print(
        f"CPU time: {page_cpu_s:.2f} s against {command_cpu_s:.2f} s, or {page_cpu_s / command_cpu_s:.2f} times (target: at most 2)"
    )


if __name__ == "__main__":
    main()
