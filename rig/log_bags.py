"""The simulated robot's samples as an ordinary bag, laid out as `ros2 bag record` does."""

import math
import sqlite3
from contextlib import closing
from functools import cache
from heapq import merge
from operator import itemgetter

import numpy as np
from mcap.writer import CompressionType, Writer
from rosbags.rosbag1 import Writer as Ros1Writer
from rosbags.typesys import Stores, get_typestore

from rig.synthetic_bags import START, encode, message_of
from shap_explainer.formats.decoding import typestore
from shap_explainer.formats.definitions import REQUEST, VERSION, definition
from shap_explainer.robot.link import Request
from shap_explainer.rules.legs import Leg

BATTERY, ODOMETRY = "sensor_msgs/msg/BatteryState", "nav_msgs/msg/Odometry"
IMU, TEMPERATURE = "sensor_msgs/msg/Imu", "sensor_msgs/msg/Temperature"
IMAGE, TRANSFORMS = "sensor_msgs/msg/Image", "tf2_msgs/msg/TFMessage"
STORE = get_typestore(Stores.ROS2_JAZZY)
LEVEL = (0.0, 0.0, 0.0, 1.0)


def write_log_bag(path, samples, *, extra=(), **options):
    """Write and return `path`, an .mcap, .db3 or .bag file. The `options` are those of `messages`.

    `extra` has further messages in the order of their times, such as those of `request`.
    """
    return write_messages(path, merge(extra, messages(samples, **options), key=itemgetter(0)))


def messages(
    samples,
    *,
    current=False,
    imu=False,
    temperature=False,
    elevation=False,
    image_bytes=0,
    mount=LEVEL,
    speedup=1.0,
    every=None,
    edit=lambda topic, message, row: None,
):
    """Each one's log time, topic, type and bytes. The clock starts at `START` + `samples.time`.

    `mount` is the quaternion that turns the IMU, `speedup` that of a simulator, and `every` says
    by topic after how many rows it has a message. `edit` may change a message, or drop it by
    returning False.
    """
    accelerations = np.append(0, np.diff(samples.speed) / np.diff(samples.time).clip(1e-9))
    pixels = np.random.default_rng(0).integers(0, 256, image_bytes, np.uint8)
    makers = {
        "/battery_state": lambda row: _battery(samples, row, current),
        "/imu": imu and (lambda row: _imu(samples.slope[row], accelerations[row], mount)),
        "/temperature": temperature
        and (lambda row: blank(TEMPERATURE, temperature=samples.temperature[row])),
        "/odom": lambda row: _odometry(samples, row, elevation),
        "/camera/image_raw": image_bytes and (lambda row: blank(IMAGE, data=pixels)),
    }
    for row, time in enumerate(samples.time):
        for topic, make in makers.items():
            if make and row % (every or {}).get(topic, 1) == 0:
                message = make(row)
                stamp = message.header.stamp
                stamp.sec, stamp.nanosec = divmod(START * 10**9 + round(time * 1e9), 10**9)
                if edit(topic, message, row) is not False:
                    yield time / speedup, topic, *serialized(message)


def request(time, legs=(), topic="/mission_features", mission_id="", **given):
    """At a time of the samples. `given`, and each of `legs`, has features and amounts by name."""

    def split(fields):
        amounts = ("distance_m", "required_minutes", "wait_minutes")
        features = {name: value for name, value in fields.items() if name not in amounts}
        named = {"names": [*features], "values": [*features.values()]}
        return named | {name: float(fields[name]) for name in amounts if name in fields}

    route = [Leg(**split(leg)) for leg in legs]
    fields = Request((0, 0, ""), mission_id, legs=route, **split(given)).fields()
    return time, topic, *encode(message_of(REQUEST, fields))


