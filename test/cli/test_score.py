import json

import numpy as np
import pytest

from rig.model_files import ROOT

MODELS = ROOT / "test/fixtures/format_1"
HEAD = "pack,load,speed,temperature,slope,minutes\n"


@pytest.fixture
def score(cli, tmp_path):
    def run(rows, *options, config=MODELS / "formula.yaml", head=HEAD):
        (tmp_path / "past.csv").write_text(head + "".join(f"{row}\n" for row in rows))
        return cli(
            "score", tmp_path / "past.csv", "--config", config, "--target", "minutes", *options
        )

    return run


def test_each_battery_is_replayed_by_itself_in_order(score):
    rows = [
        f"{pack},8.1,1.6,4,5,{minutes}"
        for _ in range(4)
        for pack, minutes in [("a", 65.595), ("b", 40)]
    ]
    found = json.loads(score(rows, "--battery", "pack", "--json")[1])
    # By hand: b is too high once. Its next is held back by one scatter, which that outlier has
    # raised from 0.03 to 0.0319, and all others by 5.
    assert [found[key] for key in ("mae", "too_high", "held_back_minutes")] == pytest.approx(
        [25.595 / 2, 1 / 8, (6 * 5 + 40 - 40 / 1.0319) / 8], rel=1e-3
    )
    assert found["too_high_without_learning"] == 0.5
    assert [(b["battery"], b["health"]) for b in found["batteries"]] == [
        ("a", pytest.approx(1)),
        ("b", pytest.approx(40 / 65.595)),
    ]
    assert json.loads(score(rows, "--json")[1])["too_high"] >= 3 / 8
    assert "8 missions of 2 batteries" in score(rows, "--battery", "pack")[1]


@pytest.mark.parametrize("config", sorted(MODELS.glob("*.yaml")), ids=lambda path: path.stem)
def test_it_works_for_any_kind_of_model(cli, config):
    table = ROOT / "config/past_missions.csv"
    status, out, _ = cli(
        "score", table, "--config", config, "--target", "observed_minutes", "--json"
    )
    found = json.loads(out)
    assert status == 0 and found["missions"] == 200 and np.isfinite(found["mae"])
    assert found["too_high"] < 0.15


def test_rows_that_cannot_be_scored_are_named(score):
    rows = [
        "a,8.1,1.6,4,5,60",
        "a,x,1.6,4,5,60",
        "a,8.1,1.6,4,5,",
        "a,8.1,1.6,4,5,-1",
        "a,11,1.6,4,5,50",
    ]
    status, out, _ = score(rows)
    assert status == 0 and "Replayed 2 missions" in out
    for part in (
        "row 3, column 'load'",
        "row 5: the minutes",
        "no observed minutes: 1",
        "range: 1.",
    ):
        assert part in out


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["a,8.1,1.6,4,5,"], [], "no row can be scored"),
        (["a,8.1,1.6,4,5,60"], ["--battery", "cell"], "there is no column 'cell'"),
        (["a,8.1,1.6,4,5,60"], ["--target", "load"], "is a feature"),
    ],
)
def test_unusable_input_is_status_2(score, rows, options, message):
    status, _, errors = score(rows, *options)
    assert status == 2 and message in errors
