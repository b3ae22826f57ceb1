"""Importing this registers every tool."""

from elbowroom.mcp.tools import awareness

__all__ = ["awareness"]
