"""A stand-in for Nav2 and the robot's drivers, which talks to a real node over DDS.

Its action servers are rclpy's own. The wheels have no nav2_msgs, so their action is test_msgs'
Fibonacci: a listener sees only the status, whose type is the same for every action.
"""

import math
import time
import uuid
from contextlib import contextmanager

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry, Path
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message
from rclpy.task import Future
from sensor_msgs.msg import BatteryState, Imu
from std_msgs.msg import Float64
from test_msgs.action import Fibonacci
from unique_identifier_msgs.msg import UUID

from rig.driving import BEST_EFFORT
from rig.errands import ABORTED, CANCELED, SUCCEEDED
from rig.robots import EVERYTHING, PATIENCE, Operator, Robot
from rig.shift_robots import filled_odometry
from shap_explainer import msg
from shap_explainer.ros.drivers import Drivers

ACTIONS = "navigate_to_pose", "navigate_through_poses"
# Nav2's poses are 5 cm apart. On a fast clock, so many would crowd the odometry out of DDS.
SPACING_M = 1.0
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def encoded_path(places, stamp=0.0):
    """A nav_msgs/Path on the map. rclpy encodes two poses, and the rest copy the second."""

    def encoded(count):
        return serialize_message(_stamped(Path(poses=[pose] * count), stamp, "map"))

    pose = _stamped(PoseStamped(), stamp, "map")
    first = encoded(1)
    later = encoded(2)[len(first) :]
    data = bytearray(first + later * (len(places) - 1))
    np.frombuffer(data, "<u4", 1, offset=20)[0] = len(places)
    np.ndarray(len(places), "<c16", data, len(first) - 7 * 8, (len(later),))[:] = places
    return bytes(data)


def dense(places):
    along = np.append(0.0, abs(np.diff(places)).cumsum())
    return np.interp(np.linspace(0, along[-1], round(along[-1] / SPACING_M) + 1), along, places)


def _stamped(message, stamp, frame=""):
    header = message.header
    header.stamp.sec, header.stamp.nanosec = divmod(round(stamp * 1e9), 10**9)
    header.frame_id = frame
    return message


class Navigator:
    """One of bt_navigator's action servers, and a client that sends it goals."""

    def __init__(self, operator, action):
        self._wait, self._goals, self._endings = operator.wait, {}, {}
        self._server = ActionServer(
            operator.node,
            Fibonacci,
            action,
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        self._client = ActionClient(operator.node, Fibonacci, action)

    def bring_about(self, statuses):
        """As in Nav2, a goal that pre-empts another is accepted before that one is aborted."""
        for goal in [each for each in statuses if each not in self._goals]:
            self._send(goal)
        for goal, status in statuses.items():
            if status >= SUCCEEDED and not self._endings[goal].done():
                self._end(goal, status)

    def close(self):
        self.bring_about(dict.fromkeys(self._goals, ABORTED))
        self._client.destroy()
        self._server.destroy()

    def _send(self, goal):
        self._wait(self._client.server_is_ready)
        goal_id = UUID(uuid=[*uuid.UUID(goal).bytes])
        sent = self._client.send_goal_async(Fibonacci.Goal(), goal_uuid=goal_id)
        self._wait(lambda: sent.done() and goal in self._endings)
        self._goals[goal] = sent.result()

    def _end(self, goal, status):
        if status == CANCELED:
            self._wait(self._goals[goal].cancel_goal_async().done)
        result = self._goals[goal].get_result_async()
        self._endings[goal].set_result(status)
        self._wait(result.done)
        assert result.result().status == status

    async def _execute(self, handle):
        ending = self._endings[str(uuid.UUID(bytes=bytes(handle.goal_id.uuid)))] = Future()
        ends = {SUCCEEDED: handle.succeed, CANCELED: handle.canceled, ABORTED: handle.abort}
        ends[await ending]()
        return Fibonacci.Result()


class Nav2Side(Operator):
    """In place of `DeskSide`. The robot's clock runs as fast as the node looks."""

    def __init__(self, namespace):
        super().__init__(namespace)
        self.drivers, self.stamp, self._sensed_at = Drivers(self.node, BEST_EFFORT), 1000.0, 0.0
        self.progress = self.listen_to(msg.Progress, "progress", 1000)
        self.debriefs = self.listen_to(msg.Debrief, "debrief", EVERYTHING)
        # Reliable and volatile, as Nav2's IsBatteryLow subscribes from Lyrical on.
        self.batteries_at_home = self.listen_to(BatteryState, "battery_at_home", 1000)
        self.batteries_at_end = self.listen_to(BatteryState, "battery_at_end", 1000)
        self._navigators = {action: Navigator(self, action) for action in ACTIONS}
        publisher = self.node.create_publisher
        self.plans = publisher(Path, "plan", 1)
        self.poses = publisher(PoseWithCovarianceStamped, "amcl_pose", LATCHED)
        self._temperatures = publisher(Float64, "temperature", 1)

    def __exit__(self, *_):
        for each in self._navigators.values():
            each.close()
        super().__exit__()

    @property
    def at_home(self):
        return self.batteries_at_home[-1].percentage

    @property
    def at_end(self):
        return self.batteries_at_end[-1].percentage

    def listen_to(self, kind, name, qos):
        """Gives the list that the node's messages on this topic are added to."""
        heard = []
        self.node.create_subscription(kind, f"shap_explainer/{name}", heard.append, qos)
        return heard

    def listen(self, seconds):
        """While a goal runs, rclpy gets to the messages only if each spin has the same timeout."""
        deadline = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() >= deadline, seconds + PATIENCE)

    def connect(self):
        super().connect()
        self.wait(lambda: self.drivers.are_heard and self.plans.get_subscription_count())
        return self

    def sense(self, speed, pose, heading, slope, celsius, battery):
        self.stamp += 1
        self._temperatures.publish(Float64(data=celsius))
        messages = {"battery_state": BatteryState(present=True, **battery)}
        if slope is not None:
            imu, half = messages.setdefault("imu", Imu()), -math.atan(slope / 100) / 2
            imu.orientation.y, imu.orientation.w = math.sin(half), math.cos(half)
        messages["odom"] = filled_odometry(Odometry(), float(speed), complex(pose), heading)
        for topic, message in messages.items():
            frame = "odom" if topic == "odom" else ""
            self.drivers.publishers[topic].publish(_stamped(message, self.stamp, frame))
        self._sensed_at = time.time()

    def pose(self, place):
        message = _stamped(PoseWithCovarianceStamped(), self.stamp, "map")
        message.pose.pose.position.x, message.pose.pose.position.y = place.real, place.imag
        self.poses.publish(message)

    def status(self, statuses, action=ACTIONS[0]):
        self._navigators[action].bring_about(statuses)

    def plan(self, places):
        self.plans.publish(encoded_path(dense(places), self.stamp))

    def look(self):
        """Until the node has looked since the last readings were sent."""
        heard = self.batteries_at_home
        self.wait(lambda: heard and seconds_of(heard[-1]) > self._sensed_at)


def seconds_of(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def nav2_node(namespace=None, **parameters):
    """Its readings never grow stale, since a busy machine may hold the stand-in up."""
    defaults = {"nav2": True, "assume_full_battery": False, "max_reading_age": PATIENCE}
    defaults["sensors.temperature.topic"] = "temperature"
    defaults["sensors.temperature.type"] = "std_msgs/msg/Float64"
    return Robot(namespace, **defaults | parameters)


@contextmanager
def navigating(**parameters):
    with nav2_node(**parameters) as node, Nav2Side(node.namespace) as nav2:
        yield node, nav2.connect()
