"""Another machine's worktree as a side, rebuilt from the outline that sync brought of it.

An outline gives each hunk's place in the base, and a hash of each new line. A merge asks only
whether lines are equal, so a text in which unknown lines are stood in for merges as the real one.
"""

import hashlib
from collections.abc import Mapping, Sequence

from elbowroom.git import objects
from elbowroom.git.repository import Head
from elbowroom.merge import three_way, versions
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import UNKNOWN, Cause, Overlap
from elbowroom.merge.versions import Version, id_of
from elbowroom.repo.other_machines import Work
from elbowroom.repo.room import Room
from elbowroom.text import split_lines

_WITHHELD = "is too big, filtered or secret by name, so its machine does not describe its lines"
_DELETED_READ = 50


def line_hash(base: str, line: bytes) -> str:
    return hashlib.blake2b(line, digest_size=8, key=base.encode()).hexdigest()


class RemoteSide(Side):
    """Another machine's unpushed files. Pushed work is a branch, which `--against` compares."""

    def __init__(self, room: Room, work: Work, me: Side) -> None:
        super().__init__(room, Head(work.base, None))
        self.work = work
        self._me = me

    def state(self, paths: Sequence[str]) -> object:
        """None, so that nothing is cached: its text is rebuilt from its outline and mine."""
        return None

    def modes(self, paths: Sequence[str]) -> dict[str, bool]:
        """Calls no file executable, as sync sends no modes."""
        return {}

    def touched(self, base: str) -> dict[str, str]:
        self.involved = True
        starts = self.committed(self.tip, list(self.work.files))
        return {
            path: "D" if outline["form"] == "deleted" else "M" if starts[path] else "A"
            for path, outline in self.work.files.items()
        }

    def changes(
        self, originals: Mapping[str, Version | None], bases: Sequence[str]
    ) -> dict[str, Version | None]:
        paths = [path for path in originals if path in self.work.files]
        starts = self.committed(self.tip, paths)
        mine = self._me.changes(dict.fromkeys(paths), ())
        rebuilt = {p: self._rebuilt(p, starts[p], [mine.get(p), originals[p]]) for p in paths}
        self.involved |= bool(paths)
        return {
            p: version for p, version in rebuilt.items() if id_of(version) != id_of(originals[p])
        }

    def _rebuilt(
        self, path: str, start: Version | None, kin: list[Version | None]
    ) -> Version | None:
        outline = self.work.files[path]
        form = outline["form"]
        if form == "deleted":
            return None
        if form == "binary":
            return Version(outline["id"], data=b"\0", withheld=True)
        if form in (objects.LINK, objects.SUBMODULE):
            return Version(outline["id"], form, b"", withheld=True)
        if form != "lines" or not three_way.has_lines(start):
            return Version(f"{self.work.place}:{path}", opaque=_WITHHELD, withheld=True)
        if start is None:  # it may be one of the deleted files under a new name
            gone = [p for p, f in self.work.files.items() if f["form"] == "deleted"]
            kin += self.committed(self.tip, gone[:_DELETED_READ]).values()
        texts = three_way.with_texts(self._room, filter(three_way.has_lines, (start, *kin)))
        shared = [line.encode(errors="replace") for line in outline.get("text") or ()]
        lines = {line for text in texts.values() for line in split_lines(text)}
        # A line with a secret arrives masked, so shared lines are matched to hashes by position.
        all_hashes = [each for _, _, hashes in outline["hunks"] for each in hashes]
        known = dict(zip(all_hashes, shared, strict=False))
        known |= {line_hash(self.tip, line): line for line in lines}
        old, new, at = split_lines(texts[id_of(start) or ""]), [], 0
        for first, end, hashes in outline["hunks"]:
            new += [*old[at:first], *(known.get(h) or f"\x01{h}\n".encode() for h in hashes)]
            at = end
        version = versions.of_text(b"".join([*new, *old[at:]]), self.tip)
        return version._replace(withheld=outline.get("text") is None)


def without_base(
    room: Room, work: Work, me: Side, mainline: str | None, paths: Sequence[str] | None
) -> list[Overlap]:
    """The files that both changed, where no commit is here to place their lines by."""
    start = next(iter(room.git.merge_bases(me.tip, mainline) if mainline else ()), me.tip)
    shared = [
        path for path in (me.touched(start) if paths is None else paths) if path in work.files
    ]
    return [
        Overlap(path, path, path, None, None, None, UNKNOWN, Cause.MISSING_BASE, work.base)
        for path in me.changes(me.committed(start, shared), [start])
    ]
