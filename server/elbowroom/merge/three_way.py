"""Merges two sides file by file, from one base, without writing anything."""

from collections.abc import Container, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from elbowroom import limits
from elbowroom.errors import GitError
from elbowroom.git import deadline, history, objects
from elbowroom.git.diff import Hunk
from elbowroom.merge import verdict
from elbowroom.merge.renames import Renames
from elbowroom.merge.sides import Side
from elbowroom.merge.verdict import Clash
from elbowroom.merge.versions import NOT_DOWNLOADED, Version, id_of, of_text
from elbowroom.repo.room import Room
from elbowroom.text import is_binary, split_lines

# How far two sides get in each other's way, from least to most.
THEIRS_ONLY, MERGES, UNKNOWN, CONFLICT = range(4)

_NOTHING = Version("", data=b"")
_BUILT_IN_DRIVERS = {"unset": "binary", "binary": "binary", "union": "union"}
_CUSTOM = "custom:"
_IDS_NAMED = 3
_MANY = f"may have been renamed, and only {limits.RENAME_CANDIDATES:,} new files are tried"


class Cause(Enum):
    """What decided an overlap's outcome, when its lines did not."""

    DELETED = auto()  # by one side
    RENAMED = auto()  # by both sides, to different names
    MODE = auto()  # both sides added it, and only one as executable
    LINK = auto()
    SUBMODULE = auto()
    BINARY = auto()
    UNION = auto()  # its merge driver keeps both sides' lines
    TRIAL = auto()  # only git's own merge shows the conflict
    # The detail of these is the folder.
    FILE_OR_FOLDER = auto()
    THEY_MOVED_FOLDER = auto()
    I_MOVED_FOLDER = auto()
    # It merges, but only after a rebase. The detail is the command.
    I_MUST_REBASE = auto()
    THEY_MUST_REBASE = auto()
    # These leave the outcome UNKNOWN, and come with a detail.
    OPAQUE = auto()  # detail: why its lines cannot be compared
    MERGE_DRIVER = auto()  # detail: the driver's name
    NOT_DOWNLOADED = auto()  # detail: the ids of the objects that a partial clone lacks
    MISSING_BASE = auto()  # detail: the commit that another machine's work starts from


class Overlap(NamedTuple):
    """A file that the other side changed. Its versions hold their text once lines are compared."""

    origin: str  # its path in the base
    path: str
    their_path: str
    base: Version | None
    mine: Version | None
    theirs: Version | None
    outcome: int = MERGES
    cause: Cause | None = None
    detail: str = ""
    my_hunks: Sequence[Hunk] = ()
    their_hunks: Sequence[Hunk] = ()
    clashes: Sequence[Clash] = ()
    has_more_at_stake: bool = False  # besides its clashes: a mode, or git would use another base


def merge(
    room: Room, bases: list[str], me: Side, other: Side, paths: Sequence[str], theirs_only: bool
) -> list[Overlap]:
    base = bases[0]
    originals = _originals(room, me, bases, paths)
    theirs = other.changes(originals, bases)
    # A new mode alone merges with anything but the end of the file.
    theirs |= _with_new_mode(other, me, base, originals, theirs)
    if not theirs:
        return []
    mine = me.changes({path: originals[path] for path in theirs}, bases)
    mine |= _with_new_mode(me, other, base, {path: originals[path] for path in theirs}, mine)
    shared = [path for path in theirs if path in mine]
    added = [p for p in shared if not originals[p] and _is_file(mine[p]) and _is_file(theirs[p])]
    my_modes = me.modes(added)
    at_odds = {path for path, mode in other.modes(added).items() if mode != my_modes[path]}
    my_moves = Renames(room, me, base, [path for path in shared if mine[path] is None])
    their_moves = Renames(room, other, base, [path for path in shared if theirs[path] is None])
    my_renames, their_renames = my_moves.found, their_moves.found
    agreed = {new for old, (new, _) in my_renames.items() if their_renames.get(old, "_")[0] == new}
    overlaps = []
    for path in shared:
        my_path, my_version = my_renames.get(path, (path, mine[path]))
        their_path, their_version = their_renames.get(path, (path, theirs[path]))
        same = _identity(my_version) == _identity(their_version) and path in (my_path, their_path)
        if path not in agreed and (not same or path in at_odds):
            overlap = Overlap(path, my_path, their_path, originals[path], my_version, their_version)
            moves = their_moves if my_version else my_moves
            if moves.not_downloaded and not (my_version and their_version):
                overlaps.append(_not_downloaded(overlap, moves.not_downloaded))
            elif moves.is_cut_short and not (my_version and their_version):
                overlaps.append(overlap._replace(outcome=UNKNOWN, cause=Cause.OPAQUE, detail=_MANY))
            else:
                overlaps.append(_decide_whole_file(room, me, overlap))
    if theirs_only:
        overlaps += [
            Overlap(p, p, p, originals[p], originals[p], theirs[p], THEIRS_ONLY)
            for p in theirs
            if p not in mine
        ]
    judged = _compare_lines(room, me, overlaps)
    return [_with_mode_at_odds(each) if each.origin in at_odds else each for each in judged]


