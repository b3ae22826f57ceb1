"""The shell guard: commands whose harm to somebody else's uncommitted work is known beforehand."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from elbowroom import system
from elbowroom.checkpoints import last_seen, on_disk
from elbowroom.checkpoints.credits import UNKNOWN, Credit
from elbowroom.checkpoints.effects import Look
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.collisions import kinds, overwrites, wording
from elbowroom.errors import ElbowroomError, GitError, SpaceError
from elbowroom.git import working_tree
from elbowroom.git.repository import Worktree
from elbowroom.guard import at_risk, refusals
from elbowroom.guard.news.free_way import Obstacle, Until
from elbowroom.guard.refusals import Risk
from elbowroom.guard.shell import step_check
from elbowroom.guard.shell.affected_files import AffectedFiles, How
from elbowroom.guard.shell.git_commands import Step
from elbowroom.guard.shell.script import Script
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import claims, peers
from elbowroom.peers.claims import Claim
from elbowroom.text import one_line

_HARMS = {
    How.DISCARD: "would take away uncommitted",
    How.REPLACE: "would replace uncommitted",
    How.SWEEP: "would sweep in uncommitted",
    How.COMMIT: "would commit staged",
}
_REWRITES_READ = 200


def judge_command(call: ToolCall, script: Script, looks: Mapping[Worktree, Look]) -> str | None:
    """`looks` are the checkpoints that have just been taken of the worktrees that it works in."""
    risks = [
        risk
        for worktree, look in looks.items()
        for risk in _Files(call, worktree, look).risks(script.files)
    ]
    try:
        risks += _of_steps(call, script)
    except ElbowroomError as error:
        call.problems.append(str(error))
        # Of a checkpoint that failed before a destructive command, the agent hears anyway.
        if not (script.destroys and any(look.problem for look in looks.values())):
            call.lines.append(f"This command could not be checked for lost work: {error}.")
    return refusals.judge(call, risks)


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


class _Files:
    """One worktree's uncommitted files. Judging them starts no git for each."""

    def __init__(self, call: ToolCall, worktree: Worktree, look: Look) -> None:
        self._call, self._worktree, self._look = call, worktree, look
        self._known: dict[str, Seen] = {}
        self._held: list[Claim] = []
        with suppress(SpaceError):  # the look has named the problem
            self._known = last_seen.dirty(call.room.space.history, worktree.root)
        with suppress(SpaceError):
            self._held = claims.held(call.room.space, peers.live(call.room.space))
        self._branch = call.room.head(worktree).branch
        self._status = look.status or {}
        # After a whole checkpoint, what git lists besides is no file's work, such as a new mode.
        self._paths = sorted({*self._known, *(self._status if look.problem else ())})

    def risks(self, affected_files: Sequence[AffectedFiles]) -> Iterator[Risk]:
        staged_here: set[str] = set()
        for affected in affected_files:
            if not reaches(self._call, affected, self._worktree):
                continue
            paths = self._covered(affected)
            if affected.how is How.STAGE:
                staged_here.update(paths)
            elif affected.how is How.COMMIT:
                yield from self._to_work(affected, [p for p in paths if p not in staged_here])
            elif affected.how is not How.CHANGE:
                yield from self._to_work(affected, paths)
            if affected.how.writes:
                yield from self._to_claims(affected, paths)

    def _covered(self, affected: AffectedFiles) -> list[str]:
        paths = [
            path
            for path in affected.among(self._worktree, self._paths)
            if (affected.untracked if self._is_new(path) else affected.tracked)
            if not (affected.keeps_staged and self._status.get(path, "MM")[1] == " ")
        ]
        if paths and affected.by_git and not affected.recursive:  # `git clean` without `-d`
            with suppress(GitError):
                listed = working_tree.untracked(self._worktree.root, in_new_folders=False)
                return [path for path in paths if path in listed]
        return paths

    def _is_new(self, path: str) -> bool:
        if path in self._status:
            return self._status[path] == "??"
        return self._known[path].base is None and self._known[path].staged_by is None

    def _to_work(self, affected: AffectedFiles, paths: Sequence[str]) -> Iterator[Risk]:
        for number, path in enumerate(paths):
            seen = self._known.get(path)
            for credit in self._credits(affected, seen, is_read=number < _REWRITES_READ):
                name = affected.name if affected.name != ">" else f"> {one_line(path, 60)}"
                harm = f"`{name}` {_HARMS[affected.how]} work {self._whose(credit)}."
                note = at_risk.unkept_note(seen) if affected.how.writes else ""
                line = f"{kinds.OVERWRITE} {self._shown(path)}: {harm}{note}"
                victim = at_risk.victim(credit)
                obstacle = Obstacle(Until.COMMITTED, victim, self._worktree.root, path)
                is_known = seen is not None and credit in seen.credits
                yield Risk(line, affected.safe_way, victim, obstacle=obstacle if is_known else None)

    def _whose(self, credit: Credit) -> str:
        is_named = self._branch and credit.author and not credit.during
        return credit.label + (f" ({one_line(self._branch or '')})" if is_named else "")

    def _shown(self, path: str) -> str:
        is_here = self._worktree == self._call.room.here
        return one_line(path if is_here else self._worktree.file(path))

    def _credits(self, affected: AffectedFiles, seen: Seen | None, is_read: bool) -> list[Credit]:
        call, how = self._call, affected.how
        if seen is None:
            return [UNKNOWN] * how.writes
        credits = at_risk.foreign(call, seen)
        if self._look.problem and how.writes and on_disk.has_changed(self._worktree, seen):
            return credits or [UNKNOWN]
        if how is How.SWEEP:  # committing a person's saved work is what they usually ask for
            return [each for each in credits if each.author and each.author.kind == peers.AGENT]
        if how is How.COMMIT:
            return credits if seen.staged_by and not seen.staged_by.is_own(call.author) else []
        if how is How.REPLACE and is_read:
            return at_risk.if_rewritten(call, self._worktree, seen, affected.content)
        return credits if seen.content or affected.by_git else []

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
                write = overwrites.Write(call.room.space, call.peer, worktree, path, None)
                for collision in write.overwrites(rivals, self._branch, quotes=False):
                    advice = wording.ADVICE[collision.kind]
                    line, rival = wording.headline(collision), collision.peer.id
                    obstacle = Obstacle(Until.RELEASED, rival, worktree.root, path)
                    yield Risk(line, advice, rival, held=(worktree, path), obstacle=obstacle)
