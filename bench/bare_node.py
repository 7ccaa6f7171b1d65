"""The least that an rclpy node can do with our messages: relay each request as a fixed answer."""

import os
import signal

import rclpy
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, Imu

from shap_explainer import msg

rclpy.init()
signal.signal(signal.SIGTERM, signal.SIG_DFL)
node = rclpy.create_node("shap_explainer")
latched = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
publisher = node.create_publisher(msg.Explanation, "~/explanation", latched)
answer = msg.Explanation(summary="s" * 90, method="mean", model_id="m" * 16, run_id="r" * 16)
answer.contributions = [msg.Contribution(name="feature", unit="kg") for _ in range(4)]
answer.interactions = [msg.Interaction(first="load", second="slope")]
answer.battery = [msg.Contribution(name=name) for name in ("health", "charge", "reserve")]
answer.robot = node.get_namespace()
# Asked to, it also writes and syncs some bytes before each answer.
payload = os.urandom(int(os.getenv("SYNC_BYTES", "0")))
file = os.open(os.environ["SYNC_FILE"], os.O_WRONLY | os.O_CREAT) if payload else None


def relay(request: msg.MissionFeatures) -> None:
    answer.mission_id = request.mission_id
    if file:
        os.write(file, payload)
        os.fsync(file)
    publisher.publish(answer)


node.create_subscription(msg.MissionFeatures, "mission_features", relay, 10)
# A node that follows a mission has to listen to these too.
for kind, topic in ((BatteryState, "battery_state"), (Odometry, "odom"), (Imu, "imu")):
    node.create_subscription(kind, topic, lambda _: None, qos_profile_sensor_data)
node.create_subscription(msg.MissionOutcome, "mission_outcomes", lambda _: None, 10)
rclpy.spin(node)
