"""Asks every robot a what-if question about one job, and ranks them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from .. import limits
from ..answers.legs import AMOUNTS
from ..codes import Verdict
from ..errors import InputError, printable, quoted
from ..formats.messages import ExplanationFields
from ..robot.link import Request
from ..rules.legs import Leg
from ..rules.requests import MISSION_ID_LENGTH, NOT_GIVEN
from .fleet import Fleet, FleetLink
from .models import Input, ModelSummary, joined_inputs
from .robot import Robot, shown_answer

Values = dict[str, float | str]  # by feature, with a word for a category
_ORDER = [Verdict.ENOUGH, Verdict.MARGINAL, Verdict.SHORT, Verdict.UNKNOWN, None]  # None: no answer


class JobForm(NamedTuple):
    mission: Values
    legs: list[tuple[Leg, Values]]
    inputs: Mapping[str, Input]  # as the form shows them

    @classmethod
    def from_json(cls, data: Any, inputs: Mapping[str, Input]) -> "JobForm":
        legs = data.get("legs") if isinstance(data, dict) else None
        if not (legs and isinstance(legs, list)):
            raise InputError("the job has no legs; give it at least one")
        limits.enforce(len(legs), limits.BOARD_LEGS, "legs", "join some")
        return cls(
            _values(data.get("mission", {}), inputs), [_leg(each, inputs) for each in legs], inputs
        )

    def request(self, model: ModelSummary, charge: float | None) -> Request:
        """Raises `InputError` if this model would misread the job."""
        legs = []
        for leg, values in self.legs:
            own = self._coded(values, model)
            legs.append(leg._replace(names=[*own], values=[*own.values()]))
        mission, given = self._coded(self.mission, model), NOT_GIVEN if charge is None else charge
        return Request((0, 0, ""), "", [*mission], [*mission.values()], charge=given, legs=legs)

    def _coded(self, values: Values, model: ModelSummary) -> dict[str, float]:
        coded = {}
        for name in [name for name in values if name in model.inputs]:
            own, value = model.inputs[name], values[name]
            if own.unit != self.inputs[name].unit:
                raise InputError(f"its model takes {name} in another unit, {quoted(own.unit)}")
            if (own.words or isinstance(value, str)) and value not in own.words:
                raise InputError(f"its model does not know {name} {quoted(str(value))}")
            coded[name] = float(own.words.index(value) if isinstance(value, str) else value)
        return coded


async def ranking(fleet: Fleet, network: FleetLink, data: Any, now: float) -> list[dict[str, Any]]:
    """Those that can take the job come first, by the charge that is then safely left."""
    job = JobForm.from_json(data, joined_inputs(fleet.models))
    rows, requests = [], {}
    for node, robot in fleet.robots.items():
        charge = robot.charge_after_mission(now)
        row = {"id": node, "name": printable(robot.name, limits.NAME_LENGTH)}
        rows.append(row | {"is_busy": charge is not None, "spare_charge": math.nan, "answer": None})
        try:
            requests[node] = job.request(_model_of(robot, now), charge)
        except InputError as error:
            rows[-1]["error"] = str(error)
    answers = await network.what_if(requests)
    return sorted((_answered(row, answers) for row in rows), key=_rank)


def _model_of(robot: Robot, now: float) -> ModelSummary:
    if robot.is_silent(now):
        raise InputError("it is silent")
    if not robot.model:
        raise InputError("its model is not known; it may run another release")
    return robot.model


def _answered(row: dict[str, Any], answers: Mapping[str, ExplanationFields]) -> dict[str, Any]:
    if row["id"] not in answers:
        return {"error": "it gave no answer in time"} | row
    answer = shown_answer(answers[row["id"]])
    if row["is_busy"]:  # it is on its way, and was asked about a charge that it has yet to reach
        answer["advice"] = [each for each in answer["advice"] if each["name"] != "charge"]
    return row | {"answer": answer, "spare_charge": answer["spare_charge"], "error": ""}


def _rank(row: dict[str, Any]) -> tuple[int, float, str]:
    verdict, spare = row["answer"]["verdict"] if row["answer"] else None, row["spare_charge"]
    place = _ORDER.index(verdict if verdict in _ORDER else Verdict.UNKNOWN)
    return place, math.inf if math.isnan(spare) else -spare, row["name"]


def _leg(data: Any, inputs: Mapping[str, Input]) -> tuple[Leg, Values]:
    if not isinstance(data, dict):
        raise InputError("a leg is no object; give each its distance_m and features")
    metres, minutes, wait = (_number(name, data.get(name) or 0) for name in AMOUNTS)
    features = {key: value for key, value in data.items() if key not in ("name", *AMOUNTS)}
    name = printable(str(data.get("name") or ""), MISSION_ID_LENGTH)
    return Leg(name, (), (), metres, minutes, wait), _values(features, inputs)


def _values(data: Any, inputs: Mapping[str, Input]) -> Values:
    if not isinstance(data, dict):
        raise InputError("the mission is no object; give each feature's value by its name")
    if unknown := data.keys() - inputs.keys():
        raise InputError(f"no robot has the feature {quoted(min(unknown))}; leave it out")
    is_word = {name: bool(inputs[name].words) and isinstance(data[name], str) for name in data}
    return {name: value if is_word[name] else _number(name, value) for name, value in data.items()}


def _number(name: str, value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < 1e300:
        raise InputError(f"{printable(name, 60)} is {quoted(str(value))}; give a number")
    return float(value)
