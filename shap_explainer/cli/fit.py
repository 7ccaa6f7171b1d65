"""`shap-explainer fit`, for a table of missions or for logs."""

from argparse import Namespace


def run(arguments: Namespace) -> int:
    if arguments.target:
        from .fit_table import run
    else:
        from .fit_logs import run
    return run(arguments)
