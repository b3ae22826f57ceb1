"""The thread that does all the waiting on git and SQLite. Handlers only leave it messages."""

import logging
import os
import threading
import time
from contextlib import closing, suppress
from typing import NamedTuple

from pygls import uris
from pygls.workspace import PositionCodec

from elbowroom import system
from elbowroom.editor.watch import Watch
from elbowroom.editor.window import TEXTS_REMEMBERED, Window
from elbowroom.errors import ElbowroomError
from elbowroom.git import private_folder, repository
from elbowroom.hosts import reading
from elbowroom.hosts.colours import colour_of
from elbowroom.lsp import diagnostics
from elbowroom.lsp.hook_failures import HookFailures
from elbowroom.lsp.notifications import Notifications
from elbowroom.lsp.positions import Positions
from elbowroom.lsp.standings import Standings
from elbowroom.lsp.views import View
from elbowroom.memory import upkeep
from elbowroom.peers import peers
from elbowroom.peers.colours import Colours
from elbowroom.repo.room import Room
from elbowroom.store import salvage
from elbowroom.store.space import Space
from elbowroom.sync import leader

log = logging.getLogger(__name__)

_TICK_SECONDS, _IDLE_TICK_SECONDS = 0.025, 0.1
_UPKEEP_SECONDS = 60.0
_SPACE_PATIENCE = 2.0
_CATCH_UP_SECONDS = 10.0


class Update(NamedTuple):
    text: str | None  # None once closed
    version: int | None = None
    saved: bool = False
    skipped: tuple[int, ...] = ()  # the hashes of the texts that were folded into it


class Opened(NamedTuple):
    watch: Watch
    path: str
    update: Update


