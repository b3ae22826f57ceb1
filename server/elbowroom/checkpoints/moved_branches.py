"""Tells of others' commits that left a branch during an agent's command, whatever moved it."""

from collections.abc import Mapping, Sequence

from elbowroom.authorship import commit_authors, commit_copies
from elbowroom.authorship.credits import Credit
from elbowroom.checkpoints import announcing
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.differences import sole
from elbowroom.checkpoints.removals import is_active
from elbowroom.git import history as git_history
from elbowroom.git import refs
from elbowroom.news import items
from elbowroom.news.items import Item
from elbowroom.news.told import Told
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.text import count, listing, one_line

_TOPIC = "moved"
_MOVING_NO_BRANCH = {"add", "stage", "rm", "mv", "restore", "clean", "apply", "stash", "tag"}

_Commits = Mapping[str, Sequence[Credit]]


def note(room: Room, branch: str, old: str, new: str, open_calls: Sequence[OpenCall]) -> None:
    """If none of these calls can have moved it, a person did, and meant to."""
    history = room.space.history
    moving = [call for call in open_calls if not _MOVING_NO_BRANCH.issuperset(call.git_verbs)]
    suspects = moving or [call for call in open_calls if call.runs_unknown]
    tip = commit_authors.known(history, [new]).get(new)
    if not suspects or (tip and tip.sample.parent == old):  # a plain commit costs no git
        return
    if not (left := refs.left_behind(room.here.root, branch, old)):
        return
    makers, copied = commit_copies.authors(room, left), _copied(room, left, old, new)
    call = sole(suspects)
    foreign = {
        commit: credits
        for commit in left
        if commit in makers or commit not in copied  # a copy of an old commit concerns nobody
        for credits in [list(map(Credit, makers.get(commit, [None])))]
        if not _is_own(credits, call, any_part=commit in copied)
    }
    is_sure = bool(call and moving and not (call.runs_unknown or call.may_be_idle))
    cause = announcing.cause_of(call, is_sure)

    def post(peer_id: str, commits: _Commits, whose: str | None) -> None:
        text = _words(cause, branch, old, commits, copied, whose)
        items.post(history, peer_id, Item(f"{_TOPIC} {branch!a} {old} {new}", text=text))

    if call and foreign:
        post(call.author.id, foreign, None)
    for author in dict.fromkeys(c.author for cs in foreign.values() for c in cs if c.author):
        own = {commit: cs for commit, cs in foreign.items() if Credit(author) in cs}
        post(author.id, own, "of yours")
        if author.parent_id and not is_active(room, author):  # it hears nothing more
            post(author.parent_id, own, None)


def news_for(history: Space, peer_id: str, told: Told) -> list[str]:
    waiting = items.waiting(history, peer_id, _TOPIC)
    told.remove(history, peer_id, [item.key for item in waiting])
    return [item.text for item in waiting]


def _is_own(credits: Sequence[Credit], call: OpenCall | None, *, any_part: bool) -> bool:
    """Each author of a commit may rewrite it, but none may drop the others' part."""
    own = [credit.is_own(call.author if call else None) for credit in credits]
    return any(own) if any_part else all(own)


def _copied(room: Room, left: Sequence[str], old: str, new: str) -> set[str]:
    """Those whose work the branch still has, in other commits."""
    root, history = room.here.root, room.space.history
    if not (arrived := git_history.commits_not_in(root, new, old)):
        return set()
    commit_copies.authors(room, arrived)  # examines those that no checkpoint saw made
    held = {one for c in commit_authors.known(history, arrived).values() for one in c.originals}
    known = {c.id: c.originals for c in commit_authors.known(history, left).values() if c.originals}
    written = git_history.authorship(root, [*left, *arrived])
    signs = {written[commit] for commit in arrived}
    return {c for c in left if (held.issuperset(known[c]) if c in known else written[c] in signs)}


def _words(
    cause: str, branch: str, old: str, commits: _Commits, copied: set[str], whose: str | None
) -> str:
    def named(some: Sequence[str]) -> str:
        labels = dict.fromkeys(credit.label for commit in some for credit in commits[commit])
        ids = listing([commit[:8] for commit in some], 4)
        return f"{count(len(some), 'commit')} {whose or listing(list(labels), 3)} ({ids})"

    oldest_first = list(reversed(list(commits)))
    dropped = [commit for commit in oldest_first if commit not in copied]
    rewritten = [commit for commit in oldest_first if commit in copied]
    deeds = [f"dropped {named(dropped)}"] if dropped else []
    deeds += [f"rewrote {named(rewritten)}"] if rewritten else []
    remedy = " If that was not meant, `git cherry-pick` brings a commit back." if dropped else ""
    place = f"On the branch {one_line(branch, 120)}, which was at {old[:8]}"
    return f"{place}, {cause} {' and '.join(deeds)}.{remedy}"