def _with_mode_at_odds(overlap: Overlap) -> Overlap:
    if overlap.outcome == CONFLICT:
        return overlap._replace(has_more_at_stake=True)
    return overlap._replace(outcome=CONFLICT, cause=Cause.MODE)


def _is_file(version: Version | None) -> bool:
    return version is not None and version.kind == objects.FILE


def _with_new_mode(
    side: Side,
    opposite: Side,
    base: str,
    originals: Mapping[str, Version | None],
    changed: Container[str],
) -> dict[str, Version | None]:
    """The files of which a side changed only the mode, among those that the opposite one lacks."""
    kept = [
        path for path, version in originals.items() if _is_file(version) and path not in changed
    ]
    found = side.with_new_mode(opposite.lacking(kept), base)
    side.involved |= bool(found)
    return {path: originals[path] for path in found}


def _identity(version: Version | None) -> tuple[str, str] | None:
    return (version.id, version.kind) if version else None


def _originals(
    room: Room, me: Side, bases: list[str], paths: Sequence[str]
) -> dict[str, Version | None]:
    """The files in the base. After criss-cross merges, that is a merge of several bases."""
    found = me.committed(bases[0], paths) if bases else dict.fromkeys(paths)
    for base in bases[1:]:
        others = me.committed(base, paths)
        if differing := [path for path in paths if id_of(found[path]) != id_of(others[path])]:
            older = _originals(room, me, room.git.merge_bases(bases[0], base), differing)
            for path in differing:
                found[path] = _merged(room, older[path], found[path], others[path], like=base)
    return found


def _merged(
    room: Room, older: Version | None, one: Version | None, other: Version | None, like: str
) -> Version | None:
    if id_of(older) in (id_of(one), id_of(other)):
        return other if id_of(older) == id_of(one) else one
    if one is None or other is None or not all(map(has_lines, (older, one, other))):
        return older
    texts = with_texts(room, (older, one, other))
    if any(map(is_binary, texts.values())):
        return older
    start = id_of(older) or ""
    hunks = room.git.hunks([(start, one.id), (start, other.id)], texts)
    lines = verdict.merged(
        hunks[start, one.id],
        hunks[start, other.id],
        split_lines(texts[one.id]),
        split_lines(texts[other.id]),
    )
    return of_text(b"".join(lines), like)


def _decide_whole_file(room: Room, me: Side, overlap: Overlap) -> Overlap:
    mine, theirs = overlap.mine, overlap.theirs
    if mine is None or theirs is None:
        return overlap._replace(outcome=CONFLICT, cause=Cause.DELETED)
    if len({overlap.origin, overlap.path, overlap.their_path}) == 3:
        return overlap._replace(outcome=CONFLICT, cause=Cause.RENAMED)
    if mine.kind != theirs.kind and (mine.id == theirs.id or overlap.path == overlap.their_path):
        return overlap._replace(outcome=CONFLICT, cause=Cause.LINK)
    if not _needs_merging(overlap):
        return overlap
    if mine.kind == theirs.kind == objects.SUBMODULE:
        forward = _fast_forwards(room, me, overlap.path, mine.id, theirs.id)
        return overlap._replace(outcome=MERGES if forward else CONFLICT, cause=Cause.SUBMODULE)
    if mine.kind != objects.FILE or theirs.kind != objects.FILE:
        return overlap._replace(outcome=CONFLICT, cause=Cause.LINK)
    versions = (overlap.base or _NOTHING, mine, theirs)
    if absent := [version for version in versions if version.opaque == NOT_DOWNLOADED]:
        return _not_downloaded(overlap, absent)
    if reason := mine.opaque or theirs.opaque or (overlap.base or _NOTHING).opaque:
        return overlap._replace(outcome=UNKNOWN, cause=Cause.OPAQUE, detail=reason)
    return overlap


def _not_downloaded(overlap: Overlap, absent: Sequence[Version]) -> Overlap:
    ids = " ".join(list(dict.fromkeys(version.id for version in absent))[:_IDS_NAMED])
    return overlap._replace(outcome=UNKNOWN, cause=Cause.NOT_DOWNLOADED, detail=ids)


