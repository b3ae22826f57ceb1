"""Commands about the checkpoints: lost work, a file's earlier versions, and restoring either."""

from collections.abc import Sequence
from typing import Any

from elbowroom.checkpoints import contents, effects, losses, reported, rescues, restoring
from elbowroom.checkpoints.permanent import is_permanent
from elbowroom.checkpoints.rescues import Kept
from elbowroom.editor.window import Document
from elbowroom.errors import ElbowroomError
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.store.space import new_id
from elbowroom.text import listing, one_line


def listed(request: CommandCall) -> list[dict[str, Any]]:
    """The repository's losses, or else the versions of the file at `uri`. The newest first."""
    room = request.room
    if request.argument.get("lost"):
        for each in rescues.rooms_of(room):
            effects.of_all_that_moved(each)
            restoring.mark_returned(each, losses.listed(each.space.history))
        # What a restore or a repeated write replaced is a version: nobody's lines went with it.
        found = [
            kept
            for kept in rescues.lost(room)
            if kept.loss and (kept.loss.authors or is_permanent(kept.loss))
        ]
    else:
        file = room.here.file(request.path)
        effects.of_files(room, room.here, [request.path])
        found = [kept for kept in rescues.all_versions(room) if kept.file == file]
        found = [kept for kept in found if not rescues.is_on_disk(kept)]
    return [kept.as_json() for kept in found]


def kept_text(request: CommandCall) -> dict[str, str]:
    kept = _chosen(request)[0]
    if contents.unread_size(kept.content) is not None:
        raise ElbowroomError(f"{one_line(kept.path)} is too large to show, but can be restored")
    return {"text": rescues.text_of(kept).decode("utf-8-sig", "replace")}


def restore(request: CommandCall) -> dict[str, Any]:
    """Restores one text, or all of one act. A file that is unsaved or fails stops no other."""
    chosen = _chosen(request)
    chosen = [kept for kept in chosen if not (kept.loss and kept.loss.is_restored)] or chosen
    is_undo, unsaved = all(map(restoring.is_undo, chosen)), _behind_unsaved_text(request, chosen)
    act = new_id()
    outcome = restoring.restore([kept for kept in chosen if kept not in unsaved], None, act)
    results = [(one_line(kept.path), result) for kept, result in outcome.results]
    failures = [one_line(cause, 500) for cause in outcome.failures]
    if not (results or unsaved):
        raise ElbowroomError(failures[0])
    changed = [name for name, result in results if result.is_changed]
    marked = [name for name, result in results if result.has_markers]
    sentences = []
    if changed:
        sentences.append(f"{'Undid the restore of' if is_undo else 'Restored'} {listing(changed)}.")
    if marked:
        sentences.append(
            f"Later work changed the same lines: see the markers in {listing(marked)}."
        )
    if unsaved:
        names = listing([one_line(kept.path) for kept in unsaved])
        sentences.append(f"Left {names} alone, where you have unsaved changes.")
    if failures:
        sentences.append(f"{'Not undone' if is_undo else 'Not restored'}: {listing(failures, 2)}.")
    return {
        "message": " ".join(sentences) or f"That is {'undone' if is_undo else 'restored'} already.",
        "complete": not (marked or failures or unsaved),
        "undo": act if any(result.replaced for _, result in results) else None,
        "is_undo": is_undo,
        "unsaved": [kept.file for kept in unsaved],
    }


def dismiss(request: CommandCall) -> str:
    losses.set_alarm(request.room.space.history, [request.text("id")], losses.QUIET)
    return "Dismissed. Show Lost Work still lists it."


def _behind_unsaved_text(request: CommandCall, chosen: Sequence[Kept]) -> list[Kept]:
    """Those whose restore the next save would undo. A buffer that has the lost lines would not."""
    room, open_files = request.room, request.window.documents.copy().items()
    unsaved = {room.here.file(path): document for path, document in open_files if document.unsaved}

    def would_undo(document: Document, kept: Kept) -> bool:
        if reported.content_of(room, room.here, document.before_typing) == kept.content:
            return False
        return not (kept.loss and restoring.has_lines_of(kept.room, kept.loss, document.data))

    return [k for k in chosen if k.file in unsaved and would_undo(unsaved[k.file], k)]


def _chosen(request: CommandCall) -> list[Kept]:
    if not (chosen := rescues.by_id(request.room, request.text("id"))):
        raise ElbowroomError("that version is no longer kept")
    return chosen
