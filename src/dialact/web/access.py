"""Who may talk to a server."""

import os
import re
import secrets
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dialact.errors import DialactError
from dialact.options.hosting import HostOptions
from dialact.web.refusals import Refusal, too_large

TOKEN_VARIABLE = "DIALACT_TOKEN"
_TOKEN = re.compile(r"[A-Za-z0-9._~-]{16,200}")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    # Otherwise a browser leaves pieces of transcripts in its cache on disk.
    (b"cache-control", b"no-store"),
]


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _host_name(header: str) -> str | None:
    found = _HOST.fullmatch(header.lower())
    return found and (found[1] or found[2])


@dataclass(frozen=True)
class Access:
    names: frozenset[str] = frozenset()
    """What `Host` may be, besides loopback and the address that the request arrived at."""
    token: str | None = None

    @classmethod
    def of(cls, options: HostOptions, address: str) -> Self:
        """The rules for a server that is bound to the IP address `address`."""
        token = os.environ.get(TOKEN_VARIABLE) or None
        if token and not _TOKEN.fullmatch(token):
            raise DialactError(f"{TOKEN_VARIABLE} must be 16 to 200 letters, digits or signs among . _ ~ -")
        names = {options.host.lower()}
        for given in options.allow_host:
            if not (name := _host_name(given)):
                raise DialactError(f"--allow-host takes a name such as tagger.example.org, not {given!r}.")
            names.add(name)
        if is_loopback(address) and not options.allow_host:
            return cls(frozenset(names), token)
        return cls(frozenset({*names, socket.gethostname().lower()}), token or secrets.token_urlsafe(24))

    def is_token(self, offered: str) -> bool:
        return self.token is not None and secrets.compare_digest(offered.encode(), self.token.encode())


class Guard:
    """Refuses what another web site or a stranger sends, before any route or body is read."""

    def __init__(self, app: ASGIApp, access: Access, has_page: bool, max_body: int) -> None:
        self.app, self.access, self.has_page, self.max_body = app, access, has_page, max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        answer = self._turn_away(Request(scope)) if scope["type"] == "http" else None
        await (answer or self.app)(scope, receive, send_with_headers)

    def _turn_away(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name, (own_address, port) = _host_name(host), request.scope["server"]
        if not name or not (name in self.access.names or name == own_address or is_loopback(name)):
            problem = "is not a name of this server. Start the server with --allow-host to add one."
            return Refusal(400, ("header", "host"), problem).response()
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return Refusal(403, ("header", "origin"), "pages from other sites may not call this server.").response()
        if int(request.headers.get("content-length", 0)) > self.max_body:  # uvicorn has checked that it is a number.
            return too_large(self.max_body)
        if self.access.token is None:
            return None

        cookie = f"dialact-{port}"
        if self.has_page and self.access.is_token(request.query_params.get("token", "")):
            # The redirection takes the token out of the address bar.
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self.access.token, httponly=True, samesite="lax")
            return response
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if self.access.is_token(offered if scheme.lower() == "bearer" else request.cookies.get(cookie, "")):
            return None
        remedy = "Open the whole address that dialact printed." if self.has_page else "Send 'Bearer TOKEN'."
        refusal = Refusal(401, ("header", "authorization"), f"the token is missing or wrong. {remedy}")
        return refusal.response({"www-authenticate": "Bearer"})
