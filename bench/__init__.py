"""`make bench` compares speeds with peers, and `make stress` applies load and faults."""

import os
import tempfile

_ros_home = tempfile.TemporaryDirectory(prefix="shap_explainer_bench_")
os.environ |= {"ROS_HOME": _ros_home.name, "ROS_LOG_DIR": _ros_home.name}
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
