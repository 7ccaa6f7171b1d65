import csv
import math
import shutil
import subprocess
from hashlib import sha256

import pytest

from rig.firefox import firefox
from rig.fleets import write_run
from rig.followed_runs import ROBOT, one_way_trip, working_day
from rig.following import Rover
from rig.model_files import MISSION_9, write_terrain_model
from rig.synthetic_bags import (
    START,
    card,
    exchange,
    exchanges,
    records_in,
    write_like_the_node,
    write_stock_mcap,
)
from shap_explainer import Explainer, limits
from shap_explainer.audit.times import moment
from shap_explainer.report import mission_list
from shap_explainer.rules.legs import Leg

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
MARKUP = "</script><img src=x onerror=alert(1)><!--"
DAY = 86400


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )


@pytest.fixture
def open_report(browser, cli, tmp_path, example):
    page, events = browser.new_page(offline=True), []
    for event in ("pageerror", "dialog", "console", "requestfailed"):
        page.on(event, lambda happened: events.append(happened))

    def show(pairs=None, *options):
        if pairs:
            write_like_the_node(tmp_path / "a.mcap", card(example), pairs)
        cli("audit", tmp_path, "--report", tmp_path / "audit.html", *options)
        page.goto((tmp_path / "audit.html").as_uri())
        return page

    yield show
    page.close()
    assert events == []


@pytest.fixture
def fleet(tmp_path, example):
    """Twelve robots with the same 300 missions over three days. Robot 3 has lost its 200th."""
    pairs = exchanges(example, 290) + exchanges(example, 10, required=0.0)
    for number in range(1, 13):
        folder = write_run(tmp_path, example, f"robot{number}", f"{number:016}", 300, pairs)
        if number == 3:
            kept = [record for record in records_in(folder) if b"robot3-200\0" not in record[1]]
            shutil.rmtree(folder)
            write_stock_mcap(tmp_path / "robot3.mcap", kept)
    return [answer for _, answer in pairs]


def sheets(pdf):
    """The text of each page, with single spaces."""
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    done = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True)
    return [" ".join(text.split()) for text in done.stdout.decode().split("\f")[:-1]]


def lines(page):
    cells = "(lines) => lines.map((line) => [...line.children].map((cell) => cell.textContent))"
    return page.locator("#list summary").evaluate_all(cells)


def opened(page):
    return page.locator("#list [open] > summary > :first-child").all_text_contents()


def waterfall(page):
    return page.locator("#list details[open] .waterfall span").all_text_contents()


def test_the_report_leads_with_the_finding_and_draws_each_mission(open_report, example):
    values = list(MISSION_9.values())
    pairs = [
        exchange(example, n, values, mission_id=i) for n, i in enumerate(["19", "9", MARKUP], 1)
    ]
    pairs[2][1].predicted_minutes = 1.0
    pairs += [exchange(example, 4, [math.nan] * 4), exchange(example, 5, [8100, 1, 1, 1])]
    pairs.append(exchange(example, 1, [8100, 1, 1, 1], run=MARKUP))
    pairs[-1][1].robot = MARKUP
    page = open_report(pairs)

    assert (
        page.inner_text("#finding strong") == "Failed: 5 of 6 explanations verified; 1 mismatched."
    )
    assert page.locator("h2").all_inner_texts() == [
        *("Robots", "Incidents", "Files", "Predictions over time"),
        *("What cost the fleet the most minutes", "Models in use", "Missions"),
    ]
    assert page.inner_text("#costs tbody tr").split() == ["temperature", "38.6", "0.0", "-38.6"]
    assert all(MARKUP in page.inner_text(part) for part in (".robots", ".remarks", "#list"))
    assert page.locator("img").count() == 0

    page.fill("#search", "9")
    assert waterfall(page)[:4] == ["base (average mission)", "99.2", "temperature = 4 °C", "-19.3"]
    assert page.inner_text("#list summary span") == "9"
    page.click("#clear")
    page.select_option("[name=status]", "rejected")
    assert "load is nan" in page.inner_text("#list")
    page.click(".remarks a")
    assert "predicted_minutes is 1.0" in page.inner_text("#list details[open]")


