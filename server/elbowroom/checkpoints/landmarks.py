"""What the last checkpoint noted of a worktree or repository, so that the next sees a change."""

from elbowroom.store.space import Space

HEAD_MOVE, STASHES, IGNORE_RULES, PRUNED = "head", "stashes", "ignore rules", "pruned"
BRANCHES, WITHOUT_WORK, TRACED = "branches", "without work", "traced"


def of(history: Space, place: str, name: str) -> str | None:
    row = history.one("SELECT value FROM landmarks WHERE (place, name) = (?, ?)", (place, name))
    return row[0] if row else None


def put(history: Space, place: str, name: str, value: str) -> None:
    history.query("INSERT OR REPLACE INTO landmarks VALUES (?, ?, ?)", (place, name, value))
