"""Reads bag files in one pass, and keeps of each useful topic only its numbers."""

import re
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from rosbags.serde import SerdeError

from ..bags.reader import SUFFIXES, read_bag_file
from ..bags.records import Damage, Record
from ..bags.ros1_reader import ROS1_SUFFIXES, read_ros1
from ..errors import InputError, printable
from ..formats.decoding import standard_types
from ..formats.definitions import DEBRIEF, EXPLANATION, REQUEST
from ..sensors.imu import ImuTopic, Mounts
from ..sensors.odometry import OdometryTopic
from ..sensors.series import Thinning, stamp_of
from ..sensors.thermometer import TemperatureTopic
from ..spec.features import Feature
from .battery_topic import BatteryTopic
from .plans import Recorded, RecordedPlans, early_end

BAG_SUFFIXES = (*SUFFIXES, *ROS1_SUFFIXES)
FORECASTS = "/battery_at_end", "/battery_at_home"  # our own topics, which are no battery's
BATTERY = "sensor_msgs/msg/BatteryState"
ODOMETRY = "nav_msgs/msg/Odometry"
IMU = "sensor_msgs/msg/Imu"
TEMPERATURE = "sensor_msgs/msg/Temperature"
_TRANSFORMS = "tf2_msgs/msg/TFMessage"
_JUMP_SECONDS = 1.0  # a log time that goes back by less is a recorder's jitter
_DAMAGE_NOTES = 3  # for each file


class BagPart:
    """One bag, or a part of it in which the log time does not jump back."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.topics: dict[tuple[str, str], Any] = {}  # by name and type
        self.plans: defaultdict[str, list[Recorded]] = defaultdict(list)  # by topic
        self.ends: defaultdict[str, list[Recorded]] = defaultdict(list)  # likewise
        self.thinnings: defaultdict[str, Thinning] = defaultdict(Thinning)
        self.last_times: dict[str, float] = {}


class BagParts:
    def __init__(self, features: Sequence[Feature], chosen: Collection[str]) -> None:
        self.all: list[BagPart] = []
        self.listed: set[tuple[str, str]] = set()  # every topic and its type, also those not read
        self.mounts, self.plans = Mounts(), RecordedPlans(features)
        self.notes: list[str] = []
        self.left_out: Counter[str] = Counter()
        self._makers: dict[str, Callable[[], Any]] = {
            BATTERY: lambda: BatteryTopic(chosen),
            ODOMETRY: OdometryTopic,
            IMU: ImuTopic,
        }
        if any(feature.name == "temperature" for feature in features):
            self._makers[TEMPERATURE] = TemperatureTopic

    def read(self, files: Iterable[Path], progress: Callable[[int], object]) -> None:
        for (bag, _), its_files in groupby(
            sorted(files, key=_place), lambda file: _place(file)[:2]
        ):
            self.all.append(BagPart(printable(str(bag))))
            for file in its_files:
                self._read_file(file, progress)

    def _read_file(self, file: Path, progress: Callable[[int], object]) -> None:
        size, told, faults = file.stat().st_size, 0, 0
        read = read_ros1 if file.name.lower().endswith(ROS1_SUFFIXES) else read_bag_file
        for item in read(file, self._is_wanted):
            if isinstance(item, Damage):
                if (faults := faults + 1) <= _DAMAGE_NOTES:
                    self.notes.append(printable(f"{file}: {item.text}."))
                continue
            if (done := int(item.progress * size)) - told > size // 1000:
                progress(done - told)
                told = done
            if item.is_suspect:
                self.left_out["damaged messages"] += 1
                continue
            try:
                self._add(item)
            except (SerdeError, InputError, struct.error):
                self.left_out["damaged messages"] += 1
        progress(size - told)

    def _is_wanted(self, topic: str, kind: str) -> bool:
        self.listed.add((topic, kind))
        if kind == _TRANSFORMS:
            return topic.endswith("tf_static")
        if kind in (REQUEST, EXPLANATION, DEBRIEF):
            return bool(self.plans.features)
        return kind in self._makers and not topic.endswith(FORECASTS)

    def _add(self, record: Record) -> None:
        topic, kind, data, time = record.topic, record.type, record.data, record.time / 1e9
        part = self.all[-1]
        if kind == REQUEST:
            part.plans[topic].append(self.plans.request_of(data, time, self.left_out))
        elif kind == EXPLANATION:
            self.plans.add_answer(data, time)
        elif kind == DEBRIEF:
            part.ends[topic] += early_end(data, time)
        elif kind == _TRANSFORMS:
            self.mounts.add(standard_types().deserialize_cdr(data, kind))
        else:
            if time < part.last_times.get(topic, time) - _JUMP_SECONDS:
                self.all.append(part := BagPart(part.name))
            part.last_times[topic] = time
            # A battery is thinned for each of its packs, which only decoding tells apart.
            if kind == BATTERY or part.thinnings[topic].keeps(stamp_of(data), time):
                message = standard_types().deserialize_cdr(data, kind)
                if (topic, kind) not in part.topics:
                    part.topics[topic, kind] = self._makers[kind]()
                part.topics[topic, kind].add(message, time)


def _place(file: Path) -> tuple[Path, str, int]:
    """The bag that a file is part of, its storage, and the file's number in it."""
    match = re.fullmatch(
        r"(.+?)(?:_(\d+))?(\.mcap|\.db3|\.bag|)(?:\.zstd)?", file.name, re.I | re.S
    )
    assert match
    name, number, storage = match.groups()
    return (
        file.parent if name == file.parent.name else file.parent / name,
        storage,
        int(number or 0),
    )
