"""Notes between peers. They go to names, not processes, so they outlive both ends."""

import json
import time
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Set
from typing import NamedTuple

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.store.space import Space, new_id
from elbowroom.text import age, one_line, quoted, redaction

PERSON = "user"
"""The address of whoever is at the keyboard."""

OF_LANDING = "land-"  # begins the id of a note that says why a branch did not land

_ATTACHED = 3
_ATTACHED_CHARS = 500
_DAY = 24 * 3600
_WITHDRAWAL = "-withdrawn"  # after a note's id, it makes the id of the note that says so

# Conditions on a row of `notes`.
HOLDS = "NOT EXISTS (SELECT 1 FROM note_ends WHERE note_id = id AND ends_at <= :now)"
IS_WITHDRAWAL = f"id GLOB '*{_WITHDRAWAL}'"
_READ = "SELECT 1 FROM note_reads WHERE note_id = id AND reader = :reader"
_READ_BY_ANYONE = "EXISTS (SELECT 1 FROM note_reads WHERE note_id = id)"
_MINE = "COLLATE NOCASE IN (SELECT value FROM json_each(:names))"
_ADDRESSED = f"(recipient {_MINE} OR recipient COLLATE NOCASE IS NULL AND NOT sender {_MINE})"
_INHERITED = f"""recipient COLLATE NOCASE IN (SELECT value FROM json_each(:predecessors))
    AND NOT sender {_MINE} AND (NOT {_READ_BY_ANYONE} OR EXISTS ({_READ}))"""
# Only those who read a note need to hear that it was withdrawn.
_CONCERNS_ME = f"""(NOT {IS_WITHDRAWAL} OR EXISTS (
    SELECT 1 FROM note_reads WHERE reader = :reader
    AND note_id = substr(id, 1, length(id) - {len(_WITHDRAWAL)})))"""
_OLD_NEWS = f"""(created_at < :since AND {_READ_BY_ANYONE}
    AND NOT EXISTS (SELECT 1 FROM note_ends WHERE note_id = id)
    AND sender IN (SELECT value FROM json_each(:agents)))"""
_WINDOWS = "(SELECT value FROM json_each(:windows))"
# The person wrote it to everyone in an editor, or was shown it there and then wrote to its sender.
_DONE_IN_EDITOR = f"""(recipient IS NULL AND sender IN {_WINDOWS} OR EXISTS (
    SELECT 1 FROM note_reads JOIN notes AS reply
    ON reply.recipient = notes.sender COLLATE NOCASE AND reply.created_at >= read_at
    WHERE note_id = notes.id AND reader IN {_WINDOWS} AND reply.sender IN {_WINDOWS}
    AND reply.id NOT GLOB '*{_WITHDRAWAL}'))"""


def is_person(name: str) -> bool:
    """Whether a reader would take the name for `user`."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    visible = (each for each in letters if unicodedata.category(each)[0] not in "CZ")
    return "".join(visible) == PERSON


def is_a_persons(space: Space, name: str) -> bool:
    """`user`, the same on another machine, or an editor window's name."""
    return is_person(name.partition("@")[0]) or peers.is_a_windows_name(space, name.strip())


class Note(NamedTuple):
    id: str
    sender: str
    recipient: str | None  # None for everyone
    body: str
    created_at: float
    type: str = "note"
    is_json: bool = False  # whether the body is JSON text

    @property
    def is_withdrawal(self) -> bool:
        return self.id.endswith(_WITHDRAWAL)

    def line(self, limit: int) -> str:
        sender, when = one_line(self.sender, limits.NAME_CHARS), age(time.time() - self.created_at)
        return f"Note from {sender}{self._audience()}, {when} ago: {quoted(self.body, limit)}"

    def _audience(self) -> str:
        return "" if self.recipient else " to everyone"


class _Inherited(Note):
    def _audience(self) -> str:
        return f" to {one_line(self.recipient or '', limits.NAME_CHARS)}, who has left"


_COLUMNS = ", ".join(Note._fields)


class Reader(NamedTuple):
    """Reads are recorded under `name`. Notes to any of `addresses` arrive as well.

    An `agent` also gets what the agents before it in its worktree never read.
    """

    name: str
    addresses: tuple[str, ...] = ()
    agent: Peer | None = None

    @classmethod
    def of(cls, peer: Peer, branch: str | None) -> "Reader":
        agent = peer if peer.kind == peers.AGENT else None
        return cls(peer.name, tuple(filter(None, (peer.alias, branch))), agent)


