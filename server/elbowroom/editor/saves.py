"""Records a window's save, with each part of it as the work of the one who typed it."""

import os
from collections.abc import Container, Sequence
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from elbowroom.authorship.credits import Author
from elbowroom.authorship.typists import Step
from elbowroom.checkpoints import calls, contents, effects, last_seen, reported
from elbowroom.edits.edit import Written
from elbowroom.peers import peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room


class Save(NamedTuple):
    path: str
    before: bytes  # on disk
    held: bytes  # in the buffer, before the first step
    steps: Sequence[Step]
    shown: Container[int] = ()  # the hashes of the buffer's latest texts

    @property
    def is_by_person(self) -> bool:
        """In part, at least."""
        return any(step.agent is None for step in self.steps)


def hash_of(disk: bytes) -> int:
    """Of the text as the editor would send it."""
    return hash(disk.decode("utf-8-sig", "replace"))


def record(room: Room, window: Peer, save: Save) -> None:
    """Whoever saves has seen what the buffer held, but not what came to the disk behind it."""
    here, path = room.here, save.path
    *earlier, last = texts = [step.text for step in save.steps]
    authors = [_author(room, window, step) for step in save.steps]
    for author, held in zip(authors, [save.held, *earlier], strict=True):
        reported.mark_read(room, author, here, path, partial(_with_unheard, room, save, held))
    # No hook's checkpoint may come between these, or an earlier text would seem to undo the last.
    with room.space.history.transaction() if earlier else nullcontext():
        is_first = bool(earlier) and _is_new_on_disk(room, path, last)
        for author, text in zip(authors, texts, strict=True) if is_first else ():
            expected = {path: reported.content_of(room, here, text)}
            edit = reported.edit_by(author, here)._replace(expected=expected)
            effects.of_files(room, here, [path], edit, {path: text})
    # If a hook's checkpoint came first, each takes what is left of the lines since its step began.
    for author, before in reversed([*zip(authors, [save.before, *texts], strict=False)]):
        written = Written(here, path, before, last)
        reported.record(room, reported.edit_by(author, here), written, was_on_disk=False)


def record_undone(room: Room, window: Peer, path: str, held: bytes) -> None:
    """The chat's Undo deletes a file that its agent made, and then closes the document."""
    here, person = room.here, reported.author_of(window)
    open_calls = calls.in_worktree(room.space.history, here.root)
    may_be_agents = any(call.cause or call.expects(path, "") for call in open_calls)
    if not (may_be_agents or os.path.lexists(here.file(path))):
        reported.mark_read(room, person, here, path, lambda: held)
        written = Written(here, path, held, None)
        reported.record(room, reported.edit_by(person, here), written, was_on_disk=False)


def _author(room: Room, window: Peer, step: Step) -> Author:
    return reported.author_of((step.agent and peers.get(room.space, step.agent)) or window)


def _with_unheard(room: Room, save: Save, held: bytes) -> bytes:
    """Adds an auto save that a checkpoint found, and that was gone before we heard of it."""
    history = room.space.history
    seen = last_seen.of(history, room.here.root, [save.path]).get(save.path)
    text = contents.read(history, seen.content) if seen else None
    return held + b"\n" + text if text and hash_of(text) in save.shown else held


def _is_new_on_disk(room: Room, path: str, text: bytes) -> bool:
    seen = last_seen.of(room.space.history, room.here.root, [path]).get(path)
    is_seen = seen is not None and seen.content == reported.content_of(room, room.here, text)
    return not is_seen and saved_text(room.here, path) == text
