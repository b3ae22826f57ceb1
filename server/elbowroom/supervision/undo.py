"""Takes one turn's changes out of the files, or puts them back, and keeps what others did."""

import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from elbowroom.agents import telling
from elbowroom.authorship import record
from elbowroom.authorship.credits import NO_WORK, UNKNOWN, Author
from elbowroom.authorship.record import (
    BROUGHT,
    DOUBTFUL,
    NOTED,
    PROBABLE,
    REDONE,
    SURE,
    UNDONE,
    Change,
)
from elbowroom.checkpoints import calls, effects, rebuilt, reported
from elbowroom.errors import ElbowroomError
from elbowroom.git.repository import Worktree
from elbowroom.peers import activity, claims, peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.supervision import changes, pieces, rewriting, turns
from elbowroom.supervision.changes import FileChange
from elbowroom.supervision.pieces import File, Piece, Place, Version
from elbowroom.supervision.rewriting import Rewrite
from elbowroom.supervision.turns import Found, Turn
from elbowroom.text import (
    Range,
    count,
    joined_ranges,
    line_numbers,
    listing,
    one_line,
    quoted,
    redaction,
    split_lines,
)

_UNDOER = Author("undo", "undo", None, "command")
_SENTENCES_LISTED, _CHANGES_SEARCHED = 20, 50


class Plan(NamedTuple):
    turn: Turn | None  # None if there is none to undo
    is_redo: bool = False
    files: Sequence[FileChange] = ()  # each from its text now to its text afterwards
    refusals: Sequence[str] = ()  # sentences. If there are any, nothing can be done
    notes: Sequence[str] = ()  # sentences about what stays
    rewrites: Sequence[Rewrite] = ()
    runner: Peer | None = None


def plan(room: Room, found: Found, *, is_redo: bool = False, runner: Peer | None = None) -> Plan:
    """It changes no file. `runner` is the agent that asks, if it is not a person."""
    _close_interrupted(room, found)
    if found.is_one_turn:
        return _plan(room, found.turns[0], is_redo, runner)
    for turn in _undone(room, found) if is_redo else _standing(room, found):
        return _plan(room, turn, is_redo, runner)
    none = "no turn that is undone" if is_redo else "no turn left that changed a file"
    return Plan(None, is_redo, refusals=[f"{found.agent} has {none}."])


def _plan(room: Room, turn: Turn, is_redo: bool, runner: Peer | None) -> Plan:
    if refusal := _why_not(room, turn, is_redo, runner):
        return Plan(turn, is_redo, refusals=[refusal])
    deeds = record.of_turns(room.space.history, turn.ids)
    files = pieces.of(room, _last_undoing(turn, deeds) if is_redo else _own(deeds))
    private = changes.private_among(room, files)
    refusals, notes, rewrites, shown = list(_unsaved(room, files)), [], [], []
    for place, file in files.items():
        name = named(room, place)
        is_probable = any(piece.is_probable for piece in file.pieces)
        is_output = _is_output(place[1], is_probable, is_private=place in private)
        if is_output and place in private:
            notes.append(f"{name} stays: it is ignored, and changed during a command.")
            continue
        try:
            rewrite, piece = _rewrite(room, turn, place, files)
        except ElbowroomError as error:
            if is_output:
                notes.append(f"{name} stays: a tool makes it, and it has changed since.")
            else:
                refusals.append(f"{name}: {error}.")
            continue
        if piece.before.is_same(piece.after):
            notes.append(f"{name} needs no change: it no longer holds what is to be taken out.")
        else:
            rewrites.append(rewrite)
            shown.append(changes.shown(place, file, piece, is_private=place in private))
    refusals += [
        f"{named(room, place)}: something else is in its place now."
        for place in rewriting.blocked(rewrites)
    ]
    for place in sorted({each[:2] for each in deeds if each.deed == DOUBTFUL and not is_redo}):
        notes.append(f"One change to {named(room, place)} stays: it may be somebody else's.")
    for said in (refusals, notes):
        if len(said) > _SENTENCES_LISTED:
            said[_SENTENCES_LISTED:] = [
                f"… and {count(len(said) - _SENTENCES_LISTED, 'more file')}."
            ]
    if not (rewrites or refusals):
        refusals = [f"Turn {turn.short_id} has left nothing in the files to change.", *notes]
    if refusals:
        return Plan(turn, is_redo, refusals=refusals)
    if turn.commits and not is_redo:
        ids = listing([each.id[:7] for each in turn.commits])
        notes.append(f"Its commits stay ({one_line(ids)}), so the files differ from them.")
    return Plan(turn, is_redo, shown, (), notes, rewrites, runner)


