"""Reading a bag that is mostly camera images, beside `rosbags` decoding the topics that we use."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rosbags.rosbag2 import Reader

from rig.log_bags import IMAGE, STORE, write_log_bag
from rig.simulated_robot import Drive, SimulatedRobot
from shap_explainer.logs.from_bags import read_bags
from shap_explainer.spec.features import Feature

from .measuring import Line, megabytes, race, within

IMAGE_BYTES = 640 * 480 * 3
STEP_SECONDS = 0.01  # the IMU's; the odometry has 50 Hz, and the battery and the camera 10 Hz
EVERY = {"/odom": 2, "/battery_state": 10, "/camera/image_raw": 10, "/temperature": 100}
_PEAK = """
import sys; from pathlib import Path; from shap_explainer.logs.from_bags import read_bags
read_bags([Path(sys.argv[1])], [])
print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])
"""


def measure(scratch: Path, size: float = 2e9) -> Iterator[Line]:
    metres = size / IMAGE_BYTES * EVERY["/camera/image_raw"] * STEP_SECONDS
    hill = Drive("hill", np.array([0, metres / 2, metres]), np.array([0, 1, 0]), 1.0, 5.0)
    samples = SimulatedRobot().drive([hill], step_seconds=STEP_SECONDS)
    sensors = {"current": True, "imu": True, "temperature": True}
    for name, file in (("MCAP", "camera.mcap"), ("SQLite", "camera.db3")):
        path = write_log_bag(
            scratch / file, samples, image_bytes=IMAGE_BYTES, every=EVERY, **sensors
        )
        what = f"{path.stat().st_size / 1e9:.1f} GB of {name}, mostly images"
        contenders = {
            "ours": lambda _, path=path: read_bags([path], [Feature("temperature")]),
            "rosbags": lambda _, path=path: _decode(path),
        }
        times = race(contenders, rounds=3, calls=1)
        yield within(f"{what}, beside rosbags", times["ours"], times["rosbags"], 1)
        peak = 1024 * int(subprocess.check_output([sys.executable, "-c", _PEAK, path]))
        yield f"{what}, peak memory", f"{megabytes(peak)}, under 300 MB", peak < 300e6
        path.unlink()


def _decode(path: Path) -> None:
    with Reader(path) as reader:
        used = [each for each in reader.connections if each.msgtype != IMAGE]
        for connection, _, data in reader.messages(used):
            STORE.deserialize_cdr(data, connection.msgtype)
