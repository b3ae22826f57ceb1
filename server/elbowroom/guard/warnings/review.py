"""Looks over all of an agent's work for conflicts and breaks that others have made since.

A prompt, a commit or a move of the default branch makes a review due. It runs after a call, or at
a hook whose text the host passes on, so that what the agent hears is fresh.
"""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from elbowroom.collisions import check, kinds
from elbowroom.git import deadline
from elbowroom.git.repository import Worktree
from elbowroom.guard import owners, wandering
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import conflicts
from elbowroom.peers import state
from elbowroom.peers.state import Review
from elbowroom.repo import default_branch
from elbowroom.text import one_line

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_TRIES = 2  # a slow git must not cost a wait at every hook


def make_due(call: ToolCall, worktrees: Sequence[str] = ()) -> None:
    """Asks for a review of the agent's worktree, those that it has edited in, and `worktrees`."""
    _put(call, Review(tips=_tips(call), tries=_TRIES, worktrees=list(worktrees)))


def make_due_if_commits(call: ToolCall, script: "Script") -> None:
    if commits(script):
        places = filter(None, map(call.locate, script.folders))
        make_due(call, [worktree.root for worktree, _ in places])


def commits(script: "Script") -> bool:
    return "commit" in (*script.git_verbs, *(own.verb for own in script.own_commands()))


def tell_if_due(call: ToolCall) -> bool:
    """Returns whether time ran out. With nothing due, it only reads the default branch's tips."""
    last = state.REVIEW.get(call.room.space, call.peer.id)
    if last is None:
        begin(call)
        return False
    tries = _TRIES if _has_moved(call, last["tips"]) else last["tries"]
    if not tries or call.room.head(call.room.here).operation:  # it waits for the merge to end
        return False
    if state.SUMMARY_DUE.get(call.room.space, call.peer.id) is not None:  # which lists them all
        return False
    _put(call, Review(tips=_tips(call), tries=tries - 1, worktrees=last["worktrees"]))
    return not tell_now(call)


def tell_now(call: ToolCall) -> bool:
    """Returns whether it was done in time."""
    space, peer_id = call.room.space, call.peer.id
    due = state.REVIEW.get(space, peer_id)
    named = {call.room.here.root, *(due["worktrees"] if due else ())}
    for worktree in call.room.worktrees():
        if worktree.root in named or wandering.has_edited_in(call, worktree):
            with call.tolerating():
                _tell(call, worktree)
    if deadline.has_passed():
        return False
    if due:
        call.told.once_printed(partial(_put, call, Review(tips=due["tips"], tries=0, worktrees=[])))
    return True


def _tell(call: ToolCall, worktree: Worktree) -> None:
    report = check.Check(call.room, call.peer, worktree=worktree).everything()
    call.problems.extend(report.problems)
    conflicts.forget_gone(call, worktree, report)
    found = [each for each in report.collisions if each.kind in kinds.OF_MERGES]
    news = owners.callers_own(call, worktree, conflicts.unheard(call, worktree, found))
    if news and worktree != call.room.here:
        call.lines.append(f"In your work in {one_line(worktree.root, 400)}:")
    conflicts.tell_unheard(call, worktree, news)


def begin(call: ToolCall) -> None:
    """Notes where the default branch stands, so that its next move makes a review due."""
    if state.REVIEW.get(call.room.space, call.peer.id) is None:
        _put(call, Review(tips=_tips(call), tries=0, worktrees=[]))


def _tips(call: ToolCall) -> dict[str, str]:
    return {copy.ref: copy.tip for copy in default_branch.find(call.room).copies}


def _has_moved(call: ToolCall, tips: dict[str, str]) -> bool:
    repository = call.room.repository
    now = {ref: repository.branch_named(ref) if repository else None for ref in tips}
    return any(branch is None or branch.tip != tips[ref] for ref, branch in now.items())


def _put(call: ToolCall, review: Review) -> None:
    state.REVIEW.put(call.room.space, call.peer.id, review)
