"""Drives `cardhour serve` in the Chromium that is on PATH."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

RUNS = ("--replications", "6")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PROJECTOR = {"width": 1280, "height": 720}

expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.fail("these tests need `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser, start, command):
    """The starter `mixed`, once its answer is whole. The page must raise no error, and ask no other host for anything."""
    command("init")
    url = re.search(r"http://\S+", start("serve", "mixed.toml", "--port", "0", *RUNS).stdout.readline())[0]
    page, faults = browser.new_page(viewport=PROJECTOR), []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith((url, "blob:", "data:")) or faults.append(request.url))
    page.goto(url)
    settle(page)
    yield page
    page.close()
    assert not faults


def settle(page):
    expect(page.get_by_role("status")).to_have_text("All 6 runs are in.")
    expect(page.locator("#timeline")).not_to_have_class("stale")


def price(page):
    return page.locator("#headline .value").first


def dollars(result):
    return f"${result['break_even']['per_card_hour']['mean']:.2f}"


def price_to_publish(result):
    by_pool = result["price_to_publish"]["per_card_hour"]
    return f"${by_pool['main']['mean']:.2f}" if by_pool else "none"


def tab_to(page, target):
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("it => it === document.activeElement"):
            return
    pytest.fail(f"Tab never reaches {target}")


def test_a_slider_changes_the_figure_to_what_the_command_gives(page, command):
    before = price_to_publish(command("run", "mixed.toml", *RUNS))
    expect(price(page)).to_have_text(before)
    charts = [page.locator(f"#{name}").inner_html() for name in ("waterfall", "week")]
    # Each change cancels the one before, so only the last may show.
    for nodes in ("90", "50", "70"):
        page.get_by_role("slider", name="Nodes in service").fill(nodes)
    settle(page)
    after = price_to_publish(command("run", "mixed.toml", "--set", "pools.main.nodes=70", *RUNS))
    assert price(page).inner_text() == after != before
    assert all(page.locator(f"#{name}").inner_html() not in charts for name in ("waterfall", "week"))
    page.reload()
    settle(page)
    assert price(page).inner_text() == after


def test_a_bad_value_shows_its_message_and_no_figure(page):
    box, before = page.get_by_role("textbox", name="Nodes in service"), price(page).inner_text()
    for text, message in [("lots", "Nodes in service: `lots` is not a number"), ("0", "Nodes in service")]:
        box.fill(text)
        expect(page.get_by_role("status")).to_have_text("No answer for these settings.")
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(box).to_have_attribute("aria-invalid", "true")
        expect(price(page)).to_be_hidden()
    page.get_by_role("button", name="Reset").click()
    settle(page)
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(price(page)).to_have_text(before)


def test_the_keyboard_alone_pins_slides_scrubs_and_downloads(page, command):
    tab_to(page, page.get_by_role("button", name="Pin as baseline"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_role("slider", name="Spare nodes"))
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    settle(page)
    compared = command("compare", "mixed.toml", "--variant", "pools.main.spare_nodes=5", *RUNS)["variants"][1]
    change = compared["differences"]["profit"]["mean"]
    shown = page.locator("#headline .tiles > div", has_text="Change from the baseline").locator(".value").inner_text()
    assert shown == f"${-change:,.0f} less"

    tab_to(page, page.get_by_role("slider", name="The moment shown"))
    page.keyboard.press("Home")
    expect(page.locator("#clock")).to_contain_text("Mon 4 Jan, 01:00")
    first = page.locator("#slots").inner_html()
    tab_to(page, page.get_by_role("button", name="Next outage"))
    page.keyboard.press("Space")
    expect(page.locator("#clock")).not_to_contain_text("Mon 4 Jan, 01:00")
    assert page.locator("#slots").inner_html() != first

    for name in ("scenario", "report"):
        tab_to(page, page.get_by_role("button", name=f"Download the {name}"))
        with page.expect_download() as download:
            page.keyboard.press("Enter")
        download.value.save_as(download.value.suggested_filename)
    assert command("run", "mixed-changed.toml")["break_even"] == compared["result"]["break_even"]
    with open("mixed-report.html") as report:
        assert dollars(compared["result"]) in report.read()


@pytest.mark.parametrize("screen", [{"width": 1024, "height": 768}, PROJECTOR, {"width": 1920, "height": 1080}])
def test_it_reads_on_a_projector(page, screen):
    page.set_viewport_size(screen)
    for shown in (price(page), page.get_by_role("slider", name="Nodes in service")):
        expect(shown).to_be_in_viewport(ratio=1)
    expect(page.locator("#waterfall svg")).to_be_in_viewport(ratio=0.8)
    assert page.eval_on_selector_all("html, form, main", "all => all.every(it => it.scrollWidth <= it.clientWidth)")
    sizes = "all => all.map(it => parseFloat(getComputedStyle(it).fontSize))"
    assert min(page.eval_on_selector_all("label, button, main p, td", sizes)) >= 15
