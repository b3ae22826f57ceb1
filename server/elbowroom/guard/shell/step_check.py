"""Git commands that take another's stash, rewrite their commit, or change the branch under them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from elbowroom.authorship import commit_authors, commit_copies
from elbowroom.authorship.credits import Author, Credit
from elbowroom.checkpoints import losses
from elbowroom.git import history as git_history
from elbowroom.git import moving
from elbowroom.git.repository import Worktree
from elbowroom.guard.refusals import Risk
from elbowroom.guard.shell.git_commands import GitStep, Step
from elbowroom.guard.shell.words import UNKNOWN
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import notes, peers
from elbowroom.text import listing, one_line

_STASH_NUMBER = re.compile(r"(?:(?:refs/)?stash@\{)?(\d{1,6})\}?")
_FROM_HEAD = re.compile(r"(?:HEAD|@)((?:~\d{0,6}|\^1?){0,50})")
_NEW_COMMIT = "Add a new commit on top, or use `git revert`."
_OWN_WORKTREE = "Take a worktree of your own: `git worktree add ../NAME -b BRANCH`."


@dataclass
class _Head:
    """Where the line's earlier steps have left a worktree."""

    name: str = "HEAD"
    new_commits: int = 0


def risks(call: ToolCall, steps: Sequence[GitStep]) -> Iterator[Risk]:
    """The risks of a line's git steps. What it has itself just stashed or committed is its own."""
    stashes: list[str | None] | None = None
    heads: dict[Worktree, _Head] = {}
    for step in steps:
        if (place := call.locate(step.folder)) is None or place[0].git_dir is None:
            continue
        worktree = place[0]
        head = heads.setdefault(worktree, _Head())
        if step.step is Step.SWITCH:
            yield from _under_others(call, step, worktree)
            heads[worktree] = _Head(step.argument)
        elif step.step is Step.COMMIT:
            head.new_commits += 1
        elif step.step in (Step.AMEND, Step.RESET, Step.REBASE, Step.REPLAY, Step.REWRITE):
            yield from _rewritten(call, step, worktree, head)
        elif step.step is Step.UNDO_LANDING:
            yield from _unlanded(call, step)
        elif step.step not in (Step.DROP_REF, Step.ADD_REF):
            stashes = [each.id for each in call.room.git.stashes()] if stashes is None else stashes
            yield from _taken(call, step, stashes, worktree)


def _risk(step: GitStep, harm: str, author: Author | None, advice: str) -> Risk:
    return Risk(f"`{step.name}` would {harm}.", advice, author.id if author else "unknown")


def _under_others(call: ToolCall, step: GitStep, worktree: Worktree) -> Iterator[Risk]:
    for peer in peers.live(call.room.space):
        is_in_turn = peer.kind == peers.AGENT and peer.active
        if peer.worktree == worktree.root and is_in_turn and not call.peer.is_with(peer):
            harm = f"change the branch under {peer.name}, who is at work in this checkout"
            yield Risk(f"`{step.name}` would {harm}.", _OWN_WORKTREE, peer.id)


def _taken(
    call: ToolCall, step: GitStep, stashes: list[str | None], worktree: Worktree
) -> Iterator[Risk]:
    """The risks of a stash step. Changes `stashes` as it would; None is one that the line makes."""
    if step.step is Step.PUSH_STASH:
        codes = call.room.git.status_codes(worktree).values()
        # With nothing to stash git makes none, and a pop then takes somebody else's.
        if step.follows_writes or any(step.argument or code != "??" for code in codes):
            stashes.insert(0, None)
        return
    if found := _STASH_NUMBER.fullmatch(step.argument):
        numbers = [int(found[1])]
    else:
        named = [n for n, each in enumerate(stashes) if each and each.startswith(step.argument)]
        numbers = [0] if step.argument == UNKNOWN else named
    chosen = {n: stash for n in numbers if n < len(stashes) and (stash := stashes[n])}
    makers = commit_authors.of(call.room.space.history, list(filter(None, stashes)))
    held = losses.stashed(call.room.space.history) if chosen else []
    own = [
        n for n, each in enumerate(stashes) if Credit(makers.get(each or "")).is_own(call.author)
    ]
    advice = (
        f"Yours is stash@{{{own[0]}}}. Name it, as in `git stash pop stash@{{{own[0]}}}`."
        if own
        else "No stash is yours. Leave it to its author; `git stash show -p` shows what it holds."
    )
    verb = "drop" if step.step is Step.DROP_STASH else "take"
    for number, stash in chosen.items():
        maker, name = Credit(makers.get(stash)), f"stash@{{{number}}} ({stash[:8]})"
        inside = [credit for loss in held if loss.stash == stash for credit in loss.authors]
        if not maker.is_own(call.author):
            # It may well take back its own work, which another has stashed.
            if verb == "drop" or not inside or not all(c.is_own(call.author) for c in inside):
                yield _risk(step, f"{verb} {name}, a stash {maker.label}", maker.author, advice)
        elif verb == "drop":
            for credit in (each for each in inside if not each.is_own(call.author)):
                harm = f"drop {name}, which holds uncommitted work {credit.label}"
                yield _risk(step, harm, credit.author, "Bring it back with `git stash pop`.")
    for number in sorted(numbers, reverse=True) if step.step is not Step.TAKE_STASH else ():
        del stashes[number : number + 1]


