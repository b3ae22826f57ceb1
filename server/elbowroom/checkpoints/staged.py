"""Text that is only in git's index. It is a loss in waiting, until the index lets it go."""

import time
from collections.abc import Mapping, Sequence

from elbowroom import limits
from elbowroom.authorship import ledgers, lines
from elbowroom.authorship.credits import Credit, newest_of
from elbowroom.authorship.lines import Lines
from elbowroom.checkpoints import announcing, contents, differences, losses, on_disk
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.losses import Loss
from elbowroom.git.repository import Worktree
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.text import redaction

_INDEX = "index"  # in place of a stash's id


def waiting(history: Space, worktree: str) -> dict[str, Loss]:
    held = losses.stashed(history)
    return {each.path: each for each in held if (each.stash, each.worktree) == (_INDEX, worktree)}


def note(
    room: Room,
    worktree: Worktree,
    tip: str | None,
    status: Mapping[str, str],
    open_calls: Sequence[OpenCall],
) -> None:
    changed_since = [path for path, code in status.items() if code[0] in "MAT" and code[1] != " "]
    blobs, noted = (
        room.git.staged_blobs(worktree, changed_since),
        waiting(room.space.history, worktree.root),
    )
    index = _Index(
        room, worktree, tip, differences.sole([call for call in open_calls if call.cause])
    )
    for path, held in noted.items():
        if blobs.get(path) != held.content:
            index.settle(held, blobs.get(path), is_in_file=status.get(path, "  ")[1] == " ")
    for path, blob in blobs.items():
        if path not in noted or noted[path].content != blob:
            index.hold(path, blob)


class _Index:
    def __init__(
        self, room: Room, worktree: Worktree, tip: str | None, call: OpenCall | None
    ) -> None:
        self._room, self._worktree, self._tip, self._call = room, worktree, tip, call
        self._history = room.space.history

    def _blob_in(self, commit: str | None, path: str) -> str | None:
        entry = self._room.git.entries(commit, [path])[path] if commit else None
        return entry[0] if entry else None

    def _text(self, blob: str) -> bytes | None:
        git = self._room.git
        size = git.answers.one(("size", blob), lambda: git.sizes([blob]).get(blob))
        return None if size is None or size > limits.FILE_BYTES else git.blobs([blob])[blob]

    def _only_in(self, blob: str, path: str, *others: str | None) -> Lines:
        """Its lines that neither the file nor the other blobs hold."""
        file = on_disk.read(self._worktree, path, blob)
        found = lines.of_file(blob, self._text(blob)) - lines.of_file(file.content, file.text)
        for other in filter(None, others):
            found -= lines.of_file(other, self._text(other))
        return found

    def hold(self, path: str, blob: str) -> None:
        history, root, base = self._history, self._worktree.root, self._blob_in(self._tip, path)
        key = ("only staged", root, path, blob, base, on_disk.stamp_of(self._worktree, path))
        if not (only := self._room.git.answers.one(key, lambda: self._only_in(blob, path, base))):
            return
        if (text := self._text(blob)) is not None:  # a larger one stays in git for two weeks
            is_private = redaction.is_secret_named(path)
            contents.register(
                history, blob, contents.write(history, blob, text, is_private=is_private)
            )
        call, ledger = self._call, ledgers.of(history, root, path)
        unseen = Credit(call.author, time.time(), call.cause) if call else Credit(None, time.time())
        authors = newest_of(credit for line in only for credit in ledger.all_of(line) or [unseen])
        count = sum(map(lines.is_text, only.elements()))
        loss = Loss.unreleased(root, path, blob, authors)
        loss = loss._replace(replaced_by=base, lines=count, at=time.time(), stash=_INDEX)
        losses.add(history, loss)

    def settle(self, held: Loss, staged_now: str | None, *, is_in_file: bool) -> None:
        """`is_in_file` says that the index now has the file's own text."""
        call, path, blob = self._call, held.path, held.content or ""
        losses.remove(self._history, [held.id])
        if call is None or (call.git_verbs and {*call.git_verbs} <= {"add", "stage", "commit"}):
            return  # a person's own doing, or a draft that its successor has replaced
        in_file = on_disk.read(self._worktree, path, blob).content
        if is_in_file and in_file not in (None, held.replaced_by) and not call.brings_commits:
            return
        if not self._only_in(
            blob, path, held.replaced_by, staged_now, self._blob_in(self._tip, path)
        ):
            return
        for stash in self._room.git.stashes()[:1]:
            if self._blob_in(f"{stash.id}^2", path) == blob:
                losses.add(self._history, held._replace(stash=stash.id))
                return
        announcing.release(self._room, held, call, call.id, is_sure=bool(call.git_verbs))
