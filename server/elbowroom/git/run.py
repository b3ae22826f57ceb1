"""Runs git so that it takes no lock, writes nothing, fetches nothing and starts no helper."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence

from elbowroom.client import native
from elbowroom.errors import GitError, NotDownloadedError
from elbowroom.git import deadline
from elbowroom.git.deadline import TOO_SLOW
from elbowroom.system import origin

# Git sets these for its own hooks, and they would point us at the wrong worktree.
INHERITED = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
)
_PLACES_OF_CONFIG = ("HOME", "XDG_CONFIG_HOME")
_PASSIVE_ENV = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "LC_ALL": "C",  # some of its complaints are read
    # A user's config can name files for these to write to.
    **dict.fromkeys(("GIT_TRACE2", "GIT_TRACE2_EVENT", "GIT_TRACE2_PERF"), "0"),
}
_PASSIVE_CONFIG = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
_COMMAND_LINE_CHARS = 24_000  # Windows allows 32,767
_NOT_DOWNLOADED = re.compile(rb"promisor|lazy fetch|transport '\w+' not|not a tree|read tree")
_PARTIAL_CLONE = (
    "git lacks a part of this history, and Elbowroom never fetches; "
    "in a partial clone, `git log --stat` on the other branch downloads it"
)

# `diff-tree` reads the whole index for nothing, and in a big repository that is most of its time.
NO_INDEX = {"GIT_INDEX_FILE": "elbowroom-reads-no-index"}

# On every system. Git for Windows translates this name, and some of its builds reject `nul`.
NO_FILE = "/dev/null"

NO_USER_CONFIG = {
    "GIT_CONFIG_GLOBAL": NO_FILE,
    # Git 2.31 does not know that variable.
    **dict.fromkeys(_PLACES_OF_CONFIG, NO_FILE),
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
}


def program() -> str:
    if found := native.find_program("git", origin.environment().get("PATH")):
        return found
    raise GitError("git was not found on PATH; install git 2.31 or later")


def start(
    arguments: Sequence[str], env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """With the environment of the request's origin."""
    if deadline.has_passed():
        raise GitError(TOO_SLOW)
    given = origin.environment()
    variables = {name: given[name] for name in given if name not in INHERITED}
    variables |= {**_PASSIVE_ENV, **(env or {})}
    command = [program(), *_PASSIVE_CONFIG, *arguments]
    pipe, flags = subprocess.PIPE, 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        return subprocess.Popen(
            command,
            cwd=os.sep,
            env=variables,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            creationflags=flags,
        )
    except OSError as error:
        raise GitError(f"git could not be started: {error.strerror}") from None


def git(
    directory: str,
    *arguments: str,
    stdin: bytes = b"",
    accept: Sequence[int] = (0,),
    env: Mapping[str, str] | None = None,
) -> bytes:
    process = start(["-C", directory, *arguments], env)
    try:
        output, complaint = process.communicate(stdin, deadline.seconds_left())
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        raise GitError(TOO_SLOW) from None
    except BaseException:  # it must not write on into a folder that is removed
        process.terminate()
        process.wait()
        raise
    if process.returncode not in accept:
        if _NOT_DOWNLOADED.search(complaint):
            raise NotDownloadedError(_PARTIAL_CLONE)
        said = complaint.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git failed in {directory}: {said or f'exit {process.returncode}'}")
    return bytes(output)


def lacking(object_id: str) -> str:
    return f"git has no copy of object {object_id[:12]}; a fetch may bring it"


def fields(output: bytes) -> list[str]:
    """The parts of `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def batches(paths: Sequence[str]) -> Iterator[list[str]]:
    """Groups of paths that each fit on one command line."""
    batch: list[str] = []
    size = 0
    for path in paths:
        if batch and size + len(path) > _COMMAND_LINE_CHARS:
            yield batch
            batch, size = [], 0
        batch.append(path)
        size += len(path) + 3
    if batch:
        yield batch
