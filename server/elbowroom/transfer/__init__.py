"""Imports other programs' stores, and exports and imports a whole space."""

from importlib import import_module

from elbowroom.checkpoints import permanent
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.memory.search import index
from elbowroom.repo.room import Room
from elbowroom.text import one_line
from elbowroom.transfer.tally import Tally

TOOL_SETS = {
    "wormhole": "core,timeline",
    "agora": "core,timeline",
    "semantic-memory": "core,memory,team,peers,system",
}
"""What each program's users need to keep their prompts."""


def run_import(room: Room, program: str, path: str, tally: Tally, **options: str) -> None:
    """Imports all of the store at `path`, or else nothing."""
    name = "whole_space" if program == "elbowroom" else program.replace("-", "_")
    try:
        with room.space.transaction():
            import_module(f"elbowroom.transfer.{name}").run(room, path, tally, **options)
    except (
        ElbowroomError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        OverflowError,
        OSError,
    ) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        if isinstance(error, SpaceError) and error.is_the_rows_fault:
            cause = f"it cannot be stored: {error.__cause__}"
        where = f"{tally.place}: " if tally.place else ""
        raise ElbowroomError(f"{where}{one_line(cause, 500)}. Nothing was imported") from None
    permanent.take_in(room)
    index.catch_up(room.space)
