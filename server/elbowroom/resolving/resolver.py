"""Gives each conflict of a file one of three outcomes, and returns the file's text."""

import codecs
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from elbowroom import limits
from elbowroom.git import diff
from elbowroom.resolving import doubts, lock_files, regions, spacing
from elbowroom.resolving.formats import choosing
from elbowroom.resolving.merging import Merger, Proposal
from elbowroom.resolving.pieces import ClashError, Piece
from elbowroom.resolving.regions import Differ, Frame, Markers, Texts
from elbowroom.resolving.rows import BASE, OURS, THEIRS
from elbowroom.text import is_binary

RESOLVED = "resolved"  # the sides changed different members of something whose order is free
PROPOSED = "proposed"  # their changes are separate, but may interact
LEFT = "left"
_ELSEWHERE = "both sides changed the same code elsewhere in the file"
_PLAIN_MARKERS = Markers()
_MOST_TRIED_ALONE = 30


class Conflict(NamedTuple):
    outcome: str
    reason: str  # empty if it is resolved
    lines: tuple[range, range, range]  # in the base, ours and theirs, counted from 0
    text: bytes | None = None  # for those lines, if it was settled apart from the other conflicts


class Resolution(NamedTuple):
    outcome: str  # the worst among its conflicts
    text: bytes | None  # with markers if something is left; None if the file was not looked into
    reason: str = ""
    conflicts: Sequence[Conflict] = ()


def resolve(
    path: str,
    base: bytes,
    ours: bytes,
    theirs: bytes,
    *,
    markers: Markers = _PLAIN_MARKERS,
    differ: Differ = diff.hunks,
) -> Resolution:
    """Of the path, only the name matters. A file that both sides added has an empty base."""
    if reason := _why_not(path, (base, ours, theirs)):
        return Resolution(LEFT, None, reason)
    texts, mark, ending = _plain((base, ours, theirs))
    if len((frame := regions.of(texts, differ)).regions) > limits.CONFLICTS_RESOLVED:
        return Resolution(LEFT, None, f"it has over {limits.CONFLICTS_RESOLVED} conflicts")
    try:
        job = _Job(path, texts, frame)
    except ImportError as error:
        return Resolution(LEFT, None, f"its grammar cannot be loaded: {error}")
    try:
        text, conflicts, reason = job.all_at_once()
    except ClashError as clash:
        conflicts, reason = job.one_by_one(str(clash)), str(clash)
        fillings = [
            markers.around(region) if each.text is None else each.text
            for region, each in zip(job.frame.regions, conflicts, strict=True)
        ]
        text = job.frame.filled(fillings)
        outcome = LEFT
    else:
        outcome = PROPOSED if reason else RESOLVED
    conflicts = [c._replace(text=c.text and c.text.replace(b"\n", ending)) for c in conflicts]
    has_markers = outcome != LEFT or bool(conflicts)
    return Resolution(
        outcome, mark + text.replace(b"\n", ending) if has_markers else None, reason, conflicts
    )


def is_at_most_proposed(path: str, texts: Texts, differ: Differ) -> bool:
    """Whether the sides dispute words in a file of no known kind. It is quicker than `resolve`."""
    texts, _, _ = _plain(texts)
    return choosing.format_of(path, texts, ()) is choosing.LINES and any(
        b"".join(each.texts[OURS].split()) != b"".join(each.texts[THEIRS].split())
        for each in regions.of(texts, differ).regions
    )


def _why_not(path: str, texts: Texts) -> str | None:
    if any(map(is_binary, texts)):
        return "it is a binary file"
    if lock_files.is_lock(path, texts[OURS]):
        return "it is a lock file, which only its own tool can merge"
    if max(map(len, texts)) > limits.SOURCE_BYTES:
        return f"it is over {limits.SOURCE_BYTES // limits.MEGABYTE} MB"
    return None


def _plain(texts: Texts) -> tuple[Texts, bytes, bytes]:
    """Takes off byte order marks and CRLF. Also returns the mark and the line end of the result."""
    mark = spacing.changed(*(each.startswith(codecs.BOM_UTF8) for each in texts))
    base, ours, theirs = (each.removeprefix(codecs.BOM_UTF8) for each in texts)
    counts = [(each.count(b"\r\n"), each.count(b"\n")) for each in (base, ours, theirs)]
    if any(0 < crlf < lines for crlf, lines in counts):  # mixed line ends are kept as they are
        return (base, ours, theirs), codecs.BOM_UTF8 * mark, b"\n"
    is_crlf = spacing.changed(*(crlf > 0 for crlf, _ in counts))
    base, ours, theirs = (each.replace(b"\r\n", b"\n") for each in (base, ours, theirs))
    return (base, ours, theirs), codecs.BOM_UTF8 * mark, b"\r\n" if is_crlf else b"\n"


