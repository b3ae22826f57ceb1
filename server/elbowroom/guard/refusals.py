"""Refuses a call that would lose work, once.

A plain warning reaches the model only after the call. So the call is denied with the reason, and
that same call passes when it is repeated. No other call does, and none that cannot be undone.
"""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from elbowroom import config
from elbowroom.checkpoints import refused_calls, replaced
from elbowroom.client import marks
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.git.repository import Worktree
from elbowroom.guard import advice, stopped_writes, unchecked
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.unchecked import Gap
from elbowroom.guard.warnings import unblocked
from elbowroom.guard.warnings.unblocked import Obstacle
from elbowroom.store.space import new_id

MOST_LISTED = 6
_REMEMBERED_SECONDS = 12 * 3600  # the agent may first ask its user


class Risk(NamedTuple):
    """Somebody's work that a call would harm."""

    line: str
    advice: str
    victim: str  # the same for all risks to one author
    file: str = ""  # for an edit, whose further edits pass once this one has
    marks: tuple[float, ...] = ()  # the victim's writes to it; a new one ends the permission
    held: tuple[Worktree, str] | None = None  # a file that is unsaved or claimed
    obstacle: Obstacle | None = None  # None if it will not go away by itself
    is_final: bool = False  # nothing could bring it back, so only a person may allow it


def judge(call: ToolCall, risks: Sequence[Risk], gaps: Sequence[Gap] = ()) -> str | None:
    """Returns the reason to refuse the call, if there is one."""
    if not (risks or gaps):
        return None
    mode = _mode(call)
    if mode != "block" and risks:
        with call.tolerating():
            risks = [risk for risk in risks if risk.is_final or not _has_permission(call, risk)]
        if not risks:
            call.repeats.append(call.fingerprint)
    if gaps and mode != "warn" and unchecked.holds_back(call, gaps):
        return "\n".join([*_listed(risks), marks.unchecked_refusal(gaps[0].cause)])
    if gaps and not unchecked.was_held_back(call):
        call.lines.append(f"This call could not be checked for lost work: {gaps[0].cause}.")
    if not risks:
        return None
    has_passed = mode == "once" and _passes(call, risks)
    if has_passed is None or mode == "warn":
        _tell_people(call, risks, has_passed=True)
        call.lines.extend(_listed(risks))
        call.told.once_printed(partial(_give_permission, call, risks))
        _keep_held(call, risks)
        return None
    final = [risk for risk in risks if risk.is_final]
    if has_passed and final and call.questions is not None:
        call.questions.extend(_listed(final))
    elif final or not has_passed:
        return _refusal(call, risks, may_repeat=mode == "once")
    with call.tolerating():
        _give_permission(call, risks)
    _keep_held(call, risks)
    _tell_people(call, risks, has_passed=True)
    call.repeats.append(call.fingerprint)
    return None


def _mode(call: ToolCall) -> str:
    try:
        return config.load().guard
    except ElbowroomError as error:
        call.problems.append(str(error))
        return config.Config().guard


def _listed(risks: Sequence[Risk]) -> list[str]:
    """Returns a line for each risk, with what cannot be brought back first."""
    lines = list(dict.fromkeys(each.line for each in sorted(risks, key=lambda r: not r.is_final)))
    more = len(lines) - MOST_LISTED
    return [*lines[:MOST_LISTED], f"… and {more:,} more."] if more > 0 else lines


def _refusal(call: ToolCall, risks: Sequence[Risk], *, may_repeat: bool) -> str:
    _tell_people(call, risks, has_passed=False)
    present = advice.present(call)
    lines = [*_listed(risks), *_advice(risks, present)]
    obstacles = [risk.obstacle for risk in risks if risk.obstacle]
    obstacles = obstacles if len(obstacles) == len(risks) else []
    if all(risk.victim in present for risk in risks):
        with call.tolerating():
            lines += unblocked.advice(call, obstacles)
    call.told.once_printed(partial(unblocked.remember, call, obstacles))
    if may_repeat and not any(risk.is_final for risk in risks):
        lines.append("If it must be done all the same, repeat the call and it will pass.")
    elif may_repeat and call.questions is not None:
        lines.append(
            "This cannot be undone. If you repeat the call, your user is asked to allow it."
        )
    elif may_repeat:
        lines.append("This cannot be undone, so a repeat is refused too. Only your user may do it.")
    return "\n".join(lines)


def _advice(risks: Sequence[Risk], present: Mapping[str, str]) -> list[str]:
    """Returns each piece of advice once. Only those who are `present` can be asked."""
    askable = {risk.advice for risk in risks if risk.victim in present}
    given = dict.fromkeys(
        risk.advice if risk.advice in askable else advice.without_its_author(risk.advice)
        for risk in risks
    )
    # An edit's advice is whole as it is.
    victims = dict.fromkeys(risk.victim for risk in risks if not risk.file)
    return [*given, *advice.to_ask(given, [present[each] for each in victims if each in present])]


def _tell_people(call: ToolCall, risks: Sequence[Risk], *, has_passed: bool) -> None:
    files: dict[str, set[str]] = {}
    for risk in risks:
        if file := risk.file or (risk.held and risk.held[0].file(risk.held[1])):
            files.setdefault(risk.victim, set()).add(file)
    with call.tolerating():
        stopped_writes.tell(call, files, has_passed=has_passed)


def _keep_held(call: ToolCall, risks: Sequence[Risk]) -> None:
    """Copies the unsaved or claimed files, which may have no checkpoint."""
    act, name = new_id(), call.peer.name
    for worktree, path in dict.fromkeys(risk.held for risk in risks if risk.held):
        coming = call.writes[worktree].texts.get(path) if worktree in call.writes else None
        with call.tolerating():
            replaced.keep(call.room, worktree, path, coming, act, name, f"{name}'s write")


def _passes(call: ToolCall, risks: Sequence[Risk]) -> bool | None:
    """Whether this repeats a refused call. None if a refusal could not be remembered."""
    history = call.room.space.history
    space, victims = call.room.space.directory, {risk.victim for risk in risks}
    without_database = f"refused {call.session} {call.fingerprint} {sorted(victims)}"
    if marks.time_of(space, without_database):
        return True
    try:
        cutoff = time.time() - _REMEMBERED_SECONDS
        refused_over = refused_calls.of(history, call.peer.id, call.fingerprint, cutoff)
        record = partial(refused_calls.put, history, call.peer.id, call.fingerprint)
        if victims <= set(refused_over or ()):
            with call.tolerating():
                record(None)  # one repeat is good for one run
            return True
        with history.transaction():  # fails now if the refusal could not be recorded later
            call.told.once_printed(partial(record, sorted(victims)))
    except SpaceError as error:
        call.problems.append(str(error))
        if not marks.can_be_put(space):
            return None
        call.told.once_printed(partial(marks.put, space, without_database))
    return False


def _has_permission(call: ToolCall, risk: Risk) -> bool:
    """Whether an earlier edit of the file has passed, and its victim has not written since.

    Times are compared for equality only, because the clock can move back.
    """
    history = call.room.space.history
    allowed = refused_calls.of(history, call.peer.id, _permission(risk)) if risk.file else None
    return allowed is not None and set(risk.marks) <= set(allowed)


def _give_permission(call: ToolCall, risks: Sequence[Risk]) -> None:
    for risk in (each for each in risks if each.file):
        refused_calls.put(call.room.space.history, call.peer.id, _permission(risk), risk.marks)


def _permission(risk: Risk) -> str:
    return f"permission {risk.file!a} {risk.victim}"
