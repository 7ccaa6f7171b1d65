"""Our message types as a bag declares them."""

import re

from ..shipped import MESSAGES

REQUEST = "shap_explainer/msg/MissionFeatures"
EXPLANATION = "shap_explainer/msg/Explanation"
CARD = "shap_explainer/msg/ModelCard"
TYPES = (REQUEST, EXPLANATION, CARD)

_STANDARD = {
    "std_msgs/Header": "builtin_interfaces/Time stamp\nstring frame_id\n",
    "builtin_interfaces/Time": "int32 sec\nuint32 nanosec\n",
}


def definition(message_type: str) -> str:
    """The `ros2msg` text of a type, followed by that of each type inside it."""
    text = _source(message_type.rpartition("/")[2])
    nested = re.findall(r"^([A-Z]\w*)\[\]", text, re.MULTILINE)
    parts = {f"shap_explainer/{name}": _source(name) for name in nested} | _STANDARD
    return text + "".join(f"\n{'=' * 80}\nMSG: {name}\n{body}" for name, body in parts.items())


def _source(name: str) -> str:
    return (MESSAGES / f"{name}.msg").read_text(encoding="utf-8")