def test_the_top_says_who_when_and_from_which_files(open_report, fleet, tmp_path):
    page = open_report()
    scope = page.inner_text("#scope")
    assert "12: robot1, robot2, robot3" in scope and "12 files" in scope and str(tmp_path) in scope
    assert f"{moment(START + 600)} to {moment(START + 300 * 600)} UTC" in scope
    rows = [row.split("\t") for row in page.locator(".robots tbody tr").all_inner_texts()]
    verdicts = [str(sum(answer.verdict == code for answer in fleet)) for code in (1, 2, 3, 0)]
    assert rows[1] == ["robot1", "0", "", "", "300", *verdicts, "sealed"]
    assert [rows[0][n] for n in (0, 1, 4, 9)] == ["robot3 failed", "1", "299", "broken"]
    listed = page.locator(".files code").all_text_contents()
    assert sorted(listed) == sorted(
        sha256(f.read_bytes()).hexdigest() for f in tmp_path.rglob("*.mcap")
    )


def test_a_missing_answer_has_its_robot_and_time_and_leads_to_its_neighbours(open_report, fleet):
    page = open_report()
    row = page.locator(".remarks tr", has_text="sequence 200 is in no bag")
    assert row.inner_text().split("\t")[:2] == ["robot3", moment(START + 199 * 600)]
    assert row.locator("a").all_inner_texts() == ["robot3-199", "robot3-201"]
    page.select_option("[name=verdict]", "UNKNOWN")  # which would hide it
    row.locator("a").last.click()
    assert page.inner_text(":focus span") == page.inner_text("#list [open] span") == "robot3-201"
    assert page.locator("#list summary span:first-child").all_inner_texts()[1] == "robot3-199"
    playwright.expect(page.locator(":focus")).to_be_in_viewport()
    page.go_back()
    playwright.expect(row).to_be_in_viewport()


def test_the_filters_count_exactly(open_report, fleet):
    page, day = open_report(), moment(START + DAY)[:10]
    that_day = [a for n, a in enumerate(fleet, 1) if moment(START + 600 * n).startswith(day)]
    short = f"{sum(answer.verdict == 3 for answer in that_day)} of 3,599 missions."
    page.select_option("[name=robot]", "robot1")
    assert page.inner_text("#count").startswith("300 of")
    page.select_option("[name=verdict]", "UNKNOWN")
    assert page.inner_text("#count").startswith(f"{sum(a.verdict == 0 for a in fleet)} of")
    assert "UNKNOWN" in page.inner_text("#list")
    page.select_option("[name=verdict]", "SHORT")
    page.fill("[name=from]", day)
    page.fill("[name=to]", day)
    assert page.inner_text("#count") == short
    page.select_option("[name=result]", "not verified")
    assert page.inner_text("#shown") == "No mission matches."


def test_a_long_list_is_paged_and_searched_whole(open_report, example):
    page = open_report(exchanges(example, 3000))
    assert page.locator("#list details").count() == 25
    page.click("#next")
    assert page.inner_text("#shown").startswith("26 to 50 of 3,000")
    page.fill("#search", "M2999")
    assert page.locator("#list details").count() == 1


def test_past_its_limit_the_list_keeps_the_missions_that_problems_lead_to(
    open_report, fleet, monkeypatch
):
    monkeypatch.setattr(limits, "REPORT_LIST_BYTES", -1)
    page = open_report()
    assert page.inner_text("#unlisted").startswith("3,597 more missions")
    page.click("text=robot3-201")
    assert page.inner_text(":focus span") == "robot3-201"


def test_paper_gets_every_problem_and_the_whole_filtered_list(open_report, fleet, example):
    wrong = exchanges(example, 40)
    for _, answer in wrong:
        answer.base_minutes = 0.0
    page = open_report(wrong)
    page.select_option("[name=robot]", "robot1")
    page.evaluate("window.print = () => {}; null")  # a headless browser has no dialog
    page.click("#print-report")
    pages = sheets(page.pdf())
    paper = "".join(pages)
    assert "300 of 3,639 missions. Filter: robot robot1." in pages[0] and "Failed: " in pages[0]
    assert paper.count("base_minutes is 0.0") == 40 and "robot10-" not in paper
    assert [w for w in paper.split() if w.startswith("robot1-")] == [
        f"robot1-{n}" for n in range(1, 301)
    ]
    assert page.locator("#printed *").count() == page.locator(".more[open]").count() == 0


