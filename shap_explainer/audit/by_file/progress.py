"""Checks one change of verdict: its rest as any route, and itself against that."""

from dataclasses import replace
from typing import Any

from ...answers.causes import Status
from ...explainer import Explainer
from ..differences import ROUNDING, Difference, apart, differences_in
from ..table import Table
from .answers import AnswerCheck


def of_progress(stored: Any, explainer: Explainer, progress: Any, wear: Any) -> list[Difference]:
    """`stored` is its format, and `progress_faults` has found none. Its rest names `wear`."""
    (rest,), most = progress.rest, len(explainer.info.rules.adjustable) + 1
    if not rest.legs and rest.status != Status.REJECTED:
        return [("rest.legs", [], "those that are left")]
    if (count := max(len(progress.advice), len(rest.advice))) > most:
        return [("advice", f"{count:,} items", f"at most {most}")]
    # Its own advice may go further than that of its rest, and must be as sound.
    advised = Table([replace(rest, advice=rest.advice + progress.advice)])
    found = AnswerCheck(stored, explainer, advised, [wear]).differences({}).get(0, [])
    found += differences_in(rest, stored.expected_rest(progress))
    if found:
        return [(f if f.startswith("advice") else f"rest.{f}", a, b) for f, a, b in found]
    exact, close = stored.expected_progress(progress)
    found = differences_in(progress, exact)
    for field, value in close.items():
        found += apart(field, getattr(progress, field), value, ROUNDING * (1 + abs(value)))
    return found
