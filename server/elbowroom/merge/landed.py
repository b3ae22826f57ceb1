"""Whether all the work of a commit is in another branch, though the commit itself is not."""

from elbowroom.merge import copies, squashes
from elbowroom.repo.git_cache import GitCache


def as_a_copy(git: GitCache, tip: str, into: str) -> bool:
    """Squashed, rebased or cherry-picked, and not reverted since. In doubt, it has not."""
    return _has_same_changes(git, tip, into) or squashes.has_landed(git.root, tip, into)


def _has_same_changes(git: GitCache, tip: str, into: str) -> bool:
    bases = git.merge_bases(tip, into)
    paths = list(git.changed_paths(bases[0], tip)) if bases else []
    if not paths:
        return False
    if git.changed_paths(tip, into).keys().isdisjoint(paths):
        return True
    copied = copies.absorbed(git, tip, into)
    if not copied or copied.commit != tip or copied.undone:
        return False
    before, own, theirs = (set(git.executables(each, paths)) for each in (bases[0], tip, into))
    return (before ^ own).isdisjoint(own ^ theirs)
