"""Inputs that fleets really have, each with the result that its own library gives."""

import json

import pytest

from rig.model_files import MISSION_9_WORDS, ROOT
from shap_explainer import Explainer, Verdict

FAULTS = ROOT / "test/data/faults"
MINUTES = {"xgb-ubjson/model.yaml": 135.88, "lightgbm-custom-loss/model.yaml": 138.51}
MINUTES |= {
    f"onnx-{kind}/model.yaml": 138 for kind in ("weights-file", "integer-column", "vector-input")
}
TABLES = ["csv-not-utf8", "csv-units-row", "csv-header-after-line-50", "csv-whole-line-quoted"]
TABLES = [f"{folder}/model.yaml" for folder in (*TABLES, "yaml-tilde-path")]
MINUTES |= dict.fromkeys([*TABLES, "csv-not-utf8/utf16.yaml"], 138)


@pytest.mark.parametrize("config", MINUTES)
def test_a_model_file_gives_the_right_minutes(cli, config, monkeypatch):
    if config.startswith("onnx"):
        pytest.importorskip("onnxruntime")
    monkeypatch.setenv("HOME", str(FAULTS / "yaml-tilde-path"))
    status, out, _ = cli("explain", "--config", FAULTS / config, "load=2", "speed=0.5", "--json")
    assert (status, json.loads(out)["predicted_minutes"]) == (
        0,
        pytest.approx(MINUTES[config], abs=0.005),
    )
    if MINUTES[config] == 138:
        assert json.loads(out)["base_minutes"] == pytest.approx(110)


def test_a_table_from_topic_echo_is_said_to_have_no_header(cli):
    folder = FAULTS / "csv-topic-echo"
    status, out, errors = cli(
        "explain", "--config", folder / "model.yaml", "--csv", folder / "echo.csv"
    )
    assert (status, out) == (2, "") and "echo.csv: it has no header" in errors


def test_a_killed_recorder_with_an_open_rust_chunk_loses_nothing(cli):
    pytest.importorskip("rosbags")
    status, out, _ = cli("audit", FAULTS / "mcap-unclosed-rust-chunk/killed.mcap", "--json")
    assert (status, json.loads(out)["verified"]) == (0, 16) and json.loads(out)["notes"]


def explained(cli, folder, table, *options):
    """The status, each answer and the errors, under the formula 140 - 4*load - 20*speed."""
    (folder / "in.csv").write_text(table, encoding="utf-8")
    config = FAULTS / "csv-charge-distance-headings/model.yaml"
    status, out, errors = cli(
        "explain", "--config", config, "--csv", folder / "in.csv", "--json", *options
    )
    return status, [*map(json.loads, out.splitlines())], errors


def test_charge_and_distance_are_read_under_headings_with_units(cli, tmp_path):
    table = (FAULTS / "csv-charge-distance-headings/missions.csv").read_text()
    answers = explained(cli, tmp_path, table, "--required", 30)[1]
    assert [(a["verdict"], a["charge"], a["needed_minutes"]) for a in answers] == [
        (Verdict.SHORT, charge, pytest.approx(96.67, abs=0.005)) for charge in (0.2, 0.9)
    ]


SPELLINGS = {
    ("charge", 0.2): {
        "20": ["Charge (%)", "charge_pct", "SoC [%]", "Battery %", "Battery (%)", "% charge"],
        "20%": ["Charge (%)", "State of Charge", "SOC"],
        "0.2": ["soc", "batteryLevel", "Start charge", "charge (0-1)"],
        "%\n5,1,20": ["charge", "SoC"],
    },
    ("health", 0.7): {"70": ["Health (%)", "SoH %", "battery_health_percent"], "0.7": ["SOH"]},
    ("distance_m", 1609.344): {
        "1609.344": ["Distance (m)", "dist_m", "Distance in metres", "Route length [m]"],
        "1.609344": ["Distance (km)", "distanceKm", "Total distance / km", "distance (in km)"],
        "1": ["Distance (miles)"],
        "km\n5,1,1.609344": ["Distance"],
    },
    ("required_minutes", 90): {
        "90": ["Required (min)", "Minutes required", "needed_minutes", "Required time [mins]"],
        "1.5": ["Required (h)", "required_hours"],
        "5400": ["time_needed_s"],
        "1:30:00": ["required_minutes", "Required (h:mm:ss)"],
    },
}


