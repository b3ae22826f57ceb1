"""Whose uncommitted work a file holds, as far as a coming write or command would lose it."""

from collections.abc import Iterator

from elbowroom.checkpoints import effects, last_seen, lines
from elbowroom.checkpoints.credits import Credit, newest_of
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.lines import Lines
from elbowroom.checkpoints.loss_check import Excuses
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall


def foreign(call: ToolCall, seen: Seen) -> list[Credit]:
    """All that is not the caller's. What tools leave behind and no copy is kept of is no work."""
    return [
        credit
        for credit in seen.credits
        if not credit.is_own(call.author) and not (credit.during and seen.unkept)
    ]


def if_rewritten(
    call: ToolCall, worktree: Worktree, seen: Seen, text: bytes | None, *, quotes: bool = False
) -> list[Credit]:
    """Those that would lose lines if the file came to hold `text`; None if that is not known."""
    candidates = foreign(call, seen)
    if not candidates or seen.content is None:
        return []
    if seen.unkept:  # the lines are not known, so neither is which of them were read
        return [each for each in candidates if each.author and not quotes]
    excuses = Excuses(call.room, call.author, worktree, seen.path)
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


def unkept_note(seen: Seen | None) -> str:
    return f" No copy is kept of this file, which {seen.unkept}." if seen and seen.unkept else ""
