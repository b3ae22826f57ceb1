"""Commands about the checkpoints: lost work, a file's earlier versions, and restoring either."""

from typing import Any

from elbowroom.checkpoints import contents, effects, rescues, restoring
from elbowroom.checkpoints.permanent import is_permanent
from elbowroom.checkpoints.rescues import Kept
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
    """Restores one text, or all of one act. A file that fails does not stop the others."""
    room, chosen = request.room, _chosen(request)
    open_files = request.window.documents.copy().items()
    unsaved = {room.here.file(path) for path, document in open_files if document.unsaved}
    if in_the_way := [one_line(kept.path) for kept in chosen if kept.file in unsaved]:
        raise ElbowroomError(f"save or revert {listing(in_the_way)} first")
    act, results, failures = new_id(), [], []
    for kept in chosen:
        try:
            results.append((one_line(kept.path), restoring.restore(kept, None, act)))
        except (ElbowroomError, OSError) as error:
            failures.append(one_line(str(error), 500))
    if not results:
        raise ElbowroomError(failures[0])
    changed = [name for name, result in results if result.is_changed]
    marked = [name for name, result in results if result.has_markers]
    sentences = [f"Restored {listing(changed)}." if changed else "That is restored already."]
    if marked:
        sentences.append(
            f"Later work changed the same lines: see the markers in {listing(marked)}."
        )
    if failures:
        sentences.append(f"Not restored: {listing(failures, 2)}.")
    return {
        "message": " ".join(sentences),
        "complete": not (marked or failures),
        "undo": act if any(result.replaced for _, result in results) else None,
    }


def _chosen(request: CommandCall) -> list[Kept]:
    if not (chosen := rescues.by_id(request.room, request.text("id"))):
        raise ElbowroomError("that version is no longer kept")
    return chosen
