"""Ordinary bags give what the simulated robot really did."""

import bz2
import math
import random
from collections import defaultdict

import numpy as np
import pytest
import zstandard
from mcap.writer import CompressionType

from rig.log_bags import (
    TRANSFORMS,
    blank,
    messages,
    request,
    serialized,
    write_log_bag,
    write_messages,
)
from rig.model_files import ROOT
from rig.simulated_robot import Drive, SimulatedRobot
from rig.synthetic_bags import START, encode, exchange, message_of
from shap_explainer import Explainer
from shap_explainer.codes import Cause, Concern, Ending
from shap_explainer.errors import InputError
from shap_explainer.formats.decoding import typestore
from shap_explainer.formats.definitions import DEBRIEF, REQUEST, VERSION, record_header
from shap_explainer.logs.from_bags import read_bags
from shap_explainer.rules.verdict import BatteryEstimate
from shap_explainer.shipped import EXAMPLE_MODEL
from shap_explainer.spec.features import Feature

FEATURES = [
    Feature("load", "kg", 0, 15),
    Feature("speed"),
    Feature("slope"),
    Feature("temperature", "°C"),
    Feature.of_categories("terrain", ("road", "gravel")),
]
OUT = Drive("out", np.array([0, 50]), np.array([3, 5]), 1.0, 8.0, wait_minutes=0.7)
BACK = Drive("back", np.array([0, 50]), np.array([5, 2]), 1.0, 0.0)
ROBOT = SimulatedRobot(battery_wh=10, surge=0.3)
TRUTH = ROBOT.drive([OUT, BACK], temperature=12, charge=0.9)
ROWS = np.arange(len(TRUTH.time))
IS_OUT, IS_BACK = (ROWS > 0) & (TRUTH.position < 48), (TRUTH.position > 52) & (TRUTH.position < 97)
ALL = {"current": True, "imu": True, "temperature": True}
HALF = math.sqrt(0.5)


@pytest.fixture
def read(tmp_path):
    def read(chosen=(), features=FEATURES, samples=TRUTH, **options):
        (log,) = read_bags(
            [write_log_bag(tmp_path / "a.mcap", samples, **options)], features, chosen
        )
        return log

    return read


def on(topic, change):
    return lambda name, message, row: change(message, row) if name == topic else None


def battery(**fields):
    """Each field is a value, or has one for each row."""
    columns = {name: np.broadcast_to(value, len(ROWS)).tolist() for name, value in fields.items()}
    return on(
        "/battery_state", lambda m, row: vars(m).update({n: c[row] for n, c in columns.items()})
    )


def copied(topic, name, **options):
    return [(t, name, *rest) for t, own, *rest in messages(TRUTH, **ALL | options) if own == topic]


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4)


def assert_true(log):
    assert_close(log.time - START, TRUTH.time)
    assert log.columns.keys() == {"speed", "charge", "current", "voltage", "slope", "temperature"}
    for name, values in log.columns.items():
        assert_close(values, TRUTH.gauge if name == "charge" else getattr(TRUTH, name))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mcap", {}),
        ("a.db3", {}),
        ("a.mcap", {"compression": CompressionType.LZ4, "enable_crcs": True}),
        ("a.mcap", {"use_chunking": False}),
        ("a.db3", {"pack": zstandard.compress}),
    ],
)
def test_each_storage_gives_what_the_robot_measured(tmp_path, name, options):
    path = write_messages(tmp_path / name, messages(TRUTH, image_bytes=99, **ALL), **options)
    told = []
    (log,) = read_bags([tmp_path], FEATURES, progress=told.append)
    assert_true(log)
    assert sum(told) == path.stat().st_size and not log.left_out
    assert log.notes[0] == (
        "Topics taken: battery /battery_state, odometry /odom, IMU /imu, temperature /temperature."
    )


def test_split_files_are_joined_and_bags_are_kept_apart_and_copies_dropped(tmp_path):
    everything = [*messages(TRUTH, **ALL)]
    for number in range(12):
        write_messages(tmp_path / f"a/a_{number}.mcap", everything[50 * number :][:50])
    write_log_bag(tmp_path / "b/b_0.db3", ROBOT.drive([BACK], charge=0.5))
    write_messages(tmp_path / "c/c_0.db3", everything)
    first, second = read_bags(sorted(tmp_path.glob("*/*")), FEATURES)
    assert_true(first)
    assert second.columns["charge"][0] == 0.5 and "repeats another bag" in first.notes[-1]


