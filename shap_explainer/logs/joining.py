"""Joins tables that each hold some of a log's columns, by their time."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations, takewhile
from operator import eq
from pathlib import Path

import numpy as np

from ..errors import InputError, quoted
from ..sensors.series import Series, latest
from .samples import Samples

_JITTER_SECONDS = 1.0  # by which a time may go back, or one file may reach into the next


def joined(files: Mapping[Path, Samples]) -> dict[Path, Samples]:
    """The files that have a speed, each with the latest values of those that have none."""
    logs = {path: each for path, each in files.items() if "speed" in each.columns}
    spans = {path: (each.time.min(), each.time.max()) for path, each in files.items()}

    def overlap(first: Path, second: Path) -> bool:
        starts, ends = zip(spans[first], spans[second])
        return bool(min(ends) - max(starts) > _JITTER_SECONDS)

    beside: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in [path for path in files if path not in logs]:
        # Clocks that count from the start of each log overlap, so the files' names decide.
        likeness = {log: _likeness(log, path) for log in logs if overlap(log, path)}
        if not likeness:
            raise InputError(
                f"{path}: it has no speed, and shares no time with a file that has; give all the "
                "files one clock and unit of time, or name its speed with --column speed=HEADING"
            )
        taken: list[Path] = []
        for log in sorted(likeness, key=likeness.__getitem__, reverse=True):
            if (rival := next((each for each in taken if overlap(each, log)), None)) is None:
                taken.append(log)
                beside[log].append(path)
            elif likeness[rival] == likeness[log]:
                raise _ambiguity(rival, log, "speed")

    for log, others in beside.items():
        for path in (log, *others):
            if np.diff(files[path].time).min() < -_JITTER_SECONDS:
                raise InputError(
                    f"{path}: its time goes back, so it cannot be joined to another file; "
                    "sort it by time, or split it where its clock starts again"
                )
        for first, second in combinations([log, *others], 2):
            shared = files[first].columns.keys() & files[second].columns.keys()
            if shared and overlap(first, second):
                raise _ambiguity(first, second, min(shared))
        series = [Series(files[path].time, files[path].columns) for path in others]
        logs[log].columns |= latest(series, logs[log].time)
        named = [files[path] for path in others if logs[log].trips is None]
        trips = [Series(each.time, {"": each.trips}) for each in named if each.trips is not None]
        for numbers in latest(trips, logs[log].time).values():
            logs[log].trips = np.nan_to_num(numbers, nan=-1)
    return logs


def _likeness(*paths: Path) -> list[int]:
    """How many words the paths share at their start, and how many at their end."""
    words = [re.findall(r"\d+|[^\W\d_]+", str(path.absolute())) for path in paths]
    alike = (map(eq, *(each[::way] for each in words)) for way in (1, -1))
    return [sum(takewhile(bool, each)) for each in alike]


def _ambiguity(first: Path, second: Path, name: str) -> InputError:
    return InputError(
        f"{first} and {second} both have a column {quoted(name)} for the same time; leave one "
        f"out, or choose with --column {name}=FILE/HEADING, where FILE has no folder or suffix"
    )
