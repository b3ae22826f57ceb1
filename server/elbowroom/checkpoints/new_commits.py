"""Records whose each commit is that a worktree has made since its last checkpoint."""

from collections.abc import Sequence

from elbowroom.authorship import commit_authors, commit_copies, fingerprints, lines, record, turns
from elbowroom.authorship.commit_authors import KnownCommit
from elbowroom.authorship.credits import Author
from elbowroom.authorship.fingerprints import Fingerprint, Marks
from elbowroom.checkpoints import contents, landmarks
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.errors import GitError
from elbowroom.git import history as git_history
from elbowroom.git import patches
from elbowroom.git.history import HeadMove
from elbowroom.git.patches import Patch
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room

_FILES_TRACED = 200  # of a commit

_Written = dict[tuple[Author, str], dict[str, set[bytes]]]
"""By an author and the id of its turn, the lines of each file."""


def note(room: Room, worktree: Worktree, tip: str | None, call: OpenCall | None) -> None:
    """The log of HEAD tells a commit that was made here from one that was fetched or visited."""
    history, log = room.space.history, room.git.head_log(worktree) if tip else []
    newest, last = str(log[:1]), landmarks.of(history, worktree.root, landmarks.HEAD_MOVE)
    if last == newest:
        return
    landmarks.put(history, worktree.root, landmarks.HEAD_MOVE, newest)
    if last is None:
        return
    since = next((at for at, move in enumerate(log) if str([move]) == last), len(log))
    made = [at for at in reversed(range(since)) if git_history.makes_a_commit(log[at])]
    try:
        _note_all(room, worktree, [log[at : at + 2] for at in made], call)
    except GitError:  # their lines are read when somebody asks
        own = [log[at].commit for at in made if not git_history.makes_a_copy(log[at])]
        commit_authors.add(history, own, call.author if call else None)


def _note_all(
    room: Room, worktree: Worktree, moves: Sequence[Sequence[HeadMove]], call: OpenCall | None
) -> None:
    """Each move comes with the one before it."""
    if not moves:
        return
    history = room.space.history
    amended = [each[-1].commit for each in moves if git_history.amends(each[0])]
    ids = [*amended, *(each[0].commit for each in moves)]
    read = {patch.commit: patch for patch in patches.of(worktree.root, ids)}
    new = read.keys() - amended
    commit_copies.examine_pending(room, history, skipped=new)
    # `elbowroom commit` records who ran it.
    told = commit_authors.known(history, new).values()
    runners = {each.id: each.author for each in told if each.is_original}
    for move, *before in moves:
        if (patch := read.get(move.commit)) is None:
            continue
        marks = Marks.of(patch)
        is_copy = git_history.makes_a_copy(move)
        # After a conflict, a step of a rebase may be committed by hand.
        may_be_one = move.message.startswith("commit:") and any(map(git_history.is_a_step, before))
        held = (
            commit_copies.same_identity(room, history, patch, marks)
            if is_copy or may_be_one
            else []
        )
        if is_copy or held:
            held = commit_copies.with_lines(room, history, patch, marks, held)
            commit_authors.save(history, commit_copies.holding(patch, marks, held))
            continue
        runner = runners.get(move.commit, call.author if call else None)
        old = read.get(before[0].commit) if before and git_history.amends(move) else None
        written = _written(room, worktree, patch, call)
        typed = _typed(room, worktree, patch, runner, written, call) if runner else set()
        commit = _made_by(room, runner, patch, marks, old, typed)
        commit_authors.save(history, commit)


def _made_by(
    room: Room,
    runner: Author | None,
    patch: Patch,
    marks: Marks,
    old: Patch | None,
    typed: set[int],
) -> KnownCommit:
    """The record of a commit that may amend the `old` one, or squash others."""
    history = room.space.history
    known = commit_authors.known(history, [old.commit] if old else [])
    amended = [each for each in known.values() if each.originals]
    new = marks
    if old and amended:
        before = Marks.of(old)
        new = marks._replace(
            added=marks.added - before.added, removed=marks.removed - before.removed
        )
    held = commit_copies.with_lines(room, history, patch, new, [], typed, runner)
    held = [each for each in held if not any(each.id in one.originals for one in amended)]
    copied = sum(each.sample.lines_added for each in held)
    commit = commit_copies.holding(patch, marks, [*amended, *held])
    is_all_own = not held and (new.added or new.removed or not amended)
    if not (is_all_own or len(new.added) > copied):
        return commit
    fingerprint = Fingerprint.of(patch, marks)._replace(work=Fingerprint.of(patch, new).work)
    return KnownCommit(patch.commit, runner, [*commit.originals, patch.commit], fingerprint)


def _typed(
    room: Room,
    worktree: Worktree,
    patch: Patch,
    runner: Author,
    by: _Written,
    call: OpenCall | None,
) -> set[int]:
    """The marks of what the runner did itself, as opposed to what git brought for a squash."""
    own = (files for (author, _), files in by.items() if runner.is_with(author))
    typed = {mark for files in own for mark in fingerprints.of_lines(files)}
    writers = record.writers(room.space.history, worktree.root, list(patch.added))
    paths = {path for path, peer_id in writers if peer_id == runner.id}
    paths |= patch.added.keys() & (call.named if call else ())
    typed |= fingerprints.of_lines({path: patch.removed[path] for path in paths}, b"-")
    return typed | fingerprints.of_lines({p: patch.added[p] for p in paths & patch.without_lines})


def _written(room: Room, worktree: Worktree, patch: Patch, call: OpenCall | None) -> _Written:
    """The commit's added lines, each with the last turn that wrote it in this worktree."""
    history, found = room.space.history, _Written()
    turn = turns.latest(history, call.author.id) if call else None
    for path in list(patch.added)[:_FILES_TRACED]:
        left = set(patch.added[path])
        for change in reversed(record.of_file(history, worktree.root, path)):
            if not left or change.how == record.BROUGHT or change.is_clean:
                continue
            new = left & _lines_in(room, change.after)
            new -= _lines_in(room, change.before)
            left -= new
            if new and change.turn and change.credit.author and change.credit.is_work:
                key = change.credit.author, change.turn
                found.setdefault(key, {}).setdefault(path, set()).update(new)
        if left and call and turn and path in call.named:  # one command wrote and committed them
            found.setdefault((call.author, turn.id), {}).setdefault(path, set()).update(left)
    return found


def _lines_in(room: Room, content: str | None) -> set[bytes]:
    """Empty for a version that only git has, as a commit adds none of its lines."""
    return {line.rstrip() for line in lines.of(contents.read(room.space.history, content))}
