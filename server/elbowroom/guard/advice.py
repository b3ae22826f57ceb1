"""Fits advice to the case: nobody is told to ask one who has left, or to use a tool it lacks."""

import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress

from elbowroom.collisions import kinds, wording
from elbowroom.collisions.model import Collision, Party
from elbowroom.errors import SpaceError
from elbowroom.git.repository import HEADS, Branch, Worktree
from elbowroom.guard.tool_call import ToolCall
from elbowroom.merge.rewritten import REBASE
from elbowroom.peers import notes, peers
from elbowroom.peers.notes import Reader
from elbowroom.peers.peers import Peer
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room
from elbowroom.text import listing, one_line

_ASKING = re.compile(r", or (?:ask|agree)[^.]* with leave_note")
# Lines that quote others are indented, or end in a quotation mark.
_WITHOUT_TOOLS = {
    re.compile(r"(?m)^(\S.*) with leave_note\.$"): r"\1 with `elbowroom note --to NAME TEXT`.",
    re.compile(r"(?m)^(\S.*); see check_collision\.$"): r"\1; see `elbowroom check`.",
    re.compile(r"(?m)^read_notes has the rest\.$"): "`elbowroom note --list` has the rest.",
    re.compile(r"(?m)\nTo wait .*, call wait_for\(.*$"): "",
}


def present(call: ToolCall) -> dict[str, str]:
    """Returns the names of the peers that are here, by id; none if the space cannot be read."""
    with suppress(SpaceError):
        return {peer.id: peer.name for peer in peers.live(call.room.space)}
    return {}


def without_its_author(advice: str) -> str:
    """Returns the advice as it holds when the work's author is not here."""
    if advice == wording.ADVICE[kinds.OVERWRITE]:
        return "Keep that work, or ask your user."
    return _ASKING.sub("", advice.replace(", keep off those lines,", ", or keep off those lines,"))


def to_ask(given: Collection[str], names: Sequence[str]) -> list[str]:
    """Returns the advice to ask these peers, unless the advice that is `given` says so."""
    if not names or any(map(_ASKING.search, given)):
        return []
    return [f"Or ask {listing(names, 3)} with leave_note."]


def for_collisions(
    room: Room, viewer: Peer, found: Sequence[Collision], worktree: Worktree | None = None
) -> list[str]:
    """Returns each piece of advice once. The resolvable ones must be marked."""
    if not found:
        return []
    live, pressing = peers.live(room.space), [each for each in found if not each.resolvable]
    given = []
    for copy in default_branch.find(room).copies:
        if behind := [each for each in pressing if each.peer.id == Party.of_branch(copy.name).id]:
            pressing = [each for each in pressing if each not in behind]
            given += _to_rebase(room, viewer, worktree or room.here, copy, behind, live)
    askable = wording.advice(each for each in pressing if _can_be_asked(room, each.peer, live))
    given += [a if a in askable else without_its_author(a) for a in wording.advice(pressing)]
    minor = [each for each in found if each.resolvable]
    return [*given, wording.of_resolvable(minor)] if minor else given


def _to_rebase(
    room: Room,
    viewer: Peer,
    worktree: Worktree,
    onto: Branch,
    found: Sequence[Collision],
    live: Sequence[Peer],
) -> list[str]:
    reader = Reader.of(viewer, room.head(worktree).branch)
    if any(
        note.id.startswith(notes.OF_LANDING) for note in notes.to_deliver(room.space, reader)[0]
    ):
        return []  # that note comes with this, and has a command of its own
    git, *arguments = REBASE
    place = [] if worktree == room.here else ["-C", worktree.root]
    command = one_line(shlex.join([git, *place, *arguments, _spelling(room, onto)]), 1000)
    conditions = []
    if any(each.overlap and each.overlap.base is None for each in found):
        conditions.append("your new files are committed")  # git stashes no untracked file
    sharers = [
        peer.name
        for peer in live
        if (peer.worktree, peer.kind) == (worktree.root, peers.AGENT) and not viewer.is_with(peer)
    ]
    if sharers:
        conditions.append(f"the work of {listing(sharers, 3)} in this checkout is committed")
    when = f"Once {' and '.join(conditions)}, run" if conditions else "Run"
    return [f"{one_line(onto.name)} has moved on. {when} `{command}`, and settle this there."]


def _spelling(room: Room, branch: Branch) -> str:
    """Its short name, unless git would take that for an option, a tag or another branch."""
    namesakes = {f"refs/tags/{branch.name}", HEADS + branch.name} - {branch.ref}
    is_ambiguous = room.repository and any(map(room.repository.resolve, namesakes))
    return branch.ref if is_ambiguous or branch.name.startswith("-") else branch.name


def _can_be_asked(room: Room, party: Party, live: Sequence[Peer]) -> bool:
    """False for a branch, a peer that has ended, and a worktree here where nobody is."""
    if peers.get(room.space, party.id):
        return any(peer.id == party.id for peer in live)
    if party.worktree and room.worktree_at(party.worktree):
        return any(peer.worktree == party.worktree for peer in live)
    return party.worktree is not None


def names_tools(text: str) -> bool:
    return any(pattern.search(text) for pattern in _WITHOUT_TOOLS)


def without_tools(text: str) -> str:
    """Returns what an agent is told as it holds for one that has our hooks, but not our tools."""
    for pattern, instead in _WITHOUT_TOOLS.items():
        text = pattern.sub(instead, text)
    return text