def test_it_fits_a_phone_and_works_by_keyboard(open_report, fleet, desk):
    robot = desk(name="a_robot_with_a_very_long_name_" * 3)
    for _ in range(3):
        robot.drive(0.7, 60)
    page = open_report()
    page.set_viewport_size({"width": 390, "height": 844})

    def tab_to(selector):
        for _ in range(100):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        raise AssertionError(f"{selector} cannot be reached")

    tab_to("[data-robot=robot2]")
    page.keyboard.press("Enter")
    tab_to("[name=verdict]")
    page.keyboard.type("E")
    tab_to("#next")
    page.keyboard.press("Enter")
    assert page.inner_text("#shown") == f"26 to 50 of {sum(a.verdict == 1 for a in fleet)}"
    page.keyboard.press("Enter")
    assert waterfall(page)[0] == "base (average mission)"

    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator(".wear svg text").first.bounding_box()["height"] >= 12


def test_the_report_shows_wear_and_the_waterfall_goes_on_through_it(open_report, desk):
    robot = desk()
    for level, required in ((0.9, 60), (0.9, 30), (0.6, 30), (0.9, 30)):
        robot.drive(level, required)
    robot.ask(60, charge=0.8, mission_id="last")
    page = open_report()
    assert page.inner_text(".wear h3").startswith("r1: health 90%; 4 of 4 outcomes learnt from")
    assert [page.locator(f".wear circle.{kind}").count() for kind in ("delivered", "health")] == [
        4,
        4,
    ]
    missed = page.locator(".shortfalls [data-label]").all_inner_texts()
    assert missed == ["59.0 min", "100.0%", "59.0 min", "60.0 min", "1.0 min"]
    assert page.inner_text(".wear p").endswith("but met its need: 1 mission.")
    page.fill("#search", "last")
    assert waterfall(page)[-8:] == [
        *("predicted minutes", "65.6", "health = 90%", "-6.6"),
        *("charge = 80%", "-11.8", "available minutes", "47.2"),
    ]
    assert "Advice: carry at most 2.6 kg." in page.inner_text("#list")


def test_a_category_shows_as_its_word(open_report, desk, tmp_path_factory):
    robot = desk(Explainer.from_yaml(write_terrain_model(tmp_path_factory.mktemp("model"))))
    robot.ask(90, charge=1.0, load=8.0, speed=1.5, terrain=1.0)
    robot.responder.close()
    assert "terrain = gravel" in waterfall(open_report())


OUT = Leg("out", ["load", "slope"], [8.1, 5.0], 3000.0, 0.0, 5.0)
BACK = Leg("back", ["load", "slope"], [0.0, -5.0], 3000.0)


def legs(page):
    rows = page.locator("#list details[open] .legs tbody tr").all()
    return [row.locator("th, td").all_text_contents() for row in rows]


def test_an_opened_route_shows_its_legs_and_where_it_runs_out(open_report, desk):
    robot = desk()
    robot.ask(charge=1.0, mission_id="first", legs=[BACK._replace(name=""), Leg(wait_minutes=2.0)])
    robot.ask(60, charge=1.0, mission_id="plain")
    robot.ask(charge=0.75, mission_id="delivery", legs=[OUT, BACK])
    robot.ask(mission_id="rejected", legs=[Leg()])
    robot.responder.close()
    page = open_report()
    page.fill("#search", "delivery")
    out, back = legs(page)
    assert out[:5] == ["1. out", "3,000 m", "36.2 (waits 5.0)", "48.9%", "26.1%"]
    assert out[5].startswith("temperature = 4 °C (-19.3), load = 8.1 kg (")
    assert back[:5] == ["2. backRuns out here", "3,000 m", "31.2", "29.1%", "-3.0%"]
    assert page.inner_text("#list .route") == (
        "2 legs over 6,000 m. Charge at the end: -3.0%. Safe reach: 5,439 m. "
        "Runs out on leg 2 (back) after 5,695 m."
    )
    bars = waterfall(page)
    assert bars[bars.index("waiting = 5 min") + 1] == "+4.8"
    page.fill("#search", "first")
    assert legs(page)[1] == ["Leg 2", "", "2.0 (waits 2.0)", "0.5%", "70.4%", "standing still"]
    for other in ("plain", "rejected"):
        page.fill("#search", other)
        assert page.locator("#list [open]").count() == 1 and not page.locator(".route").count()


