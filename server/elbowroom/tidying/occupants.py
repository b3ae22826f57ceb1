"""Who is in a worktree: an agent, a window, the caller, or any other process."""

import os
from collections.abc import Iterator
from contextlib import suppress

import psutil

from elbowroom import system
from elbowroom.peers import claims, peers
from elbowroom.repo.room import Room
from elbowroom.text import one_line


class Occupants:
    """As they are at the moment of its making."""

    def __init__(self, room: Room) -> None:
        live = peers.live(room.space)
        self._places = [(room.folder, "this command was run in it")]
        self._places += [(peer.worktree, f"{peer.name} is there") for peer in live]
        self._places += [
            (claim.worktree, f"{claim.peer.name} holds a file there")
            for claim in claims.held(room.space, live)
        ]
        self._places += _processes()

    def reason_to_keep(self, root: str) -> str | None:
        inside = (why for at, why in self._places if system.relative_to(root, at) is not None)
        return next(inside, None)


def _processes() -> Iterator[tuple[str, str]]:
    """Those whose folder can be read, but for a git that only looks, as editors start them."""
    with suppress(OSError):
        yield system.canonical(os.getcwd()), "this command was run in it"
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            folder, name = process.cwd(), process.name()
            is_git = name.removesuffix(".exe") == "git"
            if folder and not (is_git and _only_looks(process)):
                yield folder, f"{one_line(name, 40)} (process {process.pid}) is running there"


def _only_looks(git: psutil.Process) -> bool:
    variables = git.environ()  # empty once it is ending
    return not variables or variables.get("GIT_OPTIONAL_LOCKS") == "0"
