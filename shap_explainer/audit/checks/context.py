"""What a check may consult: the models, and the other records."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..differences import Difference, unequal
from ..index import Index, IndexEntry
from ..remarks import ANSWER, SEALED, WEAR_MESSAGE, RecordId
from .models import Models


@dataclass(frozen=True)
class Context:
    index: Index
    models: Models
    has_trust: bool
    is_detailed: bool  # for a report or an export
    # While one chunk is checked, the messages that have been decoded for it.
    at_hand: dict[RecordId, Any] = field(default_factory=dict)

    def find(self, record: RecordId) -> Any | None:
        """The message with that number. A sealed one comes before any other."""
        if record not in self.at_hand:
            entry = self.index.find(record.owner, record.series, record.number)
            self.at_hand[record] = self.index.message(entry) if entry else None
        return self.at_hand[record]

    def is_believed(self, entry: IndexEntry) -> bool:
        """Whether it may enter a figure."""
        return entry.seal == SEALED or not self.has_trust


def named_answer(entry: IndexEntry) -> RecordId:
    return RecordId(ANSWER, entry.answer_run_id, entry.answer_sequence)


def named_wear(entry: IndexEntry) -> RecordId:
    return RecordId(WEAR_MESSAGE, entry.run_id, entry.wear_number)


def of_named_answer(context: Context, entry: IndexEntry) -> Iterator[Difference]:
    """What any record must share with the answer that it names."""
    if not (answer := context.find(named_answer(entry))):
        return
    yield from unequal([("mission_id", entry.mission_id, answer.mission_id)])
    if context.has_trust and answer.robot != entry.robot:
        other = context.index.find(entry.answer_run_id, ANSWER, entry.answer_sequence)
        if other and other.seal == SEALED:
            yield "answer", f"one of {answer.robot}", "one of the same robot"
