"""The board's page in real browsers, served by a real board that hears real nodes."""

import re
import shutil
import signal
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode, urlsplit

import pytest

from rig.firefox import firefox
from shap_explainer import Explainer
from shap_explainer.shipped import EXAMPLE_MODEL

pytest.importorskip("rclpy")
pytest.importorskip("aiohttp")
pytest.importorskip("playwright")

from playwright.sync_api import expect, sync_playwright

from rig.board import Board
from rig.driving import delivery, driving
from rig.robots import Operator, Robot, request

expect.set_options(timeout=20_000)
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
SILENCE_MS = 3000  # after which a page takes its server for lost
MARKUP = "<img src=x onerror=alert(1)>"
MISSION = {"load": 4, "speed": 1, "temperature": 20, "slope": 0}
JOB = "#job?" + urlencode(
    {f"f.{name}": value for name, value in MISSION.items()} | {"legs": 1, "leg1.distance_m": 1800}
)


@pytest.fixture(scope="module")
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def board(stack):
    return stack.enter_context(Board())


@pytest.fixture(scope="module")
def robots(stack):
    """Both are full, and were told ENOUGH for 10 minutes. `zeta` has a model with a category."""
    terrain = EXAMPLE_MODEL.with_name("delivery_robot_terrain.yaml")
    nodes = {"alpha": Robot(robot="alpha"), "zeta": Robot(robot="zeta", config=terrain)}
    for node in nodes.values():
        stack.enter_context(node)
    for node, own in zip(nodes.values(), [{}, {"terrain": 0}]):
        with Operator(node.namespace) as operator:
            operator.connect().decide(request(required_minutes=10, **own))
    return nodes


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )


@pytest.fixture
def open_page(browser, board):
    context, faults = browser.new_context(viewport={"width": 1100, "height": 800}), []

    def open_at(view=""):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        page.on("request", lambda sent: sent.url.startswith(board.address) or faults.append(sent))
        page.goto(board.address + view)
        return page

    yield open_at
    context.close()
    assert faults == []


@contextmanager
def paused(process):
    process.pause()
    try:
        yield
    finally:
        process.process.send_signal(signal.SIGCONT)


def view_of(robot):
    return "#robot?" + urlencode({"id": f"{robot.namespace}/shap_explainer"})


def row_of(page, name):
    return page.locator("#rows li", has=page.get_by_role("link", name=name, exact=True))


def candidate(page, name):
    return page.locator(".candidate", has_text=name)


def figure(page, label):
    return page.locator(f".waterfall:visible > span:text-is('{label}') + span")


def fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 780})
    return page.evaluate("document.documentElement.scrollWidth <= 390")


def test_an_empty_board_says_how_robots_are_found(browser, monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "101")  # away from the other tests' robots
    with Board() as board, browser.new_page() as page:
        for view, words in [
            ("", "demo --board"),
            ("#job", "when a robot has sent its model"),
            ("#robot?id=nobody", "no such robot"),
        ]:
            page.goto(board.address + view)
            expect(page.get_by_text(words)).to_be_visible()


def test_the_waterfall_follows_a_slider_and_the_address_keeps_the_job(open_page, robots):
    page, explainer = open_page(JOB), Explainer.from_yaml(EXAMPLE_MODEL)
    expect(page.locator(".candidate", has_text="ENOUGH")).to_have_count(2)
    # 160 - 3*4 - 20*1 is 128 minutes for alpha, and zeta has 108.
    expect(page.locator(".candidate .name")).to_contain_text(["alpha", "zeta"])
    expect(figure(page, "predicted minutes")).to_have_text("128.0")
    expect(figure(page, "needed minutes")).to_have_text("30.0")
    page.get_by_role("slider", name="load").press("End")
    answer = explainer.explain(MISSION | {"load": 10})
    expect(figure(page, "load = 10 kg")).to_have_text(f"{answer.contributions['load']:+.1f}")

    candidate(page, "zeta").press("Enter")
    page.locator("[name='f.terrain']").select_option("grass")
    expect(figure(page, "predicted minutes")).to_have_text("81.0")
    assert fits_a_phone(page)
    page.get_by_role("button", name="Add a leg").press("Enter")
    expect(page.locator("[name='leg2.distance_m']")).to_be_in_viewport()
    page.keyboard.press("Control+a")
    page.keyboard.type("9000")
    page.get_by_role("button", name="Remove leg 1").press("Enter")
    expect(page.locator("#best")).to_have_text("No robot can safely take this job.")
    page.wait_for_url(lambda address: "leg1.distance_m=9000" in address)

    page.reload()
    page.get_by_role("link", name="Fleet").click()
    page.go_back()
    expect(figure(page, "needed minutes")).to_have_text("150.0")
    expect(figure(page, "predicted minutes")).to_have_text("81.0")
    expect(page.locator("[name='f.load']")).to_have_value("10")


def test_a_number_is_read_as_it_was_meant_or_not_at_all(open_page, robots):
    page = open_page(JOB)
    page.locator("[name='f.speed']").fill("1,5")
    expect(figure(page, "needed minutes")).to_have_text("20.0")
    for text, words in [("3,000", "two ways"), ("far", "not a number"), ("-5", "No robot")]:
        page.locator("[name='leg1.distance_m']").fill(text)
        expect(page.locator("#best")).to_contain_text(words)
        assert "ENOUGH" not in page.inner_text("body")


