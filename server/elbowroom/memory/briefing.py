"""The handover: what an agent needs at the start, in a fixed number of characters."""

from elbowroom.awareness import answers, notes, presence
from elbowroom.awareness.engine import Check
from elbowroom.awareness.notes import Note, Reader
from elbowroom.awareness.peers import Peer
from elbowroom.awareness.room import Room
from elbowroom.lean import NamedTuple
from elbowroom.text import one_line

_NOTES = 20


class Briefing(NamedTuple):
    text: str
    notes: list[Note]  # those that fitted
    problems: list[str]


def compose(room: Room, peer: Peer, reader: Reader, limit: int) -> Briefing:
    report = Check(room, peer).everything()
    unread = {
        note: one_line(note.line(250), 400) for note in notes.unread(room.space, reader, _NOTES)
    }
    others = presence.others(room, peer)
    heading = presence.introduction(room, peer) + ("" if others else " Nobody else is here.")
    heading += " No collisions." if report.clear else ""
    sections = [
        ("Could not check:", report.problems + report.notices),
        ("Collisions:", [answers.headline(c) for c in report.collisions if c.is_news]),
        ("Unread notes:", list(unread.values())),
        ("Here:", others),
    ]
    body = answers.within(limit - len(heading) - 1, sections)
    shown = [note for note, line in unread.items() if line in body]
    return Briefing(f"{heading}\n{body}".strip(), shown, report.problems)
