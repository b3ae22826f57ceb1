"""The door for agents: the only code that knows MCP."""
