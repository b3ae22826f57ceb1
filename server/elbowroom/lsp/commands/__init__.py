"""The commands that editors can run. Each takes one object, and runs off the event loop."""

from collections.abc import Callable

from elbowroom.lsp.commands import agents, claims, collisions, memory, notes, plan, versions
from elbowroom.lsp.commands.request import CommandCall

PLAIN: dict[str, Callable[[CommandCall], object]] = {
    "note": notes.note,
    "notes": notes.listed,
    "readNote": notes.read,
    "withdrawNote": notes.withdraw,
    "unmute": collisions.unmute,
    "versions": versions.listed,
    "dismissLoss": versions.dismiss,
    "lastLanding": plan.last_landing,
    "claim": claims.claim,
    "release": claims.release,
    "saveDecision": memory.save_decision,
    "search": memory.search_memory,
    "readHit": memory.read_hit,
    "turns": agents.listed_turns,
    "changes": agents.changed_files,
    "undoTurn": agents.undo_turn,
    "comment": agents.comment,
    "processes": agents.processes_of,
    "takeQuestion": agents.take_question,
}
"""Those that need nothing more from the editor."""
