"""The simulated robot's odometry, IMU and gauge, played to the node's logic with no ROS."""

import math
from types import SimpleNamespace as Fields

import numpy as np

from rig.desk import Desk
from shap_explainer.answers.legs import legs_of
from shap_explainer.formats.definitions import DEBRIEF, PROGRESS, WEAR
from shap_explainer.robot.link import Request


def _header(stamp):
    return Fields(stamp=Fields(sec=int(stamp // 1), nanosec=int(stamp % 1 * 1e9)), frame_id="")


def odometry(stamp, speed, x=0.0):
    """With the fields of nav_msgs/Odometry, for a robot that drives along x."""
    pose = Fields(position=Fields(x=x, y=0.0, z=0.0), orientation=Fields(x=0, y=0, z=0, w=1))
    twist = Fields(twist=Fields(linear=Fields(x=speed, y=0.0)))
    return Fields(header=_header(stamp), child_frame_id="", pose=Fields(pose=pose), twist=twist)


def imu(stamp, slope):
    """With the fields of sensor_msgs/Imu. Uphill is a negative pitch."""
    half = -math.atan(slope / 100) / 2
    return Fields(
        header=_header(stamp),
        orientation=Fields(x=0.0, y=math.sin(half), z=0.0, w=math.cos(half)),
        orientation_covariance=[0.0],
        linear_acceleration=Fields(x=0.0, y=0.0, z=0.0),
    )


class Rover(Desk):
    """A desk on a robot. Its odometry's clock and its own run alike, unless a test changes one."""

    def __init__(
        self,
        explainer,
        folder=None,
        charge=1.0,
        look_seconds=5.0,
        tilt=None,
        stamp=1000.0,
        x=10.0,
        battery_fields=(),
        **options,
    ):
        """It has an IMU if `tilt` is given, which that adds to each slope."""
        super().__init__(explainer, folder, **options)
        self.explainer, self.look_seconds, self.tilt = explainer, look_seconds, tilt
        self.stamp, self.x, self.charge, self.battery_fields = (
            stamp,
            x,
            charge,
            dict(battery_fields),
        )
        self._looked_at = -math.inf
        self.stand(2)

    @property
    def progress(self):
        return self._of(PROGRESS)

    @property
    def debriefs(self):
        return self._of(DEBRIEF)

    @property
    def outcomes(self):
        return [each for each in self._of(WEAR) if each.event == each.EVENT_OUTCOME]

    def plan(
        self, mission, legs=(), mission_id="job", required_minutes=0.0, distance_m=0.0, frame=""
    ):
        """`mission` and `legs` are as `Explainer.explain` takes them. Gives the answer."""
        self.look()
        values, own = [*map(float, mission.values())], legs_of(self.explainer.info, legs)
        need = float(required_minutes), float(distance_m)
        self.responder.answer(
            Request((0, 0, frame), mission_id, [*mission], values, *need, -1.0, own)
        )
        return self.published[-1]

    def end(self, mission_id="", is_finished=False):
        """As `~/end_mission`. Gives its `success`."""
        return self.responder.follower.end_mission(mission_id, is_finished)

    def step(self, seconds, speed, charge=None, slope=0.0, is_heard=True):
        """`charge` is the gauge's reading at its end."""
        self.seconds, self.stamp = self.seconds + seconds, self.stamp + seconds
        self.x += speed * seconds
        self.charge = self.charge if charge is None else charge
        if is_heard and self.tilt is not None:
            self.motion.append(("imu", imu(self.stamp, slope + self.tilt), self.seconds))
        if is_heard:
            self.motion.append(("odometry", self.odometry(speed), self.seconds))
        if self.seconds >= self._looked_at + self.look_seconds:
            self.look()

    def odometry(self, speed):
        return odometry(self.stamp, speed, self.x)

    def stand(self, seconds, charge=None):
        for _ in range(int(seconds)):
            self.step(1.0, 0.0, charge)
        self.look()

    def play(self, samples, rows=slice(None), is_heard=True):
        """Those of `SimulatedRobot.drive`, or some `rows` of them."""
        columns = np.diff(samples.time), samples.speed[1:], samples.gauge[1:], samples.slope[1:]
        for row in zip(*(column[rows].tolist() for column in columns)):
            self.step(*row, is_heard)
        self.look()

    def look(self):
        if self.charge == self.charge:
            self.hear(self.charge, voltage=24.0, **self.battery_fields)
        self._looked_at = self.seconds
        self.responder.follow()

    def _of(self, kind):
        return [each for each in self.published if each.__msgtype__ == kind]
