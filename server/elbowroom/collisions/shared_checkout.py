"""Breaks between peers in one checkout: one took away or changed what another has begun to use."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial

from elbowroom import limits
from elbowroom.authorship import ledgers, lines, record
from elbowroom.breaks import culprits, uses
from elbowroom.breaks.culprits import Culprit, Write
from elbowroom.breaks.files import SideFiles, new_lines
from elbowroom.breaks.model import Break, Change
from elbowroom.breaks.search import failing_plainly
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import UnsureError
from elbowroom.breaks.uses import BrokenUse
from elbowroom.breaks.work import in_time
from elbowroom.checkpoints import effects, last_seen
from elbowroom.collisions import breaks
from elbowroom.collisions.breaks import Blamed
from elbowroom.collisions.model import Collision, Party
from elbowroom.collisions.participants import Participants
from elbowroom.merge.sides import Side
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.text import as_plain_text

_NOT_BY_NAME = (Change.PARAMETERS, *breaks.OF_A_FILE)  # counting its name says nothing of a use
_NOT_YET = math.inf  # the time of a write that is not on disk


def is_shared(participants: Participants) -> bool:
    """Whether two peers work in this checkout, the asker being one. It reads nothing."""
    root, asker = participants.here.root, participants.asker
    here = [peer for peer in participants.live if peer.worktree == root]
    here += [claim.peer for claim in participants.held if claim.worktree == root]
    return any(not one.is_with(other) for one in ([asker] if asker else here) for other in here)


def _concerns(found: Blamed, paths: Sequence[str]) -> bool:
    """Whether the reader's part is in these files, or for a reader who has no part, either."""
    mine, theirs = found.broken.mine.path, found.broken.theirs.path
    return mine in paths or (found.user is not None and theirs in paths)


