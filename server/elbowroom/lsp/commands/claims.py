"""Commands that claim and release."""

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.peers import claims
from elbowroom.text import listing, one_line

_CLAIM_MINUTES = 60


def claim(request: CommandCall) -> str:
    minutes, path = request.argument.get("minutes") or _CLAIM_MINUTES, request.path
    if not isinstance(minutes, int | float) or not 0 < minutes <= limits.CLAIM_MINUTES:
        raise ElbowroomError(f"`minutes` is above 0, and at most {limits.CLAIM_MINUTES}")
    peer, reason = request.peer, request.optional("reason") or ""
    claims.announce(request.room.space, peer.id, peer.worktree, [path], reason, minutes)
    return f"Claimed {one_line(path or 'everything')} for {minutes:g} minutes."


def release(request: CommandCall) -> str:
    space, peer = request.room.space, request.peer
    if request.argument.get("all") or not request.optional("uri"):
        released = claims.release(space, peer, None)
    else:
        released = claims.release_one(space, peer, request.path)
    names = [one_line(path or "everything") for path in released]
    return f"Released {listing(names)}." if names else "You held no such claim."
