"""An agent reads a file: we remember that, and say who else is changing it before it plans."""

import os

from elbowroom.awareness import authorship, claims, collisions, drafts, recollections
from elbowroom.awareness.answers import headline
from elbowroom.awareness.engine import Check
from elbowroom.awareness.sessions import Seat
from elbowroom.errors import ElbowroomError
from elbowroom.git.layout import Worktree
from elbowroom.text import quoted

_MENTIONED = 3


def read(seat: Seat, name: str, first: int, last: int | None) -> str | None:
    """Returns the file's path in the repository, if it has one."""
    place = seat.locate(name)
    if place is None or not os.path.isfile(place[0].file(place[1])):
        return None
    (worktree, path), space, me = place, seat.room.space, seat.peer
    with space.transaction():
        claims.read(space, me.id, worktree.root, path)
        if (first, last) == (1, None) or _holds_all_news(seat, worktree, path, first, last):
            authorship.saw(space, me.id, worktree.root, path)
    report = Check(seat.room, me, worktree=worktree).files([path], theirs_only=True, quick=True)
    seat.problems.extend(report.problems)
    news = [
        found
        for found in (*report.collisions, *report.changes)
        if found.peer.worktree or found.kind == collisions.CONFLICT
        if recollections.first_time(
            space, me.id, f"mentioned {worktree.file(path)!a} {found.peer.id!a} {found.kind}"
        )
    ]
    for found in news[:_MENTIONED]:
        doing = found.peer.doing
        says = f" They say: {quoted(doing)}" if doing and doing not in found.message else ""
        seat.lines.append(headline(found._replace(kind="heads-up")) + says)
    if len(news) > _MENTIONED:
        seat.lines.append(f"{len(news) - _MENTIONED} more have changed it; see check_collision.")
    return path


def _holds_all_news(
    seat: Seat, worktree: Worktree, path: str, first: int, last: int | None
) -> bool:
    """Reading a part of a file tells nothing of what others wrote in the rest."""
    space = seat.room.space
    seen = authorship.revision_seen(space, seat.peer.id, worktree.root, path)
    if seen is None:
        return True
    try:
        text = drafts.saved_text(worktree, path) or b""
    except ElbowroomError:
        return True
    return all(
        mark.start + 1 >= first and (last is None or mark.end <= last)
        for mark in authorship.marks_in(space, worktree.root, path, text)
        if mark.revision > seen
    )
