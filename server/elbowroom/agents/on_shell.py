"""An agent's shell command: a checkpoint and a verdict before it, and its effect after it."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from elbowroom import system
from elbowroom.agents import logging_edits, shell_caller
from elbowroom.agents.visits import Visits
from elbowroom.authorship import record
from elbowroom.authorship.record import Change
from elbowroom.checkpoints import calls, effects, last_seen, nested
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.effects import Survey
from elbowroom.checkpoints.unfinished import Unfinished
from elbowroom.edits.edit import Written
from elbowroom.errors import ElbowroomError, GitError
from elbowroom.git import deadline
from elbowroom.git.repository import Worktree
from elbowroom.guard import late_verdicts, wandering
from elbowroom.guard.shell import check
from elbowroom.guard.shell.affected_files import How
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import claims_elsewhere, review
from elbowroom.store.space import new_id
from elbowroom.system.git_paths import is_unicode

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_CAUSE_CHARS = 60
_LOGGED_IN_FULL, _CHECKED_FOR_CONFLICTS = 20, 200
_SPARED_SECONDS = 0.4  # for the conflicts
_SWITCHING = {"checkout", "switch", "rebase", "stash"}
_NAMINGS = {How.DISCARD: calls.DISCARDS, How.REPLACE: calls.REPLACES, How.CHANGE: calls.CHANGES}


def places(visits: Visits, script: "Script") -> list[str]:
    """Returns paths in every repository that the command may change."""
    found = script.mentioned()
    try:
        for folder in script.removed_folders():
            found += nested.roots_below(folder)
    except GitError as error:
        script.gap = str(error)
    return [*found, *(visits.nested_with_work() if script.runs_unknown else ())]


def before(
    rooms: Sequence[ToolCall], script: "Script", *, may_be_idle: bool
) -> tuple[str | None, list[Unfinished]]:
    """Returns the reason to refuse it, if any, and the checkpoints that were cut short.

    `rooms` has the call for each repository.
    """
    opening, refusals, unfinished = [], list[str](), list[Unfinished]()
    for call in rooms:
        if script.runs_unknown:
            with call.tolerating():
                effects.of_removed_worktrees(call.room)
        looks = {}
        for worktree, named in _worktrees(call, script).items():
            wanted = Unfinished(call.room, worktree, named, check.threat_of(call, script, worktree))
            looks[worktree] = look = effects.of_worktree(*wanted)
            call.note(look.problem)
            unfinished += [wanted] if look.problem or script.gap else []
        refusals += filter(None, [check.judge_command(call, script, looks)])
        opening.append((call, looks))
    if refusals:  # all at once, so that one repeat passes in each repository
        lines = "\n".join(refusals).splitlines()
        return "\n".join(reversed(dict.fromkeys(reversed(lines)))), unfinished
    for call, looks in opening:
        call_id = new_id()
        with call.tolerating():
            for worktree, look in looks.items():
                opened = _opened(call, script, worktree, look, call_id)
                is_idle = may_be_idle or bool(call.questions)
                calls.begin(call.room.space.history, opened._replace(may_be_idle=is_idle))
            shell_caller.expect_notes(call, script)
        with call.tolerating():
            review.make_due_if_commits(call, script)
    return None, unfinished


def _worktrees(call: ToolCall, script: "Script") -> dict[Worktree, list[str]]:
    """Returns the caller's worktree and those that the command reaches, with the files named."""
    found: dict[Worktree, list[str]] = {call.room.here: []}
    mentioned, removed = script.mentioned(), script.removed_folders()
    worktrees = sorted(call.room.worktrees(), key=lambda each: -len(each.root))
    for file in mentioned:
        for worktree in worktrees:
            if (path := system.relative_to(worktree.root, file)) is not None:
                is_named = path and (file in removed or not os.path.isdir(file))
                found.setdefault(worktree, []).extend([path] if is_named else [])
                break
    for affected in (each for each in script.files if each.how is How.DISCARD):
        for worktree in (each for each in worktrees if each not in found):
            places = () if affected.by_git else affected.places()
            if any(system.relative_to(place, worktree.root) is not None for place in places):
                found[worktree] = []
    return found


