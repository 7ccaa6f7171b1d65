"""A robot's ordinary bags as samples, with a row for each odometry message that is kept."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..bags.reader import find_bag_files
from ..errors import InputError, printable
from ..sensors.imu import slope_of
from ..sensors.odometry import Motion
from ..sensors.series import latest
from ..spec.features import Feature
from .bag_parts import BAG_SUFFIXES, BATTERY, IMU, ODOMETRY, TEMPERATURE, BagPart, BagParts
from .drift import remove_drift
from .plans import Recorded
from .replay import planned_columns
from .samples import METERS, Samples
from .topics import ROLES, choose_requests, choose_topics, namespace_of, overlooked

_LONGEST_STEP = 5.0  # [s] a longer one is a gap


def read_bags(
    paths: Sequence[Path],
    features: Sequence[Feature],
    chosen: Collection[str] = (),
    progress: Callable[[int], object] = lambda _: None,
) -> list[Samples]:
    """A log for each bag with odometry. The first has the notes and counts for all of them.

    `chosen` names topics and packs. `progress` gets the bytes read since its last call.
    """
    files, skipped = find_bag_files(paths, BAG_SUFFIXES)
    unread = [printable(f"{path} is not read: {why}.") for path, why in skipped.items()]
    if not files:
        where = printable(", ".join(map(str, paths)), 500)
        fix = "name an .mcap, .db3 or .bag file, or each table by itself."
        raise InputError(" ".join([f"{where} holds no bag; {fix}", *unread]))
    bags = BagParts(features, chosen)
    with np.errstate(all="ignore"):  # a damaged message may hold any number
        bags.read(files, progress)
        matching = _Matching(bags, chosen)
        logs = matching.logs()
        notes = [*matching.notes, *_remove_mean_climb(logs), *unread, *bags.notes]
    logs[0].notes, logs[0].left_out = [*dict.fromkeys(notes)], +bags.left_out
    return logs


class _Matching:
    """Puts the chosen topics' values beside the odometry's."""

    def __init__(self, bags: BagParts, chosen: Collection[str]) -> None:
        self._bags, remarks = bags, list[str]()
        self._taken = taken = choose_topics(bags, chosen, remarks)
        self._requests = choose_requests(bags, chosen, taken[BATTERY] + taken[ODOMETRY], remarks)
        roles = {ROLES[kind]: names for kind, names in taken.items()} | {"requests": self._requests}
        listed = [f"{role} {' and '.join(names)}" for role, names in roles.items() if names]
        self.notes = [printable(f"Topics taken: {', '.join(listed)}."), *remarks]
        self.notes += overlooked(bags, [*chain(*roles.values())])
        # Bags with odometry never lend their topics, since simulated clocks all start alike.
        self._beside = [each for each in bags.all if not self._own(each, ODOMETRY)]

    def logs(self) -> list[Samples]:
        logs: dict[bytes, Samples] = {}
        with_heights: list[tuple[Samples, Array]] = []
        for part in self._bags.all:
            self._bags.left_out["battery messages of zeros"] += sum(
                battery.zeros for battery in self._own(part, BATTERY)
            )
            for odometry in self._own(part, ODOMETRY):
                log = self._samples(part, odometry, motion := odometry.motion())
                if not log.columns.keys() & METERS:
                    self.notes.append(f"{part.name} has odometry with no battery reading.")
                elif logs.setdefault(_digest(log), log) is not log:
                    self.notes.append(f"{part.name} repeats another bag, and is left out.")
                elif "elevation" in log.columns:
                    with_heights.append((log, motion.place))
        if not logs:
            raise InputError("the battery and the odometry share no time; record them in one bag")
        self.notes += remove_drift(with_heights)
        return [*logs.values()]

    def _samples(self, part: BagPart, odometry: Any, motion: Motion) -> Samples:
        features = self._bags.plans.features
        self.notes += motion.notes
        batteries = [each.series for each in self._topics(part, BATTERY)]
        columns = {"speed": motion.speed} | latest(batteries, motion.log_time)
        if "current" in columns and "charge" not in columns:
            self.notes.append("The battery's percentage is unknown or no share of a charge.")

        imus = self._topics(part, IMU)
        axes = self._bags.mounts.axes(odometry.frame, imus[0].frame) if imus else None
        if (slope := slope_of(imus, motion, axes, self.notes)) is not None:
            columns["slope"] = slope
        elif motion.elevation is not None:
            columns["elevation"] = motion.elevation
            self.notes.append("The slope is from the odometry's z.")

        columns |= planned_columns(self._bags.plans, self._recorded(part), motion)

        unit = next((each.unit for each in features if each.name == "temperature"), "")
        thermometers = [each.series(unit) for each in self._topics(part, TEMPERATURE)]
        for name, measured in latest(thermometers, motion.log_time).items():
            columns[name] = np.where(np.isnan(measured), columns.get(name, np.nan), measured)
        return Samples(motion.time, columns)

    def _recorded(self, part: BagPart) -> list[Recorded]:
        """The chosen requests, and the debriefs of the same robot."""
        spaces, found = {*map(namespace_of, self._requests)}, []
        for each in (part, *self._beside):
            found += [each.plans.get(topic, []) for topic in self._requests]
            found += [ends for topic, ends in each.ends.items() if namespace_of(topic) in spaces]
        return [sample for samples in found for sample in samples]

    def _topics(self, part: BagPart, kind: str) -> list[Any]:
        """The part's own topics of this type, or else those that were recorded beside it."""
        return self._own(part, kind) or [
            topic for other in self._beside for topic in self._own(other, kind)
        ]

    def _own(self, part: BagPart, kind: str) -> list[Any]:
        keys = [(topic, kind) for topic in self._taken[kind]]
        return [part.topics[key] for key in keys if key in part.topics]


def _digest(log: Samples) -> bytes:
    digest = hashlib.sha256(log.time.data)
    for column in log.columns.values():
        digest.update(column.data)
    return digest.digest()


def _remove_mean_climb(logs: Sequence[Samples]) -> list[str]:
    """A sensor that is tilted up would show a robot that climbs for free. Returns the notes."""
    sloped = [log for log in logs if "slope" in log.columns]
    rise = run = 0.0
    for log in sloped:
        seconds, slope = np.diff(log.time, prepend=np.nan), log.columns["slope"]
        metres = abs(log.columns["speed"]) * seconds
        counts = (metres > 0) & (seconds <= _LONGEST_STEP) & ~np.isnan(slope)
        if counts.any():
            # One stray speed must not outweigh the rest.
            metres = np.minimum(metres[counts], 10 * np.median(metres[counts]))
            rise, run = rise + metres @ slope[counts], run + metres.sum()
    if rise <= 0:
        return []
    for log in sloped:
        log.columns["slope"] -= rise / run
    note = (
        f"The mean slope of {rise / run:.2f}% is subtracted, as the IMU may be mounted at a tilt."
    )
    return [note] if rise / run >= 0.005 else []
