"""Paths as git spells them: from the root, with slashes, and "" for the root itself."""

import posixpath
from collections.abc import Iterable, Iterator


def folders_above(path: str) -> Iterator[str]:
    """The innermost first, and without the root."""
    while path := path.rpartition("/")[0]:
        yield path


def folders_of(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        for folder in folders_above(path):
            if folder in folders:
                break
            folders.add(folder)
    return folders


def upwards(folder: str) -> list[str]:
    """A folder, each one above it, and the root."""
    return [*folders_above(f"{folder}/"), ""]


def joined(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def is_unicode(path: str) -> bool:
    """False for a name that is not UTF-8. Only the checkpoints can store such a name."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)
