"""The commands that carry a plan out. They are only ever printed."""

import shlex
from collections.abc import Sequence

from elbowroom import system
from elbowroom.git.repository import HEADS, REMOTES, find_worktree
from elbowroom.landing.candidates import Candidates
from elbowroom.landing.model import Candidate
from elbowroom.repo.room import Room


def receiver(room: Room, found: Candidates) -> Candidate | None:
    """The local branch on which the merges would be made."""
    into = found.into
    if (into.ref or "").startswith(HEADS):
        return into
    local = found.local_copy_of(into) if (into.ref or "").startswith(REMOTES) else None
    return local if local and room.git.is_ancestor(local.tip, into.tip) else None


def of(room: Room, found: Candidates, order: Sequence[str], typed_in: str | None) -> list[str]:
    """`typed_in` is the folder of the reader's shell, if that is known."""
    into, local = found.into, receiver(room, found)
    root, steps = room.here.root, []
    if local and local.worktrees:
        root = local.worktrees[0]
    elif local:
        steps.append(["switch", *["--"] * local.name.startswith("-"), local.name])
    elif (into.ref or "").startswith(REMOTES) and not found.local_copy_of(into):
        steps.append(["switch", "--track", into.spelling])
    else:
        steps.append(["switch", "--detach", into.spelling])
    if local and local.tip != into.tip:
        steps.append(["merge", "--ff-only", into.spelling])
    forced = ["--ff"] if room.git.settings(room.here).get("merge.ff") == "only" else []
    steps += [["merge", "--no-edit", *forced, found.branches[name].spelling] for name in order]
    shell_is_in = find_worktree(system.canonical(typed_in)) if typed_in else None
    git = ["git"] if shell_is_in and shell_is_in.root == root else ["git", "-C", root]
    return [shlex.join([*git, *step]) for step in steps] if order else []


def of_land(
    room: Room, names: Sequence[str], into: str | None, test: str | None, typed_in: str | None
) -> list[str]:
    """The arguments with which `elbowroom` lands the same branches. They show the test."""
    shell_is_in = find_worktree(system.canonical(typed_in)) if typed_in else None
    place = [] if shell_is_in and shell_is_in.root == room.here.root else ["-C", room.here.root]
    options = []
    for flag, value in (("--into", into), ("--test", test)):
        if value:
            options += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    ending = ["--"] * any(name.startswith("-") for name in names)
    return [*place, "land", *options, *ending, *names]
