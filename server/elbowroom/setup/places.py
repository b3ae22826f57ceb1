"""Where each host keeps its configuration, in a worktree and for the user."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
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


def entries_of_user(host: str) -> list[HostPlace]:
    """Its hooks and server. The host whose hooks it shares may keep them in a second file."""
    hooks, server, _ = of_user(host)
    shared = replace(of_user(hooks_host(host)).hooks, host=host)
    return [hooks, server] if shared.file == hooks.file else [hooks, shared, server]


def in_worktree(host: str, root: str) -> Places:
    return _places(host, root)


def _places(host: str, root: str | None) -> Places:
    def path(pair: tuple[str, str]) -> str:
        return expanded(pair[1]) if root is None else os.path.normpath(os.path.join(root, pair[0]))

    setup = hosts.load(host).SETUP
    return Places(
        HostPlace(host, HOOKS, path(setup["hooks"]), root),
        HostPlace(host, SERVER, path(setup["server"]), root),
        HostPlace(host, SKILL, skill_in(path(setup["skills"])), root),
    )


def skill_in(folder: str) -> str:
    return os.path.join(folder, "elbowroom", "SKILL.md")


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


def with_sharers(names: Sequence[str]) -> list[str]:
    """These hosts, and those that share their hooks."""
    return [name for name in hosts.NAMES if hooks_host(name) in map(hooks_host, names)]


def expanded(path: str) -> str:
    path = re.sub(r"^\$\{(\w+):-(.*?)\}", lambda found: os.environ.get(found[1]) or found[2], path)
    return os.path.abspath(os.path.expanduser(path))


def has_extension(host: str) -> bool:
    """True if the host's editor has our extension, which gives it the server without an entry."""
    folders = hosts.load(host).SETUP.get("extensions")
    if folders is None:
        return False
    pattern = f"{folders.removeprefix('~/')}/elbowroom.elbowroom-*"
    installed = glob.glob(pattern, root_dir=os.path.expanduser("~"))
    return bool(installed) or os.environ.get(_EDITOR_VARIABLE) == host