def _own(deeds: Sequence[Change]) -> list[Change]:
    return [each for each in deeds if each.deed in (SURE, PROBABLE)]


def _last_undoing(turn: Turn, deeds: Sequence[Change]) -> list[Change]:
    undoings = [each for each in deeds if (each.turn, each.deed) == (turn.id, UNDONE)]
    return [each for each in undoings if each.at == undoings[-1].at]


def _standing(room: Room, found: Found) -> Iterator[Turn]:
    """A turn that only ran the tests has changed no file, whatever log they wrote."""
    for turn in (each for each in found.turns if not each.is_undone):
        if turn.has_expired or any(
            not _is_output(file.path, file.is_probable, is_private=file.hidden == changes.PRIVATE)
            for file in turns.files_of(room, turn)
        ):
            yield turn


def _is_output(path: str, is_probable: bool, *, is_private: bool) -> bool:
    """Like a cache, or the log of a server that may still hold it open."""
    is_ignored = is_private and not redaction.is_secret_named(path)
    # A folder like `bin` or `out` may as well hold work.
    is_cache = rebuilt.has_such_a_name(path) or (path.startswith(".") and rebuilt.looks_so(path))
    return is_probable and (is_ignored or is_cache)


def _undone(room: Room, found: Found) -> list[Turn]:
    """The one that was undone last comes first."""
    undone = {turn.id: turn for turn in found.turns if turn.undone_with == turn.id}
    latest = record.last_deeds(room.space.history, undone) if undone else {}
    return [undone[each] for each in sorted(latest, key=latest.__getitem__, reverse=True)]


def _why_not(room: Room, turn: Turn, is_redo: bool, runner: Peer | None) -> str | None:
    name, agents = f"Turn {turn.short_id}", {peer.id: peer for peer in peers.all_agents(room.space)}
    if runner and turn.peer_id not in turns.with_subagents(agents, runner.id):
        return (
            f"{name} is {turn.agent}'s, and {runner.name} runs this. An agent undoes only its own "
            "turns: ask your user to run it."
        )
    if turn.undone_with not in (None, turn.id):
        return f"{name} was undone with turn {(turn.undone_with or '')[: turns.SHORT_ID]}."
    if turn.is_undone != is_redo:
        redo = f"To put it back: {command(turn, is_redo=True)}"
        return f"{name} is not undone." if is_redo else f"{name} is undone already. {redo}"
    if turn.has_expired and not is_redo:
        return f"{name} is older than the copies that are kept, so it cannot be undone."
    if runner and runner.id == turn.peer_id and turn.ended_at is None:
        return f"{name} is still running. Name an earlier one: `elbowroom log` lists them."
    family = turns.with_subagents(agents, turn.peer_id) - {runner.id if runner else ""}
    for peer in peers.live(room.space):
        if peer.id in family and _is_at_work(room, peer):
            return f"{peer.name} is at work. Stop it, or wait until it has finished."
    return None


def _is_at_work(room: Room, peer: Peer) -> bool:
    return activity.of(room.space, peer, is_active=peer.active).is_in_turn


def _close_interrupted(room: Room, found: Found) -> None:
    """What an interrupted command has written is in no checkpoint yet."""
    history, agents = room.space.history, {each.id: each for each in peers.all_agents(room.space)}
    family = {each for t in found.turns[:1] for each in turns.with_subagents(agents, t.peer_id)}
    for peer in (agents[each] for each in family if not room.space.read_only):
        if calls.of_peer(history, peer.id) and not _is_at_work(room, peer):
            for call in calls.mark_unanswered(history, peer.id):
                if worktree := room.worktree_at(call.worktree):
                    effects.of_worktree(room, worktree, call.named, reporter=call)
                calls.end(history, call)


