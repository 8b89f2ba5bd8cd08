"""Who may reach the server, and what its pages may reach. Every request and websocket passes through here."""

import asyncio
import re
import secrets
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import quote, urlencode

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from stackviz.errors import SettingError
from stackviz.ui.serving.downloads import ROUTE, Downloads
from stackviz.ui.serving.hosting import Hosting
from stackviz.ui.serving.owner import is_own_connection

COOKIE = "stackviz_visitor"
COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow; it is the workspace that expires
KEY = "key"  # the secret link's query parameter
PUBLIC_FILES = "/static/"  # Streamlit's own scripts and fonts, a hundred of them for each page
WHERE_THE_LINK_IS = "To get in, open the secret link that is printed in the terminal where stackviz was started."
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
    """Raise `SettingError` if a private server is to listen on more than loopback."""
    if not shared and not is_loopback(address or ""):
        raise SettingError(
            f"Listening on {address or 'every address'} would open your workspace to the network. {HOW_TO_SHARE}"
        )


def new_token() -> str:
    """A name that nobody can guess."""
    return secrets.token_hex(32)


def is_token(text: object) -> bool:
    """Whether this could have come from `new_token`."""
    return isinstance(text, str) and re.fullmatch(r"[0-9a-f]{64}", text) is not None


@dataclass(frozen=True)
class Guard:
    """ASGI middleware that lets in only those who may come.

    A private server lets in its own user, and whoever has opened the secret link. A shared server lets in everyone,
    and gives each browser a cookie of its own.

    Args:
        secret: The key in the secret link.
    """

    app: ASGIApp
    hosting: Hosting
    secret: str
    downloads: Downloads = field(default_factory=Downloads)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request here, or pass it on to the app. Either answer gets the guard's headers."""
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        answer = await self._own_answer(request) or self.app

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._add_headers(request, MutableHeaders(scope=message))
            elif message["type"] == "websocket.send" and self.hosting.shared:
                self.downloads.note(_visitor(request), message.get("bytes") or b"")
            await send(message)

        return await answer(scope, receive, send_guarded)

    async def _own_answer(self, request: HTTPConnection) -> ASGIApp | None:
        """The answer to a request that the dashboard is not to see."""
        origin = request.headers.get("origin")
        if origin is not None and origin.partition("://")[2].lower() != request.headers.get("host", "").lower():
            return _refusal(request, "This request came from another site. A proxy must pass on the Host header.")
        if self.hosting.shared:
            if self.downloads.allows(_visitor(request), _path(request)):
                return None
            return _refusal(request, "This download is not yours, or has expired. Press its button again.")
        if request.scope["type"] == "http" and self._is_secret(request.query_params.get(KEY)):
            return self._welcome(request)
        if self._is_secret(request.cookies.get(_key_cookie(request))):
            return None
        if reason := await _why_not_the_owner(request):
            return _refusal(request, f"{reason} {WHERE_THE_LINK_IS} {HOW_TO_SHARE}")
        return None

    def _is_secret(self, text: str | None) -> bool:
        return text is not None and secrets.compare_digest(text.encode(), self.secret.encode())

    def _welcome(self, request: HTTPConnection) -> Response:
        """Move the key into a cookie, so that an address copied from the page does not give it away."""
        page = "./" + quote(request.scope["path"].rpartition("/")[2])
        if query := urlencode([(name, value) for name, value in request.query_params.multi_items() if name != KEY]):
            page += f"?{query}"
        response = RedirectResponse(page, 303)
        _set_cookie(request, response.headers, _key_cookie(request), self.secret)
        return response

    def _add_headers(self, request: HTTPConnection, headers: MutableHeaders) -> None:
        headers.update(HEADERS)
        if _path(request).startswith(ROUTE):
            headers["Cache-Control"] = "no-store"
        is_page = "text/html" in headers.get("content-type", request.headers.get("accept", ""))  # a 304 has no type
        if self.hosting.shared and is_page and _visitor(request) is None:
            _set_cookie(request, headers, COOKIE, new_token())


async def _why_not_the_owner(request: HTTPConnection) -> str | None:
    """Why a request cannot be taken for one from the server's own user, if it cannot."""
    # A proxy's socket may be the owner's, whoever is behind it. Only proxies still speak HTTP/1.0.
    if any(map(FORWARDED.fullmatch, request.headers)) or request.scope.get("http_version") == "1.0":
        return "This stackviz is private, and you came through a proxy."
    named = HOST.fullmatch(request.headers.get("host", ""))
    if not (named and is_loopback(named["bracketed"] or named["plain"])):
        return "This stackviz is private, and you did not call it localhost."
    if not (request.client and is_loopback(request.client.host)):
        return "This stackviz is private, and you are on another machine."
    if request.scope["type"] == "http" and _path(request).startswith(PUBLIC_FILES):
        return None
    if not await asyncio.to_thread(is_own_connection, request.client, request.scope["server"]):
        return "This stackviz is private to the user who started it."
    return None


def _refusal(request: HTTPConnection, reason: str) -> ASGIApp:
    if request.scope["type"] == "http":
        return PlainTextResponse(reason, 403)
    return WebSocketClose(1008)


def _path(request: HTTPConnection) -> str:
    """The path from the dashboard's root, which may itself lie below the host's."""
    path: str = request.scope["path"]
    base = st.get_option("server.baseUrlPath").strip("/")
    return path.removeprefix(f"/{base}") if base else path


def _visitor(request: HTTPConnection) -> str | None:
    token = request.cookies.get(COOKIE)
    return token if is_token(token) else None


def _key_cookie(request: HTTPConnection) -> str:
    """Named by the port, since a browser shares one host's cookies among all of its ports."""
    return f"stackviz_key_{request.scope['server'][1]}"


def _set_cookie(request: HTTPConnection, headers: MutableHeaders, name: str, value: str) -> None:
    cookie = f"{name}={value}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
    if "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")):
        cookie += "; Secure"
    headers.append("Set-Cookie", cookie)
    headers["Cache-Control"] = "no-store"  # or a proxy could hand one cookie to two people
