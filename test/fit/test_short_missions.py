"""`fit` and `score` on an export of short missions, from a gauge in whole per cents."""

import csv
import json

import numpy as np
import pytest

from rig.log_tables import exported, fit_to_short_missions, write_export
from rig.synthetic_bags import write_stock_mcap
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.shipped import EXAMPLE_MODEL


@pytest.fixture
def run(cli, tmp_path):
    def command(name, rows, first=0):
        table = write_export(tmp_path / "missions.csv", rows, first)
        options = ["--target", "observed_minutes", "--config", EXAMPLE_MODEL, "--json"]
        if name == "fit":
            options += ["--output", tmp_path / "new.yaml", "--force"]
        status, out, errors = cli(name, table, *options)
        return errors if status else json.loads(out)

    return command


@pytest.mark.parametrize(
    ("uses", "noise"), [((0.005,), 0.03), ((0.02,), 0.1), ((0.005, 0.02, 0.4), 0.03)]
)
def test_short_missions_give_no_bias_and_an_honest_margin(tmp_path, uses, noise):
    """The benchmark has more lengths and seeds."""
    found = fit_to_short_missions(tmp_path, uses, noise, seeds=range(2))
    assert found.meets_targets, found


def test_only_outcomes_that_were_truly_measured_count(run):
    rows = exported(np.random.default_rng(0), 300, [0.005, 0.02])
    clean = run("fit", rows)
    mission = rows[0][4:]
    rows[0][0], rows[1][0] = "out of range", "other model"
    rows += [["bad charge", 30, 0, "", *mission], ["implausible", 1800, 0.2, "", *mission]]
    rows += [["", "", "", "", *mission], ["unknown id", 30, 0.5, "", "", "", "", ""]]
    assert run("fit", rows) == clean | {"unobserved": 4}
    scored = run("score", rows)
    assert (scored["missions"], scored["unobserved"], scored["dropped"]) == (300, 4, [])


def test_what_cannot_tell_a_full_battery_is_refused(run):
    rows = exported(np.random.default_rng(0), 300, [0.005])
    assert "of a battery in all, which is too little data" in run("fit", rows[:40])
    assert "keep the export's column 'outcome'" in run("fit", rows, first=1)


@pytest.mark.parametrize("has_answers", [True, False])
def test_an_answer_has_one_row_whatever_its_outcomes(desk, cli, tmp_path, has_answers):
    robot = desk()
    told = {
        "good": [(30, 0.5)],
        "bad": [(30, 50)],
        "twice bad": [(30, 50), (-1, 0.5)],
        "corrected": [(30, 50), (1800, 0.5), (31, 0.5)],
        "rejected": [(30, 0.5)],
    }
    for name, outcomes in told.items():
        robot.ask(30, charge=1, mission_id=name, load=None if name == "rejected" else 8.1)
        for outcome in outcomes:
            robot.tell(name, *outcome)
    for name in ("unknown", "unknown too"):
        robot.tell(name, 30, 0.5)
    kept = [each for each in robot.published if has_answers or each.__msgtype__ != EXPLANATION]
    kept.append(robot.ask(30, charge=1, mission_id="open"))
    cli("audit", write_stock_mcap(tmp_path / "a.mcap", kept), "--export", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [
            (r["mission_id"], r["outcome"], r["observed_minutes"]) for r in csv.DictReader(file)
        ]
    assert sorted(rows) == [
        ("bad", "bad charge", ""),
        ("corrected", "learnt", "62.0"),
        ("good", "learnt", "60.0"),
        ("open", "", ""),
        ("rejected", "rejected", ""),
        ("twice bad", "bad minutes", ""),
        ("unknown", "unknown id", ""),
        ("unknown too", "unknown id", ""),
    ]
