"""Lets an earlier model stand where the new missions say nothing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Array
from ..errors import InputError, quoted
from ..explainer import Explainer
from ..spec.model import ModelSpec
from .branches import Branch, branches_of, corrected, text_of, uncorrected
from .cover import Cover
from .draft import Draft
from .fitted import Fit, best_fit, evaluated
from .missions import Missions
from .ranges import is_choice

_MOST_BRANCHES = 8  # of those that are kept from the earlier formula
_STANDARD_ERRORS = 3
_NEAR_AN_EDGE = 0.25  # of the missions
_CAREFUL = 0.99  # a copy is no more hopeful than its original on this share of the ranges
_HARMLESS = 1.03  # fits to the same fleet differ by this much anyway
_POOR_COPY = 0.9  # of the original's minutes


def fitted_again(missions: Missions, model: Explainer) -> Draft:
    new = Cover.of(missions)
    try:
        return _Earlier(model, missions, new).beside_the_new()
    except InputError as error:
        warning = (
            f"The earlier model cannot stand where the new missions say nothing: {error}. "
            "Only missions like the new ones are trusted."
        )
    # A range that started at 0 still does, since a slope's then counts descents as flat.
    from_zero = {each.name for each in model.spec.features if each.min == 0}
    features = tuple(
        replace(each, min=max(each.min, 0.0)) if each.name in from_zero and low >= 0 else each
        for each, low in zip(new.features, missions.columns.min(axis=1))
    )
    return replace(Draft.of(best_fit(missions), Cover(features, new.region)), warnings=[warning])


class _Earlier:
    """An earlier model as a formula of the missions' features. `InputError` says why it is none."""

    def __init__(self, explainer: Explainer, missions: Missions, new: Cover) -> None:
        spec = explainer.spec
        if left_out := [name for name in spec.names if name not in missions.names]:
            raise InputError(f"--features leaves out its {quoted(left_out[0])}")
        if spec.doubts:
            raise InputError(f"it is in doubt ({spec.doubts[0].text})")
        self._explainer, self._missions, self._new = explainer, missions, new
        self._order = [missions.names.index(name) for name in spec.names]
        features = tuple(spec.by_name.get(each.name, each) for each in new.features)
        self._cover = Cover(features, spec.region)

        rows = np.arange(len(spec.background)) % len(missions)
        background = missions.columns[:, rows]  # for the features that are new
        background[self._order] = spec.background.T
        probes = self._cover.probes(np.hstack([background, missions.columns]))
        probes = np.hstack([probes, background[:, self._cover.contains(background)][:, :2000]])
        self._probes = probes[:, _are_minutes(self._predict(probes))]
        if self._probes.shape[1] < 2 * len(missions.names) + 20:
            raise InputError("it predicts no minutes in nearly all of its ranges")
        is_formula = spec.kind == "formula"
        self._branches = branches_of(spec.source.decode()) if is_formula else [self._copy()]

    def beside_the_new(self) -> Draft:
        """A new formula where the missions cover, and this model in the rest of its ranges."""
        fit, whole = self._fit(), self._cover.widened_to(self._new, self._missions, self._probes)
        if not (is_covered := self._new.condition(whole)):
            return Draft.of(fit, whole)
        rest = self._probes[:, ~self._new.contains(self._probes)]
        loss = self._loss(whole)
        kept = [branch.times(loss) for branch in self._fewer_branches(rest)]
        if was_trusted := self._cover.condition(whole):
            both_guess = f"min({fit.formula},\n{kept[-1].scaled})"
            kept.insert(0, Branch(1.0, both_guess, f"not ({was_trusted})"))
        formula = text_of([Branch(1.0, fit.formula, is_covered), *kept])
        self._check_size(formula, whole)

        # The model has one margin, so it must do for both parts.
        margin = self._explainer.info.rules.model_margin(1.0)
        is_share = math.isnan(self._explainer.spec.margin_minutes)
        share = max(fit.margin_share, margin) if is_share else None
        lacks, warnings = self._new.lacks(whole), [*self._warnings(kept, rest, loss)]
        return Draft(fit, whole, formula, max(fit.margin, margin), share, lacks, loss, warnings)

    def _fit(self) -> Fit:
        """The oldest formula with a polynomial as its correction, unless one alone does better."""
        missions, oldest = self._missions, uncorrected(self._branches[-1].formula)
        alone = best_fit(missions)
        points = np.hstack([missions.columns, self._new.probes(missions.columns)])
        minutes = evaluated(oldest, missions.features, points)
        at_missions = minutes[: len(missions)]
        if not np.isfinite(minutes).all() or not (level := missions.level(at_missions)[0]) > 0:
            return alone
        base = Branch(1.0, oldest).times(level)
        fit = best_fit(missions, offset=base.scale * at_missions)
        if fit.cv_mae + fit.setting_mae > _HARMLESS * (alone.cv_mae + alone.setting_mae):
            return alone
        return replace(fit, formula=corrected(base, fit.formula), is_correction=True)

    @np.errstate(all="ignore")
    def _predict(self, columns: Array) -> Array:
        minutes = self._explainer.model.predict(columns[self._order])
        return np.asarray(minutes + np.zeros(columns.shape[1]))

    def _minutes(self, branches: Sequence[Branch], columns: Array) -> Array:
        return evaluated(text_of(branches), self._cover.features, columns)

    def _copy(self) -> Branch:
        """A formula that copies a trained model. It fits the logarithm, so errors are shares."""
        minutes = self._predict(self._probes)
        asked = Missions(self._cover.features, self._probes, minutes, np.ones(len(minutes)))
        logarithm = asked.regression(np.log(minutes))
        copy = Branch(1.0, f"exp({logarithm.terms.formula(logarithm.coefficients, 1e-5)})")
        return copy.times(1 / _overshoot(self._minutes([copy], self._probes), minutes))

    def _fewer_branches(self, rest: Array) -> list[Branch]:
        """Drops the branches that matter least to the missions `rest`, and lowers the others."""
        branches = self._branches
        if len(branches) <= _MOST_BRANCHES:
            return branches
        minutes = self._minutes(branches, rest)
        while len(branches) > _MOST_BRANCHES:
            fewer = [branches[:i] + branches[i + 1 :] for i in range(len(branches) - 1)]
            changes = [abs(self._minutes(each, rest) / minutes - 1).sum() for each in fewer]
            branches = fewer[np.argmin(np.nan_to_num(changes, nan=math.inf))]
        overshoot = _overshoot(self._minutes(branches, rest), _HARMLESS * minutes)
        return [branch.times(1 / overshoot) for branch in branches]

    def _loss(self, whole: Cover) -> float:
        """The share of its minutes that still holds. A gain in one place proves none in another.

        A small loss is measured against the oldest formula, so that noise does not add up over many
        fits and a slow decline does.
        """
        missions, columns = self._missions, self._missions.columns
        predicted = self._predict(columns)
        is_known = self._cover.contains(columns) & _are_minutes(predicted)
        oldest = self._minutes(self._branches[-1:], columns)
        if not is_known.any():
            is_known = _are_minutes(predicted)
        shares = [1.0, missions.level(oldest, is_known & _are_minutes(oldest))[0]]
        for rows in (is_known, *self._near_open_edges(columns, whole)):
            level, error = missions.level(predicted, rows & is_known)
            if level + _STANDARD_ERRORS * error < 1 / _HARMLESS:
                shares.append(level)
        return round(min(share for share in shares if share > 0), 3)

    def _near_open_edges(self, columns: Array, whole: Cover) -> Iterator[Array]:
        """The missions that say most about each range that rests on the earlier model."""
        for column, new, wider in zip(columns, self._new.features, whole.features):
            if wider.min < new.min:
                yield column <= np.quantile(column, _NEAR_AN_EDGE)
            if wider.max > new.max:
                yield column >= np.quantile(column, 1 - _NEAR_AN_EDGE)

    def _warnings(self, kept: list[Branch], rest: Array, loss: float) -> Iterator[str]:
        if rest.size:
            share = np.median(self._minutes(kept, rest) / self._predict(rest)) / loss
            if share < _POOR_COPY:
                yield (
                    "A short formula cannot follow the earlier model closely. To stay careful, it "
                    f"gives about {share:.0%} of that model's minutes where no new mission was."
                )

    def _check_size(self, formula: str, whole: Cover) -> None:
        """Branches entangle the features, which may be too many to explain."""
        columns = self._missions.columns
        method = "marginal" if any(map(is_choice, whole.features, columns)) else "mean"
        Explainer(ModelSpec("", whole.features, "formula", formula.encode(), method, columns.T))


def _are_minutes(numbers: Array) -> Array:
    return np.isfinite(numbers) & (numbers > 0)


def _overshoot(copy: Array, original: Array) -> float:
    """What a copy must be divided by to be careful."""
    ratios = (copy / original)[np.isfinite(copy)]
    return max(float(np.quantile(ratios, _CAREFUL)), 1.0) if len(ratios) else 1.0
