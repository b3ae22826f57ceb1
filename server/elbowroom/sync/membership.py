"""Which server and shared space this clone has joined. It is kept beside the space, not in it."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.repo.other_machines import MEMBERSHIP
from elbowroom.store.space import Space
from elbowroom.system import whole_files

_PASSWORDS = "sync.pgpass"


class Membership(NamedTuple):
    server: dict[str, str]  # libpq's parameters, without a password
    space: str
    machine: str
    project: str
    share_text: bool

    @property
    def address(self) -> str:
        host, port = self.server.get("host", "the local server"), self.server.get("port")
        return host + (f":{port}" if port else "") + f"/{self.server.get('dbname', '')}".rstrip("/")


def load(space: Space) -> Membership | None:
    file = os.path.join(space.directory, MEMBERSHIP)
    try:
        with open(file, encoding="utf-8") as opened:
            return Membership(**json.load(opened))
    except FileNotFoundError:
        return None
    except (OSError, ValueError, TypeError) as error:
        raise ElbowroomError(
            f"{file} cannot be read ({error}); delete it, and join again"
        ) from None


def save(space: Space, membership: Membership, password: str | None) -> None:
    if password:
        escaped = password.replace("\\", "\\\\").replace(":", "\\:")
        _write(space, _PASSWORDS, f"*:*:*:*:{escaped}\n")
    _write(space, MEMBERSHIP, json.dumps(membership._asdict()))


def password_file(space: Space) -> str | None:
    """The file, in libpq's format, that keeps a password which came in the URL."""
    file = os.path.join(space.directory, _PASSWORDS)
    return file if os.path.exists(file) else None


def forget(space: Space) -> None:
    for name in (MEMBERSHIP, _PASSWORDS):
        with suppress(FileNotFoundError):
            system.remove(os.path.join(space.directory, name))


def _write(space: Space, name: str, text: str) -> None:
    whole_files.write(os.path.join(space.directory, name), [text.encode()], private=True)
