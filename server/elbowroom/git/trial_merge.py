"""Lets git merge small copies of some trees, in a private repository.

That repository borrows no object, since git would touch the files that it borrows. Each name in a
path becomes a number, so that no name means anything to git or to the file system, and git's
messages can be read.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from elbowroom.errors import GitError
from elbowroom.git import private_folder
from elbowroom.git.run import git

_CONFIG = """\
[user]
name = Elbowroom
email = elbowroom@example.com
[core]
symlinks = false
fileMode = false
logAllRefUpdates = false
fsync = none
[merge]
renameLimit = 100000
"""
PLAIN, EXECUTABLE, LINK = "100644", "100755", "120000"
_CONFLICT = re.compile(r"(?m)^CONFLICT \(([^)]+)\):?(.*)")
_PATH = re.compile(r"\bn\d{7}(?:/n\d{7})*")


class TrialFile(NamedTuple):
    data: bytes
    mode: str


class TrialCommit(NamedTuple):
    parents: Sequence[int]  # positions of earlier commits in the list
    files: Mapping[str, TrialFile]


class Conflict(NamedTuple):
    kind: str  # git's own word, such as "rename/delete"
    paths: tuple[str, ...]


def conflicts(commits: Sequence[TrialCommit], settings: Mapping[str, str]) -> list[Conflict]:
    """Those of merging the last commit into the one before it."""
    names = sorted({name for each in commits for path in each.files for name in path.split("/")})
    numbers = {name: f"n{number:07}" for number, name in enumerate(names)}
    options = [word for key, value in settings.items() for word in ("-c", f"{key}={value}")]
    with private_folder.repository(_CONFIG) as folder:
        env = private_folder.environment(folder) | {"LC_ALL": "C", "GIT_MERGE_VERBOSITY": "2"}
        git(folder, "fast-import", "--quiet", stdin=b"".join(_stream(commits, numbers)), env=env)
        git(folder, "read-tree", "-u", "--reset", "main", env=env)
        merge = ("merge", "--no-commit", "--no-ff", "--no-stat", "theirs")
        said = git(folder, *options, *merge, accept=(0, 1), env=env).decode(errors="replace")

    def original(path: str) -> str:
        return "/".join(names[int(number[1:])] for number in path.split("/"))

    if "Automatic merge failed" in said and not _CONFLICT.search(said):
        raise GitError("git's merge failed, and named no conflict")
    return [
        Conflict(kind, tuple(dict.fromkeys(map(original, _PATH.findall(message)))))
        for kind, message in _CONFLICT.findall(said)
    ]


def _stream(commits: Sequence[TrialCommit], numbers: Mapping[str, str]) -> Iterator[bytes]:
    """In the format of `git fast-import`. Git orders merge bases by date, so dates rise."""
    marks: dict[bytes, int] = {}
    for data in (file.data for commit in commits for file in commit.files.values()):
        if data not in marks:
            marks[data] = len(commits) + len(marks) + 1
            yield b"blob\nmark :%d\ndata %d\n%s\n" % (marks[data], len(data), data)
    branches = {len(commits) - 1: "main", len(commits): "theirs"}
    for mark, commit in enumerate(commits, 1):
        lines = [
            f"commit refs/heads/{branches.get(mark, mark)}",
            f"mark :{mark}",
            f"committer Elbowroom <elbowroom@example.com> {1_000_000_000 + mark} +0000",
            "data 0",
            *(f"merge :{parent + 1}" for parent in commit.parents),
        ]
        for path, file in commit.files.items():
            numbered = "/".join(numbers[name] for name in path.split("/"))
            lines.append(f"M {file.mode} :{marks[file.data]} {numbered}")
        yield "\n".join([*lines, "\n"]).encode()
