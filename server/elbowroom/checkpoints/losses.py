"""Uncommitted lines that an act took from somebody else."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from elbowroom.authorship.credits import Credit
from elbowroom.news import items
from elbowroom.news.items import Item
from elbowroom.store.space import Row, Space, json_list, new_id

ACTOR, AUTHOR, ONLOOKER = "actor", "author", "onlooker"
OVERRULED = "overruled"  # an author whose lines a person has changed on purpose
LOSS = "loss"  # the topic of news for every role but OVERRULED, which is its own
BRANCH_MODE = 0o160000  # of a lost branch: `path` is its name, and `content` its tip
QUIET, UNTOLD, TOLD = range(3)  # the person's alarm; quiet if it was meant, or is dismissed

_LISTED = "(SELECT value FROM json_each(?))"


class Loss(NamedTuple):
    id: str
    act: str  # shared by all that one call destroyed
    actor: str | None  # a name
    cause: str  # such as "`git reset --hard`"
    worktree: str
    path: str
    content: str | None  # the text that held the lines; None if it was not kept
    unkept: str | None
    mode: int
    replaced_by: str | None  # the content from which later work went on; None for no file
    authors: list[Credit]
    lines: int
    at: float
    stash: str | None = None  # while this stash, or the index, holds the lines, they are not lost
    alarm: int = QUIET
    is_restored: bool = False

    @classmethod
    def unreleased(cls, worktree: str, path: str, content: str, authors: list[Credit]) -> "Loss":
        """One that has no act yet. `announcing.release` gives it that, and its cause."""
        return cls(new_id(), "", None, "", worktree, path, content, None, 0, None, authors, 0, 0)

    @property
    def is_branch(self) -> bool:
        return self.mode == BRANCH_MODE


_COLUMNS = ", ".join(Loss._fields)


def _loss(row: Row) -> Loss:
    authors = [Credit.of_json(each) for each in json.loads(row[10])]
    return Loss._make((*row[:10], authors, *row[11:]))


def add(history: Space, loss: Loss) -> None:
    history.query(
        f"INSERT OR REPLACE INTO losses ({_COLUMNS}) VALUES ({', '.join('?' * len(loss))})",
        loss._replace(authors=json.dumps(loss.authors)),  # type: ignore[arg-type]
    )


def listed(history: Space, act: str | None = None) -> list[Loss]:
    """The newest first."""
    rows = history.query(
        f"SELECT {_COLUMNS} FROM losses WHERE {'act = ?' if act else '? IS NULL'} "
        "AND stash IS NULL ORDER BY seq DESC",
        (act,),
    )
    return [_loss(row) for row in rows]


def still_open(history: Space, worktree: str) -> list[Loss]:
    """Those that alarm the person, who has neither restored nor dismissed them. Newest first."""
    sql = f"SELECT {_COLUMNS} FROM losses WHERE worktree = ? AND alarm AND NOT is_restored"
    return [_loss(row) for row in history.query(f"{sql} ORDER BY seq DESC", (worktree,))]


def set_alarm(history: Space, acts: Collection[str], alarm: int) -> None:
    """A quiet one stays so."""
    sql = f"UPDATE losses SET alarm = ? WHERE act IN {_LISTED} AND alarm"
    history.query(sql, (alarm, json_list(acts)))


def mark_restored(history: Space, loss_id: str, act: str | None = None) -> None:
    """`act` is that of the restore, if one has changed the file."""
    sql = "UPDATE losses SET is_restored = 1, restoring_act = coalesce(?, restoring_act)"
    history.query(f"{sql} WHERE id = ?", (act, loss_id))


def mark_reversed(history: Space, replaced: Loss, act: str, *, is_restored: bool) -> None:
    """Notes that this act has undone or redone the restore that kept `replaced`."""
    history.query(
        "UPDATE losses SET is_restored = ?, restoring_act = ? "
        "WHERE (restoring_act, worktree, path) = (?, ?, ?)",
        (is_restored, act, replaced.act, replaced.worktree, replaced.path),
    )


def of_text(history: Space, worktree: str, path: str, content: str) -> Loss | None:
    """The newest loss of somebody's lines in this very text."""
    row = history.one(
        f"SELECT {_COLUMNS} FROM losses WHERE (worktree, path, content) = (?, ?, ?) "
        "AND stash IS NULL AND authors != '[]' ORDER BY seq DESC",
        (worktree, path, content),
    )
    return _loss(row) if row else None


def stashed(history: Space) -> list[Loss]:
    sql = f"SELECT {_COLUMNS} FROM losses WHERE stash IS NOT NULL"
    return [_loss(row) for row in history.query(sql)]


def contents_of(history: Space, worktree: str, paths: Collection[str]) -> list[str]:
    sql = f"SELECT content, replaced_by FROM losses WHERE worktree = ? AND path IN {_LISTED}"
    return [
        each for row in history.query(sql, (worktree, json_list(paths))) for each in row if each
    ]


def remove(history: Space, ids: Collection[str]) -> None:
    history.query(f"DELETE FROM losses WHERE id IN {_LISTED}", (json_list(ids),))


def forget(history: Space, worktree: str, paths: Collection[str]) -> int:
    sql = f"DELETE FROM losses WHERE worktree = ? AND path IN {_LISTED}"
    return history.execute(sql, (worktree, json_list(paths)))


def tell(history: Space, act: str, role: str, peer_ids: Iterable[str]) -> None:
    """Leaves news of an act for these peers. Each keeps the first role that it is given."""
    topic = OVERRULED if role == OVERRULED else LOSS
    for peer_id in peer_ids:
        items.post(history, peer_id, Item(f"{topic} {act}", role))
