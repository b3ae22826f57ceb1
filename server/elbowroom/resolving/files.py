"""Gives one unmerged path an outcome, from its three stages and its attributes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from elbowroom.git import diff
from elbowroom.resolving import lock_files, resolver
from elbowroom.resolving.regions import Differ, Markers, Texts
from elbowroom.resolving.resolver import LEFT, PROPOSED, RESOLVED
from elbowroom.text import is_binary

NAME_TAKEN = "one side renamed a file to this name, which the other also took"
_MARKER_SIZE = 7
_LINK, _SUBMODULE = "120000", "160000"
_AS_TEXT = ("set", "text", "union")  # values of the attribute `merge`


class Stage(NamedTuple):
    mode: str
    text: bytes  # as git stores it; empty for a submodule


class Stages(NamedTuple):
    base: Stage | None
    ours: Stage | None
    theirs: Stage | None

    @property
    def texts(self) -> Texts:
        base, ours, theirs = (each.text if each else b"" for each in self)
        return base, ours, theirs


class Settled(NamedTuple):
    outcome: str
    text: bytes | None = None  # as git would store it; None if git's own result is to stay
    mode: str | None = None
    reason: str = ""
    awaits_tool: bool = False  # a lock file, which is left until `settle_lock` has run


def marker_size(attributes: Mapping[str, str]) -> int:
    size = attributes.get("conflict-marker-size", "")
    return (size.isdecimal() and int(size)) or _MARKER_SIZE


def settle(
    path: str,
    stages: Stages,
    attributes: Mapping[str, str],
    *,
    labels: tuple[str, str] = ("ours", "theirs"),
    base_label: str | None = None,
    differ: Differ = diff.hunks,
) -> Settled:
    """`attributes` are as `git check-attr` gives them, without the unspecified ones.

    A file that is left has a text, with markers, only if some of its conflicts were settled.
    With a `base_label`, those show the base too, as in git's style zdiff3.
    """
    if reason := why_not_by_lines(stages, attributes, labels):
        return Settled(LEFT, reason=reason)
    if (mode := _mode(stages)) is None:
        return Settled(LEFT, reason="both sides added it, and only one made it executable")
    if lock_files.is_lock(path, stages.texts[1]):
        return Settled(LEFT, None, mode, "it is a lock file, which only its tool can merge", True)
    size = marker_size(attributes)
    if any(re.search(rb"(?m)^<{%d} \S+:" % (size + 1), side) for side in stages.texts[1:]):
        return Settled(LEFT, reason=NAME_TAKEN)
    markers = Markers(*labels, base_label, size)
    found = resolver.resolve(path, *stages.texts, markers=markers, differ=differ)
    has_new_ends = len({b"\r\n" in text for text in stages.texts}) > 1  # so every line conflicts
    if found.outcome != LEFT and not (found.conflicts or has_new_ends):
        return Settled(LEFT, reason="its lines merge, so git stopped at its name or its folder")
    if found.outcome == LEFT and all(each.outcome == LEFT for each in found.conflicts):
        return Settled(LEFT, reason=found.reason)
    return Settled(found.outcome, found.text, mode, found.reason)


def why_not_by_lines(
    stages: Stages, attributes: Mapping[str, str], labels: tuple[str, str] = ("ours", "theirs")
) -> str | None:
    """None for a conflict between the lines of two ordinary files."""
    base, ours, theirs = stages
    modes = {each.mode for each in stages if each}
    if _SUBMODULE in modes:
        return "it is a submodule"
    if _LINK in modes:
        return "it is a symbolic link"
    if not (ours or theirs):
        return "each side renamed it, to a different name"
    if not (ours and theirs):
        has, lacks = labels if ours else reversed(labels)
        if base:
            return f"{lacks} deleted it, and {has} changed or renamed it"
        return f"{has} put it here, and {lacks} renamed it, moved its folder or took its name"
    if (driver := attributes.get("merge", "set")) in ("unset", "binary"):
        return "its attributes say that it is not to be merged"
    if driver not in _AS_TEXT:
        return f"it has its own merge driver, {driver}"
    if (name := attributes.get("filter", "unset")) not in ("set", "unset"):
        return f"it is stored through the filter {name}"
    return "it is a binary file" if any(map(is_binary, stages.texts)) else None


def _mode(stages: Stages) -> str | None:
    """The one that a side changed it to. None if they differ and there is no base."""
    base, ours, theirs = (each.mode if each else None for each in stages)
    return ours if theirs in (base, ours) else theirs if ours == base else None


def settle_lock(
    root: str,
    path: str,
    stages: Stages,
    others: Mapping[str, str],
    *,
    started: lock_files.Started | None = None,
    is_dry_run: bool = False,
) -> Settled:
    """Runs the tool of a lock file in `root`, a checkout that holds the rest of the merge.

    `others` has the outcome of each other unmerged path. The checkout ends up as it was.
    """
    try:
        manifests = {each: others[each] for each in lock_files.manifests_among(others, path)}
        if waiting := [each for each, outcome in manifests.items() if outcome == LEFT]:
            raise lock_files.NotLockedError(f"it is a lock file, and waits for {waiting[0]}")
        lock_files.check(root, path, stages.texts)
        text, doubt = (
            (None, "") if is_dry_run else lock_files.merge(root, path, stages.texts, started)
        )
    except lock_files.NotLockedError as error:
        return Settled(LEFT, reason=str(error))
    if proposed := [each for each, outcome in manifests.items() if outcome == PROPOSED]:
        doubt = doubt or f"it follows from {proposed[0]}, which is only proposed"
    return Settled(PROPOSED if doubt else RESOLVED, text, _mode(stages), doubt)
