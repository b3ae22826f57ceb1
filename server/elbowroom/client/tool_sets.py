"""The sets in which MCP tools are offered."""

from elbowroom.errors import ElbowroomError
from elbowroom.system import origin

NAMES = ("core", "timeline", "memory", "team", "peers", "system")
ALL = "all"


def chosen(given: str | None) -> list[str]:
    """As a flag gives them, else as `ELBOWROOM_TOOLS` does."""
    text = given or origin.environment().get("ELBOWROOM_TOOLS") or "core"
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in (*NAMES, ALL):
            raise ElbowroomError(f"no tool set is named {name!r}; use {', '.join(NAMES)} or {ALL}")
    return names
