"""How much more than planned the rest of a mission will use, from what its driving has used.

The drain is the product of two ratios. The battery's is the use over the cost of what was really
driven, with its climbs and speeds. The course's is that cost over the plan's.

Each is 1 plus three parts: one that lasts for the mission, as a weak pack does, one that passes, as
a rough street does, and what this robot's starts always cost. The first two are Gaussian, and the
gauge adds noise. How large each is depends on the robot, so the estimate is a mean over kinds of
robot, each weighed by how well it explains this mission and the finished ones.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..spec.model import Habits
from .gauge import Gauge

# The kinds are all combinations of these values of `Habits`, each with its odds for a new robot.
# Saved evidence goes by their order, so a change of the values needs a migration.
_SCATTER = {0.03: 8, 0.07: 8, 0.15: 3, 0.3: 1, 0.6: 0.2}
_PERSISTENCE = {0.003: 4, 0.015: 2, 0.06: 0.3}
_LASTING = {0.02: 2, 0.06: 2, 0.15: 1, 0.4: 1.5}
_COSTLY_START = {0.0: 1000, 0.15: 1, 0.3: 1}
_AXES = _SCATTER, _PERSISTENCE, _LASTING, _COSTLY_START
_KINDS = np.ix_(*(np.array([*axis]) for axis in _AXES))
_PRIOR = np.log(np.einsum("i,j,k,l", *([*axis.values()] for axis in _AXES)))

_START = 0.25  # of a mission
_TOO_EARLY = 0.2  # of a mission. Little is lost by waiting for more evidence until then.
_TROUBLE = 0.01  # the chance of the widest lasting part, however steady the robot has been
_MEMORY = 0.98  # of the evidence, that outlasts each finished mission
_MOST_EVIDENCE = 15.0  # in log odds, so that one odd mission is outweighed in time
_FITTED_EVIDENCE = 4.0  # in log odds, against each step away from what a model file gives
_MOST_MARKS = 16
_LEAST_PIECE = 0.002  # of a battery, so that a fine gauge costs little time
_TIMING = 0.05  # of a step, by which a fall is early or late
_LEAST_NOISE = 3e-4  # of a battery
_LEAST_DRAIN = 0.1


class Ratio(NamedTuple):
    """Running totals at each mark, and the gauge that measured `used`."""

    expected: Array
    used: Array
    fresh_starts: Array
    step: float = 0.0
    jitter: float = 0.0


@dataclass
class Drain:
    """Plain data. Its lists are replaced and never changed, since another thread may write them."""

    # From earlier missions, for each kind: that of the battery's ratio, and that of the course's.
    evidence: list[list[float]] = field(default_factory=lambda: [[], []])
    # At the gauge's falls: its totals, and the course's ratio so far.
    marks: list[list[float]] = field(default_factory=list)
    value: float = 1.0

    @classmethod
    def steady(cls, expected: float, used: float) -> "Drain":
        """For a mission of which only the totals are known. It gets no benefit of the doubt."""
        if not expected > 0:
            return cls()
        marks = np.linspace([0, 0, 0, 1], [expected, used, 0, 1], _MOST_MARKS + 1)[1:].tolist()
        return cls(marks=marks, value=max(used / expected, 1.0))

    def mark(self, gauge: Gauge, course: float = 1.0) -> bool:
        """Returns whether the gauge has shown more driving."""
        if has_news := gauge.used >= (self.marks[-1][1] if self.marks else 0.0) + _LEAST_PIECE:
            mark = [gauge.expected, gauge.used, gauge.fresh_starts, course]
            self.marks = _thinned([*self.marks, mark])
        return has_news

    def estimate(self, gauge: Gauge, planned: float, is_still: bool) -> None:
        """`planned` is the use of all the mission's driving. Only driving can lower the drain."""
        ratios = zip(self._ratios(gauge), self.evidence)
        battery, course = (_foreseen(ratio, evidence, planned) for ratio, evidence in ratios)
        # A tilted IMU shows climbs that the gauge does not bear out.
        used = gauge.used - gauge.fresh_starts * gauge.step / 2
        shown = used / gauge.expected if gauge.expected else 1.0
        if math.isfinite(drain := min(battery * course, max(battery, shown))):
            self.value = max(drain, self.value if is_still else _LEAST_DRAIN)

    def rescale(self, change: float) -> None:
        """For a health that has changed by this factor."""
        if self.marks and change != 1:
            self.marks = [[expected / change, *rest] for expected, *rest in self.marks]
            self.value *= change

    def added_to(
        self, evidence: list[list[float]], gauge: Gauge, planned: float
    ) -> list[list[float]]:
        """The evidence with that of this mission, now that it is over."""
        if not self.marks or gauge.was_stuck:
            return evidence
        return [_added(*each, planned) for each in zip(self._ratios(gauge), evidence)]

    def _ratios(self, gauge: Gauge) -> tuple[Ratio, Ratio]:
        planned, used, fresh_starts, course = np.array(self.marks).T
        return (
            Ratio(
                planned * course, used, fresh_starts, min(gauge.finest, gauge.step), gauge.jitter
            ),
            Ratio(planned, planned * course, 0 * fresh_starts),
        )


