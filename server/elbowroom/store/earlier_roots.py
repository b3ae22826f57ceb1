"""The worktrees in a space that has no names for them yet, as an earlier release's has not."""

import ast
import re
from contextlib import closing
from typing import NamedTuple

from elbowroom.store.space import Space

_HEAD_MOVE = re.compile(r"\[HeadMove\(commit='(\w+)', when='HEAD@\{(\d+)\}', message=(.*)\)\]")


class LastMove(NamedTuple):
    """The newest entry that a checkpoint saw in the log of a worktree's HEAD."""

    commit: str
    seconds: int
    message: str

    def is_in(self, log: str) -> bool:
        entry = rf" {self.commit} [^\t\n]*> {self.seconds} \S+\t?{re.escape(self.message)}\n"
        return re.search(entry, log) is not None


def of(directory: str) -> dict[str, LastMove | None]:
    """Each root that has records, the last used first."""
    with closing(Space(directory, read_only=True, patience=1.0)) as space:
        rows = space.query("SELECT worktree FROM peers GROUP BY 1 ORDER BY max(seen_at) DESC")
        rows += space.history.query("SELECT DISTINCT worktree FROM last_seen")
        moves = space.history.query("SELECT place, value FROM landmarks WHERE name = 'head'")
    roots: dict[str, LastMove | None] = dict.fromkeys(root for (root,) in rows)
    for root, noted in moves:
        move = _HEAD_MOVE.fullmatch(noted)
        roots[root] = LastMove(move[1], int(move[2]), ast.literal_eval(move[3])) if move else None
    return roots
