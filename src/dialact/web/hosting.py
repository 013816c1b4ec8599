"""Listening on a socket, and running an application on it."""

import os
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

import uvicorn
from starlette.types import ASGIApp

from dialact.errors import DialactError
from dialact.options.hosting import HostOptions
from dialact.web.access import Access

MAX_CONNECTIONS = 1000


@dataclass(frozen=True)
class Listener:
    """A bound socket. Clients can connect from the moment that it exists, so its address is safe to print."""

    socket: socket.socket
    access: Access

    @classmethod
    def open(cls, options: HostOptions, default_port: int) -> Self:
        port = default_port if options.port is None else options.port
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        try:
            bound = socket.create_server((options.host, port), family=family)
        except (OSError, TypeError) as error:
            reason = os.strerror(number) if (number := getattr(error, "errno", None) or 0) > 0 else "unknown address"
            raise DialactError(
                f"cannot listen on {options.host!r}, port {port}: {reason}. Check --host, or give --port 0 for any "
                "free port."
            ) from error
        # asyncio sets this only on sockets that it made. Without it each answer waits 40 ms for an acknowledgement.
        bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return cls(bound, Access.of(options, bound.getsockname()[0]))

    @property
    def url(self) -> str:
        address, port = self.socket.getsockname()[:2]
        name = socket.gethostname() if ip_address(address).is_unspecified else address
        return f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"

    def server(self, app: ASGIApp) -> uvicorn.Server:
        config = uvicorn.Config(
            app,
            log_level="warning",
            # A log of requests would hold the token.
            access_log=False,
            # This parser bounds the size of headers. uvicorn would prefer httptools where that is installed.
            http="h11",
            ws="none",
            lifespan="off",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        return uvicorn.Server(config)

    def run(self, app: ASGIApp) -> None:
        """Answer requests until Ctrl-C."""
        self.server(app).run([self.socket])
