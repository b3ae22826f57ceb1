"""Finds the uses that one side added, and that the other side's changes break.

A use counts only if it surely resolves on its own side, surely does not after the merge, and was
not already broken on the other side alone.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.breaks.files import Files, MergedFiles, SideFiles, new_lines
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.language import FaultError, Step
from elbowroom.breaks.symbols.model import DOES_NOT_PARSE, MODULE, Name, UnsureError, Use
from elbowroom.edits import linediff
from elbowroom.edits.ranges import project


class SoundUse(NamedTuple):
    path: str
    use: Use
    trail: Sequence[Step]


class BrokenUse(NamedTuple):
    path: str
    use: Use
    fault: FaultError | None  # None if it may be broken, and that cannot be told
    changed: Sequence[Step]  # the steps of its trail that the other side changed


def sound_uses(base: Files, side: Files, path: str) -> list[SoundUse]:
    """A file's new uses that resolve within the project."""
    found = []
    with suppress(UnsureError):
        if text := side.text(path):
            resolver = side.resolver(path)
            for use in side.uses(path, new_lines(base.text(path), text)):
                if (trail := trail_if_sound(side, path, use)) is not None:
                    found.append(SoundUse(path, use, tuple(trail)))
                else:
                    _meets_hole(side, [step for step in resolver.trail if step.path != path])
    return found


def trail_if_sound(files: Files, path: str, use: Use) -> Sequence[Step] | None:
    resolver = files.resolver(path)
    try:
        resolver.judge(path, use)
    except (UnsureError, FaultError):
        return None
    return tuple(dict.fromkeys(resolver.trail))


def failing(files: Files, path: str, lines: Sequence[int]) -> Iterator[BrokenUse]:
    """The uses on these lines that surely fail as the files are, each with its whole trail."""
    resolver = files.resolver(path)
    for use in files.uses(path, lines):
        try:
            resolver.judge(path, use)
        except FaultError as fault:
            trail = tuple(dict.fromkeys(resolver.trail))
            called = fault.found.definitions[0].name if fault.found else ()
            if not _meets_hole(files, trail, called) and resolver.is_certain(fault):
                yield BrokenUse(path, use, fault, trail)
        except UnsureError:
            continue


def _meets_hole(files: Files, trail: Sequence[Step], called: Name = ()) -> bool:
    """Whether lines that do not parse could define a name on the trail, or be part of `called`.

    Their file is then noted as unread.
    """
    for step in (step for step in trail if step.name):
        with suppress(UnsureError):
            outline = files.resolver(step.path).outline(step.path)
            if outline.may_hide(step.name) or any(
                hole.header & {*called} for hole in outline.holes
            ):
                files.note_unread(step.path, DOES_NOT_PARSE)
                return True
    return False


def has_changed(base: Files, side: Files, step: Step) -> bool:
    try:
        before, now = base.text(step.path), side.text(step.path)
        if before == now or not step.name:
            return before is not None and now is None
        old, new = (files.outline(step.path).interface_of(step.name) for files in (base, side))
    except UnsureError:
        return False
    return old != new


def broken(
    uses: Sequence[SoundUse], base: SideFiles, user: Files, changer: SideFiles, merged: MergedFiles
) -> Iterator[BrokenUse]:
    steps = {step for each in uses for step in each.trail}
    for files in (base, changer):
        files.prefetch(sorted({step.path for step in steps}))
    changed = {step for step in steps if has_changed(base, changer, step)}
    suspects: dict[str, list[SoundUse]] = {}
    for each in uses if changed else ():
        if not changed.isdisjoint(each.trail):
            suspects.setdefault(each.path, []).append(each)
    for path, some in suspects.items():
        with suppress(UnsureError):
            for sound, fault in _faults_after_merge(path, some, user, merged):
                its = [step for step in sound.trail if step in changed]
                if fault is None:
                    its = [step for step in its if _is_gone(base, changer, step)]
                if its and not (fault and _is_broken_alone(changer, path, fault)):
                    yield BrokenUse(path, sound.use, fault, its)


def _is_gone(base: Files, changer: Files, step: Step) -> bool:
    if not step.name:
        return True
    before, now = (files.outline(step.path).named(step.name) for files in (base, changer))
    return bool(before and not now)


def _faults_after_merge(
    path: str, uses: Sequence[SoundUse], user: Files, merged: MergedFiles
) -> Iterator[tuple[SoundUse, FaultError | None]]:
    """Each use that is no longer sound, with its fault if that is certain.

    The merged file is read afresh, since the other side may have changed what a name means.
    """
    place = path if merged.text(path) is not None else merged.renamed.get(path, path)
    own, text = user.text(path), merged.text(place)
    if own is None or text is None or languages.name_of(place) != languages.name_of(path):
        return
    hunks = linediff.between(linediff.fingerprints(own), linediff.fingerprints(text))
    wanted: dict[tuple[int, int], SoundUse] = {}
    lines = own.split(b"\n")
    for each in uses:
        line = each.use.line
        is_replaced = any(hunk.start < line <= hunk.end for hunk in hunks)
        if not is_replaced and not merged.is_disputed(place, lines[line - 1]):
            wanted[project(hunks, line - 1, line)[1], each.use.column] = each
    resolver = merged.resolver(place)
    for use in merged.uses(place, sorted({line for line, _ in wanted})):
        if sound := wanted.get((use.line, use.column)):
            try:
                resolver.judge(place, use)
            except FaultError as fault:
                trail = [*resolver.trail, *sound.trail]
                called = fault.found.definitions[0].name if fault.found else ()
                if not (_is_in_dispute(fault, merged) or _meets_hole(merged, trail, called)):
                    yield sound, fault if resolver.is_certain(fault) else None
            except UnsureError:
                yield sound, None


def _is_in_dispute(fault: FaultError, merged: MergedFiles) -> bool:
    """Whether the definition holds lines of a conflict, and so may have a parameter twice."""
    if fault.found is None:
        return False
    path, lines = fault.found.path, (merged.text(fault.found.path) or b"").split(b"\n")
    return any(
        merged.is_disputed(path, line)
        for each in fault.found.definitions
        for line in lines[each.line - 1 : each.last_line]
    )


def _is_broken_alone(changer: Files, path: str, fault: FaultError) -> bool:
    """Whether the changer's own file has this fault too, as halfway through a rename."""
    text = changer.text(path) or b""
    word = fault.name.removeprefix(MODULE).encode(errors="replace")
    lines = [number for number, line in enumerate(text.split(b"\n"), 1) if word in line]
    resolver = changer.resolver(path)
    for use in changer.uses(path, lines):
        try:
            resolver.judge(path, use)
        except FaultError as own:
            if (type(own), own.name) == (type(fault), fault.name):
                return True
        except UnsureError:
            continue
    return False
