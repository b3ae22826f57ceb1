"""The repositories that one hook is about. Each has its own space, where the agent is a peer."""

import os
from collections.abc import Callable, Iterable

from elbowroom import system
from elbowroom.checkpoints import last_seen, nested
from elbowroom.errors import ElbowroomError
from elbowroom.git import repository
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import peers, state
from elbowroom.repo.room import Room


class Visits:
    def __init__(
        self, home: ToolCall, enter: Callable[[str], ToolCall], is_set_up: Callable[[str], bool]
    ) -> None:
        """`enter` gives the same call in the repository at another root."""
        self.home, self._enter, self._is_set_up = home, enter, is_set_up
        self._others: list[ToolCall] = []

    @property
    def calls(self) -> list[ToolCall]:
        return [self.home, *self._others]

    def at(self, name: str) -> ToolCall:
        """Returns the call in the path's repository if that is nested or set up, else at home."""
        home, file = self.home, system.canonical(os.path.join(self.home.folder, name))
        try:
            inner = repository.find_worktree(file)
        except ElbowroomError:  # its `.git` leads nowhere
            return home
        if inner is None:
            return home
        if known := next((call for call in self.calls if call.room.worktree_at(inner.root)), None):
            return known
        is_nested = any(system.relative_to(each.root, file) for each in home.room.worktrees())
        if not (is_nested or self._is_set_up(inner.root)):
            return home
        self._others.append(call := self._enter(inner.root))
        with home.tolerating():
            roots = {*(state.OTHER_ROOMS.get(home.room.space, home.peer.id) or []), inner.root}
            state.OTHER_ROOMS.put(home.room.space, home.peer.id, sorted(roots))
        return call

    def at_each(self, names: Iterable[str]) -> list[ToolCall]:
        """Returns the call at home, and in each repository that holds one of these paths."""
        places = dict.fromkeys(_place_of(os.path.join(self.home.folder, name)) for name in names)
        return list({id(call): call for call in (self.home, *map(self.at, places))}.values())

    def nested_with_work(self) -> list[str]:
        """The roots of the repositories inside that have something to lose."""
        return [room.here.root for room in nested.rooms(self.home.room) if _has_work(room)]

    def return_to_nested(self) -> None:
        """Adds the calls in the repositories inside that the agent has been in, even if removed."""
        home = self.home
        with home.tolerating():
            roots = state.OTHER_ROOMS.get(home.room.space, home.peer.id) or []
            inside = [root for root in roots if system.relative_to(home.room.here.root, root)]
            self.at_each(inside)
            for room in nested.removed_submodules(home.room) if inside else ():
                if peer := peers.of_session(room.space, home.peer.session or ""):
                    self._others.append(home._replace(room=room, peer=peer))


def earlier_roots(call: ToolCall) -> list[str]:
    """Returns the roots of the other repositories that the agent has been in."""
    roots = state.OTHER_ROOMS.get(call.room.space, call.peer.id) or []
    return [root for root in roots if os.path.lexists(f"{root}/.git")]


def _place_of(path: str) -> str:
    """A plain file is in its folder's repository, and a command may name thousands."""
    return path if os.path.isdir(path) or os.path.islink(path) else os.path.dirname(path)


def _has_work(room: Room) -> bool:
    history = room.space.history
    try:
        is_known = history.is_on_disk and last_seen.worktrees(history)
        return bool(is_known or room.git.status_codes(room.here))
    except ElbowroomError:  # its checkpoint reports it
        return True
    finally:
        room.space.close()
