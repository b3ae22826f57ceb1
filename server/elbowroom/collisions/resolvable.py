"""Marks the conflicts that `resolve` would settle alone. Whoever shows that asks for it."""

from collections.abc import Sequence
from contextlib import suppress

from elbowroom import limits
from elbowroom.breaks import work
from elbowroom.breaks.files import SideFiles
from elbowroom.breaks.search import failing_plainly
from elbowroom.breaks.symbols import languages
from elbowroom.breaks.symbols.model import UnsureError, words_in
from elbowroom.collisions import kinds, places
from elbowroom.collisions.model import Collision, Sides, their_hunks
from elbowroom.collisions.report import Report
from elbowroom.errors import GitError
from elbowroom.git import deadline
from elbowroom.git.diff import HISTOGRAM, Hunk
from elbowroom.git.objects import blob_id
from elbowroom.merge import three_way, verdict
from elbowroom.merge.three_way import Overlap
from elbowroom.merge.versions import id_of
from elbowroom.repo.room import Room

_FILE_MODE = "100644"
_BYTES_PER_SECOND = 250_000  # the resolver cannot be interrupted, so it starts only if it has time


def in_report(room: Room, report: Report) -> Report:
    return report._replace(collisions=among(room, report.collisions))


def among(
    room: Room, found: Sequence[Collision], beside: Sequence[Collision] = ()
) -> list[Collision]:
    """The same collisions. A conflict that could not be tried in time is not resolvable.

    Nor is one in a file with a break, which may be one of the check's other findings, `beside`.
    """
    broken = {
        (each.rival, path)
        for each in (*found, *beside)
        if each.broken
        for path in (each.broken.mine.path, each.broken.theirs.path)
    }

    def is_resolvable(each: Collision) -> bool:
        if (overlap := each.overlap) and may_be(each) and (each.rival, each.path) not in broken:
            with suppress(Exception):  # the conflict is told all the same
                return _resolves(room, overlap) and not _may_break(room, overlap, each.sides)
        return False

    return [each._replace(resolvable=is_resolvable(each)) for each in found]


def only_adds_members(change: Collision) -> bool:
    """Whether their change only adds what `resolve` can keep beside mine, such as an import."""
    overlap = change.overlap
    if not (overlap and overlap.base and overlap.theirs) or overlap.cause or change.undecided:
        return False
    hunks, is_in_place = their_hunks(overlap), overlap.their_path == overlap.origin
    if not (hunks and is_in_place) or any(hunk.start < hunk.end for hunk in hunks):
        return False
    if languages.name_of(overlap.path):
        return not places.of(overlap, hunks)
    from elbowroom.resolving.formats import choosing

    form = choosing.format_of(overlap.path, [overlap.theirs.data or b""], ())
    return not (form is choosing.LINES or form.is_code)


def may_be(collision: Collision) -> bool:
    """Whether it is a conflict of lines and nothing else, in texts that are at hand."""
    overlap = collision.overlap
    if collision.kind != kinds.CONFLICT or not (overlap and overlap.clashes):
        return False
    is_in_place = overlap.origin == overlap.path == overlap.their_path
    is_known = bool(overlap.theirs and not overlap.theirs.withheld)
    return is_in_place and is_known and not (overlap.cause or overlap.has_more_at_stake)


def _resolves(room: Room, overlap: Overlap) -> bool:
    """Judges the whole file, also where the overlap lists only one author's clashes."""
    from elbowroom.resolving import files, resolver

    # Either side may be merged into the other, so one answer serves both.
    sides = sorted((overlap.mine, overlap.theirs), key=lambda each: id_of(each) or "")
    path, versions = overlap.path, (overlap.base, *sides)
    stages = files.Stages(*(v and files.Stage(_FILE_MODE, v.data or b"") for v in versions))

    def settle() -> bool:
        if max(map(len, stages.texts)) > deadline.seconds_left() * _BYTES_PER_SECOND:
            raise GitError(deadline.TOO_SLOW)
        if resolver.is_at_most_proposed(path, stages.texts, differ):
            return False
        return files.settle(path, stages, attributes, differ=differ).outcome == resolver.RESOLVED

    def differ(pairs: Sequence[tuple[bytes, bytes]]) -> list[list[Hunk]]:
        """The check has compared these texts already, unless their line ends were changed."""
        ids = {text: blob_id(text, id_of(overlap.mine) or "") for pair in pairs for text in pair}
        named = [(ids[old], ids[new]) for old, new in pairs]
        found = room.git.hunks(named, {name: text for text, name in ids.items()}, HISTOGRAM)
        return [found[pair] for pair in named]

    attributes = room.git.attributes(room.here, [path])[path]
    return room.git.answers.one(("resolves", path, *map(id_of, versions), attributes), settle)


def _may_break(room: Room, overlap: Overlap, sides: Sides | None) -> bool:
    """Whether one side's disputed lines have a name that the other has removed or changed.

    The search for breaks skips such lines, and `resolve` would find the break and leave the file.
    """
    if not (language := languages.name_of(overlap.path)):
        return False
    if sides is None:
        return True
    mine, theirs = map(three_way.lines_of, (overlap.mine, overlap.theirs))
    clashes = verdict.clashes(overlap.my_hunks, overlap.their_hunks, mine, theirs)
    base = room.git.merge_bases(sides.mine.tip, sides.theirs.tip)[0]
    disputed = (
        (sides.theirs, _words(mine, [hunk for each in clashes for hunk in each.mine])),
        (sides.mine, _words(theirs, [hunk for each in clashes for hunk in each.theirs])),
    )
    with failing_plainly():
        before = SideFiles.of_commit(room, base)
        for changer, words in disputed:
            now = SideFiles(room, changer.lagging(), base)
            paths = [path for path in now.changed() if languages.name_of(path) == language]
            if len(paths) > limits.SOURCE_FILES:
                return True
            before.prefetch(paths)
            now.prefetch(paths)
            for path in work.in_time(paths):
                with suppress(UnsureError):
                    if before.text(path) and words & work.words_changed(before, now, path):
                        return True
    return False


def _words(lines: Sequence[bytes], hunks: Sequence[Hunk]) -> set[str]:
    return set(words_in(b"".join(b"".join(lines[h.new_start : h.new_end]) for h in hunks)))
