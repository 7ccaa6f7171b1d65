"""Reads one file's changes of verdict and debriefs, and checks each by itself."""

from dataclasses import replace
from hashlib import sha256
from typing import Any

from ...errors import InputError
from ...formats.decoding import canonical_bytes
from ...formats.definitions import PROGRESS
from ..batches import Fault
from ..differences import mismatch
from ..expected.followed import debrief_faults, progress_faults
from ..findings import MISMATCHED
from ..followed import CheckedRecord, Followed
from ..remarks import Spot
from ..wear_store import LARGEST
from .debriefs import Recomputed, of_debrief
from .models import Models
from .progress import of_progress
from .wear import WearReader


class FollowedReader:
    def __init__(self, models: Models, wear: WearReader) -> None:
        self._models, self._wear = models, wear
        self._records: list[CheckedRecord] = []
        self.needs_others = False  # for a card or a wear message

    def add(self, kind: str, message: Any, spot: Spot) -> None:
        """Raises `InputError` for one that has no place in its run."""
        if not 0 < message.number < LARGEST:
            raise InputError(f"its number is {message.number}")
        record = Followed.of(kind, message)
        # A write can reach the disk after the node has given up on it.
        unrecorded = canonical_bytes(replace(message, recorded=False), kind, record.version)
        checked = CheckedRecord(record, spot, sha256(unrecorded).digest(), None)
        rests = message.rest if kind == PROGRESS else [message]
        model = record.version, rests[0].model_id if rests else ""
        try:
            if kind == PROGRESS:
                fault = self._of_progress(message, record)
            else:
                found, tolerance, most_cost = self._of_debrief(message)
                checked = checked._replace(tolerance=tolerance, most_cost=most_cost)
                fault = mismatch(found) if found else None
        except InputError as error:
            fault = self._models.fault(model, error)
        self.needs_others |= bool(fault and fault.outcome != MISMATCHED)
        self._records.append(checked._replace(fault=fault))

    def take_records(self) -> list[CheckedRecord]:
        records, self._records = self._records, []
        return records

    def _of_progress(self, progress: Any, record: Followed) -> Fault | None:
        if faults := [*progress_faults(progress)]:
            return mismatch(faults)
        explainer = self._models.explainer((record.version, progress.rest[0].model_id))
        if fault := self._wear.complete(progress.rest[0], record.version):
            return fault._replace(fields=tuple(f"rest.{field}" for field in fault.fields))
        found = of_progress(explainer, progress)
        return mismatch(found) if found else None

    def _of_debrief(self, debrief: Any) -> Recomputed:
        if faults := [*debrief_faults(debrief)]:
            return Recomputed(faults)
        explainer = self._models.explainer((debrief.format_version, debrief.model_id))
        return of_debrief(explainer, debrief)