class SharedCheckout:
    """Seeks the breaks between the peers of the asker's checkout, for one check."""

    def __init__(self, participants: Participants, *, quick: bool) -> None:
        self._participants, self._quick = participants, quick
        self._room, self._root = participants.room, participants.here.root
        self._me = me = participants.me.lagging() if quick else participants.me
        self._now = SideFiles(self._room, me, me.tip)
        self._saved = SideFiles(self._room, Side(self._room, me.head, participants.here), me.tip)
        self._committed = SideFiles.of_commit(self._room, me.tip)
        self._live = {peer.id: peer for peer in participants.live}
        self._writes = cache(self._writes_to)
        self.past_the_limit: Sequence[str] = ()

    def collisions(self, paths: Sequence[str] | None) -> list[Collision]:
        """The asker's, in these files or in all. Without an asker, each stands at its use."""
        asker = self._participants.asker
        writers = [self._live[each] for ids in self._writers.values() for each in ids]
        others = [peer for peer in self._live.values() if not (asker and asker.is_with(peer))]
        # An agent may have committed its part. A window that only looks on costs no search.
        if not any(peer in writers or peer.kind == peers.AGENT for peer in others):
            return []
        with failing_plainly():
            users = self._users(paths)
            users, self.past_the_limit = users[: limits.SOURCE_FILES], users[limits.SOURCE_FILES :]
            self._committed.prefetch(users)
            found = [each for path in in_time(users) for each in self._breaks_in(path)]
        asked = [each for each in found if paths is None or _concerns(each, paths)]
        return breaks.of_blamed(self._participants, self._me, asked)

    @cached_property
    def _writers(self) -> Mapping[str, set[str]]:
        """For each source file with uncommitted work of live peers, their ids."""
        dirty = last_seen.dirty(self._room.space.history, self._root)
        found = {
            path: {credit.author.id for credit in seen.credits if credit.author}
            for path, seen in dirty.items()
            if not seen.is_ignored
        }
        for path in self._me.drafted:
            found[path] = found.get(path, set()) | {self._drafter(path) or ""}
        return {
            path: ids
            for path in sorted(filter(languages.name_of, found))
            if (ids := found[path] & self._live.keys())
        }

    def _drafter(self, path: str) -> str | None:
        """The id of the peer whose text of this file is not on disk yet."""
        asker, draft = self._participants.asker, self._me.draft(path)
        window = draft.unsaved_by if draft else None
        if window is None:
            return asker.id if asker else None
        held = (c for c in self._participants.held if (c.peer.id, c.path) == (window, path))
        return next((claim.typist for claim in held if claim.typist in self._live), window)

    def _users(self, paths: Sequence[str] | None) -> list[str]:
        """The files whose new uses are judged: these, and those that a write to these may break."""
        if paths is None or not self._quick:
            return sorted(self._writers, key=lambda path: path not in (paths or ()))
        asker, words = self._participants.asker, set[str]()
        theirs = [path for path, ids in self._writers.items() if ids != {asker and asker.id}]
        for path in filter(languages.name_of, paths) if theirs else ():
            for write in self._writes(path):
                words |= culprits.words_taken(self._room, self._now, write)
        holding = self._now.holding(sorted(words), theirs) if words else []
        return list(dict.fromkeys([*(path for path in paths if path in self._writers), *holding]))

    def _breaks_in(self, path: str) -> Iterator[Blamed]:
        with suppress(UnsureError):
            text = self._now.text(path) or b""
            whole, numbers = text.split(b"\n"), set(new_lines(self._committed.text(path), text))
            if len(self._writers[path]) > 1:  # one may have copied a line that another changed
                written = {key for write in self._writes(path) for key in self._written(write)}
                numbers |= {n for n, line in enumerate(whole, 1) if lines.key(line) in written}
            for failing in uses.failing(self._now, path, sorted(numbers)):
                yield from self._blame(failing, whole[failing.use.line - 1])

    def _written(self, write: Write) -> list[int]:
        """The keys of the lines that a write added; none if its texts were not kept."""

        def compare() -> list[int]:
            added = lines.beyond(lines.of(write.after()), lines.of(write.before()))
            return list(lines.keys_of(added))

        with suppress(UnsureError):
            key = ("lines written", write.ids)
            return self._room.git.answers.one(key, compare) if write.ids else compare()
        return []

    def _blame(self, failing: BrokenUse, line: bytes) -> Iterator[Blamed]:
        if not (users := self._authors(failing.path, line)):
            return
        language = languages.name_of(failing.path)
        paths = {step.path for step in failing.changed} | {
            path
            for path, ids in self._writers.items()
            if languages.name_of(path) == language and ids != users.keys()
        }
        writes = (write for path in sorted(paths) for write in self._writes(path))
        culprit = culprits.of_use(self._room, self._now, failing, writes)
        changer = self._live.get(culprit.write.writer or "") if culprit else None
        if not (culprit and changer) or self._may_be_stale(culprit, changer):
            return
        broken, asker = culprit.broken._replace(in_one_checkout=True), self._participants.asker
        for user, is_certain in ((self._live[each], sure) for each, sure in users.items()):
            if changer.is_with(user) or not self._has_begun(user, broken, line):
                continue
            if asker is None or asker.is_with(user):
                party = self._party(changer, is_certain=culprit.write.is_certain)
                yield Blamed(broken, party, None if asker else user.name)
            elif asker.is_with(changer):
                yield Blamed(broken.mirrored(), self._party(user, is_certain=is_certain))

    def _may_be_stale(self, culprit: Culprit, changer: Peer) -> bool:
        """Whether an editor's buffer may merely lack what was written on disk under it."""
        is_buffer = changer.kind == peers.WINDOW and culprit.write.at == _NOT_YET
        return is_buffer and not uses.has_changed(self._committed, self._now, culprit.step)

    def _authors(self, path: str, line: bytes) -> dict[str, bool]:
        """The ids of a line's live authors, each with whether it is certain."""
        if path in self._me.drafted and line not in lines.of(self._saved.text(path)):
            found = {self._drafter(path) or "": True}
        else:
            credits = ledgers.who_wrote(self._room.space.history, self._root, path, [line])
            found = {each.author.id: each.is_certain for each in credits if each.author}
            if line in lines.of(self._committed.text(path)):  # equal lines cannot be told apart
                found = dict.fromkeys(self._writers[path], False) | found
        return {each: is_certain for each, is_certain in found.items() if each in self._live}

    def _has_begun(self, user: Peer, broken: Break, line: bytes) -> bool:
        """Whether the use is this peer's own doing. An older one is the changer's to update."""
        path, word = broken.mine.path, broken.name.rpartition(".")[2].encode()
        committed = self._committed.text(path) or b""
        may_be_older = word in committed and broken.change not in _NOT_BY_NAME
        if not (may_be_older or line in lines.of(committed)):
            return True
        own = [write for write in self._writes(path) if write.writer == user.id]
        texts = ((write.before() or b"", write.after() or b"") for write in own)
        return sum(after.count(word) - before.count(word) for before, after in texts) > 0

    def _party(self, peer: Peer, *, is_certain: bool) -> Party:
        party = Party.of_peer(peer, self._me.head.branch)
        label = peer.name if is_certain else f"Probably {peer.name}"
        return party._replace(worktree=self._root, label=label)

    def _writes_to(self, path: str) -> list[Write]:
        """Since the file was last as committed, the oldest first."""
        changes: list[record.Change] = []
        for change in record.of_file(self._room.space.history, self._root, path):
            same = [at for at, each in enumerate(changes) if each.after == change.after]
            # What `git stash pop` brings back is still the work of those who wrote it.
            is_back = same and change.how == record.BROUGHT
            changes = changes[: same[-1] + 1] if is_back else [*changes, change]
        found, earlier = [], changes[0].before if changes else None
        for change in changes:
            author = change.credit.author if change.how != record.BROUGHT else None
            before, after = partial(self._text, earlier), partial(self._text, change.after)
            writer, ids = author.id if author else None, (earlier, change.after)
            found.append(
                Write(path, before, after, change.at, writer, change.credit.is_certain, ids)
            )
            earlier = change.after
        if path in self._me.drafted:
            before, after = partial(self._saved.text, path), partial(self._now.text, path)
            found.append(Write(path, before, after, _NOT_YET, self._drafter(path), is_certain=True))
        return found

    def _text(self, content: str | None) -> bytes | None:
        if content is None:
            return None
        if (text := effects.text_of(self._room, content)) is None:
            raise UnsureError
        return as_plain_text(text)
