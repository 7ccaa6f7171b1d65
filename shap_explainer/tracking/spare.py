"""The charge that is safely left, after whatever the robot may be driving."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ..answers.decision import NOTHING
from ..answers.estimate import for_mission
from ..codes import Cause, Concern
from ..errors import quoted
from ..rules.verdict import BatteryEstimate
from .outlook import note_verdict, outlook_of, progress_fields
from .samples import Look, Progressed, Spare
from .state import Tracking

_REJECTED = Concern(
    Cause.REQUEST_REJECTED,
    "request rejected: nobody knows what the robot was sent to do; ask again, or call end_mission",
)
_LOST = "the mission cannot be followed; ask again with what is left of it"


def look(state: Tracking, sample: Look) -> Iterator[Progressed | Spare]:
    pack, mission = sample.pack, state.mission
    if state.rejected:
        pack = pack._replace(doubts=(*pack.doubts, _REJECTED))
    if mission:
        outlook = outlook_of(state.explainer, mission, pack, sample.odometry_doubts)
        fields = progress_fields(mission, outlook, mission.known_battery(pack).charge)
        yield Progressed(fields, outlook.rest if outlook.verdict != mission.verdict else None)
        note_verdict(mission, outlook)
        spare = Spare(outlook.spare_charge)
    else:
        spare = Spare(_unfollowed(state, pack), _REJECTED.text if state.rejected else "")
    for leftover in state.leftovers:
        outlook = outlook_of(state.explainer, leftover, pack, sample.odometry_doubts)
        note_verdict(leftover, outlook)
        if outlook.spare_charge < spare.charge:
            why = f"it may still be driving {quoted(leftover.mission_id)}, which is"
            fix = "if not, call end_mission with that id"
            spare = Spare(outlook.spare_charge, f"{why} {outlook.verdict.name}; {fix}")
    yield Spare(0.0, _LOST) if state.is_lost else spare


def _unfollowed(state: Tracking, pack: BatteryEstimate) -> float:
    """After the whole of the latest job, or as the battery is if there is none."""
    explainer, job = state.explainer, state.job
    if not job:
        model = explainer.info
        unknown = [math.nan] * len(model.names)
        cut_out = for_mission(model, pack, unknown, model.base_minutes, NOTHING).cut_out
        return 0.0 if pack.doubts else max(pack.charge - cut_out - model.rules.reserve, 0.0)
    pack = pack._replace(unplanned=job.unplanned)
    if not state.explained:
        state.explained = explainer.answer(job.names, job.values, NOTHING, "", pack, job.legs)
    return replace(state.explained, estimate=pack).spare_charge