@np.errstate(all="ignore")
def _foreseen(ratio: Ratio, evidence: list[float], planned: float) -> float:
    """For the rest of the mission."""
    kinds, before = _by_kind(ratio, planned), _chances(evidence)
    before[:, :, -1] += _TROUBLE * before.sum(axis=2)
    weights = _shares(kinds.likelihood + np.log(before))
    if (excess := float((weights * kinds.excess).sum())) > 0:
        # The verdict adds the margin to the drain, so the usual scatter must not count twice.
        chance = min(float((each * kinds.chance).sum()) for each in (before, weights))
        excess = max(excess - chance / excess, 0.0)
        excess *= min(float(ratio.used[-1] / planned / _TOO_EARLY), 1.0)
    return 1 + excess


def _added(ratio: Ratio, evidence: list[float], planned: float) -> list[float]:
    likelihood = _by_kind(ratio, planned).likelihood.ravel()
    if not np.isfinite(likelihood).all():
        return evidence
    own = np.logaddexp(likelihood - likelihood.max(), -_MOST_EVIDENCE)
    return [*(_MEMORY * np.array(evidence or 0.0) + own).round(2).tolist()]


def habits_from(evidence: list[float]) -> Habits:
    chances = _chances(evidence)
    return Habits(*(float((chances * values).sum()) for values in _KINDS))


def evidence_for(habits: Habits | None) -> list[float]:
    """It makes the nearest kinds the likeliest, and yields to some tens of missions."""
    if not habits:
        return []
    evidence = -_PRIOR
    for own, values in zip(habits, _KINDS):
        places = np.arange(values.size)
        steps = abs(places - np.interp(own, values.ravel(), places))
        evidence = evidence - _FITTED_EVIDENCE * steps.reshape(values.shape)
    return [*evidence.round(2).ravel().tolist()]


class _Kinds(NamedTuple):
    """Each array has an axis for each of the habits."""

    likelihood: Array  # of the marks, as a logarithm
    excess: Array  # the drain of the rest, less 1
    chance: Array  # the variance of the passing part's mean so far


@np.errstate(all="ignore")
def _by_kind(ratio: Ratio, planned: float) -> _Kinds:
    """A Gaussian process regression of the excess use on the expected use."""
    expected, used, fresh_starts, step, jitter = ratio
    count, now = len(expected), expected[-1]
    rest = max(planned - now, _START * max(planned, now))
    places = np.append(expected, now + rest)
    covariance, usual = _covariance(places), _usual_excess(places, planned)

    # A count that starts between two falls starts anywhere in a step, and jitter hastens falls.
    # That start's variance is twice a step's own, since a gauge may also lag.
    excess = used - fresh_starts * (step + jitter) / 2 - expected
    noise = np.minimum.outer(fresh_starts, fresh_starts) * (step**2 / 6 + jitter**2 / 4)
    noise += np.eye(count) * math.hypot(_TIMING * step, jitter / 4, _LEAST_NOISE) ** 2

    seen, surprise = covariance[..., :count, :count] + noise, excess[:, None] - usual[:count]
    solved = np.linalg.solve(seen, surprise[None, None, None])
    foreseen = usual[-2:] + covariance[..., -2:, :count] @ solved  # by now, and by the end
    return _Kinds(
        -((surprise * solved).sum(axis=-2) + np.linalg.slogdet(seen)[1][..., None]) / 2,
        (foreseen[..., 1, :] - foreseen[..., 0, :]) / rest,
        _passing_variance(np.array([now]))[..., 0] / now**2,
    )


def _passing_variance(lengths: Array) -> Array:
    """Of the passing part's sum over each length. It is an Ornstein-Uhlenbeck process."""
    scatter, persistence = (each[..., None] for each in _KINDS[:2])
    fades = lengths / persistence
    return np.asarray(2 * (scatter * persistence) ** 2 * (fades + np.expm1(-fades)))


def _covariance(places: Array) -> Array:
    """Of the excess use up to each place."""
    here, there = places[:, None], places[None]
    passing = _passing_variance(here) + _passing_variance(there)
    passing -= _passing_variance(abs(here - there))
    return np.asarray(passing / 2 + _KINDS[2][..., None] ** 2 * here * there)


def _usual_excess(places: Array, planned: float) -> Array:
    """Up to each place, for each costly start. It is back at 0 by the end of the plan."""
    shape = np.interp(places, [0, _START * planned, planned], [0, _START * planned, 0])
    return np.outer(shape, [*_COSTLY_START])


def _chances(evidence: list[float]) -> Array:
    return _shares(_PRIOR + (np.reshape(evidence, _PRIOR.shape) if evidence else 0.0))


def _shares(log_odds: Array) -> Array:
    odds = np.exp((log_odds - log_odds.max()).clip(-700))
    return np.asarray(odds / odds.sum())


def _thinned(marks: list[list[float]]) -> list[list[float]]:
    """Once there are too many, without the one whose neighbours are nearest to each other."""
    if len(marks) <= _MOST_MARKS:
        return marks
    dropped = min(range(1, len(marks) - 1), key=lambda at: marks[at + 1][0] - marks[at - 1][0])
    return marks[:dropped] + marks[dropped + 1 :]
