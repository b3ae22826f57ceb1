"""The server is restored from a backup."""

import random

import pytest

from elbowroom.errors import ElbowroomError
from elbowroom.memory.keyvalue import entries
from elbowroom.memory.knowledge import knowledge
from elbowroom.peers import notes
from elbowroom.repo import other_machines
from elbowroom.sync import joining, status
from elbowroom.sync.exchange import Exchange, connect
from support.postgres import sql

pytestmark = pytest.mark.heavy


def say(clone, *bodies):
    for body in bodies:
        notes.leave(clone.space, notes.PERSON, None, body)
    clone.sync()


def bodies(clone):
    return {note.body for note in notes.newest(clone.space, 999)}


def settle(*clones):
    for clone in clones * 2:
        clone.sync()


def behind(clone):
    return status.of(clone.room)["behind"]


def epoch(url):
    return sql(url, "SELECT epoch FROM elbowroom.spaces")[0][0]


def test_a_clone_notices_although_the_numbers_have_passed_its_own(clone, postgres, url):
    early, late, reader = clones = [clone(name) for name in ("early", "late", "reader")]
    settle(*clones)
    backup, first_epoch = postgres.dump(url), epoch(url)
    say(late, "lost")
    reader.sync()
    postgres.restore(url, backup)
    say(early, *"abcdefgh")  # it has lost nothing, so it cannot know

    assert "the server was restored" in reader.run("sync", "status").stdout
    assert epoch(url) == first_epoch
    reader.sync()
    second_epoch = epoch(url)
    assert second_epoch != first_epoch
    assert behind(early)
    early.sync()
    assert "lost" in bodies(early)  # though its writer is still away
    settle(*clones)
    assert [bodies(each) for each in clones] == [{"lost", *"abcdefgh"}] * 3
    assert epoch(url) == second_epoch
    assert [behind(each) for each in clones] == [None] * 3
    senders = [{n.body: n.sender for n in notes.newest(c.space, 99)}["lost"] for c in clones]
    assert senders == ["user@late", "user", "user@late"]


def test_clones_converge_through_random_restores(clone, postgres, url):
    clones, chance = [clone(name) for name in ("first", "second", "third")], random.Random(3)
    item = knowledge.save(clones[0].room, "someone", "decision", "Shared", "first")
    settle(*clones)
    backups, written = [postgres.dump(url)], set()
    for step in map(str, range(40)):
        machine, luck = chance.choices(clones, (5, 5, 1))[0], chance.random()
        if luck < 0.12:
            backups.append(postgres.dump(url))
        elif luck < 0.3:
            postgres.restore(url, chance.choice(backups))
        else:
            entries.retrieve(machine.space, entries.Writer("someone"), "key")
            entries.store(machine.space, entries.Writer("someone"), "key", last := step)
            knowledge.correct(machine.room, item.id, "someone", content=step)
            say(machine, step)
            written.add(step)
    settle(*clones)
    clones.append(clone("newcomer"))
    settle(*clones)
    for each in clones:
        assert bodies(each) == written
        assert knowledge.get(each.room, item.id).content == last
        assert entries.last_known(each.space, entries.MEMORY, "key").data == last
        assert behind(each) is None


def test_an_open_connection_sends_and_takes_nothing_until_it_has_noticed(clone, postgres, url):
    desk, laptop = clone("desk"), clone("laptop")
    settle(desk, laptop)
    backup, me = postgres.dump(url), joining.joined(desk.room)
    say(desk, "lost")
    exchange = Exchange(desk.room, me, server := connect(desk.space, me))
    exchange.heartbeat()
    postgres.restore(url, backup)
    say(laptop, *"abcdef")
    exchange.pull()
    exchange.push_rows()
    server.close()
    laptop.sync()
    assert bodies(desk) == bodies(laptop) == {"lost", *"abcdef"}


def test_work_that_was_undone_meanwhile_goes(clone, postgres, url):
    desk, laptop = clone("desk"), clone("laptop")
    settle(desk, laptop)
    backup = postgres.dump(url)
    laptop.change("a.txt", 13)
    settle(laptop, desk)
    postgres.restore(url, backup)
    desk.sync()
    assert other_machines.work(desk.space, None)  # it stands until the laptop says otherwise
    laptop.git("checkout", "a.txt")
    settle(laptop, desk)
    assert other_machines.work(desk.space, None) == []


def test_a_name_that_was_given_out_twice_is_reported(clone, postgres, url, app, tmp_path):
    clone("desk").sync()
    backup, first = postgres.dump(url), clone("laptop")
    say(first, "from the first")
    postgres.restore(url, backup)
    second = clone("other")
    joining.leave(second.room)
    joining.join(second.room, url, None, "laptop", False)
    say(second, "from the second")
    with pytest.raises(ElbowroomError, match="sync leave"):
        first.sync()
    joining.leave(first.room)
    assert joining.join(first.room, url, None, "laptop", False).machine == "laptop-2"
    settle(first, second)
    assert bodies(first) == bodies(second) == {"from the first", "from the second"}


def test_records_beyond_the_spaces_last_number_still_arrive(clone, url):
    desk, laptop = clone("desk"), clone("laptop")
    settle(desk, laptop)
    [(last,)] = sql(url, "SELECT last_seq FROM elbowroom.spaces")
    say(laptop, "one", "two")
    sql(url, "UPDATE elbowroom.spaces SET last_seq = %s", (last,))
    desk.sync()
    assert bodies(desk) == {"one", "two"}


def test_status_says_in_step_only_when_nothing_is_left_to_exchange(clone, url):
    desk, laptop = clone("desk"), clone("laptop")
    settle(desk, laptop)
    for change, said in (
        (lambda: notes.leave(desk.space, "someone", None, "mine"), "1 record to send"),
        (lambda: say(laptop, "theirs"), "to receive"),
        (lambda: desk.change("a.txt", 13), "not sent yet"),
        (lambda: sql(url, "DROP SCHEMA elbowroom CASCADE"), "does not exist"),
    ):
        change()
        assert said in behind(desk)
        desk.sync()
        assert behind(desk) is None
    assert desk.run("sync", "status").stdout.endswith("\nIn step.\n")
    other_machines.remember(desk.space, "skipped", 1)
    assert "In step" not in desk.run("sync", "status").stdout
