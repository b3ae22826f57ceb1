"""Commands about notes."""

from elbowroom.lsp.commands.request import CommandCall
from elbowroom.peers import notes, recipients


def note(request: CommandCall) -> str:
    left = notes.leave(
        request.room.space, request.peer.name, request.optional("to"), request.text("body")
    )
    absence = recipients.absence(request.room, left.recipient)
    return f"Note left for {left.recipient or 'everyone'}. {absence or ''}".rstrip()


def withdraw(request: CommandCall) -> str:
    notes.withdraw(request.room.space, request.text("id"), request.peer.name)
    return "Note withdrawn. Those who read it will be told."
