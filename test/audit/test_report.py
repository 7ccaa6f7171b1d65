import math
import shutil

import pytest

from rig.model_files import MISSION_9
from rig.synthetic_bags import card, exchange, exchanges, write_like_the_node

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
MARKUP = "</script><img src=x onerror=alert(1)><!--"


@pytest.fixture
def open_report(cli, tmp_path, example):
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )
        page, events = browser.new_page(offline=True), []
        for event in ("pageerror", "dialog", "console", "requestfailed"):
            page.on(event, lambda happened: events.append(happened))

        def show(pairs):
            write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
            cli("audit", tmp_path, "--report", tmp_path / "audit.html")
            page.goto((tmp_path / "audit.html").as_uri())
            return page

        yield show
        assert events == []


def test_the_report_leads_with_the_finding_and_draws_each_mission(open_report, example):
    values = list(MISSION_9.values())
    pairs = [
        exchange(example, n, values, mission_id=i) for n, i in enumerate(["19", "9", MARKUP], 1)
    ]
    pairs[2][1].predicted_minutes = 1.0
    page = open_report(
        [*pairs, exchange(example, 4, [math.nan] * 4), exchange(example, 5, [8100, 1, 1, 1])]
    )

    assert (
        page.inner_text("#finding strong") == "Failed: 4 of 5 explanations verified; 1 mismatched."
    )
    headings = [
        "Problems",
        "Predictions over time",
        "What cost the fleet the most minutes",
        "Models in use",
        "Missions",
    ]
    assert page.locator("h2").all_inner_texts() == headings
    assert page.inner_text("#costs tbody tr").split() == ["temperature", "38.6", "0.0", "-38.6"]
    assert MARKUP in page.inner_text(".remarks") and MARKUP in page.inner_text("#missions")
    assert page.locator("img").count() == 0

    page.fill("#search", "9")
    drawn = page.locator("#missions details[open] text").all_text_contents()
    assert drawn[:4] == ["base (average mission)", "99.2", "temperature = 4 °C", "-19.3"]
    assert page.inner_text("#missions summary span") == "9"
    page.fill("#search", "rejected")
    assert "load is nan" in page.inner_text("#missions")
    assert page.pdf().startswith(b"%PDF")


def test_a_long_list_is_paged_and_searched_whole(open_report, example):
    page = open_report(exchanges(example, 3000))
    assert page.locator("#missions details").count() == 25
    page.click("#next")
    assert page.inner_text("#shown").startswith("26 to 50 of 3,000")
    page.fill("#search", "M2999")
    assert page.locator("#missions details").count() == 1


def test_the_report_shows_wear_and_the_waterfall_goes_on_through_it(open_report, desk):
    robot = desk()
    for required in (60, 30, 30):
        robot.drive(0.9, required)
    robot.ask(60, charge=0.8, mission_id="last")
    page = open_report([])
    assert page.inner_text(".wear h3").startswith("r1: health 90%; 3 of 3 outcomes learnt from")
    assert [page.locator(f".wear circle.{kind}").count() for kind in ("delivered", "health")] == [
        3,
        3,
    ]
    rows = [row.split() for row in page.locator(".shortfalls tbody tr").all_inner_texts()]
    assert [row[3:] for row in rows] == [
        ["60.6", "59.0", "60.0", "59.0", "missed"],
        ["60.6", "59.0", "30.0", "59.0", "met"],
    ]
    page.fill("#search", "last")
    drawn = page.locator("#missions details[open] text").all_text_contents()
    assert drawn[-8:] == [
        *("predicted minutes", "65.6", "health = 90%", "-6.6"),
        *("charge = 80%", "-11.8", "available minutes", "47.2"),
    ]
    assert "Advice: carry at most 2.6 kg." in page.inner_text("#missions")
