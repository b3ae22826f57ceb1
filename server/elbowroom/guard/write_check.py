"""Judges a write before it happens: first its losses, which are refused, and then its conflicts."""

from collections.abc import Iterator, Sequence

from elbowroom.checkpoints import last_seen
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.collisions import kinds, wording
from elbowroom.collisions.check import Check
from elbowroom.collisions.model import Collision
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.guard import at_risk, refusals
from elbowroom.guard.refusals import Risk
from elbowroom.guard.tool_call import PendingWrite, ToolCall
from elbowroom.guard.unchecked import Gap
from elbowroom.guard.untouched import Untouched
from elbowroom.guard.warnings import claims_elsewhere, conflicts
from elbowroom.guard.warnings.unblocked import Obstacle, Until
from elbowroom.peers import authorship, claims, peers
from elbowroom.text import one_line


def judge_write(call: ToolCall, gaps: list[Gap]) -> str | None:
    """Returns the reason to refuse the write, if there is one."""
    risks: list[Risk] = []
    to_merge = []
    for worktree, write in call.writes.items():
        paths, found = list(dict.fromkeys(write.paths)), []
        shortcut = Untouched(call.room, call.peer, worktree, paths)
        if not shortcut.holds():
            check = Check(
                call.room, call.peer, worktree=worktree, pending=write.texts, blind=write.blind
            )
            found = check.overwrites(paths).warnings
            to_merge.append((worktree, check, paths, shortcut))
        risks += _risks(call, worktree, write, found)
    if refusal := refusals.judge(call, risks, gaps):
        return refusal
    for worktree, check, paths, shortcut in to_merge:
        with call.tolerating():
            claims_elsewhere.tell(call, worktree, paths)
        report = check.merges(paths)
        call.problems.extend(report.problems)
        if check.met_nobody():
            shortcut.remember()
        conflicts.tell(call, worktree, report.warnings)
        with call.tolerating():
            conflicts.forget_gone(call, worktree, report, call.writes[worktree].texts)
    return None


def _risks(
    call: ToolCall, worktree: Worktree, write: PendingWrite, collisions: Sequence[Collision]
) -> list[Risk]:
    """Live peers' collisions have line numbers. The checkpoints know of everybody else's work."""
    try:
        known = last_seen.of(call.room.space.history, worktree.root, write.paths)
    except ElbowroomError as error:
        call.problems.append(str(error))
        known = {}
    risks = [_of_collision(call, worktree, each, known.get(each.path or "")) for each in collisions]
    named = {(risk.file, risk.victim) for risk in risks}
    return risks + [
        risk
        for path, seen in known.items()
        if seen.is_dirty and (path in write.texts or path in write.blind)
        if path not in write.moved
        for risk in _of_checkpoint(call, worktree, write, seen)
        if risk.is_final or (risk.file, risk.victim) not in named
    ]


def _of_collision(
    call: ToolCall, worktree: Worktree, collision: Collision, seen: Seen | None
) -> Risk:
    path, rival = collision.path or "", collision.peer.id
    line = wording.headline(collision)
    marks = _marks(call, worktree, path, rival, seen)
    is_written = seen and any(at_risk.victim(credit) == rival for credit in seen.credits)
    held = None if is_written else (worktree, path)
    is_stale = collision.kind == kinds.STALE_READ
    deletes_work = is_written and call.writes[worktree].texts.get(path, b"") is None
    until = Until.COMMITTED if deletes_work else Until.RELEASED
    obstacle = None if is_stale else Obstacle(until, rival, worktree.root, path)
    advice = wording.ADVICE[collision.kind]
    return Risk(line, advice, rival, worktree.file(path), marks, held, obstacle)


def _marks(
    call: ToolCall, worktree: Worktree, path: str, rival_id: str, seen: Seen | None
) -> tuple[float, ...]:
    """The rival's last write, keystrokes and claims."""
    space = call.room.space
    marks = [c.at for c in (seen.credits if seen else ()) if at_risk.victim(c) == rival_id]
    if rival := peers.get(space, rival_id):
        held = claims.held(space, [rival], [path])
        marks += [c.touched_at for c in held if c.unsaved or (c.announced and c.covers(path))]
        if not marks:  # the checkpoints do not know its lines, as in a build's folder
            marks.append(authorship.last_written(space, rival_id, worktree.root, path))
    return tuple(marks)


def _of_checkpoint(
    call: ToolCall, worktree: Worktree, write: PendingWrite, seen: Seen
) -> Iterator[Risk]:
    path, text = seen.path, write.texts.get(seen.path, b"")
    if text is None:
        credits = at_risk.foreign(call, seen) if seen.content else []
        kind, harm = kinds.OVERWRITE, "deleting it would take away"
    else:
        quotes = path not in write.blind
        credits = at_risk.if_rewritten(call, worktree, seen, text, quotes=quotes)
        kind, harm = kinds.OVERWRITE if quotes else kinds.STALE_READ, "this write would undo"
    for credit in credits:
        line = f"{kind} {one_line(path)}: {harm} uncommitted work {credit.label}."
        victim = at_risk.victim(credit)
        marks = _marks(call, worktree, path, victim, seen)
        note = at_risk.lack_of_copy(seen)
        # Lines that an edit quotes are free once their turn is over. A whole file is not.
        until = Until.COMMITTED if text is None else Until.RELEASED
        is_stale = kind == kinds.STALE_READ
        obstacle = (
            None if is_stale or seen.is_ignored else Obstacle(until, victim, worktree.root, path)
        )
        file = worktree.file(path)
        yield Risk(
            line + note, wording.ADVICE[kind], victim, file, marks, None, obstacle, bool(note)
        )
