"""Lists what can go, removes it, and brings it back."""

import os
from collections.abc import Callable

from elbowroom.checkpoints import effects
from elbowroom.errors import ElbowroomError
from elbowroom.git import history, removing
from elbowroom.git.repository import HEADS, Repository
from elbowroom.repo.room import Room
from elbowroom.text import one_line
from elbowroom.tidying import folders
from elbowroom.tidying.judging import Judge
from elbowroom.tidying.model import Item, Outcome
from elbowroom.tidying.record import Entry, Record

Progress = Callable[[str], None]


def survey(room: Room) -> Outcome:
    """Changes nothing."""
    outcome = Judge(room).sort()
    for item in outcome.left:
        if item.worktree and folders.is_unsettled(item.worktree):
            outcome.left[item] = "a tidy was cut short here; `elbowroom tidy --yes` goes on"
    return outcome


def remove(room: Room, progress: Progress) -> Outcome:
    record = Record(_repository(room).common_dir)
    with record.lock():
        earlier, was_finished = record.read()
        notes = _settle(earlier)
        if not was_finished:
            notes.append("The last tidy was cut short. This one went on from there.")
        carried = [] if was_finished else [each for each in earlier if _is_gone(room, each)]
        judge = Judge(room)
        outcome = judge.sort()
        outcome.notes, going, outcome.done = notes, outcome.done, []
        entries = _entries(room, going)
        if entries:
            record.write([*carried, *entries], is_finished=False)
        for number, entry in enumerate(entries, 1):
            progress(f"Removing {entry.branch or entry.root} ({number} of {len(entries)})")
            _remove(room, judge, entry, outcome)
        if entries or not was_finished:
            gone = [*carried, *(each for each in entries if _is_gone(room, each))]
            record.write(gone or (earlier if was_finished else []), is_finished=True)
    return outcome


def undo(room: Room, progress: Progress) -> Outcome:
    record = Record(_repository(room).common_dir)
    with record.lock():
        entries, was_finished = record.read()
        outcome = Outcome(notes=_settle(entries))
        # An outer worktree needs its folder empty, so it comes before those inside it.
        for entry in sorted(entries, key=lambda each: each.root or ""):
            if was_finished or _is_gone(room, entry):
                progress(f"Bringing back {entry.branch or entry.root}")
                try:
                    _restore(room, entry)
                    outcome.done.append(entry.item)
                except ElbowroomError as error:
                    outcome.left[entry.item], outcome.has_failed = one_line(str(error), 400), True
        if entries:
            unsettled = [e for e in entries if (w := e.item.worktree) and folders.is_unsettled(w)]
            failed = [each for each in entries if each.item in outcome.left or each in unsettled]
            record.write(failed, is_finished=True)
    return outcome


def _repository(room: Room) -> Repository:
    if room.repository is None:
        raise ElbowroomError(f"{one_line(room.folder)} is not in a git repository")
    return room.repository


def _entries(room: Room, items: list[Item]) -> list[Entry]:
    settings = removing.branch_settings(room.here.root)
    return [
        Entry(branch, tip or "", root, git_dir, settings.get(branch or "", []))
        for branch, tip, worktree in items
        for root, git_dir in [worktree or (None, None)]
    ]


def _is_gone(room: Room, entry: Entry) -> bool:
    """Whether its worktree or its branch is."""
    if entry.root and not os.path.lexists(f"{entry.root}/.git"):
        return True
    return bool(entry.branch) and _repository(room).resolve(f"{HEADS}{entry.branch}") is None


def _settle(entries: list[Entry]) -> list[str]:
    """Returns a sentence for each folder that could not be dealt with."""
    notes = []
    for worktree in filter(None, (entry.item.worktree for entry in entries)):
        try:
            folders.settle(worktree)
        except OSError as error:
            notes.append(one_line(f"Files of {worktree.root} are left beside it: {error}", 800))
    return notes


def _remove(room: Room, judge: Judge, entry: Entry, outcome: Outcome) -> None:
    """The worktree goes first. If the branch must then stay, git is left in a sound state."""
    item = left = entry.item
    try:
        reason = None
        if worktree := item.worktree:
            try:
                if problem := effects.of_worktree(room, worktree).problem:
                    raise ElbowroomError(f"no checkpoint could be kept: {problem}")
                reason = folders.remove(worktree, lambda: judge.look_again(item))
            finally:
                outcome.notes += (problems := _settle([entry]))
                outcome.has_failed |= bool(problems)
        if not reason and entry.branch:
            left = item._replace(worktree=None)
            if not (reason := judge.look_again(left)):
                removing.delete_branch(room.here.root, entry.branch, entry.tip)
    except (ElbowroomError, OSError) as error:
        reason = f"it could not be removed: {one_line(str(error), 400)}"
    if reason:
        outcome.left[left], outcome.has_failed = reason, True
        outcome.done += [item._replace(branch=None)] if left != item else []
        return
    outcome.done.append(item)
    if entry.branch and entry.settings:
        try:
            removing.delete_settings(room.here.root, entry.branch)
        except ElbowroomError as error:
            outcome.notes.append(one_line(f"The settings of {entry.branch} are left: {error}", 400))


def _restore(room: Room, entry: Entry) -> None:
    here = room.here.root
    if history.commit_of(here, entry.tip) is None:
        raise ElbowroomError(f"git no longer has its commit {entry.tip[:12]}")
    if entry.branch:
        tip = _repository(room).resolve(HEADS + entry.branch)
        if tip is None:
            removing.restore_branch(here, entry.branch, entry.tip, entry.settings)
        elif tip != entry.tip:
            raise ElbowroomError(f"another branch has its name now; it was at {entry.tip[:12]}")
    if entry.root and not any(each.root == entry.root for each in room.worktrees()):
        if os.path.lexists(entry.root) and (
            not os.path.isdir(entry.root) or os.listdir(entry.root)
        ):
            raise ElbowroomError("something else is where its worktree was")
        removing.restore_worktree(here, entry.root, entry.branch, entry.tip)
