"""Our block in `.git/info/exclude`.

Git overwrites an ignored file without a word when a pull brings one of that name. So the block
lists only files that are ours alone, and never one to which the user may add settings.
"""

import codecs
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from elbowroom import hosts, system
from elbowroom.errors import ElbowroomError
from elbowroom.setup import files, places
from elbowroom.setup.files import FileReceipt
from elbowroom.setup.places import SKILL, HostPlace
from elbowroom.setup.plan import InitPlan

_BEGIN, _END = b"# Created by `elbowroom init`:", b"# End of elbowroom's files."
_BLOCK = re.compile(rb"%s.*?%s(\r?\n|\Z)" % (re.escape(_BEGIN), re.escape(_END)), re.DOTALL)


def is_only_ours(place: HostPlace) -> bool:
    return place.part == SKILL or Path(place.path).stem == "elbowroom"


def update(plan: InitPlan) -> None:
    """Plans the block, with the files that `init` created in any worktree and nobody edited."""
    room = plan.room
    if room.repository is None:
        return
    created = set()
    for worktree in room.worktrees():
        for place in filter(is_only_ours, _places_in(worktree.root)):
            exists = place.file in plan.changes or os.path.exists(place.file)
            receipt = plan.receipt(place.file) if exists else None
            if receipt and receipt.original is None and _is_unedited(plan, place, receipt):
                created.add(system.relative_to(worktree.root, place.file))
    path = _path(room.repository.common_dir)
    with plan.about(path):
        ours = {
            _rule(system.relative_to(worktree.root, file) or "")
            for worktree in room.worktrees()
            for place in _places_in(worktree.root)
            for file in (place.path, place.file)
        }
        after = _listing_only(plan.content(path), sorted(filter(None, created)), ours)
        plan.put(path, "hides Elbowroom's own files from git, and no others", after)


def _is_unedited(plan: InitPlan, place: HostPlace, receipt: FileReceipt) -> bool:
    with suppress(ElbowroomError, OSError):
        return receipt.written == files.digest(plan.content(place.file))
    return False


def _places_in(root: str) -> list[HostPlace]:
    return [place for name in hosts.NAMES for place in places.in_worktree(name, root)]


def _path(common_dir: str) -> str:
    return system.canonical(os.path.join(common_dir, "info", "exclude"))


def _rule(path: str) -> bytes:
    return b"/" + os.fsencode(re.sub(r"([*?\[\\])", r"\\\1", path))


def _listing_only(data: bytes | None, paths: Sequence[str], ours: set[bytes]) -> bytes | None:
    """The exclude file with only `paths` in our block.

    The block goes first, so that the user's own rules overrule it. Their rules inside it move out.
    """

    def users_lines(block: re.Match[bytes]) -> bytes:
        return b"".join(
            line for line in block[0].splitlines(True)[1:-1] if line.strip() not in ours
        )

    rest = _BLOCK.sub(users_lines, data or b"")
    if not paths:
        return data if rest == (data or b"") else rest or None
    newline = b"\r\n" if b"\r\n" in rest else b"\n"
    mark = codecs.BOM_UTF8 if rest.startswith(codecs.BOM_UTF8) else b""
    return mark + newline.join([_BEGIN, *map(_rule, paths), _END, rest.removeprefix(mark)])
