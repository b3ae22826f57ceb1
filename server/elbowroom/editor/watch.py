"""Keeps one window's findings up to date.

It polls file stamps instead of asking the system for watches: only a few files matter, and
polling survives `npm install`, a huge checkout and a machine that has run out of watches.
"""

import os
import time
from collections.abc import Callable, Sequence
from itertools import islice

from elbowroom import system
from elbowroom.breaks.model import Dependencies
from elbowroom.breaks.work import may_break
from elbowroom.collisions import jujutsu, kinds, omissions
from elbowroom.collisions.model import Collision
from elbowroom.collisions.report import WHILE_TYPING, Report, Why
from elbowroom.editor import marks
from elbowroom.editor.alerts import Alerts
from elbowroom.editor.background_check import BackgroundCheck
from elbowroom.editor.disk_changes import DiskChange, DiskChanges
from elbowroom.editor.hints import Hints
from elbowroom.editor.inbox import Inbox
from elbowroom.editor.lessons import Lessons
from elbowroom.editor.open_losses import OpenLosses
from elbowroom.editor.window import Window
from elbowroom.errors import ElbowroomError
from elbowroom.git import working_tree
from elbowroom.git.repository import Head, Worktree, is_being_written
from elbowroom.peers import claims, mutes, notes, peers, presence
from elbowroom.peers.colours import Colours
from elbowroom.peers.presence import Presence
from elbowroom.repo import default_branch, other_machines

_DISK_SECONDS = 0.7
_CLOSED_FILES_EVERY = 10  # looks at the disk
_RETRY_EVERY = 3
_CLOSED_FILES = _NEEDED_FILES = 100
_GIT_GRACE_SECONDS = 3.0
_SHOWN_IN_FILE = (Why.SKIPPED, Why.UNCERTAIN)


