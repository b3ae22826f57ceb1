"""Whose uncommitted work a file holds, as far as a coming write or command would lose it."""

from collections.abc import Iterator

from elbowroom.authorship import lines
from elbowroom.authorship.credits import Credit, newest_of
from elbowroom.authorship.lines import Lines
from elbowroom.checkpoints import effects, last_seen
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.loss_check import Excuses
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall


def foreign(call: ToolCall, seen: Seen) -> list[Credit]:
    """All work in the file that is not the caller's."""
    return [c for c in seen.credits if not (c.is_own(call.author) or seen.is_made_by_a_tool(c))]


def if_rewritten(
    call: ToolCall, worktree: Worktree, seen: Seen, text: bytes | None, *, quotes: bool = False
) -> list[Credit]:
    """Those that would lose lines if the file came to hold `text`; None if that is not known."""
    candidates = foreign(call, seen)
    if not candidates or seen.content is None:
        return []
    excuses = Excuses(call.room, call.author, worktree, seen)
    if seen.is_opaque:
        [whole] = lines.of_file(seen.content, None)
        return [c for c in candidates if not (quotes or excuses.cover(whole, c, wipes=False))]
    return newest_of(
        credit
        for line, credit in _leaving(call, worktree, seen, lines.of(text))
        if not credit.is_own(call.author)
        if not excuses.cover(line, credit, wipes=False, quotes=quotes)
    )


def _leaving(
    call: ToolCall, worktree: Worktree, seen: Seen, new: Lines
) -> Iterator[tuple[bytes, Credit]]:
    old = lines.of(effects.text_of(call.room, seen.content))
    work = old - lines.of(effects.text_of(call.room, seen.base))
    removed = old - new
    reformatted = lines.reformatted(list(removed), list(new - old)) if new else {}
    ledger = last_seen.ledger(call.room.space.history, worktree.root, seen.path)
    for line, count in (removed & work).items():
        if line not in reformatted:
            for credit in ledger.remove(line, work[line], count, call.author):
                yield line, credit


def victim(credit: Credit) -> str:
    return credit.author.id if credit.author else "unknown"


def lack_of_copy(seen: Seen | None) -> str:
    """A sentence to add to a refusal, or nothing if the file has a copy."""
    return no_copy(seen.unkept) if seen and seen.unkept else ""


def no_copy(reason: str) -> str:
    return f" No copy can be kept of it, as it {reason}."
