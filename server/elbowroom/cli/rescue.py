"""`elbowroom rescue`: lists, prints, restores and forgets uncommitted text that was destroyed."""

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from datetime import datetime

from elbowroom import system
from elbowroom.checkpoints import effects, loss_news, losses, rescues, restoring
from elbowroom.checkpoints.loss_news import SHORT_ID
from elbowroom.checkpoints.permanent import is_permanent
from elbowroom.checkpoints.rescues import Kept
from elbowroom.cli import moments
from elbowroom.cli.parser import ERROR
from elbowroom.errors import ElbowroomError
from elbowroom.memory.search import index
from elbowroom.memory.timeline import events
from elbowroom.news import notices
from elbowroom.repo.room import Room
from elbowroom.store.space import new_id
from elbowroom.system.git_paths import is_unicode
from elbowroom.text import age, count, one_line, printable

_FILES_OF_AN_ACT = 20


def run(arguments: Namespace) -> int:
    restores = arguments.restore or arguments.to is not None
    if restores and arguments.which is None:
        raise ElbowroomError("say what to restore: elbowroom rescue ID --restore")
    if "" in (arguments.which, arguments.forget, arguments.to):  # as from an unset variable
        raise ElbowroomError("a path must not be empty")
    if restores and arguments.all:
        raise ElbowroomError("--restore and --all do not go together")
    is_filtered = bool(arguments.since or arguments.by)
    if arguments.forget and (restores or is_filtered or arguments.which or arguments.all):
        raise ElbowroomError("--forget deletes every copy; it and other choices do not go together")
    since = moments.since(arguments.since) if arguments.since else 0.0
    room = _opened(arguments.folder)
    if arguments.forget is not None:
        return _forget(room, arguments)

    def wanted(among: Sequence[Kept]) -> list[Kept]:
        name = (arguments.by or "").lower()
        by = [kept for kept in among if name in ("", kept.written_by.lower().removesuffix("?"))]
        return [kept for kept in by if kept.created_at >= since]

    if arguments.all:
        found = wanted(rescues.all_versions(room))
        found = rescues.at_path(room, arguments.which, found) if arguments.which else found
        _list_versions(room, found, arguments.json)
    elif arguments.which is None:
        found = wanted(rescues.lost(room))
        if is_filtered and not (found or arguments.json):
            print("No loss matches. `elbowroom rescue` lists all.")
        else:
            _list_losses(room, found, arguments.json, is_whole=True)
    else:
        chosen = rescues.by_id(room, arguments.which) or [
            rescues.newest_at(
                room,
                arguments.which,
                wanted(rescues.lost(room)),
                wanted(rescues.all_versions(room)),
            )
        ]
        if restores:
            return _restore(room, chosen, arguments)
        if len(chosen) > 1:
            _list_losses(room, chosen, arguments.json, is_whole=False)
        else:
            _print(chosen[0], rescues.text_of(chosen[0]), arguments.json)
    return 0


def _opened(folder: str) -> Room:
    """The room, after a checkpoint that finds what has been destroyed since the last hook."""
    room = Room(folder, patience=2.0)
    history = room.space.history
    # Where there are no checkpoints yet, what counts is whether they can be made.
    nearest = next(filter(os.path.exists, (history.path, history.directory, room.space.path)), "")
    if not os.access(nearest, os.W_OK):
        return Room(folder, read_only=True)
    if nearest == history.path:
        effects.of_worktree(room, room.here, is_thorough=True)
        for each in rescues.rooms_of(room):
            effects.of_all_that_moved(each)
            restoring.mark_returned(each, losses.listed(each.space.history))
    return room


def _forget(room: Room, arguments: Namespace) -> int:
    forgotten = rescues.forget(room, arguments.forget)
    for home, root, path in forgotten:
        if is_unicode(path):
            events.erase_diffs(home.space, root, path)
    for space in {home.space for home, _, _ in forgotten}:
        index.erase_outdated(space)
    files = len(forgotten)
    done = f"Deleted every copy of {count(files, 'file')}." if files else "No copy of that is kept."
    print(json.dumps({"forgotten": files}) if arguments.json else done)
    return 0


def _print(kept: Kept, text: bytes, as_json: bool) -> None:
    if as_json:
        print(json.dumps(kept.as_json() | {"text": text.decode(errors="replace")}, indent=2))
    elif sys.stdout.isatty():
        print(printable(text.decode(errors="replace")), end="")
    else:
        sys.stdout.buffer.write(text)


