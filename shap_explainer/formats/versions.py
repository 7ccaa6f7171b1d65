"""The stored versions, and the messages that each has."""

from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .definitions import CARD, EXPLANATION, MESSAGES, REQUEST, SEAL, WEAR


class Layout(NamedTuple):
    types: tuple[str, ...]  # of the messages that its bags hold
    folder: Path  # of its .msg files


_LAYOUTS = {
    1: Layout((REQUEST, EXPLANATION, CARD), Path(__file__).parent / "v1/msg"),
    2: Layout((REQUEST, EXPLANATION, CARD, WEAR, SEAL), MESSAGES),
}
NEWEST = max(_LAYOUTS)


class NewerFormatError(InputError):
    def __init__(self, version: int) -> None:
        super().__init__(
            f"it is in format {version}, and this version reads up to format {NEWEST}; "
            "upgrade shap_explainer"
        )


def layout_of(version: int) -> Layout:
    if version > NEWEST:
        raise NewerFormatError(version)
    if version not in _LAYOUTS:
        raise InputError(f"it claims format {version}, and there is none")
    return _LAYOUTS[version]
