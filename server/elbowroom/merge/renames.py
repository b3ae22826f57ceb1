"""What became of the files that one side deleted, committed or not."""

from collections.abc import Mapping, Sequence

from elbowroom import limits
from elbowroom.git import diff, objects, working_tree
from elbowroom.merge.sides import Side
from elbowroom.merge.versions import NOT_DOWNLOADED, Version
from elbowroom.repo.room import Room


class Renames:
    def __init__(self, room: Room, side: Side, base: str, deleted: Sequence[str]) -> None:
        """`deleted` are the files that matter, of all that the side deleted since base."""
        self._git = room.git
        self.found: dict[str, tuple[str, Version]] = {}
        self.not_downloaded: list[Version] = []  # any of these could hide a rename
        self.is_cut_short = False  # as could a new file past the limit
        if not deleted or not are_followed(room):
            return
        self.is_cut_short = list(side.touched(base).values()).count("A") > limits.RENAME_CANDIDATES
        old, new = candidates(side, base, deleted)
        if old and new:
            self.not_downloaded = [
                each for each in (*old.values(), *new.values()) if each.opaque == NOT_DOWNLOADED
            ]
            key = [(path, v.id, v.opaque) for path, v in (*old.items(), *new.items())]
            pairs = self._git.answers.one(("renames", key), lambda: self._pair_up(old, new))
            self.found = {source: (target, new[target]) for source, target in pairs.items()}

    def _pair_up(self, old: Mapping[str, Version], new: Mapping[str, Version]) -> dict[str, str]:
        sources, targets = self._texts(old), self._texts(new)
        return diff.renames(sources, targets) if sources and targets else {}

    def _texts(self, versions: Mapping[str, Version]) -> dict[str, bytes]:
        """A file that cannot be read stands in by its id, and so pairs up only with its equal."""
        files = {path: v for path, v in versions.items() if v.kind != objects.SUBMODULE}
        texts = {v.id: v.id.encode() if v.opaque else v.data for v in files.values()}
        texts |= self._git.blobs([key for key, text in texts.items() if text is None])
        # Empty files never pair up.
        return {path: text for path, version in files.items() if (text := texts[version.id])}


def are_followed(room: Room) -> bool:
    settings = room.git.settings(room.here)
    return not working_tree.is_off(settings.get("merge.renames", settings.get("diff.renames", "1")))


def candidates(
    side: Side, base: str, deleted: Sequence[str]
) -> tuple[dict[str, Version], dict[str, Version]]:
    """These deleted files as they were, and the new files that they may have become.

    As in a merge, a new file that another deleted one became exactly is no candidate.
    """
    touched = side.touched(base)
    names = {path.rpartition("/")[2] for path in deleted}
    kept = [path for path, change in touched.items() if change != "D"]
    kept.sort(key=lambda path: (touched[path] != "A", path.rpartition("/")[2] not in names))
    originals = side.committed(base, kept[: limits.RENAME_CANDIDATES])
    added = side.changes({path: None for path in originals if originals[path] is None}, [base])
    gone = side.committed(base, [path for path, change in touched.items() if change == "D"])
    old = {path: version for path in deleted if (version := gone.get(path))}
    taken = {version.id for version in gone.values() if version} - {v.id for v in old.values()}
    return old, {path: v for path, v in added.items() if v and v.id not in taken}
