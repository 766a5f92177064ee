"""Drives the page in the Chromium that is on PATH: behind `cardhour serve`, and as the folder that `web/build` writes."""

import base64
import functools
import http.server
import re
import shutil
import threading
import zlib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHECKOUT = Path(__file__).parents[2]
WEB = CHECKOUT / "target" / "web"
STARTERS = sorted(path.stem for path in (CHECKOUT / "workloads").glob("*.toml"))
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PROJECTOR = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 844}
REPLAY = """format = 1
run = { horizon = "1d", replications = 2 }
pools.main = { card = "h100-80gb", nodes = 1, cards_per_node = 8, cost.rent_per_card_hour = 2 }
training.jobs.trace = "data/jobs.csv"
"""

expect.set_options(timeout=600_000)
in_the_browser = pytest.mark.parametrize("url", ["static"], indirect=True)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.fail("these tests need `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def site():
    """The built folder, under a path of its own as on a course's site. It refuses all but GET."""
    assert (WEB / "engine.wasm").exists(), "these tests need the folder that web/build writes"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=WEB.parent)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(params=["served", "static"])
def url(request, start):
    if request.param == "served":
        return re.search(r"http://\S+", start("serve", "--port", "0").stdout.readline())[0]
    return f"http://127.0.0.1:{request.getfixturevalue('site').server_port}/web/"


@pytest.fixture
def tab(browser, url):
    """A blank tab. Its page must raise no error, and ask no other host for anything."""
    context, faults = browser.new_context(viewport=PROJECTOR), []
    context.on("weberror", lambda error: faults.append(error.error))
    allowed = (url, "blob:", "data:", "file:")
    context.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
    tab = context.new_page()
    tab.set_default_timeout(600_000)
    yield tab
    context.close()
    assert not faults


@pytest.fixture
def page(tab, url, command):
    """The starter `mixed` with six runs, as the file `mixed.toml`, once its answer is whole."""
    path = Path(command("init")["path"])
    path.write_text(path.read_text().replace("replications = 50", "replications = 6"))
    tab.goto(f"{url}#starter=classroom")
    expect(tab.locator("#headline .value").first).to_be_visible()
    drop(tab, {"mixed.toml": path.read_text()})
    expect(tab.get_by_role("status")).to_have_text("All 6 runs are in.")
    settle(tab)
    return tab


def settle(page):
    expect(page.locator("body")).to_have_attribute("data-state", re.compile("final|refused"))
    expect(page.get_by_role("alert")).to_be_hidden(timeout=1000)
    expect(page.locator("#timeline.stale:visible")).to_have_count(0)


def drop(page, files):
    script = """files => {
        const carried = new DataTransfer();
        for (const [name, text] of Object.entries(files)) carried.items.add(new File([text], name));
        return carried;
    }"""
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(script, files)})


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=f"Download the {name}").click()
    started.value.save_as(started.value.suggested_filename)
    return Path(started.value.suggested_filename)


def price(page):
    return page.locator("#headline .value").first


def price_to_publish(result):
    by_pool = result["price_to_publish"]["per_card_hour"]
    return f"${by_pool['main']['mean']:.2f}" if by_pool else "none"


def tab_to(page, target):
    for _ in range(120):
        page.keyboard.press("Tab")
        if target.evaluate("it => it === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def assert_it_fits_a_phone(page):
    """Nothing scrolls sideways, no chart's text is cut off, and none is drawn under 11 pixels high."""
    faults = page.evaluate("""() => {
        const shown = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.getClientRects().length);
        const wide = shown("html, aside, main, figure, .table").filter((it) => it.scrollWidth > it.clientWidth + 1);
        const cut = shown("svg text").filter((it) => {
            const [own, all] = [it, it.ownerSVGElement].map((element) => element.getBoundingClientRect());
            return own.left < all.left - 1 || own.right > all.right + 1 || own.height < 11;
        });
        return [...wide, ...cut].map((it) => it.textContent.slice(0, 80));
    }""")
    assert not faults


@in_the_browser
@pytest.mark.parametrize("starter", STARTERS)
def test_each_starter_gives_the_figures_of_the_command_and_reads_on_a_phone(tab, url, command, starter):
    tab.set_viewport_size(PHONE)
    tab.goto(f"{url}#starter={starter}")
    settle(tab)
    assert_it_fits_a_phone(tab)
    assert "`" not in tab.locator("main").inner_text()
    command(*tab.locator("#command").inner_text().split()[1:], "--out", "out")
    report = Path("out/report.html").read_text()
    assert tab.locator("#headline .tiles").evaluate("it => it.outerHTML").replace("&#x27;", "'") in report
    assert download(tab, "report").read_text().split("<footer")[0] == report.split("<footer")[0]

    tab.goto(Path("out/report.html").resolve().as_uri())
    assert_it_fits_a_phone(tab)
    assert tab.locator("figure:visible").count() == len(list(Path("out").glob("*.svg")))
    # The text of an A4 page is 680 pixels wide.
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 680, "height": 1000})
    assert tab.eval_on_selector_all("html, .table", "all => all.every(it => it.scrollWidth <= it.clientWidth + 1)")


