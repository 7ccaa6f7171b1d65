"""What `fit` learns of the street robot's pack, which holds 380 Wh."""

import pytest
import yaml

from rig.log_tables import figures, initial_model, write_log
from rig.street_robot import Pack, Robot
from rig.street_shifts import PACKS
from rig.street_trips import DATASHEET, log_from_full
from shap_explainer import Explainer


def logged(path, without=(), **pack):
    rows = []
    robot = Robot(Pack(**pack), each_second=lambda now: rows.append(now.log_row()))
    for order in robot.town.orders(8, 21):
        if robot.pack.counted < 0.6:
            robot.charge_to(1.0)
        robot.deliver(order)
    columns = {name: [row[name] for row in rows] for name in rows[0] if name not in without}
    return write_log(path, columns, [*columns])


def fit(folder, *logs, pack=PACKS["nmc"]):
    config = initial_model(folder, DATASHEET | pack)
    return figures("fit", *logs, "--config", config, "--output", folder / "fitted.yaml")


def test_the_cold_is_not_put_down_to_the_battery_and_the_pack_is_measured(tmp_path):
    logs = logged(tmp_path / "mild.csv"), logged(tmp_path / "cold.csv", celsius=-10)
    constants = fit(tmp_path, *logs, pack={})["constants"]
    assert constants["battery_wh"] == pytest.approx(380, rel=0.06)
    assert 30 * constants["cold_watts"] == pytest.approx(18, rel=0.3)
    measured = yaml.safe_load((tmp_path / "fitted.yaml").read_text("utf-8"))["battery"]["measured"]
    assert measured["amp_hours"][0] == pytest.approx(15, rel=0.05)
    mission = {"load": 5, "speed": 1.6, "temperature": -10, "slope": 0}
    result = Explainer.from_yaml(tmp_path / "fitted.yaml").explain(mission, 30, charge=0.3)
    assert 0.2 < result.cut_out < 0.35  # it stops at 15 to 23%
    assert result.advice[0].minutes == pytest.approx(85 * (result.advice[0].value - 0.3), rel=0.1)


@pytest.mark.parametrize("gauge", ["voltage", "none"])
def test_a_poor_gauge_fits_as_well_as_a_good_one(tmp_path, gauge):
    found = fit(tmp_path, logged(tmp_path / "log.csv", gauge=gauge))
    assert found["left_out"] == {"spells of charging": 1} and found["trip_error"] < 0.06
    assert found["constants"]["idle_watts"] == pytest.approx(47, rel=0.05)


def test_a_voltage_alone_will_do_once_the_cells_are_stated(cli, tmp_path):
    log = logged(tmp_path / "log.csv", without=("current", "charge"))
    found = fit(tmp_path, log)
    assert (
        found["margin_share"] > found["trip_error"]
        and "use is from the voltage" in found["notes"][0]
    )
    config = initial_model(tmp_path, DATASHEET)
    status, _, errors = cli("fit", log, "--config", config, "--output", tmp_path / "other.yaml")
    assert status == 2 and "battery.cells" in errors


def test_a_gauge_that_is_missing_from_the_last_rows_still_counts(tmp_path):
    log = logged(tmp_path / "log.csv")
    rows = [line.split(",") for line in log.read_text("utf-8").splitlines()]
    for row in rows[-200:]:
        row[rows[0].index("charge")] = ""
    log.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    found = fit(tmp_path, log)
    assert "battery_wh" in found["settled"] and "no sound gauge" not in str(found["notes"])


@pytest.mark.parametrize("parallel", [2.1, 3.5])
def test_trips_that_each_start_full_keep_their_gauge_and_correct_the_datasheet(tmp_path, parallel):
    robot = Robot(Pack(parallel=parallel))
    found = fit(tmp_path, log_from_full(robot, robot.town.orders(10, 21), tmp_path), pack={})
    assert "no sound gauge" not in str(found["notes"])
    # The upper per cents of a gauge that counts amp-hours hold more than their share.
    assert found["constants"]["battery_wh"] == pytest.approx(380 * parallel / 3, rel=0.12)
