"""Lets git merge whole commits, one after another, in a private repository.

Git renews the date of a borrowed file when it writes the same object, so the repository that merges
borrows nothing. It gets copies of what a merge can read: commits, trees, and the files that differ.
A second one, the view, borrows from both and only reads.
"""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.errors import GitError
from elbowroom.git import (
    blobs,
    borrowing,
    branches,
    config_sources,
    installation,
    objects,
    private_folder,
)
from elbowroom.git.committing import IndexEntry
from elbowroom.git.run import NO_INDEX, fields, git
from elbowroom.system import origin

_CONFIG = """\
[user]
name = Elbowroom
email = elbowroom@example.com
[core]
logAllRefUpdates = false
fsync = none
[gc]
auto = 0
[maintenance]
auto = false
"""
_SETTINGS = (
    r"^(diff\.(renames|renamelimit|algorithm)|core\.attributesfile"
    r"|merge\.(renames|renamelimit|directoryrenames|renormalize|default|.*\.driver))$"
)
_TREE, _SUBMODULE = "040000", "160000"
_ATTRIBUTES = ".gitattributes"
_NOT_OF_TEXT = re.compile(r"(?m)^CONFLICT ?\((?!contents?\)|add/add\))")


class Merged(NamedTuple):
    commit: str
    tree: str


class Unmerged(NamedTuple):
    conflicts: list[str]
    with_driver: list[str]  # git may yet settle these and the next in the user's own repository
    submodules: list[str]
    stages: dict[str, dict[int, IndexEntry]]  # 1 is the base, 2 ours and 3 theirs
    tree: str | None  # the rest of the merge; None if git stopped at more than files' contents


class _Attempt(NamedTuple):
    tree: str
    entries: list[str] | None = None  # those that git left unmerged; None if it did not stop
    said: str = ""


@contextmanager
def opened(root: str, common_dir: str, tips: Sequence[str]) -> Iterator["MergeStore"]:
    """For merges of these commits. The first is the one that the others go into."""
    files = {".git/info/attributes": system.read_bytes(f"{common_dir}/info/attributes") or b""}
    with private_folder.repository(objects.config_for(tips[0]) + _CONFIG, files) as folder:
        lenders = [common_dir, f"{folder}/.git"]
        with borrowing.repository(lenders, tips[0]) as view:
            yield MergeStore(folder, view, lenders, _settings(root), tips)


def _settings(root: str) -> dict[str, str]:
    """The user's. In place of each merge driver stands one that gives up."""
    found = {"core.attributesfile": f"{config_sources.user_folder()}/attributes"}
    for row in fields(git(root, "config", "-z", "--get-regexp", _SETTINGS, accept=(0, 1))):
        key, has_value, value = row.partition("\n")
        found[key] = "exit 1" if key.endswith(".driver") else value if has_value else "true"
    if file := found["core.attributesfile"]:
        expanded = system.expand_user(file, origin.environment())
        found["core.attributesfile"] = os.path.join(root, expanded)
    return found


