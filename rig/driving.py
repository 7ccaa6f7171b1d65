"""The package's simulated robot on the shipped route, driven past a real node over DDS."""

import math
import time
from contextlib import contextmanager

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import BatteryState

from rig.robots import EVERYTHING, Operator, Robot
from shap_explainer import Explainer, msg
from shap_explainer.files.legs import read_legs
from shap_explainer.ros.drivers import Drivers, messages_of
from shap_explainer.shipped import EXAMPLE_MODEL, EXAMPLE_ROUTE
from shap_explainer.simulation import SimulatedDelivery

RELIABLE = QoSProfile(depth=5000)
BEST_EFFORT = QoSProfile(depth=5000, reliability=ReliabilityPolicy.BEST_EFFORT)
_STRETCH_SECONDS, _LAG_M = 75, 30


def delivery(charge=0.95, headwind=0.0, metres=3000.0):
    """`metres` is each leg's length."""
    explainer = Explainer.from_yaml(EXAMPLE_MODEL)
    legs = read_legs(EXAMPLE_ROUTE, explainer.spec).legs
    legs = [leg._replace(distance_m=float(metres)) for leg in legs]
    return SimulatedDelivery(explainer, {"speed": 1.6, "temperature": 4}, legs, charge, headwind)


class Driver(Operator):
    """An operator who also publishes the robot's motion and battery, and hears what comes of it."""

    def __init__(self, namespace, robot, qos=RELIABLE, step=5.0, has_stamps=True):
        """`step` is the seconds between two messages, on the robot's clock."""
        super().__init__(namespace)
        self.robot, self.step, self.has_stamps = robot, step, has_stamps
        self.drivers = Drivers(self.node, qos)
        self.progress, self.debriefs, self.at_end = [], [], []
        listen = self.node.create_subscription
        listen(msg.Progress, "shap_explainer/progress", self.progress.append, 1000)
        listen(msg.Debrief, "shap_explainer/debrief", self.debriefs.append, EVERYTHING)
        # Reliable and volatile, as Nav2's IsBatteryLow subscribes.
        listen(BatteryState, "shap_explainer/battery_at_end", self.at_end.append, 1000)

    @property
    def learnt(self):
        return [each for each in self.wear if each.event == each.EVENT_OUTCOME]

    def dock(self):
        """Until the node has looked at the battery, and knows the odometry's rate."""
        self.connect().wait(lambda: self.drivers.are_heard)
        self.at_end.clear()
        self.wait(lambda: self._stay_docked() or (self.at_end and self.at_end[-1].percentage))
        self._stay_docked()
        return self

    def plan(self, mission_id="job"):
        legs = [msg.Leg(**leg._asdict()) for leg in self.robot.legs]
        return self.decide(msg.MissionFeatures(mission_id=mission_id, legs=legs))

    def moments(self, seconds=None):
        """For so long, or else to the route's end and a stop that shows it."""
        if seconds is not None:
            return [self.robot.go_on(self.step) for _ in range(round(seconds / self.step))]
        found = []
        while self.robot.legs and self.robot.charge > 0:
            found.append(self.robot.go_on(self.step))
        return found + self.moments(60 + 2 * self.step)

    def drive(self, seconds=None, rate=1000):
        self.play(self.moments(seconds), rate)

    def drive_out_in_step(self, seconds):
        """A busy node would take it all in a few looks, so it gets one for each stretch."""
        for _ in range(seconds // _STRETCH_SECONDS):
            self.drive(_STRETCH_SECONDS)
            self.wait(lambda: any(p.driven_m > self.robot.metres - _LAG_M for p in self.progress))

    def play(self, moments, rate=math.inf):
        """`rate` is the robot's seconds in one of ours."""
        encoded = [self._encoded(moment) for moment in moments]
        started = time.monotonic()
        for number, messages in enumerate(encoded, 1):
            for topic, data in messages.items():
                self.drivers.publishers[topic].publish(data)
            self.listen(started + number * self.step / rate - time.monotonic())

    def _stay_docked(self):
        self.play([self.robot.stay_docked(self.step) for _ in range(10)], 100 * self.step)

    def _encoded(self, moment):
        messages = messages_of(moment if self.has_stamps else moment._replace(seconds=0.0))
        return {topic: serialize_message(message) for topic, message in messages.items()}


@contextmanager
def driving(robot, /, driver_options=None, **parameters):
    with (
        Robot(**{"assume_full_battery": False} | parameters) as node,
        Driver(node.namespace, robot, **driver_options or {}) as driver,
    ):
        yield node, driver.dock()
