"""The merge plan, as a document."""

from typing import Any

from elbowroom.landing import planning, wording
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.store import unsaved


def merge_plan(request: CommandCall) -> dict[str, Any]:
    """The merge plan as JSON, with its text. It never runs a test."""
    room = request.room
    plan = planning.make(room, into=request.optional("into"), typed_in=room.here.root)
    return plan.as_json() | {"text": wording.as_text(plan) + "\n"}


def copy_of_merge_plan(request: CommandCall, text: str) -> str:
    """Writes the plan to a file, for editors that can only be shown one."""
    return unsaved.write_copy(request.room.space, request.peer.id, "merge-plan.txt", text.encode())
