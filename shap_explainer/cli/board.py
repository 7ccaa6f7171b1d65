"""`shap-explainer board`."""

import asyncio
import signal
from argparse import Namespace
from contextlib import suppress

from ..errors import needs_extra
from . import FINE
from .node import check_ros


def run(arguments: Namespace) -> int:
    show_board(arguments.listen, arguments.port, arguments.ros_arguments)
    return FINE


def check_board() -> None:
    check_ros()
    with needs_extra("board", "The board"):
        import aiohttp  # noqa: F401


def show_board(listen: str | None, port: int, ros_arguments: list[str]) -> None:
    """Serve the board until Ctrl-C or SIGTERM."""
    check_board()
    from ..board.access import LOOPBACK, Access
    from ..board.server import serve
    from ..ros.discovery import listening_node
    from ..ros.network import RosFleetLink

    access = Access(listen or LOOPBACK)

    def announce(address: str) -> None:
        print(f"The board is at {address}\nCtrl-C ends it.", flush=True)
        if access.token:
            print("Whoever has that address sees the fleet, and it is not encrypted.", flush=True)

    async def until_stopped() -> None:
        serving = asyncio.ensure_future(serve(RosFleetLink(node), access, port, announce))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        with suppress(asyncio.CancelledError):
            await serving

    with listening_node("board", ros_arguments) as node:
        asyncio.run(until_stopped())
