"""`shap-explainer watch`."""

import signal
import sys
import time
from argparse import Namespace
from contextlib import suppress

from ..errors import printable
from ..formats.definitions import DEBRIEF, EXPLANATION, PROGRESS
from ..formats.messages import ReceivedAnswer, ReceivedDebrief, ReceivedProgress
from ..views.commentary import Commentary
from ..views.text import received
from . import FINE
from .node import check_ros

_POLL_SECONDS = 0.05


def run(arguments: Namespace) -> int:
    check_ros()
    from ..ros.discovery import Robots, listening_node

    for number in (signal.SIGINT, signal.SIGTERM):  # a script's background job ignores the first
        signal.signal(number, signal.default_int_handler)
    print("Looking for explanations. Ctrl-C ends it.", file=sys.stderr)
    commentary, kinds = Commentary(), (EXPLANATION, PROGRESS, DEBRIEF)
    with suppress(KeyboardInterrupt), listening_node("watch", arguments.ros_arguments) as node:
        found = Robots(node, kinds)
        while True:
            now = time.monotonic()
            for news in found.news():
                if isinstance(news, str):
                    print(printable(news), file=sys.stderr)
                elif isinstance(news, ReceivedAnswer):
                    _show(["", received(news.answer)])
                elif isinstance(news, ReceivedProgress):
                    _show(commentary.progress(news.node, news.progress, now))
                elif isinstance(news, ReceivedDebrief):
                    _show(commentary.debrief(news.node, news.debrief, now))
            _show(commentary.silences(now))
            time.sleep(_POLL_SECONDS)
    return FINE


def _show(lines: list[str]) -> None:
    if lines:
        print("\n".join(lines), flush=True)
