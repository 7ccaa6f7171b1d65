"""Format 1, as release 0.1.0 wrote it.

Its rules are frozen copies. They must not follow today's code, even where the two agree.
"""

from .answers import derived, of_request, surely_derived
from .cards import model_id, spec_of_card, spec_of_file
from .faults import known_fault

VERSION = 1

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
