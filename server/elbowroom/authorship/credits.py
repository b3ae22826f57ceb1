"""An author, and how certain it is that a line is theirs."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Author(NamedTuple):
    """The peer's details, kept after it ends."""

    id: str
    name: str
    parent_id: str | None
    kind: str

    def is_with(self, other: "Author") -> bool:
        return self.id in (other.id, other.parent_id) or self.parent_id == other.id


class Credit(NamedTuple):
    author: Author | None = None  # None for a change between calls, as a person's in any editor
    at: float = 0.0
    during: str = ""  # the author's command, if the lines are only probably theirs
    is_work: bool = True  # not what a checkout or a merge brought
    command_id: str = ""  # of that command, whose words `during` may leave out
    earlier: tuple["Credit", ...] = ()  # of others, whose part of the line is still in it

    @classmethod
    def of_json(cls, fields: list[Any]) -> "Credit":
        credit = cls(fields[0] and Author(*fields[0]), *fields[1:5])
        return (
            credit._replace(earlier=tuple(map(cls.of_json, fields[5])))
            if fields[5:] and fields[5]
            else credit
        )

    @property
    def label(self) -> str:
        """Goes after "work" or "lines"."""
        if self.author is None:
            return "of a person, or of an unknown author"
        name = self.author.name
        return f"made during {name}'s `{self.during}`" if self.during else f"of {name}"

    @property
    def is_certain(self) -> bool:
        return self.author is not None and not self.during

    def is_own(self, actor: Author | None) -> bool:
        return bool(actor and self.author and actor.is_with(self.author))

    def parts(self) -> tuple["Credit", ...]:
        """One credit for each of the line's authors."""
        return (*self.earlier, self._replace(earlier=())) if self.earlier else (self,)


UNKNOWN = Credit()
NO_WORK = Credit(is_work=False)


def newest_of(credits: Iterable[Credit]) -> list[Credit]:
    """One for each author and command, the oldest first, of those that are somebody's work."""
    parts = {part for credit in set(credits) for part in credit.parts()}
    by_age = sorted(parts, key=lambda credit: credit.at)
    newest = {(each.author, each.during): each for each in by_age if each.is_work}
    return sorted(newest.values(), key=lambda credit: credit.at)
