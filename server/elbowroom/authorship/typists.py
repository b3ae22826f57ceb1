"""Tells what a window's agent has typed into a buffer from what its person has."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.authorship import lines
from elbowroom.edits import linediff
from elbowroom.git.diff import Hunk
from elbowroom.peers.window_agents import ComingEdit
from elbowroom.text import split_lines


class Step(NamedTuple):
    """A buffer's text when one typist had finished."""

    text: bytes
    agent: str | None = None  # None for the person


class Typed(NamedTuple):
    steps: Sequence[Step] = ()
    arrived: Sequence[ComingEdit] = ()
    still_typing: str | None = None  # the agent; its step comes when its edit is whole


def changed_lines(before: bytes | None, after: bytes | None) -> tuple[list[int], list[int]]:
    """The checksums of the lines that were added, and of those that were removed."""
    old, new = _keys(split_lines(before or b"")), _keys(split_lines(after or b""))
    return _changed(old, new, linediff.between(old, new))


def who_typed(last: Step, after: bytes, coming: Sequence[ComingEdit], *, is_final: bool) -> Typed:
    """`is_final` says that no more of an edit will follow, as the text is on disk."""
    if last.text == after:
        unknown = [edit for edit in coming if edit.agent == last.agent and not edit.is_known]
        return Typed(arrived=unknown[:1] if is_final else ())
    if not coming:
        return Typed([Step(after)])
    old_lines, new_lines = split_lines(last.text), split_lines(after)
    old, new = _keys(old_lines), _keys(new_lines)
    hunks = linediff.between(old, new)
    added, removed = map(Counter, _changed(old, new, hunks))
    for agent in dict.fromkeys(edit.agent for edit in coming):
        edits = [edit for edit in coming if edit.agent == agent]
        own = _hunks_of(edits, old, new, hunks)
        whole = [
            edit
            for edit in edits
            if edit.is_known and Counter(edit.added) <= added and Counter(edit.removed) <= removed
        ]
        if unknown := [edit for edit in edits if not edit.is_known]:
            return Typed([Step(after, agent)], [*whole, *unknown[:1]] if is_final else whole)
        is_under_way = own == hunks or any(edit.is_being_typed for edit in edits)
        if hunks and is_under_way and not (whole or is_final):
            return Typed(still_typing=agent)
        if own:
            for hunk in reversed(own):
                new_lines[hunk.new_start : hunk.new_end] = old_lines[hunk.start : hunk.end]
            persons = [] if own == hunks else [Step(b"".join(new_lines))]
            return Typed([*persons, Step(after, agent)], whole)
    return Typed([Step(after)])


def _hunks_of(
    edits: Sequence[ComingEdit], old: list[int], new: list[int], hunks: list[Hunk]
) -> list[Hunk]:
    """Those that are mostly made of the edits' lines. A tool may write a few differently."""
    adds = {key for edit in edits for key in edit.added}
    removes = {key for edit in edits for key in edit.removed}
    found = []
    for hunk in hunks:
        added, removed = _changed(old, new, [hunk])
        matches = [key in adds for key in added] or [key in removes for key in removed]
        if 2 * sum(matches) > len(matches):
            found.append(hunk)
    return found


def _keys(text_lines: Sequence[bytes]) -> list[int]:
    """An editor may indent an edit anew."""
    return [lines.key(line.strip()) for line in lines.plain(text_lines)]


def _changed(old: list[int], new: list[int], hunks: list[Hunk]) -> tuple[list[int], list[int]]:
    added = [key for hunk in hunks for key in new[hunk.new_start : hunk.new_end]]
    return added, [key for hunk in hunks for key in old[hunk.start : hunk.end]]