@in_the_browser
def test_the_folder_packs_to_three_megabytes(url):
    assert sum(len(zlib.compress(path.read_bytes())) for path in WEB.iterdir()) <= 3_000_000


@in_the_browser
def test_it_works_with_no_network_once_loaded(page, site, command):
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    site.shutdown()
    site.server_close()
    page.get_by_role("slider", name="Nodes in service").fill("70")
    settle(page)
    expected = price_to_publish(command("run", "mixed.toml", "--set", "pools.main.nodes=70"))
    expect(price(page)).to_have_text(expected)
    expect(page).to_have_url(re.compile("nodes=70"))
    page.reload()
    expect(price(page)).to_have_text(expected)


def test_a_slider_changes_the_figure_to_what_the_command_gives(page, command):
    before = price_to_publish(command("run", "mixed.toml"))
    expect(price(page)).to_have_text(before)
    charts = [page.locator(f"#{name}").inner_html() for name in ("waterfall", "week")]
    # Each change cancels the one before, so only the last may show.
    for nodes in ("90", "50", "70"):
        page.get_by_role("slider", name="Nodes in service").fill(nodes)
    settle(page)
    after = price_to_publish(command("run", "mixed.toml", "--set", "pools.main.nodes=70"))
    assert price(page).inner_text() == after != before
    assert all(page.locator(f"#{name}").inner_html() not in charts for name in ("waterfall", "week"))
    expect(page.locator("#headline .tiles > div", has_text="Change from the start")).to_contain_text("which is real")


def test_a_link_restores_the_text_the_sliders_and_the_baseline(page, url):
    page.get_by_role("textbox", name="Spare nodes").fill("4")
    settle(page)
    page.get_by_role("button", name="Pin as baseline").click()
    page.get_by_role("textbox", name="Change in market prices").fill("-25")
    settle(page)
    page.get_by_role("button", name="Copy a link").click()
    expect(page.locator("#link-note")).to_contain_text(url)
    link, headline = page.locator("#link-note").inner_text().split()[-1], page.locator("#headline").inner_text()

    other = page.context.new_page()
    other.goto(link)
    settle(other)
    assert other.locator("#headline").inner_text() == headline and "Change from the baseline" in headline
    expect(other.get_by_role("slider", name="Change in market prices")).to_have_value("-25")
    other.goto(link[:-40])
    expect(other.locator("#notice")).to_contain_text("This link could not be read")
    other.goto(f"{url}#scenario={base64.urlsafe_b64encode(zlib.compress(b' ' * 10**8)).decode()}")
    expect(other.locator("#notice")).to_contain_text("This link could not be read")


def test_a_dropped_trace_is_replayed_and_a_missing_one_is_asked_for(page):
    drop(page, {"ours.toml": REPLAY})
    expect(page.get_by_role("alert")).to_contain_text("does not have the file data/jobs.csv")
    # Eight cards at $2 are busy for half of the day, and then for a quarter.
    for seconds, expected in [(43_200, "$4.00"), (21_600, "$8.00")]:
        drop(page, {"jobs.csv": f"submit,duration,gpus\n0,{seconds},8\n"})
        expect(price(page)).to_have_text(expected)
    drop(page, {"jobs.csv": "submit,duration,gpus\n0,60,8\n0,soon,8\n"})
    expect(page.get_by_role("alert")).to_contain_text("line 3")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("A mixed H100 cloud")


