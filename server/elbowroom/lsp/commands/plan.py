"""The merge plan, as a document. The server never lands: the editor runs `land` itself."""

from typing import Any

from elbowroom.git.moving import Mover
from elbowroom.landing import planning, wording
from elbowroom.landing.model import Forecast
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.store import unsaved
from elbowroom.text import listing


def merge_plan(request: CommandCall) -> dict[str, Any]:
    """The merge plan as JSON, with its text. It never runs a test."""
    room = request.room
    plan = planning.make(room, into=request.optional("into"), typed_in=room.here.root)
    return plan.as_json() | {
        "text": wording.as_text(plan) + "\n",
        "home": room.here.root,
        "forecast": _forecast(plan.land) if plan.land else [],
    }


def _forecast(land: Forecast) -> list[str]:
    """The plan's text leaves the order out where it is that of plain git."""
    return wording.forecast(land) or [f"It would land {listing(land.plan.order, 10) or 'nothing'}."]


def last_landing(request: CommandCall) -> dict[str, Any] | None:
    """By this the editor knows what its `land` did, and that Undo would take back just that."""
    move = Mover(planning.common_dir_of(request.room)).last()
    if move is None:
        return None
    return {"id": move.id, "into": move.name, "branches": [*move.branches], "is_undo": move.is_undo}


def copy_of_merge_plan(request: CommandCall, text: str) -> str:
    """Writes the plan to a file, for editors that can only be shown one."""
    return unsaved.write_copy(request.room.space, request.peer.id, "merge-plan.txt", text.encode())
