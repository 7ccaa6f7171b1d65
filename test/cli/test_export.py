"""`explain --csv --export`, and `explain_many` with needs and batteries."""

import csv
import itertools
import json
import math
import re
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import example as for_instance
from hypothesis import given
from hypothesis import strategies as st

from rig.model_files import (
    HIGH,
    LOW,
    MISSION_9,
    NAMES,
    REFERENCE,
    TERRAIN,
    terrain_minutes,
    terrain_missions,
    write_terrain_model,
)
from shap_explainer import Explainer, ExplainerError, Verdict
from shap_explainer.cli import explain_table
from shap_explainer.files.escapes import unescaped
from shap_explainer.files.table import read_in_parts
from shap_explainer.rules.verdict import BatteryEstimate, Need
from shap_explainer.views import spreadsheet


def exported(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("case", REFERENCE)
def test_many_missions_get_the_reference_values(tmp_path, case):
    explainer, columns = (
        Explainer.from_yaml(case.config(tmp_path)),
        {n: [v] * 2 for n, v in MISSION_9.items()},
    )
    results = explainer.explain_many(
        columns | {"soc": [case.charge] * 2},
        case.required,
        distance_m=[case.distance] * 2,
        charge="soc",
        health=case.health,
    )
    assert (
        results.verdict.tolist()
        == [Verdict[case.verdict]] * 2
        == [each.verdict for each in results]
    )
    minutes = (results.available_minutes[1], results.safe_minutes[1], results.needed_minutes[1])
    assert minutes == pytest.approx(case.minutes)


def test_many_missions_are_decided_as_each_alone_would_be(example):
    random, count = np.random.default_rng(0), 2000
    rows = random.uniform(LOW, HIGH, (count, 4)) * random.choice(
        [1, 1.5, 0, math.nan], (count, 4), p=[0.9, 0.05, 0.04, 0.01]
    )

    def column(*values):
        return random.choice(
            [*values, -1, math.nan], count, p=[*[0.96 / len(values)] * len(values), 0.02, 0.02]
        )

    required, distance, charge = column(0, 40, 70), column(0, 0, 3000), column(0, 0.6, 1)
    results = example.explain_many(
        dict(zip(NAMES, rows.T)), required, distance_m=distance, charge=charge
    )
    assert {*results.verdict} == {*Verdict}
    for row, values in enumerate(rows.tolist()):
        need, pack = Need(required.item(row), distance.item(row)), BatteryEstimate(charge.item(row))
        alone = example.answer(NAMES, values, need, estimate=pack)
        assert (results.verdict[row], results.status[row], results[row].causes) == (
            alone.verdict,
            alone.status,
            alone.causes,
        )
        found = [
            results.available_minutes[row],
            results.safe_minutes[row],
            results.needed_minutes[row],
        ]
        assert found == pytest.approx(
            [alone.available_minutes, alone.safe_minutes, alone.needed_minutes], nan_ok=True
        )


@pytest.mark.parametrize(
    "given", [{"charge": [1]}, {"distance_m": "far"}, {"required_minutes": ["a", "b"]}]
)
def test_a_need_or_battery_that_is_no_fitting_column_is_refused(example, given):
    with pytest.raises(ExplainerError, match=next(iter(given))):
        example.explain_many({name: [1, 1] for name in NAMES}, **given)


def test_the_export_has_a_row_for_each_mission_and_ids_stay_text(cli, tmp_path):
    (tmp_path / "in.csv").write_text(
        "Job;load;speed;temperature;slope;Charge;distance_m\n"
        "=1+1;8,1;1,6;4;5;80%;\n007;8,1;1,6;4;5;;6000\nc;heavy;1;1;1;;\nd;99;1;1;1;;\n"
    )
    options = ["--csv", tmp_path / "in.csv", "--export", tmp_path / "out.csv", "--id", "job"]
    status, out, _ = cli("explain", *options, "--required", 60)
    rows = exported(tmp_path / "out.csv")
    assert status == 1 and "Wrote 4 missions" in out and "1 rejected" in out
    assert [(row["mission_id"], row["status"], row["verdict"]) for row in rows] == [
        *(("'=1+1", "ok", "short"), ("'007", "ok", "short")),
        *(("c", "rejected", "unknown"), ("d", "out of range", "short")),
    ]
    figures = [
        float(rows[0][name]) for name in ("available_minutes", "load (value)", "load (minutes)")
    ]
    assert figures == pytest.approx([52.476, 8.1, -13.18157])
    assert (
        float(rows[1]["needed_minutes"]) == pytest.approx(122.5)
        and rows[2]["predicted_minutes"] == ""
    )
    assert (
        "row 4, column 'load'" in rows[2]["reason"] and "load 99 kg is outside" in rows[3]["reason"]
    )


def formulas_in(text):
    """Cells that a spreadsheet would run, with any separator, and with or without quoting."""
    lines = text.splitlines()
    rows = (row for each in ",;|\t " for row in csv.reader(lines, delimiter=each))
    cells = [*itertools.chain(*rows), *re.split(r"[,;|\s]", text)]
    return [cell for cell in cells if re.match(r"\s*[=+@-][-+=@(\d]*[A-Za-z(+]", cell)]


@given(st.text('a1;,| \t\n"=+-@(', max_size=12))
@for_instance("a;=1+1")
def test_text_stays_text_however_a_line_is_split(words):
    cell = spreadsheet.text(words)
    assert formulas_in(spreadsheet.lines([[cell], ["1.5"], [cell]])) == []
    if words.isprintable():
        assert unescaped(next(csv.reader([cell]))[0]) == words


def test_no_export_holds_a_formula(cli, example, tmp_path):
    pytest.importorskip("rosbags")
    from rig.synthetic_bags import card, exchange, write_like_the_node

    word, outputs = "a;=1+1", [tmp_path / name for name in ("a.csv", "b.csv", "m_background.csv")]
    write_like_the_node(tmp_path / "a.mcap", card(example), [exchange(example, 1, mission_id=word)])
    cli("audit", tmp_path / "a.mcap", "--export", outputs[0])
    rows = [
        f"{n % 10},{[word, '=b'][n % 3 > 0]},{99 - n % 10 - 9 * (n % 3 > 0)}" for n in range(4000)
    ]
    (table := tmp_path / "in.csv").write_text("\n".join(["load,kind,minutes", *rows]))
    model = tmp_path / "m.yaml"
    cli("fit", table, "--target", "minutes", "--features", "load", "kind", "--output", model)
    assert cli("explain", "--config", model, "--csv", table, "--export", outputs[1])[0] == 0
    for path in outputs:
        assert "a;'=1+1" in (text := path.read_text("utf-8-sig")) and formulas_in(text) == []
    assert cli("explain", "--config", model, "--csv", outputs[1])[0] == 0


def test_it_shares_its_columns_with_the_audits_export_across_many_parts(
    cli, example, tmp_path, monkeypatch
):
    pytest.importorskip("rosbags")
    from rig.synthetic_bags import card, exchanges, write_like_the_node

    monkeypatch.setattr(explain_table, "read_in_parts", partial(read_in_parts, rows=600))
    write_like_the_node(tmp_path / "a.mcap", card(example), exchanges(example, 1_500))
    cli("audit", tmp_path, "--export", tmp_path / "audit.csv")
    assert (
        cli("explain", "--csv", tmp_path / "audit.csv", "--export", tmp_path / "again.csv")[0] == 0
    )
    for audited, again in zip(
        exported(tmp_path / "audit.csv"), exported(tmp_path / "again.csv"), strict=True
    ):
        assert [name for name in audited if name in again] == [*again]
        assert all(
            cell == audited[name] or float(cell) == pytest.approx(float(audited[name]))
            for name, cell in again.items()
        )


def test_an_export_never_costs_a_file(cli, tmp_path):
    table, out = tmp_path / "in.csv", tmp_path / "out.csv"
    table.write_text(text := "load,speed,temperature,slope\n" + "1,1,1,1\n" * 6000 + '1,1,1,"1\n')
    out.write_text("older")
    for more, message in [
        ([out], "row 6002 is not CSV"),
        ([table], "is an input"),
        ([out, "--id", "job"], "no column 'job'"),
    ]:
        status, _, errors = cli("explain", "--csv", table, "--export", *more)
        assert status == 2 and message in errors
    assert (table.read_text(), out.read_text(), len([*tmp_path.iterdir()])) == (text, "older", 2)


def test_categories_show_as_words_in_every_view(cli, tmp_path):
    config = ["--config", write_terrain_model(tmp_path)]
    mission = [*config, "load=8", "speed=1.5", "terrain=Gravel"]
    assert "terrain = gravel" in cli("explain", *mission, "--steps")[1]
    answer = json.loads(cli("explain", *mission, "--json")[1])
    assert (
        dict(zip((c["name"] for c in answer["contributions"]), answer["words"]))["terrain"]
        == "gravel"
    )
    assert cli("explain", *mission[:-1], "terrain=mud")[:2] == (
        1,
        "REJECTED: terrain is 'mud'; give one of road, gravel, grass\n",
    )
    checked = cli("check", config[1])[1]
    assert "road, gravel, grass" in checked and "since terrain has categories" in checked

    (tmp_path / "in.csv").write_text("load,speed,Terrain\n8,1.5,GRASS\n8,1.5,1\n8,1.5,mud\n")
    cli("explain", *config, "--csv", tmp_path / "in.csv", "--export", tmp_path / "out.csv")
    rows = exported(tmp_path / "out.csv")
    assert [row["terrain (value)"] for row in rows] == ["grass", "gravel", ""]
    assert rows[2]["reason"].endswith("terrain is 'mud'; give one of road, gravel, grass")
    assert json.loads(
        cli("explain", *config, "--csv", tmp_path / "in.csv", "--json")[1].splitlines()[2]
    )["causes"] == [116]
    pytest.importorskip("matplotlib")
    cli("explain", *mission, "--plot", tmp_path / "a.svg")
    assert "terrain = gravel" in (tmp_path / "a.svg").read_text()


def test_fit_finds_categories_and_score_replays_them(cli, tmp_path):
    rows, random = terrain_missions(400), np.random.default_rng(1)
    spelt = [
        random.choice([w, w, w, w.upper(), f" {w.title()}"])
        for w in np.array(TERRAIN)[rows[:, 2].astype(int)]
    ]
    minutes = terrain_minutes(rows) + random.normal(0, 1, 400)
    lines = [
        f"{load},{speed},{word},{m}\n" for (load, speed, _), word, m in zip(rows, spelt, minutes)
    ]
    (table := tmp_path / "past.csv").write_text(
        "load,speed,terrain,minutes\n" + "".join(lines) + "1,1,,90\n"
    )
    fit = [
        "fit",
        table,
        "--target",
        "minutes",
        "--json",
        "--force",
        "--output",
        tmp_path / "new.yaml",
    ]

    facts = json.loads(cli(*fit, "--features", "load", "speed", "terrain")[1])
    assert facts["cv_mae"] < 0.9 and facts["margin_minutes"] < 2 and facts["warnings"] == []
    assert len(facts["dropped"]) == 1 and 'terrain == "' in facts["formula"]
    fitted = Explainer.from_yaml(tmp_path / "new.yaml")
    assert fitted.spec.features[2].categories == ("grass", "gravel", "road")
    predicted = fitted.explain_many(
        {"load": rows[:, 0], "speed": rows[:, 1], "terrain": spelt}
    ).predicted_minutes
    assert abs(predicted - terrain_minutes(rows)).mean() < 0.25

    cli(*fit, "--config", write_terrain_model(tmp_path))  # robots go on sending the same codes
    assert Explainer.from_yaml(tmp_path / "new.yaml").spec.features[2].categories == tuple(TERRAIN)
    scored = json.loads(
        cli("score", table, "--config", tmp_path / "new.yaml", "--target", "minutes", "--json")[1]
    )
    assert scored["missions"] == 400 and scored["mae"] < 0.9
    out = cli(*fit, "--config", write_terrain_model(tmp_path, words=[*TERRAIN, "ice"]))[1]
    assert "when terrain is ice" in json.loads(out)["from_earlier"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_export_shows_its_progress_only_on_a_terminal(
    cli, tmp_path, monkeypatch, is_terminal
):
    monkeypatch.setattr("tqdm.std.time", itertools.count().__next__)  # a second for each look
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    (tmp_path / "in.csv").write_text("load,speed,temperature,slope\n" + "1,1,1,1\n" * 100)
    errors = cli("explain", "--csv", tmp_path / "in.csv", "--export", tmp_path / "out.csv")[2]
    assert ("%|" in errors) == is_terminal
