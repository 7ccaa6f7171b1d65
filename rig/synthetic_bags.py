"""Bags of synthetic missions, written as the node or a stock recorder would, with no ROS."""

import sqlite3
from contextlib import closing
from itertools import chain

import numpy as np
from mcap.writer import CompressionType, Writer

from rig.model_files import HIGH, LOW
from shap_explainer.answers.decision import FULL_AND_NEW
from shap_explainer.answers.fields import card_fields, explanation_fields
from shap_explainer.audit.auditor import auditing
from shap_explainer.bags.reader import find_bag_files, read_bag_file
from shap_explainer.bags.records import Record
from shap_explainer.formats.decoding import decode, typestore
from shap_explainer.formats.definitions import (
    CARD,
    DEBRIEF,
    EXPLANATION,
    PROGRESS,
    REQUEST,
    SEAL,
    VERSION,
    WEAR,
    definition,
    record_header,
)
from shap_explainer.robot.link import Request
from shap_explainer.rules.verdict import Need

START = 1_790_000_000


def topics(robot=""):
    node = f"{robot}/shap_explainer"
    return {
        REQUEST: f"{node}/request",
        EXPLANATION: f"{node}/explanation",
        CARD: f"{node}/model_card",
        WEAR: f"{node}/wear",
        SEAL: f"{node}/seal",
        PROGRESS: f"{node}/progress",
        DEBRIEF: f"{node}/debrief",
    }


def _type(name):
    return typestore(VERSION).types[name]


def message_of(kind, fields):
    """A message from plain fields, with `rosbags` in the place of ROS."""
    typed = dict(fields)
    for name, (_, about) in typestore(VERSION).fielddefs[kind][1]:
        if name == "header":
            sec, nanosec, frame_id = fields[name]
            typed[name] = _type(about)(_type("builtin_interfaces/msg/Time")(sec, nanosec), frame_id)
        elif isinstance(about[0], tuple):  # a list
            item = about[0][1]
            if isinstance(item, str):
                typed[name] = [message_of(item, each) for each in fields[name]]
            elif item[0] != "string":
                typed[name] = np.array(fields[name], item[0])
    return _type(kind)(**typed)


def encode(message):
    if isinstance(message, tuple):  # already a type and its bytes
        return message
    # The message's class is that of its own format.
    kind = message.__msgtype__
    stores = (typestore(version) for version in range(VERSION, 0, -1))
    store = next(store for store in stores if store.types.get(kind) is type(message))
    return kind, bytes(store.serialize_cdr(message, kind))


def card(explainer):
    return message_of(CARD, card_fields(explainer.spec) | {"header": record_header((START, 0))})


def exchange(
    explainer,
    sequence,
    values=None,
    run="run-a",
    mission_id=None,
    required=70.0,
    distance=0.0,
    estimate=FULL_AND_NEW,
):
    """A request and its answer."""
    values = (
        np.random.default_rng(sequence).uniform(LOW, HIGH)
        if values is None
        else np.array(values, float)
    )
    names, header = list(explainer.spec.names), (START + 60 * sequence, 0, "")
    mission_id = f"m{sequence}" if mission_id is None else mission_id
    result = explainer.answer(
        names, values.tolist(), Need(required, distance), mission_id, estimate
    )
    of_run = {
        "header": record_header(header[:2]),
        "recorded": True,
        "run_id": run,
        "sequence": sequence,
        "robot": "r1",
        "wear_number": 0,
    }
    request = Request(header, mission_id, names, values, required, distance)
    return message_of(REQUEST, request.fields()), message_of(
        EXPLANATION, explanation_fields(result) | of_run
    )


def exchanges(explainer, count, **options):
    return [exchange(explainer, sequence, **options) for sequence in range(1, count + 1)]


def write_like_the_node(path, model_card, pairs, robot="", finish=True):
    """The node's layout without its syncs. Returns where each answer's chunk and index end."""
    ends = []
    with path.open("wb") as file:
        writer, channels = _start(file, robot, compression=CompressionType.NONE)
        for sequence, messages in enumerate(chain([[model_card]], pairs)):
            for kind, data in map(encode, messages):
                writer.add_message(channels[kind], sequence, data, sequence, sequence)
            writer.flush()
            ends.append(file.tell())
        if finish:
            writer.finish()
    return ends[1:]


def write_stock_mcap(path, messages, pack=bytes, **options):
    with path.open("wb") as file:
        writer, channels = _start(file, "/fleet/r1", **options)
        for time, (kind, data) in enumerate(map(encode, messages)):
            writer.add_message(channels[kind], time, pack(data), time)
        writer.finish()
    return path


def open_stock_sqlite(path, messages, journal="DELETE"):
    """Laid out as on Humble, with no message definitions."""
    database = sqlite3.connect(path)
    database.executescript(f"""
        PRAGMA journal_mode = {journal};
        CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INT, timestamp INT, data BLOB);
    """)
    ids = {kind: number for number, kind in enumerate(topics(), 1)}
    with database:
        for kind, topic in topics().items():
            database.execute("INSERT INTO topics VALUES (?, ?, ?)", (ids[kind], topic, kind))
        for time, (kind, data) in enumerate(map(encode, messages)):
            database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (ids[kind], time, data))
    return closing(database)


def _start(file, robot, **options):
    writer = Writer(file, **options)
    writer.start("ros2")
    channels = {}
    for kind, topic in topics(robot).items():
        schema = writer.register_schema(kind, "ros2msg", definition(kind).encode())
        channels[kind] = writer.register_channel(topic, "cdr", schema)
    return writer, channels


def records_in(*paths):
    """Each record's type and bytes, in the order of the files."""
    items = (item for file in find_bag_files(paths)[0] for item in read_bag_file(file))
    return [(item.type, item.data) for item in items if isinstance(item, Record)]


def answers_in(*paths):
    return [decode(data, kind, VERSION) for kind, data in records_in(*paths) if kind == EXPLANATION]


def audited_missions(*paths):
    """The findings, and for each counted answer its id, predicted minutes and fault or None."""
    with auditing(paths, is_detailed=True) as audited:
        return audited.findings, [
            (
                batch.texts["mission_id"][row],
                batch.numbers["predicted_minutes"][row],
                batch.faults.get(row),
            )
            for batch in audited.shown.batches
            for row in range(len(batch))
        ]
