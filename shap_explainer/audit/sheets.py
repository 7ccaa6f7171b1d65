"""Some answers of one run and model in one file, as columns."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from .. import limits
from ..arrays import Array
from ..errors import printable
from ..formats.batch import Batch, Items
from ..formats.versions import NEWEST

BATTERY_STEPS = ("health", "charge", "reserve")
_WHOLE = ("sequence", "wear_number")
_CODES = ("status", "verdict")
_CHECKED_LATER = ["health", "predicted_minutes", "margin_minutes", "available_minutes"]
_CHECKED_LATER += ["needed_minutes"]
_ONLY_SHOWN = ["base_minutes", "required_minutes", "low_minutes", "high_minutes", "distance_m"]
_ONLY_SHOWN += ["charge", "safe_minutes"]
_TEXTS = ("mission_id", "summary", "reason", "method")
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Source(NamedTuple):
    topic: str
    version: int  # of the format
    run_id: str
    model_id: str
    robot: str = ""  # format 1 has none

    @property
    def node(self) -> str:
        return self.topic.rpartition("/")[0] or self.topic

    @property
    def is_newer(self) -> bool:
        return self.version > NEWEST

    @property
    def name(self) -> str:
        """What people know the robot by."""
        return printable(self.robot or self.node, 200)


class Fault(NamedTuple):
    outcome: str
    detail: str
    fields: tuple[str, ...] = ()


@dataclass
class Sheet:
    file: Path
    source: Source
    numbers: dict[str, Array]  # by field, with NaN for what a format lacks
    texts: dict[str, list[str]]
    units: dict[str, str]  # by feature, in the order of the rows of "values" and "minutes"
    words: dict[str, dict[float, str]]  # by feature, the words of the codes that occur
    faults: dict[int, Fault]  # by row

    def __len__(self) -> int:
        return len(self.texts["mission_id"])


def sheet_of(
    file: Path, source: Source, answers: Batch, faults: dict[int, Fault], is_detailed: bool
) -> Sheet:
    """Without detail it has only what the audit itself still needs."""
    items = answers.items("contributions")
    (names, name_of), (units, unit_of) = items.coded("name"), items.coded("unit")
    firsts = np.unique(name_of, return_index=True)[1]
    labels = {name: units[unit] for name, unit in zip(names, unit_of[firsts].tolist())}
    names = sorted(name for name in labels if len(name) <= limits.NAME_LENGTH)[: limits.FEATURES]
    numbers = {field: answers.numbers(field, np.uint64) for field in _WHOLE}
    numbers |= {field: answers.numbers(field).astype(np.uint8) for field in _CODES}
    numbers |= {field: answers.numbers(field) for field in _CHECKED_LATER}
    numbers["values"] = items.spread(names, "value")
    stamp = [answers.numbers(part, np.int64) for part in ("sec", "nanosec")]
    numbers["milliseconds"] = stamp[0] * 1000 + stamp[1] // 10**6
    numbers["fingerprint"] = _fingerprints(answers, stamp)
    texts = {field: answers.values(field) for field in (_TEXTS if is_detailed else _TEXTS[:1])}
    if is_detailed:
        numbers |= {field: answers.numbers(field) for field in _ONLY_SHOWN}
        numbers["minutes"] = items.spread(names, "minutes")
        for part in ("value", "minutes"):
            numbers[f"battery {part}"] = answers.items("battery").spread(BATTERY_STEPS, part)
        texts["advice"] = _advice(answers.items("advice"))
    words = _words(answers) if is_detailed else {}
    return Sheet(
        file, source, numbers, texts, {name: labels[name] for name in names}, words, faults
    )


def _words(answers: Batch) -> dict[str, dict[float, str]]:
    found: dict[str, dict[float, str]] = {}
    if any(answers.coded("words")[0]):
        items = answers.items("contributions")
        pairs = zip(items.values("name"), items.numbers("value").tolist())
        for count, words in zip(items.counts.tolist(), answers.values("words")):
            for (name, code), word in zip([*islice(pairs, count)], words):
                if word:
                    found.setdefault(name, {})[code] = word
    return found


def _advice(items: Items) -> list[str]:
    texts = [""] * len(items.counts)
    ends, said = items.counts.cumsum().tolist(), items.values("text")
    for row in np.flatnonzero(items.counts).tolist():
        texts[row] = ", or ".join(said[ends[row - 1] if row else 0 : ends[row]][: limits.FEATURES])
    return texts


def _fingerprints(answers: Batch, stamp: list[Array]) -> Array:
    """Tells copies from other records. It is of the fields, as padding differs between writers.

    `recorded` is left out: a write can reach the disk after the node has given up on it.
    """
    columns = [*stamp]
    for distinct, codes in map(answers.coded, (*_TEXTS, "model_id")):
        columns.append(np.fromiter(map(crc32, map(str.encode, distinct)), np.uint64)[codes])
    columns += [answers.numbers(field) for field in (*_CODES, *_CHECKED_LATER, *_ONLY_SHOWN)]
    columns.append(answers.numbers("wear_number", np.uint64))
    for field, part in (
        ("contributions", "value"),
        ("contributions", "minutes"),
        ("advice", "value"),
    ):
        items, sums = answers.items(field), np.zeros(len(answers) + 1, np.uint64)
        running = np.append(np.uint64(0), items.numbers(part).view(np.uint64).cumsum())
        sums[1:] = running[items.counts.cumsum()]
        columns.append(np.diff(sums))
    mixed = np.zeros(len(answers), np.uint64)
    for column in columns:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ column.view(np.uint64)) * _MIXER
    return mixed
