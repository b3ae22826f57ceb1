"""Commands that would remove a repository, a worktree in use, or the last ref to some commits."""

import os
from collections.abc import Iterator, Mapping, Sequence

from elbowroom import system
from elbowroom.authorship import commit_copies
from elbowroom.authorship.credits import UNKNOWN, Credit
from elbowroom.checkpoints import last_seen, unreachable
from elbowroom.git import refs
from elbowroom.git.repository import Worktree
from elbowroom.guard import at_risk
from elbowroom.guard.refusals import Risk
from elbowroom.guard.shell.git_commands import GitStep, Step
from elbowroom.guard.shell.script import Script
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import peers
from elbowroom.repo.room import Room
from elbowroom.text import count, listing, one_line

_LEAVE_IT = "Leave it until that work has been merged or pushed."
_GIT_STORES = ("objects", "refs")


def risks(call: ToolCall, script: Script) -> Iterator[Risk]:
    repository = call.room.repository
    if repository is None:
        return
    removed = script.removed_folders()
    going = {w: name for w in call.room.worktrees() if (name := _remover(removed, w.root))}
    for worktree, name in going.items():
        yield from _at_work(call, name, worktree)
    stores = (_remover(removed, f"{repository.common_dir}/{each}") for each in _GIT_STORES)
    if name := next(filter(None, stores), None):
        yield from _whole_repository(call, name, list(going))
    else:
        yield from _last_refs(call, script.steps, going)


def _remover(removed: Mapping[str, str], folder: str) -> str | None:
    """The command that would remove this folder."""
    covering = (place for place in removed if system.relative_to(place, folder) is not None)
    return next(map(removed.get, covering), None)


def _at_work(call: ToolCall, name: str, worktree: Worktree) -> Iterator[Risk]:
    for peer in peers.live(call.room.space):
        if peer.worktree == worktree.root and peer.active and not call.peer.is_with(peer):
            place = one_line(worktree.root, 400)
            line = f"`{name}` would remove {place}, where {peer.name} is at work."
            yield Risk(line, "Leave it until that work is done.", peer.id)


def _whole_repository(call: ToolCall, name: str, going: Sequence[Worktree]) -> Iterator[Risk]:
    """The risks of removing the repository. Its checkpoints go too, so nothing has a copy."""
    room, history = call.room, call.room.space.history
    commits = [*refs.unpushed(room.here.root), *(stash.id for stash in room.git.stashes())]
    makers = commit_copies.authors(room, commits)
    held = [
        (Credit(author), "unpushed commits")
        for commit in commits
        for author in makers.get(commit, [None])
    ]
    for worktree in going:
        for seen in last_seen.dirty(history, worktree.root).values():
            held += [(credit, "uncommitted work") for credit in at_risk.foreign(call, seen)]
    is_own = _has_made(call)
    for credit, what in dict.fromkeys((Credit(credit.author), what) for credit, what in held):
        if not (credit.is_own(call.author) or (is_own and credit.author is None)):
            place = one_line(room.here.root, 400)
            line = f"`{name}` would remove the repository at {place}, with {what} {credit.label}."
            yield Risk(line, _LEAVE_IT, at_risk.victim(credit), is_final=True)


def _has_made(call: ToolCall) -> bool:
    """Whether the caller's own command made this repository, inside another."""
    root = call.room.here.root
    outer = Room(os.path.dirname(root), read_only=True)
    path = f"{system.relative_to(outer.here.root, root)}/"
    seen = last_seen.of(outer.space.history, outer.here.root, [path]).get(path)
    maker = (seen.credits if seen else [UNKNOWN])[-1:]
    them = [peers.get(outer.space, each.author.id) for each in maker if each.author]
    outer.space.close()
    return any(peer and peer.session == call.peer.session for peer in them)


def _last_refs(
    call: ToolCall, steps: Sequence[GitStep], going: Mapping[Worktree, str]
) -> Iterator[Risk]:
    room = call.room
    here = [step for step in steps if step.step in (Step.DROP_REF, Step.ADD_REF)]
    here = [step for step in here if call.locate(step.folder)]
    dropped = {step.argument: step.name for step in here if step.step is Step.DROP_REF}
    if not (dropped or going) or room.repository is None:
        return
    tips = {ref: (room.repository.resolve(ref), name) for ref, name in dropped.items()}
    heads = {worktree: room.head(worktree) for worktree in room.worktrees()}
    for worktree, name in going.items():
        if heads[worktree].branch is None:
            tips[f"the detached HEAD of {worktree.root}"] = (heads[worktree].tip, name)
    staying = [head.tip for w, head in heads.items() if w not in going and not head.branch]
    staying += [step.argument for step in here if step.step is Step.ADD_REF]
    for ref, (tip, name) in tips.items():
        lost = unreachable.without(room, tip, dropped, list(filter(None, staying))) if tip else {}
        others = [[c for c in credits if not c.is_own(call.author)] for credits in lost.values()]
        foreign, commits = [c for credits in others for c in credits], sum(map(bool, others))
        for victim in dict.fromkeys(map(at_risk.victim, foreign)):
            whose = listing(list(dict.fromkeys(each.label for each in foreign)), 3)
            line = (
                f"`{name}` would remove {one_line(refs.short(ref), 400)}, the last ref to "
                f"{count(commits, 'unmerged commit')} {whose} ({(tip or '')[:8]})."
            )
            yield Risk(line, _LEAVE_IT, victim, is_final=True)
