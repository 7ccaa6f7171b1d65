"""Routes in an audit's exports, and what `fit` and `score` make of them."""

import csv
import json

import numpy as np
import pytest

from rig.model_files import HIGH, LOW, NAMES, write_terrain_model
from rig.synthetic_bags import records_in, write_stock_mcap
from shap_explainer import Explainer
from shap_explainer.formats.definitions import EXPLANATION, REQUEST, SEAL
from shap_explainer.rules.legs import Leg
from shap_explainer.shipped import EXAMPLE_MODEL

OUT = Leg("out", ["load", "slope"], [8.1, 5.0], 3000.0, 0.0, 5.0)
BACK = Leg("=back", ["load", "slope"], [0.0, -5.0], 3000.0)
COST = 0.488908 + 0.290644


@pytest.fixture
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture
def export(cli, tmp_path, out):
    def read(*options, bags=tmp_path):
        paths = out / "missions.csv", out / "legs.csv"
        cli("audit", bags, "--export", paths[0], "--export-legs", paths[1], *options)
        return [[*csv.DictReader(p.read_text("utf-8-sig").splitlines())] for p in paths]

    return read


def figures(row, *names):
    return pytest.approx([float(row[name]) for name in names], rel=1e-4)


def test_a_route_has_one_row_and_its_legs_have_their_own_table(desk, export):
    robot = desk()
    robot.ask(0, 6000, charge=1.0, mission_id="plain")
    robot.ask(charge=0.75, mission_id="short", legs=[OUT, BACK])
    robot.ask(charge=1.0, mission_id="fine", legs=[OUT])
    robot.responder.close()
    (plain, short, fine), legs = export()
    assert figures(short, "route_legs", "route_m", "charge_at_end") == [2, 6000, -0.029552]
    assert figures(short, "reach_m", "runs_out_leg", "runs_out_m") == [5439.2, 2, 5695]
    assert figures(short, "waiting (value)", "waiting (minutes)") == [5, 4.8234]
    assert short["route_summary"] == (
        "leg 1 (out): 36.2 min, uses 48.9%; leg 2 (=back): 31.2 min, uses 29.1%"
    )
    assert [plain[name] for name in ("route_legs", "route_m", "route_summary")] == ["0", "", ""]
    assert figures(plain, "charge_at_end") == [1 - 62.5 / 65.595]
    assert fine["runs_out_leg"] == fine["runs_out_m"] == ""
    assert [(leg["mission_id"], leg["sequence"], leg["leg"], leg["leg_name"]) for leg in legs] == [
        ("short", "2", "1", "out"),
        ("short", "2", "2", "'=back"),
        ("fine", "3", "1", "out"),
    ]
    assert figures(legs[0], "minutes", "charge_used", "load (value)") == [36.25, 0.488908, 8.1]
    assert figures(legs[1], "distance_m", "charge_after") == [3000, -0.029552]
    effects = sum(float(legs[0][f"{name} (minutes)"]) for name in NAMES)
    assert float(short["base_minutes"]) + effects == pytest.approx(65.595)


def test_a_category_of_one_leg_is_exported_as_its_word(desk, export, out):
    robot = desk(Explainer.from_yaml(write_terrain_model(out)))
    legs = [
        Leg("", ["terrain"], [code], 0.0, minutes) for code, minutes in ((1.0, 20.0), (2.0, 1.0))
    ]
    robot.ask(charge=1.0, legs=legs)
    robot.responder.close()
    assert [leg["terrain (value)"] for leg in export()[1]] == ["gravel", "grass"]


def test_with_a_trust_file_only_sealed_legs_are_exported(desk, export, state_dir, trusting):
    robot = desk(state_dir=state_dir)
    robot.ask(legs=[OUT])
    robot.settle()
    robot.ask(legs=[BACK])
    robot.kill()
    assert len(export()[1]) == 2
    assert [leg["leg_name"] for leg in export("--trust", trusting().path)[1]] == ["out"]


def test_the_two_exports_cannot_be_one_file(cli, tmp_path):
    path = tmp_path / "a.csv"
    status, _, errors = cli("audit", tmp_path, "--export", path, "--export-legs", path)
    assert status == 2 and "give two names" in errors


def test_a_wait_that_ran_long_adds_nothing_to_the_observed_minutes(desk, export):
    robot = desk()
    robot.ask(charge=1.0, legs=[OUT, BACK])
    robot.tell("9", 120, COST)
    robot.responder.close()
    assert figures(export()[0][0], "minutes_driven", "observed_minutes") == [120, 86.5882]


@pytest.mark.parametrize("has_answers", [True, False])
def test_routes_that_cannot_be_used_are_left_out_aloud(
    desk, export, cli, tmp_path, out, has_answers
):
    robot = desk()
    for row in np.random.default_rng(2).uniform(LOW, HIGH, (40, 4)).tolist():
        robot.drive(1.0, 5.0, **dict(zip(NAMES, row)))
    for _ in range(3):
        robot.drive(1.0, 0.0, COST, legs=[OUT, BACK])
    robot.responder.close()
    records = records_in(tmp_path)
    if not has_answers:  # but for the first, without which nothing is exported
        first = [kind for kind, _ in records].index(EXPLANATION) + 1
        records[first:] = [r for r in records[first:] if r[0] not in (EXPLANATION, REQUEST, SEAL)]
    missions, _ = export(bags=write_stock_mcap(out / "a.mcap", records))
    assert [row["outcome"] for row in missions] == ["learnt"] * 43
    options = [out / "missions.csv", "--target", "observed_minutes"]
    fit, config = ["fit", "--output", out / "new.yaml", "--force"], ["--config", EXAMPLE_MODEL]
    commands = [["score", *config], [*fit, "--features", *NAMES]]
    for name, *more in commands if has_answers else [*commands, [*fit, *config]]:
        command = [name, *options, *more]
        dropped = json.loads(cli(*command, "--json")[1])["dropped"]
        assert [text.split(", ", 1)[1][:21] for text in dropped] == [
            f"row {row}: it is a route" for row in (42, 43, 44)
        ]
        assert "".join(cli(*command)[1:]).count("it is a route") == 3