def command(turn: Turn, *, is_redo: bool) -> str:
    return f"elbowroom undo {turn.short_id}{' --redo' * is_redo}"


def named(room: Room, place: Place) -> str:
    return one_line(place[1] if place[0] == room.here.root else os.path.join(*place), 500)


def _unsaved(room: Room, files: Collection[Place]) -> Iterator[str]:
    for claim in claims.held(room.space, peers.live(room.space)):
        if claim.unsaved and (place := (claim.worktree, claim.path)) in files:
            yield f"{named(room, place)} has unsaved text in {claim.peer.name}. Save or revert it."


def _rewrite(
    room: Room, turn: Turn, place: Place, files: Mapping[Place, File]
) -> tuple[Rewrite, Piece]:
    """Also gives the change, with line ends as git stores them. The error says why not."""
    (root, path), file = place, files[place]
    if (worktree := room.worktree_at(root)) is None:
        raise ElbowroomError("its worktree is gone")
    if path.endswith("/"):
        raise ElbowroomError("no copy is kept of a repository, or of a folder with so many files")
    if file.is_filtered:
        raise ElbowroomError("git keeps it through a filter, so its earlier text is not known")
    found = rewriting.read(room, worktree, path)
    result = now = pieces.plain(
        rewriting.version_of(room, worktree, path, found, file), file.stores_lf
    )
    for piece in reversed(file.pieces):
        undone, carried = pieces.carry(piece.after, piece.before, result)
        if undone is None:
            if not file.is_large and any(v.exists and v.text is None for v in piece[:2]):
                raise ElbowroomError("its copies have expired")
            where = f" at {line_numbers(joined_ranges(carried.tangled))}" if carried.tangled else ""
            gone = "" if result.exists else ", and it is deleted or moved now"
            whose = _whose(room, turn, place, piece, carried.tangled, result)
            raise ElbowroomError(f"later work {whose} is tangled with it{where}{gone}")
        result = undone
    if not (now.exists or result.exists) and (last := file.pieces[-1]).after.text:
        for moved in record.moved_to(room.space.history, root, last.after.content or "", last.at):
            if (root, moved) not in files and os.path.lexists(worktree.file(moved)):
                raise ElbowroomError(f"later work has moved it to {one_line(moved)}")
    source: bytes | str | None = result.text
    if result.exists and source is None and not result.holds_same(now):
        source = rewriting.large_copy(room, result.content or "")
    if result.lines and file.stores_lf:
        has_crlf = b"\r\n" in found.text if found.text else file.wants_crlf
        source = result.lines.replace(b"\n", b"\r\n") if has_crlf else source
    if result.exists and result.holds_same(now):
        source = found.text if found.text is not None else worktree.file(path)
    is_probable = any(piece.is_probable for piece in file.pieces)
    return Rewrite(worktree, path, found, source, result.mode), Piece(now, result, is_probable, 0)


def _whose(
    room: Room, turn: Turn, place: Place, piece: Piece, tangled: Sequence[Range], now: Version
) -> str:
    """Names those who wrote the tangled lines, or else all who have changed the file since."""
    later = [
        each
        for each in record.since(room.space.history, *place, piece.at)
        if (each.before != each.after and each.how != NOTED) or each.deed in (SURE, PROBABLE)
        if each.turn not in turn.ids
    ]
    lines = split_lines(now.lines or b"")
    wanted = {line.strip() for first, last in tangled for line in lines[first - 1 : last]} - {b""}

    def held(content: str | None) -> set[bytes]:
        return wanted.intersection(
            map(bytes.strip, split_lines(effects.text_of(room, content) or b""))
        )

    later = later[-_CHANGES_SEARCHED:]
    later = [each for each in later if wanted and held(each.after) - held(each.before)] or later
    labels = dict.fromkeys(map(_label, later)) or [UNKNOWN.label]
    return listing(list(labels), 4)


