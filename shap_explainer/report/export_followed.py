"""Followed missions for a spreadsheet: the last columns of a mission's row."""

from collections.abc import Iterable

import numpy as np

from .. import limits
from ..audit.figures.courses import Course
from ..codes import Ending, Verdict
from ..views.spreadsheet import label, numbers, text

_FIGURES = {"planned_use": "planned_use", "actual_use": "actual_use", "covered": "covered"}
_FIGURES |= {"followed_minutes": "minutes", "followed_m": "driven_m"}  # by column, the field
_FROM_BEST = (Verdict.ENOUGH, Verdict.MARGINAL, Verdict.UNKNOWN, Verdict.SHORT)


def followed_headings(measured: Iterable[str]) -> list[str]:
    shares = _share_headings(sorted(measured)[: 10 * limits.FEATURES])
    return ["worst_verdict", "first_warning", "ending", *_FIGURES, *shares]


def followed_cells(course: Course, verdict: int | None = None) -> dict[str, str]:
    """`verdict` is that of the mission's answer, if that is here."""
    cells = {"first_warning": text(course.first_warning)}
    if known := [each for each in _FROM_BEST if each in course.verdicts or each == verdict]:
        cells["worst_verdict"] = text(label(Verdict, known[-1]))
    if debrief := course.debrief:
        figures = [getattr(debrief, field) for field in _FIGURES.values()] + debrief.shares.tolist()
        cells |= zip([*_FIGURES, *_share_headings(debrief.names[2:-1])], numbers(np.array(figures)))
        cells["ending"] = text(label(Ending, debrief.ending))
    return cells


def _share_headings(features: Iterable[str]) -> list[str]:
    """In a debrief's order. A feature may itself be called "distance"."""
    own = (f"share_of_{name}" for name in features)
    return ["share_distance", "share_waiting", *own, "share_unexplained"]
