"""Undo, conflicts and the timeline's filters, without a browser."""

import time
import unicodedata

import pytest

from elbowroom.errors import ElbowroomError
from elbowroom.memory.keyvalue import entries
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.timeline import statistics
from elbowroom.web.dashboard import memory, timeline
from elbowroom.web.dashboard.projects import ShownProject
from web import seeds

AGENT = entries.Writer("claude-1")


@pytest.fixture
def ask(room):
    return lambda question, /, **fields: question(**fields).answer(ShownProject(room, "app"))


def settle(ask, choice, **fields):
    [seen] = ask(memory.Conflicts)
    return ask(memory.Settle, id=seen["id"], version=seen["version"], choice=choice, **fields)


def entry(room):
    return entries.last_known(room.space, entries.MEMORY, "port")


@pytest.mark.parametrize("has_expired", [False, True])
def test_a_key_that_is_gone_is_shown_so_and_stays_gone(room, ask, has_expired):
    seeds.pending_conflict(room, "port", 1, 2)
    if has_expired:
        entries.put(room.space, entry(room)._replace(expires_at=time.time() - 1))
    else:
        entries.remove(room.space, ["port"], "deleted")
    [seen] = ask(memory.Conflicts)
    assert (seen["stored"], seen["has_expired"]) == (None, has_expired)

    settled = settle(ask, "incoming")
    assert (entry(room).data, entry(room).is_live) == (2, True)
    ask(memory.UndoSettling, settled=settled)
    assert (entry(room).is_live, ask(memory.ConflictCount)) == (False, 1)
    settle(ask, "stored")
    assert (entry(room).is_live, ask(memory.ConflictCount)) == (False, 0)


def test_undo_brings_back_the_exact_value_but_never_over_a_later_write(room, ask):
    seeds.pending_conflict(room, "port", 1, 2)
    entries.store(room.space, AGENT, "port", [2**70 + 1, None], tags=["net"])
    settled = settle(ask, "own", value="3")
    ask(memory.UndoSettling, settled=settled)
    assert (entry(room).data, entry(room).tags) == ([2**70 + 1, None], ["net"])
    with pytest.raises(ElbowroomError, match="already been undone"):
        ask(memory.UndoSettling, settled=settled)

    settled = settle(ask, "incoming")
    entries.retrieve(room.space, AGENT, "port")
    entries.store(room.space, AGENT, "port", 4)
    with pytest.raises(ElbowroomError, match="has changed since"):
        ask(memory.UndoSettling, settled=settled)
    assert entry(room).data == 4


def test_a_search_finds_the_conflicts_of_a_key(room, ask):
    seeds.pending_conflict(room, "deploy:targetHost", "Änderung", "b")
    seeds.pending_conflict(room, "port", 1, 2)
    for text in ("deploy:targetHost", "targethost", "HOST", "änderung", "key:deploy", "(deploy)"):
        found = ask(memory.Conflicts, query=text)
        assert [each["key"] for each in found] == ["deploy:targetHost"], text


def test_a_correction_and_a_withdrawal_are_undone_whole(room, ask):
    item = knowledge.save(
        room, "claude-1", "decision", "Hashes", "bcrypt", files=[".", "a.txt"], confidence=0.5
    )
    saved = ask(memory.Correct, **item._asdict() | {"content": "argon2", "files": []})
    ask(memory.UndoCorrection, **item._asdict() | {"updated_at": saved["updated_at"]})
    ask(memory.Withdraw, id=item.id)
    assert ask(memory.MemorySearch, query="bcrypt") == []

    twin = knowledge.save(room, "codex-1", "decision", "Hashes", "scrypt")
    with pytest.raises(ElbowroomError, match="another decision has this title"):
        ask(memory.Restore, id=item.id)
    assert [each["id"] for each in ask(memory.Withdrawn)] == [item.id]
    ask(memory.Withdraw, id=twin.id)
    ask(memory.Restore, id=item.id)
    assert knowledge.get(room, item.id)._replace(updated_at=item.updated_at) == item
    assert len(ask(memory.MemorySearch, query="bcrypt")) == 1


def test_the_text_filter_and_its_count_agree_in_any_letter_case(room, ask):
    german = seeds.event(room, {"command": "Änderung der Straße"}, tags=["Prüfung"])
    tagged = seeds.event(room, {"command": "make"}, tags=["docs"])
    seeds.event(room, {"command": "make docs für ПРИВЕТ"})
    file = seeds.event(room, {"file_path": unicodedata.normalize("NFD", "Übung.txt")})
    for text, wanted in [
        ("änderung", [german]),
        ("ÄNDERUNG STRASSE", [german]),
        ("#prüfung", [german]),
        ("#DOCS", [tagged]),
        ("übung", [file]),
        ("привет make", [file - 1]),
        ("привет änderung", []),
    ]:
        assert [each["id"] for each in ask(timeline.Events, text=text)] == wanted, text
        assert ask(timeline.EventCount, text=text)["total"] == len(wanted), text


def test_a_most_edited_file_opens_the_edits_that_were_counted(room, ask):
    for name in ("a.txt", "a.txt", "src/a.txt", "a.txt.bak", "A.txt", "100% ü.txt"):
        seeds.event(room, {"file_path": name, "description": "like a.txt"}, action="file_edit")
        seeds.event(room, {"file_path": name}, action="file_read")
    counted = dict(statistics.edited_files(room))
    assert counted["a.txt"] == 2
    assert {name: len(ask(timeline.Events, file=name)) for name in counted} == counted
    assert {name: ask(timeline.EventCount, file=name)["total"] for name in counted} == counted


def test_newer_leads_back_through_the_same_pages(room, ask):
    for number in range(10):
        seeds.event(room, {"n": number}, at=1000.1 + number // 4)
    starts = [None]
    while len(page := ask(timeline.Events, before=starts[-1], limit=3)) == 3:
        starts.append(page[-1]["cursor"])
    assert [ask(timeline.EventCount, before=start, limit=3) for start in starts[1:]] == [
        {"total": 10, "newer": 3 * pages, "newer_page": start}
        for pages, start in enumerate(starts[:-1], 1)
    ]
