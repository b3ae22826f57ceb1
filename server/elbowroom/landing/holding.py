"""Which branches are not finished, so that `land` takes them only by name."""

from collections.abc import Collection, Mapping, Sequence

from elbowroom.errors import SpaceError
from elbowroom.landing.model import Candidate
from elbowroom.peers import at_work, claims, peers
from elbowroom.repo.long_lived import is_long_lived
from elbowroom.repo.room import Room
from elbowroom.text import listing


def reasons(
    room: Room,
    branches: Mapping[str, Candidate],
    stacks: Mapping[str, Collection[str]],
    uncommitted: Mapping[str, Sequence[str] | None],
) -> dict[str, str]:
    """For those in `stacks`. What is uncommitted is None where git did not say."""
    try:
        live, is_known = at_work.live(room.space)[0], True
        writing = [each for each in claims.held(room.space, live) if each.mode == claims.WRITING]
    except SpaceError:
        live, writing, is_known = [], [], False
    places = [(peer, peer.worktree) for peer in live] + [(c.peer, c.worktree) for c in writing]
    working = {root: peer.name for peer, root in places if peer.kind == peers.AGENT and peer.active}

    def own(branch: Candidate) -> str | None:
        roots, dirty = branch.worktrees, uncommitted[branch.name]
        if is_long_lived(branch.name):
            return "is a long-lived branch"
        if roots and not is_known:
            return "may have an agent at work on it (see `elbowroom doctor`)"
        if agents := [working[root] for root in roots if root in working]:
            return f"has {agents[0]} at work on it"
        for worktree in filter(None, map(room.worktree_at, roots)):
            if operation := room.head(worktree).operation:
                return f"is in the middle of a {operation}"
        if dirty is None:
            return "may have uncommitted work"
        if unsaved := [each.path for each in writing if each.unsaved and each.worktree in roots]:
            return f"has unsaved work in {listing(sorted(unsaved))}"
        return "has uncommitted work" if dirty else None

    found = {name: reason for name in stacks if (reason := own(branches[name]))}
    unfinished = {*found}
    for name in (name for name in stacks if name not in unfinished):
        # One that was only just started from a finished branch adds nothing to that.
        finished = {branches[e].tip for e in (name, *stacks[name]) if e not in unfinished}
        if under := sorted(base for base in stacks[name] if branches[base].tip not in finished):
            found[name] = f"is stacked on {under[0]}, which {found[under[0]]}"
    return {name: f"{reason}; name it to land it anyway" for name, reason in found.items()}
