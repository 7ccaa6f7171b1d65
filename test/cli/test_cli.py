import json
import re
import subprocess
import sys

import pytest

from rig.model_files import MISSION_9_WORDS, REFERENCE, ROOT, example_with
from shap_explainer import Verdict, __version__
from shap_explainer.formats.definitions import MESSAGES
from shap_explainer.shipped import EXAMPLE_MODEL


def test_explain_prints_a_waterfall(cli):
    status, out, _ = cli("explain", *MISSION_9_WORDS)
    assert status == 0
    rows = [
        "base (average mission) 99.2",
        "temperature = 4 °C -19.3",
        "slope = 5 % +8.1",
        "predicted minutes 65.6",
    ]
    places = [" ".join(out.split()).index(row) for row in rows]
    assert places == sorted(places)


def test_steps_show_each_coalition_and_weight(cli):
    out = " ".join(cli("explain", *MISSION_9_WORDS, "--steps")[1].split())
    assert "nothing 99.1918" in out and "load, speed, temperature, slope 65.5950" in out
    assert out.count(" 1/4 ") == 8 and out.count(" 1/12 ") == 24
    assert "contribution -19.3033" in out


def test_json_has_the_message_field_names(cli):
    first, *rest = MISSION_9_WORDS
    status, out, _ = cli("explain", first, "--json", *rest, "--required", "70")
    answer = json.loads(out, parse_constant=pytest.fail)
    fields = re.findall(
        r"^\S+ ([a-z_]+) ", (MESSAGES / "Explanation.msg").read_text(), re.MULTILINE
    )
    assert set(answer) == set(fields) - {
        "header",
        "recorded",
        "run_id",
        "sequence",
        "robot",
        "wear_number",
    }
    assert (status, answer["verdict"], answer["low_minutes"]) == (0, 3, pytest.approx(60.595))
    assert answer["contributions"][0] == {
        "name": "temperature",
        "value": 4,
        "unit": "°C",
        "minutes": pytest.approx(-19.303292),
    }


def test_a_table_answers_every_row_in_order(cli, tmp_path):
    path = tmp_path / "missions.csv"
    path.write_text(
        "Mission ID;load;speed;temperature;slope;required minutes\n"
        "007;8,1;1,6;4;5;70\n\x1b[2J;8,1;;4;5;\nc;8,1;1,6;4;5;\n"
    )
    status, out, _ = cli("explain", "--csv", path, "--json", "--required", "60.123456789")
    answers = [json.loads(line) for line in out.splitlines()]
    assert status == 1
    assert [(a["mission_id"], a["status"], a["verdict"]) for a in answers] == [
        ("007", 0, 3),
        ("\x1b[2J", 2, 0),
        ("c", 0, 1),
    ]
    assert "row 3, column 'speed': it is empty" in answers[1]["reason"]
    assert answers[2]["required_minutes"] == 60.123456789
    assert "\x1b" not in cli("explain", "--csv", path)[1]


def test_the_default_need_is_no_clue_to_the_decimal_mark(cli, tmp_path):
    path = tmp_path / "missions.csv"
    path.write_text("load;speed;temperature;slope\n1.234;1;4;5\n")
    assert "could be 1234 or 1.234" in cli("explain", "--csv", path, "--required", "1.5")[1]
    path.write_text("load;speed;temperature;slope\n1,234;1,5;4;5\n")
    assert cli("explain", "--csv", path, "--required", "1.5")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["explain", "load=1"], 1, "missing speed, temperature, slope"),
        (["explain", *MISSION_9_WORDS, "load=2"], 1, "more than once"),
        (["explain", "load=nan", *MISSION_9_WORDS[1:]], 1, "load is nan"),
        (["explain", "load=heavy"], 2, "'heavy' is not a number"),
        (["explain", "load"], 2, "NAME=VALUE"),
        (["explain", *MISSION_9_WORDS, "--charge", "80"], 2, "such as 0.8 for 80%"),
        (["explain", *MISSION_9_WORDS, "charge=0.1"], 2, "give it as --charge"),
        (["explain", *MISSION_9_WORDS, "wait=5", "--required", "9"], 2, "would not be counted"),
        (["explain", *MISSION_9_WORDS, "--distance", "far"], 2, "--distance: 'far' is not"),
        (["explain"], 2, "load=... speed=..."),
        (["explain", "--csv", "gone.csv"], 2, "gone.csv: cannot be read"),
        (["explain", "--csv", "a.csv", "--steps"], 2, "for one mission"),
        (["check", "gone.yaml"], 2, "gone.yaml: cannot be read"),
    ],
)
def test_each_call_ends_with_its_status_and_says_why(cli, arguments, status, message):
    found, out, errors = cli(*arguments)
    assert found == status and message in out + errors


