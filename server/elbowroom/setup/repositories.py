"""Writes a repository's list of hosts, and remembers the repositories that have one.

They share the entries in the user's settings, so those stay until the last of them is undone.
"""

import os
from pathlib import Path

from elbowroom import system
from elbowroom.client import opt_in
from elbowroom.repo.room import Room
from elbowroom.setup import files

_HEADING = "# Written by `elbowroom init`: the agents that are set up here, with their tool sets."


def list_file(common_dir: str) -> str:
    return system.canonical(os.path.join(common_dir, opt_in.FILE))


def listed_for(room: Room) -> opt_in.Listed:
    return opt_in.listed_in(room.repository.common_dir) if room.repository else {}


def list_content(listed: opt_in.Listed) -> bytes | None:
    rows = [f"{host} {sets}".rstrip() for host, sets in sorted(listed.items())]
    return "\n".join([_HEADING, *rows, ""]).encode() if rows else None


def is_edited(data: bytes | None) -> bool:
    """Whether a repository's list holds more than its hosts, such as a comment."""
    return bool(data) and list_content(opt_in.parsed(data or b"")) != data


def _records() -> Path:
    return Path(system.state_directory(os.environ), "init", "repositories")


def record(common_dir: str) -> None:
    """Remembers this repository or forgets it, by whether it has a list now."""
    file = _records() / files.digest(os.fsencode(common_dir))[:32]
    if not opt_in.listed_in(common_dir):
        file.unlink(missing_ok=True)
    elif not file.exists():
        os.makedirs(system.state_directory(os.environ), mode=0o700, exist_ok=True)
        files.replace(str(file), os.fsencode(common_dir), private=True)


def set_up_for(host: str) -> list[str]:
    """The common directories of the repositories that list this host."""
    known = sorted(os.fsdecode(file.read_bytes()) for file in _records().glob("[0-9a-f]" * 32))
    return [common_dir for common_dir in known if host in opt_in.listed_in(common_dir)]
