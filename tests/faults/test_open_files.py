"""Windows neither replaces nor removes a file that is open. Here its refusals are imitated."""

import os
from pathlib import Path

import psutil
import pytest

from elbowroom import system
from elbowroom.errors import SpaceError
from elbowroom.repo.room import Room
from elbowroom.store import salvage, unsaved
from support.hooked import Hooked


@pytest.fixture
def refuse(monkeypatch):
    """Takes a test of whether a path is in use."""
    monkeypatch.setattr(system, "OPEN_FILES_ARE_LOCKED", True)
    monkeypatch.setattr(system, "_IN_USE_PAUSES", (0, 0, 0))

    def install(is_in_use):
        def guarded(action):
            def run(*paths, **options):
                if any(is_in_use(str(path)) for path in paths):
                    raise PermissionError(13, "Access is denied")
                return action(*paths, **options)

            return run

        for name in ("replace", "unlink"):
            monkeypatch.setattr(os, name, guarded(getattr(os, name)))

    return install


def test_unsaved_text_waits_for_its_reader(app, refuse):
    space, refusals = Room(str(app.root)).space, [True, True]
    refuse(lambda path: refusals and refusals.pop())
    unsaved.write(space, "me", "a.txt", b"typed")
    assert unsaved.read(space, "me", "a.txt") == b"typed"

    refusals += [True, True]
    unsaved.remove(space, "me", "a.txt")
    assert unsaved.read(space, "me", "a.txt") is None

    refusals += [True] * 4
    with pytest.raises(SpaceError, match="Access is denied"):
        unsaved.write(space, "me", "a.txt", b"more")


def test_a_repair_lets_go_of_its_own_connection(app, refuse, monkeypatch):
    monkeypatch.setenv("ELBOWROOM_SERVICE", "off")
    Hooked(app).start()
    space = Room(str(app.root)).space
    peers = space.query("SELECT count(*) FROM peers")[0][0]
    refuse(lambda path: path in [file.path for file in psutil.Process().open_files()])
    assert "it is kept in" in space.repair()
    assert space.query("SELECT count(*) FROM peers")[0][0] == peers == 1


def test_a_space_that_another_program_holds_stays_whole(app, refuse):
    theirs, mine = Room(str(app.root)).space, Room(str(app.root)).space
    theirs.query("CREATE TABLE only_in_the_log (x)")
    log = Path(f"{theirs.path}-wal").read_bytes()
    refuse(lambda path: path == theirs.path)
    assert "another program has it open" in mine.repair()
    assert log and Path(f"{theirs.path}-wal").read_bytes() == log
    assert salvage.kept_copies(theirs.directory) == []


def test_every_file_is_replaced_with_patience():
    source = Path(system.__file__).parents[1]
    hasty = {file.name for file in source.rglob("*.py") if "os.replace(" in file.read_text("utf-8")}
    assert hasty == {"__init__.py", "failure_log.py"}  # a hook has no time to wait for its log
