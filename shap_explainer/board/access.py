"""Who may see the page. Another site in the operator's browser may not, nor a stranger."""

import ipaddress
import secrets
import socket
from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from aiohttp import web

LOOPBACK = "127.0.0.1"
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Access:
    def __init__(self, listen: str = LOOPBACK) -> None:
        """On any other address than the loopback, it makes a token."""
        self.listen, is_private = listen, _is_loopback(listen)
        self.token = "" if is_private else secrets.token_urlsafe(24)
        own = socket.gethostname().lower()
        self._names = set() if is_private else {listen.lower(), own, f"{own}.local"}

    def address(self, port: int) -> str:
        literal = _literal(self.listen)
        host = socket.gethostname() if literal and literal.is_unspecified else self.listen
        query = f"?token={self.token}" if self.token else ""
        return f"http://{f'[{host}]' if ':' in host else host}:{port}/{query}"

    def guard(self, app: web.Application) -> None:
        @web.middleware
        async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
            self._check_site(request)
            if self.token:
                self._check_token(request)
            return await handler(request)

        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(_HEADERS)

        app.middlewares.append(check)
        app.on_response_prepare.append(add_headers)

    def _check_site(self, request: web.Request) -> None:
        """A foreign name that points here would make that site's scripts our own."""
        host = request.headers.get("Host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        is_ours = _is_loopback(name) or name in self._names or (self.token and _literal(name))
        if not is_ours or "@" in host:
            raise web.HTTPForbidden(
                text="This Host is foreign; use the address that board printed."
            )
        if request.headers.get("Origin", f"http://{host}").lower() != f"http://{host}":
            raise web.HTTPForbidden(text="This Origin is foreign; use the board's own page.")

    def _check_token(self, request: web.Request) -> None:
        # A host's ports share their cookies, and each board has its own token.
        cookie = f"shap_explainer_board_{request.headers['Host'].rpartition(':')[2].strip(']')}"
        given = request.query.get("token") or request.cookies.get(cookie, "")
        if not secrets.compare_digest(given.encode(errors="replace"), self.token.encode()):
            raise web.HTTPForbidden(text="Open the address with the token that board printed.")
        if "token" in request.query:  # it leaves the address, which people share
            moved = web.HTTPFound("/")
            moved.set_cookie(cookie, self.token, httponly=True, samesite="Lax")
            raise moved


def _is_loopback(name: str) -> bool:
    literal = _literal(name)
    return literal.is_loopback if literal else name == "localhost"


def _literal(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
