"""An editor window's presence in one worktree: its peer and its open documents."""

import codecs
import os
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

from elbowroom import limits, system
from elbowroom.authorship import typists
from elbowroom.authorship.typists import Step, Typed
from elbowroom.breaks.model import Dependencies
from elbowroom.client import native
from elbowroom.collisions.check import Check
from elbowroom.collisions.report import Report
from elbowroom.editor import reloads, saves
from elbowroom.editor.saves import Save
from elbowroom.errors import ElbowroomError
from elbowroom.peers import claims, peers, state, window_agents
from elbowroom.peers.peers import Peer
from elbowroom.repo.files import TOO_BIG, saved_text
from elbowroom.repo.room import Room
from elbowroom.store import unsaved
from elbowroom.system import processes
from elbowroom.text import is_binary

TEXTS_REMEMBERED = 200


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
    steps: Sequence[Step] = ()  # from `held` on
    is_persons: bool = True  # False while only the window's agent has had it opened
    early_save: Save | None = None  # if its last change was on disk already when we heard of it
    typed_texts: Sequence[int] = ()  # the hashes of its latest texts while it is unsaved

    def has_held(self, disk: bytes) -> bool:
        """Then the editor has saved that text, though it may not have said so yet."""
        return saves.hash_of(disk) in self.typed_texts


