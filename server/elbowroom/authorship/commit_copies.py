"""Follows work from a commit into its copies: amended, rebased, cherry-picked or squashed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from elbowroom.authorship import commit_authors
from elbowroom.authorship.commit_authors import KnownCommit
from elbowroom.authorship.credits import Author
from elbowroom.authorship.fingerprints import BLANK, Fingerprint, Marks, holds_most
from elbowroom.errors import ElbowroomError
from elbowroom.git import patches
from elbowroom.git.patches import Patch
from elbowroom.repo.room import Room
from elbowroom.store.space import Space

_EXAMINED_AT_ONCE = 100  # commits whose patches one question reads


def authors(room: Room, commits: Sequence[str]) -> dict[str, list[Author | None]]:
    """All whose work each commit holds. One that holds none that we know is left out."""
    with _writable(room.space.history) as history:
        held = _originals_of(room, history, commits)
        made = commit_authors.known(history, {each for ids in held.values() for each in ids})
    return {
        commit: list(dict.fromkeys(made[each].author for each in originals if each in made))
        for commit, originals in held.items()
    }


def originals(room: Room, commit: str) -> list[str]:
    """The ids under which a commit's work was first committed."""
    with _writable(room.space.history) as history:
        return _originals_of(room, history, [commit]).get(commit, [])


def present(room: Room, commits: Collection[str]) -> dict[str, tuple[str, str]]:
    """For each commit that has left the branches, the id and subject of the one with its work."""
    if not (commits and room.repository and room.space.history.is_on_disk):
        return {}
    found: dict[str, tuple[str, str]] = {}
    with suppress(ElbowroomError), _writable(room.space.history) as history:
        examine_pending(room, history)
        known = commit_authors.known(history, commits).values()
        made = {each.id: each.sample.committed_at for each in known if each.sample != BLANK}
        heads = [tip for each in room.worktrees() if (tip := room.head(each).tip)]
        for tips in ([*heads, *room.git.branch_tips().values()], None):
            subjects = room.git.subjects(tips, min(made.values())) if made else {}
            made = {commit: at for commit, at in made.items() if commit not in subjects}
            held = _originals_of(room, history, list(subjects)) if made else {}
            for holder in (each for each in subjects if each in held):  # the newest first
                for commit in made.keys() & held[holder]:
                    found[commit] = holder, subjects[holder]
                    del made[commit]
    return found


@contextmanager
def _writable(history: Space) -> Iterator[Space]:
    """What is learned of one commit helps with the next, so a reader works on a copy."""
    if history.read_only:
        with history.scratch_copy() as copy:
            yield copy
    else:
        yield history


def _originals_of(room: Room, history: Space, commits: Sequence[str]) -> dict[str, list[str]]:
    """Examines the commits that no checkpoint saw made. They are given with the newest first."""
    known = commit_authors.known(history, commits)
    unknown = [commit for commit in commits if commit not in known][:_EXAMINED_AT_ONCE]
    if unknown:
        with suppress(ElbowroomError):  # they stay unknown, and are tried again
            examine_pending(room, history)
            _examine(room, history, unknown[::-1])
        known = commit_authors.known(history, commits)
    return {each.id: each.originals for each in known.values() if each.originals}


def _examine(room: Room, history: Space, commits: Sequence[str]) -> None:
    if (since := commit_authors.earliest(history)) is None:
        return
    read = {patch.commit: patch for patch in patches.of(room.here.root, commits, since)}
    for commit in commits:
        found = KnownCommit(commit, None, [])
        if patch := read.get(commit):
            marks = Marks.of(patch)
            held = same_identity(room, history, patch, marks)
            held = [each for each in held if not marks.paths.isdisjoint(each.sample.paths)]
            found = holding(patch, marks, with_lines(room, history, patch, marks, held))
        commit_authors.save(history, found)