class _Job:
    def __init__(self, path: str, texts: Texts, frame: Frame) -> None:
        self._texts, self.frame = texts, frame
        self._format = choosing.format_of(path, texts, frame.untouched)
        self._roots = [*map(self._format.read, texts)]
        if None in self._roots:
            self._format = choosing.LINES
            self._roots = [*map(self._format.read, texts)]
        self._added = doubts.Added(frame.removed, frame.added)

    def _version(self, version: int, only: int | None = None) -> bytes:
        """Returns it with git's clean merges. With `only`, each other conflict is as we have it."""
        each_region = enumerate(self.frame.regions)
        return self.frame.filled(
            [r.texts[version if only in (None, n) else OURS] for n, r in each_region]
        )

    def _merged(self, roots: Iterable[Piece | None]) -> tuple[bytes, list[Proposal]]:
        base, ours, theirs = roots
        if not (base and ours and theirs):
            raise _UnreadError("it does not parse")
        merger = Merger(self._added)
        text = merger.merge(base if base.text.strip() else None, ours, theirs)
        self._check(text, merger.made)
        if self._format.is_code and not base.text.strip():
            merger.proposals.append(Proposal(OURS, ours, "both sides wrote the file from nothing"))
        return text, merger.proposals

    def _check(self, text: bytes, made: Collection[bytes]) -> None:
        form, sides = self._format, self._texts[OURS:]
        if (result := form.read(text)) is None:
            raise ClashError("the result would not parse")
        listing = result.read()
        parts = [each.text for each in doubts.novel(listing, made)] if form.is_code else [text]
        if not all(map(form.is_sound, parts)) and all(map(form.is_sound, sides)):
            raise ClashError("the result would not parse")
        doubts.check_definitions(listing, made, self._added)

    def all_at_once(self) -> tuple[bytes, list[Conflict], str]:
        """Also returns why it is only proposed, if it is."""
        try:
            text, proposals = self._merged(self._roots)
            reasons = self._reasons(proposals)
        except ClashError as clash:
            if clash.is_after_move:
                raise
            try:  # the clash may be where git merges the lines
                text, _ = self._merged(
                    self._format.read(self._version(n)) for n in (BASE, OURS, THEIRS)
                )
            except _UnreadError:
                raise clash from None
            reasons = [_ELSEWHERE] * max(len(self.frame.regions), 1)
        conflicts = [
            Conflict(PROPOSED if reason else RESOLVED, reason, region.lines)
            for region, reason in zip(self.frame.regions, reasons, strict=False)
        ]
        return text, conflicts, next(filter(None, reasons), "")

    def _reasons(self, proposals: Sequence[Proposal]) -> list[str]:
        """Returns the reason of a proposal that reaches into each conflict, or ""."""
        reasons = [""] * len(self.frame.regions)
        for version, piece, reason in proposals:
            first = self._texts[version].count(b"\n", 0, piece.start)
            last = first + piece.text.count(b"\n")
            for number, region in enumerate(self.frame.regions):
                if region.lines[version].start <= last and first < region.lines[version].stop:
                    reasons[number] = reasons[number] or reason
        return reasons

    def one_by_one(self, reason: str) -> list[Conflict]:
        """Settles what it can. If that is every conflict, the doubt is about all together."""
        left = [Conflict(LEFT, reason, region.lines) for region in self.frame.regions]
        if not 1 < len(left) <= _MOST_TRIED_ALONE:
            return left
        found = [self._alone(number, each) for number, each in enumerate(left)]
        return found if any(each.outcome == LEFT for each in found) else left

    def _alone(self, number: int, left: Conflict) -> Conflict:
        versions = [self._version(each, number) for each in (BASE, OURS, THEIRS)]
        try:
            text, proposals = self._merged(map(self._format.read, versions))
        except ClashError as clash:
            return left if isinstance(clash, _UnreadError) else left._replace(reason=str(clash))
        regions_above = (each.texts[OURS] for each in self.frame.regions[:number])
        start = sum(map(len, (*self.frame.clean[: number + 1], *regions_above)))
        end = start + len(self.frame.regions[number].texts[OURS])
        above, below = versions[OURS][:start], versions[OURS][end:]
        if len(text) < len(above) + len(below) or not (
            text.startswith(above) and text.endswith(below)
        ):
            return left
        reason = proposals[0].reason if proposals else ""
        own = text[start : len(text) - len(below)]
        return Conflict(PROPOSED if reason else RESOLVED, reason, left.lines, own)


class _UnreadError(ClashError):
    pass
