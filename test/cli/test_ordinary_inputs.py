"""Inputs that fleets really have, each with the result that its own library gives."""

import json

import pytest

from rig.model_files import ROOT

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
