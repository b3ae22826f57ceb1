"""Reads committed trees and blobs."""

import hashlib
from collections.abc import Iterator, Sequence

from elbowroom.errors import NotDownloadedError
from elbowroom.git import private_folder
from elbowroom.git.run import NO_INDEX, batches, fields, git

FILE, LINK, SUBMODULE = "file", "link", "submodule"
_KINDS = {"100": FILE, "120": LINK, "160": SUBMODULE}

TreeEntry = tuple[str, str, int]
"""Object id, kind and size."""

Step = tuple[str, str]
"""An old commit and a new one."""

Changes = dict[str, tuple[str | None, str | None]]
"""Each changed file's object id before and after. None where it does not exist.

The id of a link or a submodule is marked, so that it equals no file's. A change of the executable
bit is listed apart, under the path with a slash at its end.
"""

NOT_DOWNLOADED = -1  # the size of a file that a partial clone lacks
_STEPS_AT_ONCE = 500  # git holds on to the trees that it has read
_SHA256_CONFIG = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"


def config_for(like: str) -> str:
    """That of a repository for objects with such ids."""
    return _SHA256_CONFIG if len(like) == 64 else ""


def blob_id(data: bytes, like: str) -> str:
    """The id that git would give these bytes, by the hash function of the id `like`."""
    digest = hashlib.sha256() if len(like) == 64 else hashlib.sha1(usedforsecurity=False)
    digest.update(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest()


def entries(root: str, common_dir: str, commit: str, paths: Sequence[str]) -> dict[str, TreeEntry]:
    found = entries_with_modes(root, common_dir, commit, paths)
    return {path: entry for path, (entry, _) in found.items()}


def entries_with_modes(
    root: str, common_dir: str, commit: str, paths: Sequence[str]
) -> dict[str, tuple[TreeEntry, int]]:
    try:
        rows = dict(_listed(root, commit, paths, "-l"))
        known = {row[2]: int(row[3]) for row in rows.values() if row[3].isdigit()}
    except NotDownloadedError:
        rows = dict(_listed(root, commit, paths))
        known = sizes(common_dir, [row[2] for row in rows.values()])
    return {
        path: (
            (object_id, kind, 0 if kind == SUBMODULE else known.get(object_id, NOT_DOWNLOADED)),
            int(mode, 8),
        )
        for path, (mode, _, object_id, *_) in rows.items()
        if (kind := _KINDS.get(mode[:3]))
    }


def _listed(
    root: str, commit: str, paths: Sequence[str], *options: str
) -> Iterator[tuple[str, list[str]]]:
    for batch in batches(paths):
        listing = git(root, "--literal-pathspecs", "ls-tree", "-z", *options, commit, "--", *batch)
        for row in fields(listing):
            about, _, path = row.partition("\t")
            yield path, about.split()


def files_in(root: str, commit: str) -> list[str]:
    return fields(git(root, "ls-tree", "-r", "-z", "--name-only", commit))


def executables(root: str, commit: str, paths: Sequence[str]) -> list[str]:
    return [path for path, (mode, *_) in _listed(root, commit, paths) if mode == "100755"]


def children(root: str, commit: str, folders: Sequence[str]) -> dict[str, list[str]]:
    """The paths of the files and folders directly in each folder."""
    found: dict[str, dict[str, None]] = {folder: {} for folder in folders}
    for path, _ in _listed(root, commit, [f"{folder or '.'}/" for folder in folders], "-t"):
        found.get(path.rpartition("/")[0], {})[path] = None
    return {folder: list(paths) for folder, paths in found.items()}


def sizes(common_dir: str, ids: Sequence[str]) -> dict[str, int]:
    """Of the objects that are here.

    Git would fetch the others or fail, so it is shown the objects without the repository.
    """
    if not ids:
        return {}
    with private_folder.repository(config_for(ids[0])) as folder:
        view = {"GIT_OBJECT_DIRECTORY": f"{common_dir}/objects"}
        command = ("cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
        output = git(
            folder,
            *command,
            stdin="".join(f"{object_id}\n" for object_id in ids).encode(),
            env=private_folder.environment(folder) | view,
        )
    rows = (row.split() for row in output.decode().splitlines())
    return {object_id: int(size) for object_id, size in rows if size.isdigit()}


def changed_paths(root: str, old: str, new: str) -> dict[str, str]:
    """Each path that differs between two commits, with A, D, M or T."""
    parts = fields(
        git(root, "diff-tree", "-r", "-z", "--name-status", "--no-renames", old, new, env=NO_INDEX)
    )
    return dict(zip(parts[1::2], parts[0::2], strict=True))


def changed_in(root: str, steps: Sequence[Step]) -> dict[Step, dict[str, str]]:
    """`changed_paths` for many pairs of commits."""
    return {step: {path: about[4] for about, path in rows} for step, rows in _raw(root, steps)}


def changes(root: str, steps: Sequence[Step]) -> dict[Step, Changes]:
    """What changed from the first commit of each pair to the second. It reads no file's text."""
    return {step: _changes(rows) for step, rows in _raw(root, steps)}


def _raw(root: str, steps: Sequence[Step]) -> Iterator[tuple[Step, list[tuple[list[str], str]]]]:
    """For each step, each path after the five words of git's raw format."""
    command = ("diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-renames")
    for at in range(0, len(steps), _STEPS_AT_ONCE):
        some = steps[at : at + _STEPS_AT_ONCE]
        asked = "".join(f"{new} {old}\n" for old, new in some).encode()
        found: list[list[tuple[list[str], str]]] = []
        for part in (parts := iter(fields(git(root, *command, stdin=asked, env=NO_INDEX)))):
            if part.startswith(":"):
                found[-1].append((part[1:].split(), next(parts)))
            else:  # the id of the next commit
                found.append([])
        yield from zip(some, found, strict=True)


def _changes(rows: Sequence[tuple[list[str], str]]) -> Changes:
    found: Changes = {}
    for (old_mode, new_mode, old_id, new_id, _), path in rows:
        if (old := _version(old_mode, old_id)) != (new := _version(new_mode, new_id)):
            found[path] = (old, new)
        if (was := _executable_bit(old_mode)) != (now := _executable_bit(new_mode)):
            found[f"{path}/"] = (was, now)
    return found


def _executable_bit(mode: str) -> str:
    return "bit=set" if mode == "100755" else "bit=unset"


def _version(mode: str, object_id: str) -> str | None:
    kind = _KINDS.get(mode[:3])
    return object_id if kind == FILE else kind and f"{kind}={object_id}"
