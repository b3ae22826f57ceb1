"""Tells an agent that it is not where it thinks: on another branch, or in another worktree."""

import json

from elbowroom.checkpoints import calls, moved_branches
from elbowroom.git.repository import Worktree
from elbowroom.guard.shell import git_commands
from elbowroom.guard.tool_call import ToolCall
from elbowroom.news import items
from elbowroom.news.items import Item
from elbowroom.text import one_line


def mention_worktree(call: ToolCall, worktree: Worktree) -> None:
    here = call.room.here
    if worktree != here and not has_edited_in(call, worktree):
        call.add_told([_editing_in(worktree)])
        branch = call.room.head(worktree).branch
        place = one_line(worktree.root + (f" (on {branch})" if branch else ""), 400)
        call.lines.append(
            f"You are editing in another worktree, {place}. Yours is {one_line(here.root, 400)}."
        )


def has_edited_in(call: ToolCall, worktree: Worktree) -> bool:
    """Whether the agent has edited in this worktree while it stood in another."""
    return not call.is_news(_editing_in(worktree))


def _editing_in(worktree: Worktree) -> Item:
    return Item(f"worktree {worktree.root!a}")


def follow_branch(call: ToolCall, *, may_have_switched: bool) -> None:
    """Tells an agent that its checkout's branch has changed, and of commits that left a branch."""
    history = call.room.space.history
    if not may_have_switched:
        call.lines.extend(moved_branches.news_for(history, call.peer.id, call.told))
    here = call.room.here
    root = here.root if here.git_dir else ""  # so that `git init` is no switch
    branch = call.room.head(here).branch
    item = Item("branch", json.dumps([root, branch]))
    if (known := call.told_version(item.key)) == item.version:
        return
    last_root, last_branch = json.loads(known) if known else (None, None)
    own = calls.of_peer(history, call.peer.id) if may_have_switched else []
    commands = [each for each in own if each.cause]
    has_asked = any(git_commands.SWITCH in each.git_verbs for each in commands)
    if last_root != root or has_asked or (may_have_switched and not commands):  # it knows
        items.mark_told(history, call.peer.id, [item])
        return
    old, new = (one_line(name) if name else "a detached HEAD" for name in (last_branch, branch))
    how = f" during your `{commands[-1].cause}`" if commands else ", not by you"
    call.lines.append(f"The branch of this checkout has changed from {old} to {new}{how}.")
    call.add_told([item])