def test_topics_recorded_in_another_bag_are_matched_by_log_time(tmp_path):
    by_topic = defaultdict(list)
    for message in messages(TRUTH, **ALL):
        by_topic[message[1]].append(message)
    for topic, own in by_topic.items():
        write_messages(tmp_path / f"{topic[1:]}.mcap", own)
    assert_true(*read_bags([tmp_path], FEATURES))


def test_a_log_time_that_jumps_back_mixes_no_values(tmp_path):
    later = ROBOT.drive([BACK], charge=0.5)
    write_messages(tmp_path / "a.mcap", [*messages(TRUTH, **ALL), *messages(later)])
    first, second = read_bags([tmp_path], FEATURES)
    assert_true(first)
    assert_close(second.columns["charge"], later.gauge)


def test_a_killed_bag_gives_what_it_holds_and_damage_never_escapes(tmp_path):
    path = write_log_bag(tmp_path / "a.mcap", TRUTH, extra=[request(0, load=8)], **ALL)
    whole, rng = path.read_bytes(), random.Random(0)
    path.write_bytes(whole[: len(whole) // 2])
    (log,) = read_bags([path], FEATURES)
    assert len(log.time) > 60 and log.notes[-1].startswith(f"{path}: its last")
    assert_close(log.columns["speed"], TRUTH.speed[: len(log.time)])
    timed = [request(0, [{"distance_m": 9}], load=8), *messages(TRUTH, **ALL)]
    for _ in range(10):
        broken = [
            (*head, bytes(rng.randrange(256) if rng.random() < 0.02 else b for b in data))
            if rng.random() < 0.2
            else (*head, data)
            for *head, data in timed
        ]
        (log,) = read_bags([write_messages(path, broken)], FEATURES)
        assert log.left_out["damaged messages"] and len(log.time) > 100


def test_a_chunk_that_fails_its_checksum_is_not_believed(tmp_path):
    path = write_messages(tmp_path / "a.mcap", messages(TRUTH), enable_crcs=True, chunk_size=9000)
    path.write_bytes(path.read_bytes().replace(TRUTH.speed[120].tobytes(), np.float64(9).tobytes()))
    (log,) = read_bags([path], FEATURES)
    assert log.columns["speed"].max() < 2 and log.left_out["damaged messages"]


@pytest.mark.parametrize("speedup", [1, 50])
def test_quick_topics_are_thinned_by_the_robots_own_clock(read, speedup):
    truth = ROBOT.drive([BACK._replace(marks=np.array([0, 6]))], step_seconds=0.02)
    log = read(samples=truth, speedup=speedup, **ALL)
    assert 0.09 < np.diff(log.time).min() <= np.diff(log.time).max() < 0.2
    assert_close(log.columns["current"], np.interp(log.time - START, truth.time, truth.current))


@pytest.mark.parametrize("sec", [0, 77])
def test_log_times_stand_in_for_stamps_that_are_no_clock(read, sec):
    assert_true(read(edit=lambda _, m, row: vars(m.header.stamp).update(sec=sec, nanosec=0), **ALL))


def test_a_value_is_stale_after_three_of_its_own_periods(read):
    log = read(
        every={"/battery_state": 10}, edit=on("/battery_state", lambda _, row: not 40 < row < 100)
    )
    assert_close(log.columns["charge"][:50], TRUTH.gauge[ROWS[:50] // 10 * 10])
    assert np.isnan(log.columns["charge"][72:100]).all()


def test_speed_comes_from_poses_when_the_twist_is_empty(read):
    log = read(edit=on("/odom", lambda m, _: setattr(m.twist.twist.linear, "x", 0)))
    assert_close(log.columns["speed"][1:], TRUTH.speed[1:])


def test_reversing_flips_the_speed_and_the_slope(read):
    log = read(samples=TRUTH._replace(speed=-TRUTH.speed, slope=-TRUTH.slope), imu=True)
    assert_close(log.columns["speed"], -TRUTH.speed)
    assert_close(log.columns["slope"][1:], TRUTH.slope[1:])


def test_driving_sideways_across_a_slope_is_level(read):
    sideways = on(
        "/odom", lambda m, row: vars(m.twist.twist.linear).update(x=0, y=TRUTH.speed[row])
    )
    log = read(imu=True, edit=sideways)
    assert_close(log.columns["speed"], TRUTH.speed)
    assert_close(log.columns["slope"][1:], 0)


@pytest.mark.parametrize(
    "mount", [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, HALF, HALF), (0, HALF, 0, HALF)]
)
def test_an_imu_may_be_mounted_any_way(read, mount):
    assert_true(read(mount=mount, **ALL))


def test_static_transforms_tell_the_mount_where_accelerations_do_not(read):
    mount, link = (0, 0, 0.8, 0.6), blank("geometry_msgs/msg/TransformStamped")
    link.header.frame_id, link.child_frame_id = "base_link", "imu_link"
    vars(link.transform.rotation).update(zip("xyzw", mount))
    static = (0, "/tf_static", *serialized(blank(TRANSFORMS, transforms=[link])))
    numb = on("/imu", lambda m, _: vars(m.linear_acceleration).update(x=0, y=0, z=0))
    assert_true(read(mount=mount, extra=[static], edit=numb, **ALL))


def test_a_tilted_imu_shows_no_free_climb(read):
    log = read(samples=TRUTH._replace(slope=TRUTH.slope + 4), imu=True)
    assert abs(np.average(log.columns["slope"], weights=TRUTH.speed)) < 0.05
    assert "is subtracted" in log.notes[-1]


def test_without_an_orientation_the_elevation_is_used(read):
    raw = on("/imu", lambda m, _: m.orientation_covariance.fill(-1))
    log = read(imu=True, elevation=True, edit=raw)
    assert_close(log.columns["elevation"], TRUTH.elevation)
    assert "slope" not in log.columns and read().columns.keys() == {"speed", "charge", "voltage"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"percentage": 100 * TRUTH.gauge}, TRUTH.gauge),
        (
            {"percentage": np.where(ROWS == 9, 57, TRUTH.gauge)},
            np.where(ROWS == 9, np.nan, TRUTH.gauge),
        ),
        (
            {"percentage": np.where(ROWS < 9, -0.01, TRUTH.gauge)},
            np.where(ROWS < 9, np.nan, TRUTH.gauge),
        ),
        ({"present": ROWS < 99}, np.where(ROWS < 99, TRUTH.gauge, np.nan)),
        ({"charge": 5 * TRUTH.charge, "capacity": 5}, TRUTH.charge),
        ({"charge": 5 * TRUTH.charge, "capacity": 5, "percentage": math.nan}, TRUTH.charge),
        ({"charge": 4.3 + TRUTH.charge / 9, "capacity": 5}, TRUTH.gauge),
        ({"percentage": (11 + TRUTH.charge) / 11.1, "voltage": 11 + TRUTH.charge}, None),
        ({"percentage": 0.3 + TRUTH.charge}, None),
        ({"percentage": 0}, None),
    ],
)
def test_the_charge_as_drivers_fill_it(read, fields, expected):
    columns = read(current=True, edit=battery(**fields)).columns
    if expected is None:
        assert "charge" not in columns
    else:
        assert_close(columns["charge"], expected)


