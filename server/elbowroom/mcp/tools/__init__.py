"""Importing this registers every tool."""

from elbowroom.mcp.tools import (
    collisions,
    keyvalue,
    knowledge,
    notes,
    peers,
    system,
    team,
    timeline,
    waiting,
    why,
)

__all__ = [
    "collisions",
    "keyvalue",
    "knowledge",
    "notes",
    "peers",
    "system",
    "team",
    "timeline",
    "waiting",
    "why",
]
