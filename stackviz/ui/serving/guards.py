"""Who may reach the server, and what its pages may reach. Every request and websocket passes through here."""

import re
import secrets
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from stackviz.errors import SettingError
from stackviz.ui.serving.hosting import Hosting

COOKIE = "stackviz_visitor"
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow; it is the workspace that expires
HOW_TO_SHARE = "To serve other people, start it with --shared or set STACKVIZ_SHARED=1."

FORWARDED = re.compile(r"forwarded|via|x-forwarded-.*|x-real-ip|true-client-ip|cf-connecting-ip")
HOST = re.compile(r"(?:\[(?P<bracketed>[^]]+)\]|(?P<plain>[^:]+))(?::\d+)?")

HEADERS = {
    # Should a cell's text ever be rendered as an image or a script, the browser still asks no other host.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    """Whether this name or address is the machine itself. No name is looked up."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_address(address: str | None, shared: bool) -> None:
    if not shared and not is_loopback(address or ""):
        raise SettingError(
            f"Listening on {address or 'every address'} would open your workspace to the network. {HOW_TO_SHARE}"
        )


def new_token() -> str:
    return secrets.token_hex(32)


def is_token(text: object) -> bool:
    return isinstance(text, str) and re.fullmatch(r"[0-9a-f]{64}", text) is not None


def refusal(request: HTTPConnection, shared: bool) -> str | None:
    """Why a request is turned away, if it is."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if origin is not None and origin.partition("://")[2].lower() != host.lower():
        return "This request came from another site. A proxy must pass on the Host header unchanged."
    if shared:
        return None
    if any(map(FORWARDED.fullmatch, request.headers)):
        return f"This stackviz does not answer through a proxy. {HOW_TO_SHARE}"
    named = HOST.fullmatch(host)
    if not (named and is_loopback(named["bracketed"] or named["plain"])):
        return f"This stackviz answers only to localhost. {HOW_TO_SHARE}"
    if not (request.client and is_loopback(request.client.host)):
        return f"This stackviz answers only its own machine. {HOW_TO_SHARE}"
    return None


@dataclass(frozen=True)
class Guard:
    """ASGI middleware that refuses what `refusal` names, and in shared mode gives each browser its cookie."""

    app: ASGIApp
    hosting: Hosting

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        if reason := refusal(request, self.hosting.shared):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose(1008)
            return await answer(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._add_headers(request, MutableHeaders(scope=message))
            await send(message)

        return await self.app(scope, receive, send_guarded)

    def _add_headers(self, request: HTTPConnection, headers: MutableHeaders) -> None:
        headers.update(HEADERS)
        is_page = "text/html" in headers.get("content-type", request.headers.get("accept", ""))  # a 304 has no type
        if self.hosting.shared and is_page and not is_token(request.cookies.get(COOKIE)):
            secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
            attributes = f"Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax" + "; Secure" * secure
            headers.append("Set-Cookie", f"{COOKIE}={new_token()}; {attributes}")
            headers["Cache-Control"] = "no-store"  # or a proxy could hand one cookie to two people
