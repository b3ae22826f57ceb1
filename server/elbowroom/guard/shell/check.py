"""The shell guard: commands whose harm to somebody else's uncommitted work is known beforehand."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from elbowroom import system
from elbowroom.authorship.credits import UNKNOWN, Credit
from elbowroom.checkpoints import last_seen, on_disk, rebuilt, removals, staged
from elbowroom.checkpoints.effects import Survey
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.listing import Threat
from elbowroom.checkpoints.losses import Loss
from elbowroom.collisions import kinds, overwrites, wording
from elbowroom.errors import ElbowroomError, GitError, SpaceError
from elbowroom.git import working_tree
from elbowroom.git.repository import Worktree
from elbowroom.guard import at_risk, refusals, unchecked
from elbowroom.guard.refusals import Risk
from elbowroom.guard.shell import repository_check, step_check
from elbowroom.guard.shell.affected_files import AffectedFiles, How
from elbowroom.guard.shell.git_commands import Step
from elbowroom.guard.shell.script import Script
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.unchecked import Gap
from elbowroom.guard.warnings.unblocked import Obstacle, Until
from elbowroom.peers import claims, peers
from elbowroom.peers.claims import Claim
from elbowroom.text import one_line

_HARMS = {
    How.DISCARD: "would take away uncommitted",
    How.REPLACE: "would replace uncommitted",
    How.SWEEP: "would sweep in uncommitted",
    How.COMMIT: "would commit staged",
}
_UNDO_BY_EDIT = "Take out only your own lines, with an edit."
_LEAVE_STAGED = "Leave that file as it is, in the index too."
_REWRITES_READ = 200


def judge_command(call: ToolCall, script: Script, looks: Mapping[Worktree, Survey]) -> str | None:
    """`looks` are the checkpoints that have just been taken of the worktrees that it works in."""
    risks, gaps = list[Risk](), list[Gap]()
    for worktree, look in looks.items():
        files = _Files(call, script, worktree, look)
        risks += files.risks()
        gaps += files.gaps()
    problem = script.gap
    try:
        risks += [*_of_steps(call, script), *repository_check.risks(call, script)]
    except ElbowroomError as error:
        problem = str(error)
    if problem:
        call.problems.append(problem)
        gaps.append(unchecked.of_worktree(call.room, call.room.here, problem))
    return refusals.judge(call, risks, gaps)


def threat_of(call: ToolCall, script: Script, worktree: Worktree) -> Threat | None:
    reaching = [e for e in script.files if e.how.destroys and reaches(call, e, worktree)]

    def threatened(status: Mapping[str, str]) -> dict[str, bool]:
        found: dict[str, bool] = {}
        for affected in reaching:
            for path in affected.covered(worktree, status):
                found[path] = affected.unlinks and found.get(path, True)
        return found

    return threatened if reaching else None


def _of_steps(call: ToolCall, script: Script) -> list[Risk]:
    """Of these, only a change of branch under another agent becomes harmless with time."""
    risks = list(step_check.risks(call, script.steps))
    switches = [each for each in script.steps if risks and each.step is Step.SWITCH]
    passing = set(step_check.risks(call, switches))
    return [
        risk._replace(obstacle=Obstacle(Until.IDLE, risk.victim)) if risk in passing else risk
        for risk in risks
    ]


def reaches(call: ToolCall, affected: AffectedFiles, worktree: Worktree) -> bool:
    if affected.by_git or affected.patterns is None:
        place = call.locate(affected.folder)
        return place is not None and place[0] == worktree
    return any(
        system.relative_to(worktree.root, place) is not None
        or system.relative_to(place, worktree.root) is not None
        for place in affected.places()
    )


def _code_of(seen: Seen) -> str:
    """For when git does not say."""
    if seen.is_ignored:
        return working_tree.IGNORED
    return working_tree.UNTRACKED if seen.base is None and seen.staged_by is None else "MM"


class _Files:
    """One worktree's uncommitted files. Judging them starts no git for each."""

    def __init__(self, call: ToolCall, script: Script, worktree: Worktree, look: Survey) -> None:
        self._call, self._script, self._worktree, self._look = call, script, worktree, look
        self._affected = [each for each in script.files if reaches(call, each, worktree)]
        self._known: dict[str, Seen] = {}
        self._only_staged: dict[str, Loss] = {}
        self._held: list[Claim] = []
        if self._affected:
            with suppress(SpaceError):  # the look has named the problem
                self._known = last_seen.dirty(call.room.space.history, worktree.root)
                self._only_staged = staged.waiting(call.room.space.history, worktree.root)
            with suppress(SpaceError):
                self._held = claims.held(call.room.space, peers.live(call.room.space))
        self._branch = call.room.head(worktree).branch
        # What git lists besides is no file's work, such as a new mode.
        self._status = {path: _code_of(seen) for path, seen in self._known.items()}
        listed = look.status or {}
        self._status |= {p: listed[p] for p in (*self._known, *look.surplus) if p in listed}
        self._status = dict(sorted(self._status.items()))

    def risks(self) -> Iterator[Risk]:
        staged_here: set[str] = set()
        for affected in self._affected:
            paths = self._covered(affected)
            if affected.how in (How.STAGE, How.UNSTAGE):
                staged_here.update(paths)
            elif affected.how is How.COMMIT:
                yield from self._to_work(affected, [p for p in paths if p not in staged_here])
            elif affected.how is not How.CHANGE:
                yield from self._to_work(affected, paths)
            if affected.how.writes:
                yield from self._to_claims(affected, paths)
            yield from self._to_staged_text(affected)

    def gaps(self) -> list[Gap]:
        room, worktree, look = self._call.room, self._worktree, self._look
        destroying = [each for each in self._affected if each.how.destroys]
        if not (look.problem and destroying):
            return []
        needs_git = any(
            each.by_git
            or any(system.relative_to(p, worktree.root) is not None for p in each.places())
            for each in destroying
        )
        if look.status is None and needs_git:
            return [unchecked.of_worktree(room, worktree, look.problem)]
        paths = [path for path in look.threatened if path not in look.surplus]
        return unchecked.of_files(room, worktree, look.problem, paths)

    def _covered(self, affected: AffectedFiles) -> list[str]:
        paths = affected.covered(self._worktree, self._status)
        if paths and affected.by_git and not affected.recursive:  # `git clean` without `-d`
            with suppress(GitError):
                listed = working_tree.outside_new_folders(self._worktree.root)
                return [path for path in paths if path in listed]
        return paths

    def _to_work(self, affected: AffectedFiles, paths: Sequence[str]) -> Iterator[Risk]:
        for number, path in enumerate(paths):
            seen = self._known.get(path)
            credits = self._credits(affected, path, seen, is_read=number < _REWRITES_READ)
            for credit in [] if credits and self._has_twin(seen) else credits:
                name = affected.name if affected.name != ">" else f"> {one_line(path, 60)}"
                harm = f"`{name}` {_HARMS[affected.how]} work {self._whose(credit)}."
                note = at_risk.lack_of_copy(seen) if seen else at_risk.no_copy(on_disk.SURPLUS)
                # A stash is a copy too.
                note = note if affected.how.writes and "stash" not in affected.name else ""
                line = f"{kinds.OVERWRITE} {self._shown(path)}: {harm}{note}"
                victim = at_risk.victim(credit)
                obstacle = Obstacle(Until.COMMITTED, victim, self._worktree.root, path)
                can_end = seen is not None and credit in seen.credits and not seen.is_ignored
                # The safe way to commit needs no waiting.
                can_end &= affected.how not in (How.SWEEP, How.COMMIT)
                yield Risk(
                    line,
                    self._safe_way(affected, seen),
                    victim,
                    obstacle=obstacle if can_end else None,
                    is_final=bool(note),
                )

    def _safe_way(self, affected: AffectedFiles, seen: Seen | None) -> str:
        """Naming only its own files does not help an agent whose work shares one with another's."""
        if not (seen and affected.by_git and affected.how is How.DISCARD):
            return affected.safe_way
        is_shared = any(credit.is_own(self._call.author) for credit in seen.credits)
        is_named = affected.names_file(self._worktree, seen.path)
        return _UNDO_BY_EDIT if is_shared and is_named else affected.safe_way

    def _has_twin(self, seen: Seen | None) -> bool:
        """An ignored file that is copied into each worktree is not lost with one of them."""
        if not (seen and seen.is_ignored):
            return False
        removed = self._script.removed_folders()
        staying = [each for each in self._call.room.worktrees() if each.root not in removed]
        return self._worktree not in staying and any(
            on_disk.read(each, seen.path, seen.tip or "").content == seen.content
            for each in staying
        )

    def _to_staged_text(self, affected: AffectedFiles) -> Iterator[Risk]:
        discards = affected.how is How.DISCARD and affected.by_git and not affected.keeps_staged
        if affected.how is How.UNSTAGE or (discards and affected.tracked):
            for path in affected.among(self._worktree, self._only_staged):
                for credit in self._only_staged[path].authors:
                    harm = f"would take away work {credit.label} that is only staged"
                    line = f"{kinds.OVERWRITE} {self._shown(path)}: `{affected.name}` {harm}."
                    if not credit.is_own(self._call.author):
                        yield Risk(line, _LEAVE_STAGED, at_risk.victim(credit))

    def _whose(self, credit: Credit) -> str:
        is_named = self._branch and credit.author and not credit.during
        return credit.label + (f" ({one_line(self._branch or '')})" if is_named else "")

    def _shown(self, path: str) -> str:
        is_here = self._worktree == self._call.room.here
        return one_line(path if is_here else self._worktree.file(path))

    def _credits(
        self, affected: AffectedFiles, path: str, seen: Seen | None, is_read: bool
    ) -> list[Credit]:
        call, how = self._call, affected.how
        if seen is None:  # it is beyond the limit of files
            is_work = not rebuilt.looks_so(path) and os.path.lexists(self._worktree.file(path))
            return [UNKNOWN] if how.writes and is_work else []
        if seen.unkept == on_disk.REPOSITORY:  # `repository_check` judges what it holds
            return []
        if how is How.SWEEP:  # committing a person's saved work is what they usually ask for
            authors = ((each, each.author) for each in at_risk.not_inherited(call, seen))
            agents = [(each, who) for each, who in authors if who and who.kind == peers.AGENT]
            is_meant = affected.names_file(self._worktree, path)
            return [
                each for each, who in agents if not is_meant or removals.is_active(call.room, who)
            ]
        if how is How.COMMIT:
            stager = seen.staged_by
            return (
                at_risk.not_inherited(call, seen)
                if stager and not stager.is_own(call.author)
                else []
            )
        if how is How.REPLACE and is_read:
            text = affected.content or b""
            return overwrites.Write(
                call.room, call.peer, self._worktree, path, text
            ).authors_harmed()
        if not (seen.content or affected.by_git):
            return []
        if is_read and (not affected.by_git or affected.names_file(self._worktree, path)):
            return at_risk.if_deleted(call, self._worktree, seen)
        return at_risk.foreign(call, seen)

    def _to_claims(self, affected: AffectedFiles, dirty: Sequence[str]) -> Iterator[Risk]:
        """Any write to a file that is unsaved or claimed. Git leaves a clean file alone."""
        call, worktree = self._call, self._worktree
        held = [c for c in self._held if c.worktree == worktree.root and (c.unsaved or c.announced)]
        if not held:
            return
        paths = list(dirty)
        if not affected.by_git:
            named = (system.relative_to(worktree.root, place) for place in affected.places())
            paths += [*filter(None, named), *affected.among(worktree, (c.path for c in held))]
        for path in list(dict.fromkeys(paths))[:_REWRITES_READ]:
            if rivals := overwrites.rivals(held, call.peer, worktree.root, path):
                write = overwrites.Write(call.room, call.peer, worktree, path, None)
                for collision in write.with_claims(rivals, self._branch):
                    advice = wording.ADVICE[collision.kind]
                    line, rival = wording.headline(collision), collision.peer.id
                    obstacle = Obstacle(Until.RELEASED, rival, worktree.root, path)
                    yield Risk(line, advice, rival, held=(worktree, path), obstacle=obstacle)
