from xml.etree import ElementTree

import pytest
from oracle import value_function

from rig.model_files import BACKGROUND, MISSION_9, MISSION_9_WORDS, battery, example_with

pytest.importorskip("matplotlib")


def texts(path):
    return ["".join(text.itertext()) for text in ElementTree.parse(path).iterfind(".//{*}text")]


def test_the_waterfall_has_each_value_unit_and_effect(cli, tmp_path):
    config = example_with(tmp_path, "unit: kg", "unit: $<kg>$")
    for name in ("w.svg", "w.PNG"):
        assert (
            cli("explain", "--config", config, *MISSION_9_WORDS, "--plot", tmp_path / name)[0] == 0
        )
    expected = {"99.2", "temperature = 4 °C", "-19.3", "load = 8.1 $<kg>$", "+8.1", "65.6"}
    assert expected <= set(texts(tmp_path / "w.svg"))
    assert (tmp_path / "w.PNG").read_bytes().startswith(b"\x89PNG")


def test_the_lattice_has_the_values_and_edge_weights(cli, tmp_path):
    assert cli("explain", *MISSION_9_WORDS, "--steps", "--plot", tmp_path / "l.svg")[0] == 0
    found = texts(tmp_path / "l.svg")
    value = value_function(battery, list(MISSION_9.values()), BACKGROUND, "mean")
    assert {f"{value(frozenset(known)):.2f}" for known in ([], [0], [1, 2], [0, 2, 3])} <= set(
        found
    )
    assert [t.split()[-1] for t in found if t.startswith("edge")] == ["1/4", "1/12", "1/12", "1/4"]


@pytest.mark.parametrize(("name", "cause"), [("w.yaml", ".png or .svg"), ("gone/w.png", "gone")])
def test_a_bad_picture_path_is_refused(cli, tmp_path, name, cause):
    status, _, errors = cli("explain", *MISSION_9_WORDS, "--plot", tmp_path / name)
    assert status == 2 and cause in errors


def test_the_waterfall_goes_on_to_the_available_minutes_with_the_advice(cli, tmp_path):
    options = ["--required", 60, "--charge", 0.8, "--plot", tmp_path / "w.svg"]
    assert cli("explain", *MISSION_9_WORDS, *options)[0] == 0
    expected = {"charge = 80%", "-13.1", "available minutes", "52.5", "needed: 60.0 (short)"}
    expected.add("Advice: charge to 100%, or carry at most 4.7 kg.")
    assert expected <= set(texts(tmp_path / "w.svg"))


def test_a_route_has_its_charge_beside_the_waterfall_and_names_stay_text(cli, tmp_path):
    (tmp_path / "legs.csv").write_text("name,distance (km)\n$\\x$<b>,6\n")
    options = ["--route", tmp_path / "legs.csv", "--charge", 0.8, "--plot", tmp_path / "r.svg"]
    assert cli("explain", *MISSION_9_WORDS, *options)[0] == 0
    expected = {"predicted minutes", "$\\x$<b>", "safe line, 6.1%: ENOUGH ends above it"}
    expected |= {"empty (no reserve)", "runs out on leg 1 ($\\x$<b>) after 5,038 m"}
    assert expected <= set(texts(tmp_path / "r.svg"))
