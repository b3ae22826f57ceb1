"""Patterns of paths, as claims and knowledge name them."""

from fnmatch import fnmatchcase


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matches(pattern: str, path: str) -> bool:
    """`*` and `?` stay within a folder, `**` crosses folders, and a folder covers all below it.

    Brackets are literal, as in `app/[id]/page.tsx`.
    """
    if not is_glob(pattern):
        return not pattern or f"{path}/".startswith(f"{pattern}/")
    if not path.startswith(pattern.partition("*")[0].partition("?")[0].rstrip("/")):
        return False
    names = path.split("/")
    reached = {0}
    for part in pattern.replace("[", "[[]").split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and fnmatchcase(names[n], part)}
        if not reached:
            return False
    return True


def overlap(one: str, other: str) -> bool:
    return matches(one, other) or matches(other, one)