@pytest.mark.parametrize(
    ("field", "value", "heading", "cell"),
    [(*k, h, cell) for k, own in SPELLINGS.items() for cell, each in own.items() for h in each],
)
def test_a_need_or_battery_is_found_in_any_spelling(cli, tmp_path, field, value, heading, cell):
    first = "," if "\n" in cell else "5,1"
    (answer,) = explained(cli, tmp_path, f"load,speed,{heading}\n{first},{cell}\n")[1]
    assert answer[field] == pytest.approx(value)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("Charge (Ah)\n5,1,0.9", "'Charge (Ah)' is in 'ah', which cannot be converted"),
        ("Distance\n5,1,4", "'Distance' has no unit"),
        ("Required\n5,1,2", "'Required' has no unit"),
        ("distance_m\nkg,m/s,km\n5,1,4", "has the unit 'km' below it"),
        ("SoC,Charge (%)\n5,1,0.2,20", "two columns 'charge'"),
        ("Charge at dock\n5,1,0.2", "may hold each mission's charge"),
        ("Battery\n5,1,20", "may hold each mission's charge"),
        ("Wait (min),required_minutes\n5,1,20,30", "'Wait (min)' would not be counted"),
        ("distance_nmi\n5,1,2", "may hold each mission's distance_m"),
    ],
)
def test_a_column_that_may_decide_the_verdict_is_never_ignored(cli, tmp_path, columns, message):
    status, answers, errors = explained(cli, tmp_path, f"load,speed,{columns}\n")
    assert (status, answers) == (2, []) and message in errors


def test_other_columns_are_still_ignored(cli, tmp_path):
    table = "load,speed,charge_used,Battery,Battery (V),charger,minutes\n5,1,0.2,left,24,2,9\n"
    assert explained(cli, tmp_path, table)[1][0]["charge"] == 1
    table = "load,speed,Charge at dock\n5,1,0.2\n"
    assert explained(cli, tmp_path, table, "--charge", 0.5)[1][0]["charge"] == 0.5


def test_one_per_cent_is_not_taken_for_a_full_battery(cli, tmp_path):
    table = "load,speed,charge\n5,1,80\n5,1,20\n5,1,1\n"
    answers = explained(cli, tmp_path, table, "--required", 30)[1]
    assert {a["verdict"] for a in answers} == {Verdict.UNKNOWN}
    assert "head the column charge (%)" in answers[2]["reason"]


@pytest.mark.parametrize("word", ["soc=0.2", "Charge=0.2", "distance_km=4", "required=70"])
def test_one_mission_never_ignores_a_need_or_battery(cli, word):
    status, _, errors = cli("explain", *MISSION_9_WORDS, word)
    assert status == 2 and "give it as --" in errors


def fitted(cli, folder, table, target, *features):
    output = folder / "fitted.yaml"
    status, _, errors = cli(
        "fit", FAULTS / table, "--target", target, "--features", *features, "--output", output
    )
    return errors if status else Explainer.from_yaml(output)


@pytest.mark.parametrize("table", ["missions.csv", "setpoints.csv"])
def test_a_space_after_the_sign_leaves_a_number(cli, tmp_path, table):
    model = fitted(cli, tmp_path, f"csv-sign-then-space/{table}", "minutes", "load", "temperature")
    predicted = model.explain({"load": 5, "temperature": 8}).predicted_minutes
    assert predicted == pytest.approx(130 - 4 * 5 + 0.5 * 8, abs=0.1)


def test_fit_reads_durations_and_writes_minutes(cli, tmp_path):
    features = ("load", "temperature", "terrain")
    model = fitted(cli, tmp_path, "csv-duration-hms/missions.csv", "Time(h:min:s)", *features)
    result = model.explain(dict(zip(features, (0.9, 25.3, "road"))))
    assert result.predicted_minutes == pytest.approx(139, abs=0.2)
    assert "target: Time(h:min:s) (min)" in (tmp_path / "fitted.yaml").read_text()


def test_fit_names_the_encoding_of_words_that_it_cannot_read(cli, tmp_path):
    table = "csv-gbk-words/missions.csv"
    errors = fitted(cli, tmp_path, table, "minutes", "load", "temperature", "terrain")
    assert "row 2, column 'terrain'" in errors and "may not be Windows-1252" in errors
    assert fitted(cli, tmp_path, table, "minutes", "load").spec.names == ("load",)
