"""Replays the merges of any clone, and scores `check` against git and `resolve` against authors.

It works on a copy, so the clone stays as it is. Nothing is fetched and no lock file's tool runs.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from measure import report, scratch

_WORK = ("committed", "uncommitted")
_CONFLICT = re.compile(rb"(?ms)^<{7} .*?^>{7} [^\n]*\n?")
_AFTER_REBASE = "`git merge` would conflict"  # of copied commits, which `check` words more mildly


class Merge(NamedTuple):
    id: str
    ours: str
    theirs: str
    bases: list[str]


def git(folder: Path, *arguments: str, accept: tuple[int, ...] = (0,)) -> bytes:
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True)
    if done.returncode not in accept:
        sys.exit(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _refusal(clone: Path) -> str | None:
    def says(*arguments: str) -> bytes:
        return git(clone, *arguments, accept=(0, 1, 128)).strip()

    if not (shallow := says("rev-parse", "--is-shallow-repository")):
        return "is not a git repository"
    if shallow == b"true":
        return "is a shallow clone; `git fetch --unshallow` brings its history"
    if says("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"):
        return "is a partial clone; clone it again without --filter"
    return None if says("rev-list", "--merges", "-1", "HEAD") else "has no merge below its HEAD"


def merges_in(clone: Path, most: int | None) -> Iterator[Merge]:
    """The newest first: those of two related parents, where neither holds the other."""
    found = 0
    rows = git(clone, "rev-list", "--parents", "--min-parents=2", "--max-parents=2", "HEAD", "--")
    for merge, ours, theirs in map(str.split, rows.decode().splitlines()):
        bases = git(clone, "merge-base", "--all", ours, theirs, accept=(0, 1)).decode().split()
        if bases and bases[0] not in (ours, theirs):
            yield Merge(merge, ours, theirs, bases)
            if (found := found + 1) == most:
                return


class Replay:
    """Two worktrees of a copy. It has no branch, so `check` takes all of both for their work."""

    def __init__(self, clone: Path, folder: Path) -> None:
        self.counts: Counter[str] = Counter()
        self._ours, self._theirs, self._tools = folder / "ours", folder / "theirs", folder / "bin"
        source = os.fsdecode(git(clone, "rev-parse", "--git-common-dir").removesuffix(b"\n"))
        copying = ("clone", "-q", "--no-hardlinks", "--dissociate", "--no-checkout")
        git(clone, *copying, "--", source, str(self._ours))
        git(
            self._ours, "checkout", "-qf", "--detach", git(clone, "rev-parse", "HEAD").decode()[:-1]
        )
        git(self._ours, "remote", "remove", "origin")
        for ref in git(self._ours, "for-each-ref", "--format=%(refname)", "refs/heads").split():
            git(self._ours, "update-ref", "-d", os.fsdecode(ref))
        git(self._ours, "worktree", "add", "-q", "--detach", str(self._theirs))
        self._tools.mkdir()
        (self._tools / "git").symlink_to(shutil.which("git") or "git")

    def play(self, merge: Merge) -> None:
        sides = ((self._ours, merge.ours), (self._theirs, merge.theirs))
        for worktree, tip in sides:
            git(worktree, "checkout", "-qf", "--detach", tip)
            git(worktree, "clean", "-qffdx")
        answers = {"committed": self._elbowroom("check")}
        if len(merge.bases) == 1:  # the work of a criss-cross merge has no one commit to start from
            for worktree, _ in sides:
                git(worktree, "reset", "-q", "--soft", merge.bases[0])
            answers["uncommitted"] = self._elbowroom("check")
            git(self._ours, "reset", "-q", "--soft", merge.ours)
        git(self._ours, "merge", "-q", "--no-commit", merge.theirs, accept=(0, 1))
        stopped = _fields(git(self._ours, "diff", "-z", "--name-only", "--diff-filter=U"))
        for work, answer in answers.items():
            self._score_check(merge, work, answer, stopped)
        if stopped:
            self._score_resolve(merge, stopped)
        git(self._ours, "reset", "-q", "--hard")
        self.counts.update({"merges": 1, "stopped": bool(stopped)})

    def _elbowroom(self, command: str) -> dict[str, Any]:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "elbowroom", command, "--json"],
            cwd=self._ours,
            env=os.environ | {"PATH": str(self._tools)},
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1):
            sys.exit(f"elbowroom {command} failed: {done.stderr.strip()}")
        answer: dict[str, Any] = json.loads(done.stdout)
        return answer

    def _first_names(self, merge: Merge) -> dict[str, str]:
        """Git and `check` may know a renamed file by different names."""
        names = {}
        for tip in (merge.ours, merge.theirs):
            options = ("-z", "-r", "-M", "--name-status", "--diff-filter=R")
            parts = _fields(git(self._ours, "diff-tree", *options, merge.bases[0], tip))
            names |= dict(zip(parts[2::3], parts[1::3], strict=True))
        return names

    def _score_check(
        self, merge: Merge, work: str, answer: dict[str, Any], stopped: list[str]
    ) -> None:
        found = answer["collisions"]
        copied = {each["path"] for each in found if _AFTER_REBASE in each["message"]}
        warned = {each["path"] for each in found if each["kind"] == "conflict"} | copied
        real = {re.sub(rf"~(HEAD|{merge.theirs})$", "", path) for path in stopped}
        names = self._first_names(merge) if warned != real else {}
        warned, real = ({names.get(path, path) for path in paths} for paths in (warned, real))
        wrong = {"false": warned - real, "missed": real - warned}
        for what, paths in wrong.items():
            for path in sorted(paths):
                print(f"{merge.id[:10]} {work}: {what} conflict in {path!a}")
            self.counts[f"{work} {what}"] += len(paths)
        self.counts[f"{work} right"] += len(warned & real)
        self.counts[f"{work} copied"] += len(copied)
        self.counts[f"{work} not whole"] += bool(answer["reasons"])
        if work == "committed":
            breaks = [each for each in found if each["kind"] == "breaks"]
            for each in breaks:
                print(f"{merge.id[:10]} breaks {each['path']!a}: {each['message']}")
            self.counts["breaks"] += bool(breaks)

    def _score_resolve(self, merge: Merge, stopped: list[str]) -> None:
        marked = {path: self._text(path) for path in stopped}
        self.counts["files"] += len(stopped)
        for each in self._elbowroom("resolve")["files"]:
            path, outcome = each["path"], each["outcome"]
            self.counts[outcome] += 1
            committed = git(self._ours, "cat-file", "blob", f"{merge.id}:{path}", accept=(0, 128))
            if outcome != "left" and _holds_in_order(committed, _CONFLICT.split(marked[path])):
                agrees = Counter(self._text(path).split()) == Counter(committed.split())
                self.counts.update({f"{outcome} judged": 1, f"{outcome} agreeing": agrees})
                if not agrees:
                    print(f"{merge.id[:10]} {outcome} {path!a} unlike its authors")

    def _text(self, path: str) -> bytes:
        file = self._ours / path
        return file.read_bytes() if file.is_file() and not file.is_symlink() else b""


def _holds_in_order(text: bytes, parts: list[bytes]) -> bool:
    """Whether the authors kept what git had merged. If not, their file says little of ours."""
    rest = b"".join(text.split())
    for part in (b"".join(each.split()) for each in parts):
        if (at := rest.find(part)) < 0:
            return False
        rest = rest[at + len(part) :]
    return True


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({part / whole:.1%})" if whole else "")


def _report(counts: Counter[str]) -> None:
    report("Merges at which git stops", _share(counts["stopped"], counts["merges"]))
    for work in _WORK:
        right, false, missed = (counts[f"{work} {each}"] for each in ("right", "false", "missed"))
        report(f"check, {work}: precision by file", _share(right, right + false))
        report(f"check, {work}: recall by file", _share(right, right + missed))
        report(f"check, {work}: told as needing a rebase", str(counts[f"{work} copied"]))
        report(f"check, {work}: merges not fully checked", str(counts[f"{work} not whole"]))
    report("Merges with an alarm of a break", _share(counts["breaks"], counts["merges"]))
    for outcome in ("resolved", "proposed"):
        report(f"resolve: files {outcome}", _share(counts[outcome], counts["files"]))
        agreeing = _share(counts[f"{outcome} agreeing"], counts[f"{outcome} judged"])
        report("  with the authors' words, where they changed only conflicts", agreeing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a repository with its whole history")
    parser.add_argument("--most", type=int, metavar="N", help="only the newest N merges")
    arguments = parser.parse_args()
    clone = arguments.clone.resolve()
    if arguments.most is not None and arguments.most < 1:
        parser.error("--most is at least 1")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]  # some would lead git back to the clone
    os.environ["GIT_CONFIG_NOSYSTEM"] = "1"  # a filter there, such as LFS, might fetch
    with scratch() as folder:
        if refusal := _refusal(clone):
            parser.error(f"{clone} {refusal}")
        if not (merges := list(merges_in(clone, arguments.most))):
            parser.error(f"{clone} has no merge to which both sides brought commits")
        replay = Replay(clone, folder)
        for merge in merges:
            replay.play(merge)
        _report(replay.counts)


if __name__ == "__main__":
    main()
