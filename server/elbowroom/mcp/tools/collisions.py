"""Tools about who is where, and what collides."""

from functools import partial
from typing import Annotated

from pydantic import Field

from elbowroom import limits
from elbowroom.agents import briefing, reminders
from elbowroom.agents.callers import Caller
from elbowroom.collisions import kinds, queries, resolvable, wording
from elbowroom.collisions.report import Report, Why
from elbowroom.guard import advice
from elbowroom.mcp.registry import Paths, tool
from elbowroom.peers import claims, notes, peers, presence
from elbowroom.text import listing, one_line, quoted

_HANDOVER_CHARS = 2000
_PEERS_LISTED = 40
_UNKNOWN_LISTED = 5
_CLEAR_IF_NEW = (
    "If you mean to create that, nothing collides. If not, correct the path and ask again."
)


@tool("core", "reads")
def resume_project(caller: Caller) -> str:
    """Call first: who is here, collisions, notes, open work and what was learned."""
    brief = briefing.compose(caller.room, caller.peer, caller.reader, _HANDOVER_CHARS, asked=True)
    caller.told.once_printed(
        partial(notes.mark_read, caller.room.space, caller.reader, brief.notes)
    )
    listed = reminders.told_by(brief.text, brief.knowledge)
    caller.told.add(caller.room.space.history, caller.peer.id, listed)
    return brief.text


@tool("core", "reads")
def who_is_here(caller: Caller) -> str:
    """The people and agents now in this repository, with their branches and files."""
    others = presence.others(caller.room, caller.peer)
    more = [f"… and {len(others) - _PEERS_LISTED} more"] if len(others) > _PEERS_LISTED else []
    return "\n".join(
        [
            presence.introduction(caller.room, caller.peer),
            *(others[:_PEERS_LISTED] or ["Nobody else is here."]),
            *more,
        ]
    )


@tool("core", "reads", "sessionId")
def check_collision(
    caller: Caller,
    paths: Paths | None = None,
    branch: str | None = None,
    diff: str | None = None,
) -> str:
    """Would these files, or this unified diff of a planned edit, clash with anyone's work? With
    neither, checks all your changes."""
    room, branch = caller.room, branch and branch.removeprefix("refs/heads/")
    if paths or diff is not None:
        report = queries.about_paths(
            room, caller.peer, paths or [], diff=diff, branch=branch, theirs_only=True
        )
    else:
        report = queries.about_everything(room, caller.peer, branch)
    report, unknown = _without_unknown_paths(report)
    lines = wording.report_lines(report, caller.peer, _advice(caller, report))
    elsewhere = _announced_elsewhere(caller, paths or [])
    if report.clear:
        return "\n".join(
            [*unknown, _CLEAR_IF_NEW if unknown else wording.CLEAR, *lines, *elsewhere]
        )
    return "\n".join([*lines, *unknown, *elsewhere])


def _advice(caller: Caller, report: Report) -> list[str]:
    found = resolvable.among(caller.room, report.warnings)
    return advice.for_collisions(caller.room, caller.peer, found)


def _without_unknown_paths(report: Report) -> tuple[Report, list[str]]:
    """An agent often asks about a file that it will create, so these lines raise no alarm."""
    lines = [each.message for each in report.omissions if each.cause is Why.NO_SUCH_PATH]
    if len(lines) > _UNKNOWN_LISTED + 1:
        lines[_UNKNOWN_LISTED:] = [f"… and {len(lines) - _UNKNOWN_LISTED} more like that."]
    others = [each for each in report.omissions if each.cause is not Why.NO_SUCH_PATH]
    return report._replace(omissions=others), lines


def _announced_elsewhere(caller: Caller, paths: list[str]) -> list[str]:
    space = caller.room.space
    held = claims.held(space, peers.live(space), [])
    located = queries.locate_all(caller.room, paths) if held else {}
    return [
        f"{claim.peer.name} has claimed {one_line(claim.path or '.')} in another worktree"
        + (f": {quoted(claim.reason)}" if claim.reason else ".")
        for claim in queries.announced_elsewhere(held, caller.peer, located)[:5]
    ]


@tool("core", "adds")
def claim_files(
    caller: Caller,
    paths: Annotated[Paths, Field(min_length=1)],
    reason: Annotated[str, Field(max_length=limits.REASON_CHARS)] = "",
    minutes: Annotated[float, Field(gt=0, le=limits.CLAIM_MINUTES)] = 30,
) -> str:
    """Announce files, folders or globs that you are about to change. Others are warned off them."""
    room, claimed = caller.room, []
    report, unknown = _without_unknown_paths(queries.about_paths(room, caller.peer, paths))
    for worktree, patterns in queries.locate_all(room, paths).items():
        claims.announce(room.space, caller.peer.id, worktree.root, patterns, reason, minutes)
        claimed += [one_line(pattern or ".") for pattern in patterns]
    notable = [each for each in report.collisions if each.kind in kinds.WARNINGS or each.undecided]
    advised = _advice(caller, report)
    lines = wording.report_lines(report._replace(collisions=notable), caller.peer, advised)
    heading = f"Claimed {listing(claimed)} for {minutes:g} minutes."
    return "\n".join([heading, *lines, *unknown, *_announced_elsewhere(caller, paths)])


@tool("core", "adds")
def release_files(caller: Caller, paths: Paths | None = None) -> str:
    """End your claims on these paths, or on all."""
    located = queries.locate_all(caller.room, paths or [])
    patterns = [path for each in located.values() for path in each] or None
    released = claims.release(caller.room.space, caller.peer, patterns)
    names = [one_line(path or ".") for path in released]
    return f"Released {listing(names)}." if names else "You held no such claim."
