"""What an audit keeps of the answers that it has read: batches of one run and model, as columns."""

import dataclasses
import marshal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from .. import limits
from ..arrays import Array
from ..errors import printable
from ..formats.versions import FORMATS
from .legs import LEG_FIGURES, Legs
from .remarks import RecordId
from .scratch import Stored
from .table import Table

ID_LENGTH = 64  # the node's run and model ids are shorter, and a bag's may be of any length
BATTERY_STEPS = ("health", "charge", "reserve")
_WHOLE = ("sequence", "wear_number")
_CODES = ("status", "verdict")
_CHECKED_LATER = ["health", "predicted_minutes", "margin_minutes", "available_minutes"]
_CHECKED_LATER += ["needed_minutes"]
_ONLY_SHOWN = ["base_minutes", "required_minutes", "low_minutes", "high_minutes", "distance_m"]
_ONLY_SHOWN += ["charge", "safe_minutes", "charge_at_end", "reach_m", "runs_out_leg", "runs_out_m"]
_TEXTS = ("mission_id", "summary", "reason", "method")
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_of_a_leg = attrgetter("name", "required_minutes", *LEG_FIGURES)
_of_a_contribution = attrgetter("name", "value", "unit", "minutes")


def run_key(run_id: str) -> str:
    return run_id[:ID_LENGTH]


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
    def name(self) -> str:
        """What people know the robot by."""
        return printable(self.robot or self.node, 200)


class Fault(NamedTuple):
    outcome: str
    detail: str
    fields: tuple[str, ...] = ()
    lacking: RecordId | None = None  # what it cannot be verified without
    cause: str = ""  # that is known, and that other records may share


@dataclass
class Batch:
    file: Path
    source: Source
    numbers: dict[str, Array]  # by field, with NaN for what a format lacks
    texts: dict[str, list[str]]
    units: dict[str, str]  # by feature, in the order of the rows of "values" and "minutes"
    words: dict[str, dict[float, str]]  # by feature, the words of the codes that occur
    faults: dict[int, Fault]  # by row
    legs: Legs | None = None  # with detail, if any answer has some

    def __len__(self) -> int:
        return len(self.texts["mission_id"])

    def summaries(self) -> list[tuple[Any, ...]]:
        """For each row, what a Wear message copies of that answer."""
        columns = [self.numbers[name].tolist() for name in (*_CODES, *_CHECKED_LATER)]
        columns += [[self.source.model_id] * len(self), self.texts["mission_id"]]
        missions = [
            {name: value for name, value in zip(self.units, row) if value == value}
            for row in self.numbers["values"].T.tolist()
        ]
        return [*zip(*columns, missions)]


@dataclass(eq=False)
class StoredBatch:
    """A batch on the disk, and what the checks across files have found of each of its rows."""

    stored: Stored[Batch]
    source: Source
    features: dict[str, dict[float, str]]  # each with the words of its codes, if it has any
    first: int  # of its sequence numbers
    last: int
    occurrence: Array = dataclasses.field(default_factory=lambda: np.empty(0, np.uint8))
    seal: Array = dataclasses.field(
        default_factory=lambda: np.empty(0, np.uint8)
    )  # of `SEAL_STATES`
    needs_seals: bool = False  # only its sealed rows may enter a figure

    @classmethod
    def of(cls, batch: Batch, scratch: Path) -> "StoredBatch":
        features = {name: batch.words.get(name, {}) for name in batch.units}
        span = int(batch.numbers["sequence"].min()), int(batch.numbers["sequence"].max())
        return cls(Stored(scratch, batch), batch.source, features, *span)


