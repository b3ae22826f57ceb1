"""Finds the hosts that a user has. What `init` itself has written is no sign of one."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from elbowroom import hosts
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.setup import files, places, repositories
from elbowroom.setup.plan import InitPlan
from elbowroom.setup.planned_entries import found_at


def hosts_in_use(room: Room) -> list[str]:
    """Those that show a sign, and those that an earlier `init --host` set up for this folder."""
    found = [host for host in hosts.NAMES if _is_installed(host, room.here.root)]
    # A host that has no extension is given the server entry of the one whose hooks it shares.
    served = {places.hooks_host(host) for host in found if not places.has_extension(host)}
    earlier = {places.hooks_host(host) for host in hosts.NAMES} - served
    return [h for h in hosts.NAMES if h in found or (h in earlier and _is_set_up(room, h))]


def _is_installed(host: str, root: str) -> bool:
    def shows(sign: str) -> bool:
        if "/" not in sign:
            return _is_on_path(sign)
        path = os.path.join(root, sign) if sign.startswith("./") else places.expanded(sign)
        return os.path.exists(path) and not _is_our_making(Path(path).resolve())

    return places.has_extension(host) or any(map(shows, hosts.load(host).SETUP["signs"]))


def _is_on_path(program: str) -> bool:
    """VS Code's terminals have a `copilot` from an extension, which only offers to install it."""
    folders = [each for each in os.get_exec_path() if "globalStorage" not in Path(each).parts]
    return bool(shutil.which(program, path=os.pathsep.join(folders)))


def _is_our_making(path: Path) -> bool:
    """True for a file that only `init` has written, and for a folder that holds only those."""
    if path.stem == "elbowroom":
        return True
    with suppress(ElbowroomError, OSError):
        if path.is_dir() and not path.is_symlink():
            return any(path.iterdir()) and all(map(_is_our_making, path.iterdir()))
        if (receipt := files.receipt(str(path))) and receipt.original is None:
            return receipt.written == files.digest(files.read(str(path)))
    return False


def _is_set_up(room: Room, host: str) -> bool:
    """It takes both parts, as either alone may be that of another host, which shares the file."""
    plan = InitPlan(room)
    for hooks, server, _ in (places.of_user(host), places.in_worktree(host, room.here.root)):
        found = found_at(plan, hooks)
        is_on = not found.hooks_are_gated or host in repositories.listed_for(room)
        if found.hooks and is_on and found_at(plan, server).server:
            return True
    return False
