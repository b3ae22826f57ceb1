import json
import random
import threading
from typing import get_args

import psycopg
import pytest

from elbowroom.memory.keyvalue import concurrent_writes, entries, rules
from elbowroom.memory.keyvalue.strategies import Strategy
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.search import index
from elbowroom.peers import notes
from elbowroom.repo import other_machines
from elbowroom.sync import outbox
from support.files import files_holding
from support.postgres import PASSWORD, sql
from support.repos import Repo
from support.waiting import wait_for

pytestmark = pytest.mark.heavy

WRITER = entries.Writer("claude-1")  # the same name on every machine, as really happens


def bodies(clone):
    return sorted(note.body for note in notes.newest(clone.space, 999))


def values(clone):
    return {entry.key: entry.data for entry in entries.newest(clone.space, 999)}


def settle(*clones):
    for clone in clones * 2:
        clone.sync()


def test_a_notes_end_travels(clone):
    first, second = clone("first"), clone("second")
    lasting = notes.leave(first.space, "user", None, "lasting", minutes=60)
    wrong = notes.leave(first.space, "user", None, "wrong", minutes=60)
    settle(first, second)
    notes.withdraw(second.space, wrong.id, "user")
    settle(second, first)

    assert bodies(first) == bodies(second) == ["This no longer holds: wrong", "lasting"]
    assert notes.ends_at(second.space, lasting) == lasting.created_at + 3600


def test_each_strategy_gives_one_value_everywhere(clone):
    first, second, third = clones = [clone(name) for name in ("first", "second", "third")]
    for strategy in get_args(Strategy):
        rules.add(first.space, strategy, strategy)
    settle(*clones)
    for machine, name in ((second, "early"), (first, "late")):
        for strategy in get_args(Strategy):
            entries.store(machine.space, WRITER, strategy, {name: 1})
    settle(*clones)

    assert values(first) == values(second) == values(third)
    found = values(third)
    assert [version["data"] for version in found.pop("keep_both")["versions"]] == [
        {"late": 1},
        {"early": 1},
    ]
    assert found == {
        "last_write_wins": {"late": 1},
        "merge": {"early": 1, "late": 1},
        "keep_local": {"late": 1},  # the first to reach the server
        "keep_remote": {"early": 1},
        "manual": {"late": 1},
    }
    assert len(concurrent_writes.newest(third.space)) == 6
    [pending] = concurrent_writes.newest(third.space, "pending")
    entries.resolve(third.space, WRITER, pending.id, {"agreed": 1})
    settle(third, first, second)
    assert values(second)["manual"] == {"agreed": 1}
    assert concurrent_writes.newest(second.space, "pending") == []


def test_random_writes_and_exchanges_converge_and_merges_lose_nothing(clone):
    clones, chance = [clone(name) for name in ("first", "second", "third")], random.Random(1)
    for strategy in get_args(Strategy):
        rules.add(clones[0].space, strategy, strategy)
    item = knowledge.save(clones[0].room, "someone", "decision", "Shared", "first")
    settle(*clones)
    merged = {}
    for step in range(200):
        machine, key = chance.choice(clones), chance.choice(get_args(Strategy))
        if chance.random() < 0.15:
            machine.sync()
        elif chance.random() < 0.1 and key != "merge":
            entries.remove(machine.space, [key], "deleted")
            knowledge.correct(machine.room, item.id, "someone", content=f"step {step}")
            last = f"step {step}"
        else:
            old = entries.retrieve(machine.space, WRITER, key)
            kept = old.data if old and key == "merge" else {}
            entries.store(machine.space, WRITER, key, kept | {str(step): 1})
            merged |= {str(step): 1} if key == "merge" else {}
    settle(*clones)
    assert values(clones[0]) == values(clones[1]) == values(clones[2])
    assert values(clones[0])["merge"] == merged
    assert [knowledge.get(each.room, item.id).content for each in clones] == [last] * 3
    assert [outbox.size(each.space) for each in clones] == [0, 0, 0]


def test_three_clones_converge_through_every_interruption(clone, editor, postgres, url):
    clones = [clone(name) for name in ("first", "second", "third")]
    windows, written = [editor(each) for each in clones], []

    def all_write(occasion):
        for each in clones:
            written.append(f"{occasion} on {each.root.parent.name}")
            notes.leave(each.space, "someone", "nobody", written[-1])

    def converge():
        wait_for(lambda: all(bodies(each) == sorted(written) for each in clones))

    all_write("calm")
    converge()
    sql(
        url,
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE application_name = 'elbowroom'",
    )
    all_write("cut")
    converge()

    postgres.stop()
    try:
        all_write("offline")
        windows[0].wait(lambda: windows[0].state["behind"])
        windows[0].wait(lambda: windows[0].state["outcome"] == "not-fully-checked")
        assert "Sync is behind" in clones[0].run("check").stdout
        assert clones[0].run("sync", "once").returncode == 2
    finally:
        postgres.start()
    converge()
    windows[0].wait(lambda: not windows[0].state["behind"] and not windows[0].state["reasons"])

    heir = editor(clones[0])
    windows[0].process.kill()
    all_write("orphaned")
    converge()
    heir.wait(lambda: len(heir.state["peers"]) == 2)

    sql(url, "DELETE FROM elbowroom.records; DELETE FROM elbowroom.spaces")  # a lost database
    all_write("wiped")
    converge()
    clones.append(clone("fourth"))
    wait_for(lambda: clones[3].sync() or bodies(clones[3]) == sorted(written))
    assert index.find(clones[3].room, "orphaned")


