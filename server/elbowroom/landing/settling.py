"""Settles the conflicts of one private merge, or says which are left."""

from collections.abc import Mapping, Sequence

from elbowroom.breaks import in_result
from elbowroom.breaks.files import SideFiles
from elbowroom.git import unmerged
from elbowroom.git.merge_store import Merged, MergeStore, Unmerged
from elbowroom.landing.model import BREAKS, CONFLICT, Candidate, Obstacle, Progress, Settlement
from elbowroom.repo.room import Room
from elbowroom.resolving import files, lock_files
from elbowroom.resolving.files import Settled, Stage, Stages
from elbowroom.resolving.resolver import LEFT, PROPOSED, RESOLVED
from elbowroom.text import masked_line

_TO_LOCK = "to lock"  # the outcome of a lock file where no tool may run
_SHOWN_CHARS = 500
_NEEDS_TEST = "it can be merged, but lands only if a test confirms that"


class Settler:
    def __init__(
        self,
        store: MergeStore,
        view: Room,
        into: str,
        progress: Progress,
        has_test: bool,
        runs_tools: bool,
    ) -> None:
        """`view` reads the store's merges."""
        self._view = view
        self._store, self._into, self._progress = store, into, progress
        self._has_test, self._runs_tools = has_test, runs_tools
        self._known: dict[tuple[str, str], Merged | Obstacle | None] = {}
        self.settlements: dict[str, Settlement] = {}  # for each merge that it has made

    def settle(self, ours: str, branch: Candidate, found: Unmerged) -> Merged | Obstacle | None:
        """None if only a merge driver or a submodule is still in the way."""
        if (key := (ours, branch.name)) not in self._known:
            self._known[key] = self._settle(ours, branch, found)
        return self._known[key]

    def _settle(self, ours: str, branch: Candidate, found: Unmerged) -> Merged | Obstacle | None:
        store, labels = self._store, (self._into, branch.name)
        stages, attributes = self._stages(found), store.attributes(ours, found.conflicts)
        settled = {p: files.settle(p, stages[p], attributes[p], labels=labels) for p in stages}
        if added := {
            path for path, each in stages.items() if each.ours and each.theirs and not each.base
        }:
            renamed = unmerged.rename_targets(store.view, "merge", ours, branch.tip)
            settled |= dict.fromkeys(added & renamed, Settled(LEFT, reason=files.NAME_TAKEN))
        locks = [path for path, each in settled.items() if each.awaits_tool]
        settled |= {path: _unlocked(path, stages[path], settled[path]) for path in locks}
        if obstacle := self._obstacle(settled):
            return obstacle
        if found.with_driver or found.submodules:
            return None
        if found.tree is None:
            return Obstacle(CONFLICT, found.conflicts, ["Git also stopped at a name or a folder."])

        def merged(tree: str) -> Merged:
            texts = {p: (each.mode or "", each.text or b"") for p, each in settled.items()}
            return store.commit(store.with_files(tree, texts), ours, branch.tip)

        result = merged(found.tree)
        if obstacle := self._breaks(result, [ours, branch.tip], stages, settled):
            return obstacle
        if locks and self._runs_tools:
            others = {path: each.outcome for path, each in settled.items()}
            with store.checkout(result.commit) as root:
                for path in locks:
                    self._progress(f"Locking {path} again, with {branch.name}", True)
                    settled[path] = files.settle_lock(root, path, stages[path], others)
            if obstacle := self._obstacle(settled):
                return obstacle
            result = merged(result.tree)
        outcomes = (RESOLVED, PROPOSED, _TO_LOCK)
        self.settlements[result.commit] = Settlement(*(_with(settled, each) for each in outcomes))
        return result

    def _breaks(
        self,
        result: Merged,
        sides: Sequence[str],
        stages: Mapping[str, Stages],
        settled: Mapping[str, Settled],
    ) -> Obstacle | None:
        texts = {path: each.text or b"" for path, each in settled.items()}
        rest = SideFiles.of_commit(self._view, result.commit)
        found = in_result.breaks(self._view, rest, sides, stages, texts)
        said = [masked_line(f"{path}: {reason}", _SHOWN_CHARS) for path, reason in found.items()]
        return Obstacle(BREAKS, sorted(found), said) if found else None

    def _stages(self, found: Unmerged) -> dict[str, Stages]:
        entries = {path: [*map(found.stages[path].get, (1, 2, 3))] for path in found.conflicts}
        ids = {each.id for three in entries.values() for each in three if each and each.is_file}
        texts = self._store.texts(list(ids))
        return {
            path: Stages(*(Stage(e.mode, texts.get(e.id, b"")) if e else None for e in three))
            for path, three in entries.items()
        }

    def _obstacle(self, settled: Mapping[str, Settled]) -> Obstacle | None:
        if left := _with(settled, LEFT):
            said = [masked_line(f"{path}: {settled[path].reason}", _SHOWN_CHARS) for path in left]
            return Obstacle(CONFLICT, left, said)
        if not self._has_test and (proposed := _with(settled, PROPOSED)):
            said = [masked_line(f"{path}: {_NEEDS_TEST}", _SHOWN_CHARS) for path in proposed]
            return Obstacle(CONFLICT, proposed, said, needs_test=True)
        return None


def _with(settled: Mapping[str, Settled], outcome: str) -> list[str]:
    return [path for path, each in settled.items() if each.outcome == outcome]


def _unlocked(path: str, stages: Stages, waiting: Settled) -> Settled:
    """Our side stands in for a lock file until its tool has run."""
    try:
        lock_files.tool_of(path)
    except lock_files.NotLockedError as error:
        return Settled(LEFT, reason=str(error))
    return Settled(_TO_LOCK, stages.texts[1], waiting.mode)