def test_check_says_what_it_understood(cli, tmp_path):
    status, out, _ = cli("check", example_with(tmp_path, "20*speed", "20", "max: 10}", "max: 9}"))
    assert status == 0
    for part in (
        "200 rows",
        "load x slope",
        "-5 to 40 °C",
        "the model ignores it",
        "rows are out of range",
    ):
        assert part in out


def run_python(code):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=60, cwd=ROOT
    )


@pytest.mark.parametrize(
    ("absent", "arguments", "message"),
    [
        ("rclpy", ["demo"], "ROS 2 is missing"),
        ("rclpy", ["node"], "ROS 2 is missing"),
        ("mcap", ["audit", "."], '".[audit]"'),
        ("mcap", ["audit", "."], 'beside a ROS installation, follow "Install" in docs/robot.md'),
        ("matplotlib", ["explain", *MISSION_9_WORDS, "--plot", "a.png"], '".[plot]"'),
    ],
)
def test_a_missing_extra_is_named(absent, arguments, message):
    hide = f"import sys; sys.modules[{absent!r}] = None"
    done = run_python(f"{hide}; from shap_explainer.cli import main; sys.exit(main({arguments}))")
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_an_ascii_terminal_gets_the_answer(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = run_python(f"from shap_explainer.cli import main; main({['explain', *MISSION_9_WORDS]})")
    assert "temperature = 4 \\xb0C" in done.stdout


def test_a_formula_loads_no_heavy_library():
    load = f"import sys, shap_explainer; shap_explainer.Explainer.from_yaml({str(EXAMPLE_MODEL)!r})"
    modules = set(run_python(f"{load}; print(*sys.modules)").stdout.split())
    assert "yaml" in modules
    assert not modules & {"rclpy", "matplotlib", "onnxruntime", "rosbags", "jinja2", "tqdm"}


def test_the_package_and_its_manifest_have_one_version():
    assert f"<version>{__version__}</version>" in (ROOT / "package.xml").read_text()


@pytest.mark.parametrize("case", REFERENCE)
def test_explain_gives_the_reference_minutes_verdict_and_advice(cli, tmp_path, case):
    options = {
        "config": case.config(tmp_path),
        "required": case.required,
        "distance": case.distance,
    }
    options |= {"charge": case.charge, "health": f"{100 * case.health:g}%"}
    words = [f"--{name}={value}" for name, value in options.items()]
    answer = json.loads(cli("explain", *MISSION_9_WORDS, *words, "--json")[1])
    minutes = [answer[f"{which}_minutes"] for which in ("available", "safe", "needed")]
    assert minutes == pytest.approx(case.minutes) and answer["verdict"] == Verdict[case.verdict]
    assert {advice["name"]: advice["value"] for advice in answer["advice"]} == case.advice


def test_the_text_goes_on_to_the_available_minutes_and_says_what_it_assumed(cli, tmp_path):
    options = ["--config", REFERENCE[4].config(tmp_path), "--required", 40, "--charge", 0.8]
    out = " ".join(cli("explain", *MISSION_9_WORDS, *options, "--health", 0.9)[1].split())
    rows = [
        "health = 90% -6.6",
        "charge = 80% -11.8",
        "reserve = 10% -5.9",
        "available minutes 41.3",
    ]
    assert all(row in out for row in rows) and "is taken as" not in out
    assert "Advice: charge to 85%, or carry at most 7.2 kg." in out
    assert "The battery is taken as new;" in cli("explain", *MISSION_9_WORDS, *options)[1]
    assert "The battery is taken as full and new;" in cli("explain", *MISSION_9_WORDS)[1]


def test_a_table_may_give_each_mission_its_charge_and_distance(cli, tmp_path):
    path = tmp_path / "missions.csv"
    rows = ["80%,", "0.8,6000", ",", "80,", "0,"]
    path.write_text(
        "load,speed,temperature,slope,Charge,distance_m\n"
        + "".join(f"8.1,1.6,4,5,{r}\n" for r in rows)
    )
    out = cli("explain", "--csv", path, "--json", "--required", 10, "--charge", 0.5)[1]
    answers = [json.loads(line) for line in out.splitlines()]
    found = [(a["charge"], a["needed_minutes"], Verdict(a["verdict"]).name) for a in answers]
    assert found == [
        *((0.8, 10, "ENOUGH"), (0.8, 72.5, "SHORT"), (0.5, 10, "ENOUGH")),
        *((80, None, "UNKNOWN"), (0, 10, "SHORT")),
    ]
    assert "such as 0.8 for 80%" in answers[3]["reason"]
