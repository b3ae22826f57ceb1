"""What all our HTTP servers share: a loopback socket, a token, and Host and Origin checks."""

import asyncio
import errno
import hmac
import socket
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from elbowroom.errors import ElbowroomError

ADDRESS = "127.0.0.1"
_OWN_NAMES = (ADDRESS, "localhost", "[::1]")


def listen(port: int = 0) -> socket.socket:
    try:
        listener = socket.create_server((ADDRESS, port))
    except (OSError, OverflowError) as error:
        in_use = getattr(error, "errno", None) == errno.EADDRINUSE
        reason = "it is already in use; pick another port" if in_use else str(error)
        raise ElbowroomError(f"cannot listen on port {port}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each call waits 40 ms
    return listener


def refusal(headers: Mapping[str, str], also_hosts: Sequence[str] = ()) -> tuple[int, str] | None:
    """A status and a reason, for a request that a web page from elsewhere could have made."""
    host = headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    if (name if port.isdigit() else host) not in (*_OWN_NAMES, *also_hosts):
        return 421, "this Host is not served here"
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        return 403, "requests from another Origin are refused"
    return None


def is_token(offered: str | None, token: str) -> bool:
    return hmac.compare_digest((offered or "").encode(errors="replace"), token.encode())


def bearer(headers: Mapping[str, str]) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else None


class Guest(uvicorn.Server):
    """Leaves signals and logging to the process that it lives in."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(
            uvicorn.Config(
                app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1
            )
        )

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, all day."""
        while not await self.on_tick(0):
            await asyncio.sleep(1)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield
