"""Our message types as a bag declares them."""

import re
from pathlib import Path
from typing import Any

VERSION = 4  # of the format that this release writes
MESSAGES = Path(__file__).parent / f"v{VERSION}/msg"

REQUEST = "shap_explainer/msg/MissionFeatures"
EXPLANATION = "shap_explainer/msg/Explanation"
CARD = "shap_explainer/msg/ModelCard"
WEAR = "shap_explainer/msg/Wear"
SEAL = "shap_explainer/msg/Seal"
PROGRESS = "shap_explainer/msg/Progress"
DEBRIEF = "shap_explainer/msg/Debrief"
TYPES: tuple[str, ...] = (REQUEST, EXPLANATION, CARD, WEAR, SEAL, PROGRESS, DEBRIEF)
Message = tuple[str, bytes]  # its type, and its CDR bytes
Fields = dict[str, Any]  # of one message, by name
Stamp = tuple[int, int]  # sec and nanosec
Header = tuple[int, int, str]  # the stamp, and the frame_id

# A record's frame_id names its format. Only the stamp comes before it, so a reader finds it
# whatever fields the messages gain.
FORMAT_PREFIX = "format_"
_FRAME_ID = f"{FORMAT_PREFIX}{VERSION}"

_POINT = "float64 x\nfloat64 y\nfloat64 z\n"
_STANDARD = {
    "std_msgs/Header": "builtin_interfaces/Time stamp\nstring frame_id\n",
    "builtin_interfaces/Time": "int32 sec\nuint32 nanosec\n",
}


def record_header(stamp: Stamp) -> Header:
    return *stamp, _FRAME_ID


def definition(message_type: str, folder: Path = MESSAGES) -> str:
    """The `ros2msg` text of a type, followed by that of each type inside it."""

    def source(name: str) -> str:
        text = (folder / f"{name}.msg").read_text(encoding="utf-8")
        return re.sub(" +#", " #", text)  # each bag holds it several times

    text = source(message_type.rpartition("/")[2])
    parts, unread = {}, [text]
    while unread:
        for name in re.findall(r"^([A-Z]\w*|geometry_msgs/Point)\[\]", unread.pop(0), re.MULTILINE):
            full = name if "/" in name else f"shap_explainer/{name}"
            parts[full] = _POINT if "/" in name else source(name)
            unread.append(parts[full])
    parts |= _STANDARD
    return text + "".join(f"\n{'=' * 80}\nMSG: {name}\n{body}" for name, body in parts.items())
