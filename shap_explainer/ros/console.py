"""Keeps a stalled disk or console from blocking the node's log.

rclpy logs while it holds Python's lock, so one blocked write stops every thread of the node.
"""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO

NO_LOG_FILE = ["--ros-args", "--disable-external-lib-logs", "--"]
_STDERR = 2


@contextmanager
def console_that_never_blocks() -> Iterator[None]:
    """Pass standard error through a pipe, which drops lines when it is full instead of waiting."""
    if os.isatty(_STDERR):
        yield
        return
    console = os.dup(_STDERR)
    outlet, inlet = os.pipe()
    os.set_blocking(inlet, False)
    os.dup2(inlet, _STDERR)
    os.close(inlet)

    def relay() -> None:
        with suppress(OSError), FileIO(outlet) as lines:
            shutil.copyfileobj(lines, FileIO(console, "w", closefd=False))

    relaying = threading.Thread(target=relay, daemon=True)
    relaying.start()
    try:
        yield
    finally:
        os.dup2(console, _STDERR)  # which closes the pipe, and so ends the relay
        relaying.join(1)