def _needs_merging(overlap: Overlap) -> bool:
    """False when only one side changed the content, as beside a plain rename."""
    return len({id_of(overlap.base), id_of(overlap.mine), id_of(overlap.theirs)}) == 3


def _fast_forwards(room: Room, me: Side, path: str, mine: str, theirs: str) -> bool:
    try:
        bases = history.merge_bases((me.worktree or room.here).file(path), mine, theirs)
    except GitError:  # git, too, gives up when the submodule lacks a commit
        if deadline.has_passed():
            raise
        return False
    return bases in ([mine], [theirs])


def with_texts(room: Room, versions: Iterable[Version | None]) -> dict[str, bytes]:
    """The bytes of each version by its id. A missing file is empty, under the id ""."""
    present = [version or _NOTHING for version in versions]
    texts = {version.id: version.data for version in present if version.data is not None}
    return texts | room.git.blobs([v.id for v in present if v.id not in texts])


def has_lines(version: Version | None) -> bool:
    return version is None or (version.kind == objects.FILE and not version.opaque)


def _compare_lines(room: Room, me: Side, overlaps: list[Overlap]) -> list[Overlap]:
    """Compares the lines of all these files, with one git process."""
    readable = [o for o in overlaps if all(map(has_lines, (o.base, o.mine, o.theirs)))]
    if not readable:
        return overlaps
    texts = with_texts(room, (v for o in readable for v in (o.base, o.mine, o.theirs)))
    binary = {text_id for text_id, text in texts.items() if is_binary(text)}
    pairs = [pair for o in readable if binary.isdisjoint(_ids(o)) for pair in _pairs(o)]
    hunks = room.git.hunks(pairs, texts)
    undecided = [o.path for o in readable if o.outcome == MERGES and _needs_merging(o)]
    drivers = _drivers(room, me, undecided)
    judged = {}
    for overlap in readable:
        driver = drivers.get(overlap.path) if overlap.outcome == MERGES else None
        if binary.isdisjoint(_ids(overlap)):
            mine, theirs = (hunks[pair] for pair in _pairs(overlap))
            overlap = _filled(overlap, texts)._replace(my_hunks=mine, their_hunks=theirs)
        elif driver in ("text", "union"):
            driver = "binary"
        judged[overlap.origin] = _judge(overlap, driver) if driver else overlap
    return [judged.get(overlap.origin, overlap) for overlap in overlaps]


def _ids(overlap: Overlap) -> list[str]:
    return [id_of(version) or "" for version in (overlap.base, overlap.mine, overlap.theirs)]


def _pairs(overlap: Overlap) -> tuple[tuple[str, str], tuple[str, str]]:
    base, mine, theirs = _ids(overlap)
    return (base, mine), (base, theirs)


def _filled(overlap: Overlap, texts: Mapping[str, bytes]) -> Overlap:
    base, mine, theirs = (
        version._replace(data=texts[version.id]) if version else None
        for version in (overlap.base, overlap.mine, overlap.theirs)
    )
    return overlap._replace(base=base, mine=mine, theirs=theirs)


def _drivers(room: Room, me: Side, paths: Sequence[str]) -> dict[str, str]:
    """How git would merge each path: text, union, binary, or custom:NAME."""
    worktree = me.worktree or room.here
    found = {}
    settings = room.git.settings(worktree) if paths else {}
    for path, attributes in room.git.attributes(worktree, paths).items():
        name = attributes.get("merge", settings.get("merge.default", "text"))
        if f"merge.{name}.driver" in settings:
            found[path] = _CUSTOM + name
        else:
            found[path] = _BUILT_IN_DRIVERS.get(name, "text")
    return found


def _judge(overlap: Overlap, driver: str) -> Overlap:
    if driver.startswith(_CUSTOM):
        name = driver.removeprefix(_CUSTOM)
        return overlap._replace(outcome=UNKNOWN, cause=Cause.MERGE_DRIVER, detail=name)
    if driver == "binary":
        return overlap._replace(outcome=CONFLICT, cause=Cause.BINARY)
    if driver == "union":
        return overlap._replace(cause=Cause.UNION)
    if not verdict.touch(overlap.my_hunks, overlap.their_hunks):  # spares splitting both texts
        return overlap
    mine, theirs = lines_of(overlap.mine), lines_of(overlap.theirs)
    clashes = verdict.clashes(overlap.my_hunks, overlap.their_hunks, mine, theirs)
    return overlap._replace(outcome=CONFLICT if clashes else MERGES, clashes=clashes)


def lines_of(version: Version | None) -> list[bytes]:
    return split_lines(version.data or b"") if version else []


def line_count(version: Version | None) -> int:
    data = (version.data if version else None) or b""
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
