"""Puts the extension's private copy of `elbowroom` on the PATH of shells outside the editor.

The extension keeps a launcher beside that copy (`extension/src/launcher.ts`). It yields to any
other `elbowroom`, and its target outlasts upgrades, so it can simply be copied.
"""

import os
import shutil
import sys
from contextlib import suppress

from elbowroom import hosts, system
from elbowroom.errors import ElbowroomError
from elbowroom.setup import files, places
from elbowroom.setup.files import FileReceipt
from elbowroom.setup.plan import InitPlan
from elbowroom.setup.planned_entries import found_at, new_folders

_MARK = b"#!/bin/sh\n# Elbowroom's launcher"
_ABOUT = "the `elbowroom` command, for shells outside the editor"


def add(plan: InitPlan) -> None:
    """Plans nothing unless this program is the private copy, and the user has no other."""
    script = _launcher_at(os.path.join(os.path.dirname(sys.prefix), "bin", "elbowroom"))
    path = _path()
    found = (shutil.which("elbowroom", path=each) for each in os.get_exec_path() if each)
    has_own = any(not _launcher_at(program) for program in found if program)
    if not script or has_own or (os.path.lexists(path) and not _launcher_at(path)):
        return
    with plan.about(path):
        earlier = plan.receipt(path)
        folders = earlier.folders if earlier else new_folders(plan, path)
        receipt = FileReceipt(None, files.digest(script), folders)
        plan.put(path, _ABOUT, script, receipt, is_edited=_is_edited(plan, path), is_program=True)
    folder = os.path.dirname(path)
    if path in plan.changes and folder not in map(system.canonical, os.get_exec_path()):
        plan.notices.append(
            f"To run `elbowroom` outside the editor, add {plan.shown(folder)} to your PATH."
        )


def remove_if_unused(plan: InitPlan) -> None:
    """Plans removing it, once no host has hooks in the user's settings."""
    path = _path()
    is_used = any(found_at(plan, places.of_user(name).hooks).hooks for name in hosts.NAMES)
    if _launcher_at(path) and not is_used:
        with plan.about(path):
            receipt = plan.receipt(path)
            plan.put(path, _ABOUT, None, is_edited=_is_edited(plan, path))
            plan.folders_to_remove += receipt.folders if receipt else []


def _path() -> str:
    return os.path.join(system.canonical(os.path.expanduser("~/.local/bin")), "elbowroom")


def _launcher_at(path: str) -> bytes | None:
    """None for any other file. A link is the user's, wherever it leads."""
    with suppress(ElbowroomError, OSError):
        if not os.path.islink(path) and (data := files.read(path)) and data.startswith(_MARK):
            return data
    return None


def _is_edited(plan: InitPlan, path: str) -> bool:
    receipt = plan.receipt(path)
    return not receipt or receipt.written != files.digest(plan.content(path))
