"""Format 2, as release 0.2.0 wrote it. It has no routes, and follows no mission."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...codes import Match, Status
from ...spec.model import DEFAULT_MARGIN, ModelSpec
from ..definitions import CARD, EXPLANATION, REQUEST, WEAR, Fields
from ..format import Format

_ADDED: dict[str, Fields] = {
    REQUEST: {"legs": []},
    EXPLANATION: {"legs": [], "drain": 1.0, "route_margin_minutes": 0.0},
    CARD: {"region": [], "slope": "", "idle_minutes": 0.0, "margin_share": DEFAULT_MARGIN},
    WEAR: {
        **{"margin_hold": 0.0, "overrun": 1.0, "plan_scatter": 0.0, "plan_stretch": 0.0},
        **{"match": Match.NOT_FOLLOWED, "standing_minutes": math.nan},
    },
}
_FAULTS = {
    "number_codes": "fed categories that are numbers by their place in the list",
    "word_codes": "fed words by their place in the list, where training had sorted them",
}


def _upgrade(kind: str, record: Any) -> None:
    vars(record).update(_ADDED.get(kind, {}))
    if kind == WEAR:
        record.counted_minutes = record.minutes
    if kind == EXPLANATION:
        for advice in record.advice:
            advice.bound = int(advice.name == "charge")  # any higher charge will do too


def _known_part(spec: ModelSpec) -> ModelSpec:
    planning = replace(spec.planning, slope="", idle_minutes=0.0, idle_by_temperature=())
    return replace(spec, planning=planning, region=(), margin_share=DEFAULT_MARGIN)


def _known_fault(spec: ModelSpec) -> str:
    """That release knew neither option. The audit sets one where training is known to need it."""
    faults = [fault for key, fault in _FAULTS.items() if key in spec.options]
    return f"release 0.2.0 {', and '.join(faults)}" if faults else ""


def _unlike_today(answer: Any, spec: ModelSpec) -> Fields:
    """A rejection had no margin once one was learnt. Today it has the model's."""
    if answer.status != Status.REJECTED:
        return {}
    margin = np.where(answer.keeps_model_margin, spec.margin_minutes, math.nan)
    return {"margin_minutes": margin[()]}


FORMAT = Format(
    2,
    _upgrade,
    _known_part,
    known_fault=_known_fault,
    unlike_today=_unlike_today,
    no_charge=0.0,
    answers_hold_estimates=False,
)
