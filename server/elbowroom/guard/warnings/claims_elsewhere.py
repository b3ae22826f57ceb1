"""Tells an agent once that a file which it reads or writes is claimed in another worktree."""

import json
import time
from collections.abc import Sequence

from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall
from elbowroom.news.items import Item
from elbowroom.peers import claims, mutes, peers
from elbowroom.peers.claims import Claim
from elbowroom.text import age, listing, one_line, quoted

_MOST_TOLD, _MOST_NAMED = 3, 5
_ADVICE = "Changes there may conflict with theirs. Work elsewhere, or agree with leave_note."


def tell(call: ToolCall, worktree: Worktree, paths: Sequence[str]) -> None:
    space = call.room.space
    covering = [
        claim
        for claim in claims.held(space, peers.live(space), [])
        if claim.announced and claim.worktree != worktree.root
        if not call.peer.is_with(claim.peer) and any(map(claim.covers, paths))
    ]
    if not covering:
        return
    muted = {mute.other for mute in mutes.of(space, worktree.root) if mute.path is None}
    news: dict[tuple[str, str], list[Claim]] = {}
    for claim in covering:
        if claim.worktree in muted or not call.is_news(_item(claim)):
            continue
        if _is_renewal(call, claim):
            call.add_told([_item(claim)])
        else:
            news.setdefault((claim.peer.id, claim.reason), []).append(claim)
    for group in list(news.values())[:_MOST_TOLD]:
        call.lines.append(_line(group))
        call.add_told([_item(claim) for claim in group[:_MOST_NAMED]])
    if len(news) > _MOST_TOLD:
        call.lines.append(f"… and {len(news) - _MOST_TOLD} more claims; see check_collision.")
    if news:
        call.lines.append(_ADVICE)


def _item(claim: Claim) -> Item:
    key = f"claim {claim.peer.id} {claim.worktree!a} {claim.path!a}"
    return Item(key, json.dumps([claim.reason, claim.until]))


def _is_renewal(call: ToolCall, claim: Claim) -> bool:
    """Whether it prolongs a claim that the agent knows, in time and for the same reason."""
    if (known := call.told_version(_item(claim).key)) is None:
        return False
    reason, until = json.loads(known)
    return bool(reason == claim.reason and until >= claim.since)


def _line(group: Sequence[Claim]) -> str:
    first = group[0]
    claimed = listing([one_line(claim.path or ".") for claim in group], _MOST_NAMED)
    left = age(first.until - time.time() + 59)
    why = f": {quoted(first.reason)}" if first.reason else "."
    return f"{first.peer.name} has claimed {claimed} in another worktree for {left} more{why}"
