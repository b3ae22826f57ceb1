"""An agent writes files: what each write would do, and what it did."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from elbowroom.authorship import typists
from elbowroom.edits.edit import Edit, Written
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.guard import write_check
from elbowroom.guard.tool_call import PendingWrite, ToolCall
from elbowroom.guard.unchecked import Gap
from elbowroom.peers import claims, peers, state, window_agents
from elbowroom.repo.files import saved_text
from elbowroom.store import unsaved


def judge(call: ToolCall, in_editor: bool, gaps: list[Gap]) -> str | None:
    """Returns the reason to refuse the call's writes. Otherwise it keeps their earlier texts."""
    if refusal := write_check.judge_write(call, in_editor, gaps):
        return refusal
    for worktree, plan in call.writes.items():
        for path, text in plan.current.items():
            space, file = call.room.space, worktree.file(path)
            with call.tolerating():
                if call.room.may_store(worktree, path):
                    unsaved.write(space, call.peer.id, file, text)
    return None


def announce(call: ToolCall, edits: Sequence[Edit]) -> None:
    """Tells the window which lines its agent is about to type into its buffers."""
    for edit in edits:
        source, target = call.locate(edit.path), call.locate(edit.moves_to or edit.path)
        if source is None or target is None:
            continue
        try:
            before = _buffer(call, *source, by_anyone=True)
            after = edit.applied_to(before)
        except ElbowroomError:  # the tool may match more loosely than we do, and still write
            before = "\n".join(step.old for step in edit.replacements).encode(errors="replace")
            after = "\n".join(step.new for step in edit.replacements).encode(errors="replace")
        with call.tolerating():
            if after is not None:
                is_private = not call.room.may_store(*target)
                lines = ([], []) if is_private else typists.changed_lines(before, after)
                file = target[0].file(target[1])
                window_agents.announce(call.room.space, call.peer.id, file, *lines)


def is_on_disk(written: Written) -> bool:
    """An editor may report its agent's edit before it has made or saved it."""
    try:
        return saved_text(written.worktree, written.path) == written.after
    except ElbowroomError:  # too big to compare
        return True


def planned(call: ToolCall, edits: Sequence[Edit], in_editor: bool) -> dict[Worktree, PendingWrite]:
    plans: dict[Worktree, PendingWrite] = {}
    for edit in edits:
        if (place := call.locate(edit.path)) is None:
            continue
        worktree, path = place
        plan = plans.setdefault(worktree, PendingWrite([], {}, set(), {}, set()))
        plan.paths.append(path)
        plan.blind.update([path] if edit.is_whole else ())  # also if the file is too big to read
        try:
            if path in plan.texts:
                current = plan.texts[path]
            else:
                current = _buffer(call, worktree, path) if in_editor else saved_text(worktree, path)
                plan.current[path] = current or b""
            plan.texts[path] = edit.applied_to(current)
        except ElbowroomError:  # the tool may match more loosely than we do, and still write
            continue
        plan.blind.update(() if edit.quotes else [path])
        if edit.moves_to and (target := call.locate(edit.moves_to)) and target[0] == worktree:
            plan.paths.append(target[1])
            plan.blind.add(target[1])
            plan.moved.add(path)
            plan.texts[target[1]], plan.texts[path] = plan.texts[path], None
    return plans


def _buffer(call: ToolCall, worktree: Worktree, path: str, by_anyone: bool = False) -> bytes | None:
    """The file in the agent's own window. Others' unsaved text counts only `by_anyone`."""
    space = call.room.space
    for claim in claims.held(space, peers.live(space), [path]):
        is_shared = by_anyone and state.AGENTS_HOST.get(space, claim.peer.id) == call.peer.host
        is_wanted = is_shared or claim.typist == call.peer.id
        if claim.unsaved and claim.worktree == worktree.root and is_wanted:
            return unsaved.read(space, claim.peer.id, path) or saved_text(worktree, path)
    return saved_text(worktree, path)


@contextmanager
def outcome(call: ToolCall, edit: Edit, in_editor: bool) -> Iterator[Written | None]:
    """What an edit did, if anything. The text from before it stays until that is recorded."""
    space, me = call.room.space, call.peer
    source, target = call.locate(edit.path), call.locate(edit.moves_to or edit.path)
    if source is None or target is None:
        yield None
        return
    (worktree, path), source_file = target, source[0].file(source[1])
    if in_editor:
        window_agents.call_has_ended(space, me.id, worktree.file(path))
    kept = unsaved.read(space, me.id, source_file)
    earlier, now = _both_texts(edit, kept, worktree, path, in_editor)
    moved_from = None if source == target else source
    changed = earlier is None or earlier != now or moved_from
    yield Written(worktree, path, earlier, now, edit.is_whole, moved_from) if changed else None
    unsaved.remove(space, me.id, source_file)


def _both_texts(
    edit: Edit, kept: bytes | None, worktree: Worktree, path: str, in_editor: bool
) -> tuple[bytes | None, bytes | None]:
    """`kept` is from before the user was asked, so somebody else may have saved since."""
    try:
        now = saved_text(worktree, path)
    except ElbowroomError:
        return None, b""
    try:
        expected = now if kept is None else edit.applied_to(kept)
    except ElbowroomError:
        return kept, now
    if kept is not None and (expected == now or in_editor):  # an editor may not have saved yet
        return kept, expected
    undone = edit.undone_in(now)
    return kept if undone is None else undone, now
