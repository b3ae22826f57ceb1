"""Refuses a call that would lose work, once.

A plain warning reaches the model only after the call. So the call is denied with the reason, and
that same call passes when it is repeated. No other call does.
"""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, TypedDict

from elbowroom import config
from elbowroom.checkpoints import refused_calls, replaced
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.guard import stopped_writes
from elbowroom.guard.news import free_way
from elbowroom.guard.news.free_way import Obstacle
from elbowroom.guard.tool_call import ToolCall
from elbowroom.store.space import new_id

MOST_LISTED = 6
_REMEMBERED_SECONDS = 12 * 3600  # the agent may first ask its user
_TWIN_SECONDS = 10.0


class Risk(NamedTuple):
    """Somebody's work that a call would harm."""

    line: str
    advice: str
    victim: str  # the same for all risks to one author
    file: str = ""  # for an edit, whose further edits pass once this one has
    marks: tuple[float, ...] = ()  # of the victim's writes to that file; a new one ends the leave
    held: tuple[Worktree, str] | None = None  # a file that is unsaved or claimed
    obstacle: Obstacle | None = None  # None if it will not go away by itself


class _Attempts(TypedDict):
    """A host may fire two hook files for one call. Each has its last call id here."""

    victims: list[str]
    refused: dict[str, str | None]
    passed: dict[str, str | None]
    passed_at: float


def judge(call: ToolCall, risks: Sequence[Risk]) -> str | None:
    """Returns the reason to refuse the call, if there is one."""
    if not risks:
        return None
    try:
        mode = config.load().guard
    except ElbowroomError as error:
        call.problems.append(str(error))
        mode = config.Config().guard
    try:
        if mode != "block":
            if not (risks := [risk for risk in risks if not _has_leave(call, risk)]):
                call.repeats.append(call.fingerprint)
            if risks and _passes(call, risks, is_refused=mode == "once"):
                _give_leave(call, risks)
                _keep_held(call, risks)
                _tell_people(call, risks, has_passed=True)
                call.repeats.append(call.fingerprint)
                return None
    except SpaceError as error:  # a refusal that cannot be remembered would be one for good
        call.problems.append(str(error))
        mode = "warn"
    if not risks:
        return None
    all_lines = list(dict.fromkeys(risk.line for risk in risks))
    lines = all_lines[:MOST_LISTED]
    if len(all_lines) > MOST_LISTED:
        lines.append(f"… and {len(all_lines) - MOST_LISTED:,} more.")
    _tell_people(call, risks, has_passed=mode == "warn")
    if mode == "warn":
        call.lines.extend(lines)
        call.told.once_printed(partial(_give_leave, call, risks))
        _keep_held(call, risks)
        return None
    lines += dict.fromkeys(risk.advice for risk in risks)
    obstacles = [risk.obstacle for risk in risks if risk.obstacle]
    obstacles = obstacles if len(obstacles) == len(risks) else []
    with call.tolerating():
        lines += free_way.advice(call, obstacles)
    call.told.once_printed(partial(free_way.remember, call, obstacles))
    if mode == "once":
        lines.append("If it must be done all the same, repeat the call and it will pass.")
    return "\n".join(lines)


def _tell_people(call: ToolCall, risks: Sequence[Risk], *, has_passed: bool) -> None:
    files: dict[str, set[str]] = {}
    for risk in risks:
        if file := risk.file or (risk.held and risk.held[0].file(risk.held[1])):
            files.setdefault(risk.victim, set()).add(file)
    with call.tolerating():
        stopped_writes.tell(call, files, has_passed=has_passed)


def _keep_held(call: ToolCall, risks: Sequence[Risk]) -> None:
    """Such a file may have no uncommitted lines, and so no checkpoint."""
    act, name = new_id(), call.peer.name
    for worktree, path in dict.fromkeys(risk.held for risk in risks if risk.held):
        coming = call.writes[worktree].texts.get(path) if worktree in call.writes else None
        with call.tolerating():
            replaced.keep(call.room, worktree, path, coming, act, name, f"{name}'s write")


def _passes(call: ToolCall, risks: Sequence[Risk], *, is_refused: bool) -> bool:
    if not is_refused:
        return False
    history, (call_id, source) = call.room.space.history, call.attempt
    victims, known = {risk.victim for risk in risks}, _attempts(call)
    if known and victims <= set(known["victims"]) and _is_repeat(known, call_id, source):
        known["passed"][source], known["passed_at"] = call_id, time.time()
        refused_calls.put(history, call.peer.id, call.fingerprint, known)
        return True
    with history.transaction():  # fails now if the refusal could not be recorded later
        call.told.once_printed(partial(_record_refusal, call, victims))
    return False


def _attempts(call: ToolCall) -> _Attempts | None:
    cutoff = time.time() - _REMEMBERED_SECONDS
    known: _Attempts | None = refused_calls.of(
        call.room.space.history, call.peer.id, call.fingerprint, cutoff
    )
    return known


def _is_repeat(known: _Attempts, call_id: str | None, source: str) -> bool:
    if source in known["passed"]:  # one repeat is good for one run
        return call_id is not None and known["passed"][source] == call_id
    if source in known["refused"]:
        return call_id is None or known["refused"][source] != call_id
    return abs(time.time() - known["passed_at"]) < _TWIN_SECONDS


def _record_refusal(call: ToolCall, victims: set[str]) -> None:
    history, (call_id, source) = call.room.space.history, call.attempt
    with history.transaction():
        known = _attempts(call)
        goes_on = known and not known["passed"] and victims <= set(known["victims"])
        refused = {**(known["refused"] if known and goes_on else {}), source: call_id}
        attempts = _Attempts(victims=sorted(victims), refused=refused, passed={}, passed_at=0)
        refused_calls.put(history, call.peer.id, call.fingerprint, attempts)


def _has_leave(call: ToolCall, risk: Risk) -> bool:
    """Times are compared for equality only, because the clock can move back."""
    history = call.room.space.history
    marks = refused_calls.of(history, call.peer.id, _leave(risk)) if risk.file else None
    return marks is not None and set(risk.marks) <= set(marks)


def _give_leave(call: ToolCall, risks: Sequence[Risk]) -> None:
    for risk in (each for each in risks if each.file):
        refused_calls.put(call.room.space.history, call.peer.id, _leave(risk), risk.marks)


def _leave(risk: Risk) -> str:
    return f"leave {risk.file!a} {risk.victim}"