def test_legs_open_by_keyboard_fit_a_phone_and_stay_text(open_report, desk):
    robot, names = desk(), [MARKUP, "w" * 256]
    robot.ask(charge=0.1, legs=[OUT._replace(name=name) for name in names])
    robot.ask()  # a list of one would be open already
    robot.responder.close()
    page = open_report()
    page.set_viewport_size({"width": 390, "height": 844})
    page.focus("#print-report")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    playwright.expect(page.locator(".legs bdi")).to_have_text(names)
    assert MARKUP in page.inner_text(".route") and page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_paper_gets_every_leg_of_an_open_route(open_report, desk):
    robot, names = desk(), [f"stop-{number}" for number in range(120)]
    robot.ask(charge=0.5, legs=[Leg(name, distance_m=40.0) for name in names])
    robot.responder.close()
    page = open_report()
    page.fill("#search", "9")
    pages = sheets(page.pdf())
    assert [word for word in " ".join(pages).split() if word.startswith("stop-")] == names
    assert all(page.title() in each for each in pages)


def test_long_routes_give_up_their_legs_before_any_mission_is_left_out(
    open_report, desk, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "REPORT_LIST_BYTES", 1_000_000)
    robot = desk()
    route = [Leg("a stop", distance_m=0.5), Leg("a stop", ["load"], [2.0], 1.5)] * 1000
    for number in range(10):
        robot.ask(mission_id=f"r{number}.", legs=route)
    robot.responder.close()
    page = open_report()
    assert (tmp_path / "audit.html").stat().st_size < 1_000_000
    assert page.inner_text("#count") == "10 of 10 missions." and not page.locator(".legs").count()
    page.fill("#search", "r0.")
    assert page.locator(".legs tbody tr").count() == 2000
    page.fill("#search", "r9.")
    assert page.inner_text(".route").startswith("2,000 legs over 2,000 m.")
    assert "--export-legs has them" in page.inner_text("#list")


def test_a_first_warning_is_shown_as_a_warning(open_report, tmp_path):
    one_way_trip(
        robot := Rover(Explainer.from_yaml(ROBOT.write_model(tmp_path, 3)), None, 0.9, 20.0)
    )
    write_stock_mcap(tmp_path / "a.mcap", robot.published)
    page = open_report()
    assert "0 of 0 changes of verdict, 1 of 1 warning to turn back" in page.inner_text("#followed")
    event = page.locator("#list details[open] .course li")
    assert event.locator("b").inner_text() == "Warning"
    assert event.locator("bdi").inner_text().endswith("turn back now")


@pytest.mark.parametrize("width", [1100, 390])
def test_a_followed_mission_shows_its_changes_and_its_debrief(open_report, tmp_path, width):
    model = Explainer.from_yaml(ROBOT.write_model(tmp_path, 3))
    working_day(robot := Rover(model, None, 0.9, 20.0), MARKUP)
    changes = [each for each in robot.progress if each.number and each.mission_id == MARKUP]
    changes[0].summary = MARKUP
    write_stock_mcap(tmp_path / "a.mcap", robot.published)
    page = open_report()
    page.set_viewport_size({"width": width, "height": 800})
    assert page.inner_text("#followed").endswith("3 of 3 debriefs verified; 1 stranded.")
    page.locator(".strandings a").click()

    course, debrief = page.locator("#list details[open] .course"), robot.debriefs[1]
    assert course.locator("li bdi").all_text_contents() == [each.summary for each in changes]
    kinds = ["Warning" if c.verdict == c.earlier_verdict else "New verdict" for c in changes]
    assert course.locator("li b").all_text_contents() == kinds and "New verdict" in kinds
    assert course.locator("time").first.inner_text() == moment(changes[0].header.stamp.sec)
    cells = course.locator(".debrief span").all_text_contents()
    assert cells[::2] == ["planned", *debrief.names, "used"]
    assert [float(cell.strip("%")) / 100 for cell in cells[1::2]] == pytest.approx(
        [debrief.planned_use, *debrief.shares, debrief.actual_use], abs=6e-4
    )
    assert course.locator("strong").inner_text() == f"Stranded at {debrief.covered:.0%} of the way."
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.inner_text("#list [open] .outcome h3").startswith("Outcome: stranded")
    for outcome in ("stranded", "need missed"):
        page.select_option("[name=outcome]", outcome)
        assert [row[7] for row in lines(page)] == ["stranded"]


