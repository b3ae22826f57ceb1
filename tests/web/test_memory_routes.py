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


def terms(room):
    """The key's data, tags, and the hours that it has left."""
    now = entry(room)
    return now.data, now.tags, now.expires_at and round((now.expires_at - time.time()) / 3600)


def test_a_chosen_value_keeps_its_own_tags_and_expiry(room, ask):
    seeds.pending_conflict(room, "port", 1, 2, {"tags": ["old"], "seconds": 3600}, tags=["new"])
    [seen] = ask(memory.Conflicts)
    shown = [(seen[side]["tags"], seen[side]["expires_at"]) for side in ("stored", "incoming")]
    assert shown == [(["old"], entry(room).expires_at), (["new"], None)]
    for choice, wanted in [("incoming", (2, ["new"], None)), ("own", (3, ["old", "new"], None))]:
        settled = settle(ask, choice, value="3")
        assert terms(room) == wanted
        ask(memory.UndoSettling, settled=settled)
        assert terms(room) == (1, ["old"], 1)
    entries.resolve(room.space, AGENT, seen["id"], 2)
    assert terms(room) == (2, ["new"], None)


def test_a_value_that_expired_while_it_waited_gets_its_time_again(room, ask, monkeypatch):
    seeds.pending_conflict(room, "port", 1, 2, seconds=2 * 3600, confidence=0.5)
    tomorrow = time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    settle(ask, "incoming")
    assert (terms(room), entry(room).confidence) == ((2, [], 2), 0.5)


def test_two_decisions_on_one_key_are_undone_in_turn(room, ask):
    first = seeds.pending_conflict(room, "port", 1, 2)
    second = entries.store(room.space, entries.Writer("gemini-1"), "port", 3).conflict.id
    settled = [
        ask(memory.Settle, id=each, version=entry(room).version, choice="incoming")
        for each in (first, second)
    ]
    with pytest.raises(ElbowroomError, match="has changed since"):
        ask(memory.UndoSettling, settled=settled[0])
    for each in reversed(settled):
        ask(memory.UndoSettling, settled=each)
    assert (entry(room).data, ask(memory.ConflictCount)) == (1, 2)


def test_two_corrections_are_undone_in_turn(room, ask):
    item = knowledge.save(room, "claude-1", "decision", "Hashes", "bcrypt")._asdict()
    first = ask(memory.Correct, **item | {"content": "argon2"})
    second = ask(memory.Correct, **first | {"content": "scrypt"})
    with pytest.raises(ElbowroomError, match="changed this meanwhile"):
        ask(memory.UndoCorrection, **item, saved=first)
    ask(memory.UndoCorrection, **first, saved=second)
    ask(memory.Withdraw, id=item["id"])
    ask(memory.Restore, id=item["id"])
    back = ask(memory.UndoCorrection, **item, saved=first)
    assert (back["content"], back["author"]) == ("bcrypt", "claude-1")


def test_memory_is_found_by_a_half_typed_word(room, ask):
    knowledge.save(room, "claude-1", "convention", "Money is in cents", "Never a float")
    seeds.event(room, {"decision": "Use argon2", "rationale": "It is slow"}, action="decision")
    for typed in ("m", "mo", "mon", "Mone", "money", "cents flo"):
        assert [each["title"] for each in ask(memory.MemorySearch, query=typed)] == [
            "Money is in cents"
        ]
    assert ask(memory.MemorySearch, query="ratio") == []


def test_the_text_filter_reads_what_a_row_shows_and_no_names_of_fields(room, ask):
    seeds.event(room, {"decision": "Use argon2", "rationale": "It is slow"}, action="decision")
    ratio = seeds.event(room, {"decision": "Crop", "rationale": "The ratio"}, action="decision")
    runs = {n: seeds.event(room, {"command": "make", "exit_code": n}) for n in (0, 1, "1", 127)}
    seeds.event(room, {"failed_count": 0, "nested": {"ratio": None}}, action="test_result")
    failed = seeds.event(room, {"failed_count": 2, "id": 2**70}, action="test_result")
    for text, wanted in [
        ("ratio", [ratio]),
        ("exit 1", [runs["1"], runs[1]]),
        ("make  EXIT 0", [runs[0]]),
        ("exit 127 claude", [runs[127]]),
        ("failed", [failed]),
        (str(2**70), [failed]),
        ("command", []),
        (":", []),
        ("crop the " * 4 + "ratio", [ratio]),
        ("crop the " * 4 + "rationale", []),
    ]:
        assert [each["id"] for each in ask(timeline.Events, text=text)] == wanted, text
        assert ask(timeline.EventCount, text=text)["total"] == len(wanted), text


def test_a_session_and_a_tag_count_what_their_links_list(room, ask):
    session = seeds.session(room, "login")
    for action in ("turn_prompt", "cmd_run", "decision", "turn_stop"):
        seeds.event(room, {}, action=action, tags=["auth"], session=session)
    [listed], [tag] = ask(timeline.Sessions), ask(timeline.Tags)
    assert listed["event_count"] == len(ask(timeline.Events, session=session)) == 2
    assert tag["count"] == len(ask(timeline.Events, tag="auth")) == 2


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
    ask(memory.UndoCorrection, **item._asdict() | {"saved": saved})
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
