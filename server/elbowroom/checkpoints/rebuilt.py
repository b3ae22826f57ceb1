"""Tells what a tool can make again from what it cannot. `rebuilt.toml` has the names."""

import fnmatch
import os
import re
import tomllib
from collections.abc import Collection
from functools import cache
from pathlib import Path

from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room
from elbowroom.system import git_paths
from elbowroom.text import redaction


@cache
def _lists() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, _lists()[kind])), re.IGNORECASE)


def _is_listed(kind: str, path: str) -> bool:
    return _pattern(kind).match(path.rstrip("/").rpartition("/")[2]) is not None


def has_such_a_name(path: str) -> bool:
    """By its own name alone. A folder's path ends in a slash."""
    return _is_listed("folders" if path.endswith("/") else "files", path)


def looks_so(path: str) -> bool:
    """By its name or that of a folder above it, whether git ignores it or not."""
    folders = git_paths.folders_above(path)
    return has_such_a_name(path) or any(_is_listed("folders", each) for each in folders)


def is_such_a_folder(folder: str) -> bool:
    """By its name, or by a marker inside."""
    return _is_listed("folders", folder) or is_marked(folder)


def is_marked(folder: str) -> bool:
    """Whether a tool has marked the folder as its own."""
    return any(os.path.lexists(f"{folder}/{name}") for name in _lists()["markers"])


def is_database(path: str) -> bool:
    return _is_listed("databases", path)


def is_irreplaceable(path: str) -> bool:
    """Even if a command made it, running that command again would not bring it back."""
    return redaction.is_secret_named(path) or is_database(path)


def among(room: Room, worktree: Worktree, ignored: Collection[str]) -> set[str]:
    """Those of these ignored paths that tools rebuild.

    A folder counts only if git ignores all in it, since `build/` may also hold a project's source.
    """
    found = set(filter(has_such_a_name, ignored))
    rest = [path for path in ignored if path not in found]
    suspects = [f for f in git_paths.folders_of(rest) if is_such_a_folder(worktree.file(f))]
    probes = room.git.ignored(worktree, [f"{folder}/any" for folder in suspects])
    folders = {probe.rpartition("/")[0] for probe in probes}
    return found | {path for path in rest if not folders.isdisjoint(git_paths.folders_above(path))}
