"""The agent that is built into an editor: which one it is, and what it is about to type.

Its edits reach the window's buffers as a person's would, before or after its second hook. So the
first hook announces their lines, and the window knows them by those whenever they come.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from elbowroom.peers import state
from elbowroom.store.space import Space

_WAITING_SECONDS = 600.0  # the person may first be asked to allow the edit
_TYPING_SECONDS, _TYPING_AFTERWARDS = 30.0, 5.0  # from its first hook, and from its second


class ComingEdit(NamedTuple):
    agent: str
    at: float
    typing_until: float  # until then, a change that cannot be told by its lines counts as this one
    added: list[int]  # checksums of lines. Both lists are empty if the lines are not known.
    removed: list[int]

    @property
    def is_known(self) -> bool:
        return bool(self.added or self.removed)

    @property
    def is_being_typed(self) -> bool:
        return time.time() < self.typing_until


def _announced(space: Space, file: str) -> list[ComingEdit]:
    stored = state.coming_edits(file).of_everyone(space).values()
    edits = (ComingEdit(*fields) for of_agent in stored for fields in of_agent)
    since = time.time() - _WAITING_SECONDS
    return sorted((edit for edit in edits if edit.at > since), key=lambda edit: edit.at)


def coming(space: Space, file: str) -> list[ComingEdit]:
    """The edits that the window has not seen whole yet, the oldest first."""
    return [edit for edit in _announced(space, file) if edit.is_known or edit.is_being_typed]


def announce(space: Space, agent: str, file: str, added: list[int], removed: list[int]) -> None:
    now = time.time()
    with space.transaction():
        new = ComingEdit(agent, now, now + _TYPING_SECONDS, added, removed)
        _store(space, agent, file, [*_announced(space, file), new])


def call_has_ended(space: Space, agent: str, file: str) -> None:
    """If its edit has not come yet, it will in a moment."""
    with space.transaction():
        if own := [edit for edit in _announced(space, file) if edit.agent == agent]:
            own[-1] = own[-1]._replace(typing_until=time.time() + _TYPING_AFTERWARDS)
            _store(space, agent, file, own)


def have_come(space: Space, file: str, edits: Collection[ComingEdit]) -> None:
    done = {(edit.agent, edit.at) for edit in edits}
    for agent in {edit.agent for edit in edits}:
        with space.transaction():
            left = [edit for edit in _announced(space, file) if (edit.agent, edit.at) not in done]
            _store(space, agent, file, left)


def _store(space: Space, agent: str, file: str, edits: list[ComingEdit]) -> None:
    if own := [edit for edit in edits if edit.agent == agent]:
        state.coming_edits(file).put(space, agent, own)
    else:
        state.coming_edits(file).drop(space, agent)
