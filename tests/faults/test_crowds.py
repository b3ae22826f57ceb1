"""Many processes on one space at once. They are forked, so that all start in the same instant."""

import itertools
import multiprocessing
import os
import random
import sqlite3
from contextlib import closing

import pytest

from elbowroom.agents import logging_edits
from elbowroom.memory.keyvalue import entries
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.search import index
from elbowroom.memory.team import tasks
from elbowroom.memory.timeline import current_session
from elbowroom.peers import claims, notes, peers
from elbowroom.repo.room import Room
from elbowroom.store.migrations import MIGRATIONS
from elbowroom.store.space import Space
from support.files import under
from support.waiting import PATIENCE_SECONDS, wait_for

CROWD = 32
fork = multiprocessing.get_context("fork")

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")]


def open_each(folders, gate):
    try:
        for folder in folders:
            gate.wait(PATIENCE_SECONDS)
            notes.leave(Space(str(folder)), "someone", None, "here")
    except BaseException:
        gate.abort()
        raise


def test_a_crowd_opens_new_and_older_spaces_at_once(tmp_path):
    folders = [tmp_path / f"{age}{number}" for number in range(20) for age in ("new", "old")]
    for number, folder in enumerate(folders[1::2]):
        folder.mkdir()
        version = 1 + number % (len(MIGRATIONS) - 1)
        statements = ["PRAGMA journal_mode = WAL", *itertools.chain(*MIGRATIONS[:version])]
        with closing(sqlite3.connect(folder / "space.db")) as old:
            old.executescript(";".join([*statements, f"PRAGMA user_version = {version}"]))
    gate = fork.Barrier(CROWD)
    crowd = [fork.Process(target=open_each, args=(folders, gate)) for _ in range(CROWD)]
    for process in crowd:
        process.start()
    for process in crowd:
        process.join()
    assert [process.exitcode for process in crowd] == [0] * CROWD
    for folder in folders:
        assert Space(str(folder)).query("SELECT count(*) FROM notes") == [(CROWD,)]


LASTING = {
    "note": "SELECT body FROM notes",
    "event": "SELECT content ->> 'mark' FROM events",
    "knowledge": "SELECT title FROM knowledge",
    "entry": "SELECT key FROM entries",
    "session": "SELECT name FROM sessions",
    "task": "SELECT description FROM tasks",
}


def write_until_stopped(root, number, receipts, stop):
    room, chance = Room(root, patience=60), random.Random(number)
    space = room.space
    window = peers.join(space, peers.WINDOW, "editor", root, os.getpid())
    agent = peers.act(space, peers.join(space, peers.AGENT, "agent", root, os.getpid()))
    writes = {
        "note": lambda mark: notes.leave(space, agent.name, None, mark),
        "event": lambda mark: logging_edits.log(
            room, agent, agent.name, "step", {"mark": mark}, ["t"]
        ),
        "knowledge": lambda mark: knowledge.save(room, agent.name, "pitfall", mark, "x"),
        "entry": lambda mark: entries.store(space, entries.Writer(agent.name), mark, {}),
        "session": lambda mark: current_session.start(room, agent, agent.name, mark, None, True),
        "task": lambda mark: tasks.start(space, agent.name, mark, {}),
        "claim": lambda mark: claims.announce(space, agent.id, root, [mark], "", 5),
        "typing": lambda mark: claims.share_unsaved(space, window, mark, b"private words", None),
        "index": lambda _: index.catch_up(space),
    }
    with open(receipts / str(number), "w", buffering=1) as receipt:
        for step in itertools.count():
            if stop.value:
                os._exit(0)  # without leaving, as a crash would
            kind, mark = chance.choice(list(writes)), f"w{number}s{step}"
            writes[kind](mark)
            receipt.write(f"{kind} {mark}\n")


def test_writers_killed_at_random_lose_nothing_and_leave_no_ghost(app, tmp_path):
    root, receipts, stop = str(app.root), tmp_path / "receipts", fork.RawValue("b", 0)
    receipts.mkdir()
    crowd = [
        fork.Process(target=write_until_stopped, args=(root, number, receipts, stop), daemon=True)
        for number in range(CROWD)
    ]
    for process in crowd:
        process.start()

    def acknowledged():
        lines = (line for file in receipts.iterdir() for line in file.read_text().splitlines())
        return [line.split() for line in lines]

    victims = random.Random(1).sample(crowd, CROWD // 2)
    wait_for(lambda: len(list(receipts.iterdir())) == CROWD)
    for victim in victims:
        goal = len(acknowledged()) + 100
        wait_for(lambda goal=goal: len(acknowledged()) > goal)
        victim.kill()
        victim.join()
    space = Space(str(app / ".git/elbowroom"))
    survivors = {process.pid for process in crowd if process not in victims}
    assert {peer.pid for peer in peers.live(space)} == survivors
    stop.value = 1
    for process in crowd:
        process.join()

    assert sorted(process.exitcode for process in crowd) == [-9] * 16 + [0] * 16
    for kind, sql in LASTING.items():
        promised = {mark for written, mark in acknowledged() if written == kind}
        assert promised
        assert promised <= {value for (value,) in space.query(sql)}
    assert peers.live(space) == space.query("SELECT * FROM claims") == []
    files = [file for file in under(app / ".git/elbowroom") if file.is_file()]
    assert space.query("PRAGMA integrity_check") == [("ok",)]
    space.close()
    assert not any(b"private words" in file.read_bytes() for file in files if file.exists())
