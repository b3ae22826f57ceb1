"""Tells actors, authors and people of losses, each once, with the command that restores them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from elbowroom import system
from elbowroom.authorship.credits import Credit
from elbowroom.checkpoints import losses
from elbowroom.checkpoints.losses import Loss
from elbowroom.news import items
from elbowroom.news.items import Item
from elbowroom.news.told import Told
from elbowroom.store.space import Space
from elbowroom.text import count, listing, one_line

SHORT_ID = 8
_ACTS_AT_ONCE = 3


class News(NamedTuple):
    what: str
    remedy: str
    lost: Sequence[Loss]


def for_agent(history: Space, peer_id: str, told: Told, here: str = "") -> list[str]:
    """Returns the lines to tell it. Files of a repository inside `here` are named from there."""
    acts = _waiting(history, peer_id, losses.LOSS, told, here)
    shown = list(acts)[-_ACTS_AT_ONCE:]  # the others wait for its next hook
    told.remove(history, peer_id, [item.key for item in shown])
    lines = [
        f"lost: {_what(acts[item], item.version, peer_id)[1]} {_remedy(acts[item])}"
        for item in shown
    ]
    if more := len(acts) - len(shown):
        lines.append(f"`elbowroom rescue` lists {more} more, from earlier.")
    return lines + _overruled(history, peer_id, told, here)


def catch_up(history: Space, peer_id: str, worktree: str) -> None:
    """Leaves a window that has just opened the latest of the losses that no window has shown."""
    missed = (loss for loss in losses.still_open(history, worktree) if loss.alarm == losses.UNTOLD)
    acts = list(dict.fromkeys(loss.act for loss in missed))
    for act in reversed(acts[:_ACTS_AT_ONCE]):
        losses.tell(history, act, losses.ONLOOKER, [peer_id])
    if earlier := acts[_ACTS_AT_ONCE:]:
        losses.set_alarm(history, earlier, losses.TOLD)


def for_window(history: Space, peer_id: str, told: Told) -> list[News]:
    """Each message begins with the files, since an editor shows one line until it is opened."""
    acts = _waiting(history, peer_id, losses.LOSS, told, "")
    told.remove(history, peer_id, [item.key for item in acts])
    if shown := [lost[0].act for lost in acts.values()]:
        told.once_printed(partial(losses.set_alarm, history, shown, losses.TOLD))
    news = []
    for item, lost in acts.items():
        files, what = _what(lost, item.version, peer_id)
        news.append(News(f"work lost in {files}: {what}", _remedy(lost), lost))
    return news


def _overruled(history: Space, peer_id: str, told: Told, here: str) -> list[str]:
    """Returns one line for all that a person has changed on purpose, with no way to undo it."""
    acts = _waiting(history, peer_id, losses.OVERRULED, told, here)
    told.remove(history, peer_id, [item.key for item in acts])
    changed = [
        loss
        for lost in acts.values()
        for loss in lost
        if any(_is_of(peer_id, credit) for credit in loss.authors)
    ]
    if not changed:
        return []
    return [f"The user changed or removed your lines in {_files(changed)}; leave them so."]


def _waiting(
    history: Space, peer_id: str, topic: str, told: Told, here: str
) -> dict[Item, list[Loss]]:
    """Returns the acts that the peer has yet to hear of. Drops those whose losses are gone."""
    acts = {
        item: [_seen_from(here, loss) for loss in losses.listed(history, item.key.split(" ", 1)[1])]
        for item in items.waiting(history, peer_id, topic)
    }
    told.remove(history, peer_id, [item.key for item, lost in acts.items() if not lost])
    return {item: lost for item, lost in acts.items() if lost}


def _is_of(peer_id: str, credit: Credit) -> bool:
    return credit.author is not None and peer_id in (credit.author.id, credit.author.parent_id)


def _seen_from(here: str, loss: Loss) -> Loss:
    folder = here and system.relative_to(here, loss.worktree)
    return loss._replace(path=f"{folder}/{loss.path}") if folder else loss


def _what(lost: Sequence[Loss], role: str, peer_id: str) -> tuple[str, str]:
    """Returns the files that concern this peer, and the sentence that says what happened."""
    is_mine = partial(_is_of, peer_id)
    mine: Sequence[Loss] = [loss for loss in lost if any(map(is_mine, loss.authors))]
    others = [loss for loss in lost if not all(map(is_mine, loss.authors))]
    if role == losses.AUTHOR and mine:
        shown, what = mine, f"your {kind(mine)} in {_files(mine)}"
    else:
        shown = others or lost
        what = f"{kind(shown)} {whose(shown)} in {_files(shown)}"
    return _files(shown), f"{lost[0].cause} destroyed {what}."


def kind(lost: Sequence[Loss]) -> str:
    return "unmerged work" if any(loss.is_branch for loss in lost) else "uncommitted work"


def whose(lost: Sequence[Loss]) -> str:
    return listing(list(dict.fromkeys(c.label for loss in lost for c in loss.authors)), 3)


def _files(lost: Sequence[Loss]) -> str:
    names = (f"the branch {loss.path}" if loss.is_branch else loss.path for loss in lost)
    return listing(sorted({one_line(name, 120) for name in names}), 4)


def _remedy(lost: Sequence[Loss]) -> str:
    unkept = [loss for loss in lost if loss.content is None]
    restore = f"To restore it: elbowroom rescue {lost[0].act[:SHORT_ID]} --restore"
    if not unkept:
        return restore
    others = f", or of {count(len(unkept) - 1, 'other file')}" if len(unkept) > 1 else ""
    missing = f"No copy was kept of {one_line(unkept[0].path)}, which {unkept[0].unkept}{others}."
    return (
        missing if len(unkept) == len(lost) else f"{missing} {restore.replace(' it', ' the rest')}"
    )
