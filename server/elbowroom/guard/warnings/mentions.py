"""Says who else is changing a file that an agent has read, before it plans."""

from elbowroom.collisions import kinds, resolvable, wording
from elbowroom.collisions.check import Check
from elbowroom.collisions.model import Collision
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.untouched import Untouched
from elbowroom.guard.warnings import claims_elsewhere, conflicts
from elbowroom.news.items import Item
from elbowroom.text import quoted

_MENTIONED = 3


def tell(call: ToolCall, worktree: Worktree, path: str) -> None:
    shortcut = Untouched(call.room, call.peer, worktree, [path])
    if not shortcut.holds():
        claims_elsewhere.tell(call, worktree, [path])
        _mention_others(call, worktree, path, shortcut)


def _mention_others(call: ToolCall, worktree: Worktree, path: str, shortcut: Untouched) -> None:
    check = Check(call.room, call.peer, worktree=worktree)
    report = check.files([path], theirs_only=True, quick=True)
    if check.met_nobody():
        shortcut.remember()
    call.problems.extend(report.problems)
    conflicts.tell(call, worktree, [c for c in report.collisions if c.kind in kinds.OF_MERGES])
    others: dict[Item, Collision] = {}
    for found in (*report.collisions, *report.changes):
        item = Item(f"mention {worktree.file(path)!a} {found.peer.id!a} {found.kind}")
        is_news = found.peer.worktree and found.kind not in kinds.OF_MERGES and call.is_news(item)
        if is_news and not resolvable.only_adds_members(found):
            others.setdefault(item, found)
    call.add_told(list(others)[:_MENTIONED])
    for found in list(others.values())[:_MENTIONED]:
        doing = found.peer.doing
        says = f" They say: {quoted(doing)}" if doing and doing not in found.message else ""
        call.lines.append(wording.headline(found._replace(kind="heads-up")) + says)
    if (more := len(others) - _MENTIONED) > 0:
        call.lines.append(f"{more} more have changed it; see check_collision.")