def _unlanded(call: ToolCall, step: GitStep) -> Iterator[Risk]:
    """The risks of taking back another's landing, or one's own of others' commits."""
    room, repository = call.room, call.room.repository
    last = moving.Mover(repository.common_dir).last() if repository else None
    if not (repository and last) or last.is_undo or repository.resolve(last.ref) != last.new:
        return  # it will refuse by itself
    names = one_line(f"{listing(list(last.branches))} off {last.name}", 400)
    if last.by not in (peer.name for peer in peers.live(room.space) if call.peer.is_with(peer)):
        lander = "your user" if last.by == notes.PERSON else one_line(last.by)
        harm = f"`{step.name}` would take {names}, which {lander} landed."
        yield Risk(harm, _NEW_COMMIT, f"landing {last.id}")
        return
    commits = git_history.commits_not_in(room.here.root, last.new, last.old)
    makers = (one for each in commit_copies.authors(room, commits).values() for one in each)
    for maker in map(Credit, dict.fromkeys(makers)):
        if not maker.is_own(call.author):
            yield _risk(
                step, f"take {names}, with commits {maker.label}", maker.author, _NEW_COMMIT
            )


def _leaving(step: GitStep, root: str, head: _Head) -> list[str]:
    """The commits that the branch would no longer have, the newest first."""
    name = "HEAD~" if step.step is Step.AMEND else step.argument
    if UNKNOWN in name + head.name:
        return []
    # A branch that the line has just created is taken to start where HEAD is.
    if not (tip := git_history.commit_of(root, head.name) or git_history.commit_of(root, "HEAD")):
        return []
    if relative := _FROM_HEAD.fullmatch(name):
        back = sum(int(n or 1) for n in re.findall(r"[~^](\d*)", relative[1])) - head.new_commits
        if back < (0 if step.step is Step.REWRITE else 1) or step.step is Step.AMEND:
            return [tip] if back > 0 else []
        name = f"{tip}~{back}"
    other = git_history.commit_of(root, name) if name else None
    if name and other is None:
        return []
    if step.step is Step.REWRITE and other:
        commits = git_history.commits_not_in(root, tip, git_history.commit_of(root, f"{other}^"))
        return commits if other in commits else [other]
    if step.step is Step.REBASE and other and not git_history.commits_not_in(root, other, tip):
        return []
    return git_history.commits_not_in(root, tip, other)


def _rewritten(call: ToolCall, step: GitStep, worktree: Worktree, head: _Head) -> Iterator[Risk]:
    commits = _leaving(step, worktree.root, head)
    makers = commit_copies.authors(call.room, commits)
    unknown = [commit for commit in commits if commit not in makers]
    # Of commits from before any checkpoint, a rebase keeps every one, and so may another branch.
    if step.step is Step.RESET and unknown:
        branch = call.room.head(worktree).branch if head.name == "HEAD" else head.name
        only_here = git_history.commits_only_here(worktree.root, commits[0], branch)
        unknown = sorted({*unknown} & {*only_here})
    if step.step in (Step.AMEND, Step.RESET, Step.REWRITE):
        makers |= {commit: [None] for commit in unknown}
    for commit in commits:
        every = [Credit(author) for author in makers.get(commit, ())]
        others = [maker for maker in every if not maker.is_own(call.author)]
        if step.step is Step.AMEND and len(others) < len(every):
            continue  # it is the caller's too, and keeps the others' work
        for maker in others:
            harm = f"rewrite {one_line(commit[:8])}, a commit {maker.label}"
            yield _risk(step, harm, maker.author, _NEW_COMMIT)
