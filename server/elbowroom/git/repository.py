"""Finds a repository, its worktrees and their tips from git's own files.

Starting git once per worktree would cost a hook or an idle server more than all the rest.
"""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from elbowroom import system
from elbowroom.git.run import fields, git
from elbowroom.system import location, read_bytes, read_text

HEADS = "refs/heads/"
REMOTES = "refs/remotes/"
_SYMBOLIC = "ref: "
_LAYOUT = r"^core\.(bare|worktree)$"
_UNUSUAL_LAYOUT = re.compile(r"(?i)\bworktree\s*=|\bbare\b(?!\s*=\s*false)")


class Worktree(NamedTuple):
    root: str
    git_dir: str | None  # None for a folder outside git

    def file(self, path: str) -> str:
        return f"{self.root}/{path}".replace("/", os.sep)


class Head(NamedTuple):
    """Where a worktree stands. During an operation, where it stood before that began."""

    tip: str | None
    branch: str | None
    operation: str | None = None


class Branch(NamedTuple):
    name: str
    ref: str
    tip: str


def find_worktree(start: str) -> Worktree | None:
    """The innermost worktree that holds a canonical path, which need not exist."""
    found = location.find_git_dir(start)
    return Worktree(*found) if found else None


class Repository:
    def __init__(self, common_dir: str, reftable: bool) -> None:
        self.common_dir = common_dir
        self._reftable = reftable
        self._packed: tuple[system.Stamp, bytes] = (None, b"")
        self._known_layout: tuple[list[str], dict[str, str]] = ([], {})
        self._asked: dict[tuple[str, ...], tuple[object, str | None]] = {}

    def worktrees(self) -> list[Worktree]:
        """Those whose folder is still there."""
        main = self._main_root()
        found = [Worktree(main, self.common_dir)] if main else []
        try:
            names = sorted(os.listdir(f"{self.common_dir}/worktrees"))
        except OSError:
            return found
        for name in names:
            if pointer := read_text(f"{self.common_dir}/worktrees/{name}/gitdir"):
                worktree, dot_git = _linked_worktree(self.common_dir, name, pointer)
                if os.path.isfile(dot_git):
                    found.append(worktree)
        return found

    def _main_root(self) -> str | None:
        layout = self._layout()
        if _says_bare(layout):
            return None
        if "core.worktree" in layout:  # a submodule
            root = system.canonical(os.path.join(self.common_dir, layout["core.worktree"]))
            return root if os.path.exists(f"{root}/.git") else None
        parent, name = os.path.split(self.common_dir)
        # A container that works in a linked worktree gets `.git` without the files around it.
        return parent if name == ".git" and not _is_mounted(self.common_dir) else None

    def _layout(self) -> dict[str, str]:
        """Git is asked only if its settings have a word that could move the main worktree."""
        files = [f"{self.common_dir}/{name}" for name in ("config", "config.worktree")]
        texts = [read_text(file) or "" for file in files]
        known, layout = self._known_layout
        if texts != known:
            layout = {}
            if any(map(_UNUSUAL_LAYOUT.search, texts)):
                here = f"--git-dir={self.common_dir}"
                command = (here, "config", "-z", "--type=bool-or-str", "--get-regexp", _LAYOUT)
                rows = fields(git(self.common_dir, *command, accept=(0, 1)))
                layout = {key: value for key, _, value in (row.partition("\n") for row in rows)}
            self._known_layout = texts, layout
        return layout

    def branch_of_bare_repository(self) -> str | None:
        """Nobody checks another one out there, so it stays the branch that was cloned."""
        return _branch_name(self.target_of("HEAD")) if self.is_bare() else None

    def is_bare(self) -> bool:
        return _says_bare(self._layout())

    def target_of(self, ref: str) -> str | None:
        """The ref that a symbolic one points to."""
        target = self._read_ref(ref, self.common_dir) or ""
        return target.removeprefix(_SYMBOLIC) if target.startswith(_SYMBOLIC) else None

    def head(self, worktree: Worktree) -> Head:
        git_dir = worktree.git_dir
        if git_dir is None:
            return Head(None, None)
        try:
            present = set(os.listdir(git_dir))
        except OSError:
            return Head(None, None)
        for folder in present & {"rebase-merge", "rebase-apply"}:
            if tip := read_text(f"{git_dir}/{folder}/orig-head"):
                return Head(tip, _branch_name(read_text(f"{git_dir}/{folder}/head-name")), "rebase")
        if "BISECT_START" in present and (start := read_text(f"{git_dir}/BISECT_START")):
            tip = self.resolve(HEADS + start)
            return Head(tip, start, "bisect") if tip else Head(start, None, "bisect")
        target = self._read_ref("HEAD", git_dir) or ""
        ref = target.removeprefix(_SYMBOLIC) if target.startswith(_SYMBOLIC) else None
        tip = self.resolve(ref) if ref else target or None
        if "sequencer" in present:
            tip = read_text(f"{git_dir}/sequencer/head") or tip
        return Head(tip, _branch_name(ref), self._operation(git_dir, present))

    def checked_out(self, worktree: Worktree) -> str | None:
        """The commit that HEAD names now, also in the middle of a rebase."""
        target = self._read_ref("HEAD", worktree.git_dir) if worktree.git_dir else None
        if target and target.startswith(_SYMBOLIC):
            return self.resolve(target.removeprefix(_SYMBOLIC))
        return target or None

    def _operation(self, git_dir: str, present: set[str]) -> str | None:
        if "MERGE_HEAD" in present:
            return "merge"
        for ref, operation in (("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")):
            if ref in present or (self._reftable and self._read_ref(ref, git_dir)):
                return operation
        if "sequencer" in present:
            return "cherry-pick"
        return "rebase" if present & {"rebase-merge", "rebase-apply"} else None

    def branch_named(self, name: str) -> Branch | None:
        """A local or remote-tracking branch."""
        if ".." in name or "\0" in name:
            return None
        refs = (name,) if name.startswith("refs/") else (HEADS + name, REMOTES + name)
        return next(filter(None, (self._branch(name, ref) for ref in refs)), None)

    def _branch(self, name: str, ref: str) -> Branch | None:
        tip = self.resolve(ref)
        return Branch(name, ref, tip) if tip else None

    def resolve(self, ref: str) -> str | None:
        for _ in range(5):  # git's own limit on a chain of symbolic refs
            target = self._read_ref(ref, self.common_dir)
            if not target or not target.startswith(_SYMBOLIC):
                return target
            ref = target.removeprefix(_SYMBOLIC)
        return None

    def _read_ref(self, ref: str, git_dir: str) -> str | None:
        if self._reftable:
            return self._ask_git(ref, git_dir)
        return read_text(f"{git_dir}/{ref}") or self._read_packed(ref)

    def _read_packed(self, ref: str) -> str | None:
        path = f"{self.common_dir}/packed-refs"
        stamp = system.stamp(path)
        known, packed = self._packed
        if stamp != known:
            self._packed = _, packed = stamp, read_bytes(path) or b""
        end = packed.find(b" " + os.fsencode(ref) + b"\n")
        return packed[packed.rfind(b"\n", 0, end) + 1 : end].decode() if end >= 0 else None

    def _ask_git(self, ref: str, git_dir: str) -> str | None:
        stamps = [system.stamp(f"{d}/reftable/tables.list") for d in (git_dir, self.common_dir)]
        known = self._asked.get((git_dir, ref))
        if known is None or known[0] != stamps:
            here = f"--git-dir={git_dir}"
            target = git(git_dir, here, "symbolic-ref", "-q", ref, accept=(0, 1, 128)).strip()
            if target:
                answer = _SYMBOLIC + os.fsdecode(target)
            else:
                tip = git(git_dir, here, "rev-parse", "-q", "--verify", ref, accept=(0, 1))
                answer = tip.decode().strip()
            known = self._asked[git_dir, ref] = (stamps, answer or None)
        return known[1]


