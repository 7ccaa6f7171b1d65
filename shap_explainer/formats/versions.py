"""Every stored format by its number."""

from ..errors import InputError
from . import v1, v2, v3, v4
from .definitions import VERSION

FORMATS = {each.version: each for each in (v1.FORMAT, v2.FORMAT, v3.FORMAT, v4.FORMAT)}


class NewerFormatError(InputError):
    def __init__(self, version: int) -> None:
        super().__init__(
            f"it is in format {version}, and this version reads up to format {VERSION}; "
            "upgrade shap_explainer"
        )
