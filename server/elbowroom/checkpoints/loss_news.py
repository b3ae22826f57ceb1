"""Tells actors, authors and people of losses, each once, with the command that restores them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from elbowroom import system
from elbowroom.authorship.credits import Credit
from elbowroom.checkpoints import losses, notices
from elbowroom.checkpoints.losses import Loss
from elbowroom.peers.told import Told
from elbowroom.store.space import Space
from elbowroom.text import count, listing, one_line

SHORT_ID = 8
_ACTS_TOLD = 3


class News(NamedTuple):
    what: str
    remedy: str = ""
    lost: Sequence[Loss] = ()


def lines_for(history: Space, peer_id: str, told: Told, here: str = "") -> list[str]:
    """Files of a repository inside the worktree `here` are named from there."""
    news = news_for(history, peer_id, told, here=here)
    lines = [f"{each.what} {each.remedy}".rstrip() for each in news]
    return lines + _overruled(history, peer_id, told, here)


def _overruled(history: Space, peer_id: str, told: Told, here: str) -> list[str]:
    """One line for all that a person has changed on purpose, with no way to undo it."""
    acts = [act for act, role in losses.untold(history, peer_id) if role == losses.OVERRULED]
    if acts:
        told.once_printed(partial(losses.mark_told, history, peer_id, acts))
    changed = [
        _seen_from(here, loss)
        for act in acts
        for loss in losses.listed(history, act)
        if any(_is_of(peer_id, credit) for credit in loss.authors)
    ]
    if not changed:
        return []
    return [f"The user changed or removed your lines in {_files(changed)}; leave them so."]


def _is_of(peer_id: str, credit: Credit) -> bool:
    return credit.author is not None and peer_id in (credit.author.id, credit.author.parent_id)


def news_for(
    history: Space, peer_id: str, told: Told, *, files_first: bool = False, here: str = ""
) -> list[News]:
    """`files_first` is for an editor, whose message shows one line until it is opened."""
    waiting = [each for each in losses.untold(history, peer_id) if each[1] != losses.OVERRULED]
    if not waiting:
        return []
    told.once_printed(partial(losses.mark_told, history, peer_id, [act for act, _ in waiting]))
    acts = (
        ([_seen_from(here, e) for e in losses.listed(history, act)], role)
        for act, role in waiting[-_ACTS_TOLD:]
    )
    news = [
        News(_line(lost, role, peer_id, files_first), _remedy(lost), lost)
        for lost, role in acts
        if lost
    ]
    if (more := len(waiting) - _ACTS_TOLD) > 0:
        news.append(News(f"{more} earlier losses are listed by `elbowroom rescue`."))
    return news


def _seen_from(here: str, loss: Loss) -> Loss:
    folder = here and system.relative_to(here, loss.worktree)
    return loss._replace(path=f"{folder}/{loss.path}") if folder else loss


def notices_for(history: Space, told: Told) -> list[str]:
    waiting = notices.untold(history)
    for kind in waiting:
        told.once_printed(partial(notices.mark_told, history, kind))
    return list(waiting.values())


def _line(lost: Sequence[Loss], role: str, peer_id: str, files_first: bool) -> str:
    is_mine = partial(_is_of, peer_id)
    mine: Sequence[Loss] = [loss for loss in lost if any(map(is_mine, loss.authors))]
    others = [loss for loss in lost if not all(map(is_mine, loss.authors))]
    if role == losses.AUTHOR and mine:
        shown, what = mine, f"your {kind(mine)} in {_files(mine)}"
    else:
        shown = others or lost
        what = f"{kind(shown)} {whose(shown)} in {_files(shown)}"
    heading = f"work lost in {_files(shown)}" if files_first else "lost"
    return f"{heading}: {lost[0].cause} destroyed {what}."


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
    others = f", or of {count(len(unkept) - 1, 'other file')}" * (len(unkept) > 1)
    missing = f"No copy was kept of {one_line(unkept[0].path)}, which {unkept[0].unkept}{others}."
    return (
        missing if len(unkept) == len(lost) else f"{missing} {restore.replace(' it', ' the rest')}"
    )