def _says_bare(layout: dict[str, str]) -> bool:
    return layout.get("core.bare") == "true"


def _is_mounted(folder: str) -> bool:
    try:
        return os.stat(folder).st_dev != os.stat(os.path.dirname(folder)).st_dev
    except OSError:
        return False


@lru_cache(maxsize=1024)
def _linked_worktree(common_dir: str, name: str, pointer: str) -> tuple[Worktree, str]:
    """With the path of its `.git` file."""
    git_dir = os.path.join(common_dir, "worktrees", name)
    dot_git = os.path.normpath(os.path.join(git_dir, pointer))
    return Worktree(os.path.dirname(dot_git), git_dir), dot_git


def at(common_dir: str) -> Repository:
    """One for all rooms in this process, so that they share what it has read."""
    return _repository(common_dir, os.path.isdir(f"{common_dir}/reftable"))


@lru_cache(maxsize=32)
def _repository(common_dir: str, reftable: bool) -> Repository:
    return Repository(common_dir, reftable)


def was_used_since(worktree: Worktree, moment: float) -> bool:
    """Whether git has moved its HEAD. The index is no sign: any `status` rewrites it."""
    names = ("HEAD", "reftable/tables.list")
    if any(_modified(f"{worktree.git_dir}/{name}") > moment for name in names):
        return True
    log = f"{worktree.git_dir}/logs/HEAD"
    # `git gc` rewrites every reflog, so the time of its last entry counts too.
    entry = (read_bytes(log) or b"").rstrip(b"\n").rpartition(b"\n")[2]
    seconds = entry.partition(b"\t")[0].rpartition(b"> ")[2].partition(b" ")[0]
    return min(_modified(log), int(seconds) if seconds.isdigit() else 0) > moment


def has_moved_since_change_of(worktree: Worktree, path: str) -> bool:
    """Whether HEAD has moved since this file was last written or renamed."""
    logs = (f"{worktree.git_dir}/{name}" for name in ("logs/HEAD", "reftable/tables.list"))
    try:
        return system.changed_ns(os.lstat(worktree.file(path))) / 1e9 < max(map(_modified, logs))
    except OSError:
        return False


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def is_being_written(worktree: Worktree) -> bool:
    """Whether a git command is at work, so that files and HEAD may disagree for a moment."""
    return os.path.exists(f"{worktree.git_dir}/index.lock")


def _branch_name(ref: str | None) -> str | None:
    return ref.removeprefix(HEADS) if ref and ref.startswith(HEADS) else None
