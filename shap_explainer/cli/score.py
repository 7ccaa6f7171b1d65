"""`shap-explainer score`, for a table of missions or for logs."""

from argparse import Namespace


def run(arguments: Namespace) -> int:
    if arguments.target:
        from .score_table import run
    else:
        from .score_logs import run
    return run(arguments)
