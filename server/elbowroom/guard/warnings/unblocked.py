"""Remembers what stood in the way of a refused call, and says once when all of it has gone."""

import json
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from elbowroom import system
from elbowroom.authorship import commit_authors, record
from elbowroom.checkpoints import effects, last_seen, losses, on_disk, refused_calls
from elbowroom.collisions import overwrites
from elbowroom.errors import GitError, SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.guard import at_risk
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import claims, peers, state
from elbowroom.text import listing, one_line

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_REMEMBERED_SECONDS = 12 * 3600
_MOST_CALLS, _MOST_OBSTACLES, _MOST_NAMED = 10, 200, 6


class Until(StrEnum):
    """What ends an obstacle. The values are stored."""

    RELEASED = "released"  # the file is not claimed, unsaved or being written
    COMMITTED = "committed"  # the file holds no uncommitted work of the victim
    IDLE = "idle"  # the victim's turn is over


class Obstacle(NamedTuple):
    until: str
    victim: str
    worktree: str = ""
    path: str = ""

    @property
    def file(self) -> str:
        return Worktree(self.worktree, None).file(self.path)

    def lies_in(self, places: Sequence[str]) -> bool:
        inside = (system.relative_to(place, self.file) is not None for place in places)
        return bool(self.path) and any(inside)


def advice(call: ToolCall, obstacles: Sequence[Obstacle]) -> list[str]:
    """Returns how to wait, if waiting would clear all the obstacles."""
    ends = {each.until for each in obstacles}
    if ends == {Until.RELEASED}:
        paths = json.dumps(_files(call, obstacles)[:_MOST_NAMED], ensure_ascii=False)
        return [f"To wait until the way is free, call wait_for(paths={paths})."]
    if ends == {Until.IDLE} and (names := _names(call, obstacles)):
        return [f"To wait for that turn to end, call wait_for(peer={json.dumps(names[0])})."]
    return []


def remember(call: ToolCall, obstacles: Sequence[Obstacle]) -> None:
    """Stores what is in the refused call's way. With no obstacles, it forgets the call."""
    distinct = list(dict.fromkeys(obstacles))
    with suppress(SpaceError), call.room.space.transaction():  # the refusal itself stands
        waiting = _waiting(call)
        waiting.pop(call.fingerprint, None)
        if 0 < len(distinct) <= _MOST_OBSTACLES:
            waiting[call.fingerprint] = (time.time(), list(distinct))
        state.REFUSED.put(call.room.space, call.peer.id, dict([*waiting.items()][-_MOST_CALLS:]))


def tell(
    call: ToolCall, script: "Script | None", edited: Sequence[str], *, heard: bool, has_waited: bool
) -> None:
    """Says which refused calls are now possible, unless the agent knows.

    It does if it `has_waited`, or has cleared the way itself. This call has `edited` those files.
    """
    if not (waiting := _waiting(call)):
        return
    written = _written(call, script)
    passed = waiting[call.fingerprint][1] if call.fingerprint in waiting else []
    settled, cleared = [], list[Obstacle]()
    for fingerprint, (at, stored) in waiting.items():
        obstacles = [Obstacle(*each) for each in stored]
        is_writing = all(each.lies_in(written) for each in obstacles)
        is_past = all(each in passed for each in stored) or (is_writing and call.repeats)
        if is_past or abs(time.time() - at) > _REMEMBERED_SECONDS:
            settled.append(fingerprint)
        elif (heard or is_writing or edited) and not any(_stands(call, e) for e in obstacles):
            settled.append(fingerprint)
            is_own = any(e.lies_in(edited) or _was_own_act(call, e, at) for e in obstacles)
            is_news = not (
                is_writing or has_waited or is_own or _was_destroyed(call, obstacles, at)
            )
            cleared += obstacles if is_news else []
            # The next try is no repeat in spite of a warning, and must not pass over newer work.
            refused_calls.put(call.room.space.history, call.peer.id, fingerprint, None)
    if cleared:
        call.lines.append(f"The way is free for what you were refused: {_what(call, cleared)}.")
    if settled:
        call.told.once_printed(partial(_forget, call, settled))


