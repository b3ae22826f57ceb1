"""An editor window's presence in one worktree: its peer and its open documents."""

import codecs
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from elbowroom import limits, system
from elbowroom.breaks.model import Dependencies
from elbowroom.checkpoints import reported
from elbowroom.collisions.check import Check
from elbowroom.collisions.report import Report
from elbowroom.edits.edit import Written
from elbowroom.errors import ElbowroomError
from elbowroom.peers import claims, peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.files import TOO_BIG, saved_text
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.text import is_binary


@dataclass
class Document:
    data: bytes  # as a save would write it
    before_typing: bytes
    disk_stamp: object
    unsaved: bool = False
    unreadable: str | None = None  # why the buffer cannot be compared with files
    typist: str | None = None  # the agent that typed all of the unsaved text
    gaps: Sequence[str] = ()  # why a break in it may be missed
    held: bytes = b""  # the buffer's first text since it was last in step with the disk


class _Save(NamedTuple):
    path: str
    before: bytes
    after: bytes
    held: bytes
    typist: str | None


class Window:
    """Keeps working without the space, and catches up when it is back."""

    def __init__(self, room: Room, host: str, against: Sequence[str] = ()) -> None:
        self.room = room
        self.against = against  # more branches to compare with
        self.peer: Peer | None = None
        self.earlier_names: set[str] = set()  # of the windows that this machine has had
        self.documents: dict[str, Document] = {}
        self.problem: str | None = None
        self._host = host
        self._unshared: set[str] = set()
        self._saves: list[_Save] = []
        self._last_heartbeat = 0.0

    def update(self, path: str, text: str, *, saved: bool = False) -> None:
        """LSP has no dirty flag: a text that matches the disk was loaded, and any other typed."""
        disk, unreadable = self._read_disk(path)
        stamp = (system.stamp(self.room.here.file(path)) or ())[:3]
        data = text.encode(errors="replace")
        if disk and disk.startswith(codecs.BOM_UTF8) and not data.startswith(codecs.BOM_UTF8):
            data = codecs.BOM_UTF8 + data
        if len(data) > limits.FILE_BYTES:
            unreadable = TOO_BIG
        previous = self.documents.get(path)
        if saved:
            typed = False
        elif unreadable:
            typed = previous is not None and previous.disk_stamp == stamp
        else:
            typed = bool(text.strip()) if disk is None else not same_text(data, disk)
        before = (disk or b"") if typed else data
        if previous and (previous.unsaved or saved):
            before = previous.before_typing
        # A document that opens unsaved, as after a reload, has never held what is on the disk.
        held = previous.data if previous and typed else data
        held = previous.held if previous and (previous.unsaved or saved) else held
        typist = self._typist(path, previous, data) if typed or saved else None
        if saved and before != data and not unreadable:
            self._saves.append(_Save(path, before, data, held, typist))
        before, typist = (data, None) if saved else (before, typist)
        held = data if saved else held
        self.documents[path] = Document(data, before, stamp, typed, unreadable, typist, held=held)
        self._unshared.add(path)

    def _typist(self, path: str, previous: Document | None, data: bytes) -> str | None:
        if previous and previous.unsaved and (previous.typist is None or previous.data == data):
            return previous.typist
        try:
            return claims.expected_typist(self.room.space, self.room.here.file(path))
        except ElbowroomError:
            return None

    def _read_disk(self, path: str) -> tuple[bytes | None, str | None]:
        try:
            disk = saved_text(self.room.here, path)
            (disk or b"").decode()
        except UnicodeDecodeError:
            return None, "is not UTF-8"
        except ElbowroomError as error:
            return None, str(error).removeprefix(f"{path} ")
        return (None, "is binary") if is_binary(disk or b"") else (disk, None)

    def close(self, path: str) -> None:
        self.documents.pop(path, None)
        self._unshared.add(path)

    def share(self) -> None:
        """Tells the space what it has not heard yet."""
        try:
            peer = self._joined()
            # Not only on joining: after a reload, the old server may end later than this one began.
            claims.take_up(self.room.space, peer)
            while self._saves:
                self._share_save(peer, self._saves[0])
                del self._saves[0]
            for path in sorted(self._unshared):
                self._share_document(peer, path)
                self._unshared.remove(path)
            self.problem = None
        except ElbowroomError as error:
            self._saves.clear()  # authorship is worth less than bounded memory
            self.problem = str(error)

    def rejoin(self) -> None:
        """Others took this window for dead, as after a long sleep, or the space was replaced."""
        if self.peer:
            unsaved.remove_all(self.room.space, self.peer.id)
        self.peer = None
        self.share()

    def _joined(self) -> Peer:
        space, now = self.room.space, time.monotonic()
        if self.peer and now - self._last_heartbeat > peers.HEARTBEAT_SECONDS:
            peers.heartbeat(space, self.peer.id)
            self._last_heartbeat = now
        if self.peer is None:
            self.earlier_names = peers.window_names(space)
            self.peer = peers.join(
                space, peers.WINDOW, self._host, self.room.here.root, os.getpid()
            )
            self._last_heartbeat = now
            self._unshared.update(self.documents)
        return self.peer

    def _share_save(self, peer: Peer, save: _Save) -> None:
        """Whoever saves has seen what the buffer held, but not what came to the disk behind it."""
        room, typist = self.room, save.typist
        with suppress(ElbowroomError):  # a hook's next checkpoint finds the text, with no author
            author = reported.author_of((typist and peers.get(room.space, typist)) or peer)
            reported.mark_read(room, author, room.here, save.path, lambda: save.held)
            written = Written(room.here, save.path, save.before, save.after)
            reported.record(room, reported.edit_by(author, room.here), written, was_on_disk=False)
        if typist is None:
            peers.act(room.space, peer)
            claims.write(room.space, peer, peer.worktree, save.path)

    def _share_document(self, peer: Peer, path: str) -> None:
        space, document = self.room.space, self.documents.get(path)
        if document is None:
            claims.close(space, peer, path)
        elif document.unsaved:
            private = document.unreadable or not self.room.may_store(self.room.here, path)
            text = None if private else document.data
            claims.share_unsaved(space, peer, path, text, document.typist)
        else:
            claims.read(space, peer.id, peer.worktree, path)
            claims.withdraw_unsaved(space, peer, path)

    def check(self, paths: list[str], *, quick: bool) -> tuple[Report, dict[str, Dependencies]]:
        """With the files that these documents' new lines depend on."""
        documents = {path: self.documents[path] for path in paths}
        pending = {path: d.data for path, d in documents.items() if d.unsaved and not d.unreadable}
        check = Check(self.room, self.peer, pending=pending, against=self.against)
        report = check.files(paths, writing=False, theirs_only=True, quick=quick)
        return report, check.dependencies()

    def leave(self) -> None:
        if self.peer:
            peers.leave(self.room.space, self.peer.id)
            self.peer = None


def same_text(one: bytes, other: bytes) -> bool:
    return one == other or _plain(one) == _plain(other)


def _plain(data: bytes) -> bytes:
    """Editors even out line endings as they load a file, and some add the last one."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n")
