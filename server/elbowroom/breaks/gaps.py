"""Says where a search for breaks was blind, if the other side's work makes that matter."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from elbowroom import limits
from elbowroom.breaks.files import Files, SideFiles
from elbowroom.breaks.model import Blind, Gap
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import DOES_NOT_PARSE, UnsureError
from elbowroom.breaks.uses import BrokenUse
from elbowroom.breaks.work import may_break


def of_unread(
    unread: Mapping[str, str], base: str, mine: SideFiles, theirs: SideFiles
) -> Iterator[Gap]:
    """The gaps for files that the search needed and could not read. `unread` gives the reasons."""
    for path in sorted(filter(may_break, unread)):
        changers = [
            files
            for files, opposite in ((mine, theirs), (theirs, mine))
            if files.side.has_changed(path, base) and _has_work_like(opposite, [path])
        ]
        # Where both changed it, the side whose own text is at fault is named.
        changers.sort(key=lambda files: not _hole_in(files, path) and path not in files.unread)
        for files in changers[:1]:
            gap = Gap(Blind.SKIPPED, path, unread[path])
            gap = of_syntax(files, path) if gap.why == DOES_NOT_PARSE else gap
            yield gap if files is mine else gap.mirrored()


def of_syntax(files: Files, path: str) -> Gap:
    line = _hole_in(files, path)
    where = f" at line {line}" if line else "" if path in files.unread else " once it is merged"
    return Gap(Blind.SYNTAX, path, DOES_NOT_PARSE + where)


def past_the_limit() -> str:
    return f"only the first {limits.SOURCE_FILES} changed source files were read"


def of_limit(left: Sequence[str], opposite: SideFiles) -> Iterator[Gap]:
    if left and _has_work_like(opposite, left):
        yield Gap(Blind.SKIPPED, None, past_the_limit())


def of_doubt(broken: BrokenUse) -> Gap:
    step = broken.changed[-1]
    shown = ".".join(each for each in step.name if each.isidentifier())
    name = f"`{shown}` from {step.path}" if shown else step.path
    why = f"has a new use of {name}, which may not work after the merge"
    return Gap(Blind.UNCERTAIN, broken.path, why)


def _has_work_like(files: SideFiles, paths: Sequence[str]) -> bool:
    """Whether a side has changed a file of the same language, or of the same numbered folder."""
    kinds = set(map(_kind, paths))
    return any(_kind(path) in kinds for path in files.changed() if may_break(path))


def _kind(path: str) -> str:
    return languages.name_of(path) or posixpath.dirname(path) + "/"


def _hole_in(files: Files, path: str) -> int | None:
    with suppress(UnsureError):
        return next((hole.line for hole in files.outline(path).holes), None)
    return None