def test_zeros_are_no_measurements(read):
    log = read(edit=battery(percentage=TRUTH.gauge * (ROWS != 9), voltage=0, current=0))
    assert log.columns.keys() == {"speed", "charge"} and log.columns["charge"].min() > 0.5
    assert log.left_out == {"battery messages of zeros": 1}
    with pytest.raises(InputError, match="/battery_state is not used, as it has no current"):
        read(edit=battery(percentage=math.nan, voltage=0))


def test_charging_and_swaps_are_marked(read):
    serials = np.where(ROWS // 50 == 1, "B", "A")
    log = read(edit=battery(serial_number=serials, power_supply_status=1 + (ROWS > 9)))
    assert_close(log.columns["pack"], serials == "B")
    assert_close(log.columns["charging"], ROWS <= 9)


def test_every_choice_is_asked_for_at_once(read):
    spare = copied(
        "/battery_state", "/battery_state", edit=battery(location="rear", percentage=0.2)
    )
    extra = spare + copied("/odom", "/odom2") + copied("/imu", "/imu2")
    extra += copied("/battery_state", "/shap_explainer/battery_at_end")
    extra += copied("/temperature", "/battery/temperature")
    options = ALL | {"extra": sorted(extra), "edit": battery(location="front")}
    with pytest.raises(
        InputError, match=r"(?s)/odom, /odom2.*/imu, /imu2.*'front', 'rear'.*--topic"
    ):
        read(**options)
    assert_true(read(["odom", "/imu2", "front"], **options))
    with pytest.raises(InputError, match=r"'/odon' is no topic.*/odom2.*'rear'"):
        read(["/odon"], **options)


def test_a_sensors_temperature_wins_and_needs_its_feature(read):
    asked = [request(0, temperature=30, distance_m=100)]
    assert_close(read(extra=asked).columns["temperature"][IS_OUT], 30)
    assert_close(read(extra=asked, temperature=True).columns["temperature"], 12)
    assert_close(read(features=[Feature("temperature", "°F")], **ALL).columns["temperature"], 53.6)
    assert "temperature" not in read(features=FEATURES[:3], **ALL).columns


ROUTE = [{"distance_m": 50, "wait_minutes": 0.7}, {"distance_m": 50, "load": 0}]
NAN = math.nan


@pytest.mark.parametrize(
    ("asked", "out", "back"),
    [
        ([request(0, ROUTE, load=8)], 8, 0),
        ([request(0, [{"required_minutes": 5 / 6}, ROUTE[1]], load=8)], 8, 0),
        ([request(0, load=8, distance_m=50)], 8, NAN),
        ([request(0, load=8, required_minutes=30)], 8, NAN),
        ([request(0, load=8), request(70, load=0)], 8, 0),
        ([request(0, load=15), request(0, load=8), request(0, load=12)], 8, NAN),
        ([request(0, load=8, distance_m=50), request(0, load=15, distance_m=100)], 8, NAN),
        ([request(0, ROUTE, load=8), request(70, load=15, distance_m=60)], 8, 0),
        ([request(0, load=8, distance_m=50), request(0, load=15, distance_m=-1)], NAN, NAN),
        ([request(0, ROUTE, load=8), request(70, load=9, distance_m=-1)], 8, NAN),
        ([request(0, [ROUTE[0], {"distance_m": 50, "laod": 0}], load=8)], 8, NAN),
        ([request(-100, load=15)], NAN, NAN),
        ([request(0, load=8000)], NAN, NAN),
        ([request(0, load=15, topic="/r2/shap_explainer/request")], NAN, NAN),
    ],
)
def test_the_load_follows_requests_and_is_never_more_than_was_carried(read, asked, out, back):
    load = read(extra=asked).columns.get("load", np.full(len(ROWS), NAN))
    assert_close(load[IS_OUT], out)
    assert_close(load[IS_BACK], back)
    assert not (load > TRUTH.load)[TRUTH.speed > 0].any()


def test_alternatives_that_differ_leave_a_category_unknown(read):
    log = read(extra=[request(0, terrain=0), request(0, terrain=1), request(70, terrain=1)])
    assert_close(log.columns["terrain"][IS_OUT], NAN)
    assert_close(log.columns["terrain"][IS_BACK], 1)


def test_a_request_ends_at_a_gap_and_after_a_long_stop(read):
    asked = [request(0, load=8, distance_m=100)]
    log = read(extra=asked, edit=on("/odom", lambda _, row: not 20 < row < 40))
    assert_close(log.columns["load"], np.where(log.time - START < 30, 8, NAN))
    rested = ROBOT.drive([OUT._replace(wait_minutes=11), BACK], step_seconds=4)
    assert np.isnan(read(extra=asked, samples=rested).columns["load"][rested.leg == 1]).all()


STRAIGHT = ROBOT.drive([BACK._replace(marks=np.array([0, 200]))])


def loads_at(log, *metres):
    return log.columns["load"][STRAIGHT.position.searchsorted(metres)]


def debrief(time, mission_id, ending, covered, topic="/shap_explainer/debrief"):
    fields = {
        name: [] if isinstance(about[0], tuple) else "" if about[0] == "string" else 0
        for name, (_, about) in typestore(VERSION).fielddefs[DEBRIEF][1]
    }
    fields |= {"header": record_header((START, 0)), "format_version": VERSION}
    fields |= {"mission_id": mission_id, "ending": int(ending), "covered": covered}
    return time, topic, *encode(message_of(DEBRIEF, fields))


@pytest.mark.parametrize(
    ("time", "mission_id", "loads"),
    [(20, "b", [2, 9, 9, 9]), (60, "b", [2, 2, 2, 9]), (60, "a", [2, 2, 9, 9])],
)
def test_the_latest_request_counts_unless_the_one_before_may_still_be_driven(
    read, time, mission_id, loads
):
    asked = [
        request(0, mission_id="a", load=2, distance_m=100),
        request(time, mission_id=mission_id, load=9, distance_m=140),
    ]
    assert_close(loads_at(read(samples=STRAIGHT, extra=asked), 10, 40, 80, 120), loads)


def test_a_route_that_was_asked_for_on_the_way_may_have_begun_later(read):
    route = [{"distance_m": 50, "load": 3}, {"distance_m": 90, "load": 9}]
    asked = [request(0, load=5, distance_m=100), request(60, route)]
    assert_close(loads_at(read(samples=STRAIGHT, extra=asked), 80, 140, 160), [3, 3, 9])


@pytest.mark.parametrize(
    ("mission_id", "ended", "load"),
    [
        ("a", debrief(30, "a", Ending.CANCELLED, 0.15), NAN),
        ("", debrief(30, "", Ending.ARRIVED, 0.15), NAN),
        ("a", debrief(30, "a", Ending.CANCELLED, 0.15, "/r2/shap_explainer/debrief"), 8),
        ("", debrief(1, "", Ending.REPLACED, 0.15), 8),
        ("", debrief(1, "", Ending.ARRIVED, 1.0), 8),
    ],
)
def test_a_debrief_ends_the_mission_unless_it_is_about_another(read, mission_id, ended, load):
    asked = request(0, mission_id=mission_id, load=8, distance_m=200)
    assert_close(loads_at(read(samples=STRAIGHT, extra=[asked, ended]), 20, 40), [8, load])


def test_a_jittering_speed_does_not_hide_the_stop_that_ends_a_request(read):
    jitter = np.where(TRUTH.speed == 0, 0.05 * (-1) ** ROWS, TRUTH.speed)
    load = read(samples=TRUTH._replace(speed=jitter), extra=[request(0, load=8)]).columns["load"]
    assert_close(load[IS_OUT], 8)
    assert_close(load[IS_BACK], NAN)


def test_a_distance_too_small_to_divide_is_not_followed(read):
    asked = [request(0, load=8, distance_m=1e-320), request(20, load=3)]
    assert_close(loads_at(read(samples=STRAIGHT, extra=asked), 10, 40), [NAN, 3])


def test_a_late_start_gives_no_load(read):
    late = ROBOT.drive([OUT._replace(wait_minutes=13), BACK], step_seconds=4)
    log = read(samples=late, extra=[request(100, load=8, distance_m=50)])
    assert np.isnan(log.columns["load"][late.leg == 1]).all()


IN_DOUBT = BatteryEstimate(doubts=(Concern(Cause.GAUGE_STUCK, "gauge stuck"),))


@pytest.mark.parametrize(
    ("answered", "load"),
    [
        ({"required": 1.0}, 8),
        ({"required": 9999.0}, NAN),
        ({"required": NAN}, NAN),
        ({"required": 0.0}, 8),
        ({"required": 1.0, "estimate": IN_DOUBT}, NAN),
    ],
)
def test_the_nodes_bag_gives_the_load_unless_it_advised_against(tmp_path, answered, load):
    explainer = Explainer.from_yaml(EXAMPLE_MODEL)
    values = [{"load": 8, "speed": 1, "temperature": 20}.get(n, 0) for n in explainer.spec.names]
    asked, answer = exchange(explainer, 1, values, **answered)
    asked.required_minutes = 1.0
    topics = ("/shap_explainer/request", "/shap_explainer/explanation")
    write_messages(
        tmp_path / "node.mcap", [(0, t, *encode(m)) for t, m in zip(topics, (asked, answer))]
    )
    write_log_bag(tmp_path / "robot.db3", TRUTH)
    (log,) = read_bags([tmp_path], FEATURES)
    assert_close(log.columns.get("load", ROWS * NAN)[IS_OUT], load)


@pytest.mark.parametrize(("version", "amounts"), [(1, [1.0]), (2, [0.0, 50.0, 0.0])])
def test_requests_of_earlier_formats_are_read(read, version, amounts):
    store = typestore(version)
    message = store.types[REQUEST](
        blank("std_msgs/msg/Header"), "", ["load"], np.array([8.0]), *amounts
    )
    log = read(extra=[(0, "/mission_features", REQUEST, store.serialize_cdr(message, REQUEST))])
    assert_close(log.columns["load"][IS_OUT], 8)


def test_bags_of_other_things_get_an_error_that_lists_their_topics(tmp_path):
    with pytest.raises(InputError, match="holds no bag"):
        read_bags([tmp_path], FEATURES)
    with pytest.raises(InputError, match=r"(?s)no battery.*no odometry.*/request \(shap_explainer"):
        read_bags([ROOT / "test/data/format_2_release"], FEATURES)


def test_real_bags_of_other_things_get_that_error_too():
    if not (folders := [p for p in (ROOT.parent / "shared/bags").glob("[ru]*/*") if p.is_dir()]):
        pytest.skip("../shared/bags is absent")
    for folder in folders:
        with pytest.raises(InputError, match="there is no battery"):
            read_bags([folder], FEATURES)


@pytest.mark.parametrize("without", [(), ("temperature", "cell_temperature")])
@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_ros_1_bag_of_noetic_or_melodic_is_read_from_its_folder(tmp_path, compression, without):
    cells = on("/battery_state", lambda m, _: vars(m).update(cell_voltage=np.ones(7, np.float32)))
    timed = messages(TRUTH, **ALL, edit=cells)
    write_messages(tmp_path / "a.bag", timed, compression=compression, without=without)
    assert_true(*read_bags([tmp_path], FEATURES))


def test_requests_in_a_ros_1_bag_give_the_load(tmp_path):
    asked = request(0, [{"distance_m": 50, "load": 8}])
    (log,) = read_bags([write_log_bag(tmp_path / "a.bag", TRUTH, extra=[asked])], FEATURES)
    assert_close(log.columns["load"][IS_OUT], 8)


@pytest.mark.parametrize("compression", [None, "BZ2", "LZ4"])
def test_a_damaged_ros_1_bag_gives_what_is_left_or_a_message(tmp_path, compression):
    path = write_messages(tmp_path / "a.bag", messages(TRUTH, **ALL), compression=compression)
    whole, rng, noted = path.read_bytes(), random.Random(0), 0
    for _ in range(25):
        data = bytearray(whole)
        for start in rng.sample(range(len(data) - 8), 3):
            data[start : start + 8] = rng.randbytes(8)
        path.write_bytes(data)
        try:
            noted += "to its end" in " ".join(read_bags([path], FEATURES)[0].notes)
        except InputError as error:
            assert "to its end" in str(error)
    assert noted
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="rosbag reindex"):
        read_bags([path], FEATURES)


def test_a_ros_1_chunk_that_inflates_is_refused(tmp_path, monkeypatch):
    timed = [*messages(TRUTH)][:9]
    bomb = bz2.compress(bytes(10_000_000)) * 1000
    monkeypatch.setattr("rosbags.rosbag1.writer.bz2_compress", lambda *_, **__: bomb)
    with pytest.raises(InputError, match="expands past the limit of 100 MB"):
        read_bags([write_messages(tmp_path / "a.bag", timed, compression="BZ2")], FEATURES)


def test_requests_that_cannot_be_used_are_counted(read):
    *head, data = request(0, [{"distance_m": 50, "load": 8}])
    both = request(1, [{"distance_m": 50}], distance_m=9, load=8)
    log = read(extra=[(*head, data[:-9]), both])
    assert log.left_out == {"requests that do not decode": 1, "invalid requests": 1}


def test_other_topics_that_may_bear_on_the_battery_are_named(read):
    watts = serialized(blank("std_msgs/msg/Float32"))
    log = read(extra=[(0, "/heater/power", *watts), (0, "/fps", *watts)])
    assert "Topics that were not used: /heater/power (std_msgs/msg/Float32)." in log.notes
