"""Writes commits as the user, without moving a ref, and reads what their messages need."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from elbowroom.errors import GitError
from elbowroom.git import run
from elbowroom.git.run import fields, git
from elbowroom.text import masked_line

_SAID_CHARS = 400


class Written(NamedTuple):
    name: str
    email: str
    date: str
    message: str


def as_user(
    root: str, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> bytes:
    """With no time limit, as a signature may wait for a passphrase and a filter for a download."""
    variables = {name: value for name, value in os.environ.items() if name not in run.INHERITED}
    variables |= env or {}
    command, pipe = [run.program(), "-c", "core.fsmonitor=false", *arguments], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=root, env=variables, stdin=pipe, stdout=pipe, stderr=pipe
    ) as process:
        try:
            output, complaint = process.communicate(stdin)
        except BaseException:
            process.terminate()  # unlike a kill, this lets git remove its locks
            raise
    if process.returncode:
        said = masked_line(complaint.decode(errors="replace"), _SAID_CHARS)
        raise GitError(f"git failed in {root}: {said or f'exit {process.returncode}'}")
    return output


def setting(root: str, key: str, *options: str) -> str:
    """Empty where it is not set."""
    return "".join(fields(git(root, "config", "-z", *options, "--get", key, accept=(0, 1))))


class Committer:
    def __init__(self, root: str) -> None:
        """Fails if git does not know who the user is."""
        self._root = root
        self._signing = ["-S"] * (setting(root, "commit.gpgSign", "--type=bool") == "true")
        self.may_fast_forward = setting(root, "merge.ff", "--type=bool-or-str") != "false"
        try:
            for role in ("AUTHOR", "COMMITTER"):
                as_user(root, "var", f"GIT_{role}_IDENT")
        except GitError:
            raise GitError("git does not know who you are; set user.name and user.email") from None

    def receive(self, pack: bytes) -> None:
        as_user(self._root, "unpack-objects", "-q", stdin=pack)

    def commit(
        self, tree: str, parents: Sequence[str], message: str, author: Written | None = None
    ) -> str:
        command = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", *self._signing, tree]
        command += [f"-p{each}" for each in parents]
        names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
        env = dict(zip(names, author, strict=False)) if author else {}
        text = message.encode(errors="replace")
        return as_user(self._root, *command, stdin=text, env=env).decode().strip()


def _span(wanted: Sequence[str], without: Sequence[str]) -> bytes:
    return "".join([*(f"{e}\n" for e in wanted), *(f"^{e}\n" for e in without)]).encode()


def _log(root: str, span: bytes, shape: str, *options: str) -> list[str]:
    command = ("log", "-z", "--no-show-signature", "--encoding=UTF-8", f"--format={shape}")
    output = git(root, *command, *options, "--stdin", "--", stdin=span)
    return output.decode(errors="replace").split("\0")[:-1]


def written(root: str, tip: str, without: Sequence[str]) -> list[Written]:
    """The commits that are not merges, the oldest first."""
    options = ("--reverse", "--no-merges", "--date=raw")
    rows = _log(root, _span([tip], without), "%an%n%ae%n%ad%n%B", *options)
    return [Written(*row.split("\n", 3)) for row in rows]


def messages_with(
    root: str, phrases: Sequence[str], tips: Sequence[str], floor: Sequence[str]
) -> list[tuple[str, str]]:
    """The ids and messages of the tips' commits since the floor, the newest first."""
    options = ("--topo-order", "--fixed-strings", *(f"--grep={each}" for each in phrases))
    rows = (row.partition(" ") for row in _log(root, _span(tips, floor), "%H %B", *options))
    return [(commit, message) for commit, _, message in rows]


def lacking(root: str, into: str, tips: Sequence[str], more: Sequence[str] = ()) -> list[str]:
    """The commits of the tips that neither `into` has, nor any of `more` that still exists."""
    span = _span(tips, [into, *more])
    return git(root, "rev-list", "--ignore-missing", "--stdin", stdin=span).decode().split()
