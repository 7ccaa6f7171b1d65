"""The top of the report: incidents, the robots that matter, missed needs and clocks."""

import json
import shutil
import time
from types import SimpleNamespace

import pytest

from rig.depot import DepotRobot, edit, remove, rewrite
from rig.synthetic_bags import START
from shap_explainer.audit.auditor import auditing
from shap_explainer.audit.times import moment
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.report.html import write_report
from shap_explainer.report.text import describe
from shap_explainer.rules.legs import Leg

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def depot(example, tmp_path_factory):
    """Twelve robots, of which six have something to tell."""
    folder, clocks = tmp_path_factory.mktemp("depot"), {5: 0, 11: int(time.time()) + 365 * 86400}
    for number in range(1, 13):
        robot = DepotRobot(example, folder, f"robot{number}", clocks.get(number, START))
        robot.work(15, (1, 0.6 if number == 9 else 1), close_calls=[12] * (number == 4))
        if number == 1:
            robot.ask(charge=1.0, legs=[Leg("out", distance_m=500.0, wait_minutes=7.0)])
        files = robot.finish()
        if number == 3:
            rewrite(files, lambda each: edit(each, EXPLANATION, {"sequence": 2}, method=MARKUP))
        if number == 7:
            rewrite(files, lambda each: remove(each, EXPLANATION, {"sequence": 4}))
    with auditing([folder], is_detailed=True) as audited:
        write_report(folder / "audit.html", audited)
        found, text = json.loads(json.dumps(audited.findings.as_json())), describe(audited.findings)
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking"]
        page = driver.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(offline=True)
        page.goto((folder / "audit.html").as_uri())
        yield SimpleNamespace(page=page, json=found, text=text)


def test_the_page_tells_the_incidents_of_the_terminal_and_the_json(depot):
    page, incidents = depot.page, depot.json["incidents"]
    assert page.inner_text("#failed") == depot.text.splitlines()[1]
    assert page.inner_text("#failed") == "2 incidents, on robot3, robot7."
    rows = page.locator(".incidents tbody tr").all()
    for row, incident in zip(rows, incidents, strict=True):
        assert row.inner_text().split("\t")[:2] == [incident["robot"], incident["time_utc"]]
        assert row.locator("strong").inner_text() == incident["title"]
        assert row.locator("li").all_inner_texts() == [c["text"] for c in incident["consequences"]]
    links = page.locator(".incidents a")
    assert links.all_inner_texts() == ["robot3-2", "robot7-3", "robot7-5"]
    assert not page.locator("img").count()
    links.last.click()
    assert page.inner_text(":focus span") == "robot7-5"


def test_the_robots_that_matter_come_first_and_the_rest_are_folded(depot):
    first = ["robot3 failed", "robot7 failed", "robot4", "robot9 worn", "robot5 clock unset"]
    first += ["robot11 clock ahead", "robot1"]
    assert depot.page.locator(".robots tbody th").all_inner_texts()[:7] == first
    table = depot.text.split("attention first:\n")[1].splitlines()[1:8]
    assert [" ".join(cells[:1] + cells[6:]) for cells in map(str.split, table)] == first
    shown = depot.page.locator(".wear h3:visible").all_inner_texts()
    assert [heading.split(":")[0] for heading in shown] == ["robot9", "robot4"]
    assert depot.text.count("\nRobot ") == 2
    assert depot.page.inner_text(".sound summary").startswith("10 robots with a health of")


def test_a_missed_need_adds_up_on_a_phone(depot):
    depot.page.set_viewport_size({"width": 390, "height": 800})
    cells = depot.page.locator(".shortfalls [data-label]").all()
    width = depot.page.evaluate("document.documentElement.scrollWidth")
    texts = [cell.inner_text() for cell in cells]
    depot.page.set_viewport_size({"width": 1100, "height": 800})
    full, charge, lasted, needed, short = (float(text.strip("% min")) for text in texts)
    assert full * charge / 100 == pytest.approx(lasted, abs=0.1) and charge == 80
    assert needed - lasted == pytest.approx(short) and short > 0 and width <= 390


def test_odd_clocks_are_named_and_do_not_stretch_the_period_or_the_chart(depot):
    first, last = START + 600, START + 15 * 1800
    scope = depot.page.inner_text("#scope")
    assert f"{moment(first)} to {moment(last)} UTC" in scope and "of robot5, robot11." in scope
    ticks = depot.page.locator(".chart .ticks span").all_inner_texts()
    assert ticks[::2] == [moment(first, "minutes"), moment(last, "minutes")]
    assert "outside the period: 30." in depot.page.inner_text(".chart")


def test_waiting_is_not_drawn_as_minutes_gained(depot):
    assert "waiting" not in depot.page.inner_text("#costs")
    assert "7.0 minutes of waiting" in depot.page.inner_text("#costs + p")
