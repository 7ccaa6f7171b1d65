"""Serves the page, and streams the fleet's changes to it. It changes no robot."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import web

from .. import limits, views
from ..errors import InputError
from ..views import waterfall
from ..views.json_lines import json_text
from .access import Access
from .fleet import Fleet, FleetLink
from .jobs import ranking
from .models import form_of

_POLL_SECONDS = 0.25
_HEARTBEAT_SECONDS, _PATIENCE_SECONDS = 0.75, 5.0
_EVENT = 'data: {"all":%s,"gone":%s,"robots":[%s]}\n\n'
_PAGE, _SHARED = Path(__file__).parent / "page", Path(views.__file__).parent / "page"


class Board:
    def __init__(self, network: FleetLink) -> None:
        self._network, self._fleet = network, Fleet(network.forget)
        self._rows: dict[str, str] = {}  # as JSON, by robot
        self._browsers = 0
        self._asking = asyncio.Lock()  # so that many pages cannot flood the robots

    def application(self, access: Access) -> web.Application:
        app = web.Application(client_max_size=limits.BOARD_REQUEST_BYTES)
        access.guard(app)
        app.router.add_get("/", self._index)
        app.router.add_get("/colours.css", self._colours)
        app.router.add_get("/events", self._events, allow_head=False)
        app.router.add_get("/robot", self._robot)
        app.router.add_get("/features", self._features)
        app.router.add_post("/rank", self._rank)
        app.router.add_get("/{folder:page|shared}/{name}", self._file)
        return app

    async def listen(self) -> None:
        while True:
            now = time.monotonic()
            for news in [*self._network.news()]:
                self._fleet.hear(news, now)
            self._rows = {
                node: json_text(each.row(now)) for node, each in self._fleet.robots.items()
            }
            await asyncio.sleep(_POLL_SECONDS)

    async def _events(self, request: web.Request) -> web.StreamResponse:
        """Each browser gets what has changed since its last message, so none has a queue."""
        if self._browsers >= limits.BOARD_BROWSERS:
            raise web.HTTPServiceUnavailable(text="Too many pages are open; close one.")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._browsers += 1
        try:
            with suppress(ConnectionError, asyncio.TimeoutError):
                await response.prepare(request)
                await self._stream(response)
        finally:
            self._browsers -= 1
            if request.transport:
                request.transport.abort()  # a browser that does not read would keep it open
        return response

    async def _stream(self, response: web.StreamResponse) -> None:
        await response.write(b"retry: 1000\n\n")
        sent: dict[str, str] = {}
        sent_at = None
        while True:
            rows, now = self._rows, time.monotonic()
            changed = ",".join(row for node, row in rows.items() if sent.get(node) != row)
            gone, is_first = [*sent.keys() - rows.keys()], sent_at is None
            if changed or gone or sent_at is None or now >= sent_at + _HEARTBEAT_SECONDS:
                text = _EVENT % (json.dumps(is_first), json.dumps(gone), changed)
                await asyncio.wait_for(response.write(text.encode()), _PATIENCE_SECONDS)
                sent, sent_at = rows, now
            await asyncio.sleep(_POLL_SECONDS / 2)

    async def _robot(self, request: web.Request) -> web.Response:
        if not (robot := self._fleet.robots.get(request.query.get("id", ""))):
            return _json({"error": "no such robot has been heard"}, status=404)
        return _json(robot.detail(time.monotonic()))

    async def _features(self, _: web.Request) -> web.Response:
        return _json(form_of(self._fleet.models))

    async def _rank(self, request: web.Request) -> web.Response:
        try:
            data = json.loads(await request.read())
        except (ValueError, RecursionError):
            return _json({"error": "the job is not JSON"}, status=400)
        try:
            async with self._asking:
                return _json(
                    {"robots": await ranking(self._fleet, self._network, data, time.monotonic())}
                )
        except InputError as error:
            return _json({"error": str(error)}, status=400)

    async def _index(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(_PAGE / "index.html")

    async def _file(self, request: web.Request) -> web.FileResponse:
        """Only names that the folder lists. They are links under colcon's --symlink-install."""
        folder = _PAGE if request.match_info["folder"] == "page" else _SHARED
        files = {path.name: path for path in folder.iterdir()}
        if request.match_info["name"] not in files:
            raise web.HTTPNotFound()
        return web.FileResponse(files[request.match_info["name"]])

    async def _colours(self, _: web.Request) -> web.Response:
        colours = (
            f"--gain: {waterfall.GAIN}; --loss: {waterfall.LOSS}; --neutral: {waterfall.NEUTRAL};"
        )
        return web.Response(text=f":root {{ {colours} }}", content_type="text/css")


async def serve(
    network: FleetLink, access: Access, port: int, announce: Callable[[str], None]
) -> None:
    """Serve until cancelled. `announce` gets the page's address."""
    board = Board(network)
    runner = web.AppRunner(board.application(access), access_log=None)  # a log would hold the token
    await runner.setup()
    try:
        await web.TCPSite(runner, access.listen, port).start()
    except (OSError, OverflowError, UnicodeError) as error:
        raise InputError(
            f"the board cannot listen on {access.listen} port {port} ({error}); "
            "give another --port, or an address of this machine"
        ) from None
    announce(access.address(runner.addresses[0][1]))
    await board.listen()


def _json(data: Any, status: int = 200) -> web.Response:
    return web.Response(text=json_text(data), status=status, content_type="application/json")
