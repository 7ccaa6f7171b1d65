"""A number that no sensor gives costs a log its row, and nothing more."""

import math
import warnings
from functools import reduce

import pytest

from rig import log_bags
from rig.followed_runs import ROBOT, ROUTE
from rig.log_tables import GAUGE_ONLY, figures, printed
from shap_explainer.shipped import EXAMPLE_MODEL

LINES = EXAMPLE_MODEL.with_name("delivery_log.csv").read_text().splitlines()[:500]


@pytest.fixture(autouse=True)
def no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.mark.parametrize("number", ["1e308", "-3.4028235e38"])
@pytest.mark.parametrize("column", GAUGE_ONLY[1:])
def test_a_table_scores_as_if_the_row_were_unreadable(tmp_path, column, number):
    command = "score", tmp_path / "log.csv", "--config", ROBOT.write_model(tmp_path, 3)

    def score_with(cell):
        row = dict(zip(GAUGE_ONLY, LINES[40].split(","))) | {column: cell}
        command[1].write_text("\n".join([*LINES[:40], ",".join(row.values()), *LINES[41:]]))
        return figures(*command) | {"notes": []}

    assert score_with("garbled") == score_with(number)
    assert "too large to be a measurement" in " ".join(printed(*command).split())


@pytest.mark.parametrize(
    "field",
    [
        "/odom twist.twist.linear.x",
        "/odom pose.pose.position.x",
        "/odom pose.pose.position.z",
        "/imu orientation.y",
        "/imu linear_acceleration.x",
        "/temperature temperature",
    ],
)
def test_a_bag_scores_as_if_the_value_were_unknown(tmp_path, field):
    (wanted, path), config = field.split(), ROBOT.write_model(tmp_path, 3)
    *parents, name = path.split(".")
    samples = ROBOT.drive(ROUTE, charge=0.9, step_seconds=5.0)

    def score_with(value):
        def edit(topic, message, row):
            if (topic, row) == (wanted, 40):
                setattr(reduce(getattr, parents, message), name, value)

        options = {"imu": wanted == "/imu", "elevation": True, "temperature": True, "edit": edit}
        bag = log_bags.write_log_bag(tmp_path / "log.mcap", samples, **options)
        return figures("score", bag, "--config", config, "--assume", "load=4")

    assert score_with(1e308) == score_with(math.nan)