def examine_pending(room: Room, history: Space, skipped: Collection[str] = ()) -> None:
    """Takes the fingerprints of commits of which only the author is stored."""
    unexamined = commit_authors.unexamined(history, _EXAMINED_AT_ONCE)
    if pending := [each for each in unexamined if each.id not in skipped]:
        read = {each.commit: each for each in patches.of(room.here.root, [c.id for c in pending])}
        for commit in pending:
            patch = read.get(commit.id)
            sample = Fingerprint.of(patch, Marks.of(patch)) if patch else BLANK
            commit_authors.save(history, commit._replace(sample=sample))


def holding(patch: Patch, marks: Marks, held: Sequence[KnownCommit]) -> KnownCommit:
    """The record of a commit that holds these others, and nothing of its own."""
    ids = list(dict.fromkeys(original for each in held for original in each.originals))
    if not ids:
        return KnownCommit(patch.commit, None, [])
    return KnownCommit(patch.commit, held[0].author, ids, Fingerprint.of(patch, marks))


def same_identity(room: Room, history: Space, patch: Patch, marks: Marks) -> list[KnownCommit]:
    """The commit with this one's author, date and subject, if there is one.

    Agents share the author, and may use one subject within a second. Then the lines decide.
    """
    found = [
        e for e in commit_authors.with_marks(history, [marks.identity]) if e.id != patch.commit
    ]
    every = marks.added | marks.removed

    def likeness(commit: KnownCommit) -> tuple[bool, bool, bool]:
        work, size = commit.sample.work, commit.sample.lines_added
        return holds_most(every, work), every.issuperset(work), size == len(marks.added)

    if not any(holds_most(every, each.sample.work) for each in found):  # as after a conflict
        found = _not_inherited(room, history, patch, found)
        if len({each.originals[0] for each in found}) > 1:
            return []
    return sorted(found, key=likeness)[-1:]


def with_lines(
    room: Room,
    history: Space,
    patch: Patch,
    marks: Marks,
    held: Sequence[KnownCommit],
    typed: Collection[int] = (),
    typist: Author | None = None,
) -> list[KnownCommit]:
    """Adds to `held` the originals whose lines a commit has, and its ancestors do not.

    Lines that the `typist` has `typed` are no other's, though another may have written the same.
    """
    for each in held:
        is_no_larger = len(marks.added) <= each.sample.lines_added
        if is_no_larger and marks.added.issuperset(each.sample.work):
            return list(held)  # a plain copy
    every = marks.added | marks.removed
    brought, have = every.difference(typed), {one for each in held for one in each.originals}
    found = [
        each._replace(originals=[each.id])
        for each in commit_authors.with_marks(history, every)
        if each.is_original and each.id not in {*have, patch.commit}
        if each.sample.committed_at <= patch.committed_at
        if holds_most(every if typist and each.author == typist else brought, each.sample.work)
    ]
    found = [*_overwritten(history, marks, [*held, *found]), *found]
    return [*held, *_not_inherited(room, history, patch, found)]


def _not_inherited(
    room: Room, history: Space, patch: Patch, commits: list[KnownCommit]
) -> list[KnownCommit]:
    """Leaves out the commits whose work was there before this patch."""
    if not (commits and patch.parent):
        return commits
    ancestors = room.git.subjects([patch.parent], min(e.sample.committed_at for e in commits))
    known = commit_authors.known(history, ancestors).values()
    earlier = {original for each in known for original in each.originals}
    return [each for each in commits if not earlier.issuperset(each.originals)]


def _overwritten(history: Space, marks: Marks, held: Sequence[KnownCommit]) -> list[KnownCommit]:
    """The originals in a squash whose lines a later commit in it has replaced.

    What they removed is still gone, and that later commit did not remove it.
    """
    ids, found = {each.id for each in held}, []
    removed = marks.removed.difference(*(each.sample.removed for each in held))
    for commit in held if removed else ():
        between: list[KnownCommit] = []
        while len(between) < _EXAMINED_AT_ONCE:
            older = commit_authors.known(history, [commit.sample.parent]).get(commit.sample.parent)
            if older is None or older.id in ids or not older.sample.parent:
                break
            between.append(commit := older)
            if holds_most(removed, older.sample.removed):
                found += between
                ids.update(each.id for each in between)
                break
    return found[::-1]