@pytest.fixture
def shift(desk):
    """Sixty missions of 65.6 minutes when full. The battery fails the last two."""
    robot = desk()
    robot.tell(robot.ask(charge=1.0, mission_id="no-need").mission_id, 33.0, 0.5)
    robot.tell(robot.ask(30, mission_id="no-charge").mission_id, 33.0, 0.5)
    for number in range(55):
        robot.ask(30, charge=1.0, mission_id=f"haul-{number}")
    for name, need, minutes in (("met", 40, 33.0), ("missed", 45, 25.0), ("warned", 90, 25.0)):
        answer = robot.ask(need, charge=0.8, mission_id=name)
        robot.tell(name, minutes, 0.5)
        if name == "missed":
            missed = answer
    robot.responder.close()
    return missed


# 25 minutes on half of the battery, a charge of 80%, and a need of 45 minutes
MISS = (
    "Outcome: need missed, though told ENOUGH A full battery delivered 50.0 min"
    " × its usable charge 80.0% = its charge gave 40.0 min Needed 45.0 min Short by 5.0 min"  # noqa: RUF001
)


def test_a_missed_need_shows_in_the_list_the_entry_and_the_print(open_report, shift):
    page = open_report()
    page.set_viewport_size({"width": 390, "height": 844})
    expected = {"finished": ["no-need", "no-charge"], "need met": ["met"]}
    for outcome, ids in (expected | {"need missed": ["missed", "warned"]}).items():
        page.select_option("[name=outcome]", outcome)
        assert [(row[0], row[7]) for row in lines(page)] == [(each, outcome) for each in ids]
    page.select_option("[name=verdict]", "ENOUGH")
    row = ["65.6 min", f"{shift.safe_minutes:.1f} min", "45.0 min", "ENOUGH", "need missed"]
    assert [line[3:8] for line in lines(page)] == [row]
    labels = "(cells) => cells.map((cell) => getComputedStyle(cell, '::before').content)"
    shown = page.locator("#list summary .number").evaluate_all(labels)
    assert shown == ['"Predicted"', '"Safe"', '"Needed"']
    assert " ".join(page.inner_text(".outcome").split()) == MISS
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    (paper,) = sheets(page.pdf())
    assert " ".join(row) in paper and MISS in paper


def test_near_its_limit_the_list_keeps_the_missed_needs(open_report, shift, monkeypatch):
    monkeypatch.setattr(mission_list, "_NEARLY_FULL", -1)
    assert [row[0] for row in lines(open_report())] == ["missed", "warned"]


def test_the_address_holds_the_filter_the_page_and_the_open_missions(open_report, shift):
    page = open_report()

    def view():
        return page.input_value("#search"), page.inner_text("#shown"), opened(page)

    page.select_option("[name=verdict]", "ENOUGH")
    page.locator("#search").press_sequentially("haul")
    page.click("#next")
    page.click("#list >> text=haul-30")
    page.wait_for_function("() => location.hash.split('open=').length === 3")
    address, left = page.url, ("haul", "26 to 50 of 55", ["haul-30"])
    page.reload()
    assert view() == left
    page.click("nav >> text=Robots")
    page.reload()
    assert view() == left
    page.click("[data-robot=r1]")
    assert view() == ("", "1 to 25 of 60", [])
    for earlier in (left, left, ("haul", "1 to 25 of 55", ["haul-0"]), ("", "1 to 25 of 57", [])):
        page.go_back()
        assert view() == earlier

    page.goto("about:blank")
    page.goto(address)
    assert view() == left and page.input_value("[name=verdict]") == "ENOUGH"
    playwright.expect(page.locator("#list [open] > summary")).to_be_in_viewport()
    page.goto(address.partition("#")[0] + "#missions?robot=gone&start=999&open=%&clear=1")
    assert view() == ("", "1 to 25 of 60", [])


def test_the_search_looks_at_ids_alone(open_report, example):
    day = moment(START)[:10]
    ids = ["short-haul-1", f"{day}-007", "r1-rejected", "other", "a&b=c #1?"]
    page = open_report(
        [exchange(example, n, mission_id=each, required=500.0) for n, each in enumerate(ids, 1)]
    )
    assert {(row[1], row[2][:10], row[6]) for row in lines(page)} == {("r1", day, "SHORT")}
    for words, found in zip(("Short", day, "r1", "her ot", "&b=c #1?"), ids):
        page.fill("#search", words)
        page.reload()
        assert [row[0] for row in lines(page)] == [found]


