"""What the audit asks of each stored version."""

from collections.abc import Sequence
from typing import Any, Protocol

from ..answers.spec import ModelSpec
from ..arrays import Array
from ..explainer import Explainer
from ..files.model_file import ModelFile
from ..planning.wear import Wear
from . import v1
from .batch import Batch
from .v2 import rules as format_2
from .versions import layout_of


class Format(Protocol):
    """A module with these names. Messages are as `decoding.decode` gives them."""

    VERSION: int

    def model_id(self, spec: ModelSpec, /) -> str: ...

    def spec_of_card(self, card: Any, /) -> ModelSpec: ...

    def spec_of_file(self, file: ModelFile, today: ModelSpec, /) -> ModelSpec:
        """A model file with the defaults of this version. `today` has those of this release."""

    def derived(self, explainer: Explainer, answer: Any, wear: Wear, /) -> dict[str, object]:
        """The fields that follow from an answer's own inputs and minutes, and from the wear.

        A list of messages is given as dicts of the fields to check.
        """

    def surely_derived(
        self, explainer: Explainer, answers: Batch, wear: Sequence[Wear], /
    ) -> Array:
        """A quick way past `derived`: flags for answers whose fields are as it gives them."""

    def of_request(self, explainer: Explainer, request: Any, answer: Any, /) -> dict[str, object]:
        """What a request decides in its answer, beyond the fields that all versions copy."""

    def known_fault(self, explainer: Explainer, fields: Sequence[str], /) -> str:
        """Why a release that wrote this version got these fields wrong, if it is known to."""


FORMATS: dict[int, Format] = {1: v1, 2: format_2}


def format_numbered(version: int) -> Format:
    layout_of(version)
    return FORMATS[version]
