"""Judges a write before it happens: first its losses, which are refused, and then its conflicts."""

from collections.abc import Iterator, Sequence

from elbowroom.checkpoints import last_seen
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.collisions import kinds, wording
from elbowroom.collisions.check import Check
from elbowroom.collisions.model import Collision
from elbowroom.collisions.overwrites import TWO_SAVES
from elbowroom.git.repository import Worktree
from elbowroom.guard import at_risk, refusals
from elbowroom.guard.refusals import Risk
from elbowroom.guard.tool_call import PendingWrite, ToolCall
from elbowroom.guard.unchecked import Gap
from elbowroom.guard.untouched import Untouched
from elbowroom.guard.warnings import claims_elsewhere, conflicts
from elbowroom.guard.warnings.unblocked import Obstacle, Until
from elbowroom.peers import claims, peers, state
from elbowroom.peers.claims import Claim
from elbowroom.text import one_line

_ONE_BUFFER = "your edit would go into the same buffer, and save their unfinished text with it"


def judge_write(call: ToolCall, in_editor: bool, gaps: list[Gap]) -> str | None:
    """Returns the reason to refuse the write, if there is one."""
    risks: list[Risk] = []
    to_merge = []
    for worktree, write in call.writes.items():
        paths = list(dict.fromkeys(write.paths))
        check = Check(
            call.room, call.peer, worktree=worktree, pending=write.texts, blind=write.blind
        )
        report = check.overwrites(paths)
        call.problems.extend(report.problems)
        found = [_in_one_buffer(call, each) if in_editor else each for each in report.warnings]
        risks += _risks(call, worktree, write, found)
        to_merge.append((worktree, check, paths))
    if refusal := refusals.judge(call, risks, gaps):
        return refusal
    for worktree, check, paths in to_merge:
        if (shortcut := Untouched(call.room, call.peer, worktree, paths)).holds():
            continue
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


def _in_one_buffer(call: ToolCall, collision: Collision) -> Collision:
    """The window's own agent edits the unsaved text itself, so no save would undo another."""
    window = collision.peer.id
    with call.tolerating():
        if state.AGENTS_HOST.get(call.room.space, window) == call.peer.host:
            message = collision.message.replace(TWO_SAVES, _ONE_BUFFER)
            return collision._replace(message=message)
    return collision


def _risks(
    call: ToolCall, worktree: Worktree, write: PendingWrite, collisions: Sequence[Collision]
) -> Iterator[Risk]:
    deleted = {path for path, text in write.texts.items() if text is None} - write.moved
    known: dict[str, Seen] = {}
    with call.tolerating():
        known = (
            last_seen.of(call.room.space.history, worktree.root, write.paths)
            if collisions or deleted
            else {}
        )
    named = set()
    for path in deleted & known.keys():
        seen = known[path]
        for credit in (
            at_risk.if_deleted(call, worktree, seen) if seen.is_dirty and seen.content else ()
        ):
            named.add((path, victim := at_risk.victim(credit)))
            harm = f"deleting it would take away uncommitted work {credit.label}"
            line = f"{kinds.OVERWRITE} {one_line(path)}: {harm}."
            yield _risk(call, worktree, path, seen, victim, line, kinds.OVERWRITE, Until.COMMITTED)
    for each in collisions:
        path, victim = each.path or "", each.peer.id
        is_moved = path in write.moved and not _claims_of(call, victim, path)
        if (path, victim) not in named and not is_moved:
            until = Until.RELEASED if each.kind == kinds.OVERWRITE else None
            line = wording.headline(each)
            yield _risk(call, worktree, path, known.get(path), victim, line, each.kind, until)


def _claims_of(call: ToolCall, peer_id: str, path: str) -> list[Claim]:
    """Those that any write to the file collides with."""
    with call.tolerating():
        holders = filter(None, [peers.get(call.room.space, peer_id)])
        held = claims.held(call.room.space, holders, [path])
        return [each for each in held if each.unsaved or (each.announced and each.covers(path))]
    return []


def _risk(
    call: ToolCall,
    worktree: Worktree,
    path: str,
    seen: Seen | None,
    victim: str,
    line: str,
    kind: str,
    until: Until | None,
) -> Risk:
    theirs = [each for each in (seen.credits if seen else ()) if at_risk.victim(each) == victim]
    held = _claims_of(call, victim, path)
    # Waiting ends neither an ignored file's work nor a person's minute of typing at a known time.
    is_typing = not held and any(c.author and c.author.kind == peers.WINDOW for c in theirs)
    can_end = until and not (is_typing if until is Until.RELEASED else seen and seen.is_ignored)
    lack = at_risk.lack_of_copy(seen) if theirs and path in call.writes[worktree].blind else ""
    return Risk(
        line=line + lack,
        advice=wording.ADVICE[kind],
        victim=victim,
        file=worktree.file(path),
        marks=(*(each.at for each in theirs), *(each.touched_at for each in held)),
        held=None if theirs else (worktree, path),
        obstacle=Obstacle(until, victim, worktree.root, path) if until and can_end else None,
        is_final=bool(lack),
    )
