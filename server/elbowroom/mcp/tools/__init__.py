"""Importing this registers every tool."""

from elbowroom.mcp.tools import awareness, knowledge, memory, peers, system, team, timeline

__all__ = ["awareness", "knowledge", "memory", "peers", "system", "team", "timeline"]
