"""Records what was written as the work of the lines' authors, and not of whoever resolved."""

from collections.abc import Collection
from contextlib import suppress

from elbowroom import system
from elbowroom.authorship import ledgers, lines
from elbowroom.authorship.credits import NO_WORK, Author
from elbowroom.checkpoints import effects, last_seen, reported
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.errors import ElbowroomError
from elbowroom.peers import peers
from elbowroom.repo.room import Room

_NOBODY = Author("", "resolve", None, peers.AGENT)


def record(room: Room, paths: Collection[str]) -> None:
    """As with a rescue, each line stays its author's, and those that went are no loss."""
    if not paths:
        return
    here, history = room.here, room.space.history
    texts = {path: system.read_bytes(here.file(path)) for path in paths}
    expected = {path: reported.content_of(room, here, text) for path, text in texts.items()}
    call = reported.edit_by(_NOBODY, here)._replace(expected=expected, restores=True)
    with suppress(ElbowroomError):  # the next checkpoint sees the files all the same
        before = last_seen.of(history, here.root, paths)
        effects.of_files(room, here, paths, call)
        with history.transaction():
            for path, now in last_seen.of(history, here.root, before).items():
                _credit_new_lines(room, before[path], now)


def _credit_new_lines(room: Room, before: Seen, now: Seen) -> None:
    """A line made from both sides' is the work of the file's one author, or of none if git's."""
    if len({each.author for each in before.credits}) > 1 or now.is_opaque or not now.is_dirty:
        return
    history, root, credit = room.space.history, room.here.root, [NO_WORK, *before.credits][-1]
    old, base, new = (
        lines.of(effects.text_of(room, each)) for each in (before.content, now.base, now.content)
    )
    work, ledger = lines.work(new, base), ledgers.of(history, root, now.path)
    for line, count in (work - lines.work(old, base)).items():
        own = credit._replace(is_work=False) if lines.is_deletion(line) else credit
        ledger.add(line, work[line] - count, [own] * count)
    last_seen.put(history, root, now._replace(credits=ledger.credits_in(work)))
    ledgers.put(history, root, now.path, ledger)
