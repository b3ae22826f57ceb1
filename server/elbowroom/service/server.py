"""Listens, gives each client a thread, and ends when it is no longer wanted."""

import hmac
import logging
import os
import secrets
import selectors
import signal
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NoReturn

from elbowroom import limits
from elbowroom.client import control, link
from elbowroom.client.link import Link
from elbowroom.client.unfinished import Unfinished
from elbowroom.errors import DeclinedError, ElbowroomError
from elbowroom.mcp import session
from elbowroom.repo.room import Room
from elbowroom.service import inheritance
from elbowroom.service.bounds import Bounds
from elbowroom.service.hooks import Hooks
from elbowroom.service.lifetime import Lifetime
from elbowroom.service.upkeep import Upkeep
from elbowroom.system import logs, origin

assert sys.platform != "win32"  # which has no service

log = logging.getLogger(__name__)

_TICK_SECONDS = 2.0
_FINISHING_SECONDS = 5.0
_LOG_BYTES = limits.MEGABYTE
_TEMPORARY_CHARS = 50  # a socket's whole path has at most 104
# A hook makes hundreds of system calls, and after each it waits this long for a busy thread.
_SWITCH_SECONDS = 0.0002


class Service:
    def __init__(self, space: str, name: str, lock: int) -> None:
        self._lock = lock
        self._bounds = Bounds(space, name)
        self._lifetime = Lifetime(space, os.path.join(space, "service", name), lock)
        self._upkeep = Upkeep()
        self._hooks = Hooks(self._admit)
        self._unfinished = Unfinished()
        self._seats = threading.BoundedSemaphore(limits.SERVICE_CLIENTS)
        self._tool_clients: set[Link] = set()
        self._greeting, self._password = (secrets.token_hex(link.SECRET_CHARS // 2) for _ in "ab")
        self._stopped = self._is_outdone = False
        self._allowances = inheritance.allowances(os.getpid())
        self._made_way = threading.Event()
        self._signals, self._wake = socket.socketpair()

    def run(self) -> NoReturn:
        with suppress(ElbowroomError):  # a client's mistyped level is that client's to report
            logs.configure()
        sys.setswitchinterval(_SWITCH_SECONDS)
        listener = _listen()
        path = listener.getsockname()
        try:
            self._accept_until_the_end(listener, path)
        except Exception:
            log.exception("the service failed")
        finally:
            self._end(listener, path)

    def _accept_until_the_end(self, listener: socket.socket, path: str) -> None:
        selector = selectors.DefaultSelector()
        selector.register(listener, selectors.EVENT_READ)
        self._wake.setblocking(False)
        signal.set_wakeup_fd(self._wake.fileno())
        selector.register(self._signals, selectors.EVENT_READ)
        for each in (signal.SIGTERM, signal.SIGINT):
            signal.signal(each, self._stop)
        control.write_record(
            self._lock, link.READY, os.getpid(), path, self._greeting, self._password
        )
        next_tick = time.monotonic() + _TICK_SECONDS
        while True:
            is_called = selector.select(next_tick - time.monotonic())
            if self._stopped or self._is_outdone or self._lifetime.is_reinstalled():
                return
            if is_called:
                self._accept(listener)
            if time.monotonic() >= next_tick:
                next_tick = time.monotonic() + _TICK_SECONDS
                if not self._tick(path):
                    return

    def _stop(self, *_: object) -> None:
        self._stopped = True

    def _tick(self, path: str) -> bool:
        """Returns whether to go on."""
        if self._lifetime.has_lost_its_space():
            self._stopped = True
        if (
            self._stopped
            or self._lifetime.is_outdated()
            or self._lifetime.is_unneeded(bool(self._tool_clients))
        ):
            return False
        try:
            os.utime(path)  # tells clients that this process is not frozen
        except OSError:  # somebody has cleared the temporary folder
            return False
        if os.fstat(sys.stderr.fileno()).st_size > _LOG_BYTES:
            os.ftruncate(sys.stderr.fileno(), 0)
        self._upkeep.tick()
        return True

    def _accept(self, listener: socket.socket) -> None:
        try:
            accepted, _ = listener.accept()
        except OSError:  # out of descriptors; the client falls back
            time.sleep(link.SILENCE_SECONDS)
            return
        if self._seats.acquire(blocking=False):
            threading.Thread(target=self._attend, args=(accepted,), daemon=True).start()
        else:
            accepted.close()

    def _attend(self, accepted: socket.socket) -> None:
        with closing(Link(accepted, _impatient(limits.SERVICE_REQUEST_SECONDS))) as client:
            try:
                self._serve(client)
            except DeclinedError:
                with suppress(OSError):
                    client.send(link.DECLINED)
            except (OSError, ValueError, ElbowroomError) as error:
                log.info("a client was dropped: %r", error)
            except Exception:
                log.exception("a request failed")
            finally:
                self._seats.release()

    def _serve(self, client: Link) -> None:
        client.write(self._greeting.encode())
        if not hmac.compare_digest(client.read(link.SECRET_CHARS), self._password.encode()):
            return
        kind, sent_origin, *fields = client.receive()
        admitted = self._bounds.admit(sent_origin)
        if self._makes_way_for(admitted.pid):
            return
        with origin.acting_for(admitted):
            if kind == link.HOOK and self._unfinished.begin():
                try:
                    self._hooks.serve(client, *fields)
                finally:
                    self._unfinished.finish()
            elif kind == link.TOOLS:
                self._serve_tools(client, fields)

    def _makes_way_for(self, pid: int) -> bool:
        """Ends, if it has limits that this client has not. The client then starts a new service."""
        try:
            pairs = list(zip(inheritance.allowances(pid), self._allowances, strict=True))
        except OSError:  # it has gone
            return False
        if all(theirs <= own for theirs, own in pairs):
            return False
        if any(theirs < own for theirs, own in pairs):  # the two would replace each other for ever
            raise DeclinedError
        self._is_outdone = True
        self._wake.send(b"!")
        self._made_way.wait(_FINISHING_SECONDS)
        return True

    def _serve_tools(self, client: Link, fields: list[bytes]) -> None:
        def admit(room: Room) -> None:
            self._admit(room)
            self._bounds.check_model()

        self._tool_clients.add(client)
        try:
            session.serve(client, session.Opening.of(fields), admit, self._unfinished)
        finally:
            self._tool_clients.discard(client)

    def _admit(self, room: Room) -> None:
        self._bounds.check_room(room)
        self._upkeep.include(room)
        self._lifetime.note_use()

    def _end(self, listener: socket.socket, path: str) -> NoReturn:
        """Lets a successor start at once, and finishes what has been begun."""
        try:
            control.write_record(self._lock, "", 0)
            os.close(self._lock)
            listener.close()
            control.remove_socket(path)
            self._made_way.set()
            self._unfinished.close(_FINISHING_SECONDS)
            for client in list(self._tool_clients) if self._stopped else ():
                client.on_silence = _impatient(0)
                with suppress(OSError):
                    client.socket.settimeout(link.SILENCE_SECONDS)
                    client.send(link.GOODBYE)
        finally:
            os._exit(0)


def _listen() -> socket.socket:
    """Outside the space, whose path may be too long, and where a socket would break copying."""
    if len(tempfile.gettempdir()) > _TEMPORARY_CHARS:
        tempfile.tempdir = "/tmp"
    path = os.path.join(tempfile.mkdtemp(prefix=control.SOCKET_FOLDER_PREFIX), "socket")
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(limits.SERVICE_CLIENTS)
    return listener


def _impatient(seconds: float) -> Callable[[], None]:
    due = time.monotonic() + seconds

    def on_silence() -> None:
        if time.monotonic() > due:
            raise ConnectionError("the client is silent")

    return on_silence