class MergeStore:
    def __init__(
        self,
        folder: str,
        view: str,
        lenders: Sequence[str],
        settings: Mapping[str, str],
        tips: Sequence[str],
    ) -> None:
        self.view = view  # a repository in which the user's commits and the merges can be read
        self._folder, self._lenders, self._settings = folder, lenders, settings
        self._env = private_folder.environment(folder) | {"GIT_CONFIG_COUNT": str(len(settings))}
        self._env["GIT_OBJECT_DIRECTORY"] = f"{folder}/.git/objects"  # whatever was inherited
        for number, (key, value) in enumerate(settings.items()):
            self._env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        self._version = installation.numbers_of(installation.version())
        self._needs_files = self._version < installation.MERGES_WITHOUT_FILES
        self._attribute_files: set[str] = set()
        self._attributes_vary = False
        self._attributes_of: str | None = None
        self._known_attributes: dict[str, dict[str, str]] = {}
        self.submodules: set[str] = set()
        self.graph = branches.graph(view, tips)
        self._copy(tips)

    def _git(self, *arguments: str, stdin: bytes = b"", accept: Sequence[int] = (0,)) -> bytes:
        return git(self._folder, *arguments, stdin=stdin, accept=accept, env=self._env)

    def _copy(self, tips: Sequence[str]) -> None:
        wanted = {*self.graph.parents}
        commits = self.graph.merged
        wanted.update(
            git(self.view, "rev-parse", *(f"{c}^{{tree}}" for c in commits)).decode().split()
        )
        for mode, object_id, path, differs in self._entries(tips[0], commits):
            is_attributes = mode.startswith("100") and path.endswith(_ATTRIBUTES)
            if is_attributes and posixpath.basename(path) == _ATTRIBUTES:
                self._attribute_files.add(path)
                self._attributes_vary |= differs
            if mode == _SUBMODULE:
                self.submodules.add(path)
            elif differs or is_attributes or mode == _TREE or self._needs_files:
                wanted.add(object_id)
        present = objects.sizes(self._lenders[0], list(wanted))  # a partial clone lacks some
        os.mkdir(packs := f"{self._folder}/.git/objects/pack")
        command = ("pack-objects", "-q", "--window=0", "--compression=0", "--stdout")
        pack = git(
            self.view,
            *command,
            stdin="".join(f"{object_id}\n" for object_id in present).encode(),
            env=private_folder.environment(self.view),
        )
        with open(f"{packs}/pack-copies.pack", "wb") as file:
            file.write(pack)
        self._git("index-pack", f"{packs}/pack-copies.pack")
        ends = system.read_bytes(f"{self._lenders[0]}/shallow") or b""
        ends += "".join(f"{commit}\n" for commit in self.graph.ends).encode()
        with open(f"{self._folder}/.git/shallow", "wb") as file:
            file.write(ends)

    def _entries(self, start: str, commits: set[str]) -> Iterator[tuple[str, str, str, bool]]:
        """The mode, id and path of each in any of the commits, and whether it differs in some."""
        for row in fields(git(self.view, "ls-tree", "-r", "-t", "-z", start)):
            about, _, path = row.partition("\t")
            yield about[:6], about.rpartition(" ")[2], path, False
        flags = ("--stdin", "--no-commit-id", "-r", "-t", "-z", "--raw", "--no-renames")
        output = git(
            self.view,
            "diff-tree",
            *flags,
            stdin="".join(f"{commit} {start}\n" for commit in commits).encode(),
            env=NO_INDEX | private_folder.environment(self.view),
        )
        parts = fields(output)
        for about, path in zip(parts[0::2], parts[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, _ = about[1:].split()
            yield from ((old_mode, old_id, path, True), (new_mode, new_id, path, True))

    def start(self, commit: str) -> Merged:
        return Merged(commit, self._git("rev-parse", f"{commit}^{{tree}}").decode().strip())

    def merge(self, ours: str, theirs: str) -> Merged | Unmerged:
        merge = self._in_files if self._needs_files else self._in_memory
        tree, entries, said = merge(ours, theirs)
        if entries is None:
            return self.commit(tree, ours, theirs)
        return self._sorted_out(entries, None if _NOT_OF_TEXT.search(said) else tree or None)

    def commit(self, tree: str, *parents: str) -> Merged:
        made = self._git("commit-tree", "-m", "Merge", *(f"-p{each}" for each in parents), tree)
        return Merged(made.decode().strip(), tree)

    def texts(self, ids: Sequence[str]) -> dict[str, bytes]:
        return blobs.read(f"{self.view}/.git", ids)

    def with_files(self, tree: str, files: Mapping[str, tuple[str, bytes]]) -> str:
        """Returns the tree with this mode and text at each path. It needs no index."""
        rows = {row.partition("\t")[2]: row for row in fields(self._git("ls-tree", "-z", tree))}
        below: dict[str, dict[str, tuple[str, bytes]]] = {}
        for path, (mode, text) in files.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = mode, text
            else:
                blob = self._git("hash-object", "-w", "--no-filters", "--stdin", stdin=text)
                rows[name] = f"{mode} blob {blob.decode().strip()}\t{name}"
        for name, inner in below.items():
            folder = self.with_files(rows[name].split()[2], inner)
            rows[name] = f"{_TREE} tree {folder}\t{name}"
        listing = b"".join(os.fsencode(row) + b"\0" for row in rows.values())
        return self._git("mktree", "-z", "--missing", stdin=listing).decode().strip()

    def attributes(self, ours: str, paths: Sequence[str]) -> dict[str, dict[str, str]]:
        """Those that a merge into this commit obeys, where they are specified."""
        known = {} if self._attributes_vary else self._known_attributes
        if new := [path for path in paths if path not in known]:
            if self._needs_files:
                self._check_out(ours)
            else:
                self._write_attributes(ours)
            names = b"".join(os.fsencode(path) + b"\0" for path in new)
            parts = fields(self._git("check-attr", "-z", "--stdin", "--all", stdin=names))
            known |= {path: {} for path in new}
            for path, name, value in zip(parts[0::3], parts[1::3], parts[2::3], strict=True):
                known[path][name] = value
        return {path: known[path] for path in paths}

    def pack(self, trees: Sequence[str]) -> bytes:
        """What these trees hold that the merged commits do not."""
        old = self._git("rev-parse", *(f"{c}^{{tree}}" for c in self.graph.merged)).decode().split()
        names = "".join([*(f"{each}\n" for each in trees), *(f"^{each}\n" for each in old)])
        env = private_folder.environment(self.view)
        listed = git(self.view, "rev-list", "--objects", "--stdin", stdin=names.encode(), env=env)
        return git(self.view, "pack-objects", "-q", "--window=0", "--stdout", stdin=listed, env=env)

    def checkout(self, commit: str) -> AbstractContextManager[str]:
        return borrowing.checkout(self._lenders, commit)

    def _in_memory(self, ours: str, theirs: str) -> _Attempt:
        self._write_attributes(ours)
        options = []
        algorithm = self._settings.get("diff.algorithm")
        if algorithm and self._version >= installation.MERGES_BY_DIFF_ALGORITHM:
            options = [f"-Xdiff-algorithm={algorithm}"]  # only `git merge` reads the setting
        command = ("merge-tree", "--write-tree", "-z", *options, ours, theirs)
        parts = fields(self._git(*command, accept=(0, 1)))
        if not parts:
            raise GitError("git's merge failed, and named no conflict")
        # Messages follow an empty field, and only after a conflict, which may have no entry.
        if "" not in parts:
            return _Attempt(parts[0])
        end = parts.index("")
        return _Attempt(parts[0], parts[1:end], "\n".join(parts[end:]))

    def _check_out(self, commit: str) -> None:
        self._git("update-ref", "--no-deref", "HEAD", commit)
        self._git("reset", "-q", "--hard")
        self._git("clean", "-ffdxq")

    def _in_files(self, ours: str, theirs: str) -> _Attempt:
        self._check_out(ours)
        command = ("merge", "--no-commit", "--no-ff", "--no-stat", theirs)
        said = os.fsdecode(self._git(*command, accept=(0, 1)))
        entries = fields(self._git("ls-files", "-z", "--unmerged"))
        has_stopped = bool(entries) or "Automatic merge failed" in said
        if not all(entry.startswith("100") for entry in entries):
            return _Attempt("", entries)  # a link or a submodule, which nothing settles
        if entries:  # a tree cannot hold them, so it gets what git left in their files
            self._git("add", "--update")
        return _Attempt(
            self._git("write-tree").decode().strip(), entries if has_stopped else None, said
        )

    def _write_attributes(self, commit: str) -> None:
        """A merge obeys those that are checked out."""
        is_written = self._attributes_of and not self._attributes_vary
        if is_written or self._attributes_of == commit or not self._attribute_files:
            return
        for path in self._attribute_files:
            if ".." not in path.split("/"):
                with suppress(OSError):
                    os.unlink(f"{self._folder}/{path}")
        paths = sorted(self._attribute_files)
        held = objects.entries(self.view, f"{self.view}/.git", commit, paths)
        self._git("read-tree", commit)
        names = b"".join(os.fsencode(path) + b"\0" for path in held)
        self._git("checkout-index", "-f", "-z", "--stdin", stdin=names)
        os.unlink(f"{self._folder}/.git/index")
        self._attributes_of = commit

    def _sorted_out(self, entries: Sequence[str], tree: str | None) -> Unmerged:
        stages: dict[str, dict[int, IndexEntry]] = {}
        for entry in entries:
            about, _, path = entry.partition("\t")
            mode, blob, stage = about.split()
            stages.setdefault(_without_label(path), {})[int(stage)] = IndexEntry(mode, blob)
        both = {
            path: {of[n].mode if n in of else "" for n in (2, 3)} for path, of in stages.items()
        }
        submodules = [path for path in both if both[path] == {_SUBMODULE}]
        files = [path for path in both if all(mode.startswith("100") for mode in both[path])]
        driven = self._with_driver(files)
        conflicts = sorted(stages.keys() - {*driven, *submodules})
        return Unmerged(conflicts, driven, submodules, stages, tree)

    def _with_driver(self, paths: Sequence[str]) -> list[str]:
        if not paths or not any(key.endswith(".driver") for key in self._settings):
            return []
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        values = fields(self._git("check-attr", "-z", "--stdin", "merge", stdin=names))[2::3]
        default = self._settings.get("merge.default")
        return [
            path
            for path, value in zip(paths, values, strict=True)
            if f"merge.{default if value == 'unspecified' else value}.driver" in self._settings
        ]


def _without_label(path: str) -> str:
    """Git moves a file that is in a folder's way to `name~commit`."""
    return re.sub(r"~(HEAD|[0-9a-f]{40,64})$", "", path)
