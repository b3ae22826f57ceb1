"""Whose work is my side of a conflict or break, in a checkout that several may share."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from elbowroom.authorship import commit_authors, ledgers, lines
from elbowroom.authorship.credits import Author, Credit
from elbowroom.checkpoints import last_seen
from elbowroom.collisions.model import Collision
from elbowroom.errors import ElbowroomError
from elbowroom.git import history as git_history
from elbowroom.git.repository import Worktree
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import peers
from elbowroom.repo import default_branch
from elbowroom.repo.files import saved_text

_COMMITS_READ = 30


def callers_own(call: ToolCall, worktree: Worktree, found: Sequence[Collision]) -> list[Collision]:
    """An agent answers for its subagents. Alone in a worktree, it answers for unowned work too."""
    live = peers.live(call.room.space) if found else []
    others = [peer for peer in live if call.peer.id not in (peer.id, peer.parent_id)]
    other_ids = {peer.id for peer in others}
    is_alone = not any(peer.session and peer.worktree == worktree.root for peer in others)

    def is_own(collision: Collision) -> bool:
        authors = _writers(call, worktree, collision)
        if not (authors or is_alone):
            authors = _committers(call, worktree, collision)
        family = {each for author in authors for each in (author.id, author.parent_id)}
        return call.peer.id in family or (is_alone and not family & other_ids)

    return list(filter(is_own, found))


def _writers(call: ToolCall, worktree: Worktree, collision: Collision) -> list[Author]:
    """The certain authors of its lines, or else the probable ones."""
    space, place = call.room.space, (worktree.root, collision.path or "")
    if credits := ledgers.of(space.history, *place).who_wrote(*_my_lines(worktree, collision)):
        return _authors([each for each in credits if each.is_certain] or credits)
    # What was deleted or moved has no lines to ask about.
    paths = {place[1], collision.overlap.origin} if collision.overlap else {place[1]}
    files = last_seen.of(space.history, worktree.root, paths).values()
    return _authors(credit for seen in files if seen.is_dirty for credit in seen.credits)


def _my_lines(worktree: Worktree, collision: Collision) -> tuple[list[bytes], list[bytes]]:
    """My lines that collide, and those that they have replaced."""
    if overlap := collision.overlap:
        hunks = [hunk for clash in overlap.clashes for hunk in clash.mine] or overlap.my_hunks
        old, new = (lines.split(each and each.data) for each in (overlap.base, overlap.mine))
        return lines.added_and_removed(old, new, hunks)
    with suppress(ElbowroomError):
        text = lines.split(saved_text(worktree, collision.path or ""))
        return [line for first, last in collision.ranges for line in text[first - 1 : last]], []
    return [], []


def _authors(credits: Iterable[Credit]) -> list[Author]:
    return [credit.author for credit in credits if credit.author]


def _committers(call: ToolCall, worktree: Worktree, collision: Collision) -> list[Author]:
    """Those who committed a change to the file that the other side lacks."""
    room, tip = call.room, call.room.head(worktree).tip
    rival = room.worktree_at(collision.rival)
    mainlines = (copy.tip for copy in default_branch.find(room).copies if copy.tip != tip)
    theirs = room.head(rival).tip if rival else next(mainlines, None)
    if not (tip and theirs):
        return []
    commits = git_history.commits_not_in(worktree.root, tip, theirs)[:_COMMITS_READ]
    return [
        author
        for commit, author in commit_authors.of(room.space.history, commits).items()
        if author and collision.path in room.git.changed_paths(f"{commit}^", commit)
    ]
