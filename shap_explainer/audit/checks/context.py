"""What a check may consult: the models, and the other records."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..differences import Difference, unequal
from ..index import Entry, Index
from ..remarks import ANSWER, SEALED, WEAR_MESSAGE, RecordId
from .models import Models


@dataclass(frozen=True)
class Context:
    index: Index
    models: Models
    has_trust: bool
    is_detailed: bool  # for a report or an export

    def wear(self, run_id: str, number: int) -> Any | None:
        entry = self.index.find(run_id, WEAR_MESSAGE, number)
        return self.index.message(entry) if entry else None

    def answer_of(self, entry: Entry) -> Any | None:
        """The answer that a record names. A trusted one comes before any other."""
        answer = self.index.find(entry.answer_run_id, ANSWER, entry.answer_sequence)
        return self.index.message(answer) if answer else None

    def is_believed(self, entry: Entry) -> bool:
        """Whether it may enter a figure."""
        return entry.seal == SEALED or not self.has_trust


def of_named_answer(context: Context, entry: Entry) -> Iterator[Difference]:
    """What any record must share with the answer that it names."""
    if answer := context.index.find(entry.answer_run_id, ANSWER, entry.answer_sequence):
        if context.has_trust and answer.seal == SEALED and answer.robot != entry.robot:
            yield "answer", f"one of {answer.robot}", "one of the same robot"
        yield from unequal([("mission_id", entry.mission_id, answer.mission_id)])


def named_records(entry: Entry) -> tuple[RecordId, RecordId]:
    """The answer and the wear message that it names, either of which could explain a difference."""
    answer = RecordId(ANSWER, entry.answer_run_id, entry.answer_sequence)
    return answer, RecordId(WEAR_MESSAGE, entry.run_id, entry.wear_number)
