"""Commands that claim and release."""

import os
import time

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.peers import claims, presence, waits
from elbowroom.peers.claims import Claim
from elbowroom.text import age, listing, one_line

_CLAIM_MINUTES = 60


def claim(request: CommandCall) -> str | list[dict[str, str]]:
    """With `dryRun`, only answers who holds those files already."""
    minutes, path = request.argument.get("minutes") or _CLAIM_MINUTES, request.path
    if not isinstance(minutes, int | float) or not 0 < minutes <= limits.CLAIM_MINUTES:
        raise ElbowroomError(f"`minutes` is above 0, and at most {limits.CLAIM_MINUTES}")
    peer, reason = request.peer, request.optional("reason") or ""
    holders = _holders(request, path)
    if request.flag("dryRun"):
        return holders
    claims.announce(request.room.space, peer.id, peer.worktree, [path], reason, minutes)
    claimed = f"Claimed {one_line(path or 'everything')} for {minutes:g} minutes."
    return " ".join([claimed, *(each["text"] for each in holders)])


def _holders(request: CommandCall, path: str) -> list[dict[str, str]]:
    """One sentence for each peer that an agent would have to wait for."""
    held = [claim for each in presence.here(request.room) for claim in each.claims]
    by_peer: dict[str, list[Claim]] = {}
    for each in waits.in_the_way(request.peer, [path], held):
        by_peer.setdefault(each.peer.name, []).append(each)
    root = request.room.here.root
    return [{"peer": name, "text": _hold(theirs, root)} for name, theirs in by_peer.items()]


def _hold(held: list[Claim], root: str) -> str:
    """What one peer has announced, or else what it is writing."""
    held = [each for each in held if each.announced] or held
    last, files = held[0], listing([one_line(each.path or "everything") for each in held], 3)
    if last.worktree != root:
        files += f" in {one_line(os.path.basename(last.worktree))}"
    if not last.announced:
        doing = "has unsaved changes to" if last.unsaved else "is writing"
        return f"{last.peer.name} {doing} {files}."
    left = f" for {age(last.until - time.time() + 59)} more" if last.until else ""
    why = f": “{last.reason}”" if last.reason else ""
    return f"{last.peer.name} has claimed {files}{left}{why}."


def release(request: CommandCall) -> str:
    space, peer = request.room.space, request.peer
    if request.argument.get("all") or not request.optional("uri"):
        released = claims.release(space, peer, None)
    else:
        released = claims.release_one(space, peer, request.path)
    names = [one_line(path or "everything") for path in released]
    return f"Released {listing(names)}." if names else "You held no such claim."
