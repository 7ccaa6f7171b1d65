"""The explainer: checks a mission, plays the model's game, and returns the explanation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import limits
from .answers.batch import Explanations, one_of
from .answers.decision import FULL_AND_NEW, NOTHING
from .answers.explanation import Explanation
from .answers.legs import checked_route, legs_of
from .answers.missions import (
    as_column,
    as_number,
    check_conditions,
    check_id,
    given_features,
    mission_columns,
    mission_values,
    request_values,
)
from .answers.model_info import ModelInfo
from .answers.wording import leg_label
from .arrays import Array, Number
from .battery.state import Datasheet, Estimator
from .codes import Cause, Concern, RejectionError, Verdict
from .errors import InputError, located, quoted
from .files.checks import settled
from .files.defaults import flags, with_ranges
from .files.header import same_unit
from .files.model_file import ModelFile, read_model_file
from .games.enumerated import EnumeratedGame
from .games.refit import RefitGame
from .models import Model, load_model
from .planning.advice import Advisor
from .rules.legs import Leg, Route
from .rules.route import ExplainedRoute
from .rules.verdict import BatteryEstimate, Need, Rules
from .solver import Solver
from .spec.model import ModelSpec


class Explainer:
    """Explains one model's predictions. What does not depend on the mission is done here, once."""

    def __init__(self, spec: ModelSpec, model: Model | None = None) -> None:
        """`model` is the spec's own, where that is already loaded."""
        self.spec = spec
        with located(f"model.{spec.kind}"):
            self.model = model or load_model(spec)
        self.solver = Solver(spec, self.model)
        self.advisor = Advisor(spec, self.model, self.solver)
        game = self.solver.game
        pairs = tuple((spec.names[i], spec.names[j]) for i, j in game.pairs)
        self.info = ModelInfo(
            spec.name,
            spec.model_id,
            spec.method,
            spec.features,
            pairs,
            game.base,
            spec.planning,
            spec.doubts,
            Rules(spec),
            spec.region,
            _temperature(spec),
            Estimator(Datasheet.of(spec, game.base)).pack if spec.battery else None,
            spec.unplanned,
            tuple((spec.names.index(name), each) for name, each in spec.driven.items()),
        )

    @classmethod
    def from_yaml(cls, path: str | PathLike[str]) -> "Explainer":
        return load(read_model_file(Path(path)))

    def explain(
        self,
        mission: Mapping[str, float | str],
        required_minutes: float = 0.0,
        mission_id: str = "",
        *,
        legs: Sequence[Mapping[str, Any]] = (),
        distance_m: float = 0.0,
        charge: float = 1.0,
        health: float = 1.0,
        interactions: bool = True,
    ) -> Explanation:
        """Explain one mission, or raise `ExplainerError` with the reason why that cannot be.

        The battery is full and new unless `charge` and `health`, from 0 to 1, say otherwise.
        With `legs`, it is a route, and `mission` has the features that they leave out.
        """
        need, estimate = NOTHING, FULL_AND_NEW
        if required_minutes != 0 or distance_m != 0:
            need = Need(as_number(required_minutes), as_number(distance_m))
        if charge != 1 or health != 1:
            estimate = BatteryEstimate(as_number(charge), as_number(health))
        if len(legs):
            given = given_features(self.info, mission)
            route = checked_route(
                self.info, [*given], [*given.values()], need, legs_of(self.info, legs)
            )
            return self._explain_route(route, mission_id, estimate, interactions)
        inputs = mission_values(self.info, mission)
        return self._explain(inputs, mission_id, need, estimate, interactions)

    def answer(
        self,
        names: Sequence[str],
        values: Sequence[float],
        need: Need = NOTHING,
        mission_id: str = "",
        estimate: BatteryEstimate = FULL_AND_NEW,
        legs: Sequence[Leg] = (),
    ) -> Explanation:
        """Answer a request as the node does: a bad one gets a rejection instead of an error."""
        try:
            check_id(self.info, mission_id)
            if legs:
                route = checked_route(self.info, names, values, need, legs)
                return self._explain_route(route, mission_id, estimate, True)
            inputs = request_values(self.info, names, values)
            return self._explain(inputs, mission_id, need, estimate, True)
        except RejectionError as error:
            return Explanation.rejected(self.info, error.concern, mission_id, need, estimate)

    def redecide(
        self, result: Explanation, mission_id: str, need: Need, estimate: BatteryEstimate
    ) -> Explanation:
        """An explained mission's answer for another need and battery, with the same minutes."""
        try:
            check_id(self.info, mission_id)
            if result.rejection:
                raise RejectionError(*result.rejection)
            minutes = result.predicted_minutes, result.base_minutes, result.shares
            return self._advised(
                Explanation(self.info, result.inputs, *minutes, mission_id, need, estimate, [])
            )
        except RejectionError as error:
            return Explanation.rejected(self.info, error.concern, mission_id, need, estimate)

    def explain_many(
        self,
        missions: Any,
        required_minutes: Any = 0.0,
        *,
        distance_m: Any = 0.0,
        charge: Any = 1.0,
        health: Any = 1.0,
        interactions: bool = True,
    ) -> Explanations:
        """Explain a mapping of columns, or a DataFrame. A bad row is rejected, with NaN minutes.

        The need and the battery are each one number, a column, or the name of one in `missions`.
        """
        columns, rejections = mission_columns(self.info, missions)

        def given(name: str, values: Any) -> Number:
            if isinstance(values, str):
                if values not in missions:
                    raise InputError(f"{name}: there is no column {quoted(values)}; check its name")
                values = missions[values]
            return (
                as_column(name, values, columns.shape[1]) if np.ndim(values) else as_number(values)
            )

        need = Need(given("required_minutes", required_minutes), given("distance_m", distance_m))
        estimate = BatteryEstimate(given("charge", charge), given("health", health))
        return self.explain_columns(columns, need, estimate, interactions, rejections)

    def explain_columns(
        self,
        columns: Array,
        need: Need,
        estimate: BatteryEstimate,
        pairs: bool,
        rejected: Mapping[int, Concern],
    ) -> Explanations:
        """In the model's order, with codes for categories. `rejected` says why some hold NaN."""
        predicted, shares, rejections = self.solver.many(columns, pairs)
        rejections |= rejected
        is_accepted = np.ones(len(predicted), bool)
        for is_met, _, _ in self.info.rules.conditions([*columns], need, estimate):
            is_accepted &= is_met
        for row in np.flatnonzero(~is_accepted).tolist():
            try:
                check_conditions(self.info, columns[:, row].tolist(), *one_of(need, estimate, row))
            except RejectionError as error:
                rejections.setdefault(row, error.concern)
                predicted[row] = shares[:, row] = np.nan
        return Explanations(self.info, columns, predicted, shares, rejections, need, estimate)

    def coalition_values(self, mission: Mapping[str, float | str]) -> Array:
        """v(S) for every coalition, where bit i of the index says that feature i is known."""
        count = len(self.spec.features)
        limits.enforce(count, limits.STEPS_FEATURES, "features", "leave out --steps")
        game = self.solver.game
        with np.errstate(all="ignore"):
            if not isinstance(game, RefitGame):
                game = EnumeratedGame(self.model.predict, range(count), self.solver.rows)
            return game.values(mission_values(self.info, mission))

    def _explain(
        self,
        inputs: list[float],
        mission_id: str,
        need: Need,
        estimate: BatteryEstimate,
        pairs: bool,
    ) -> Explanation:
        info = self.info
        predicted, shares = self.solver.one(inputs, pairs)
        result = Explanation(
            info, inputs, predicted, info.base_minutes, shares, mission_id, need, estimate, []
        )
        return result if need is NOTHING and estimate is FULL_AND_NEW else self._advised(result)

    def _explain_route(
        self, route: Route, mission_id: str, estimate: BatteryEstimate, pairs: bool
    ) -> Explanation:
        info = self.info
        predicted, shares, rejections = self.solver.many(np.array(route.inputs), pairs)
        for row, why in sorted(rejections.items()):
            leg = route.leg_of(row)
            raise RejectionError(*why).at(leg_label(leg, route.legs[leg].name))
        route = route._replace(unplanned=estimate.unplanned or info.unplanned)
        explained = ExplainedRoute(info.rules, route, predicted, shares, info.base_minutes)
        inputs, means = explained.mean()
        minutes = float(explained.predicted_minutes), info.base_minutes
        return self._advised(
            Explanation(
                info, inputs, *minutes, means, mission_id, NOTHING, estimate, [], route=explained
            )
        )

    def _advised(self, result: Explanation) -> Explanation:
        check_conditions(self.info, result.inputs, result.need, result.estimate)
        if result.verdict in (Verdict.SHORT, Verdict.MARGINAL):
            result.advice = self.advisor.advise(result)
        return result


def _temperature(spec: ModelSpec) -> int | None:
    places = (at for at, feature in enumerate(spec.features) if same_unit(feature.unit, "°C"))
    return min(places, key=lambda at: spec.names[at] != "temperature", default=None)


def load(file: ModelFile) -> Explainer:
    """The file's model with its defaults filled in, once it has passed its checks."""
    with located(file.path):
        spec = with_ranges(file.stated, file.unstated_bounds)
        with located(f"model.{spec.kind}"):
            model = load_model(spec)
    spec, model = settled(spec, model, file.checks)
    if not file.names_method and (found := flags(spec)):
        try:
            return Explainer(replace(spec, method="marginal"), model)
        except InputError as error:
            text = (
                f"{quoted(found[0])} is a flag, whose mean is no real mission, and method marginal "
                f"fails ({error}); fix that, or state background.method"
            )
            spec = spec.doubting(Concern(Cause.FLAG_AVERAGED, text))
    with located(file.path):
        return Explainer(spec, model)
