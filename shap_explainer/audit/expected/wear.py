"""What any Wear message must hold. Only a seal vouches for its estimates."""

from collections.abc import Iterator
from typing import Any

from ...codes import Event, Match, OutcomeStatus
from ..differences import Difference

_CODES = {"event": max(Event), "lesson": max(OutcomeStatus), "match": max(Match)}


def wear_faults(wear: Any) -> Iterator[Difference]:
    for field, highest in _CODES.items():
        if (code := getattr(wear, field)) > highest:
            yield field, code, f"one of {field.upper()}_*"
    if not 0 < wear.health <= 1:
        yield "health", wear.health, "a share above 0 and at most 1"
