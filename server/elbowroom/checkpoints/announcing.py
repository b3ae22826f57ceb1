"""Records a loss, and who is to hear of it. What a person does on purpose raises no alarm."""

import time
from collections.abc import Iterable
from contextlib import suppress

from elbowroom.authorship.credits import Author
from elbowroom.checkpoints import losses
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.losses import Loss
from elbowroom.checkpoints.removals import is_active
from elbowroom.errors import SpaceError
from elbowroom.peers import peers
from elbowroom.repo.room import Room

BY_THE_USER = "a change by the user"


def cause_of(call: OpenCall | None, is_sure: bool) -> str:
    if call is None:
        return "a change that no hook could tie to one agent"
    if not call.cause:
        return f"{call.author.name}'s {'save' if call.author.kind == peers.WINDOW else 'edit'}"
    return f"{'' if is_sure else 'a change during '}{call.author.name}'s `{call.cause}`"


def accident(room: Room, loss: Loss, call: OpenCall | None) -> None:
    """Tells the actor, the authors and the person, unless the lines were probably the actor's."""
    history, actor = room.space.history, call.author if call else None
    foreign = [credit for credit in loss.authors if not credit.is_own(actor)]
    losses.add(history, loss._replace(alarm=losses.UNTOLD if foreign else losses.QUIET))
    if not foreign:
        return
    if call and not (call.quotes and call.was_refused):  # that one has just insisted on these lines
        losses.tell(history, loss.act, losses.ACTOR, [call.author.id])
    authors = (credit.author for credit in foreign if credit.author)
    losses.tell(history, loss.act, losses.AUTHOR, _listeners(room, authors))
    with suppress(SpaceError):
        losses.tell(history, loss.act, losses.ONLOOKER, peers.windows_in(room.space, loss.worktree))


def decision(room: Room, loss: Loss) -> None:
    """Keeps what a person has changed or discarded. Only the agents who wrote it hear of that."""
    losses.add(room.space.history, loss._replace(cause=BY_THE_USER))
    agents = (
        c.author for c in loss.authors if c.author and c.is_certain and c.author.kind == peers.AGENT
    )
    losses.tell(room.space.history, loss.act, losses.OVERRULED, _listeners(room, agents))


def _listeners(room: Room, authors: Iterable[Author]) -> list[str]:
    """A subagent that has finished hears nothing more, so its parent must."""
    ids = ((each.id, None if is_active(room, each) else each.parent_id) for each in authors)
    return [peer_id for pair in ids for peer_id in pair if peer_id]


def release(room: Room, held: Loss, call: OpenCall | None, act: str, *, is_sure: bool) -> None:
    """Makes a loss of one in waiting, whose stash or index no longer holds it."""
    actor = call.author if call else None
    if authors := [each for each in held.authors if each.during or not each.is_own(actor)]:
        loss = held._replace(
            act=act,
            actor=actor and actor.name,
            cause=cause_of(call, is_sure),
            authors=authors,
            at=time.time(),
            stash=None,
        )
        if call:
            accident(room, loss, call)
        else:
            decision(room, loss)
