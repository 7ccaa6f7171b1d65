"""Asks about each goal when its first path comes, follows its later ones, and ends it."""

from collections.abc import Mapping
from contextlib import suppress
from enum import IntEnum

import numpy as np

from ...codes import Cause, Concern, RejectionError
from ...rules.legs import Leg
from ...tracking.assuming import GUESSED, assumed_inputs
from ...tracking.mission import Mission
from ...tracking.plan import Job
from ...tracking.samples import Awaiting, Replanned
from ...tracking.step import is_open
from ...tracking.way_legs import leg_of
from ...ways.atlas import JUMP_M, Fix
from ...ways.climbs import climbs_along
from ...ways.way import Piece
from ..link import Request
from ..responder import Responder
from .goals import GoalPaths, ends_alike
from .paths import NavPath

_SAME_M, _SAME_SHARE = 5.0, 0.02  # by which a path may differ from what is thought to be left
_LEG = "goal"
_NO_PATH = Concern(Cause.BAD_PATH, "the goal ended before any path came on `plan`; check Nav2")


class GoalStatus(IntEnum):
    """Of action_msgs/GoalStatus. The lower ones are of goals that still run."""

    SUCCEEDED = 4
    ABORTED = 6


class Nav2Missions:
    """Callers must hold the responder's lock."""

    def __init__(self, responder: Responder) -> None:
        self._responder, self._follower = responder, responder.follower
        self._paths, self._goal = GoalPaths(), ""
        self._running: dict[str, list[str]] = {}  # each action's goals, the newest last
        self._verdict: int | None = None  # of the goal's last answer
        self._followed: NavPath | None = None
        self.has_poses = False  # in the map's frame, which say more than where a path starts

    def hear_status(self, action: str, statuses: Mapping[str, int], now: float) -> None:
        """`statuses` is by the goal's id, the newest last. A pre-empted goal has failed."""
        before = self._running.get(action, [])
        self._running[action] = [id_ for id_, at in statuses.items() if at < GoalStatus.SUCCEEDED]
        new = [each for each in self._running[action] if each not in before]
        is_running = any(self._goal in each for each in self._running.values())
        if self._goal and (new or not is_running):
            self._end(statuses.get(self._goal) == GoalStatus.SUCCEEDED)
        # A goal may have ended while the node was down, and Nav2 may have forgotten it since.
        forgotten = dict.fromkeys(self._open_goals() if new else (), GoalStatus.ABORTED)
        for goal, status in {**forgotten, **statuses}.items():
            if status >= GoalStatus.SUCCEEDED and is_open(self._follower.state, goal):
                self._follower.end_mission(goal, status == GoalStatus.SUCCEEDED)
        if new:
            self._goal, self._verdict, self._followed = new[-1], None, None
            self._follower.tell(Awaiting(not self._mission))
            self._take(self._paths.begin(now))

    def hear_path(self, path: NavPath, now: float) -> None:
        atlas = self._follower.state.atlas
        is_elsewhere = (
            path.frame == atlas.frame and abs(path.places[0] - atlas.reckoning.place) > JUMP_M
        )
        self._take(self._paths.hear(path, not is_elsewhere, now))

    def wait(self, now: float) -> None:
        self._take(self._paths.wait(now))

    @property
    def _mission(self) -> Mission | None:
        mission = self._follower.state.mission
        return mission if mission and mission.mission_id == self._goal else None

    def _open_goals(self) -> list[str]:
        state = self._follower.state
        jobs = filter(None, [state.job, *(each.plan.job for each in state.missions)])
        return [job.mission_id for job in jobs if job.returns_home and job.legs[0].name == _LEG]

    def _end(self, is_finished: bool) -> None:
        if self._verdict is None and not self._mission:
            request = Request((0, 0, ""), self._goal, [], [], legs=[Leg(_LEG)], return_home=True)
            self._responder.answer(request, _NO_PATH)
        self._follower.tell(Awaiting(False))
        self._follower.end_mission(self._goal, is_finished)
        self._paths.end()
        self._goal = ""

    def _take(self, path: NavPath | None) -> None:
        if not path:
            return
        if not self.has_poses:
            self._follower.tell(Fix(complex(path.places[0]), path.frame), path.stamp)
        mission, has_same_end = self._mission, ends_alike(path, self._followed)
        usual_speed = self._follower.state.atlas.averages.speed
        if mission and has_same_end and _bears_out(path, mission, usual_speed):
            return
        self._follower.catch_up()
        mission, request, self._followed = self._mission, self._request(path), path
        if mission and (mission.has_set_off or has_same_end):
            with suppress(RejectionError):
                request, _ = self._responder.decider.understand(request, self._follower.find_home)
                self._follower.tell(Replanned(Job.unanswered(request)))
        elif not has_same_end or self._responder.what_if(request)["verdict"] != self._verdict:
            self._verdict = self._responder.answer(request)["verdict"]
        self._follower.tell(Awaiting(False))

    def _request(self, path: NavPath) -> Request:
        decider, state = self._responder.decider, self._follower.state
        model, atlas = decider.explainer.info, state.atlas
        known = decider.given()
        inputs = assumed_inputs(decider.explainer, known, atlas.averages.speed)
        usual = {*known, model.rules.speed, model.rules.slope}
        marks = [GUESSED + name for at, name in enumerate(model.names) if at not in usual]
        names, values = [*model.names, *marks], inputs + [1.0] * len(marks)
        request = Request((0, 0, path.frame), self._goal, names, values, return_home=True)
        has_climbs = path.metres and path.frame == atlas.frame and model.rules.slope not in known
        way = climbs_along(atlas, path.places) if has_climbs else [Piece(path.metres)]
        request.legs = [leg_of(_LEG, model, way, state.conditions(inputs))]
        request.paths = [Leg(points=np.c_[path.places.real, path.places.imag])]
        return request


def _bears_out(path: NavPath, mission: Mission, speed: float) -> bool:
    """Whether it is the rest of the path that is being followed."""
    plan = mission.plan
    left = float(plan.shares_between(mission.position, plan.home_at) @ plan.metres_at(speed))
    unseen = abs(path.places[0] - plan.place_at(mission.position))  # driven since the last look
    is_as_long = abs(unseen + path.metres - left) <= max(_SAME_M, _SAME_SHARE * left)
    return is_as_long and not (mission.locator.off_path_m or mission.locator.is_given_up)
