"""`rosbags` pads with zeros, so its encoding of a message is the oracle for ours."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import serialize_message

from rig.driving import delivery, driving
from rig.log_bags import write_log_bag
from rig.robots import EVERYTHING, request, running
from rig.simulated_robot import Drive, SimulatedRobot
from rig.synthetic_bags import encode, message_of, records_in
from shap_explainer import msg
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import (
    DEBRIEF,
    EXPLANATION,
    PROGRESS,
    REQUEST,
    TYPES,
    VERSION,
)
from shap_explainer.logs.from_bags import read_bags
from shap_explainer.robot.link import Request
from shap_explainer.ros.link import CLASSES, to_message
from shap_explainer.ros.padding import without_stray_memory
from shap_explainer.spec.features import Feature

WORDS = st.text("aé砂", max_size=9)


def is_clean(kind, data):
    clean = encode(decode(data, kind, VERSION))[1]
    return data[4:].rstrip(b"\0") == clean[4:].rstrip(b"\0")


@given(WORDS, WORDS, st.lists(WORDS, max_size=4), st.lists(st.floats(-9, 9), max_size=3))
def test_only_the_padding_is_zeroed(frame_id, mission_id, names, values):
    fields = Request((1, 2, frame_id), mission_id, names, values).fields()
    data = without_stray_memory(serialize_message(to_message(REQUEST, fields)), msg.MissionFeatures)
    assert data[4:].rstrip(b"\0") == encode(message_of(REQUEST, fields))[1][4:].rstrip(b"\0")


@given(st.lists(st.tuples(WORDS, st.lists(st.floats(1, 9), max_size=2)), max_size=5))
def test_messages_with_legs_have_no_spare_bytes_at_their_end(legs):
    asked = [msg.Leg(name=name, stretch_m=lengths) for name, lengths in legs]
    answered = [msg.LegResult(name=name, stretch_m=lengths) for name, lengths in legs]
    messages = {
        REQUEST: msg.MissionFeatures(legs=asked),
        EXPLANATION: msg.Explanation(legs=answered),
    }
    for kind, message in messages.items():
        data = without_stray_memory(serialize_message(message), type(message))
        assert data[4:] == encode(decode(data, kind, VERSION))[1][4:]


def test_a_node_records_and_publishes_no_stray_memory(tmp_path):
    heard, on_the_way = [], {PROGRESS: [], DEBRIEF: []}

    def ask_with_each_padding(operator):
        count, topic = len(heard) + 9, "shap_explainer/explanation"
        operator.node.create_subscription(
            msg.Explanation, topic, heard.append, EVERYTHING, raw=True
        )
        for length in range(9, 0, -1):
            operator.ask(request("m" * length, required_minutes=10 * length))
            operator.report("m" * length, 30, 0.5)
        operator.wait(lambda: len(heard) >= count)

    with running() as (robot, operator):
        ask_with_each_padding(operator)
        assert robot.stop() == 0
    with driving(delivery(0.85, headwind=10), record_dir=tmp_path) as (robot, driver):
        for kind, topic in ((PROGRESS, "progress"), (DEBRIEF, "debrief")):
            keep = on_the_way[kind].append
            driver.node.create_subscription(
                CLASSES[kind], f"shap_explainer/{topic}", keep, 1000, raw=True
            )
        driver.plan("odd")
        driver.drive(1200)
        driver.wait(lambda: any(each.recorded for each in driver.progress))
        driver.drive(rate=4000)
        driver.wait(lambda: all(on_the_way.values()))
        ask_with_each_padding(driver)
        assert robot.stop() == 0
    assert all(is_clean(kind, each) for kind, some in on_the_way.items() for each in some)
    records = records_in(tmp_path)
    assert {kind for kind, _ in records} == {*TYPES}
    assert all(is_clean(*record) for record in records + [(EXPLANATION, each) for each in heard])


def test_fit_reads_routes_as_rclpy_serializes_them(tmp_path):
    legs = [msg.Leg(names=["load"], values=[kg], distance_m=50.0) for kg in (8.0, 3.0)]
    data = serialize_message(msg.MissionFeatures(legs=legs))
    assert len(data) > len(without_stray_memory(data, msg.MissionFeatures)) + 3
    samples = SimulatedRobot().drive([Drive("on", np.array([0, 100]), np.zeros(2), 1.0, 0.0)])
    bag = write_log_bag(tmp_path / "a.mcap", samples, extra=[(0, "/requests", REQUEST, data)])
    (log,) = read_bags([bag], [Feature("load", "kg", 0, 15)])
    assert log.columns["load"][[25, 75]].tolist() == [8, 3] and not log.left_out