def test_a_fault_in_the_text_is_shown_at_its_line_and_the_baseline_stays(page):
    page.get_by_role("button", name="Pin as baseline").click()
    page.get_by_role("button", name="Edit text").click()
    box = page.get_by_role("textbox", name="The scenario's text")
    text = box.input_value()
    box.fill(text.replace("overhead_per_month = 40000", "overhead_per_mnth = 40000"))
    line = text[: text.index("overhead_per_month")].count("\n") + 1
    expect(page.get_by_role("alert")).to_contain_text(f"Line {line}: ")
    expect(page.locator("#text-fault")).to_contain_text("overhead_per_month")
    mark = page.locator("#bad-line").bounding_box()
    assert (mark["y"] - box.bounding_box()["y"]) / mark["height"] == pytest.approx(line - 1, abs=0.1)
    assert download(page, "scenario").read_text() == box.input_value()

    box.fill(text.replace("overhead_per_month = 40000", "overhead_per_month = 113000"))
    settle(page)
    # That is $100 an hour more, for 28 days.
    expect(page.locator("#headline .tiles > div", has_text="Change from the baseline")).to_contain_text("$67,200 less")


def test_a_bad_value_marks_its_box_and_cannot_be_pinned(page):
    before = price(page).inner_text()
    for name, text, cause in [("Nodes in service", "lots", "lots is not a number"), ("All demand", "1e9", "limit")]:
        box = page.get_by_role("textbox", name=name)
        box.fill(text)
        expect(page.get_by_role("button", name="Pin as baseline")).to_be_disabled()
        expect(page.get_by_role("alert")).to_contain_text(re.compile(f"^{name}: .*{cause}"))
        expect(box).to_have_attribute("aria-invalid", "true")
        expect(price(page)).to_be_hidden()
        page.get_by_role("button", name="Reset").click()
        settle(page)
    expect(price(page)).to_have_text(before)


def test_the_time_slider_lines_up_with_the_dashed_line(page):
    page.get_by_role("button", name="Next outage").click()
    expect(page.locator("#slots")).to_contain_text("DOWN")
    slider = page.get_by_role("slider", name="The moment shown")
    slider.scroll_into_view_if_needed()
    track = slider.bounding_box()
    for share in (0.1, 0.9):
        x, clock = track["x"] + share * track["width"], page.locator("#clock").inner_text()
        page.mouse.click(x, track["y"] + track["height"] / 2)
        expect(page.locator("#clock")).not_to_have_text(clock)
        dash = page.locator("#week polyline").last.bounding_box()
        assert dash["x"] + dash["width"] / 2 == pytest.approx(x, abs=track["width"] / 168)


def test_the_keyboard_alone_pins_slides_scrubs_and_downloads(page, command):
    tab_to(page, page.get_by_role("button", name="Pin as baseline"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("slider", name="Spare nodes"))
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    settle(page)
    compared = command("compare", "mixed.toml", "--variant", "pools.main.spare_nodes=5")["variants"][1]
    change = compared["differences"]["profit"]["mean"]
    shown = page.locator("#headline .tiles > div", has_text="Change from the baseline").locator(".value").inner_text()
    assert shown == f"${-change:,.0f} less"

    tab_to(page, page.get_by_role("slider", name="The moment shown"))
    clock, cards = page.locator("#clock").inner_text(), page.locator("#slots").inner_html()
    page.keyboard.press("Home")
    expect(page.locator("#clock")).to_contain_text(re.compile(r"^Mon \d+ Jan, 01:00"))
    assert page.locator("#clock").inner_text() != clock and page.locator("#slots").inner_html() != cards

    tab_to(page, page.get_by_role("button", name="Download the scenario"))
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    started.value.save_as(started.value.suggested_filename)
    assert command(*page.locator("#command").inner_text().split()[1:])["break_even"] == compared["result"]["break_even"]


@in_the_browser
def test_it_reads_on_a_projector(page):
    for screen in [{"width": 1024, "height": 768}, PROJECTOR, {"width": 1920, "height": 1080}]:
        page.set_viewport_size(screen)
        for shown in (price(page), page.get_by_role("slider", name="Nodes in service")):
            expect(shown).to_be_in_viewport(ratio=1, timeout=1000)
        expect(page.locator("#waterfall svg")).to_be_in_viewport(ratio=0.8, timeout=1000)
        assert page.eval_on_selector_all(
            "html, aside, main", "all => all.every(it => it.scrollWidth <= it.clientWidth)"
        )
        sizes = "all => all.map(it => parseFloat(getComputedStyle(it).fontSize))"
        assert min(page.eval_on_selector_all("label, button, main p, td", sizes)) >= 15
