"""Checked answers of one run and model, as columns."""

import pickle
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ... import limits
from ...arrays import Array
from ...errors import InputError
from ...formats.versions import FORMATS
from ..checks.context import Context
from ..index import FIRST, Index, IndexEntry
from ..messages import Messages
from ..remarks import SEAL_STATES, Fault, node_of, robot_name
from .legs import Legs

BATTERY_STEPS = ("health", "charge", "reserve", "cut_out")
_MINUTES = ["predicted", "base", "required", "low", "high", "available", "safe", "needed", "margin"]
_FIGURES = [f"{which}_minutes" for which in _MINUTES] + ["distance_m", "charge", "health"]
_FIGURES += ["charge_at_end", "reach_m", "runs_out_leg", "runs_out_m", "cut_out"]
_TEXTS = ("mission_id", "summary", "reason", "method")


class Source(NamedTuple):
    topic: str
    version: int  # of the format
    run_id: str
    model_id: str
    robot: str

    @property
    def node(self) -> str:
        return node_of(self.topic)

    @property
    def name(self) -> str:
        return robot_name(self.robot, self.topic)


@dataclass
class Batch:
    source: Source
    file: int
    model: dict[str, Any] | None  # its description, if it loads
    faults: dict[int, Fault]  # by row; the others are verified
    seal: Array  # for each row, an index of `SEAL_STATES`
    is_first: Array  # false for a row whose number another has
    believed: Array  # the rows that may enter a figure
    numbers: dict[str, Array]  # by field, with NaN for what a format lacks
    # Only for a report or an export:
    texts: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)  # by feature, as "values" and "minutes"
    words: dict[str, dict[float, str]] = field(default_factory=dict)  # by feature and code
    legs: Legs | None = None

    def __len__(self) -> int:
        return len(self.seal)

    @property
    def span(self) -> tuple[str, int, int]:
        """Its run, and its lowest and highest sequence number."""
        sequences = self.numbers["sequence"]
        return self.source.run_id, int(sequences.min()), int(sequences.max())


class KeptBatches:
    """They wait in the index's file. Only what the audit itself has built is pickled."""

    def __init__(self, index: Index) -> None:
        self._index, self.count = index, 0
        # The features of the answers that are believed, each with the words of its codes.
        self.features: dict[str, dict[float, str]] = defaultdict(dict)
        index.database.execute("CREATE TABLE batches(number INTEGER PRIMARY KEY, batch)")

    def __getitem__(self, number: int) -> Batch:
        query = "SELECT batch FROM batches WHERE number = ?"
        return pickle.loads(self._index.database.execute(query, (number,)).fetchall()[0][0])

    def __iter__(self) -> Iterator[Batch]:
        return map(self.__getitem__, range(self.count))

    def add(self, batch: Batch) -> None:
        row = self.count, pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)
        self._index.database.execute("INSERT INTO batches VALUES (?, ?)", row)
        self.count += 1
        for name in batch.units if len(batch.believed) else ():
            self.features[name] |= batch.words.get(name, {})


def batch_of(
    context: Context,
    source: Source,
    entries: Sequence[IndexEntry],
    answers: Messages,
    faults: dict[int, Fault],
) -> Batch:
    seconds, nanoseconds = (
        answers.numbers(f"header.stamp.{n}", np.int64) for n in ("sec", "nanosec")
    )
    numbers = {field: answers.numbers(field).astype(np.uint8) for field in ("status", "verdict")}
    numbers["sequence"] = answers.numbers("sequence", np.uint64)
    numbers["milliseconds"] = seconds * 1000 + nanoseconds // 10**6
    batch = Batch(
        source,
        entries[0].file,
        context.models.description((source.version, source.model_id)),
        faults,
        np.array([SEAL_STATES.index(entry.seal) for entry in entries], np.uint8),
        np.array([entry.standing == FIRST for entry in entries]),
        np.flatnonzero([*map(context.is_believed, entries)]),
        numbers,
    )
    if context.is_detailed:
        _add_detail(batch, answers, context)
    return batch


def _add_detail(batch: Batch, answers: Messages, context: Context) -> None:
    source, numbers, items = batch.source, batch.numbers, answers.items("contributions")
    units = dict(zip(items.values("name"), items.values("unit")))
    names = sorted(name for name in units if len(name) <= limits.NAME_LENGTH)
    del names[limits.FEATURES + 2 :]  # beside them, a route's waiting and unplanned stops
    batch.units = {name: units[name] for name in names}
    recorded, absent = FORMATS[source.version].answer_fields, np.full(len(answers), np.nan)
    numbers |= {name: answers.numbers(name) if name in recorded else absent for name in _FIGURES}
    numbers["values"], numbers["minutes"] = (items.spread(names, n) for n in ("value", "minutes"))
    for part in ("value", "minutes"):
        numbers[f"battery {part}"] = answers.items("battery").spread(BATTERY_STEPS, part)
    batch.texts = {name: answers.values(name) for name in _TEXTS}
    batch.texts["advice"] = [
        ", or ".join(each.text for each in advice[: limits.FEATURES])
        for advice in answers.values("advice")
    ]
    batch.words = _words(answers, batch.faults)
    if answers.items("legs"):
        batch.legs = Legs.of(answers, names)
        # An answer has no word for a category that only some of its legs have.
        with suppress(InputError):
            spec = context.models.explainer((source.version, source.model_id)).spec
            for feature in spec.categorical.values():
                own = {float(code): word for code, word in enumerate(feature.categories)}
                batch.words[feature.name] = batch.words.get(feature.name, {}) | own


def _words(answers: Messages, faults: dict[int, Fault]) -> dict[str, dict[float, str]]:
    """A sound answer's word is the model's, so it has the last say."""
    found: dict[str, dict[float, str]] = {}
    rows = [*zip(answers.values("contributions"), answers.values("words"))]
    for items, words in rows + [row for n, row in enumerate(rows) if faults and n not in faults]:
        for item, word in zip(items, words):
            if word:
                found.setdefault(item.name, {})[item.value] = word
    return found
