"""Which rows are still to be screened, and which files each event quotes."""

from collections.abc import Iterable

from elbowroom.store.space import Space


def waiting(space: Space) -> list[tuple[str, int]]:
    """The table and number of the next few. A trigger lists each new event, whoever wrote it."""
    return space.query("SELECT kind, number FROM unscreened LIMIT 200")


def strike(space: Space, table: str, number: int) -> None:
    space.query("DELETE FROM unscreened WHERE (kind, number) = (?, ?)", (table, number))


def note_quoted(space: Space, project: str, root: str, paths: Iterable[str], seq: int) -> None:
    for path in paths:
        space.query(
            "INSERT OR IGNORE INTO quoted_files VALUES (?, ?, ?, ?)", (project, root, path, seq)
        )


def quoted(space: Space) -> dict[tuple[str, str], list[str]]:
    """The paths, by project and worktree."""
    places: dict[tuple[str, str], list[str]] = {}
    for project, root, path in space.query(
        "SELECT DISTINCT project, worktree, path FROM quoted_files"
    ):
        places.setdefault((project, root), []).append(path)
    return places


def take_quoting(space: Space, project: str, root: str, path: str) -> list[int]:
    """The events that quote a file. They are no longer listed."""
    sql = "DELETE FROM quoted_files WHERE (project, worktree, path) = (?, ?, ?) RETURNING seq"
    return [seq for (seq,) in space.query(sql, (project, root, path))]