class Window:
    """Keeps working without the space, and catches up when it is back."""

    def __init__(
        self, room: Room, host: str, against: Sequence[str] = (), agent_host: str | None = None
    ) -> None:
        self.room = room
        self.against = against  # more branches to compare with
        self.peer: Peer | None = None
        self.earlier_names: set[str] = set()  # of the windows that this machine has had
        self.documents: dict[str, Document] = {}
        self.problem: str | None = None
        self._host, self._agent_host = host, agent_host
        self._unshared: set[str] = set()
        self._saves: list[Save] = []
        self._shown: dict[str, deque[int]] = {}  # the hashes of each buffer's latest texts
        self._made_by_agent: set[str] = set()  # of the open documents
        self._last_heartbeat = 0.0

    def update(
        self, path: str, text: str, *, saved: bool = False, skipped: Sequence[int] = ()
    ) -> None:
        """`skipped` are the hashes of the texts that the buffer has had since the last update."""
        disk, unreadable = self._read_disk(path)
        previous = self.documents.get(path)
        self._shown.setdefault(path, deque(maxlen=TEXTS_REMEMBERED)).extend([*skipped, hash(text)])
        texts = [*(previous.typed_texts if previous else ()), *skipped]
        # Typing goes on while the editor writes, so a save may be of an earlier text.
        if previous and disk is not None and (key := saves.hash_of(disk)) != hash(text):
            if disk == previous.before_typing:
                saved = False
            elif key in texts:
                saved = False
                # An agent's later step cannot be taken back, so the next save records both.
                if disk == previous.data or not any(step.agent for step in previous.steps):
                    self._take(path, disk.decode("utf-8-sig"), disk, None, saved=True)
                    del texts[: texts.index(key) + 1]
        document = self._take(path, text, disk, unreadable, saved=saved)
        if document.unsaved:
            document.typed_texts = [*texts, hash(text)][-TEXTS_REMEMBERED:]

    def _take(
        self, path: str, text: str, disk: bytes | None, unreadable: str | None, *, saved: bool
    ) -> Document:
        """LSP has no dirty flag: a text that came from the disk was loaded, and any other typed."""
        stamp = (system.stamp(self.room.here.file(path)) or ())[:3]
        data = text.encode(errors="replace")
        if disk and disk.startswith(codecs.BOM_UTF8) and not data.startswith(codecs.BOM_UTF8):
            data = codecs.BOM_UTF8 + data
        if len(data) > limits.FILE_BYTES:
            unreadable = TOO_BIG
        previous, is_loaded = self.documents.get(path), False
        if saved:
            typed = False
        elif unreadable:
            typed = previous is not None and previous.disk_stamp == stamp
        elif disk is None:
            typed = bool(text.strip())
        elif typed := not same_text(data, disk):
            # A late reload is not unsaved. Its steps are kept, in case a save proves that wrong.
            is_loaded = self._was_loaded(path, previous, data, disk)
        document = Document(data, data, stamp, typed and not is_loaded, unreadable, held=data)
        document.is_persons = previous.is_persons if previous else not self._is_agents_file(path)
        # A document that opens unsaved, as after a reload, has never held what is on the disk.
        start = previous or Document(data, data, stamp, held=data)
        before = (disk or b"") if typed and not start.unsaved else start.before_typing
        last = start.steps[-1] if start.steps else Step(start.held if previous else before)
        news = self._who_typed(path, last, data, is_final=not typed)
        steps = _joined_steps([*start.steps, *news.steps])
        if steps and steps[0].agent and not start.held:
            self._made_by_agent.add(path)
        save = Save(path, before, start.held, steps or [Step(data)], self._shown[path])
        if typed:
            document.before_typing, document.held, document.steps = before, start.held, steps
            if all(step.agent for step in steps):
                document.typist = news.still_typing or (steps[-1].agent if steps else None)
            document.is_persons |= document.unsaved and document.typist is None
        elif saved:
            self._note_save(document, start, save)
        else:
            document.early_save = save if news.steps else start.early_save
        self.documents[path] = document
        self._unshared.add(path)
        return document

    def _was_loaded(self, path: str, previous: Document | None, data: bytes, disk: bytes) -> bool:
        if previous is None:
            return reloads.came_to_disk(self.room, self.peer, path, None, data)
        return not previous.unsaved and (
            data == previous.data
            or reloads.is_on_the_way(previous.data, data, disk)
            or reloads.came_to_disk(self.room, self.peer, path, previous.data, data)
        )

    def _note_save(self, document: Document, previous: Document, save: Save) -> None:
        # A save of text that was merely loaded would have written the file once more.
        is_as_it_was = (previous.data, previous.disk_stamp) == (document.data, document.disk_stamp)
        if previous.early_save and is_as_it_was:
            save = previous.early_save
        if save.before != document.data and not document.unreadable:
            self._saves.append(save)
            document.is_persons |= save.is_by_person

    def _who_typed(self, path: str, last: Step, after: bytes, *, is_final: bool) -> Typed:
        space, file = self.room.space, self.room.here.file(path)
        news = typists.who_typed(last, after, (), is_final=is_final)
        with suppress(ElbowroomError):
            coming = window_agents.coming(space, file)
            news = typists.who_typed(last, after, coming, is_final=is_final)
            window_agents.have_come(space, file, news.arrived)
        return news

    def _is_agents_file(self, path: str) -> bool:
        """The editor opens what its agent reads or edits, out of sight, and LSP does not say so."""
        space, root = self.room.space, self.room.here.root
        with suppress(ElbowroomError):
            own = [peer for peer in peers.live(space) if peer.host == self._agent_host]
            held = claims.held(space, [peer for peer in own if peer.kind == peers.AGENT], [path])
            is_held = any(claim.worktree == root and not claim.announced for claim in held)
            return is_held or bool(window_agents.coming(space, self.room.here.file(path)))
        return False

    def is_own_chat(self, agent: Peer) -> bool:
        """Its process decides, since a terminal agent or another window's chat may share its host.

        The chat runs in the process that started this server, or else in one beside that.
        """
        if agent.host != self._agent_host or agent.pid_namespace != native.pid_namespace():
            return False
        editor = next(processes.programs_from(os.getppid()), 0)
        if agent.pid in (os.getpid(), editor):
            return True
        above = agent.pid and editor and processes.parent_of(agent.pid)
        is_beside = bool(above) and above == processes.parent_of(editor)
        return is_beside and agent.worktree == self.room.here.root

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
        document = self.documents.pop(path, None)
        if document and self.peer and path in self._made_by_agent:
            with suppress(ElbowroomError):
                saves.record_undone(self.room, self.peer, path, document.data)
        self._made_by_agent.discard(path)
        self._shown.pop(path, None)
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
            if self._agent_host:
                state.AGENTS_HOST.put(space, self.peer.id, self._agent_host)
            self._last_heartbeat = now
            self._unshared.update(self.documents)
        return self.peer

    def _share_save(self, peer: Peer, save: Save) -> None:
        with suppress(ElbowroomError):  # a hook's next checkpoint finds the text, with no author
            saves.record(self.room, peer, save)
        if save.is_by_person:
            peers.act(self.room.space, peer)
            claims.write(self.room.space, peer, peer.worktree, save.path)

    def _share_document(self, peer: Peer, path: str) -> None:
        space, document = self.room.space, self.documents.get(path)
        if document is None or not (document.unsaved or document.is_persons):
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


def _joined_steps(steps: Sequence[Step]) -> list[Step]:
    """One for each run of one typist's."""
    return [[*run][-1] for _, run in groupby(steps, key=lambda step: step.agent)]


def same_text(one: bytes, other: bytes) -> bool:
    return one == other or _plain(one) == _plain(other)


def _plain(data: bytes) -> bytes:
    """Editors even out line endings as they load a file, and some add the last one."""
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n")