def test_a_silent_robot_shows_no_go_and_rises_without_taking_pointer_or_focus(open_page, robots):
    fleet, job, one = open_page(), open_page(JOB), open_page(view_of(robots["zeta"]))
    expect(figure(one, "needed minutes")).to_have_text("10.0")
    expect(candidate(job, "zeta")).to_contain_text("ENOUGH")
    expect(row_of(fleet, "zeta")).to_contain_text("ENOUGH")
    row_of(fleet, "zeta").get_by_role("link").focus()
    row_of(fleet, "zeta").hover()
    place = row_of(fleet, "zeta").bounding_box()

    with paused(robots["zeta"]):
        expect(fleet.locator("#headline")).to_have_text(re.compile("zeta needs? help now"))
        expect(one.locator("#robot-row")).to_contain_text("SILENT")
        expect(candidate(job, "zeta")).not_to_contain_text("ENOUGH")
        assert "ENOUGH" not in row_of(fleet, "zeta").inner_text() + one.inner_text("body")
        assert not one.locator("#robot-answer .waterfall").count()
        assert row_of(fleet, "zeta").bounding_box() == place
        fleet.mouse.move(0, 0)
        expect(fleet.locator("#rows .name")).to_contain_text(["zeta", "alpha"])
        expect(row_of(fleet, "zeta").get_by_role("link")).to_be_focused()
    expect(candidate(job, "zeta")).to_contain_text("ENOUGH")


def test_a_page_that_loses_its_server_shows_no_go_and_recovers(open_page, board, robots):
    pages = [open_page(view) for view in ("", JOB, view_of(robots["alpha"]))]
    for page in pages:
        expect(page.locator("[data-kind=go]:visible").first).to_be_visible()
    with paused(board):
        for page in pages:
            expect(page.get_by_role("alert")).to_contain_text("does not answer")
            assert not page.locator("[data-kind=go]:visible, .waterfall:visible").count()
    for page in pages:
        expect(page.locator("[data-kind=go]:visible").first).to_be_visible()


def test_a_token_opens_the_page_and_a_restart_asks_for_the_new_one(browser, robots):
    def address(board):
        return f"http://127.0.0.1:{board.port}/?{urlsplit(board.address).query}"

    with browser.new_page() as page:
        page.clock.install()
        with Board("--listen", "0.0.0.0") as first:
            page.goto(address(first) + JOB)
            expect(page.locator("#best")).to_contain_text("alpha can take it")
            assert "token" not in page.url
        page.clock.fast_forward(SILENCE_MS)
        expect(page.get_by_text("does not answer.")).to_be_visible()
        with Board("--listen", "0.0.0.0", f"--port={first.port}") as second:
            page.clock.fast_forward(SILENCE_MS)
            expect(page.get_by_text("has a new token")).to_be_visible()
            assert "ENOUGH" not in page.inner_text("body")
            page.goto(address(second))
            expect(row_of(page, "alpha")).to_contain_text("ENOUGH")


@pytest.mark.parametrize("reason", ["age", "another job"])
def test_a_ranking_that_is_not_renewed_shows_no_go(open_page, robots, reason):
    page = open_page(JOB)
    expect(page.locator("#best")).to_contain_text("alpha can take it")
    page.route("**/rank", lambda route: None)  # the request hangs
    if reason == "age":
        page.clock.set_system_time(page.evaluate("Date.now()") / 1000 + 10)
    else:
        page.locator("[name='leg1.distance_m']").fill("90000")
    expect(page.locator("#best")).to_have_text("Asking the robots…")
    assert "ENOUGH" not in page.inner_text("body")


def test_firefox_shows_each_view(board, robots):
    with firefox(390, 780) as window:
        window.open(board.address + JOB)
        window.wait_for("document.getElementById('best').innerText.includes('alpha can take it')")
        assert "128.0" in window.text("#chosen")
        window.click("#to-fleet")
        window.click(f"a[href='{view_of(robots['alpha'])}']")
        window.wait_for("!document.getElementById('robot-detail').hidden")
        assert window.text("#robot-name") == "alpha"
        assert window.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_robot_in_a_headwind_comes_first_and_its_view_tells_why(open_page, robots):
    page = open_page()
    with driving(delivery(0.88, headwind=15), robot=MARKUP) as (_, driver):
        driver.plan(MARKUP)
        job = open_page(JOB)
        expect(candidate(job, MARKUP)).to_contain_text("ENOUGH")
        job.route("**/rank", lambda route: None)  # it keeps the ranking from before the start
        driver.drive(1200)
        expect(job.locator("#calls")).to_be_visible()
        assert "ENOUGH" not in candidate(job, MARKUP).inner_text()
        first = page.locator("#rows li").first
        expect(first).to_contain_text("SHORT")
        expect(first.locator(".reasons")).to_contain_text("more than planned")
        expect(first.locator(".advice")).to_contain_text(re.compile("turn back within", re.I))
        expect(first).not_to_contain_text(re.compile("charge to", re.I))
        assert fits_a_phone(page)
        first.get_by_role("link", name=MARKUP).press("Enter")
        expect(page.locator("#robot-name")).to_be_focused()
        expect(page.locator(".keys .measured")).to_contain_text(f"{driver.robot.charge:.0%} at")
        need, safe = (
            float(figure(page, f"{which} minutes").inner_text()) for which in ("needed", "safe")
        )
        assert safe < need
        driver.drive(rate=3000)
        expect(page.locator("#debriefs")).to_contain_text("Stranded at")
        expect(page.locator("#debriefs b")).to_have_text(MARKUP)
        assert fits_a_phone(page) and not page.locator("img").count()
