"""Every stored format by its number. Each is a module with the names that the newest exports."""

from typing import Any

from ..errors import InputError
from . import v1, v2, v3

FORMATS: dict[int, Any] = {module.VERSION: module for module in (v1, v2, v3)}
NEWEST = max(FORMATS)


class NewerFormatError(InputError):
    def __init__(self, version: int) -> None:
        super().__init__(
            f"it is in format {version}, and this version reads up to format {NEWEST}; "
            "upgrade shap_explainer"
        )


def format_numbered(version: int) -> Any:
    if version > NEWEST:
        raise NewerFormatError(version)
    if version not in FORMATS:
        raise InputError(f"it claims format {version}, and there is none")
    return FORMATS[version]
