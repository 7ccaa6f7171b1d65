"""Keeps the missions in `state_dir`: a line with the state, and one for each request since.

The ways that the robot has driven have a file of their own.
"""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...explainer import Explainer
from ...tracking.drain import Drain
from ...tracking.plan import Job
from ...tracking.samples import Asked, Rejected
from ...tracking.state import Tracking, features_of
from ...ways.atlas import UNSAVED_M, Atlas
from ..disk import Disk
from ..kept import KeptFile
from ..state import StateFile, StateFolder

_IS_OUTDATED = "following_is_outdated"  # an empty file, which fits on a full disk


def _without_a_queue(data: dict[str, Any]) -> dict[str, Any]:
    """From release 0.3.0. A job that waited its turn is the mission only if none was running."""
    schedule, mission = data["schedule"], data["schedule"]["running"]
    del schedule["gauge"]["has_risen"]
    if mission:
        del mission["gauge"]["has_risen"]
        has_rival = any(flatters for _, flatters in mission.pop("rivals"))
        mission["may_flatter"] = mission.pop("has_started_unseen") or has_rival
        mission |= {"held": mission["verdict"], "length_before": mission["origin"], "locator": {}}
        gauge = mission["gauge"]
        mission["own_drain"] = vars(Drain.steady(gauge["expected"], gauge["used"]))
    tracking = {
        **{name: data[name] for name in ("features", "tilt")},
        **{name: schedule[name] for name in ("gauge", "is_lost")},
        "mission": mission,
        "job": schedule["waiting"][-1] if schedule["waiting"] and not mission else None,
        "leftovers": [],
        "rejected": None,
        "evidence": [],
        "delays": [],
        "homeward": [[], 1.0, False],
    }
    return {"tracking": tracking, "odometry": data["odometry"], "learnt": data["learnt"]}


_FILE = StateFile("following.json", [_without_a_queue])
_WAYS = StateFile("ways.json")


class Resumed(NamedTuple):
    tracking: Tracking
    odometry: Sequence[float]  # the last row
    learnt: list[str]
    requests: list[Asked | Rejected]  # which `tracking` has yet to take


class SavedFollowing:
    """What is handed to it is written before anything that is handed to the disk later."""

    def __init__(self, disk: Disk, folder: StateFolder | None, home: complex | None = None) -> None:
        self._disk, self._folder, self._lock = disk, folder, threading.Lock()
        self._unsaved: list[dict[str, Any]] = []
        self.has_state = False  # of this run, to which requests can be added
        self.fault = ""  # why the last change could not be saved
        lines = folder.read(_FILE) if folder else None
        is_outdated = bool(folder and folder.is_marked(_IS_OUTDATED))
        # The robot may then be on another mission than the one that was saved.
        self._is_doubtful = is_outdated or bool(lines and (lines.is_damaged or lines.is_torn))
        self._lines = lines.data if lines else []
        ways = folder.read(_WAYS).data if folder else []
        self._atlas = Atlas.from_json(ways[0]) if ways else Atlas()
        self._ways_file = KeptFile(folder, _WAYS, _version_of(self._atlas))
        self._atlas.state_home(home)

    def resume(self, explainer: Explainer) -> Resumed:
        resumed = self._missions(explainer)
        resumed.tracking.atlas = self._atlas
        return resumed

    def save_atlas(self, atlas: Atlas, is_the_last: bool = False) -> None:
        self._ways_file.save(self._disk, _version_of(atlas, is_the_last), atlas.as_json)

    def _missions(self, explainer: Explainer) -> Resumed:
        lines, self._lines = self._lines, []
        if not (lines and "tracking" in lines[0]):
            return Resumed(Tracking(explainer, is_lost=self._is_doubtful), (), [], [])
        state, *requests = lines
        is_alike = state["tracking"]["features"] == features_of(explainer)
        if self._is_doubtful or (requests and not is_alike):
            tracking, requests = Tracking(explainer, is_lost=True), []
        else:
            tracking = Tracking.from_json(explainer, state["tracking"])
        return Resumed(tracking, state["odometry"], state["learnt"], [*map(_request, requests)])

    def save(self, tracking: Tracking, odometry: Sequence[float], learnt: Sequence[str]) -> None:
        if self._folder:
            state = {"tracking": tracking.as_json(), "odometry": odometry, "learnt": [*learnt]}
            self.has_state = True
            self._hand_over([state], outdates_the_rest=True)

    def add(self, requests: Iterable[Asked | Rejected]) -> None:
        if self._folder:
            self._hand_over([*map(_line, requests)], outdates_the_rest=False)

    def _hand_over(self, lines: list[dict[str, Any]], outdates_the_rest: bool) -> None:
        with self._lock:
            is_queued = bool(self._unsaved)
            self._unsaved = lines if outdates_the_rest else self._unsaved + lines
        if not (is_queued and self._disk.is_stalled):  # nothing piles up in a stall
            self._disk.later(self._write)

    def _write(self) -> None:
        with self._lock:
            lines, self._unsaved = self._unsaved, []
        if not (self._folder and lines):
            return
        try:
            if "tracking" in lines[0]:
                self._folder.replace(_FILE, lines)
                self._folder.mark(_IS_OUTDATED, is_set=False)
                self.fault = ""
            elif not self.fault:
                self._folder.append(_FILE, lines, sync=True)
        except OSError as error:
            self.fault = str(error)
            with suppress(OSError):
                self._folder.mark(_IS_OUTDATED)


def _version_of(atlas: Atlas, is_the_last: bool = False) -> tuple[int, float]:
    """It changes every so many metres, and when the robot stops."""
    metres = atlas.odometer_m
    return atlas.revision, metres if is_the_last or not atlas.speed else -(metres // UNSAVED_M)


def _line(request: Asked | Rejected) -> dict[str, Any]:
    if isinstance(request, Rejected):
        return {"rejected": request}
    return {"job": request.job, "charge": request.charge}


def _request(line: dict[str, Any]) -> Asked | Rejected:
    if "rejected" in line:
        return Rejected(*line["rejected"])
    return Asked(line["job"] and Job.from_json(line["job"]), line["charge"])
