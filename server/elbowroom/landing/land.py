"""Carries a plan out: commits its merges, moves the target once, and tells whom it concerns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from time import time
from typing import NamedTuple

from elbowroom.checkpoints import dropped, effects
from elbowroom.errors import ElbowroomError
from elbowroom.git import history, refs
from elbowroom.git.moving import Move, Mover
from elbowroom.git.new_commits import Committer
from elbowroom.git.repository import HEADS
from elbowroom.landing import committing, planning, telling
from elbowroom.landing.candidates import Candidates
from elbowroom.landing.model import Plan, Progress
from elbowroom.memory.timeline import events
from elbowroom.peers import claims, peers
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id
from elbowroom.text import listing


class Request(NamedTuple):
    names: Sequence[str]
    into: str | None
    test: str | None
    squash: bool


class Landed(NamedTuple):
    plan: Plan
    commit: str | None  # the target's new tip, if it has moved
    told: dict[str, str]  # who has a note for each blocked branch


@dataclass
class Lander:
    room: Room
    by: str  # who runs the command
    is_dry_run: bool
    progress: Progress
    say: Callable[[str], None]  # for what must be said even if the run fails

    def land(self, request: Request) -> Landed:
        room = self.room
        with (
            self._in_charge() as mover,
            planning.opened(room, request.names, request.into, self.progress) as planner,
        ):
            test = planning.checked_test(request.test) or planning.default_test(room)
            target, ref = planner.target, f"{planner.target.ref}"
            mover.worktree_of(ref)  # what can fail before a long test does so
            committer = Committer(room.here.root)
            plan = planner.for_land(test)._replace(into=target.name)
            tips = {name: plan.branches[name].tip for name in plan.order}
            local = [name for name in tips if plan.branches[name].ref == HEADS + name]
            move = Move(new_id(), ref, target.tip, "", tips, local, self.by)
            if self.is_dry_run:
                if tips:
                    move = move._replace(new=planner.trees[-1])
                    mover.rehearse(move, self._unsaved(mover, ref), planner.store.view)
                return Landed(plan, None, {})
            if tips:
                try:
                    new = committing.write(
                        room, planner, plan, committer, request.squash, self.progress
                    )
                except ElbowroomError as error:
                    raise ElbowroomError(f"nothing has landed, as {error}") from None
                self._make(mover, move := move._replace(new=new))
                changed = room.git.changed_paths(move.old, new) if planner.store.submodules else ()
                if moved := sorted(planner.store.submodules.intersection(changed)):
                    said = f"Submodules have moved: {listing(moved)}. Run `git submodule update`."
                    plan = plan._replace(notes=[*plan.notes, said])
            told = {}
            with self._beside_the_point("The blocked branches' agents were not told"):
                told = telling.tell(room, plan, target, test)
            return Landed(plan, move.new or None, told)

    def undo(self, into: str | None) -> tuple[Move, list[str]]:
        """Returns the move back, and the branches that had been deleted and are there again."""
        root = self.room.here.root
        with self._in_charge() as mover:
            if not (last := mover.last()) or last.is_undo:
                raise ElbowroomError("there is no landing to undo")
            if into and Candidates(self.room, [into], into).into.ref != last.ref:
                raise ElbowroomError(f"the last landing was on {last.name}; no other can be undone")
            if history.commit_of(root, last.ref) != last.new:
                raise ElbowroomError(
                    f"{last.name} has moved since the landing, so nothing was undone; "
                    f"it was at {last.old[:12]} before, and `git revert` keeps the later commits"
                )
            move = last._replace(id=new_id(), old=last.new, new=last.old, by=self.by, is_undo=True)
            gone = [
                name
                for name in last.local
                if not history.commit_of(root, HEADS + name)
                and history.commit_of(root, last.branches[name])
            ]
            mover.rehearse(move, self._unsaved(mover, move.ref), None)
            if not self.is_dry_run:
                for name in gone:  # first, as no other ref may lead to their commits
                    refs.create_branch(root, name, last.branches[name])
                self._make(mover, move._replace(worktree=None))
            return move, gone

    @contextmanager
    def _in_charge(self) -> Iterator[Mover]:
        mover = Mover(planning.common_dir_of(self.room))
        if self.is_dry_run:
            if move := mover.unfinished():
                self.say(f"The last landing on {move.name} was cut short; `land` will clear up.")
            yield mover
            return
        waiting = partial(self.progress, "Waiting for another landing to end", True)
        with mover.in_charge(waiting), mover.running() as was_killed:
            if move := mover.unfinished():
                self._recover(mover, move)
            elif was_killed:
                self.say("The last landing was killed, and left nothing half done.")
            yield mover

    def _recover(self, mover: Mover, move: Move) -> None:
        with suppress(ElbowroomError):  # no edited file is touched, and no git may be possible yet
            self._checkpoint(mover, move)
        edited = mover.recover(move)
        what = f"{'undoing' if move.is_undo else 'landing'} of {listing(list(move.branches))}"
        if mover.has_happened(move):
            self.say(f"The {what} on {move.name} was cut short after it was complete.")
        else:
            self.say(f"The {what} was cut short and taken back, so {move.name} did not move.")
        if edited:
            self.say(f"These were edited since, and may hold a part of it: {listing(edited)}.")
        self._finish(mover, move)

    def _make(self, mover: Mover, move: Move) -> None:
        self.progress(f"Moving {move.name}")
        self._checkpoint(mover, move)
        try:
            mover.make(move, partial(self._unsaved, mover, move.ref))
        except (ElbowroomError, OSError) as error:
            if isinstance(error, ElbowroomError) and not mover.unfinished():
                raise
            if written := mover.unfinished():
                mover.recover(written)  # in case taking it back is what failed
            if not (written and mover.has_happened(move)):
                if written:
                    mover.finish(move)
                cause = error if isinstance(error, ElbowroomError) else f"writing failed: {error}"
                raise ElbowroomError(
                    f"{move.name} and its files are as before, as {cause}"
                ) from None
        self._finish(mover, move)

    def _finish(self, mover: Mover, move: Move) -> None:
        if mover.has_happened(move):
            with self._beside_the_point("The landing is missing from the log"):
                dropped.branches(self.room)  # so that no checkpoint takes this for an accident
                self._record(move)
        mover.finish(move)

    def _checkpoint(self, mover: Mover, move: Move) -> None:
        worktree = mover.worktree_of(move.ref) or self.room.here
        if problem := effects.of_worktree(self.room, worktree).problem:
            raise ElbowroomError(f"{move.name} has not moved, as no checkpoint was kept: {problem}")

    def _unsaved(self, mover: Mover, ref: str) -> list[str]:
        space, worktree = self.room.space, mover.worktree_of(ref)
        held = claims.held(space, peers.live(space))
        return [c.path for c in held if c.unsaved and worktree and c.worktree == worktree.root]

    def _record(self, move: Move) -> None:
        action = events.LANDING_UNDONE if move.is_undo else events.LANDED
        content = {"into": move.name, "branches": list(move.branches)}
        content |= {"from": move.old, "to": move.new}
        event = events.Event(0, move.id, move.by, action, content, [], [], time())
        events.insert(self.room, event._replace(worktree=self.room.here.root))

    @contextmanager
    def _beside_the_point(self, loss: str) -> Iterator[None]:
        """The target has moved, so a failure must not pass for the landing's."""
        try:
            yield
        except (ElbowroomError, OSError) as error:
            self.say(f"{loss}: {error}")
