"""Plans putting our entries into one file, or taking them out, so that undoing is exact."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from elbowroom import hosts, system
from elbowroom.errors import ElbowroomError
from elbowroom.git import installation
from elbowroom.setup import files, host_entries, places, settings_file
from elbowroom.setup.files import FileReceipt
from elbowroom.setup.places import SKILL, HostPlace
from elbowroom.setup.plan import InitPlan, by_file, described
from elbowroom.setup.settings_file import OurEntries, Settings
from elbowroom.system.location import find_git_dir


def add(plan: InitPlan, shared: Sequence[HostPlace], tools: str | None, *, gated: bool) -> None:
    """Plans putting our entries at `shared`, the places in one file."""
    first = shared[0]
    with plan.about(first.path):
        before, program = plan.content(first.file), host_entries.this_program()
        earlier = plan.receipt(first.file)
        is_edited = _is_edited(before, shared, earlier)
        if is_edited and first.part == SKILL:
            plan.notices.append(
                f"{plan.shown(first.path)} may have changes of yours, so it stays as it is. "
                "For the present skill, delete it and run this again."
            )
            return
        after = settings_file.with_ours(before, shared, program, tools, gated=gated)
        plan.notices += [f"{plan.shown(first.path)}: {why}" for why in why_ignored(after, shared)]
        if before is None or earlier is None:
            receipt = FileReceipt(before, files.digest(after), new_folders(plan, first.file))
        else:
            receipt = FileReceipt(
                _undone(before, shared, earlier), files.digest(after), earlier.folders
            )
        plan.put(first.path, described(shared), after, receipt, is_edited=is_edited)


def new_folders(plan: InitPlan, file: str) -> list[str]:
    folders = map(str, Path(file).parents)
    return [each for each in folders if each in plan.folders_to_remove or not os.path.exists(each)]


def remove(
    plan: InitPlan,
    shared: Sequence[HostPlace],
    *,
    keeping: Sequence[str] = (),
    replaced: bool = False,
) -> None:
    """Plans taking our entries out of one file.

    `keeping` names the parts that stay. `replaced` entries go only once the new ones are in.
    """
    first = shared[0]
    with plan.about(first.path):
        before, receipt = plan.content(first.file), plan.receipt(first.file)
        if before is None:
            after, kept = None, None
        elif keeping and (replaced or not _is_as_written(before, receipt)):
            after = settings_file.without_ours(before, shared, created=False, keeping=keeping)
            undone = _undone(before, shared, receipt)
            kept = FileReceipt(undone, files.digest(after), receipt.folders if receipt else [])
        else:
            after, kept = _undone(before, shared, receipt), None
        about = described([place for place in shared if place.part not in keeping] or shared)
        about += ", now in your own settings" if replaced else ""
        is_edited = _is_edited(before, shared, receipt)
        if is_edited and first.part == SKILL and after == before:
            plan.notices.append(f"{plan.shown(first.path)} may have changes of yours, so it stays.")
        plan.put(first.path, about, after, kept, needs_the_earlier=replaced, is_edited=is_edited)
        plan.folders_to_remove += receipt.folders if receipt else []


def _is_as_written(data: bytes, receipt: FileReceipt | None) -> bool:
    return receipt is not None and receipt.written == files.digest(data)


def _is_edited(
    data: bytes | None, shared: Sequence[HostPlace], receipt: FileReceipt | None
) -> bool:
    """Whether the user may have changed what `init` wrote there."""
    if not data or _is_as_written(data, receipt):
        return False
    return not settings_file.is_standard(data, shared)


def _undone(data: bytes, shared: Sequence[HostPlace], receipt: FileReceipt | None) -> bytes | None:
    if receipt and _is_as_written(data, receipt):
        return receipt.original
    return settings_file.without_ours(data, shared, created=not receipt or receipt.original is None)


def leaving_worktree(plan: InitPlan, names: Sequence[str], root: str) -> list[list[HostPlace]]:
    """These hosts' places there, by file, without the files that a remaining host shares."""
    by_name = by_file(place for name in names for place in places.in_worktree(name, root))
    for other in (places.in_worktree(name, root) for name in hosts.NAMES):
        if other.hooks.file not in by_name and found_at(plan, other.hooks).hooks:
            for place in other:
                by_name.pop(place.file, None)
    return list(by_name.values())


def is_users_too(place: HostPlace) -> bool:
    """True for a worktree's place where that is the home folder, and so holds the user's file."""
    return any(place.file == each.file for name in hosts.NAMES for each in places.of_user(name))


def found_at(plan: InitPlan, place: HostPlace) -> OurEntries:
    """Our entries at a place. Empty if its file is unreadable, which changing it will report."""
    with suppress(ElbowroomError, OSError):
        return settings_file.found(plan.content(place.file), place)
    return OurEntries({}, {})


def why_ignored(data: bytes, shared: Sequence[HostPlace]) -> list[str]:
    strict = [place for place in shared if hosts.load(place.host).SETUP.get("strict_json")]
    if not strict or strict[0].part == SKILL:
        return []
    with settings_file.opened(data, strict[0]) as settings:
        if not isinstance(settings, Settings) or settings.document.is_strict:
            return []
    return [f"{places.title(strict[0].host)} ignores it while it has comments or trailing commas."]


def is_tracked(place: HostPlace) -> bool:
    inside = _in_git(place)
    return bool(inside and installation.is_tracked(*inside))


def is_committed(place: HostPlace) -> bool:
    """Whether our entries are in the branch's own version of the file, for the whole team."""
    inside = _in_git(place)
    return bool(inside and installation.is_committed_with(*inside, "elbowroom"))


def _in_git(place: HostPlace) -> tuple[str, str] | None:
    root = place.worktree
    path = system.relative_to(root, place.file) if root and find_git_dir(root) else None
    return (root, path) if root and path and os.path.exists(place.file) else None
