"""What has landed, for `elbowroom log`: each run of `land`, and branches merged by other means."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from elbowroom.errors import GitError
from elbowroom.memory.timeline import events, query
from elbowroom.memory.timeline.events import Event
from elbowroom.memory.timeline.turns import Turn
from elbowroom.merge import landed
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room
from elbowroom.text import iso_time


class Landing(NamedTuple):
    at: float
    by: str
    into: str
    branches: list[str]
    commit: str  # where the target was afterwards
    is_undo: bool

    def as_json(self) -> dict[str, Any]:
        fields = {"by": self.by, "into": self.into, "branches": self.branches}
        return {"at": iso_time(self.at), **fields, "commit": self.commit, "undo": self.is_undo}


def since(room: Room, moment: float, most: int | None) -> list[Landing]:
    """The newest, with the oldest of them first."""
    wanted = query.Filter(actions=(events.LANDED, events.LANDING_UNDONE), since=moment)
    return [_landing(event) for event in islice(query.newest_first(room, wanted), most)][::-1]


def _landing(event: Event) -> Landing:
    """Any agent may log an event under this name, so no field is trusted to have its type."""
    into, names, commit = map(event.content.get, ("into", "branches", "to"))
    branches = list(map(str, names)) if isinstance(names, list) else []
    is_undo = event.action == events.LANDING_UNDONE
    return Landing(
        event.created_at, event.agent, f"{into or ''}", branches, f"{commit or ''}", is_undo
    )


def branches(room: Room, landings: Sequence[Landing], turns: Sequence[Turn]) -> list[str]:
    """Those that these landings leave landed, and the turns' that the default branch now has."""
    found: dict[str, bool] = {}
    for landing in landings:
        found |= dict.fromkeys(landing.branches, not landing.is_undo)
    default = default_branch.find(room).copies
    last = {turn.branch: turn.commits[-1].id for turn in turns if turn.branch and turn.commits}
    for name in sorted(last.keys() - found.keys() - {each.name for each in default}):
        with suppress(GitError):  # as for a commit of another machine
            found[name] = any(_holds(room, each.tip, last[name]) for each in default)
    return [name for name, has_landed in found.items() if has_landed]


def _holds(room: Room, tip: str, commit: str) -> bool:
    git = room.git
    return git.has_commit(commit) and (
        git.is_ancestor(commit, tip) or landed.as_a_copy(git, commit, tip)
    )
