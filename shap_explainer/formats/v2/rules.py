"""Format 2 as `rules.Format` asks for it."""

from .answers import derived, known_fault, of_request
from .cards import model_id, spec_of_card, spec_of_file
from .fields import VERSION
from .screen import surely_derived

__all__ = [
    "VERSION",
    "derived",
    "known_fault",
    "model_id",
    "of_request",
    "spec_of_card",
    "spec_of_file",
    "surely_derived",
]