class Watch:
    def __init__(self, window: Window, wake: Callable[[], None], colours: Colours) -> None:
        self.window = window
        self.present: list[Presence] = []
        self.colours = colours
        self.findings: dict[str, list[Collision]] = {}  # of each open document
        self.heads: list[tuple[Worktree, Head]] = []
        self.mutes: list[mutes.Mute] = []
        self.inbox, self.lessons = Inbox(window), Lessons(window)
        self.sync_lag: str | None = None
        self.disk_changes: dict[str, list[DiskChange]] = {}  # under documents' unsaved text
        self.alerts = Alerts(window)
        self.open_losses = OpenLosses(window.room)
        self._disk = DiskChanges(window)
        self._document_reports: dict[str, Report] = {}
        self._remote_revisions: dict[str, str] = {}
        self._room = window.room
        self._background = BackgroundCheck(window, wake)
        self._hints = Hints(window.room, wake)
        self._space_problem: str | None = None
        self._space_version: object = None
        self._last_background: object = None
        self._next_look = self._git_idle_at = 0.0
        self._looks = 0
        self._history: object = None
        self._stamps: dict[str, object] = {}
        self._closed_stamps: object = None
        self._needs: dict[str, Dependencies] = {}  # of each open document
        self._needed_stamps: dict[str, object] = {}
        self._checked: dict[str, object] = {}
        self._background_causes: object = None
        self._situation: object = None

    @property
    def problems(self) -> list[str]:
        of_documents = (p for report in self._document_reports.values() for p in report.problems)
        found = (self.window.problem, self._space_problem, *self._background.report.problems)
        root = self._room.here.root
        if not os.path.isdir(root):
            return [f"{root} has been moved or removed; open the folder again"]
        return list(dict.fromkeys(filter(None, (*found, *of_documents))))

    @property
    def report(self) -> Report:
        """The whole worktree's report, with the newer findings of open documents."""
        closed = [c for c in self._background.report.collisions if c.path not in self.findings]
        found = [c for each in self.findings.values() for c in each]
        # A merge empties the documents' findings at once, before the background check sees it.
        operations = [
            each
            for report in self._document_reports.values()
            for each in report.omissions
            if each.cause is Why.OPERATION
        ]
        unshared = [
            omissions.unshared_text(path, document.unreadable)
            for path, document in self.window.documents.items()
            if document.unsaved and document.unreadable
        ]
        # With the folder itself, which the background check may not have looked at yet.
        unshared += jujutsu.around_files(["", *self.window.documents], self._room.here)
        return Report(
            [c for c in found if c.kind != kinds.THEIRS_ONLY] + closed,
            self.problems,
            list(dict.fromkeys((*self._background.report.omissions, *operations, *unshared))),
        )

    @property
    def is_busy(self) -> bool:
        """Whether somebody's keystroke may come at any moment."""
        me = self.window.peer
        return any(
            each.peer.kind == peers.WINDOW and each.peer.active and not each.machine
            for each in self.present
            if me is None or each.peer.id != me.id
        )

    @property
    def own_names(self) -> set[str]:
        """The window's, of which it has one in each worktree that it has open."""
        if (me := self.window.peer) is None:
            return set()
        process = (peers.WINDOW, me.pid, me.pid_namespace)
        here = (each.peer for each in self.present)
        return {me.name, *(p.name for p in here if (p.kind, p.pid, p.pid_namespace) == process)}

    def changes_in(self, path: str) -> list[marks.Mark]:
        me, text = self.window.peer, self.window.documents[path].data
        others = [each for each in self.present if me is None or each.peer.id != me.id]
        try:
            found = marks.elsewhere(self._room, others, self.findings[path])
            return found + marks.written_here(self._room, others, path, text)
        except ElbowroomError:  # `problems` has it; without the space, nobody is named afresh
            return marks.elsewhere(self._room, [], self.findings[path])

    def take_notes(self) -> list[notes.Note]:
        return self.inbox.take(self.own_names, self.heads[0][1].branch)

    def refresh(self, edited: bool) -> list[str] | None:
        """Returns the documents that were checked again, or None if nothing at all has changed."""
        late = self._hints.take_late()
        changed = [path for path in late if late[path] != self.findings[path]]
        self.findings |= late
        checked = self._check_if_due(edited)
        return [*changed, *(checked or ())] if changed else checked

    def _check_if_due(self, edited: bool) -> list[str] | None:
        due = time.monotonic() >= self._next_look
        if edited or due:
            self.window.share()
        if due or self._stamps.keys() != self.window.documents.keys():
            self._look_at_disk()
        heard = self._read_space(force=due)
        latest = self._background.report
        rechecked, self._last_background = latest is not self._last_background, latest
        if not (edited or due or heard or rechecked):
            return None
        seen = (self.present, [each.status for each in self.present], self.problems, self.sync_lag)
        stamps = (self._stamps, self._needed_stamps, self._closed_stamps)
        listed = (self.inbox.listed, self.inbox.older)  # no write marks that a note has run out
        situation = (seen, listed, self._space_version, self._history, stamps)
        if not (edited or rechecked or self.problems) and situation == self._situation:
            return None
        self._situation = situation
        self._request_background_check_if_needed()
        return self._check_documents()

    def stop(self) -> None:
        self._background.stop()
        self._hints.stop()
        self.window.leave()

    def _look_at_disk(self) -> None:
        now = time.monotonic()
        self._next_look = now + _DISK_SECONDS
        worktrees = self._room.worktrees()
        repository = self._room.repository
        complete = self.heads and self._stamps.keys() == self.window.documents.keys()
        if not any(map(is_being_written, worktrees)):
            self._git_idle_at = now
        elif complete and now - self._git_idle_at < _GIT_GRACE_SECONDS:
            return  # halfway through a checkout, files and HEAD disagree

        def stamps_of(path: str) -> object:
            return [system.stamp(worktree.file(path)) for worktree in worktrees]

        self.heads = [(worktree, self._room.head(worktree)) for worktree in worktrees]
        default = default_branch.find(self._room)
        named = [repository.branch_named(name) for name in self.window.against if repository]
        self._history = (self.heads, default, named, working_tree.index_stamp(self._room.here))
        needed = sorted({path for each in self._needs.values() for path in each.files})
        self._needed_stamps = {path: stamps_of(path) for path in needed[:_NEEDED_FILES]}
        self._stamps = {path: stamps_of(path) for path in self.window.documents}
        self._looks += 1
        if self._looks % _CLOSED_FILES_EVERY == 0:
            colliding = (c.path for c in self._background.report.collisions if c.path)
            needed = sorted(self._background.depends_on)
            closed = dict.fromkeys((*colliding, *self._background.uncommitted, *needed))
            self._closed_stamps = [stamps_of(path) for path in islice(closed, _CLOSED_FILES)]

    def _read_space(self, force: bool) -> bool:
        """Reads the space if it changed, or with `force`: no write marks a lapsed turn or death."""
        try:
            version = self._room.space.version()
            if version == self._space_version and not force:
                return False
            self._space_version = version
            self.present = presence.here(self._room, self.heads)
            if (me := self.window.peer) and all(p.peer.id != me.id for p in self.present):
                self.window.rejoin()
            self.colours = self.colours.among(self._room.space, [p.peer.name for p in self.present])
            self.mutes = mutes.of(self._room.space, self._room.here.root)
            self.inbox.read(self.own_names, force=force)
            self.sync_lag = other_machines.lag(self._room.space)
            self._remote_revisions = other_machines.revisions(
                self._room.space, [*self.window.documents, *self._background.uncommitted]
            )
            self._space_problem = None
        except ElbowroomError as error:
            if not force:
                return False
            self.present, self._space_problem = [], str(error)
        return True

    def _others_writing(self) -> list[claims.Claim]:
        me = self.window.peer
        return [
            claim
            for each in self.present
            if me is None or each.peer.id != me.id
            for claim in each.claims
            if claim.mode == claims.WRITING
        ]

    def _peers_and_mutes(self) -> object:
        here = [(p.peer.id, p.peer.worktree, p.peer.doing) for p in self.present]
        return here, self.mutes, self.colours

    def _request_background_check_if_needed(self) -> None:
        root, mine = self._room.here.root, self._background.uncommitted
        # Any source file of theirs may break one of mine that is closed.
        has_sources = any(map(may_break, mine))

        def matters(claim: claims.Claim) -> bool:
            is_needed = claim.path in mine or claim.path in self._background.depends_on
            return claim.worktree == root or is_needed or (has_sources and may_break(claim.path))

        relevant = [
            (claim.peer.id, claim.path, claim.unsaved)
            + ((claim.touched_at,) if matters(claim) else ())
            for claim in self._others_writing()
        ]
        causes = (
            self._history,
            self._stamps,
            self._closed_stamps,
            self._needed_stamps,
            self._peers_and_mutes(),
            sorted(relevant),
            self._remote_revisions,
            self.sync_lag,
        )
        if causes != self._background_causes:
            self._background_causes = causes
            self._background.request()

    def _check_documents(self) -> list[str]:
        writing = self._others_writing()
        deleted = [path for path, change in self._background.uncommitted.items() if change == "D"]
        shared = (self._history, self._peers_and_mutes(), deleted, self._space_problem)
        # Only the background check sees a change to the file under another name.
        known: dict[str | None, list[Collision]] = {}
        for collision in self._background.report.collisions:
            known.setdefault(collision.path, []).append(collision)
        failed = {path for path, report in self._document_reports.items() if report.problems}
        self.disk_changes = self._disk.find()
        # Lines that do not parse are the editor's own to mark.
        gaps = [e for e in self._background.report.omissions if e.cause in _SHOWN_IN_FILE]
        for path, document in self.window.documents.items():
            document.gaps = sorted({each.message for each in gaps if each.path == path})
        inputs = {
            path: (
                shared,
                self._stamps.get(path),
                (document.data, document.unsaved, document.gaps),
                [(c.peer.id, c.unsaved, c.touched_at) for c in writing if c.covers(path)],
                known.get(path),
                self.disk_changes.get(path),
                self._state_of_needs(path, writing),
                self._remote_revisions.get(path),
                self._looks // _RETRY_EVERY if path in failed else None,
            )
            for path, document in self.window.documents.items()
        }
        stale = [path for path in inputs if inputs[path] != self._checked.get(path)]
        self._checked = dict(inputs)
        for closed in self.findings.keys() - inputs.keys():
            del self.findings[closed], self._document_reports[closed]
            self._needs.pop(closed, None)
            self._hints.forget(closed)
        if stale:
            # A quick check misses what lies in no line, such as a renamed folder.
            found = [collision for path in stale for collision in known.get(path, ())]
            is_hidden = any(each.needs_trial or not each.ranges for each in found)
            report, needed = self.window.check(stale, quick=not (deleted or is_hidden))
            for path in stale:
                found = [c for c in (*report.collisions, *report.changes) if c.path == path]
                found += _of_moved_file(known.get(path, ()), found)
                for change in self.disk_changes.get(path, ()):
                    found = change.added_to(found, writing)
                self.findings[path] = self._hints.marked(path, found, self.findings.get(path, ()))
                self._document_reports[path] = Report((), report.problems, report.omissions)
                self._note_needs(path, needed.get(path, Dependencies()))
        self._background.set_alert(any(each.alters for each in self._needs.values()))
        return stale

    def _note_needs(self, path: str, now: Dependencies) -> None:
        theirs = {place.path for each in self.findings[path] for place in each.their_places}
        before = self._needs.get(path, Dependencies())
        self._needs[path] = now._replace(files=(now.files | theirs) - {path})
        # Only the background check says where breaks may be missed, and this edit may change that.
        is_in_doubt = any(e.cause in WHILE_TYPING for e in self._background.report.omissions)
        if is_in_doubt or (now.is_half_typed and not before.is_half_typed):
            self._background.request()

    def _state_of_needs(self, path: str, writing: Sequence[claims.Claim]) -> object:
        """Changes when a file does that could make or mend a break in this document."""
        needs, documents = self._needs.get(path, Dependencies()), self.window.documents
        is_open_to_all = needs.adds or needs.alters
        return (
            {file: self._needed_stamps.get(file) for file in needs.files},
            {file: documents[file].data for file in needs.files if file in documents},
            [
                (claim.peer.id, claim.path, claim.unsaved, claim.touched_at)
                for claim in writing
                if claim.path in needs.files or (is_open_to_all and may_break(claim.path))
            ],
        )


def _of_moved_file(known: Sequence[Collision], found: Sequence[Collision]) -> list[Collision]:
    """The known breaks by uses of a file's old name, which a check of its new one misses."""
    return [each for each in known if each.broken and not each.ranges and each not in found]
