"""`shap-explainer watch`."""

import signal
import sys
from argparse import Namespace
from contextlib import suppress

from ..errors import printable
from ..views.text import received
from . import FINE
from .node import check_ros


def run(arguments: Namespace) -> int:
    check_ros()
    from ..ros.watch import answers

    for number in (signal.SIGINT, signal.SIGTERM):  # a script's background job ignores the first
        signal.signal(number, signal.default_int_handler)
    print("Looking for explanations. Ctrl-C ends it.", file=sys.stderr)
    with suppress(KeyboardInterrupt):
        for answer in answers(arguments.ros_arguments):
            if isinstance(answer, str):
                print(printable(answer), file=sys.stderr)
            else:
                print(f"\n{received(answer)}", flush=True)
    return FINE
