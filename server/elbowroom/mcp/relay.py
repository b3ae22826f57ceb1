"""Carries a host's MCP messages to the service and back, and hides the service's death from it.

It reads no more of a message than its id and method. After a death it repeats the handshake with a
new service, or with the same code on a thread of its own, and sends again what was unanswered,
except for a write that had begun.
"""

import json
import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from types import ModuleType
from typing import Any

from elbowroom import deferring, system
from elbowroom.client import link
from elbowroom.client.link import Link
from elbowroom.client.unfinished import Unfinished
from elbowroom.errors import ElbowroomError
from elbowroom.mcp import wire
from elbowroom.mcp.wire import Message, TooLong, Wire
from elbowroom.system import logs
from elbowroom.system.location import Location

Event = tuple[Callable[[Any], object], object]

_START_SECONDS = 15.0
_RETURN_SECONDS = 10.0  # an idle client then starts another, since syncing and heartbeats need it
_GOODBYE_SECONDS = 1.0
_MOST_DEATHS = 3  # with no answer in between
_UNKNOWN_OUTCOME = (
    "error: Elbowroom's service ended during this call, so it is unknown whether the call took "
    "effect. It was not run again. Look at what it would have changed before you repeat it."
)


class _Request:
    def __init__(self, line: bytes, message: Message) -> None:
        self.line, self.message = line, message
        self.link: Link | None = None
        self.began = False


class Relay:
    def __init__(self, folder: str, sets: str, host: Wire, post: Callable[[Event], None]) -> None:
        """`post` has an event run on the thread that calls all these methods."""
        self._folder, self._host, self._post = folder, host, post
        self._opening = [os.fsencode(each) for each in (os.urandom(12).hex(), folder, sets)]
        self._link: Link | None = None
        self._loaded: Link | None = None
        self._reader: threading.Thread | None = None
        self._wants_service = link.is_wanted()
        self._handshake: list[Message] = []
        self._unanswered: dict[bytes, _Request] = {}
        self._deaths = 0
        self._returns_at = float("inf")

    @property
    def is_waiting(self) -> bool:
        return bool(self._unanswered)

    @property
    def is_starting(self) -> bool:
        """Whether the host still waits for an answer, as the code loads."""
        return any(each.link is not self._loaded for each in self._unanswered.values())

    def attach(self) -> Link:
        if self._link is None:
            found = self._to_service() if self._wants_service else None
            self._link = found or self._to_own_thread()
            self._wants_service = found is not None
            self._reader = threading.Thread(target=self._read, args=(self._link,), daemon=True)
            self._reader.start()
            for message in self._handshake:
                _send(self._link, link.MESSAGE, json.dumps(message).encode())
        return self._link

    def _to_service(self) -> Link | None:
        found = self._to_running_service()
        if found := found or _control().reach(self._folder, os.curdir, _START_SECONDS):
            _send(found, link.TOOLS, link.own_origin(), *self._opening)
        return found

    def _to_running_service(self) -> Link | None:
        try:
            place = Location(system.canonical(self._folder), os.environ, os.curdir)
        except ElbowroomError:  # a tool call will say what is wrong with the folder
            return None
        return link.connect_if_prompt(place.space, lambda record: _control().end_if_frozen(record))

    def _to_own_thread(self) -> Link:
        logs.configure()
        from elbowroom.mcp import session  # which a thin client never loads

        def serve() -> None:
            try:
                with closing(Link(theirs, lambda: None)) as other_end:
                    session.serve(other_end, session.Opening.of(self._opening), None, Unfinished())
            except Exception:
                sys.excepthook(*sys.exc_info())
                os._exit(1)

        ours, theirs = socket.socketpair()
        threading.Thread(target=serve, daemon=True).start()
        return Link(ours, lambda: None)

    def _read(self, source: Link) -> None:
        with suppress(OSError):
            while True:
                select.select([source.socket], [], [])
                self._post((self._from_server, (source, source.receive())))
        self._post((self._lost, source))

    def from_host(self, line: bytes | TooLong) -> None:
        for message, text in self._host.messages_in(line):
            if cancelled := wire.cancelled_by(message):
                self._unanswered.pop(cancelled, None)
            if wire.is_request(message):
                request = self._unanswered[wire.key_of(message["id"])] = _Request(text, message)
                self._send_request(request)
            else:
                _send(self.attach(), link.MESSAGE, text)
            if message.get("method") == "notifications/initialized":
                self._handshake[1:] = [message]

    def _send_request(self, request: _Request) -> None:
        request.link = self.attach()
        _send(request.link, link.MESSAGE, request.line)

    def _from_server(self, received: tuple[Link, list[bytes]]) -> None:
        source, (kind, *fields) = received
        request = self._unanswered.get(fields[0]) if fields and kind != link.MESSAGE else None
        if kind == link.MESSAGE:
            self._pass_on(source, fields[0])
        elif kind == link.LOADED:
            self._loaded = source
        elif kind == link.BEGAN and request:
            request.began = True
        elif kind == link.GOODBYE and source is self._link:  # stopped on purpose, so not restarted
            self._link, self._returns_at = None, float("inf")
        elif kind == link.DECLINED:
            if self._wants_service:
                self._link, self._wants_service = None, False
            if request:
                self._send_request(request)

    def _pass_on(self, source: Link, line: bytes) -> None:
        message = json.loads(line)
        if "method" in message:
            self._host.pass_on(line, None)
        elif message.get("id") != wire.REPEATED_ID:
            key, self._deaths = wire.key_of(message.get("id")), 0
            request = self._unanswered.pop(key, None)
            if request and request.message["method"] == "initialize" and "result" in message:
                self._handshake[:1] = [request.message | {"id": wire.REPEATED_ID}]
            self._host.pass_on(line, key, partial(_send, source, link.PRINTED, key))

    def _lost(self, source: Link) -> None:
        source.close()
        if source is self._link:
            self._link, self._returns_at = None, time.monotonic() + _RETURN_SECONDS
            self._deaths += 1
            self._wants_service &= self._deaths < _MOST_DEATHS
        for key, request in list(self._unanswered.items()):
            if request.link is source and request.began:
                del self._unanswered[key]
                text = [{"type": "text", "text": _UNKNOWN_OUTCOME}]
                result = {"content": text, "isError": True, "resultType": "complete"}
                self._host.answer(request.message["id"], {"result": result})
            elif request.link is source:
                self._send_request(request)

    def on_silence(self) -> None:
        for waited_on in {request.link for request in self._unanswered.values()}:
            if waited_on:
                waited_on.on_silence()
        if self._link is None and time.monotonic() > self._returns_at:
            self._deaths = 0
            self.attach()

    def say_goodbye(self) -> None:
        """Its peers leave at once. Otherwise others would see that this process has gone."""
        if self._link and self._reader:
            _send(self._link, link.GOODBYE)
            self._reader.join(_GOODBYE_SECONDS)


def _control() -> ModuleType:
    deferring.begin("system")  # psutil would be a sixth of a thin client's memory
    from elbowroom.client import control

    return control


def _send(target: Link, *fields: bytes) -> None:
    with suppress(OSError):  # its reader reports the loss
        target.send(*fields)
