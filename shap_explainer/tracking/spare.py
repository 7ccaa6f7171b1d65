"""The charge that is safely left, after whatever the robot may be driving."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ..answers.decision import NOTHING
from ..answers.estimate import for_mission
from ..codes import Cause, Concern, Turn
from ..errors import quoted
from ..rules.verdict import BatteryEstimate
from ..ways.way import length_of
from .assuming import assumed_inputs
from .homing import AT_HOME_M, Homing, homing_of
from .outlook import STUCK, battery_on, note_verdict, outlook_of, progress_fields, warning_of
from .samples import AtHome, Look, Progressed, Spare
from .state import Tracking

_REJECTED = Concern(
    Cause.REQUEST_REJECTED,
    "request rejected: nobody knows what the robot was sent to do; ask again, or call end_mission",
)
_LOST = "the mission cannot be followed; ask again with what is left of it"


def look(state: Tracking, sample: Look) -> Iterator[Progressed | Spare | AtHome]:
    pack, mission, homing = sample.pack, state.mission, _homing(state, sample)
    advice = homing.advice if homing.is_placed else ""
    words = f"home is {homing.metres:,.0f} m away; {advice}" if advice and not mission else ""
    yield AtHome(homing.spare_charge, words, bool(advice) and homing.turn is Turn.NOW)
    if state.rejected:
        pack = pack._replace(doubts=(*pack.doubts, _REJECTED))
    if mission:
        outlook = outlook_of(state.explainer, mission, pack, sample.odometry_doubts)
        fields = progress_fields(mission, outlook, homing, mission.known_battery(pack).charge)
        # A verdict that is held has no `rest` to bear it out, so its warning waits.
        is_borne_out = outlook.verdict is outlook.rest.verdict
        if is_news := is_borne_out and homing.turn > mission.warned and warning_of(outlook, homing):
            mission.warned = int(homing.turn)
        is_for_the_record = is_news or outlook.verdict != mission.verdict
        yield Progressed(fields, outlook.rest if is_for_the_record else None)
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
    yield Spare(0.0, _LOST) if state.is_lost else Spare(0.0) if state.awaits_a_plan else spare


def _homing(state: Tracking, sample: Look) -> Homing:
    pack, doubts, mission = sample.pack, sample.odometry_doubts, state.mission
    if mission:
        conditions = state.conditions(mission.plan.homeward_inputs(mission.position))
        return homing_of(
            state, battery_on(mission, pack, doubts).draining(mission.drain), conditions
        )
    # A robot that has never had odometry is at home until it is sent somewhere.
    is_unheard = not (state.has_odometry or state.job or state.atlas.odometer_m)
    doubts = pack.doubts + doubts * (not is_unheard) + (STUCK,) * state.gauge.is_stuck
    pack = pack._replace(doubts=doubts, unplanned=state.unplanned)
    if (metres := length_of(state.atlas.way_home)) > AT_HOME_M:
        # It carries what it had at the end of its last mission, unless a sensor knows better.
        known = {**sample.assumed, **dict(enumerate(state.last_inputs)), **state.sensed}
        inputs = assumed_inputs(state.explainer, known, state.atlas.averages.speed)
        return homing_of(state, pack.draining(state.last_drain), state.conditions(inputs))
    state.is_turning_back = False
    return Homing(metres, 0.0, _as_it_is(state, pack), Turn.NOT_NEEDED)


def _as_it_is(state: Tracking, pack: BatteryEstimate) -> float:
    model = state.explainer.info
    unknown = [math.nan] * len(model.names)
    cut_out = for_mission(model, pack, unknown, model.base_minutes, NOTHING).cut_out
    return 0.0 if pack.doubts else max(pack.charge - cut_out - model.rules.reserve, 0.0)


def _unfollowed(state: Tracking, pack: BatteryEstimate) -> float:
    """After the whole of the latest job, or as the battery is if there is none."""
    explainer, job = state.explainer, state.job
    if not job:
        return _as_it_is(state, pack)
    pack = pack._replace(unplanned=job.unplanned)
    if not state.explained:
        state.explained = explainer.answer(job.names, job.values, NOTHING, "", pack, job.legs)
    return replace(state.explained, estimate=pack).spare_charge
