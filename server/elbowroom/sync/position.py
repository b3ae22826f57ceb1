"""How far this clone has come in the server's records, and whether the server still agrees.

A server that was restored from a backup hands out the same numbers again, so they prove nothing.
Instead the server counts each clone's pushes and pulls in a *receipt*, and the clone keeps the
count too. A server whose count is lower has lost something that this clone sent or saw.

Whoever notices that gives the space a new *epoch*. At a new epoch every clone reads all records
again and offers all its rows.
"""

from elbowroom.errors import ElbowroomError
from elbowroom.repo import other_machines
from elbowroom.repo.other_machines import remember
from elbowroom.store.space import Space, new_id
from elbowroom.sync import outbox
from elbowroom.sync.postgres import Receipt, Standing, SyncServer

_EPOCHS_KEPT = 100


def cursor(space: Space) -> int:
    """The number of the last record that was read."""
    return int(other_machines.state(space, "cursor") or 0)


def receipt(space: Space) -> Receipt | None:
    kept = other_machines.state(space, "receipt")
    return Receipt(*kept) if kept else None


def is_current(space: Space, standing: Standing) -> bool:
    """Whether the cursor still means what it did. Raises if another clone has our name."""
    mine, theirs = receipt(space), standing.receipt
    if mine and theirs and mine.clone != theirs.clone:
        raise ElbowroomError(
            "the server lost this machine's name, and another clone has joined under it; "
            "run `elbowroom sync leave`, and join again"
        )
    is_same_epoch = other_machines.state(space, "epoch") == standing.epoch
    is_sound = standing.is_whole and not _was_set_back(space, standing)
    return mine is not None and is_same_epoch and is_sound


def _was_set_back(space: Space, standing: Standing) -> bool:
    mine, theirs = receipt(space), standing.receipt
    lacks_ours = mine is not None and (theirs is None or theirs.number < mine.number)
    return lacks_ours or standing.last < cursor(space)


def align(space: Space, server: SyncServer) -> tuple[str, bool]:
    """Starts over where that is needed. Returns the epoch, and whether it was."""
    standing = server.open_space()
    # The triggers are missing from a space that has been rebuilt.
    if is_current(space, standing) and outbox.is_recording(space):
        return standing.epoch, False
    known = other_machines.state(space, "epoch")
    past = other_machines.state(space, "past_epochs") or []
    # An epoch that is new to us has already told the others, and need not be replaced again.
    is_unnoticed = _was_set_back(space, standing) and standing.epoch in (known, *past)
    if is_unnoticed or not standing.is_whole:
        server.replace_epoch(standing.epoch)
        past, standing = [*past, standing.epoch], server.open_space()
    fresh = server.issue_receipt(receipt(space) or Receipt(new_id(), 0))
    with space.transaction():
        if not outbox.start(space) and known:
            outbox.queue_all(space)
        remember(space, "past_epochs", [*filter(None, (*past, known))][-_EPOCHS_KEPT:])
        remember(space, "epoch", standing.epoch)
        remember(space, "receipt", fresh)
        remember(space, "cursor", 0)
        remember(space, "skipped", 0)  # those that are still there will be counted again
        remember(space, "exchanged_at", None)
    return standing.epoch, True