def test_the_robots_reason_stands_beside_any_problem(open_report, example, tmp_path):
    pairs = [exchange(example, 1, required=0.0), exchange(example, 2, [math.nan] * 4)]
    write_stock_mcap(tmp_path / "no-card.mcap", [record for pair in pairs for record in pair])
    page = open_report()
    for mission, reason in (("m1", "the request gave no minutes"), ("m2", pairs[1][1].reason)):
        page.fill("#search", mission)
        problem, shown = page.locator("#list [open] > p").all_inner_texts()[:2]
        assert problem.startswith("Problem: ") and "card" in problem
        assert reason and shown.startswith(f"Reason: {reason}")


def test_the_page_has_the_digits_of_the_export(open_report, desk, tmp_path):
    """Beside a tie, 32 bits round the wrong way, and on one JavaScript does."""
    needs = [12.25, 12.75, 0.125, 0.625, 0.375, 1.45, 1.15, 70.05000001, 70.04999999, 33.3500001]
    robot = desk()
    for need in needs:
        robot.ask(need, charge=0.9)
    route = [Leg("a", required_minutes=need) for need in needs] + [Leg("b", distance_m=2.5)]
    robot.ask(charge=0.9, mission_id="route", legs=route)
    robot.responder.close()
    page = open_report(None, "--export", tmp_path / "m.csv", "--export-legs", tmp_path / "l.csv")

    def exported(name):
        return [*csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines())]

    def rounded(cell):
        return f"{float(cell):.{2 if float(cell) < 1 else 1}f}"

    assert [row[3:6] for row in lines(page)] == [
        [rounded(row[f"{name}_minutes"]) + " min" for name in ("predicted", "safe", "needed")]
        for row in exported("m.csv")
    ]
    page.fill("#search", "route")
    assert [leg[2:5] for leg in legs(page)] == [
        [rounded(leg["minutes"]), *(f"{float(leg[f'charge_{n}']):.1%}" for n in ("used", "after"))]
        for leg in exported("l.csv")
    ]
    assert legs(page)[-1][1] == "2 m"


def test_a_filtered_list_prints_by_itself_with_a_title_on_each_page(open_report, shift):
    page = open_report()
    assert "Models in use" in "".join(sheets(page.pdf()))
    page.fill("#search", "haul")
    page.click("#next")  # its open mission is on the page before
    pages = sheets(page.pdf())
    title = f'{page.title()}. 55 of 60 missions. Filter: search "haul".'
    assert len(pages) > 1 and all(title in each for each in pages)
    assert "Passed: 60 of 60" in pages[0] and "haul-0 r1" in pages[0]
    assert "Models in use" not in "".join(pages) and "base (average mission)" in pages[-1]
    page.click("#clear")
    page.evaluate("window.print = () => {}; null")  # a headless browser has no dialog
    page.click("#print-list")
    assert "no-need r1" in sheets(page.pdf())[0]


def test_next_shows_the_start_of_the_page_and_missions_stay_open(open_report, shift):
    page = open_report()
    page.set_viewport_size({"width": 390, "height": 844})
    page.click("#list >> text=haul-3")
    for button, first, still_open in (("next", "haul-23", []), ("previous", "no-need", ["haul-3"])):
        page.click(f"#{button}")
        assert page.inner_text(":focus span") == first and opened(page) == still_open
        assert page.locator("#list summary").first.bounding_box()["y"] == pytest.approx(0, abs=1)


def test_the_list_works_in_firefox(cli, shift, tmp_path):
    cli("audit", tmp_path, "--report", tmp_path / "audit.html")
    with firefox(390, 844) as window:
        window.open((tmp_path / "audit.html").as_uri())
        window.click("#next")
        assert (
            abs(window.evaluate("document.querySelector('#list').getBoundingClientRect().top")) < 1
        )
        window.click("option[value='need missed']")
        window.type("#search", "miss")
        window.driver.refresh()
        assert window.text("#count") == "1 of 60 missions."
        assert " ".join(window.text("[open] .outcome").split()) == MISS
        assert window.evaluate("document.documentElement.scrollWidth") <= 390
        (paper,) = sheets(window.pdf())
        assert MISS in paper and 'Filter: search "miss", outcome need missed.' in paper
        window.driver.go_back()
        window.wait_for("document.querySelector('#count').textContent === '2 of 60 missions.'")
        window.driver.go_back()
        window.wait_for("document.querySelector('#shown').textContent === '26 to 50 of 60'")