def _label(change: Change) -> str:
    if change.how == BROUGHT and not change.deed:
        return "that git or an undo brought"
    return change.credit.label + (f" (turn {change.turn[: turns.SHORT_ID]})" if change.turn else "")


def take_back_if_killed(room: Room) -> bool:
    """Puts back the files of an undo that got no further. One that is running holds the lock."""
    suspects = list(filter(rewriting.is_half_done, room.worktrees()))
    with room.space.history.transaction() if suspects else nullcontext():
        left = list(filter(rewriting.is_half_done, suspects))
        for worktree in left:
            rewriting.take_back(worktree)
    return bool(left)


def carry_out(room: Room, plan: Plan) -> None:
    """Whole or not at all. It fails if a file has changed since the plan was made."""
    turn, history = plan.turn, room.space.history
    if turn is None or plan.refusals:
        raise ElbowroomError(" ".join(plan.refusals))
    if take_back_if_killed(room):
        raise ElbowroomError("an earlier undo was cut short, and has been taken back. Try again.")
    _take_checkpoints(room, {each[:2]: None for each in plan.rewrites}, is_result=False)
    # Under the lock, no hook's checkpoint can take the new texts for a loss.
    with history.transaction():
        [fresh] = turns.find(room, turn.id).turns
        refusal = _why_not(room, fresh, plan.is_redo, plan.runner)
        for each in [refusal] if refusal else _unsaved(room, {f[:2] for f in plan.files}):
            raise ElbowroomError(f"nothing was changed. {each}")
        befores = rewriting.keep(room, plan.rewrites, are_unchanged=True)
        with rewriting.done(plan.rewrites):
            afters = rewriting.keep(room, plan.rewrites, are_unchanged=False)
            _take_checkpoints(room, {p: e.content for p, e in afters.items()}, is_result=True)
            at, deed = time.time(), REDONE if plan.is_redo else UNDONE
            for (worktree, path), before in befores.items():
                after = afters[worktree, path]
                ids = before.content, after.content, None
                change = Change(worktree.root, path, *ids, NOTED, NO_WORK, at, was_clean=False)
                modes = change._replace(old_mode=before.mode, new_mode=after.mode)
                record.add(history, modes._replace(turn=turn.id, deed=deed))
            _tell(room, plan, turn)


def _take_checkpoints(
    room: Room, files: Mapping[tuple[Worktree, str], str | None], *, is_result: bool
) -> None:
    """As after a rescue, the lines of the result are their earlier authors', and none is lost."""
    for worktree in {worktree for worktree, _ in files}:
        expected = {path: new or "" for (each, path), new in files.items() if each == worktree}
        call = reported.edit_by(_UNDOER, worktree)._replace(expected=expected, restores=True)
        look = effects.of_worktree(room, worktree, expected, reporter=call if is_result else None)
        if look.problem:
            raise ElbowroomError(f"nothing was changed, as a checkpoint failed: {look.problem}")


def _tell(room: Room, plan: Plan, turn: Turn) -> None:
    """A subagent that has finished hears nothing more, so its parent is told too."""
    agent = peers.get(room.space, turn.peer_id)
    parent = peers.get(room.space, agent.parent_id) if agent and agent.parent_id else None
    files = listing([one_line(each.path, 120) for each in plan.files], 8)
    asked = f" ({quoted(turn.prompt, 80)})" if turn.prompt else ""
    who = plan.runner.name if plan.runner else "The user"
    for peer in (agent, parent):
        if peer and peer.kind == peers.AGENT and peer.id != (plan.runner and plan.runner.id):
            whose = "your" if peer is agent else f"{turn.agent}'s"
            did = "put back" if plan.is_redo else "undid"
            leave = (
                "" if plan.is_redo else " Do not make those changes again unless you are asked to."
            )
            text = f"{who} {did} {whose} turn {turn.short_id}{asked}, in {files}. "
            text += f"Read those files again before you edit them.{leave}"
            telling.leave_for(room.space.history, peer.id, text)
