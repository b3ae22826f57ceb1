"""Replays the record's changes, to learn who wrote each line while the copies are there."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice

from elbowroom import limits
from elbowroom.authorship import descent, ledgers, lines, record, stretches, turns
from elbowroom.authorship.credits import UNKNOWN, Author
from elbowroom.authorship.descent import Text
from elbowroom.authorship.recognising import Addition, Recogniser, probable
from elbowroom.authorship.record import BROUGHT, NOTED, PROBABLE, SURE, Change
from elbowroom.authorship.stretches import REPLACED, Stretch, Writer, Writers, together
from elbowroom.checkpoints import contents, landmarks
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git import deadline
from elbowroom.peers import peers
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.text import is_binary, redaction

_USUAL_SECONDS = 0.3  # as a hook can spare
_AT_ONCE = 200  # changes
_MOST_GIVERS = 3  # changes from which the lines of one other may have come
_AT_THE_SAME_TIME = 1.0


def keep(room: Room, seconds: float = _USUAL_SECONDS) -> bool:
    """Stores what the new changes have left. False if some have to wait for next time."""
    history = room.space.history
    until = time.monotonic() + min(seconds, deadline.seconds_left() / 2)
    while time.monotonic() < until and (new := _changes(history, _last(room), _AT_ONCE)):
        replay, done = _Replay(room, list(new.values())), 0
        for done, change in new.items():  # noqa: B007
            replay.take(change)
            if time.monotonic() > until:
                break
        found = [stretches.without_secrets(*each) for each in replay.results()]
        with room.space.transaction():
            for stretch in found:
                stretches.put(room, stretch)
        landmarks.put(history, "", landmarks.TRACED, str(done))
    return not record.after(history, _last(room), 1)


def pending(room: Room, path: str) -> list[Stretch]:
    """The stretches that `keep` has yet to store: all if they are few, or else this file's."""
    history, last = room.space.history, _last(room)
    changes = list(_changes(history, last, _AT_ONCE).values())
    if len(changes) == _AT_ONCE:
        changes = list(_changes(history, last, path=path).values())

    def replayed() -> list[Stretch]:
        replay = _Replay(room, changes)
        for change in changes:
            replay.take(change)
        return [stretch for stretch, _ in replay.results() if stretch.final != REPLACED]

    key = ("pending", room.space.path, last, hash(tuple(changes)))
    return room.git.answers.one(key, replayed, lambda found: 150 * sum(len(e.marks) for e in found))


def _changes(
    history: Space, seq: int, most: int = -1, path: str | None = None
) -> dict[int, Change]:
    """With the credit that each change has as a deed."""
    found = record.after(history, seq, most, path)
    for number, change in found.items():
        credit, is_own = change.credit, change.deed in (SURE, PROBABLE)
        if change.how == NOTED:  # one command wrote and committed it
            credit = credit._replace(is_work=is_own, during="" if change.deed == SURE else NOTED)
            found[number] = change._replace(credit=credit, was_clean=True)
        elif credit.during and not is_own:
            found[number] = change._replace(credit=UNKNOWN)
    return found


def _last(room: Room) -> int:
    return int(landmarks.of(room.space.history, "", landmarks.TRACED) or 0)


@dataclass
class _Ongoing:
    first: Change
    id: str
    began_at: float
    ended_at: float
    base: Text
    text: Text
    written: dict[int, Writers] = field(default_factory=dict)

    def as_stretch(self) -> Stretch:
        base, text, place = self.base, self.text, self.first[:2]
        committed = descent.between(base, text).same if self.written else {}
        own = {at: each for at, each in self.written.items() if at not in committed}
        digests = stretches.digest(base), stretches.digest(text)
        times = self.began_at, self.ended_at
        return Stretch(self.id, *place, *digests, *times, *stretches.marked(base, text, own))


