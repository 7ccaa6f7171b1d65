"""`fit` gives the true minutes from the synthetic bags of drivers that mislead."""

import math

import numpy as np
import pytest

from rig.following import imu, odometry
from rig.log_bags import TRANSFORMS, blank, messages, serialized, write_log_bag, write_messages
from rig.log_tables import figures, initial_model
from rig.simulated_robot import Drive, SimulatedRobot
from shap_explainer import Explainer
from shap_explainer.errors import InputError
from shap_explainer.logs.driving import driving_of
from shap_explainer.logs.from_bags import read_bags
from shap_explainer.sensors.odometer import Odometer

ROBOT = SimulatedRobot(surge=0.2)
MISSION = {"load": 0, "speed": 1.2, "temperature": 20}


def leg(metres, rise=0.0, start=0.0):
    return Drive("", np.array([0, metres]), np.array([start, start + rise]), 1.2, 0.0, 1.0)


def driven(*legs):
    """With an exact gauge, since whole per cents would blur so short a log."""
    samples = ROBOT.drive(legs, charge=0.9)
    return samples._replace(gauge=samples.charge)


FLAT = driven(leg(600), leg(600))
HILL = driven(leg(400), leg(400, 32), leg(400, -32, 32))


def on(topic, change):
    return lambda name, message, row: change(message, row) if name == topic else None


@pytest.fixture
def fitted(tmp_path):
    def fitted(timed, slope=0):
        """The fitted minutes as a share of the true ones, and the notes."""
        bag, output = write_messages(tmp_path / "a.mcap", timed), tmp_path / "fitted.yaml"
        facts = figures("fit", bag, "--config", initial_model(tmp_path), "--output", output)
        new, true = (
            Explainer.from_yaml(path).explain(MISSION | {"slope": slope}).predicted_minutes
            for path in (output, ROBOT.write_model(tmp_path))
        )
        return new / true, " ".join(facts["notes"])

    return fitted


def turning_about(message, row):
    """It goes to and fro, with its twist in the world's frame."""
    pose, lap = message.pose.pose, FLAT.position[row] % 120
    pose.position.x = 60 - abs(lap - 60)
    if lap > 60:
        vars(pose.orientation).update(z=1.0, w=0.0)
        message.twist.twist.linear.x *= -1


def twist_times(factor):
    return lambda m, row: setattr(m.twist.twist.linear, "x", factor * FLAT.speed[row])


@pytest.mark.parametrize(
    "change", [twist_times(5e-12), twist_times(0.05), twist_times(2), turning_about]
)
def test_a_wrong_twist_is_named_and_does_no_harm(fitted, change):
    share, notes = fitted(messages(FLAT, current=True, edit=on("/odom", change)))
    assert share == pytest.approx(1, abs=0.03) and "twist is not used" in notes


def test_two_publishers_count_once(fitted):
    late = messages(FLAT._replace(time=FLAT.time - 0.2))
    second = [(time + 0.3, topic, *rest) for time, topic, *rest in late if topic == "/odom"]
    share, notes = fitted(sorted([*messages(FLAT, current=True), *second]))
    assert share == pytest.approx(1, abs=0.03) and "Two nodes" in notes


def test_a_bag_in_which_neither_makes_sense_is_refused_with_the_reason(tmp_path):
    jumping = FLAT.position // 30 * 30
    bag = write_log_bag(tmp_path / "a.mcap", FLAT._replace(speed=0 * jumping, position=jumping))
    model = Explainer.from_yaml(initial_model(tmp_path))
    with pytest.raises(InputError, match="poses are not used"):
        driving_of(read_bags([bag], model.spec.features), model.spec, model.model.predict, {})


def there_and_back(samples):
    half = samples.position[-1] / 2
    return on(
        "/odom",
        lambda m, row: setattr(m.pose.pose.position, "x", half - abs(samples.position[row] - half)),
    )


@pytest.mark.parametrize("drift", [0.005, 0.02, 0.05])
@pytest.mark.parametrize("comes_back", [False, True])
def test_a_z_that_drifts_up_earns_no_minutes(fitted, drift, comes_back):
    drifting = FLAT._replace(elevation=drift * FLAT.position)
    options = {"edit": there_and_back(FLAT)} if comes_back else {}
    share, notes = fitted(messages(drifting, current=True, elevation=True, **options))
    assert share == pytest.approx(1, abs=0.03) and "taken for drift" in notes


