"""Finds what a commit of only some lines needs from those that stay uncommitted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.breaks import uses
from elbowroom.breaks.files import Files, new_lines
from elbowroom.breaks.symbols.language import Step
from elbowroom.breaks.symbols.model import MODULE, STAR, UnsureError, Use


class Need(NamedTuple):
    name: str  # such as "Cart.total", or a module's path
    path: str  # of the uncommitted change that is needed
    line: int | None  # on disk
    added: Sequence[bytes] = ()  # lines of that change, by which its author is known
    removed: Sequence[bytes] = ()
    is_use: bool = False  # the change makes a use fit the commit; else it supplies a definition


def of_new_uses(before: Files, commit: Files, on_disk: Files, path: str) -> Iterator[Need]:
    """The definitions that a file's newly committed lines find only on disk."""
    with suppress(UnsureError):
        for use in commit.uses(path, new_lines(before.text(path), commit.text(path) or b"")):
            if uses.trail_if_sound(commit, path, use) is None:
                yield from _supplied(commit, on_disk, path, use)


def _supplied(commit: Files, on_disk: Files, path: str, use: Use) -> Iterator[Need]:
    trail = uses.trail_if_sound(on_disk, path, use) or ()
    for step in (step for step in trail if uses.has_changed(on_disk, commit, step)):
        if commit.text(step.path) is None and not step.name:
            yield Need(step.path, step.path, None)
        elif step.name and (need := _definition(commit, on_disk, step)):
            yield need


def _definition(commit: Files, on_disk: Files, step: Step) -> Need | None:
    if not (found := on_disk.outline(step.path).named(step.name)):
        return None
    whole = (on_disk.text(step.path) or b"").split(b"\n")[found[0].line - 1 : found[0].last_line]
    committed = set((commit.text(step.path) or b"").split(b"\n"))
    name = "an import" if step.name[-1] == STAR else ".".join(step.name)
    return Need(name, step.path, found[0].line, [e for e in whole if e not in committed][:1])


def of_old_uses(before: Files, commit: Files, on_disk: Files, path: str) -> Iterator[Need]:
    """The uses that the commit breaks, and that are changed to fit it only on disk."""
    with suppress(UnsureError):
        text, saved = commit.text(path) or b"", on_disk.text(path) or b""
        whole, kept = text.split(b"\n"), set(saved.split(b"\n"))
        replaced = [number for number, line in enumerate(whole, 1) if line not in kept]
        for each in uses.failing(commit, path, replaced):
            if each.fault and uses.trail_if_sound(before, path, each.use) is not None:
                name, line = each.fault.name.removeprefix(MODULE), whole[each.use.line - 1]
                yield Need(name, path, None, removed=[line], is_use=True)