class _Replay:
    def __init__(self, room: Room, changes: Sequence[Change]) -> None:
        self._room, self._history = room, room.space.history
        self._private = _private_among(room, changes)
        self._changes = [each for each in changes if each[:2] not in self._private]
        # No checkpoint has looked at what one command wrote and committed.
        unseen = [c for e in changes if e.how == NOTED for c in (e.before, e.after) if c]
        unseen = [each for each in unseen if each.isalnum()]  # ids of git's
        sizes = room.git.sizes(unseen) if unseen and room.repository else {}
        self._large = {content for content, size in sizes.items() if size > limits.TRACED_BYTES}
        self._open: dict[tuple[str, str], _Ongoing] = {}
        self._closed: list[tuple[Stretch, Text]] = []
        self._was: dict[Change, Mapping[int, Writers]] = {}  # the writers before each change
        self._text = cache(self._read)
        self._latest = cache(lambda root, path: stretches.latest(room, root, path))

    def results(self) -> list[tuple[Stretch, Text]]:
        """Each with its text. A file in which no agent ever wrote has none."""
        found = [*self._closed, *((each.as_stretch(), each.text) for each in self._open.values())]
        paths = stretches.known_among(self._room, {stretch.path for stretch, _ in found})
        paths |= {o.path for o, _ in found if any(w.agent for each in o.writers for w in each)}
        return [
            (stretch, text)
            for stretch, text in found
            if stretch.path in paths
            if stretch.marks or stretch.ended_at > stretch.began_at  # its lines were taken back
        ]

    def take(self, change: Change) -> None:
        place = change.worktree, change.path
        stored = None if place in self._private else self._latest(*place)
        if place in self._private or (stored and change.at <= stored.ended_at):
            return None
        old, new, base = map(self._text, (change.before, change.after, change.base))
        if old is None or new is None or base is None or not change.has_lines:
            return self._close(place)
        if change.how == NOTED and not (change.credit.is_work and old != new):
            return None
        ongoing = self._ongoing_before(change, old, stored)
        self._was[change] = ongoing.written
        is_written = change.how != BROUGHT and change.credit.is_work and old != new
        # Lines that go with their file, or with git's help, may come back, as from a stash.
        is_wiped = change.after is None or (change.is_clean and not change.credit.is_certain)
        is_committed = ongoing.base != base
        written = ongoing.written
        if old != new and change.after:
            written = self._writers_after(change, old, new, ongoing.written, is_written)
        if is_committed and is_written and change.credit.author and new and base == new:
            ongoing.text, ongoing.written, ongoing.ended_at = new, written, change.at
        if is_committed or is_wiped or not is_written:
            self._close(place)
            if change.after is None or change.is_clean:
                return None
            ongoing = self._begin(change, base, new, "after")
        ongoing.text, ongoing.written, ongoing.ended_at = new, written, change.at
        return None

    def _ongoing_before(self, change: Change, old: Text, stored: Stretch | None) -> _Ongoing:
        place = change.worktree, change.path
        if (ongoing := self._open.get(place)) and ongoing.text == old and not change.was_clean:
            return ongoing
        self._close(place)
        if change.was_clean:
            return self._begin(change, old, old, "before")
        base = self._text(record.base_before(self._history, change))
        ongoing = self._begin(change, old if base is None else base, old, "before")
        if stored and stored.final == stretches.digest(old):
            ongoing.written = stored.by_line()
            if stored.base == stretches.digest(ongoing.base):
                ongoing.id, ongoing.began_at = stored.id, stored.began_at
        return ongoing

    def _begin(self, change: Change, base: Text, text: Text, side: str) -> _Ongoing:
        ongoing = _Ongoing(change, _id_of(change, side), change.at, change.at, base, text)
        self._open[change.worktree, change.path] = ongoing
        return ongoing

    def _close(self, place: tuple[str, str]) -> None:
        if ongoing := self._open.pop(place, None):
            self._closed.append((ongoing.as_stretch(), ongoing.text))

    def _writers_after(
        self, change: Change, old: Text, new: Text, was: Mapping[int, Writers], is_written: bool
    ) -> dict[int, Writers]:
        """A committed line, or one that git brought, has no writer here."""
        found = descent.between(old, new)
        written = {at: was[source] for at, source in found.same.items() if source in was}
        edited = descent.edited(old, new, found) if is_written else {}
        sources = {*edited.values(), *(n for each in found.rewrapped.values() for n in each)}
        earlier = self._writers_in(change, old, sources)
        for at, each in found.rewrapped.items():
            if writers := together(*(earlier.get(source, ()) for source in each)):
                written[at] = writers
        fresh = [at for at in range(len(new)) if not found.sources(at)]
        moved = self._moved(change, new, fresh)
        written |= {at: writers for at, writers in moved.items() if writers}
        for at, writer in self._authors(change, new, fresh).items() if is_written else ():
            if at not in moved:
                written[at] = together((writer,), earlier.get(edited.get(at, -1), ()))
        if is_written:
            self._keep_replaced(change, old, {n: was[n] for n in found.left(len(old)) if n in was})
        elif fresh:
            written = self._restored(change, Addition(old, new, fresh)) | written
        for at in found.doubtful & written.keys():
            written[at] = probable(written[at])
        return written

    def _keep_replaced(self, change: Change, old: Text, gone: dict[int, Writers]) -> None:
        """An undo or a rescue may bring back the lines that an earlier turn wrote."""
        kept = {at: each for at, each in gone.items() if each[0].turn not in (None, change.turn)}
        if kept:
            heading = _id_of(change, "replaced"), *change[:2], "", REPLACED, change.at, change.at
            self._closed.append((Stretch(*heading, *stretches.marked([], old, kept)), old))

    def _restored(self, change: Change, added: Addition) -> dict[int, Writers]:
        recent = (each for each, _ in self._closed if (each.worktree, each.path) == change[:2])
        known = [*stretches.replaced(self._room, *change[:2]), *recent]
        return Recogniser([e for e in known if e.final == REPLACED]).writers(added, added.lines)

    def _authors(self, change: Change, new: Text, fresh: Sequence[int]) -> dict[int, Writer]:
        """An edit that was reported after its checkpoint has its author only in the ledger."""
        credit = change.credit
        found = dict.fromkeys(fresh, self._writer(credit.author, change, credit.is_certain))
        if fresh and not credit.is_certain:
            ledger = ledgers.of(self._history, change.worktree, change.path)
            for at in fresh:
                for told in ledger.all_of(new[at]):
                    if told.is_certain and told.at == change.at:
                        found[at] = self._writer(told.author, change, True)
        return found

    def _writer(self, author: Author | None, change: Change, is_certain: bool) -> Writer:
        if author is None or author.kind != peers.AGENT:
            return Writer(None, None, change.at, is_certain)

        def turn_of(peer_id: str | None) -> str | None:
            turn = turns.latest(self._history, peer_id, change.at) if peer_id else None
            return turn.id if turn else None

        own = (change.turn if author == change.credit.author else None) or turn_of(author.id)
        return Writer(author.name, own, change.at, is_certain, turn_of(author.parent_id))

    def _moved(self, change: Change, new: Text, fresh: Sequence[int]) -> dict[int, Writers]:
        """The lines that the same turn, or the same checkpoint, took from somewhere else."""
        found: dict[int, Writers] = {}
        for other in self._givers_of(change, {descent.form(new[at]) for at in fresh}):
            old, rest = self._text(other.before) or [], self._text(other.after) or []
            gone = descent.between(old, rest).left(len(old))
            parts = [old[n] for n in gone], [new[at] for at in fresh]
            came = descent.arrived(*parts, is_all=other.after is None)
            pairs = {
                at: [gone[n] for n in came.sources(at)] for at in {*came.same, *came.rewrapped}
            }
            was = self._writers_in(other, old, {n for each in pairs.values() for n in each})
            for at, each in pairs.items():
                writers = together(*(was.get(n, ()) for n in each))
                is_doubtful = writers and at in came.doubtful
                found.setdefault(fresh[at], probable(writers) if is_doubtful else writers)
        return found

    def _givers_of(self, change: Change, forms: set[bytes]) -> list[Change]:
        """The changes at the same time that lost most of these lines."""
        shared = Counter(n for form in forms for n in self._losers.get(form, ()))
        others = (self._changes[n] for n, _ in shared.most_common())
        at_once = (
            each
            for each in others
            if (each.worktree, each.turn) == (change.worktree, change.turn)
            if change.turn or abs(each.at - change.at) < _AT_THE_SAME_TIME
            if each.path != change.path or each.at < change.at
        )
        return list(islice(at_once, _MOST_GIVERS))

    @cached_property
    def _losers(self) -> dict[bytes, list[int]]:
        """For each line, the numbers of the changes that took it out of their file."""
        found: dict[bytes, list[int]] = {}
        for number, change in enumerate(self._changes):
            if (new := self._text(change.after)) is not None and change.has_lines:
                for line in set(self._text(change.before) or ()).difference(new):
                    found.setdefault(descent.form(line), []).append(number)
        found.pop(b"", None)
        return found

    def _writers_in(self, change: Change, old: Text, wanted: set[int]) -> Mapping[int, Writers]:
        """Of lines as they were before a change. Committed ones are sought in earlier stretches."""
        known = self._was.get(change, {})
        if wanted <= known.keys():
            return known
        path = change.path
        recent = [stretch for stretch, _ in self._closed if stretch.path == path]
        if change not in self._was:
            recent += [e.as_stretch() for e in self._open.values() if e.first.path == path]
        stored = stretches.holding(self._room, path, [old[n] for n in wanted - known.keys()])
        every = {each.id: each for each in (*stored, *recent) if each.final != REPLACED}
        whole = Addition([], old, range(len(old)), change.at, lambda: [change.worktree])
        return Recogniser(list(every.values())).writers(whole, wanted) | dict(known)

    def _read(self, content: str | None) -> Text | None:
        """None if it is gone, large or binary."""
        if content in self._large or contents.unread_size(content) is not None:
            return None
        text = contents.read(self._history, content) if content else b""
        if text is None and content and self._room.repository:
            try:
                text = self._room.git.blobs([content])[content]
            except GitError:
                if deadline.has_passed():  # the change must not count as traced
                    raise
        if text is None or is_binary(text) or len(text) > limits.TRACED_BYTES:
            return None
        return lines.split(text)


def _id_of(change: Change, part: str) -> str:
    """The same for every process that replays it."""
    return stretches.digest([ascii((*change[:2], change.at, part)).encode()])


def _private_among(room: Room, changes: Sequence[Change]) -> set[tuple[str, str]]:
    found = {(each.worktree, each.path) for each in changes if redaction.is_secret_named(each.path)}
    for root in {each.worktree for each in changes} if room.repository else ():
        paths = list({each.path for each in changes if each.worktree == root})
        with suppress(ElbowroomError):  # an export asks again
            ignored = room.git.ignored(room.worktree_at(root) or room.here, paths)
            found.update((root, path) for path in ignored)
    return found
