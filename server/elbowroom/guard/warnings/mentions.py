"""Says who else is changing a file that an agent has read, before it plans."""

from elbowroom.collisions import kinds, wording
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
    conflicts.tell(call, worktree, [found for found in report.collisions if found.broken])
    clashing = [found for found in report.collisions if found.kind == kinds.CONFLICT]
    conflicting = conflicts.unheard(call, worktree, clashing)
    others: dict[Item, Collision] = {}
    for found in (*report.collisions, *report.changes):
        item = Item(f"mention {worktree.file(path)!a} {found.peer.id!a} {found.kind}")
        if found.peer.worktree and found.kind not in kinds.OF_MERGES and call.is_news(item):
            others.setdefault(item, found)
    news = [*conflicting, *others.values()]
    conflicts.count_as_told(call, worktree, conflicting[:_MENTIONED])
    call.add_told(list(others)[: max(_MENTIONED - len(conflicting), 0)])
    for found in news[:_MENTIONED]:
        doing = found.peer.doing
        says = f" They say: {quoted(doing)}" if doing and doing not in found.message else ""
        call.lines.append(wording.headline(found._replace(kind="heads-up")) + says)
    if len(news) > _MENTIONED:
        call.lines.append(f"{len(news) - _MENTIONED} more have changed it; see check_collision.")
