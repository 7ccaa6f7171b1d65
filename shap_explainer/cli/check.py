"""`shap-explainer check`."""

from argparse import Namespace

from ..explainer import load
from ..files.model_file import read_model_file
from ..views.model import describe_model
from . import FINE


def run(arguments: Namespace) -> int:
    file = read_model_file(arguments.file)
    explainer = load(file)
    print(f"{arguments.file} is a valid model file.\n\n{describe_model(file, explainer)}")
    return FINE
