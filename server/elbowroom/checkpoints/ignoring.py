"""When a file becomes ignored, its copies move out of the repository."""

from collections.abc import Collection

from elbowroom.checkpoints import contents, landmarks, losses, versions
from elbowroom.git.repository import Worktree
from elbowroom.news import notices
from elbowroom.repo.config_stamps import rule_files
from elbowroom.repo.room import Room
from elbowroom.text import redaction


def move_copies(room: Room, worktree: Worktree, newly_ignored: Collection[str]) -> None:
    """A rule may also come to cover a file that is gone. Git is asked once rules have changed."""
    history, root = room.space.history, worktree.root
    copied = versions.paths_in(history, root)
    folders = {path.rpartition("/")[0] for path in copied}
    files = {file for folder in folders for file in rule_files(folder, [".gitignore"])}
    rules = room.git.ignore_rules_stamp(worktree, list(files))
    are_rules_new = rules != landmarks.of(history, root, landmarks.IGNORE_RULES)
    private = set(newly_ignored)
    if are_rules_new:
        private |= {*room.git.ignored(worktree, copied), *filter(redaction.is_secret_named, copied)}
    try:
        for table in (versions, losses) if private else ():
            contents.make_private(history, table.contents_of(history, root, private))
    except OSError:  # they stay where they are, and the next checkpoint tries again
        notices.give(history, notices.DISK_FULL)
        rules = ""
    if are_rules_new or not rules:
        landmarks.put(history, root, landmarks.IGNORE_RULES, rules)
