"""An agent's edit tool: a checkpoint of its files and a verdict before it, and its record after."""

from collections.abc import Sequence

from elbowroom.agents import logging_edits, on_shell
from elbowroom.checkpoints import calls, effects, reported
from elbowroom.edits.edit import Edit
from elbowroom.guard import unchecked, wandering, writes
from elbowroom.guard.tool_call import ToolCall
from elbowroom.memory.knowledge import knowledge


def before(call: ToolCall, edits: Sequence[Edit], in_editor: bool) -> str | None:
    """Returns the reason to refuse the write, if there is one."""
    call.writes.update(writes.planned(call, edits, in_editor))
    gaps = []
    for worktree, write in call.writes.items():
        if problem := effects.of_files(call.room, worktree, write.paths, replaced=write.blind):
            call.problems.append(problem)
            gaps += unchecked.of_files(call.room, worktree, problem, sorted(write.blind))
    if refusal := writes.judge(call, in_editor, gaps):
        return refusal
    if in_editor:
        writes.announce(call, edits)
    for worktree, write in call.writes.items():
        wandering.mention_worktree(call, worktree)
        expected = {
            path: " ".join(reported.content_of(call.room, worktree, each) for each in forms)
            for path, text in write.texts.items()
            for forms in [_as_saved(text) if in_editor and text else [text]]
        }
        opened = reported.edit_by(call.author, worktree, call.command_id)._replace(
            expected=expected,
            quotes=not write.blind,
            was_refused=bool(call.repeats),
        )
        with call.tolerating():
            calls.begin(call.room.space.history, opened)
    return None


def _as_saved(text: bytes) -> set[bytes]:
    """An editor may add or drop the last line end, and gives a new file the system's line ends."""
    bare = text.replace(b"\r\n", b"\n").removesuffix(b"\n")
    ended = (bare, bare + b"\n")
    return {text, *ended, *(each.replace(b"\n", b"\r\n") for each in ended)}


def after(call: ToolCall, edits: Sequence[Edit], in_editor: bool, failed: bool) -> None:
    history, opened = call.room.space.history, []
    with call.tolerating():
        opened = calls.of_peer(history, call.peer.id, call.command_id)
    if failed:  # it may have written some of its files all the same
        on_shell.close(call, opened)
        return
    unfinished = set()  # their calls stay open, so that any checkpoint knows the text when it comes
    for edit in edits:
        with call.tolerating(), writes.outcome(call, edit, in_editor) as written:
            if written is None:  # it may have created an empty file, which needs its author too
                if place := call.locate(edit.path):
                    call.note(effects.of_files(call.room, place[0], [place[1]]))
                continue
            known = next((each for each in opened if each.worktree == written.worktree.root), None)
            as_call = known or reported.edit_by(call.author, written.worktree)
            # A window records its own saves, and may be recording this one right now.
            was_on_disk = not in_editor and (edit.original is not None or edit.quotes)
            with call.tolerating():
                as_call = as_call._replace(quotes=edit.quotes)
                if in_editor and not writes.is_on_disk(written):
                    unfinished.add(written.worktree.root)
                else:
                    call.note(reported.record(call.room, as_call, written, was_on_disk=was_on_disk))
            logging_edits.record_edit(call.room, call.peer, written)
            call.lines.extend(
                knowledge.news_about(call.room, call.peer.id, written.path, call.told)
            )
    for each in opened:
        if each.worktree not in unfinished:
            calls.end(history, each)
