"""`shap-explainer check`."""

from argparse import Namespace

from ..explainer import Explainer
from ..views.text import understood
from . import FINE


def run(arguments: Namespace) -> int:
    explainer = Explainer.from_yaml(arguments.file)
    print(f"{arguments.file} is a valid model file.\n\n{understood(explainer)}")
    return FINE
