"""What can be done about a collision, as standard code actions."""

import os
from collections.abc import Iterator, Sequence

from lsprotocol import types

from elbowroom.collisions import kinds, quoting
from elbowroom.collisions.model import Collision
from elbowroom.editor import taking
from elbowroom.editor.disk_changes import DiskChange
from elbowroom.lsp.views import View
from elbowroom.peers import mutes
from elbowroom.text import joined_ranges, line_numbers, one_line

PREFIX = "elbowroom.lsp."


def offered(view: View, params: types.CodeActionParams, current: bool) -> list[types.CodeAction]:
    """The code actions for a range. `current` is false if the document changed since its check."""
    first, last = map(view.positions.line_of, (params.range.start, params.range.end))

    def is_here(first_line: int, last_line: int) -> bool:
        return first_line <= last and first <= last_line

    actions = []
    warnings = [c for c in view.collisions if c.kind in kinds.WARNINGS]
    warnings = [c for c in warnings if any(is_here(*lines) for lines in c.ranges or [(1, 1)])]
    for collision in warnings:
        shown = [d for d in params.context.diagnostics if d.message.startswith(collision.message)]
        if on_disk := [each for each in view.disk_changes if each.collision == collision]:
            found = _for_disk_change(view, on_disk[0], current)
        else:
            found = _for_warning(view, collision, current, first, last)
        for action in found:
            action.diagnostics = shown or None
            actions.append(action)
    compared = {collision.peer.id for collision in warnings if not collision.broken}
    for change in view.changes:
        if change.collision and is_here(*change.lines) and change.collision.peer.id not in compared:
            compared.add(change.collision.peer.id)
            actions += _compare(view, change.collision)
    room = view.window.room
    # Only when asked: a light bulb on every line would undo the muting.
    if params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
        actions += [
            _command(f"Unmute {mute.label}", "unmute", uri=view.uri, id=mute.id)
            for mute in mutes.of(room.space, room.here.root)
            if mute.path in (view.path, None)
        ]
    return actions


def _title(text: str) -> str:
    return one_line(text).replace("$(", "$ (")


def _command(title: str, name: str, **argument: object) -> types.CodeAction:
    title = _title(title)
    command = types.Command(title=title, command=PREFIX + name, arguments=[argument])
    return types.CodeAction(title, types.CodeActionKind.QuickFix, command=command)


def _compare(view: View, collision: Collision) -> list[types.CodeAction]:
    overlap, party = collision.overlap, collision.peer
    if overlap is None or overlap.theirs is None or overlap.theirs.data is None:
        return []
    if not quoting.may_quote(overlap, view.window.peer):
        return []
    return [
        _command(f"Compare with {party.name}'s version", "compare", uri=view.uri, peer=party.id)
    ]


def _titles_of_taking(name: str) -> tuple[str, str]:
    return f"Take {name}'s lines", f"Keep both: your lines and {name}'s"


def _for_disk_change(view: View, change: DiskChange, current: bool) -> Iterator[types.CodeAction]:
    """The actions for a file that changed on disk. There is no mute: a save or revert ends it."""
    author = change.author
    if change.loss:
        yield _command("Restore the lost lines on disk", "restore", uri=view.uri, id=change.loss)
    yield _command("Compare with the file on disk", "compare", uri=view.uri, version="disk")
    if current and change.is_loss:
        title = f"Discard the lost work at {line_numbers(change.collision.ranges)} here too"
        yield _edit(view, title, change.offer.taken)
    elif current:
        titles = _titles_of_taking(author.name if author else "the disk")
        yield from _taking(view, [change.offer], *titles)
    if author:
        body = f"I have unsaved changes in {view.path}. Please leave it alone until I have saved."
        yield _command(
            f"Leave {author.name} a note", "note", uri=view.uri, to=author.name, body=body
        )


def _for_warning(
    view: View, collision: Collision, current: bool, first: int, last: int
) -> Iterator[types.CodeAction]:
    party, uri = collision.peer, view.uri
    for comparison in _compare(view, collision):
        yield comparison
        if current:
            offers = taking.of_collision(collision, view.data, (first, last))
            yield from _taking(view, offers, *_titles_of_taking(party.name))
    if party.worktree:
        where = f"{line_numbers(collision.ranges)} of " if collision.ranges else ""
        body = f"I am changing {where}{view.path} too. Let's agree who does what."
        if collision.broken:  # a note is stored, so it quotes nothing that may be unsaved
            theirs = collision.their_places[0].label
            body = f"My change to {collision.place} and yours to {theirs} do not work together."
        yield _command(f"Leave {party.name} a note", "note", uri=uri, to=party.name, body=body)
    if collision.broken:
        title = f"Mute the break of {collision.broken.name} with {party.name}"
        yield _command(title, "mute", uri=uri, peer=party.id, **{"break": collision.break_id})
    else:
        title = f"Mute this collision with {party.name}"
        yield _command(title, "mute", uri=uri, peer=party.id, lines=[first, last])
    if party.worktree and party.worktree != view.window.room.here.root:
        folder = os.path.basename(party.worktree)
        yield _command(f"Mute worktree {folder}", "mute", uri=uri, worktree=party.worktree)


def _taking(
    view: View, offers: Sequence[taking.Offer], take: str, keep_both: str
) -> Iterator[types.CodeAction]:
    """The actions that take their lines. One that drops a line of mine names it in its title."""
    taken = [edit for offer in offers for edit in offer.taken]
    both = [edit for offer in offers for edit in offer.both]
    if replaced := joined_ranges((line, line) for offer in offers for line in offer.replaced):
        yield _edit(view, f"{take}, replacing your {line_numbers(replaced)}", taken)
        if both:
            yield _edit(view, keep_both, both)
    elif taken:
        yield _edit(view, keep_both if any(offer.meets for offer in offers) else take, taken)


def _edit(view: View, title: str, edits: Sequence[taking.Replacement]) -> types.CodeAction:
    document = types.OptionalVersionedTextDocumentIdentifier(view.uri, view.version)
    changes = [types.TextEdit(view.positions.whole_lines(e.start, e.end), e.text) for e in edits]
    edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, changes)])
    return types.CodeAction(_title(title), types.CodeActionKind.QuickFix, edit=edit)