def _opened(
    call: ToolCall, script: "Script", worktree: Worktree, look: Survey, call_id: str
) -> OpenCall:
    named: dict[str, str] = {}
    for affected in script.files:
        if affected.how.writes and check.reaches(call, affected, worktree):
            dirty = look.status or last_seen.dirty(call.room.space.history, worktree.root)
            places = () if affected.by_git else affected.places()
            explicit = (system.relative_to(worktree.root, place) for place in places)
            for path in filter(None, (*affected.among(worktree, dirty), *explicit)):
                # After `rm a; echo x >> a` the file has been replaced.
                is_second = path in named and affected.how is How.CHANGE
                replaced = is_second and named[path] != calls.CHANGES
                named[path] = calls.REPLACES if replaced else _NAMINGS[affected.how]
    return OpenCall(
        id=call_id,
        fingerprint=call.command_id,
        worktree=worktree.root,
        at=time.time(),
        author=call.author,
        cause=logging_edits.shown_command(call.room, script, _CAUSE_CHARS).replace("`", "'"),
        named=named,
        expected={},
        git_verbs=tuple(script.git_verbs),
        brings_commits=script.brings_commits,
        runs_unknown=script.runs_unknown,
        after_gap=look.problem is not None,
    )


def close(call: ToolCall, open_calls: Sequence[OpenCall]) -> bool:
    """Records what these calls did, and ends them. False if one had to stay open."""
    is_whole = True
    for opened in open_calls:
        if opened.runs_unknown or _SWITCHING.intersection(opened.git_verbs):
            with call.tolerating():
                wandering.follow_branch(call, may_have_switched=True)
        worktree = call.room.worktree_at(opened.worktree) or Worktree(opened.worktree, None)
        if opened.cause:
            problem = effects.of_worktree(call.room, worktree, list(opened.named)).problem
        else:
            problem = effects.of_files(call.room, worktree, list(opened.expected))
        if problem:
            call.problems.append(problem)
            is_whole = False
            continue
        if opened.runs_unknown and worktree == call.room.here:
            effects.of_removed_worktrees(call.room, opened)
        done = record.of_call(call.room.space.history, opened.worktree, opened.id)
        try:
            _record(call, opened, worktree, [e for e in done if is_unicode(e.path)])
        except ElbowroomError as error:  # the checkpoints have its authors all the same
            call.problems.append(str(error))
        calls.end(call.room.space.history, opened)
    return is_whole


def _record(call: ToolCall, opened: OpenCall, worktree: Worktree, done: Sequence[Change]) -> None:
    """Claims and logs the written files and tells of their conflicts, as for an edit tool."""
    if not done or not os.path.isdir(worktree.root):
        return
    recorded = 0
    for written in _written(call, opened, worktree, done):
        logging_edits.record_edit(call.room, call.peer, written)
        recorded += 1
    if rest := [effect.path for effect in done[recorded:]]:
        logging_edits.record_many(call.room, call.peer, worktree, rest, opened.cause)
    if any(effect.credit.is_certain for effect in done):
        wandering.mention_worktree(call, worktree)
    paths = [effect.path for effect in done[:_CHECKED_FOR_CONFLICTS]]
    claims_elsewhere.tell(call, worktree, paths)
    late_verdicts.tell_or_postpone(call, worktree, paths)


def _written(
    call: ToolCall, opened: OpenCall, worktree: Worktree, done: Sequence[Change]
) -> Iterator[Written]:
    for effect in done[:_LOGGED_IN_FULL]:
        if deadline.seconds_left() < _SPARED_SECONDS:
            return
        before, after = (effects.text_of(call.room, each) for each in (effect.before, effect.after))
        is_known = effect.has_lines and (before is None) == (effect.before is None)
        yield Written(
            worktree,
            effect.path,
            (before or b"") if is_known else None,
            after if is_known or effect.after is None else b"",
            command=opened.cause,
            is_sure=effect.credit.is_certain,
        )
