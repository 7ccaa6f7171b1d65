"""The models whose minutes release 0.2.0 got wrong, so that a mismatch can name its cause."""

from typing import Any

_FAULTS = {
    "number_codes": "fed categories that are numbers by their place in the list",
    "word_codes": "fed words by their place in the list, where training had sorted them",
}


def known_fault(spec: Any) -> str:
    """That release knew neither option. The audit sets one where training is known to need it."""
    faults = [fault for key, fault in _FAULTS.items() if key in spec.options]
    return f"release 0.2.0 {', and '.join(faults)}" if faults else ""
