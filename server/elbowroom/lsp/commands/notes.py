"""Commands about notes."""

from typing import Any

from elbowroom import limits
from elbowroom.lsp import overview
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.peers import notes, recipients


def note(request: CommandCall) -> str:
    left = notes.leave(
        request.room.space, request.peer.name, request.optional("to"), request.text("body")
    )
    absence = recipients.absence(request.room, left.recipient)
    return f"Note left for {left.recipient or 'everyone'}. {absence or ''}".rstrip()


def listed(request: CommandCall) -> list[dict[str, Any]]:
    """The notes that hold, the newest first."""
    held = notes.newest(request.room.space, limits.RESULTS)
    return [overview.note_in(request.room, note) for note in held if not note.is_withdrawal]


def read(request: CommandCall) -> None:
    """Records that the person has opened it, so that no terminal shows it as unread."""
    space, person = request.room.space, notes.Reader(notes.PERSON)
    waiting, wanted = notes.unread(space, person, limits.RESULTS), request.text("id")
    notes.mark_read(space, person, [note for note in waiting if note.id == wanted])


def withdraw(request: CommandCall) -> str:
    notes.withdraw(request.room.space, request.text("id"), request.peer.name)
    return "Note withdrawn. Those who read it will be told."
