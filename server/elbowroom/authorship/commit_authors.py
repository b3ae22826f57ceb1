"""Which peer made each commit and stash. Git's own author is the same for all of them."""

import json
import time
from collections.abc import Collection

from elbowroom.authorship.credits import Author
from elbowroom.store.space import Space


def add(history: Space, commits: Collection[str], author: Author | None) -> None:
    """The first word on a commit stands."""
    for commit in commits:
        sql = "INSERT OR IGNORE INTO commit_authors VALUES (?, ?, ?)"
        history.query(sql, (commit, author and json.dumps(author), time.time()))


def put(history: Space, commit: str, author: Author | None) -> None:
    """From the one who made it, so that it corrects what a checkpoint has inferred."""
    sql = "INSERT OR REPLACE INTO commit_authors VALUES (?, ?, ?)"
    history.query(sql, (commit, author and json.dumps(author), time.time()))


def of(history: Space, commits: Collection[str]) -> dict[str, Author | None]:
    """None for one made between calls. One from before the first checkpoint is left out."""
    sql = "SELECT id, author FROM commit_authors WHERE id IN (SELECT value FROM json_each(?))"
    rows = history.query(sql, (json.dumps(list(commits)),))
    return {commit: author and Author(*json.loads(author)) for commit, author in rows}


def remove_old(history: Space, before: float) -> None:
    history.query("DELETE FROM commit_authors WHERE at < ?", (before,))