def _restore(room: Room, chosen: Sequence[Kept], arguments: Namespace) -> int:
    """Restores these, and returns the exit status. One that fails does not stop the others."""
    folder = arguments.to and os.path.join(room.folder, os.path.expanduser(arguments.to))
    if not all(kept.unkept for kept in chosen):  # the rest is all that can be asked for
        for kept in (kept for kept in chosen if kept.unkept):
            print(
                f"No copy was kept of {one_line(kept.path)}, which {kept.unkept}.", file=sys.stderr
            )
        chosen = [kept for kept in chosen if not kept.unkept]
    results, errors = restoring.restore(chosen, folder, act := new_id())
    for cause in dict.fromkeys(errors):  # many files may have one cause
        print(f"elbowroom: {printable(cause)}", file=sys.stderr)
    undo = act if any(result.replaced for _, result in results) else None
    if arguments.json and results:
        files = [
            kept.as_json() | {"replaced": result.replaced, "conflict": result.has_markers}
            for kept, result in results
        ]
        print(json.dumps(files[0] | {"restored": files, "undo": undo}))
    elif not arguments.json:
        for kept, result in results:
            name = one_line(result.file, 500) if folder else _place(room, kept)
            print(_outcome(name, result, is_undo=restoring.is_undo(kept) and not folder))
        if undo:
            print(f"To undo: elbowroom rescue {undo[:SHORT_ID]} --restore")
    return ERROR if errors else int(any(result.has_markers for _, result in results))


def _outcome(name: str, result: restoring.Restored, *, is_undo: bool) -> str:
    done = f"Undid the restore of {name}" if is_undo else f"Restored {name}"
    if result.has_markers:
        return f"{done}, with conflict markers where later work has changed the same lines."
    return f"{done}." if result.is_changed else f"{name} holds it already."


def _list_losses(room: Room, lost: Sequence[Kept], as_json: bool, *, is_whole: bool) -> None:
    warnings = list(notices.current(room.space.history).values())
    if as_json:
        print(json.dumps({"rescues": [k.as_json() for k in lost], "notices": warnings}, indent=2))
        return
    acts: dict[str, list[Kept]] = {}
    for kept in lost:
        acts.setdefault(kept.act or kept.id, []).append(kept)
    for act, files in acts.items():
        first = files[0]
        loss = first.loss
        cause = loss.cause if loss and not is_permanent(loss) else f"a write by {first.written_by}"
        print(f"{act[:SHORT_ID]}  {one_line(cause)}, {age(time.time() - first.created_at)} ago")
        shown = sorted(files, key=lambda kept: kept.file)[: _FILES_OF_AN_ACT if is_whole else None]
        for kept in shown:
            print(f"  {kept.id[:SHORT_ID]}  {_place(room, kept)}: {one_line(_about(kept), 300)}")
        if len(files) > len(shown):
            print(f"  … and {len(files) - len(shown):,} more: elbowroom rescue {act[:SHORT_ID]}")
    if lost:
        print(
            "\n`elbowroom rescue ID` prints a file's text. `--restore` puts back a file or an act."
        )
    else:
        print("Nothing is kept as lost. `elbowroom rescue PATH --all` lists a file's versions.")
    for warning in warnings:
        print(warning)


def _place(room: Room, kept: Kept) -> str:
    if kept.loss and kept.loss.is_branch:
        return f"the branch {one_line(kept.path)}"
    return one_line(system.relative_to(room.here.root, kept.file) or kept.file, 500)


def _about(kept: Kept) -> str:
    if (loss := kept.loss) is None or is_permanent(loss):
        return kept.reason
    if not loss.authors:
        return "the text that it replaced"
    amount = count(loss.lines, "commit" if loss.is_branch else "line") if loss.lines else "work"
    unkept = "" if loss.content else f"; no copy, as it {loss.unkept}"
    return f"{amount} {loss_news.whose([loss])}{unkept}{'; restored' if loss.is_restored else ''}"


def _list_versions(room: Room, found: Sequence[Kept], as_json: bool) -> None:
    if as_json:
        print(json.dumps({"rescues": [kept.as_json() for kept in found]}, indent=2))
        return
    for kept in found:
        when = datetime.fromtimestamp(kept.created_at).strftime("%Y-%m-%d %H:%M:%S")
        by = "" if kept.act or kept.written_by == "unknown" else f", by {one_line(kept.written_by)}"
        missing = f"; no copy, as it {kept.unkept}" if kept.unkept else ""
        print(f"{kept.id[:SHORT_ID]}  {when}  {_place(room, kept)}{by}{missing}")
    if not found:
        print("No version is kept.")
