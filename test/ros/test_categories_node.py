import csv
import sys

import pytest

from rig.model_files import TERRAIN, terrain_minutes, terrain_missions, write_terrain_model
from rig.robots import Process, request, running
from shap_explainer import Cause, Explainer

WATCH = [sys.executable, "-m", "shap_explainer", "watch"]


def test_a_category_goes_from_a_request_to_the_audit_and_into_a_new_model(cli, tmp_path):
    config, rows = write_terrain_model(tmp_path), terrain_missions(60)
    with running(config=config, record_dir=tmp_path / "bags") as (_, operator):
        for number, (load, speed, code) in enumerate(rows):
            answer = operator.ask(request(number, load=load, speed=speed, terrain=code))
            assert answer.predicted_minutes == pytest.approx(terrain_minutes(rows)[number])
            operator.report(str(number), answer.predicted_minutes / 2, 0.5)
        with Process(WATCH) as watch:
            short = operator.ask(request("wet", 90, load=8, speed=1.5, terrain=1))
            unknown = operator.ask(request("mud", terrain=3))
            operator.wait(lambda: "mud: REJECTED" in watch.log)
            assert "terrain = gravel" in watch.log and "set terrain to road" in watch.log
        (categories,) = operator.cards[0].categories
    assert (categories.name, categories.words) == ("terrain", TERRAIN)
    assert (
        dict(zip((each.name for each in short.contributions), short.words))["terrain"] == "gravel"
    )
    assert [*unknown.causes] == [Cause.UNKNOWN_CATEGORY] and "2 (grass)" in unknown.reason

    table, report, new = (tmp_path / name for name in ("past.csv", "audit.html", "new.yaml"))
    assert cli("audit", tmp_path / "bags", "--export", table, "--report", report)[0] == 0
    with table.open(encoding="utf-8-sig", newline="") as file:
        words = [row["terrain (value)"] for row in csv.DictReader(file)]
    assert words[:60] == [TERRAIN[int(code)] for code in rows[:, 2]]
    cli("fit", table, "--target", "observed_minutes", "--config", config, "--output", new)
    fitted = Explainer.from_yaml(new).model.predict(rows.T)
    assert fitted == pytest.approx(terrain_minutes(rows), abs=0.5)
