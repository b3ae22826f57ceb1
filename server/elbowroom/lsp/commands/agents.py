"""Commands about an agent: its turns and changes, comments on them, undoing, and where it runs."""

import os
from contextlib import suppress
from typing import Any

from elbowroom.client import native
from elbowroom.errors import ElbowroomError
from elbowroom.lsp import standings
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.peers import notes, peers
from elbowroom.repo.files import saved_text
from elbowroom.repo.room import Room
from elbowroom.supervision import changes, turns, undo
from elbowroom.supervision.changes import FileChange
from elbowroom.system import processes
from elbowroom.text import as_plain_text, count, invisible, iso_time, masked_line, one_line

_TURNS_LISTED = 50


def listed_turns(request: CommandCall) -> dict[str, Any]:
    found = turns.find(request.room, request.text("of")).turns
    listed = [
        {
            "id": turn.id,
            "prompt": invisible.removed(turn.prompt),
            "message": invisible.removed(turn.message),
            "at": iso_time(turn.began_at),
            "undone": turn.is_undone,
            "expired": turn.has_expired,
            "files": list(map(_file_as_json, turns.files_of(request.room, turn))),
        }
        for turn in found[:_TURNS_LISTED]
    ]
    return {"turns": listed, "older": len(found) - len(listed)}


def changed_files(request: CommandCall) -> dict[str, Any]:
    found = turns.find(request.room, request.text("of"))
    expired = sum(turn.has_expired for turn in found.turns)
    missing = f"Changes of {count(expired, 'turn')} may be missing: their copies have expired."
    files = changes.of(request.room, found.ids)
    return {"files": list(map(_with_texts, files)), "remarks": [missing] if expired else []}


def undo_turn(request: CommandCall) -> dict[str, Any]:
    """It runs in this window's own server, as `elbowroom undo` does in its caller's process."""
    room, found = request.room, turns.find(request.room, request.text("of"))
    if not (is_dry_run := request.flag("dryRun")):
        undo.take_back_if_killed(room)
    plan = undo.plan(room, found, is_redo=request.flag("redo"))
    if is_done := not (is_dry_run or plan.refusals):
        undo.carry_out(room, plan)
    return {
        "done": is_done,
        "refusals": list(plan.refusals),
        "files": list(map(_with_texts, plan.files)),
        "remarks": list(plan.notes),
    }


def _file_as_json(file: FileChange) -> dict[str, Any]:
    why = "is binary" if file.is_binary else file.hidden
    return {
        "worktree": file.worktree,
        "path": file.path,
        "old_path": file.old_path,
        "status": file.status,
        "added": file.added,
        "removed": file.removed,
        "probable": file.is_probable,
        "hidden": why and f"Not shown, as it {why}.",
    }


def _with_texts(file: FileChange) -> dict[str, Any]:
    before, after = (
        None if data is None or file.is_binary else data.decode("utf-8-sig", "replace")
        for data in (file.before, file.after)
    )
    return _file_as_json(file) | {"before": before, "after": after}


def comment(request: CommandCall) -> None:
    """The person's words come before the quoted line, as a long note arrives cut."""
    room, root, path = request.room, request.text("worktree"), request.text("path")
    quote = (request.optional("quote") or "").strip()
    if (agent := peers.get(room.space, request.text("agent"))) is None:
        raise ElbowroomError("no agent has that id")
    first, last = request.line("first"), request.line("last")
    if not (body := request.text("body").strip()):
        raise ElbowroomError("a comment cannot be empty")
    now = None if request.flag("isOld") else _line_now(room, root, path, first, quote)
    start = now or first
    place = one_line(path if agent.worktree == root else os.path.join(root, path), 500)
    place += f":{start}" + (f"-{start + last - first}" if last > first else "")
    when = "before your change" if request.flag("isOld") else "as you left it"
    text = f"On {place}{'' if now else f' ({when})'}: {body}"
    text += f"\nLine {start}: {masked_line(quote)}" if quote else ""
    notes.leave(room.space, request.peer.name, agent.name, text)


def _line_now(room: Room, root: str, path: str, line: int, quote: str) -> int | None:
    """Others' changes and later turns may have moved it. None if the file no longer has it."""
    with suppress(ElbowroomError):
        if (worktree := room.worktree_at(root)) and room.may_store(worktree, path):
            lines = as_plain_text(saved_text(worktree, path) or b"").decode(errors="replace")
            same = [n for n, text in enumerate(lines.split("\n"), 1) if text.strip() == quote]
            is_sure = line in same or (len(same) == 1 and quote)
            return min(same, key=lambda number: abs(number - line)) if is_sure else None
    return None


def processes_of(request: CommandCall) -> list[int]:
    """The agent's process and those that started it. One of them is its terminal's shell."""
    peer = peers.get(request.room.space, request.text("agent"))
    is_in_sight = peer and peer.pid_namespace == native.pid_namespace() and peers.is_alive(peer)
    found: list[int] = []
    pid = peer.pid if peer and is_in_sight else None
    while pid and pid not in found:
        found.append(pid)
        pid = processes.parent_of(pid)
    return found


def take_question(request: CommandCall) -> bool:
    return standings.take_question(request.room, request.text("agent"), request.text("since"))