class Worker:
    """The thread that checks. It wakes for a handler's message, a finished sweep, or a tick."""

    def __init__(
        self, host: str, codec: PositionCodec, messages: Notifications, against: list[str]
    ) -> None:
        self.watches: dict[str, Watch] = {}  # by worktree; replaced whole, so others may read it
        self.folders: list[str] = []
        self.views: dict[str, View] = {}
        self.messages = messages
        self.explains_lines = True  # in a hover
        self._host, self._codec, self._against = host, codec, against
        self._lock = threading.Lock()
        self._updates: dict[str, list[Update]] = {}
        self._new_folders: list[str] | None = None
        self._waiting: list[threading.Event] = []
        self._wake = threading.Event()
        self._stopping = False
        self._next_upkeep = time.monotonic() + _UPKEEP_SECONDS
        self._opened: dict[str, Opened] = {}
        self._standings: dict[Watch, Standings] = {}
        self._folder_roots: set[str] = set()
        self._folder_problems: list[str] = []
        self._failure: list[str] = []
        self._repairs: dict[str, tuple[int, list[str]]] = {}
        self._hook_failures = HookFailures()
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)
        self._thread.start()

    def set_folders(self, folders: list[str]) -> None:
        with self._lock:
            self.folders = self._new_folders = [system.canonical(folder) for folder in folders]
        self._wake.set()

    def post(self, uri: str, update: Update) -> None:
        """Queues a message. A burst of keystrokes folds into its last; nothing else does."""
        with self._lock:
            queue = self._updates.setdefault(uri, [])
            may_fold = len(queue) > (uri not in self._opened) and not queue[-1].saved
            if may_fold and None not in (queue[-1].text, update.text):
                folded = queue.pop()
                skipped = (*folded.skipped, hash(folded.text))[-TEXTS_REMEMBERED:]
                update = update._replace(skipped=skipped)
            queue.append(update)
        self._wake.set()

    def catch_up(self) -> None:
        """Waits until the messages that were posted so far have been handled."""
        with self._lock:
            self._waiting.append(handled := threading.Event())
        self._wake.set()
        handled.wait(_CATCH_UP_SECONDS)

    def window_for(self, uri: str | None) -> Window:
        """The window of the innermost worktree that holds this, or of the first folder."""
        name = uris.to_fs_path(uri) if uri else next(iter([*self.folders, *self.watches]), None)
        place = system.canonical(name) if name and "\0" not in name else ""
        watches = self.watches
        if not (
            around := [root for root in watches if system.relative_to(root, place) is not None]
        ):
            raise ElbowroomError("that is in no folder that this window has open")
        return watches[max(around, key=len)].window

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join(1.0)
        for watch in self.watches.values():
            with suppress(ElbowroomError):
                self._stop_watching(watch)

    def _stop_watching(self, watch: Watch) -> None:
        if standings := self._standings.pop(watch, None):
            standings.stop()
        watch.stop()

    def _run(self) -> None:
        with suppress(OSError):
            private_folder.remove_leftovers()
        while not self._stopping:
            with self._lock:
                waiting, self._waiting = self._waiting, []
            try:
                self._turn()
            except Exception as error:
                if (failure := [f"internal error: {error!r}"]) != self._failure:
                    log.exception("could not refresh")
                    self._failure = failure
                    self._publish_peers()
            for each in waiting:
                each.set()
            self._keep_house()
            busy = any(watch.is_busy for watch in self.watches.values())
            self._wake.wait(_TICK_SECONDS if busy else _IDLE_TICK_SECONDS)
            self._wake.clear()

    def _keep_house(self) -> None:
        if time.monotonic() > self._next_upkeep:
            self._next_upkeep = time.monotonic() + _UPKEEP_SECONDS
            for root in self.watches:  # with its own connection, so that typing does not wait
                threading.Thread(target=upkeep.upkeep_at, args=(root,), daemon=True).start()

    def _turn(self) -> None:
        for watch in self.watches.values():
            if watch.window.room.has_become_a_repository():
                self._start_again(watch)
        with self._lock:
            updates, self._updates = self._updates, {}
            folders, self._new_folders = self._new_folders, None
        if folders is not None:
            self._open_folders(folders)
        edited = {self._apply(uri, update) for uri, queue in updates.items() for update in queue}
        changed = folders is not None
        if changed or updates:
            self._drop_unused_watches()
        for watch in self.watches.values():
            checked = watch.refresh(edited=watch in edited)
            for alert in watch.alerts.take():
                self.messages.alert(alert)
            changed |= watch.open_losses.refresh()
            if cause := self._hook_failures.take(watch.window.room):
                self.messages.hooks_fail(cause)
            for path, items in watch.lessons.take(watch.own_names).items():
                self.messages.knowledge(items, path)
            changed |= self._follow_agents(watch)
            if checked is not None:
                changed = True
                for uri, opened in self._opened.items():
                    if opened.watch is watch and (opened.path in checked or uri in updates):
                        self._publish_document(uri, opened)
                leader.ensure(watch.window.room)
                self._report_repair(watch.window.room.space)
                for note in watch.take_notes():
                    self.messages.note(note, watch)
                self._failure = [] if checked else self._failure
        if changed or updates:
            self._publish_peers()

    def _follow_agents(self, watch: Watch) -> bool:
        """Returns whether they stand differently now."""
        if watch not in self._standings:
            self._standings[watch] = Standings(watch, self._wake.set)
        standings = self._standings[watch]
        standings.request_if_needed()
        if (has_changed := standings.take_change()) and not self.messages.for_extension:
            with suppress(ElbowroomError):
                for each in standings.take_questions():
                    self.messages.question(each)
        return has_changed

    def _start_again(self, watch: Watch) -> None:
        """Drops the watch, and has this turn open its folder and its documents anew."""
        self.watches = {root: kept for root, kept in self.watches.items() if kept is not watch}
        with self._lock:
            self._new_folders = self.folders
            for uri, opened in list(self._opened.items()):
                if opened.watch is watch:
                    del self._opened[uri]
                    self._updates.setdefault(uri, [opened.update._replace(saved=False)])
        peer = watch.window.peer
        self._stop_watching(watch)
        if peer:  # another process may have moved the space already, with this window in it
            with closing(Room(peer.worktree).space) as space:
                peers.leave(space, peer.id)

    def _open_folders(self, folders: list[str]) -> None:
        self._folder_roots, self._folder_problems = set(), []
        for folder in folders:
            try:
                self._folder_roots.add(self._watch_of(folder).window.room.here.root)
            except ElbowroomError as error:
                self._folder_problems.append(str(error))

    def _watch_of(self, folder: str) -> Watch:
        room = Room(folder, patience=_SPACE_PATIENCE)
        if room.here.root not in self.watches:
            traits = reading.traits().get(self._host)
            agent_host = (traits.peer_name or self._host) if traits else None
            window = Window(room, self._host, self._against, agent_host)
            watch = Watch(window, self._wake.set, Colours(colour_of))
            self.watches = {**self.watches, room.here.root: watch}
        return self.watches[room.here.root]

    def _drop_unused_watches(self) -> None:
        in_use = {opened.watch for opened in self._opened.values()}
        for root, watch in self.watches.items():
            if root not in self._folder_roots and watch not in in_use:
                self.watches = {key: kept for key, kept in self.watches.items() if key != root}
                self._stop_watching(watch)

    def _apply(self, uri: str, update: Update) -> Watch | None:
        place = self._opened[uri][:2] if uri in self._opened else self._place(uri)
        if place is None:
            return None
        watch, path = place
        if update.text is None:
            self._opened.pop(uri, None)
            watch.window.close(path)
            self.views.pop(uri, None)
            self.messages.closed(uri)
        else:
            self._opened[uri] = Opened(watch, path, update)
            watch.window.update(path, update.text, saved=update.saved, skipped=update.skipped)
        return watch

    def _place(self, uri: str) -> tuple[Watch, str] | None:
        """A file's watch and its path there. None for one from elsewhere, such as a library's."""
        name = uris.to_fs_path(uri)
        if name is None:
            return None
        try:
            file = system.canonical(name)
            worktree = repository.find_worktree(os.path.dirname(file))
            around = [root for root in self.watches if system.relative_to(root, file)]
            if worktree and (around or not self.folders or self._is_known(worktree)):
                watch = self._watch_of(worktree.root)
            elif around:
                watch = self.watches[max(around, key=len)]
            else:
                return None
            return watch, watch.window.room.locate(file)[1]
        except (ElbowroomError, ValueError) as error:
            log.debug("not watching %s: %s", uri, error)
            return None

    def _is_known(self, worktree: repository.Worktree) -> bool:
        return any(w.window.room.worktree_at(worktree.root) for w in self.watches.values())

    def _publish_document(self, uri: str, opened: Opened) -> None:
        watch, path, update = opened
        if (document := watch.window.documents.get(path)) is None:  # closed under another name
            return
        positions, found = Positions(update.text or "", self._codec), watch.findings[path]
        view = self.views[uri] = View(
            uri,
            update.version,
            watch.window,
            path,
            document.data,
            positions,
            found,
            watch.changes_in(path),
            {head.branch: worktree.root for worktree, head in watch.heads},
            watch.disk_changes.get(path, ()),
            watch.colours,
        )
        shown = diagnostics.of_document(view, document, watch.problems)
        self.messages.document(view, shown)

    def _report_repair(self, space: Space) -> None:
        """Tells the user once that the space was repaired, by this process or another."""
        openings, known = self._repairs.get(space.path) or (0, None)
        if openings != space.openings:
            copies = salvage.kept_copies(space.directory)
            self._repairs[space.path] = (space.openings, copies)
            if known is not None and copies and copies[-1] not in known:
                news = "Elbowroom's space was damaged, and is rebuilt from what could be read."
                self.messages.remark(f"{news} The old file is in {copies[-1]}.")

    def _publish_peers(self) -> None:
        problems = [*self._folder_problems, *self._failure]
        self.messages.peers(self.watches.values(), list(self._standings.values()), problems)
