"""Whose uncommitted work a file holds, as far as a coming write or command would lose it."""

from elbowroom.authorship import heirs, ledgers, lines
from elbowroom.authorship.credits import Credit, newest_of
from elbowroom.checkpoints import effects
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.removals import AllowedRemovals
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall


def foreign(call: ToolCall, seen: Seen) -> list[Credit]:
    """All work in the file that is not the caller's."""
    return [c for c in seen.credits if not (c.is_own(call.author) or seen.is_made_by_a_tool(c))]


def not_inherited(call: ToolCall, seen: Seen) -> list[Credit]:
    """The same, without the work that ended agents have left to the caller."""
    credits = foreign(call, seen)
    left = heirs.inherited(call.room.space, call.author, seen.credits) if credits else set()
    return [each for each in credits if not (each.author and each.author.id in left)]


def if_deleted(call: ToolCall, worktree: Worktree, seen: Seen) -> list[Credit]:
    """Those that would lose work if the caller deleted or reverted this one file by its name."""
    credits, guarded = foreign(call, seen), not_inherited(call, seen)
    if credits == guarded:
        return credits
    allowed = AllowedRemovals(call.room, call.author, worktree, seen)
    ledger = ledgers.of(call.room.space.history, worktree.root, seen.path)
    work = lines.of_file(
        seen.content, None if seen.is_opaque else effects.text_of(call.room, seen.content)
    )
    if not seen.is_opaque:
        work = lines.work(work, lines.of(effects.text_of(call.room, seen.base)))
    written = ((line, c) for line, count in work.items() for c in newest_of(ledger.of(line, count)))
    unread = {credit.author for line, credit in written if not allowed.has_seen(line, credit)}
    return [each for each in credits if each in guarded or each.author in unread]


def victim(credit: Credit) -> str:
    return credit.author.id if credit.author else "unknown"


def lack_of_copy(seen: Seen | None) -> str:
    """A sentence to add to a refusal, or nothing if the file has a copy."""
    return no_copy(seen.unkept) if seen and seen.unkept else ""


def no_copy(reason: str) -> str:
    return f" No copy can be kept of it, as it {reason}."
