"""Pids, clocks and worktrees that change under us."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from pygls import uris

from elbowroom import system
from elbowroom.agents import events
from elbowroom.agents.on_event import Hook, handle
from elbowroom.collisions.check import Check
from elbowroom.edits.edit import Edit, Replacement
from elbowroom.peers import agents, claims, peers
from elbowroom.repo.room import Room
from support.editor import lines_of
from support.hooked import Hooked
from support.waiting import wait_for


def test_a_reused_pid_is_not_the_peer(app):
    space = Room(str(app.root)).space
    peer = peers.join(space, peers.AGENT, "claude", str(app.root), os.getpid())
    assert peers.live(space) == [peer]
    later = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    space.execute("UPDATE peers SET pid = ?", (later.pid,))
    assert peers.live(space) == []
    later.communicate(b"\n")


@pytest.mark.parametrize("hours", [-30, 30])
def test_a_clock_jump_ends_turns_and_claims_and_never_blocks_for_good(app, monkeypatch, hours):
    rival, room = Hooked(app), Room(str(app.root))
    identity = agents.Identity("gemini", "session", None, os.getpid())
    agents.arrive(room, identity, working=True)
    rival.edit("a.txt", "line 5", "theirs")
    claims.announce(room.space, app.peers()[-1]["id"], room.here.root, ["b.txt"], "", 30)
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + hours * 3600)

    def attempt(edit):
        event = events.HookEvent(events.BEFORE, "BeforeTool", "gemini", "session", action=[edit])
        outcome = handle(Hook(event, identity, room.folder, True, 60, Room, bool), room)
        outcome.call.told.confirm()
        return outcome.reply.refusal or None

    assert attempt(Edit("b.txt", content="")) is None
    assert attempt(Edit("a.txt", replacements=[Replacement("theirs", "mine")])) is None
    assert "stale-read" in attempt(Edit("a.txt", content=""))
    assert attempt(Edit("a.txt", content="")) is None


def test_a_window_taken_for_dead_in_its_sleep_comes_back_with_its_text(app, other, editor):
    window, space = editor(other), Room(str(app.root)).space
    window.open(other / "a.txt")
    window.type(other / "a.txt", 13)
    app.change("a.txt", 13)
    with space.transaction():  # so that it is not stopped while it holds the write lock
        window.process.send_signal(signal.SIGSTOP)
        # As a peer in a container sees it: no pid to look at, and no heartbeat for a long time.
        space.execute("UPDATE peers SET pid_namespace = 'far', lease_until = 1, active_until = 1")
    try:
        assert peers.live(space) == []
        assert app.check() == []
    finally:
        window.process.send_signal(signal.SIGCONT)
    [found] = wait_for(app.check)
    assert found["peer"]["name"] == "vscode-1"


ACTS = {
    "removed": ("git worktree remove --force ../app-fix-login", [[], ["conflict"]]),
    "moved": ("git worktree move ../app-fix-login ../moved", [[], ["conflict"]]),
    "committed": ("git -C ../app-fix-login commit -qam more", [["conflict"]]),
    "collected": ("git gc -q --prune=now", [["conflict"]]),
}


@pytest.mark.parametrize("act", ACTS)
def test_a_check_survives_whatever_happens_before_any_of_its_git_commands(
    app, other, tmp_path, monkeypatch, act
):
    command, allowed = ACTS[act]
    other.change("a.txt", 100)
    other.commit()
    other.change("a.txt", 13)
    app.change("a.txt", 13, to="mine")
    copies = {
        repo.root: shutil.copytree(repo.root, tmp_path / f"copy-{repo.root.name}")
        for repo in (app, other)
    }
    count, real = tmp_path / "count", os.environ["PATH"]
    (tmp_path / "git").write_text(
        f'#!/bin/sh\nPATH="{real}"\necho >> "{count}"\n'
        f'[ $(wc -l < "{count}") -eq "$ACT_AT" ] && (cd "{app.root}" && {command}) < /dev/null\n'
        'exec git "$@"\n'
    )
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{real}")
    for moment in range(1, 100):
        monkeypatch.setenv("ACT_AT", str(moment))
        count.write_text("")
        report = Check(Room(str(app.root), read_only=True)).everything()
        assert report.problems == [], moment
        assert [found.kind for found in report.collisions] in allowed, moment
        if len(count.read_text()) < moment:
            break
        shutil.rmtree(tmp_path / "moved", ignore_errors=True)
        for root, copy in copies.items():
            shutil.rmtree(root, ignore_errors=True)
            shutil.copytree(copy, root)
    assert moment > 5


def test_a_window_whose_worktree_moves_says_so_and_recovers(app, other, editor):
    app.change("a.txt", 13)
    window, file = editor(other), other / "a.txt"
    window.open(file)
    window.type(file, 13)
    app.git("worktree", "move", other.root, "../moved")
    window.wait(lambda: "moved or removed" in "".join(window.state["problems"]))
    app.git("worktree", "move", "../moved", other.root)
    window.wait(lambda: not window.state["problems"])
    window.wait(lambda: lines_of(window.shown(file)) == [("conflict", 13, 13)])


def test_a_server_holds_no_file_watch_and_outlasts_a_flood_of_files(app, other, editor):
    app.git("checkout", "-b", "big")
    for number in range(1000):
        app.write(f"generated/{number % 20}/{number}.txt", f"{number}\n")
    app.commit()
    app.git("checkout", "main")
    window, file = editor(app), app / "a.txt"
    window.open(file)
    window.type(file, 13)
    app.git("checkout", "big")
    for number in range(1000):
        other.write(f"node_modules/{number % 50}/{number}.js", "x\n")
    other.change("a.txt", 13)
    window.wait(lambda: lines_of(window.shown(file)) == [("conflict", 13, 13)])
    assert window.state["problems"] == []
    handles = subprocess.run(["ls", "-l", f"/proc/{window.process.pid}/fd"], capture_output=True)
    assert b"space.db" in handles.stdout
    assert b"inotify" not in handles.stdout


def test_windows_spellings_of_a_path_are_one(monkeypatch):
    disk = {"C:\\": ["R"], "C:\\R\\": ["Src"], "C:\\R\\Src\\": ["a.py"]}

    def list_folder(folder):
        if folder not in disk:
            raise FileNotFoundError(folder)
        return disk[folder]

    monkeypatch.setattr(uris, "IS_WIN", True)
    for name in ("c:/r/src/a.py", "C:\\R\\SRC\\A.PY", uris.to_fs_path("file:///c%3A/r/src/a.py")):
        assert (
            system.relative_to("C:\\R", system.as_on_disk(name, "\\", list_folder), "\\")
            == "Src/a.py"
        )
    assert system.as_on_disk("c:/r/New/B.py", "\\", list_folder) == "C:\\R\\New\\B.py"


def test_where_case_is_ignored_every_spelling_gives_one_claim(app, monkeypatch):
    app.write("Docs/Café.txt", "x\n")
    room = Room(str(app.root))
    assert room.locate("docs/café.txt")[1] == "docs/café.txt"  # here, that is another file
    monkeypatch.setattr(system, "_ignores_case", lambda _: True)
    for name in ("docs/café.txt", "DOCS/CAFE\u0301.TXT", str(app / "Docs/Café.txt").upper()):
        assert room.locate(name)[1] == "Docs/Café.txt"