def test_a_push_that_was_never_acknowledged_is_not_doubled(clone, monkeypatch):
    first, second = clone("first"), clone("second")
    entries.store(first.space, WRITER, "decision:x", {"step": 1})
    notes.leave(first.space, "someone", None, "once")
    with monkeypatch.context() as killed:
        killed.setattr(outbox, "settle", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            first.sync()
    second.sync()
    entries.retrieve(second.space, WRITER, "decision:x")
    entries.store(second.space, WRITER, "decision:x", {"step": 2})
    settle(second, first)
    assert values(first) == values(second) == {"decision:x": {"step": 2}}
    assert bodies(second) == ["once"]
    assert concurrent_writes.newest(first.space) == []


def test_a_transaction_that_commits_late_is_not_skipped(clone, url):
    slow, quick, reader = clone("slow"), clone("quick"), clone("reader")
    settle(slow, quick, reader)
    sql(url, """CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS
        'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON elbowroom.records INITIALLY DEFERRED
        FOR EACH ROW WHEN (new.machine = 'slow') EXECUTE FUNCTION stall()""")  # fmt: skip
    with psycopg.connect(url, autocommit=True) as holder:
        holder.execute("SELECT pg_advisory_lock(7)")
        pushes = []
        for waiting, each in enumerate((slow, quick), 1):
            notes.leave(each.space, "someone", None, each.root.parent.name)
            pushes.append(threading.Thread(target=each.sync))
            pushes[-1].start()
            blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            wait_for(
                lambda n=waiting, q=blocked: sql(url, q)[0][0] >= n or not pushes[-1].is_alive()
            )
        pulling = threading.Thread(target=reader.sync)
        pulling.start()
        wait_for(lambda: sql(url, blocked)[0][0] >= 3 or not pulling.is_alive())
    for thread in (*pushes, pulling):
        thread.join()
    reader.sync()
    assert bodies(reader) == ["quick", "slow"]


def test_a_bad_row_is_skipped_and_the_rest_arrive(clone, url):
    desk = clone("desk")
    desk.sync()
    note = {"id": "n", "sender": "x\x1b[2J", "recipient": None, "body": "good", "created_at": 1e9}
    work = {"worktree": "w", "branch": "b", "base": "a" * 40, "files": {}}
    rows = [
        ("notes", "not JSON"),
        ("notes", json.dumps(note | {"body": None})),
        ("notes", json.dumps(note | {"id) VALUES (1); --": 1})),
        ("entries", json.dumps({"scope": "memory", "key": "k", "clock": "[]"})),
        ("peers", json.dumps([{"name": 5}])),
        ("work", json.dumps(work | {"base": "--output=x"})),
        ("work", json.dumps(work | {"files": {"../outside": {"form": "deleted"}}})),
        ("sqlite_master", "{}"),
        ("events", "[" * 100_000),
        ("notes", json.dumps(note)),
    ]
    for number, (kind, body) in enumerate(rows, 100):
        insert = (
            "INSERT INTO elbowroom.records SELECT name, %s, %s, %s, 'far', %s FROM elbowroom.spaces"
        )
        sql(url, insert, (kind, str(number), number, body))
    sql(url, "UPDATE elbowroom.spaces SET last_seq = 200")
    desk.sync()
    assert bodies(desk) == ["good"]
    assert other_machines.state(desk.space, "skipped") == len(rows) - 1
    assert desk.check() == []
    assert "\x1b" not in desk.run("note").stdout


def test_each_mistake_in_joining_gets_one_line(app, url, postgres, tmp_path):
    app.commit()
    app.git("clone", "-q", "--depth=1", app.root.as_uri(), tmp_path / "shallow")
    (tmp_path / "without/psycopg").mkdir(parents=True)
    (tmp_path / "without/psycopg/__init__.py").write_text("raise ModuleNotFoundError")

    def refusal(repo, address, **options):
        done = repo.run("sync", "join", address, **options)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert PASSWORD not in done.stderr
        return done.stderr

    assert "no PostgreSQL URL" in refusal(app, f"mysql://team:{PASSWORD}@localhost/db")
    assert "no PostgreSQL URL" in refusal(app, url.replace(PASSWORD, f"x@{PASSWORD}"))
    assert "authentication failed" in refusal(app, url.replace(PASSWORD, f"{PASSWORD}2"))
    assert "does not exist" in refusal(app, postgres.url("nowhere"))
    assert "--space NAME" in refusal(Repo(tmp_path / "shallow"), url)
    assert "`postgres` extra" in refusal(app, url, env={"PYTHONPATH": str(tmp_path / "without")})
    assert app.run("sync", "status").stdout == "This clone has joined no server.\n"
    assert Repo(tmp_path / "shallow").run("sync", "join", url, "--space", "shop").returncode == 0
    sql(url, "UPDATE elbowroom.version SET version = 99")
    assert "newer than this Elbowroom" in refusal(app, url)


def test_the_documented_grants_are_enough(app, url, monkeypatch):
    assert (
        Repo.create(app.root.with_name("first"), {"x": "x"}).run("sync", "join", url).returncode
        == 0
    )
    sql(url, f"""CREATE ROLE member LOGIN PASSWORD '{PASSWORD}';
        GRANT USAGE ON SCHEMA elbowroom TO member;
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA elbowroom
        TO member""")  # fmt: skip
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert app.run("sync", "join", url.replace(f"team:{PASSWORD}", "member")).returncode == 0
    app.run("note", "hello")
    assert app.run("sync", "once").stdout.startswith("Sent 2")
    assert not files_holding(app / ".git", PASSWORD)
