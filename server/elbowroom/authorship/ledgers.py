"""Whose each line of a file is: a view of the record, kept up as each change is added.

A line is known by its text, not by its place. So it keeps its author when it moves or is committed,
and regains its author when `git stash pop` or `git reset` brings it back.
"""

import json
import time
from collections.abc import Collection, Iterable
from itertools import chain, islice

from elbowroom import limits
from elbowroom.authorship import lines
from elbowroom.authorship.credits import UNKNOWN, Author, Credit, newest_of
from elbowroom.authorship.lines import Lines
from elbowroom.store.space import Space, json_list

_MOST_LINES = 20_000


class Ledger:
    """For each line, a credit for each copy. Those beyond the copies now in the file are spare."""

    def __init__(self, stored: str = "") -> None:
        listed, numbers, others = json.loads(stored) if stored else ([], {}, UNKNOWN)
        credits = [Credit.of_json(each) for each in listed]
        self._credits = {int(key): [credits[n] for n in each] for key, each in numbers.items()}
        self._others = Credit.of_json(list(others))  # of lines that are not listed

    @classmethod
    def all_by(cls, credit: Credit) -> "Ledger":
        return cls(json.dumps([[], {}, credit]))

    def stored(self) -> str:
        numbers: dict[Credit, int] = {}
        newest = islice(self._credits.items(), max(len(self._credits) - 2 * _MOST_LINES, 0), None)
        listed = {key: [numbers.setdefault(c, len(numbers)) for c in each] for key, each in newest}
        fields = [list(numbers), listed, self._others]
        return json.dumps(fields, separators=(",", ":"))

    def all_of(self, line: bytes) -> list[Credit]:
        """Of its copies in the file, and the spare ones."""
        return self._credits.get(lines.key(line)) or ([self._others] if self._others.at else [])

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

    def has_long_past(self) -> bool:
        return len({each[0].at for each in self._credits.values() if each}) > limits.FILE_REVISIONS

    def forget_old(self, in_use: Iterable[bytes]) -> None:
        """Of the other lines, keeps the latest changes', so that a busy file stays quick."""
        past = {
            key: max((each.at for each in self._credits[key]), default=0.0)
            for key in self._credits.keys() - lines.keys_of(in_use)
        }
        latest = set(sorted(set(past.values()))[-limits.FILE_REVISIONS :])
        for key in (key for key, at in past.items() if at not in latest):
            del self._credits[key]

    def known_among(self, seen: Lines) -> list[bytes]:
        """Leaves out those that were never uncommitted here."""
        return [line for line in seen if self._others.at or lines.key(line) in self._credits]

    def credits_in(self, work: Lines) -> list[Credit]:
        if not self._credits:
            return newest_of([self._others] if work else [])
        return newest_of(credit for line, count in work.items() for credit in self.of(line, count))

    def everybody(self) -> list[Credit]:
        """All who have ever written a line, or deleted one, the oldest first."""
        return newest_of({self._others, *chain(*self._credits.values())} - {UNKNOWN})

    def has_others_than(self, actor: Author | None) -> bool:
        """Whether any line is, or once was, not surely this actor's own."""
        return any(each.during or not each.is_own(actor) for each in self.everybody())

    def newest(self, line: bytes) -> Credit | None:
        """Of whoever last wrote this line, or deleted it if it is a mark of deletion."""
        return max(self.all_of(line), key=lambda credit: credit.at, default=None)

    def who_wrote(self, added: Iterable[bytes], removed: Iterable[bytes] = ()) -> list[Credit]:
        """The authors of one change, the oldest first. What it removed counts if it added nothing.

        A line that several have written, such as a closing bracket, counts if no other does.
        """
        known = [found for line in added if (found := self.all_of(line))]
        telling = [each for each in known if len({credit.author for credit in each}) == 1]
        if credits := newest_of(credit for each in telling or known for credit in each):
            return credits
        deletions = filter(None, (self.newest(lines.deletion_of(line)) for line in removed))
        return newest_of(each._replace(is_work=True) for each in deletions if each.at)


def of(history: Space, worktree: str, path: str) -> Ledger:
    sql = "SELECT ledger FROM ledgers WHERE (worktree, path) = (?, ?)"
    row = history.one(sql, (worktree, path)) if history.is_on_disk else None
    return Ledger(row[0] if row else "")


def who_wrote(history: Space, worktree: str, path: str, text: Iterable[bytes]) -> list[Credit]:
    """The authors of these lines of a file, the oldest first. Empty if none is known."""
    return of(history, worktree, path).who_wrote(lines.plain(text))


def elsewhere(history: Space, worktree: str, path: str) -> list[Ledger]:
    sql = "SELECT ledger FROM ledgers WHERE worktree != ? AND path = ? ORDER BY at DESC LIMIT 8"
    return [Ledger(stored) for (stored,) in history.query(sql, (worktree, path))]


def put(history: Space, worktree: str, path: str, ledger: Ledger) -> None:
    sql = "INSERT OR REPLACE INTO ledgers VALUES (?, ?, ?, ?)"
    history.query(sql, (worktree, path, time.time(), ledger.stored()))


def remove_old(history: Space, before: float, spared: Collection[tuple[str, str]]) -> None:
    """`spared` are the worktree and path of each file that still holds uncommitted work."""
    history.query(
        "DELETE FROM ledgers WHERE at < ? AND worktree || '/' || path NOT IN "
        "(SELECT value FROM json_each(?))",
        (before, json_list(f"{worktree}/{path}" for worktree, path in spared)),
    )
