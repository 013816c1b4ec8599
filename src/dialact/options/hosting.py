"""Where a server listens."""

from dataclasses import dataclass

from dialact.errors import DialactError


@dataclass(frozen=True, kw_only=True)
class HostOptions:
    host: str = "127.0.0.1"
    """Address to listen on. Any but loopback needs a token: DIALACT_TOKEN, or a new one that is printed."""
    port: int | None = None
    """Port to listen on; 0 takes any free one. Default: 8000 for serve, 8001 for review."""
    allow_host: tuple[str, ...] = ()
    """Another name that clients use for this server, such as a proxy's. It makes the token necessary."""

    def __post_init__(self) -> None:
        if self.port is not None and not 0 <= self.port <= 65535:
            raise DialactError(f"--port must be between 0 and 65535, not {self.port}.")