def _written(call: ToolCall, script: "Script | None") -> list[str]:
    """The files and folders that this call writes or removes by name."""
    if script is None:
        return [each.file(path) for each, write in call.writes.items() for path in write.paths]
    if script.git_verbs == ["worktree"]:
        return [place for place in script.mentioned() if place not in script.folders]
    # Of git's pathspecs, only the folder that they start from is known.
    named = [each for each in script.files if not (each.by_git and each.patterns)]
    return [place for each in named if each.how.writes for place in each.places()]


def _was_own_act(call: ToolCall, obstacle: Obstacle, since: float) -> bool:
    """Whether the agent itself has undone or committed the work that was in its way."""
    room, worktree = call.room, call.room.worktree_at(obstacle.worktree)
    if obstacle.until != Until.COMMITTED or worktree is None:
        return False
    for last in record.of_file(room.space.history, worktree.root, obstacle.path)[-1:]:
        if last.at >= since and last.before != last.after == last.base:
            return last.credit.is_own(call.author)
    tip = room.head(worktree).tip or ""
    maker = commit_authors.of(room.space.history, [tip]).get(tip)
    if not (maker and call.author.is_with(maker)):
        return False
    with suppress(GitError):  # a first commit has no parent
        return obstacle.path in room.git.changed_paths(f"{tip}^", tip)
    return True


def _was_destroyed(call: ToolCall, obstacles: Sequence[Obstacle], since: float) -> bool:
    """Whether the work is out of the way only because it was lost, which is no good news."""
    files = {(each.worktree, each.path) for each in obstacles if each.until == Until.COMMITTED}
    recent = losses.listed(call.room.space.history) if files else []
    return any(loss.at >= since and (loss.worktree, loss.path) in files for loss in recent)


def _stands(call: ToolCall, obstacle: Obstacle) -> bool:
    space = call.room.space
    if obstacle.until == Until.IDLE:
        return any(peer.id == obstacle.victim and peer.active for peer in peers.live(space))
    if obstacle.until == Until.COMMITTED:
        return _holds_work(call, obstacle)
    held = claims.held(space, peers.live(space), [obstacle.path])
    return any(
        claim.unsaved
        or claim.announced
        or (claim.peer.id == obstacle.victim and claim.peer.kind == peers.AGENT)
        for claim in overwrites.rivals(held, call.peer, obstacle.worktree, obstacle.path)
    )


def _holds_work(call: ToolCall, obstacle: Obstacle) -> bool:
    room, path = call.room, obstacle.path
    if (worktree := room.worktree_at(obstacle.worktree)) is None:
        return False
    seen = last_seen.of(room.space.history, worktree.root, [path]).get(path)
    # No hook sees a person commit.
    if seen and (seen.tip != room.head(worktree).tip or on_disk.has_changed(worktree, seen)):
        if problem := effects.of_files(room, worktree, [path]):
            call.note(problem)
            return True
        seen = last_seen.of(room.space.history, worktree.root, [path]).get(path)
    credits = seen.credits if seen and seen.is_dirty else []
    return obstacle.victim in map(at_risk.victim, credits)


def _what(call: ToolCall, cleared: Sequence[Obstacle]) -> str:
    released, committed, idle = ([each for each in cleared if each.until == end] for end in Until)
    parts = []
    if files := _files(call, released):
        parts.append(f"nobody holds {listing(files)} now (read again before you edit)")
    if files := _files(call, committed):
        parts.append(f"the work in {listing(files)} is no longer uncommitted")
    if idle:
        parts.append(f"the turn of {listing(_names(call, idle) or ['the other agent'])} is over")
    return "; ".join(parts)


def _files(call: ToolCall, obstacles: Sequence[Obstacle]) -> list[str]:
    here = call.room.here.root
    names = (each.path if each.worktree == here else each.file for each in obstacles)
    return [one_line(name, 400) for name in dict.fromkeys(names)]


def _names(call: ToolCall, obstacles: Sequence[Obstacle]) -> list[str]:
    victims = dict.fromkeys(each.victim for each in obstacles)
    return [peer.name for each in victims if (peer := peers.get(call.room.space, each))]


def _waiting(call: ToolCall) -> dict[str, tuple[float, list[Sequence[str]]]]:
    return state.REFUSED.get(call.room.space, call.peer.id) or {}


def _forget(call: ToolCall, fingerprints: Collection[str]) -> None:
    with call.room.space.transaction():
        waiting = {key: each for key, each in _waiting(call).items() if key not in fingerprints}
        state.REFUSED.put(call.room.space, call.peer.id, waiting)
