"""The street robot on Nav2's goals, with the node's logic on board and no ROS."""

import cmath
import math
import random
import uuid

import numpy as np

from rig.following import imu
from rig.shift_robots import QuickRover, filled_odometry
from shap_explainer.formats.definitions import DEBRIEF, EXPLANATION, PROGRESS, WEAR
from shap_explainer.robot.nav2.missions import Nav2Missions
from shap_explainer.robot.nav2.paths import NavPath
from shap_explainer.ways.atlas import Fix

EXECUTING, SUCCEEDED, CANCELED, ABORTED = 2, 4, 5, 6
DOCK = (0.0, 0.0)


class Drift:
    """Odometry whose metres are off by a share, and whose heading creeps by radians a metre."""

    def __init__(self, scale=0.0, creep=0.0, turn=0.0, origin=0j):
        self.scale, self.creep, self.turn, self.pose, self._place = scale, creep, turn, origin, 0j

    def pose_at(self, place):
        moved, self._place = place - self._place, place
        self.turn += self.creep * abs(moved)
        self.pose += (1 + self.scale) * moved * cmath.exp(1j * self.turn)
        return self.pose


class DeskSide:
    """What the robot's drivers and Nav2 send, handed to the node's logic."""

    def __init__(self, explainer, folder=None, state_dir=None, **options):
        self._start = lambda: QuickRover(
            explainer, folder, math.nan, state_dir=state_dir, sensed=["temperature"], **options
        )
        self.rover, self.messages = (
            None,
            {kind: [] for kind in (EXPLANATION, PROGRESS, DEBRIEF, WEAR)},
        )
        self.restart()

    @property
    def at_home(self):
        return self.rover.batteries_at_home[-1]

    @property
    def at_end(self):
        return self.rover.batteries_at_end[-1]

    def restart(self, is_killed=False):
        before = self.rover
        if before:
            before.kill() if is_killed else before.responder.close()
        self.rover = self._start()
        self.rover.messages, self.missions = self.messages, Nav2Missions(self.rover.responder)
        if before:
            self.rover.seconds, self.rover.stamp = before.seconds, before.stamp

    def sense(self, speed, pose, heading, slope, celsius, battery):
        rover = self.rover
        rover.seconds, rover.stamp = rover.seconds + 1, rover.stamp + 1
        message = filled_odometry(rover.odometry(speed), speed, pose, heading)
        message.header.frame_id = "odom"
        if slope is not None:
            rover.motion.append(("imu", imu(rover.stamp, slope), rover.seconds))
        rover.motion.append(("odometry", message, rover.seconds))
        rover.hear(celsius, "temperature")
        rover.hear(battery.pop("percentage"), stamp=rover.stamp, **battery)

    def pose(self, place):
        self.missions.has_poses = True
        self.rover.responder.follower.tell(Fix(place, "map"))

    def status(self, statuses, action="navigate_to_pose"):
        self.missions.hear_status(action, statuses, self.rover.seconds)

    def plan(self, places):
        self.missions.hear_path(NavPath(places, "map"), self.rover.seconds)

    def look(self):
        self.missions.wait(self.rover.seconds)
        self.rover.responder.follow()


class Errands:
    """Nav2's part: it plans along the town's streets, again and again, and drives there."""

    def __init__(self, robot, node, seed=0, drift=None, has_imu=True, has_poses=False, pace=10):
        """The planner plans, and the node looks, every `pace` seconds."""
        self.robot, self.node, self.draw = robot, node, random.Random(seed)
        self.drift, self.has_imu, self.has_poses = drift or Drift(), has_imu, has_poses
        self.pace, self.statuses, self._path, self._at = pace, {}, None, 0
        robot.each_second = self._sense
        robot.stand(3 * pace)

    @property
    def place(self):
        return complex(*self.robot.position[:2])

    def path_through(self, *goals):
        starts = [self.robot.position, *goals]
        legs = [self.robot.town.path(start, goal)[1:] for start, goal in zip(starts, goals)]
        return [self.robot.position, *(point for leg in legs for point in leg)]

    def begin(self, path):
        """Gives the goal's id. Its status and its first plan come in either order."""
        goal = str(uuid.UUID(int=self.draw.getrandbits(128)))
        self.statuses = dict([*self.statuses.items()][-5:]) | {goal: EXECUTING}
        self.replan(path)
        news = [lambda: self.node.status(self.statuses), self._plan]
        for send in self.draw.sample(news, 2):
            send()
        self.node.look()
        return goal

    def replan(self, path):
        self._path, self._at = np.array(path)[:, :2] @ np.array([1, 1j]), 0

    def finish(self, status):
        self.statuses[[*self.statuses][-1]], self._path = status, None
        self.node.status(self.statuses)

    def go(self, goal, until=lambda _: False, detour=None):
        """Gives whether it got there. `detour` is a share of the way and a place to go by then."""
        path = self.path_through(goal)
        if len(path) < 2:
            return True
        self.begin(path)
        if detour:
            self.robot.drive(path[: max(int(detour[0] * len(path)), 2)], self.draw, until)
            self.replan(path := self.path_through(detour[1], goal))
        if not self.robot.pack.is_cut_out:
            self.robot.drive(path, self.draw, until)
        is_there = abs(self.place - complex(*goal)) < 0.1 and not self.robot.pack.is_cut_out
        self.finish(SUCCEEDED if is_there else CANCELED)
        return is_there

    def wait(self, seconds, until=lambda _: False):
        return all(not until(self.robot) and self.robot.stand(1) for _ in range(int(seconds)))

    def _plan(self):
        path, at = self._path, self._at
        self._at = at = at + int(abs(path[at : at + 2 * self.pace] - self.place).argmin())
        self.node.plan(np.append(self.place, path[min(at + 1, len(path) - 1) :]))

    def _sense(self, robot):
        pack, drift = robot.pack, self.drift
        self.node.sense(
            robot.speed * (1 + drift.scale),
            drift.pose_at(self.place),
            robot.yaw + drift.turn,
            100 * math.tan(math.asin(robot.climb)) if self.has_imu else None,
            float(pack.celsius),
            {"percentage": pack.percentage, "voltage": pack.volts, "current": -pack.amps},
        )
        if self.has_poses and robot.speed:
            self.node.pose(self.place)
        if not robot.seconds % (max(60, self.pace) if robot.is_charging else self.pace):
            if self._path is not None:
                self._plan()
            self.node.look()
