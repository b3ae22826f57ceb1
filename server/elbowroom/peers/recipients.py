"""Whether anybody will read a note. It waits either way, as its reader may not have started yet."""

from difflib import get_close_matches

from elbowroom.peers import notes, peers, presence, registrations
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.text import listing, one_line

_SUGGESTED = 3


def absence(room: Room, recipient: str | None) -> str | None:
    """What to tell the sender, unless the recipient is here."""
    if recipient is None or recipient.lower() in map(str.lower, _here(room)):
        return None
    return doubt(room, recipient) or "Nobody of that name is here now; it will wait."


def doubt(room: Room, recipient: str | None) -> str | None:
    """What to tell the sender if no peer, person or branch has had this name."""
    if recipient is None:
        return None
    here, wanted = _here(room), recipient.lower()
    known = {name.lower(): name for name in (*_elsewhere_or_gone(room), *here)}
    if wanted in known or (room.repository and room.repository.branch_named(recipient)):
        return None
    on_other_machines = [name for name in sorted(known) if name.partition("@")[0] == wanted]
    nearest = dict.fromkeys([*on_other_machines, *get_close_matches(wanted, known, _SUGGESTED)])
    if nearest:
        advice = (
            f"Nearest names: {listing([one_line(known[name]) for name in nearest], _SUGGESTED)}"
        )
    else:
        advice = f"Here now: {listing([one_line(name) for name in sorted(here)], _SUGGESTED * 2)}"
    return f"No peer or branch is known as {recipient}; it will wait for one. {advice}."


def _here(room: Room) -> set[str]:
    """Returns the names of those who are here. A person always is, even with no window open."""
    people = [f"{notes.PERSON}@{machine}" for machine in other_machines.machines(room.space)]
    present = (name for each in presence.here(room) for name in (*each.names, each.branch))
    return {notes.PERSON, *people, *filter(None, present)}


def _elsewhere_or_gone(room: Room) -> set[str]:
    space = room.space
    branches = [room.head(worktree).branch for worktree in room.worktrees()]
    branches += [work.branch for work in other_machines.work(space, None)]
    return {
        *peers.all_names(space),
        *other_machines.peer_names(space),
        *notes.names_used(space),
        *(each.name for each in registrations.listed(space)),
        *filter(None, branches),
    }