@pytest.mark.parametrize("drift", [0, 0.02])
def test_a_net_climb_counts_if_part_of_the_way_is_driven_twice(fitted, drift):
    true = driven(leg(300), leg(300), leg(600, 36))
    edit = on(
        "/odom",
        lambda m, row: setattr(m.pose.pose.position, "x", 300 - abs(true.position[row] - 300)),
    )
    drifting = true._replace(elevation=true.elevation + drift * true.position)
    share, _ = fitted(messages(drifting, current=True, elevation=True, edit=edit), slope=6)
    assert share == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(("rise", "drift", "slope"), [(36, 0, 0), (36, 0, 6), (0, -0.02, 0)])
def test_a_height_that_cannot_be_checked_does_not_flatter(fitted, rise, drift, slope):
    true = driven(leg(600), leg(600, rise))
    drifting = true._replace(elevation=true.elevation + drift * true.position)
    assert fitted(messages(drifting, current=True, elevation=True), slope)[0] < 1.02


def test_bags_that_each_start_at_the_origin_show_no_drift(tmp_path):
    for name, rise in {"a": -18, "b": 18}.items():
        write_log_bag(tmp_path / f"{name}.mcap", ROBOT.drive([leg(300, rise)]), elevation=True)
    logs = read_bags([tmp_path], [])
    assert [log.columns["elevation"][-1] for log in logs] == pytest.approx([-18, 18], abs=0.01)


def north_east_down(message, _=0):
    """The same for the world's axes and the sensor's: y and z change their signs."""
    for vector in (message.orientation, message.linear_acceleration):
        vector.y, vector.z = -vector.y, -vector.z


def with_gravity_negated(message, _):
    felt = message.linear_acceleration
    felt.x, felt.y, felt.z = -felt.x, -felt.y, -felt.z


def named_and_without_gravity(message, _):
    north_east_down(message)
    message.header.frame_id = "imu_link_ned"
    vars(message.linear_acceleration).update(x=0.0, y=0.0, z=0.0)


@pytest.mark.parametrize(
    "change", [north_east_down, with_gravity_negated, named_and_without_gravity]
)
def test_a_climb_is_a_climb_in_any_convention(fitted, change):
    share, notes = fitted(messages(HILL, current=True, imu=True, edit=on("/imu", change)), slope=8)
    assert share == pytest.approx(1, abs=0.03)
    assert ("north-east-down" in notes) == (change is not named_and_without_gravity)


@pytest.mark.parametrize(
    ("change", "turn"),
    [
        (north_east_down, (1, 0, 0, 0)),
        (north_east_down, (0, 0, 0, 1)),
        (with_gravity_negated, (0, 0, 0, 1)),
    ],
)
def test_a_static_transform_does_not_turn_such_a_climb_over(tmp_path, change, turn):
    link = blank("geometry_msgs/msg/TransformStamped", child_frame_id="imu_link")
    link.header.frame_id = "base_link"
    vars(link.transform.rotation).update(zip("xyzw", turn))
    static = (0, "/tf_static", *serialized(blank(TRANSFORMS, transforms=[link])))
    bag = write_log_bag(
        tmp_path / "a.mcap", HILL, extra=[static], imu=True, edit=on("/imu", change)
    )
    (log,) = read_bags([bag], [])
    assert log.columns["slope"] == pytest.approx(HILL.slope, abs=0.01)


def test_the_odometrys_z_stands_in_for_an_imu_that_disagrees_with_gravity(fitted):
    askew = on("/imu", lambda m, _: vars(m.linear_acceleration).update(y=9.8, z=0.0))
    share, notes = fitted(messages(HILL, current=True, imu=True, elevation=True, edit=askew), 8)
    assert share == pytest.approx(1, abs=0.03) and "disagrees with gravity" in notes


@pytest.mark.parametrize("slope", [8, -8, 25])
def test_the_node_checks_the_imu_against_gravity_until_it_is_mended(slope):
    odometer, random, found = Odometer(), np.random.default_rng(0), {}
    for row in range(1800):
        message, angle = imu(row / 10, slope), math.atan(slope / 100)
        felt = random.normal([9.81 * math.sin(angle), 0, 9.81 * math.cos(angle)], 3)
        vars(message.linear_acceleration).update(zip("xyz" if row // 600 != 1 else "xzy", felt))
        if row < 600:
            north_east_down(message)
        odometer.imu.add(message, row / 10)
        odometer.odometry.add(odometry(100 + row / 10, 1.0, row / 10), row / 10)
        if row % 20 == 19:
            found[row // 600] = odometer.steps(6.0)[-1].slope, odometer.fault
    slopes, faults = zip(*found.values())
    assert slopes == pytest.approx([slope, math.nan, slope], nan_ok=True)
    assert "north-east-down" in faults[0] and "is not used" in faults[1] and not faults[2]
