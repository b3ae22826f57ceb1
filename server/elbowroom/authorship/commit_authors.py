"""Which peer made each commit and stash. Git's own author is the same for all of them.

An *original* is a commit that brought work of its own. Every commit lists the originals that it
holds, and belongs to their authors. `commit_copies.py` works that out.
"""

import json
import time
from collections.abc import Collection
from typing import NamedTuple

from elbowroom.authorship.credits import Author
from elbowroom.authorship.fingerprints import BLANK, Fingerprint
from elbowroom.store.space import Row, Space, json_list

_LISTED = "IN (SELECT value FROM json_each(?))"
_COMMITTED_AT = "json_extract(fingerprint, '$[0]')"
_SELECT = "SELECT id, author, originals, fingerprint FROM commit_authors"


class KnownCommit(NamedTuple):
    id: str
    author: Author | None  # of its first original; None for one made between calls
    originals: list[str]  # empty if it holds none that we know
    sample: Fingerprint = BLANK

    @property
    def is_original(self) -> bool:
        return self.id in self.originals


def _known(row: Row) -> KnownCommit:
    commit, (author, originals, fingerprint) = row[0], (json.loads(e or "null") for e in row[1:])
    return KnownCommit(
        commit,
        author and Author(*author),
        [commit] if originals is None else originals,
        Fingerprint(*fingerprint) if fingerprint else BLANK,
    )


def add(history: Space, commits: Collection[str], author: Author | None) -> None:
    """Keeps an author already recorded."""
    for commit in commits:
        sql = "INSERT OR IGNORE INTO commit_authors (id, author, at) VALUES (?, ?, ?)"
        history.query(sql, (commit, author and json.dumps(author), time.time()))


def put(history: Space, commit: str, author: Author | None) -> None:
    """Records a commit for the one who made it, over what a checkpoint has inferred."""
    history.query(
        "INSERT INTO commit_authors (id, author, at) VALUES (?, ?, ?) "
        "ON CONFLICT DO UPDATE SET author = excluded.author, originals = NULL",
        (commit, author and json.dumps(author), time.time()),
    )


def save(history: Space, commit: KnownCommit) -> None:
    """Its originals are then kept for as long as it is."""
    sample = None if commit.sample == BLANK else commit.sample
    fields = (commit.author, commit.originals, sample)
    values = [None if each is None else json.dumps(each) for each in fields]
    with history.transaction():
        history.query(
            "INSERT INTO commit_authors (id, author, originals, fingerprint, at) "
            "VALUES (?, ?, ?, ?, 0) ON CONFLICT DO UPDATE SET author = excluded.author, "
            "originals = excluded.originals, fingerprint = excluded.fingerprint",
            (commit.id, *values),
        )
        kept = json_list([commit.id, *commit.originals])
        history.query(f"UPDATE commit_authors SET at = ? WHERE id {_LISTED}", (time.time(), kept))
        if sample:
            marks = [sample.identity, *(sample.work if commit.is_original else ())]
            sql = "INSERT OR IGNORE INTO commit_marks SELECT value, ? FROM json_each(?)"
            history.query(sql, (commit.id, json.dumps(marks)))


def known(history: Space, commits: Collection[str]) -> dict[str, KnownCommit]:
    rows = history.query(f"{_SELECT} WHERE id {_LISTED}", (json_list(commits),)) if commits else []
    return {row[0]: _known(row) for row in rows}


def of(history: Space, commits: Collection[str]) -> dict[str, Author | None]:
    """The first author of each commit that a checkpoint has seen made.

    None for one made between calls. `commit_copies.authors` also knows copies made elsewhere.
    """
    return {each.id: each.author for each in known(history, commits).values() if each.originals}


def with_marks(history: Space, marks: Collection[int]) -> list[KnownCommit]:
    """The commits whose fingerprint has one of these, the oldest first."""
    sql = (
        f"{_SELECT} WHERE id IN (SELECT id FROM commit_marks WHERE mark {_LISTED}) "
        f"ORDER BY {_COMMITTED_AT}, at"
    )
    return list(map(_known, history.query(sql, (json.dumps(list(marks)),))))


def unexamined(history: Space, most: int) -> list[KnownCommit]:
    """The newest of which only the author is stored."""
    sql = f"{_SELECT} WHERE originals IS NULL ORDER BY at DESC LIMIT ?"
    return list(map(_known, history.query(sql, (most,))))


def earliest(history: Space) -> int | None:
    """When the first commit that could be recognised was made."""
    sql = f"SELECT min({_COMMITTED_AT}) FROM commit_authors"
    [(seconds,)] = history.query(sql)
    return None if seconds is None else int(seconds)


def stamp(history: Space) -> Row | None:
    """Changes when a commit is recorded."""
    return history.one("SELECT max(at), count(*) FROM commit_authors")


def remove_old(history: Space, before: float) -> None:
    if history.execute("DELETE FROM commit_authors WHERE at < ?", (before,)):
        history.query("DELETE FROM commit_marks WHERE id NOT IN (SELECT id FROM commit_authors)")
