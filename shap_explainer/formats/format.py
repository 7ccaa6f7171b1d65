"""What sets one stored format apart from today's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ..rules.requests import NOT_GIVEN
from ..spec.model import ModelSpec, model_id
from .definitions import EXPLANATION, TYPES, VERSION, Fields, definition


@dataclass(frozen=True)
class Format:
    """The defaults are those of a format that differs in nothing but its messages."""

    version: int
    # Gives a decoded record of the given type the inputs that the next format added.
    upgrade: Callable[[str, Any], None] = lambda kind, record: None
    # Leaves out of a model what the format's release did not know of.
    known_part: Callable[[ModelSpec], ModelSpec] = lambda spec: spec
    model_id: Callable[[ModelSpec], str] = model_id
    # Why the release got this model's minutes wrong, if it did.
    known_fault: Callable[[ModelSpec], str] = lambda spec: ""
    # The fields of this answer that the release filled otherwise than today's rules do.
    unlike_today: Callable[[Any, ModelSpec], Fields] = lambda answer, spec: {}
    no_charge: float = NOT_GIVEN  # in a request
    answers_hold_estimates: bool = True  # else the wear message that they name has a part

    @cached_property
    def typestore(self) -> Any:
        folder, store = Path(__file__).parent / f"v{self.version}/msg", get_typestore(Stores.EMPTY)
        for kind in TYPES:
            if (folder / f"{kind.rpartition('/')[2]}.msg").exists():
                store.register(get_types_from_msg(definition(kind, folder), kind))
        return store

    @cached_property
    def answer_fields(self) -> frozenset[str]:
        _constants, fields = self.typestore.fielddefs[EXPLANATION]
        return frozenset(name for name, _ in fields)

    def as_recorded(self, expected: Fields, answer: Any, spec: ModelSpec) -> Fields:
        """Of the fields that the rules give for an answer, those that this format has."""
        if self.version == VERSION:
            return expected
        fields = expected | self.unlike_today(answer, spec)
        return {name: value for name, value in fields.items() if name in self.answer_fields}
