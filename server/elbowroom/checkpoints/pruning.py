"""Keeps checkpoints within their budget and their days.

Versions that git has go first, and losses last. The copy of what a small file holds now never goes.
"""

import time
from collections import Counter
from collections.abc import Collection
from itertools import filterfalse

from elbowroom import config, limits
from elbowroom.authorship import commit_authors, ledgers, readings, record, turns
from elbowroom.checkpoints import (
    calls,
    contents,
    landmarks,
    last_seen,
    losses,
    private_folder,
    refused_calls,
    tracing,
    versions,
)
from elbowroom.checkpoints.permanent import is_permanent
from elbowroom.errors import ElbowroomError
from elbowroom.news import notices
from elbowroom.repo.room import Room
from elbowroom.store.space import Space

_DAY = 24 * 3600
_AUTHORS_SECONDS = 90 * _DAY
_EXPIRY_EVERY_SECONDS = 3600
_SHARE_AFTER_PRUNING = 0.8  # leaves room, so that pruning is rare


def settings() -> config.Config:
    try:
        return config.load()
    except ElbowroomError:  # `doctor` and the next refusal report it
        return config.Config()


def budget() -> int:
    return settings().checkpoint_megabytes * limits.MEGABYTE


def prune_if_due(room: Room) -> None:
    history = room.space.history
    last = float(landmarks.of(history, "", landmarks.PRUNED) or 0)
    if abs(time.time() - last) > _EXPIRY_EVERY_SECONDS:
        cutoff = time.time() - settings().checkpoint_days * _DAY
        if not tracing.keep(room):  # nothing goes before its lines' writers are stored
            return
        with history.transaction():
            landmarks.put(history, "", landmarks.PRUNED, str(time.time()))
            _forget_old(room, cutoff)
            make_room(history, 0)
        contents.remove_strays(history)
        private_folder.remove_abandoned(history, cutoff)


def kept_since(history: Space) -> float:
    """The record of work is whole from this moment on."""
    last = float(landmarks.of(history, "", landmarks.PRUNED) or 0)
    return last - settings().checkpoint_days * _DAY


def _forget_old(room: Room, cutoff: float) -> None:
    history = room.space.history
    for table in (calls, turns, readings, refused_calls):
        table.remove_old(history, cutoff)
    commit_authors.remove_old(history, time.time() - _AUTHORS_SECONDS)
    last_seen.remove_clean(history, cutoff)
    with_work = last_seen.places_of_work(history)
    for view in (record, ledgers):
        view.remove_old(history, cutoff, with_work)
    for root in last_seen.worktrees(history):
        if room.was_removed(root):
            seen = last_seen.dirty(history, root).values()
            last_seen.forget(history, root, [each.path for each in seen if each.at < cutoff])


def make_room(
    history: Space, needed: int, fresh: Collection[str] = (), *, for_large_file: bool = False
) -> bool:
    """Drops what has expired, and more if need be. False if even that leaves too little room.

    `fresh` are the contents that the checkpoint under way has kept, and has yet to record.
    """
    cutoff, most = time.time() - settings().checkpoint_days * _DAY, budget()
    sizes = contents.sizes(history)
    current = {*fresh, *filterfalse(_is_large, last_seen.contents_in_use(history))}
    old_losses = [*losses.stashed(history), *reversed(losses.listed(history))]
    current |= {loss.content or "" for loss in old_losses if is_permanent(loss)}
    old_losses = list(filterfalse(is_permanent, old_losses))
    old_losses.sort(key=lambda loss: not _is_large(loss.content))
    spared = {loss.content for loss in old_losses if for_large_file and loss.at >= cutoff}
    if needed and needed + sum(sizes.get(each or "", 0) for each in current | spared) > most:
        if not for_large_file:
            notices.give(history, notices.OVER_BUDGET)
        return False  # nothing must go for a copy that will not fit anyway
    old_versions = [
        each for each in versions.in_order_of_leaving(history) if each[1] not in current
    ]
    # Each is its id, the contents that it holds, its time, and whether it is missed.
    holders = [
        *((key, {content}, at, not in_git) for key, content, at, in_git in old_versions),
        *((e.id, {e.content or "", e.replaced_by or ""}, e.at, True) for e in old_losses),
    ]
    holders.sort(key=lambda holder: holder[2] >= cutoff)
    users = Counter([*current, *(content for _, held, _, _ in holders for content in held)])
    total = needed + sum(size for content, size in sizes.items() if users[content])
    goal = most * _SHARE_AFTER_PRUNING if total > most else most
    leaving, lost, went_early = [], {each.id for each in old_losses}, False
    for key, held, at, is_missed in holders:
        if at >= cutoff and total <= (most if key in lost else goal):
            break
        went_early |= at >= cutoff and is_missed
        leaving.append(key)
        users.subtract(held)
        total -= sum(sizes.get(content, 0) for content in held if not users[content])
    versions.remove(history, leaving)
    losses.remove(history, leaving)
    contents.remove(history, [content for content in sizes if not users[content]])
    if went_early or total > most:
        notices.give(history, notices.OVER_BUDGET)
    return total <= most


def _is_large(content: str | None) -> bool:
    return contents.unread_size(content) is not None


def forget(history: Space, worktree: str, paths: Collection[str]) -> int:
    """Deletes every copy of these files. Returns how many versions and losses that were."""
    with history.transaction():
        count = versions.forget(history, worktree, paths) + losses.forget(history, worktree, paths)
        make_room(history, 0)
    return count
