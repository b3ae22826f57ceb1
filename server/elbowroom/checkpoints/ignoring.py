"""A file that becomes ignored loses its copies."""

import os
from collections.abc import Mapping

from elbowroom.checkpoints import landmarks, last_seen, pruning, versions
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.git.repository import Worktree
from elbowroom.repo.config_stamps import rule_files
from elbowroom.repo.room import Room


def forget_ignored(
    room: Room, worktree: Worktree, status: Mapping[str, str], known: Mapping[str, Seen]
) -> set[str]:
    """Returns the files that were forgotten. Git is asked only when there is a sign of any."""
    history, root = room.space.history, worktree.root
    suspects = {
        path
        for path, seen in known.items()
        if (seen.base is None and path not in status) or status.get(path) == "D "
        if os.path.lexists(worktree.file(path))
    }
    # The rules may also have come to cover a file that is gone, and has left copies.
    copied = versions.paths_in(history, root)
    folders = {path.rpartition("/")[0] for path in copied}
    files = {file for folder in folders for file in rule_files(folder, [".gitignore"])}
    rules = room.git.ignore_rules_stamp(worktree, list(files))
    if rules != landmarks.of(history, root, landmarks.IGNORE_RULES):
        suspects.update(copied)
    ignored = room.git.ignored(worktree, list(suspects))
    landmarks.put(history, root, landmarks.IGNORE_RULES, rules)
    if ignored:
        last_seen.forget(history, root, ignored)
        pruning.forget(history, root, ignored)
    return ignored
