"""Whose each uncommitted line of a file is.

A line is known by its text, not by its place. So it keeps its author when it moves, and regains its
author when `git stash pop` or `git reset` brings it back. That says nothing of blank lines, or of
where a deleted line stood, so the ledger also lists the file's versions, for `commit` to compare.
"""

import json
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Any, NamedTuple

from elbowroom import limits
from elbowroom.authorship import lines
from elbowroom.authorship.lines import Lines

_MOST_LINES = 20_000

# How a revision came about.
WRITTEN = "written"  # all of its change is its author's
REWORKED = "reworked"  # some lines were only moved or reformatted, and keep their authors
BROUGHT = "brought"  # by git or a restore, so that it may hold anybody's lines


class Author(NamedTuple):
    """A peer, as far as its work must outlive it."""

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

    @classmethod
    def of_json(cls, fields: list[Any]) -> "Credit":
        return cls(fields[0] and Author(*fields[0]), *fields[1:])

    @property
    def label(self) -> str:
        """Goes after "work" or "lines"."""
        if self.author is None:
            return "of a person, or of an unknown author"
        name = self.author.name
        return f"made during {name}'s `{self.during}`" if self.during else f"of {name}"

    def is_own(self, actor: Author | None) -> bool:
        return bool(actor and self.author and actor.is_with(self.author))


UNKNOWN = Credit()
NO_WORK = Credit(is_work=False)


class Revision(NamedTuple):
    """A file as one checkpoint found it."""

    content: str | None  # None for no file, "" for one without lines, and `base` if it is clean
    base: str | None
    how: str
    credit: Credit

    @property
    def is_clean(self) -> bool:
        return self.content == self.base

    def continues(self, last: "Revision") -> bool:
        """Whether one author is known to have written both."""
        sure = (self.base, WRITTEN, self.credit.author, "")
        return self.credit.author is not None and all(
            (each.base, each.how, each.credit.author, each.credit.during) == sure
            for each in (self, last)
        )


class Ledger:
    """For each line, a credit for each copy. Those beyond the copies now in the file are spare."""

    def __init__(self, stored: str = "") -> None:
        listed, numbers, others, *revisions = json.loads(stored) if stored else ([], {}, UNKNOWN)
        credits = [Credit.of_json(each) for each in listed]
        self._credits = {int(key): [credits[n] for n in each] for key, each in numbers.items()}
        self._others = Credit.of_json(list(others))  # of lines that are not listed
        self._revisions: list[Any] = revisions  # left as JSON, since few readers need them

    @classmethod
    def all_by(cls, credit: Credit) -> "Ledger":
        return cls(json.dumps([[], {}, credit]))

    def stored(self) -> str:
        numbers: dict[Credit, int] = {}
        newest = islice(self._credits.items(), max(len(self._credits) - 2 * _MOST_LINES, 0), None)
        listed = {key: [numbers.setdefault(c, len(numbers)) for c in each] for key, each in newest}
        fields = [list(numbers), listed, self._others, *self._revisions]
        return json.dumps(fields, separators=(",", ":"))

    def revisions(self) -> list[Revision]:
        """The oldest first."""
        return list(map(_revision, self._revisions))

    def add_revision(self, new: Revision) -> None:
        """When there are too many, two successive edits of one author count as one."""
        kept = self._revisions
        if kept and new.how == WRITTEN and _revision(kept[-1]).is_clean:
            kept.clear()
        kept.append(new)
        if len(kept) <= limits.FILE_REVISIONS:
            return
        pairs = enumerate(pairwise(map(_revision, kept)))
        if (at := next((n for n, (one, two) in pairs if two.continues(one)), None)) is not None:
            del kept[at]
        else:
            kept[:2] = [_revision(kept[1])._replace(how=BROUGHT, credit=UNKNOWN)]

    def all_of(self, line: bytes) -> list[Credit]:
        """Of its copies in the file, and the spare ones."""
        return self._credits.get(lines.key(line)) or [self._others] * bool(self._others.at)

    def of(self, line: bytes, copies: int) -> list[Credit]:
        if not self._credits:
            return [self._others] * copies
        listed = self._credits.get(lines.key(line), [])[:copies]
        return listed + [self._others] * (copies - len(listed))

    def spare(self, line: bytes, copies: int) -> list[Credit]:
        return self._credits.get(lines.key(line), [])[copies:]

    def remove(self, line: bytes, copies: int, count: int, actor: Author | None) -> list[Credit]:
        """Which of equal lines went is not known. The actor's own are taken to go first."""
        present = self.of(line, copies)
        if copies > count:
            present.sort(key=lambda credit: credit.is_own(actor))
            self._credits[lines.key(line)] = present + self.spare(line, copies)
        return present[copies - count :]

    def add(self, line: bytes, copies: int, credits: list[Credit]) -> None:
        """`copies` are those there before."""
        present = self.of(line, copies)
        self._credits.pop(lines.key(line), None)  # so that it counts as the newest
        self._credits[lines.key(line)] = present + credits

    def add_all(self, added: Lines, before: Lines, credit: Credit) -> None:
        if len(added) <= _MOST_LINES:
            for line, count in added.items():
                self.add(line, before[line], [credit] * count)
            return
        for key in self._credits.keys() & lines.keys_of(added.keys() - before.keys()):
            del self._credits[key]
        self._others = credit

    def known_among(self, seen: Lines) -> list[bytes]:
        """Leaves out those that were never uncommitted here."""
        return [line for line in seen if self._others.at or lines.key(line) in self._credits]

    def credits_in(self, work: Lines) -> list[Credit]:
        if not self._credits:
            return newest_of([self._others] if work else [])
        return newest_of(credit for line, count in work.items() for credit in self.of(line, count))


def _revision(fields: list[Any]) -> Revision:
    content, base, how, credit = fields
    return Revision(content, base, how, Credit.of_json(list(credit)))


def newest_of(credits: Iterable[Credit]) -> list[Credit]:
    """One for each author and command, of those that are somebody's work."""
    by_age = sorted(set(credits), key=lambda credit: credit.at)
    return list({(c.author, c.during): c for c in by_age if c.is_work}.values())
