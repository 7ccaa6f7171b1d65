"""Which mission is running: the latest request, until it is replaced, ended, done or stranded.

There is no clock, file or ROS here, so a log can be replayed through the same steps.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

from ..codes import Ending
from ..errors import InputError
from ..sensors.odometer import Step
from ..ways.atlas import Fix
from .endings import has_charged, has_run_out, take_reading
from .mission import Mission
from .plan import Job, Plan
from .samples import (
    Asked,
    Awaiting,
    Closed,
    Ended,
    Event,
    Look,
    NewModel,
    Reading,
    Rejected,
    Replanned,
    Reset,
    Sample,
)
from .spare import look
from .state import Tracking

_MOST_LEFTOVERS = 3


def step(state: Tracking, sample: Sample) -> tuple[Tracking, list[Event]]:
    """`state` is used up, since copying it ten times a second would cost too much."""
    match sample:
        case Step():
            _move(state, sample)
        case Fix():
            state.atlas.fix(sample)
        case Reading():
            return state, [*_read(state, sample)]
        case Asked():
            return state, [*_ask(state, sample)]
        case Replanned(job) if mission := state.mission:
            with suppress(InputError):
                kept = mission.plan.job
                job = job._replace(answer=kept.answer, unplanned=kept.unplanned)
                mission.replan(Plan(state.explainer, job))
        case Awaiting(is_on):
            state.awaits_a_plan = is_on
        case Rejected(mission_id, has_need):
            had_need = bool(state.rejected and state.rejected.has_need)
            state.rejected = Rejected(mission_id, has_need or had_need)
        case Closed():
            return state, [*_close(state, sample)]
        case Reset(is_new_pack):
            state.gauge.start_afresh()
            for mission in state.missions:
                mission.gauge.start_afresh()
                mission.was_reset |= is_new_pack and mission.has_set_off
        case NewModel(explainer):
            new = Tracking.from_json(explainer, state.as_json())
            new.has_odometry, new.pose_frame = state.has_odometry, state.pose_frame
            new.atlas, new.awaits_a_plan = state.atlas, state.awaits_a_plan
            is_dropped = state.mission and not new.mission
            return new, [_end(state, Ending.NEW_MODEL)] if is_dropped else []
        case Look():
            return state, [*look(state, sample)]
    return state, []


def is_open(state: Tracking, mission_id: str | None) -> bool:
    """Whether there is anything to close by this id. None is for whichever is running."""
    if mission_id is None:
        return bool(state.mission or state.job or state.rejected or state.is_lost)
    known = [*state.missions, state.job, state.rejected]
    return any(each and each.mission_id == mission_id for each in known)


def _move(state: Tracking, move: Step) -> None:
    if not state.has_odometry:
        state.has_odometry = True
        if state.job and (mission := _start(state, state.job)):
            mission.may_flatter |= move.is_gap or bool(move.metres)  # it may have set off unseen
    state.tilt.add(move)
    if not move.metres:
        state.latest_gauge.rest(move.seconds)
        if (mission := state.mission) and not (mission.has_set_off or move.is_gap):
            mission.gauge = mission.gauge.for_next_mission(state.gauge.low)
    else:
        state.standing_charge = math.nan
    atlas, mission = state.atlas, state.mission
    atlas.move(move, mission.planned_slope if mission and move.metres else math.nan)
    for mission in state.missions:
        if atlas.frame and mission.plan.job.frame.lstrip("/") in (atlas.frame, ""):
            place = atlas.reckoning.place
            mission.take(move._replace(place=(place.real, place.imag)), state.sensed, atlas.frame)
        else:
            mission.take(move, state.sensed, state.pose_frame)
    state.leftovers = [each for each in state.leftovers if each.driven_m < each.lapses_at_m]


def _read(state: Tracking, reading: Reading) -> Iterator[Ended]:
    state.sensed, state.pose_frame = reading.sensed, reading.pose_frame
    state.health, state.gauge = reading.health, state.gauge.for_next_mission(reading.charge)
    state.leftovers = [each for each in state.leftovers if _stays_open(each, reading)]
    mission = state.mission
    if mission and (ending := take_reading(mission, reading)) is not None:
        yield _end(state, ending)
        if ending is Ending.STRANDED:  # what was a swap with the power off looks just the same
            mission.leave_open(is_replaced=False)
            mission.gauge.gained = 0.0
            state.leftovers.append(mission)
    if reading.has_charged and reading.charge > state.standing_charge and not reading.is_silent:
        state.atlas.dock()
        state.last_drain = 1.0
    state.standing_charge = reading.charge


def _stays_open(leftover: Mission, reading: Reading) -> bool:
    ending = take_reading(leftover, reading)
    return ending is not Ending.ARRIVED and not has_charged(leftover, reading.is_charging)


def _ask(state: Tracking, asked: Asked) -> Iterator[Ended]:
    job, before = asked.job, state.mission
    if job or not (state.rejected and state.rejected.has_need):
        state.rejected = None
    if not job:
        return
    state.is_lost = False
    state.atlas.settle()
    has_its_id = bool(before and job.mission_id and job.mission_id == before.mission_id)
    if before and has_its_id and before.has_set_off and not before.is_done:
        with suppress(InputError):
            before.replan(Plan(state.explainer, job))
            return
    if before and before.has_set_off:
        yield _end(state, Ending.ARRIVED if before.is_there else Ending.REPLACED)
        if before.is_well_on_its_way:
            before.leave_open(is_replaced=True)
            state.leftovers.append(before)
    others = [
        each
        for each in state.leftovers
        if each.was_replaced and not (job.mission_id and each.mission_id == job.mission_id)
    ]
    others = [each for each in others if not has_charged(each)]
    state.leftovers = sorted(others, key=lambda each: -each.cost_left)[:_MOST_LEFTOVERS]
    state.gauge = state.latest_gauge.for_next_mission(asked.charge)
    state.mission, state.job, state.explained = None, job, asked.answer
    if (before or state.has_odometry) and (mission := _start(state, job)) and before:
        mission.succeed(before)


def _start(state: Tracking, job: Job) -> Mission | None:
    """None for a job that has no driving, or is too large to follow."""
    with suppress(InputError):
        gauge = state.gauge.for_next_mission(math.nan)
        gauge.highest = gauge.low
        state.mission = Mission.of(Plan(state.explainer, job), gauge, state.health)
        state.mission.may_flatter = not all(each.is_covered for each in state.leftovers)
        state.mission.own_drain.evidence = state.drain_evidence
        state.job = state.explained = None
    return state.mission


def _close(state: Tracking, closed: Closed) -> Iterator[Ended]:
    def is_meant(each: Mission | Job | Rejected | None) -> bool:
        return each is not None and closed.mission_id in (None, each.mission_id)

    state.leftovers = [each for each in state.leftovers if each.mission_id != closed.mission_id]
    state.is_lost &= closed.mission_id is not None
    if is_meant(state.rejected):
        state.rejected = None
    if is_meant(state.job):
        state.job = state.explained = None
    if is_meant(state.mission):
        yield _end(state, closed.ending)


def _end(state: Tracking, ending: Ending) -> Ended:
    mission, state.mission = state.mission, None
    assert mission
    mission.end_before_home(state.explainer)
    state.last_inputs = mission.plan.homeward_inputs(mission.position)
    state.last_drain = mission.drain
    mission.finish()
    state.learn_from(mission)
    mission.may_flatter |= ending is Ending.CANCELLED
    state.gauge = mission.gauge.for_next_mission(math.nan)
    is_stranded = ending is not Ending.ARRIVED and has_run_out(mission)
    if is_stranded:
        state.atlas.lose_place()  # it will be carried
    return Ended(mission, Ending.STRANDED if is_stranded else ending)