def leave(
    space: Space,
    sender: str,
    recipient: str | None,
    body: str,
    type: str = "note",
    is_json: bool = False,
    *,
    minutes: float | None = None,
) -> Note:
    """Without `minutes`, it holds until it is withdrawn."""
    if minutes is not None and not 0 < minutes <= limits.NOTE_MINUTES:
        raise ElbowroomError(
            f"a note lasts more than 0 and at most {limits.NOTE_MINUTES:,} minutes"
        )
    if not body.strip():
        raise ElbowroomError("a note's body cannot be empty")
    if len(body) > limits.NOTE_CHARS:
        raise ElbowroomError(f"a note has at most {limits.NOTE_CHARS:,} characters")
    if recipient and (addressed := peers.get(space, recipient)):
        recipient = addressed.name
    recipient = one_line(recipient or "", limits.NAME_CHARS) or None
    sender = one_line(sender, limits.NAME_CHARS)
    note = Note(new_id(), sender, recipient, body, time.time(), type, is_json)
    with space.transaction():
        if minutes:
            _end(space, note.id, note.created_at + minutes * 60)
        insert(space, note)
    return note


def withdraw(space: Space, note_id: str, name: str) -> Note:
    """Withdraws a note. Those who have read it are told so, by a note from `name`."""
    note_id, now = note_id.strip(), time.time()
    with space.transaction():
        sql = f"SELECT {_COLUMNS}, {HOLDS} FROM notes WHERE id = :id AND NOT {IS_WITHDRAWAL}"
        if not (row := space.one(sql, {"id": note_id, "now": now})):
            raise ElbowroomError(
                f"no note has the id {quoted(note_id, 40)}; `elbowroom note --list` shows the ids"
            )
        note, holds = Note(*row[:-1]), row[-1]
        if not holds:
            raise ElbowroomError("that note has already expired or been withdrawn")
        if not _may_withdraw(space, name, note):
            raise ElbowroomError(f"that note is {one_line(note.sender)}'s; ask with a note")
        # From its start, so that it has ended on a machine whose clock is behind too.
        _end(space, note.id, 0)
        body = f"This no longer holds: {one_line(note.body, 200)}"
        notice = Note(note.id + _WITHDRAWAL, name, note.recipient, body, now)
        _end(space, notice.id, now + _DAY)
        insert(space, notice)
    return note


def _may_withdraw(space: Space, name: str, note: Note) -> bool:
    """A person may withdraw any note; an agent its own, and those of agents that have left."""
    if name.lower() == note.sender.lower() or is_a_persons(space, name):
        return True
    is_here = any(peer.name == note.sender for peer in peers.live(space))
    return not is_here and note.sender in peers.agent_names(space)


def _end(space: Space, note_id: str, moment: float) -> None:
    sql = "INSERT INTO note_ends VALUES (?1, ?2) ON CONFLICT DO UPDATE SET ends_at = ?2"
    space.execute(sql, (note_id, moment))


def insert(space: Space, note: Note) -> bool:
    """False if a note of that id is here already."""
    note = note._replace(body=(redaction.mask_json if note.is_json else redaction.mask)(note.body))
    sql = f"INSERT INTO notes ({_COLUMNS}) VALUES ({','.join('?' * len(note))})"
    return bool(space.execute(f"{sql} ON CONFLICT (id) DO NOTHING", note))


def unread(space: Space, reader: Reader, limit: int, *, asked: bool = False) -> list[Note]:
    """Returns the unread notes, oldest first. They count as read only once they are shown.

    Unless the reader `asked` for its notes, it is spared old news: what an agent left over a day
    before the reader came, if somebody has read it and it was given no time to last.
    """
    if is_person(reader.name):
        windows = {"windows": json.dumps(sorted(peers.window_names(space)))}
        condition = f"NOT EXISTS ({_READ}) AND NOT {_DONE_IN_EDITOR}"
        return _select(space, reader, condition, "", limit, windows)
    found = _select(space, reader, f"NOT EXISTS ({_READ})", "", limit)
    since = reader.agent.started_at - _DAY if reader.agent and not asked else 0
    if all(note.created_at >= since for note in found):
        return found
    values = {"since": since, "agents": json.dumps(peers.agent_names(space))}
    return _select(space, reader, f"NOT EXISTS ({_READ}) AND NOT {_OLD_NEWS}", "", limit, values)


def to_deliver(space: Space, reader: Reader) -> tuple[list[Note], str]:
    """The notes to attach to a hook's or a tool's answer, and their text."""
    waiting = unread(space, reader, _ATTACHED + 1)
    lines = [note.line(_ATTACHED_CHARS) for note in waiting[:_ATTACHED]]
    if len(waiting) > _ATTACHED or any(len(note.body) > _ATTACHED_CHARS for note in waiting):
        lines.append("read_notes has the rest.")
    return waiting[:_ATTACHED], "\n".join(lines)


def newest(space: Space, limit: int) -> list[Note]:
    """Returns the newest notes that still hold, whoever they are for."""
    sql = f"SELECT {_COLUMNS} FROM notes WHERE {HOLDS} ORDER BY seq DESC LIMIT :limit"
    return [Note(*row) for row in space.query(sql, {"now": time.time(), "limit": limit})]


