"""The subscriptions to the robot's place on the map, and to Nav2's plans and goals."""

import time
import uuid
from contextlib import suppress
from operator import itemgetter

from action_msgs.msg import GoalStatusArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from ..errors import InputError
from ..robot.nav2.missions import Nav2Missions
from ..robot.nav2.paths import path_of
from ..robot.responder import Responder
from ..sensors.series import LARGEST_READING
from ..ways.atlas import Fix
from .endpoints import Inbox

_ACTIONS = "navigate_to_pose", "navigate_through_poses"
_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_STATUS_QOS = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_PLAN_QOS = QoSProfile(depth=5)


class Navigation:
    def __init__(self, node: Node, responder: Responder, has_nav2: bool) -> None:
        self._follower, self._missions = responder.follower, Nav2Missions(responder)
        # AMCL latches its pose and is silent while the robot stands. Others do not latch.
        self._poses = [
            Inbox(node, PoseWithCovarianceStamped, "pose", qos) for qos in (_LATCHED, _LATEST)
        ]
        self._inboxes: dict[str, Inbox] = {}
        if has_nav2:
            self._inboxes = {
                action: Inbox(node, GoalStatusArray, f"{action}/_action/status", _STATUS_QOS)
                for action in _ACTIONS
            } | {"plan": Inbox(node, Path, "plan", _PLAN_QOS)}

    def listen(self) -> None:
        """Callers must hold the responder's lock. A message that makes no sense is passed over."""
        for data in [*filter(None, (inbox.take() for inbox in self._poses))][-1:]:
            with suppress(RuntimeError, UnicodeDecodeError):
                self._hear_pose(deserialize_message(data, PoseWithCovarianceStamped))
        arrived = [
            (arrival, name, data)
            for name, inbox in self._inboxes.items()
            for data, arrival in iter(inbox.take_with_time, None)
        ]
        now = time.monotonic()
        for _, name, data in sorted(arrived, key=itemgetter(0)):
            with suppress(RuntimeError, InputError):
                if name in _ACTIONS:
                    self._missions.hear_status(name, _statuses(data), now)
                else:
                    self._missions.hear_path(path_of(data), now)
        self._missions.wait(now)

    def _hear_pose(self, message: PoseWithCovarianceStamped) -> None:
        header, at = message.header, message.pose.pose.position
        if abs(at.x) + abs(at.y) < LARGEST_READING:
            self._missions.has_poses = True
            fix = Fix(complex(at.x, at.y), header.frame_id.lstrip("/") or "map")
            self._follower.tell(fix, header.stamp.sec + header.stamp.nanosec / 1e9)


def _statuses(data: bytes) -> dict[str, int]:
    goals = deserialize_message(data, GoalStatusArray).status_list
    goals.sort(key=lambda each: (each.goal_info.stamp.sec, each.goal_info.stamp.nanosec))
    return {str(uuid.UUID(bytes=bytes(each.goal_info.goal_id.uuid))): each.status for each in goals}