def write_messages(path, timed, pack=bytes, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (
        (START * 10**9 + round(t * 1e9), topic, kind, pack(data)) for t, topic, kind, data in timed
    )
    if path.suffix == ".db3":
        _write_sqlite(path, rows)
    elif path.suffix == ".bag":
        _write_ros1(path, rows, **options)
    else:
        _write_mcap(path, rows, options)
    return path


def serialized(message):
    return message.__msgtype__, bytes(STORE.serialize_cdr(message, message.__msgtype__))


def blank(kind, **fields):
    """A standard message with zeros in all other fields."""
    return STORE.types[kind](**{name: make() for name, make in _zeros(kind)} | fields)


@cache
def _zeros(kind):
    def maker(about):
        if isinstance(about, str):
            return lambda: blank(about)
        if isinstance(about[0], str):
            return str if about[0] == "string" else int
        (_, item), length = about
        return list if isinstance(item, str) else lambda: np.zeros(length, item[0])

    return [(name, maker(about)) for name, (_, about) in STORE.fielddefs[kind][1]]


def _battery(samples, row, has_current):
    current = samples.current[row] if has_current else math.nan
    return blank(
        BATTERY, percentage=samples.gauge[row], voltage=samples.voltage[row], current=current
    )


def _odometry(samples, row, has_elevation):
    message = blank(ODOMETRY, child_frame_id="base_link")
    pose = message.pose.pose
    pose.position.x, pose.orientation.w = samples.position[row], 1.0
    pose.position.z = samples.elevation[row] if has_elevation else 0.0
    message.twist.twist.linear.x = samples.speed[row]
    return message


def _imu(slope, acceleration, mount):
    message, climb = blank(IMU), math.atan(slope / 100)
    message.header.frame_id = "imu_link"
    q, felt = message.orientation, message.linear_acceleration
    q.x, q.y, q.z, q.w = _product((0, math.sin(-climb / 2), 0, math.cos(climb / 2)), mount)
    on_body = (acceleration + 9.81 * math.sin(climb), 0, 9.81 * math.cos(climb), 0)
    inverse = (-mount[0], -mount[1], -mount[2], mount[3])
    felt.x, felt.y, felt.z, _ = _product(_product(inverse, on_body), mount)
    return message


def _product(first, second):
    (x, y, z, w), (a, b, c, d) = first, second
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


def _write_mcap(path, rows, options):
    stock = {"compression": CompressionType.NONE, "enable_crcs": False, "chunk_size": 768 * 1024}
    with path.open("wb") as file:
        writer, channels = Writer(file, **stock | options), {}
        writer.start("ros2")
        for time, topic, kind, data in rows:
            if topic not in channels:
                text = (
                    STORE.generate_msgdef(kind, ros_version=2)[0]
                    if kind in STORE.types
                    else definition(kind)
                )
                schema = writer.register_schema(kind, "ros2msg", text.encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], time, data, time)
        writer.finish()


def _write_ros1(path, rows, compression=None, without=()):
    """`without` names fields that a BatteryState lacks, as on Melodic."""
    constants, fields = STORE.fielddefs[BATTERY]
    older = {BATTERY: (constants, [field for field in fields if field[0] not in without])}
    store, writer, connections = get_typestore(Stores.EMPTY), Ros1Writer(path), {}
    store.register(typestore(VERSION).fielddefs | STORE.fielddefs | older)
    writer.chunk_threshold = 9000
    if compression:
        writer.set_compression(Ros1Writer.CompressionFormat[compression])
    with writer:
        for time, topic, kind, data in rows:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            if kind == BATTERY:
                data = store.serialize_cdr(STORE.deserialize_cdr(data, kind), kind)
            writer.write(connections[topic], time, store.cdr_to_ros1(data, kind))


def _write_sqlite(path, rows):
    """As on Humble, with no message definitions."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            PRAGMA synchronous = OFF;
            CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT);
            INSERT INTO schema VALUES (3, 'humble');
            CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT,
                                serialization_format TEXT, offered_qos_profiles TEXT);
            CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INT, timestamp INT, data BLOB);
            CREATE INDEX timestamp_idx ON messages (timestamp ASC);
        """)
        ids = {}
        for time, topic, kind, data in rows:
            if topic not in ids:
                ids[topic] = len(ids) + 1
                database.execute(
                    "INSERT INTO topics VALUES (?, ?, ?, 'cdr', '')", (ids[topic], topic, kind)
                )
            database.execute(
                "INSERT INTO messages VALUES (NULL, ?, ?, ?)", (ids[topic], time, data)
            )
