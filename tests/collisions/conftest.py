import os
import subprocess
from pathlib import Path

import pytest

from elbowroom.collisions.check import Check
from elbowroom.repo.room import Room
from support.repos import GIT

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
NOT_OF_THE_ENGINE = ("test_asked_paths", "test_messages", "test_outcome", "test_resolvable")


def pytest_generate_tests(metafunc):
    """The engine's tests also run with the oldest and the newest git."""
    gits = ["installed"]
    if metafunc.definition.path.stem not in NOT_OF_THE_ENGINE:
        gits += [pytest.param(name, marks=pytest.mark.heavy) for name in ("oldest", "newest")]
    metafunc.parametrize("git_version", gits, indirect=True)


@pytest.fixture(autouse=True)
def git_version(request, monkeypatch):
    if request.param != "installed":
        folder = TOOLS / f"git-{request.param}/bin"
        assert folder.is_dir(), f"{folder} is missing: `scripts/test --all` installs it"
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return request.param


class View:
    """What one worktree is told. Its first room stays warm, as a server's does."""

    def __init__(self, repo):
        self._folder = str(repo.root)
        self._warm = Room(self._folder, read_only=True)
        Check(self._warm).everything()
        Check(self._warm).files(["a.txt"])

    def collisions(self, *paths):
        """Every collision, once all ways of asking agree. `paths` are asked about as well."""
        self.report = Check(Room(self._folder, read_only=True)).everything()
        assert self.report.problems == []
        whole = [each.as_json() for each in self.report.collisions]
        asked = sorted({"a.txt", *paths, *(each["path"] for each in whole)})
        for report in (Check(self._warm).files(asked), Check(self._warm).everything()):
            assert report.problems == []
            assert [each.as_json() for each in report.collisions] == whole
        return self.report.collisions

    def kinds(self, *paths):
        return [(each.kind, each.path) for each in self.collisions(*paths)]

    def conflicts(self):
        """Each as (the other side's id without its folder, ranges)."""
        return [
            (each.peer.name if each.peer.worktree else each.peer.id, each.ranges)
            for each in self.collisions()
            if each.kind == "conflict"
        ]


@pytest.fixture
def view():
    return View


@pytest.fixture
def git_conflicts(git_version):
    """The paths on which git itself fails to merge two worktrees' commits."""

    git = GIT if git_version == "oldest" else "git"  # that has no `merge-tree --write-tree`

    def ask(one, other):
        tip = other.git("rev-parse", "HEAD")
        command = [git, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"]
        done = subprocess.run([*command, "HEAD", tip], cwd=one.root, capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        paths = set(done.stdout.decode(errors="surrogateescape").split("\0")[1:-1])
        return paths or ({"a folder"} if done.returncode else set())

    return ask
