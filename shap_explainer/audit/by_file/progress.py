"""Checks one change of verdict: its rest as any route, and itself against that."""

from copy import copy
from typing import Any

from ...codes import Status
from ...explainer import Explainer
from ...formats.versions import FORMATS
from ..differences import ROUNDING, Difference, apart, differences_in
from ..expected.followed import expected_progress, expected_rest
from ..table import Table
from .answers import AnswerCheck


def of_progress(explainer: Explainer, progress: Any) -> list[Difference]:
    """For one in which `progress_faults` has found none."""
    (rest,), most = progress.rest, len(explainer.info.rules.adjustable) + 1
    if not rest.legs and rest.status != Status.REJECTED:
        return [("rest.legs", [], "those that are left")]
    if (count := max(len(progress.advice), len(rest.advice))) > most:
        return [("advice", f"{count:,} items", f"at most {most}")]
    # Its own advice may go further than that of its rest, and must be as sound.
    advised = copy(rest)
    advised.advice = rest.advice + progress.advice
    found = (
        AnswerCheck(FORMATS[progress.format_version], explainer, Table([advised]))
        .differences({})
        .get(0, [])
    )
    found += differences_in(rest, expected_rest(progress))
    if found:
        return [(f if f.startswith("advice") else f"rest.{f}", a, b) for f, a, b in found]
    exact, close = expected_progress(progress)
    found = differences_in(progress, exact)
    for field, value in close.items():
        found += apart(field, getattr(progress, field), value, ROUNDING * (1 + abs(value)))
    return found
