"""The typed dictionaries of `formats/messages.py` against the .msg files that ROS builds."""

from collections.abc import Sequence
from typing import get_args, get_origin, get_type_hints

import pytest

from shap_explainer.formats import messages
from shap_explainer.formats.definitions import MESSAGES, Header
from shap_explainer.robot.diagnostics import DiagnosticTasks
from shap_explainer.robot.disk import Disk
from shap_explainer.robot.learning.learner import Learner

TYPED = {
    "Advice": messages.AdviceFields,
    "Categories": messages.CategoriesFields,
    "Contribution": messages.ContributionFields,
    "Debrief": messages.DebriefFields,
    "Explanation": messages.ExplanationFields,
    "Feature": messages.FeatureFields,
    "Interaction": messages.InteractionFields,
    "Leg": messages.LegFields,
    "LegResult": messages.LegResultFields,
    "Limit": messages.LimitFields,
    "MissionFeatures": messages.RequestFields,
    "ModelCard": messages.CardFields,
    "Progress": messages.ProgressFields,
    "Seal": messages.SealFields,
}
PYTHON_TYPES = {
    **TYPED,
    **dict.fromkeys(["int8", "int32", "uint8", "uint32", "uint64"], int),
    "bool": bool,
    "float64": float,
    "string": str,
    "std_msgs/Header": Header,
    "geometry_msgs/Point": object,
}


def declared_fields(message):
    """The Python type of each field in a .msg file, inside a list for an array."""
    fields = {}
    for line in (MESSAGES / f"{message}.msg").read_text("utf-8").splitlines():
        declaration = line.partition("#")[0].strip()
        if declaration and "=" not in declaration:
            ros_type, name = declaration.split()[:2]
            item = PYTHON_TYPES[ros_type.removesuffix("[]")]
            fields[name] = [item] if ros_type.endswith("[]") else item
    return fields


@pytest.mark.parametrize("message", TYPED)
def test_a_type_has_the_fields_of_its_message(message):
    typed = {
        name: list(get_args(hint)) if get_origin(hint) in (list, Sequence) else hint
        for name, hint in get_type_hints(TYPED[message]).items()
    }
    assert typed == declared_fields(message)


def test_the_learner_fills_the_rest_of_a_wear_message():
    disk = Disk()
    body = Learner(DiagnosticTasks(), disk, None, "run").reset()
    disk.close()
    assert {*body, *get_type_hints(messages.RunFields)} == declared_fields("Wear").keys()