def batch_of(
    file: Path,
    source: Source,
    answers: Table,
    faults: dict[int, Fault],
    is_detailed: bool,
    categories: Mapping[str, Sequence[str]],
) -> Batch:
    """Without detail it has only what the audit itself still needs."""
    items = answers.items("contributions")
    labels = dict(zip(items.values("name"), items.values("unit")))
    names = sorted(name for name in labels if len(name) <= limits.NAME_LENGTH)
    del names[limits.FEATURES + 1 :]  # the one more is a route's waiting
    numbers = {field: answers.numbers(field, np.uint64) for field in _WHOLE}
    numbers |= {field: answers.numbers(field).astype(np.uint8) for field in _CODES}
    numbers |= {field: answers.numbers(field) for field in _CHECKED_LATER}
    numbers["values"] = items.spread(names, "value")
    stamp = [answers.numbers(f"header.stamp.{part}", np.int64) for part in ("sec", "nanosec")]
    numbers["milliseconds"] = stamp[0] * 1000 + stamp[1] // 10**6
    numbers["fingerprint"] = _fingerprints(answers, stamp)
    texts = {field: answers.values(field) for field in (_TEXTS if is_detailed else _TEXTS[:1])}
    if is_detailed:
        numbers |= {field: answers.numbers(field) for field in _ONLY_SHOWN}
        numbers["minutes"] = items.spread(names, "minutes")
        for part in ("value", "minutes"):
            numbers[f"battery {part}"] = answers.items("battery").spread(BATTERY_STEPS, part)
        texts["advice"] = [
            ", or ".join(each.text for each in advice[: limits.FEATURES])
            for advice in answers.values("advice")
        ]
    for field in {*_CHECKED_LATER, *_ONLY_SHOWN} - FORMATS[source.version].answer_fields:
        numbers[field] = np.full(len(answers), np.nan)
    words = _words(answers, faults) if is_detailed else {}
    for name, own in categories.items() if is_detailed and answers.items("legs") else ():
        # An answer has no word for a category that only some of its legs have.
        words[name] = words.get(name, {}) | {float(code): word for code, word in enumerate(own)}
    legs = Legs.of(answers, names) if is_detailed and answers.items("legs") else None
    units = {name: labels[name] for name in names}
    return Batch(file, source, numbers, texts, units, words, faults, legs)


def _words(answers: Table, faults: dict[int, Fault]) -> dict[str, dict[float, str]]:
    """A sound answer's word is the model's, so it has the last say."""
    found: dict[str, dict[float, str]] = {}
    rows = [*zip(answers.values("contributions"), answers.values("words"))]
    for items, words in rows + [row for n, row in enumerate(rows) if faults and n not in faults]:
        for item, word in zip(items, words):
            if word:
                found.setdefault(item.name, {})[item.value] = word
    return found


def _fingerprints(answers: Table, stamp: list[Array]) -> Array:
    """A hash of each answer's fields, to find copies. Their bytes may differ in the padding.

    `recorded` is left out: a write can reach the disk after the node has given up on it.
    """
    columns = [*stamp]
    for texts in map(answers.values, (*_TEXTS, "model_id")):
        columns.append(np.fromiter(map(crc32, map(str.encode, texts)), np.uint64))
    columns += [answers.numbers(field) for field in (*_CODES, *_CHECKED_LATER, *_ONLY_SHOWN)]
    columns.append(answers.numbers("wear_number", np.uint64))
    for field, part in (
        ("contributions", "value"),
        ("contributions", "minutes"),
        ("interactions", "minutes"),
        ("advice", "value"),
        ("advice", "bound"),
    ):
        items, sums = answers.items(field), np.zeros(len(answers) + 1, np.uint64)
        running = np.append(np.uint64(0), items.numbers(part).view(np.uint64).cumsum())
        sums[1:] = running[items.counts.cumsum()]
        columns.append(np.diff(sums))
    mixed = np.zeros(len(answers), np.uint64)
    if answers.items("legs"):
        mixed = np.fromiter(map(_hash_of_legs, answers.values("legs")), np.uint64)
    for column in columns:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ column.view(np.uint64)) * _MIXER
    return mixed


def _hash_of_legs(legs: Sequence[Any]) -> int:
    """0 for none."""
    fields = [
        (
            *_of_a_leg(leg),
            [*map(_of_a_contribution, leg.contributions)],
            leg.stretch_m.tobytes(),
            leg.stretch_slopes.tobytes(),
        )
        for leg in legs
    ]
    # Later versions of marshal write equal values differently if they are one object.
    return int.from_bytes(sha256(marshal.dumps(fields, 2)).digest()[:8], "little") if legs else 0
