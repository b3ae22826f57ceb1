"""A temporary folder in which git works on copies, apart from the user's settings."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from elbowroom.client import native
from elbowroom.errors import GitError
from elbowroom.git.run import INHERITED, NO_USER_CONFIG
from elbowroom.system import processes

_PREFIX = "elbowroom-diff-"


def environment(folder: str) -> dict[str, str]:
    return {**NO_USER_CONFIG, "GIT_CEILING_DIRECTORIES": os.path.dirname(folder)}


def without_repository(variables: Mapping[str, str]) -> dict[str, str]:
    """For a user's program in such a folder, whose git must not be led to another repository."""
    leading = (*INHERITED, "GIT_OBJECT_DIRECTORY")
    return {name: value for name, value in variables.items() if name not in leading}


@contextmanager
def holding(files: Mapping[str, bytes], *folders: str) -> Iterator[str]:
    try:
        with tempfile.TemporaryDirectory(prefix=_own_prefix() + f"{os.getpid()}-") as folder:
            for name in sorted({*folders, *map(os.path.dirname, files)} - {""}):
                os.mkdir(f"{folder}/{name}")
            for name, data in files.items():
                with open(f"{folder}/{name}", "wb") as file:
                    file.write(data)
            yield folder
    except OSError as error:
        raise GitError(f"cannot write to the temporary folder: {error.strerror}") from None


@contextmanager
def repository(config: str, more: Mapping[str, bytes] | None = None) -> Iterator[str]:
    """An empty one. Writing its few files is quicker than `git init`."""
    files = {".git/HEAD": b"ref: refs/heads/main\n", ".git/config": config.encode()}
    with holding({**files, **(more or {})}, ".git/objects", ".git/refs") as folder:
        yield folder


def remove_leftovers(*, own_too: bool = False) -> None:
    """A process killed in the middle of a comparison may have left unsaved text behind."""
    prefix = _own_prefix()
    for entry in os.scandir(tempfile.gettempdir()):
        pid = entry.name.removeprefix(prefix).partition("-")[0]
        if not (entry.name.startswith(prefix) and pid.isdigit()):
            continue
        if not processes.start_of(int(pid)) or (own_too and int(pid) == os.getpid()):
            shutil.rmtree(entry.path, ignore_errors=True)


def _own_prefix() -> str:
    return f"{_PREFIX}{''.join(filter(str.isdigit, native.pid_namespace()))}-"
