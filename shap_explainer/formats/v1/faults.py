"""The models whose minutes release 0.1.0 got wrong, so that a mismatch can name its cause."""

from collections.abc import Sequence

from ...explainer import Explainer


def known_fault(explainer: Explainer, fields: Sequence[str]) -> str:
    return ""
