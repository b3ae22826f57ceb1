"""The tool that says why a line is here."""

from elbowroom.agents.callers import Caller
from elbowroom.mcp.registry import tool
from elbowroom.supervision import why_wording
from elbowroom.supervision.why import about, place_of

_AUTHORS_LISTED = 8


@tool("core", "reads")
def why(caller: Caller, path: str) -> str:
    """Who wrote path:LINE[-LINE], and what they were asked."""
    reasons = about(caller.room, place_of(caller.room, path))
    return why_wording.for_agent(reasons, _AUTHORS_LISTED)
