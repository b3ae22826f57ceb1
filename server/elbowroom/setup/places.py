"""Where each host keeps its configuration, in a worktree and for the user."""

import glob
import os
import re
import shutil
from dataclasses import dataclass
from typing import NamedTuple

from elbowroom import hosts, system
from elbowroom.repo.room import Room

HOOKS, SERVER, SKILL = "hooks", "server", "skill"

# The extension sets this to its editor's name, wherever that keeps its extensions.
_EDITOR_VARIABLE = "ELBOWROOM_EDITOR"


@dataclass(frozen=True)
class HostPlace:
    """One part of one host's set-up. Parts and hosts may share a file."""

    host: str
    part: str
    path: str
    worktree: str | None  # its root, or None in the user's settings

    @property
    def file(self) -> str:
        return system.canonical(self.path)


class Places(NamedTuple):
    hooks: HostPlace
    server: HostPlace
    skill: HostPlace


def of_user(host: str) -> Places:
    return _places(host, None)


def in_worktree(host: str, root: str) -> Places:
    return _places(host, root)


def _places(host: str, root: str | None) -> Places:
    def path(pair: tuple[str, str]) -> str:
        return _expand(pair[1]) if root is None else os.path.normpath(os.path.join(root, pair[0]))

    setup = hosts.load(host).SETUP
    return Places(
        HostPlace(host, HOOKS, path(setup["hooks"]), root),
        HostPlace(host, SERVER, path(setup["server"]), root),
        HostPlace(host, SKILL, os.path.join(path(setup["skills"]), "elbowroom", "SKILL.md"), root),
    )


def shown(room: Room, path: str) -> str:
    if inside := system.relative_to(room.here.root, path):
        return inside
    below_home = system.relative_to(os.path.expanduser("~"), path)
    return f"~/{below_home}" if below_home else path


def title(host: str) -> str:
    return hosts.load(host).SETUP["title"]


def hooks_host(host: str) -> str:
    """The name that its entries use, which is another host's if they share a hook file."""
    return hosts.load(host).SETUP.get("hooks_of", host)


def _expand(path: str) -> str:
    path = re.sub(r"^\$\{(\w+):-(.*?)\}", lambda found: os.environ.get(found[1]) or found[2], path)
    return os.path.abspath(os.path.expanduser(path))


def hosts_in_use(root: str) -> list[str]:
    def shows(sign: str) -> bool:
        if sign.startswith("./"):
            return os.path.exists(os.path.join(root, sign))
        return os.path.exists(_expand(sign)) if "/" in sign else bool(shutil.which(sign))

    return [
        host
        for host in hosts.NAMES
        if has_extension(host) or any(map(shows, hosts.load(host).SETUP["signs"]))
    ]


def has_extension(host: str) -> bool:
    """True if the host's editor has our extension, which gives it the server without an entry."""
    folders = hosts.load(host).SETUP.get("extensions")
    if folders is None:
        return False
    pattern = f"{folders.removeprefix('~/')}/elbowroom.elbowroom-*"
    installed = glob.glob(pattern, root_dir=os.path.expanduser("~"))
    return bool(installed) or os.environ.get(_EDITOR_VARIABLE) == host
