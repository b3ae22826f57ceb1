"""Reads what `init` has left in a folder."""

import tomllib

from elbowroom.setup.jsonc import JsonDocument
from support.files import under


def tree(folder):
    inside = [path for path in under(folder) if "objects" not in path.parts]
    return {path: path.read_bytes() if path.is_file() else None for path in inside}


def parsed(file):
    text = file.read_bytes().decode("utf-8-sig")
    return tomllib.loads(text) if file.suffix == ".toml" else JsonDocument(text).data


def servers(file):
    return parsed(file)["mcp_servers" if file.suffix == ".toml" else "mcpServers"]