def listed(
    space: Space, person: Collection[str], most_own: int, most_others: int
) -> tuple[list[Note], int]:
    """The newest that hold, and how many older ones do.

    Those from `person`, those to them and all others are counted apart, so none crowds out another.
    """
    holding = f"FROM notes WHERE {HOLDS} AND NOT {IS_WITHDRAWAL}"
    is_from = f"(sender {_MINE} OR sender GLOB '{PERSON}@*')"
    is_to = f"coalesce(recipient, '') {_MINE}"
    shares = {is_from: most_own, is_to: most_own, f"NOT {is_from} AND NOT {is_to}": most_others}
    chosen = " UNION ".join(
        f"SELECT * FROM (SELECT seq {holding} AND {condition} ORDER BY seq DESC LIMIT {most})"
        for condition, most in shares.items()
    )
    sql = f"""SELECT {_COLUMNS}, (SELECT count(*) {holding}) FROM notes
        WHERE seq IN ({chosen}) ORDER BY seq DESC"""
    rows = space.query(sql, {"now": time.time(), "names": json.dumps(sorted(person))})
    return [Note(*row[:-1]) for row in rows], rows[0][-1] - len(rows) if rows else 0


def last_number(space: Space) -> int:
    """Grows with every note and withdrawal."""
    return int(space.query("SELECT coalesce(max(seq), 0) FROM notes")[0][0])


def ends_at(space: Space, note: Note) -> float | None:
    row = space.one("SELECT ends_at FROM note_ends WHERE note_id = ?", (note.id,))
    return row[0] if row else None


def names_used(space: Space) -> set[str]:
    """Returns the names of those who have left or read a note."""
    sql = "SELECT sender FROM notes UNION SELECT reader FROM note_reads"
    return {name for (name,) in space.query(sql)}


def count(space: Space) -> int:
    return int(space.query("SELECT count(*) FROM notes")[0][0])


def already_read(space: Space, reader: Reader, limit: int) -> list[Note]:
    """Returns the last few notes that it has read, oldest first."""
    condition = f"EXISTS ({_READ}) AND NOT {IS_WITHDRAWAL}"
    return _select(space, reader, condition, "DESC", limit)[::-1]


def undelivered(space: Space, reader: Reader, limit: int) -> list[Note]:
    """Returns the notes not yet delivered. Being shown beside another answer does not count."""
    return _select(space, reader, f"NOT EXISTS ({_READ} AND delivered_at IS NOT NULL)", "", limit)


def _select(
    space: Space,
    reader: Reader,
    condition: str,
    order: str,
    limit: int,
    values: Mapping[str, object] | None = None,
) -> list[Note]:
    names = [reader.name, *reader.addresses]
    predecessors = peers.predecessors(space, reader.agent) if reader.agent else []
    rows = space.query(
        f"""SELECT {_COLUMNS}, {_ADDRESSED} FROM notes WHERE ({_ADDRESSED} OR {_INHERITED})
        AND {condition} AND {HOLDS} AND {_CONCERNS_ME} ORDER BY seq {order} LIMIT :limit""",
        {
            "names": json.dumps(names),
            "predecessors": json.dumps(predecessors),
            "reader": reader.name,
            "now": time.time(),
            "limit": limit,
            **(values or {}),
        },
    )
    return [(Note if is_addressed else _Inherited)(*row) for *row, is_addressed in rows]


def mark_read(space: Space, reader: Reader, shown: Iterable[Note]) -> None:
    with space.transaction():
        for note in shown:
            space.execute(
                "INSERT OR IGNORE INTO note_reads (note_id, reader, read_at) VALUES (?, ?, ?)",
                (note.id, reader.name, time.time()),
            )


def news_for_window(
    space: Space, window: Peer, own_names: Set[str], waiting: Iterable[Note]
) -> list[Note]:
    """Those of its unread notes that a window pops up. The others are only listed.

    It has one of its `own_names` in each of its worktrees.
    Of what came before it opened, that is what has a recipient and the person has not seen yet.
    """
    person = {PERSON, *peers.window_names(space)} - {window.name}

    def is_news(note: Note) -> bool:
        rows = space.query("SELECT reader FROM note_reads WHERE note_id = ?", (note.id,))
        readers = {name for (name,) in rows}
        if note.created_at >= window.started_at:
            return own_names.isdisjoint(readers)
        return bool(note.recipient) and person.isdisjoint(readers)

    return [note for note in waiting if note.sender not in own_names and is_news(note)]


def mark_delivered(space: Space, reader: Reader, handed: Iterable[Note]) -> None:
    with space.transaction():
        for note in handed:
            space.execute(
                "INSERT INTO note_reads VALUES (?1, ?2, ?3, ?3) "
                "ON CONFLICT DO UPDATE SET delivered_at = ?3",
                (note.id, reader.name, time.time()),
            )


def import_delivery(space: Space, note_id: str, reader: str, at: float) -> None:
    """Records that another program delivered the note, unless it has been read here."""
    sql = "INSERT OR IGNORE INTO note_reads VALUES (?1, ?2, ?3, ?3)"
    space.execute(sql, (note_id, reader, at))
