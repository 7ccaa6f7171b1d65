"""Runs the command line with little memory and processor time."""

import os
import resource
import subprocess
import sys

from rig.model_files import ROOT


def run_capped(*arguments, gigabytes=1.5, seconds=20):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (int(gigabytes * 1e9),) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    command = [sys.executable, "-m", "shap_explainer", *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    return subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=cap,
        env=environment,
        cwd=ROOT,
        timeout=120,
    )
