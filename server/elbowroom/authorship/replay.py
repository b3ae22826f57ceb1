"""Goes through a file's changes, to learn who added and removed each of its lines."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from elbowroom.authorship import lines, weave
from elbowroom.authorship.credits import UNKNOWN, Credit
from elbowroom.authorship.ledgers import Ledger
from elbowroom.authorship.record import BROUGHT, WRITTEN, Change
from elbowroom.authorship.weave import NOBODY, Line, Owners
from elbowroom.text import as_plain_text, split_lines


class Text(NamedTuple):
    """Its last line is given a line end too, so that appending to it does not change it."""

    lines: list[bytes]
    exists: bool
    lacks_last_end: bool

    @classmethod
    def of(cls, data: bytes | None) -> "Text":
        found = split_lines(data or b"")
        lacks = bool(found) and not found[-1].endswith(b"\n")
        if lacks:
            found[-1] += b"\r\n" if found[0].endswith(b"\r\n") else b"\n"
        return cls(found, data is not None, lacks)

    def joined(self) -> bytes:
        data = b"".join(self.lines)
        return data.removesuffix(b"\n").removesuffix(b"\r") if self.lacks_last_end else data


class Woven(NamedTuple):
    weave: list[Line]
    committed: Text
    on_disk: Text
    existence_by: Owners = NOBODY  # who last created or deleted the file
    last_end_by: Owners = NOBODY  # who last added or removed its final line end

    @classmethod
    def clean(cls, text: Text) -> "Woven":
        return cls([Line(line) for line in text.lines], text, text)


def owners_of(credits: Iterable[Credit]) -> Owners:
    return frozenset(Credit(credit.author, during=credit.during) for credit in credits)


def replay(
    changes: Sequence[Change],
    ledger: Ledger,
    read: Callable[[Change], tuple[Text, Text] | None],
) -> Woven | None:
    """`read` gives a change's committed text and its own, if they are still to be had."""
    woven, missed = None, False
    earlier: dict[tuple[str | None, str | None], Woven] = {}
    for listed in changes:
        change = listed._replace(how=BROUGHT, credit=UNKNOWN) if missed else listed
        key, both = (change.base, change.after), read(change)
        if missed := both is None:
            continue
        assert both
        committed, on_disk = both
        if committed == on_disk:
            woven = Woven.clean(committed)
        elif change.how == BROUGHT and key in earlier:  # as after `git stash pop` or `git reset`
            woven = earlier[key]
        else:
            if woven is None or woven.committed == woven.on_disk:
                woven = Woven.clean(committed)
            woven = _written(woven, on_disk, change, ledger)
            woven = _on_commit(woven, committed, ledger)
        earlier[key] = woven
    return None if missed else woven


def _written(woven: Woven, new: Text, change: Change, ledger: Ledger) -> Woven:
    old = woven.on_disk
    if old == new:
        return woven
    writer = owners_of([change.credit])
    if change.how == BROUGHT:
        had = set(old.lines)
        arrived = (line for line in new.lines if line not in had)
        writer = owners_of(c for line in arrived for c in _credits(ledger, line)) or writer
    blame = partial(_blame, change, ledger, writer)
    return Woven(
        weave.after_write(woven.weave, new.lines, writer, blame, pairs=change.how != WRITTEN),
        woven.committed,
        new,
        woven.existence_by if old.exists == new.exists else writer,
        woven.last_end_by if old.lacks_last_end == new.lacks_last_end else writer,
    )


def _credits(ledger: Ledger, line: bytes, *, deleted: bool = False) -> list[Credit]:
    plain = as_plain_text(line).removesuffix(b"\n")
    found = ledger.all_of(lines.deletion_of(plain) if deleted else plain) if plain.strip() else []
    return [credit for credit in found if credit.is_work]


def _blame(
    change: Change,
    ledger: Ledger,
    writer: Owners,
    removed: Sequence[bytes],
    added: Sequence[bytes],
) -> tuple[Owners, list[Owners]]:
    """What the ledger does not list, such as a blank line, goes with the rest of its hunk."""
    is_written = change.how == WRITTEN

    def listed(line: bytes, deleted: bool = False) -> Owners:
        credits = _credits(ledger, line, deleted=deleted)
        # An edit that is reported after its checkpoint is credited with that checkpoint's time.
        return owners_of(c for c in credits if not is_written or c.at == change.credit.at)

    adders = [listed(line) for line in added]
    removers = NOBODY.union(*(listed(line, deleted=True) for line in removed))
    whole_hunk = removers.union(*adders) or writer
    return whole_hunk, [each or whole_hunk for each in adders]


def _on_commit(woven: Woven, committed: Text, ledger: Ledger) -> Woven:
    """The same lines, once HEAD has moved."""
    if committed == woven.committed:
        return woven
    unknown, moved = owners_of([UNKNOWN]), []
    for before, is_held in zip(*weave.aligned(woven.weave, committed.lines), strict=True):
        line = before._replace(is_committed=is_held)
        if line.is_on_disk and not is_held and not line.owners:
            line = line._replace(added_by=owners_of(_credits(ledger, line.text)) or unknown)
        elif is_held and not line.is_on_disk and not line.owners:
            line = line._replace(removed_by=unknown)
        moved.append(line)
    return woven._replace(weave=moved, committed=committed)
