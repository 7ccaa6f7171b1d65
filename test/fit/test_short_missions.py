"""`fit` and `score` on an export of short missions, from a gauge in whole per cents."""

import csv
import json

import numpy as np
import pytest

from rig.model_files import HIGH, LOW, NAMES, battery
from rig.synthetic_bags import write_stock_mcap
from shap_explainer import Explainer
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.shipped import EXAMPLE_MODEL

HEAD = ["outcome", "minutes_driven", "charge_used", "observed_minutes"]
HEAD += [f"{name} (value)" for name in NAMES]


def drawn(random, count, noise):
    """Synthetic missions, with the minutes that a full battery would give on each."""
    rows = random.uniform(LOW, HIGH, (count, 4))
    return rows, (battery(rows) + 50) * random.normal(1, noise, count)


def exported(random, count, uses, noise=0.03):
    rows, when_full = drawn(random, count, noise)
    minutes = random.choice(uses, count) * random.uniform(0.6, 1.4, count) * when_full.mean()
    charges = np.floor(100 * minutes / when_full + random.uniform(size=count)) / 100
    return [
        ["learnt", driven, charge, driven / charge if charge else "", *row]
        for driven, charge, row in zip(minutes.tolist(), charges.tolist(), rows.tolist())
    ]


@pytest.fixture
def run(cli, tmp_path):
    def command(name, rows, first=0):
        with (tmp_path / "missions.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
                r[first:] for r in [HEAD, *rows]
            )
        options = ["--target", "observed_minutes", "--config", EXAMPLE_MODEL, "--json"]
        options += ["--output", tmp_path / "new.yaml", "--force"] * (name == "fit")
        status, out, errors = cli(name, tmp_path / "missions.csv", *options)
        return errors if status else json.loads(out)

    return command


@pytest.mark.parametrize("noise", [0.03, 0.1])
@pytest.mark.parametrize(
    ("uses", "widest"),
    [([0.005], 0.35), ([0.01], 0.2), ([0.02], 0.1), ([0.05], 0.05), ([0.005, 0.02, 0.4], 0.05)],
)
def test_short_missions_give_no_bias_and_an_honest_margin(run, tmp_path, uses, widest, noise):
    figures = []
    for random in map(np.random.default_rng, range(6)):
        facts = run("fit", exported(random, 800, uses, noise))
        assert facts["rows"] >= 795 and not facts["unobserved"]
        rows, true = drawn(random, 2000, noise)
        found = Explainer.from_yaml(tmp_path / "new.yaml").explain_many(dict(zip(NAMES, rows.T)))
        ratio = found.predicted_minutes.mean() / true.mean()
        too_high = (found.safe_minutes > true).mean()
        figures.append((ratio, too_high, facts["margin_minutes"] / true.mean()))
    ratio, too_high, margin = np.mean(figures, axis=0)
    assert ratio == pytest.approx(1, abs=0.03)
    assert too_high <= 0.055 and margin <= widest + 1.645 * noise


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
