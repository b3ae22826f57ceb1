"""How one file differs between two checkpoints: whose call made it, and whose its lines are now."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from elbowroom.authorship import lines
from elbowroom.authorship.credits import NO_WORK, Author, Credit, newest_of
from elbowroom.authorship.ledgers import Ledger
from elbowroom.authorship.lines import Lines
from elbowroom.authorship.record import BROUGHT, REWORKED, WRITTEN
from elbowroom.checkpoints import contents, rebuilt
from elbowroom.checkpoints.calls import CHANGES, DISCARDS, OpenCall
from elbowroom.checkpoints.last_seen import Seen
from elbowroom.checkpoints.on_disk import Found


@dataclass
class Difference:
    path: str
    seen: Seen | None  # None if it had no uncommitted work
    found: Found
    base: str | None
    is_dirty: bool
    is_ignored: bool
    call: OpenCall | None = None
    is_sure: bool = False
    is_between_calls: bool = False  # no agent's command was open, so it is a person's
    old_text: bytes | None = None
    old_committed_text: bytes | None = None
    old_lines: Lines = field(default_factory=Counter)
    new_lines: Lines = field(default_factory=Counter)
    old_work: Lines = field(default_factory=Counter)
    new_work: Lines = field(default_factory=Counter)
    ledger: Ledger = field(default_factory=Ledger)
    gone: dict[bytes, list[Credit]] = field(default_factory=dict)  # work that left the file
    carried: dict[bytes, Credit] = field(default_factory=dict)  # of a file without lines
    edited: dict[bytes, bytes] = field(
        default_factory=dict
    )  # lines that are gone, to their successors
    how: str = WRITTEN
    credit: Credit = NO_WORK  # of the lines that have no earlier author

    @property
    def actor(self) -> Author | None:
        return self.call.author if self.call else None

    @cached_property
    def written(self) -> Lines:
        return lines.beyond(self.new_lines, self.old_lines)

    @cached_property
    def committed_lines_removed(self) -> Lines:
        return lines.removed_apart_from_work(
            self.old_committed_text, self.old_text, self.found.text
        )

    @property
    def is_written(self) -> bool:
        """False if only the commit that it is compared with has changed."""
        return self.seen is None or self.seen.content != self.found.content

    @property
    def is_replaced_by_name(self) -> bool:
        """By an edit tool, or by a command that says so."""
        call = self.call
        return bool(call and (not call.cause or call.named.get(self.path, CHANGES) != CHANGES))

    @property
    def is_wiped(self) -> bool:
        """Deleted, or taken back to the commit other than by editing it."""
        if self.found.content is None:
            return True
        call = self.call
        edited = call and (not call.cause or call.named.get(self.path) == CHANGES)
        return not self.is_dirty and not edited


def sole(calls: Sequence[OpenCall]) -> OpenCall | None:
    """The latest, if all are one agent's. During two agents' commands, a change is neither's."""
    latest = max(calls, key=lambda call: call.at, default=None)
    return latest if latest and all(c.author.is_with(latest.author) for c in calls) else None


def attribute(change: Difference, calls: Sequence[OpenCall]) -> None:
    for call in calls:
        if call.expects(change.path, change.found.content or ""):
            change.call, change.is_sure = call, True
            return
    commands = [call for call in calls if call.cause]
    naming = [call for call in commands if change.path in call.named]
    change.call = sole(naming or commands)
    change.is_sure, change.is_between_calls = bool(naming and change.call), not commands


def take_out_gone(change: Difference) -> None:
    """Work that was committed leaves the work, but not the file, and is not gone."""
    for line, count in lines.beyond(change.old_work, change.new_work).items():
        if not lines.is_deletion(line):
            count = min(count, change.old_lines[line] - change.new_lines.get(line, 0))
            if count > 0 and _is_another_copy(change, line):
                left = change.old_lines[line] - change.new_lines[line]
                count = min(count, left - change.committed_lines_removed[line])
        elif not change.is_written or (change.seen and change.seen.base != change.base):
            continue
        if count > 0:
            credits = change.ledger.remove(line, change.old_work[line], count, change.actor)
            if any(credit.is_work for credit in credits):
                change.gone[line] = credits


def _is_another_copy(change: Difference, line: bytes) -> bool:
    """Whether somebody else has added a line that the commit has too. Places tell which went."""
    copies = change.old_work[line]
    is_twin = change.is_dirty and change.old_lines[line] > copies
    return is_twin and not all(c.is_own(change.actor) for c in change.ledger.of(line, copies))


def carry_over(change: Difference) -> None:
    """A file without lines that is changed in place loses nothing, and stays its author's."""
    seen, found, call = change.seen, change.found, change.call
    if not (seen and seen.is_opaque and found.is_opaque and change.is_dirty and change.gone):
        return
    old_size, new_size = map(contents.unread_size, (seen.content, found.content))
    has_grown = old_size is not None and (new_size or 0) >= old_size
    is_in_use = change.is_ignored or has_grown or rebuilt.is_database(change.path)
    is_edited = call and (call.quotes or call.named.get(change.path) == CHANGES)
    if is_edited or (is_in_use and not change.is_replaced_by_name):
        _, [credit, *_] = change.gone.popitem()
        if call and not credit.during:
            change.carried = dict.fromkeys(change.new_lines, credit)


def moved_between(changes: Sequence[Difference]) -> dict[bytes, Credit]:
    """Lines that left one file for another, as in a rename. They are then no longer gone."""
    if len(changes) < 2 or not any(change.gone for change in changes):
        return {}
    arrived = {line for change in changes for line in change.written}
    moved: dict[bytes, Credit] = {}
    for change in changes:
        left = [line for line in change.gone if not lines.is_deletion(line)]
        found = [line for line in left if line in arrived]
        if 2 * len(found) >= len(left):  # fewer are common lines, which prove nothing
            moved |= {line: change.gone.pop(line)[0] for line in found}
    return moved


def credit_added(
    change: Difference,
    moved: dict[bytes, Credit],
    elsewhere: Sequence[Ledger],
    source: Credit | None,
) -> None:
    """`elsewhere` are this file's ledgers in other worktrees, from which a stash may have come.

    `source` is whose the stash or commit is that the call has turned back into uncommitted lines.
    """
    added = lines.beyond(change.new_work, change.old_work)
    written = [line for line in added if not lines.is_deletion(line)]
    inherited = {line: moved[line] for line in written if line in moved} if moved else {}
    inherited |= change.carried | _through_reformatting(change)
    fresh = _credit_for(change, source)
    if change.call and change.call.git_verbs:
        inherited |= dict.fromkeys(filter(lines.is_conflict_marker, written), NO_WORK)
    regained = _regained(change, added, elsewhere, inherited)
    change.credit = fresh
    if regained or _is_brought(change) or NO_WORK in change.carried.values():
        change.how = BROUGHT
    elif inherited:
        change.how = REWORKED
    inherited |= regained
    # Only a change that does nothing but delete is work in itself. Else its new lines stand for it.
    only_deletes = not written and not change.written
    counts_deletions = only_deletes and (
        change.actor is not None or change.found.content is not None
    )
    shared = _shared(change, [line for line in written if line not in inherited])
    own: Lines = Counter()
    for line, count in added.items():
        if line in inherited:
            change.ledger.add(line, change.old_work[line], [inherited[line]] * count)
        elif line in shared:
            change.ledger.add(line, change.old_work[line], [shared[line]] * count)
        elif lines.is_deletion(line) and not counts_deletions:
            change.ledger.add(line, change.old_work[line], [fresh._replace(is_work=False)] * count)
        else:
            own[line] = count
    change.ledger.add_all(own, change.old_work, fresh)


def _shared(change: Difference, written: Sequence[bytes]) -> dict[bytes, Credit]:
    """The credits of edited lines that still hold words which an earlier author has put there."""
    change.edited = lines.edited(list(filter(lines.is_text, change.gone)), written)
    deleted = filter(lines.is_deletion, change.old_work) if change.edited else ()
    replaced = {lines.of_deletion(mark) for mark in deleted}
    committed = lines.edited(list(change.edited), list(replaced))
    fresh, found = change.credit, {}
    for old, new in change.edited.items():
        their_words = lines.words_of(old) - lines.words_of(committed.get(old, b""))
        others = [each for each in newest_of(change.gone[old]) if each.author != fresh.author]
        if others and fresh.is_work and their_words & lines.words_of(new):
            found[new] = fresh._replace(earlier=tuple(others))
    return found


def _is_brought(change: Difference) -> bool:
    call = change.call
    if call is None or not change.is_written:
        return not change.is_written
    by_git = bool({*call.git_verbs} - {"add", "commit"})
    return call.restores or (by_git and call.named.get(change.path) in (None, DISCARDS))


def _credit_for(change: Difference, source: Credit | None) -> Credit:
    call, now = change.call, time.time()
    if call is None or call.restores:
        return Credit(None, now)
    if not change.is_written:
        return source or Credit(None, now)
    how = call.named.get(change.path)
    if call.git_verbs and not call.runs_unknown and how in (None, DISCARDS):
        if _brings_only_commits(call):
            return NO_WORK
        return source or Credit(call.author, now, call.cause)
    is_sure = change.is_sure and how != DISCARDS
    if is_sure or call.may_be_idle:  # a person may well have saved while it waited
        return Credit(call.author if is_sure else None, now)
    return Credit(call.author, now, call.cause, command_id=call.fingerprint)


def _through_reformatting(change: Difference) -> dict[bytes, Credit]:
    """Lines that were only laid out anew keep their author, and are then no longer gone."""
    if change.is_sure and not change.gone:
        return {}
    removed, written = lines.beyond(change.old_lines, change.new_lines), change.written
    inherited: dict[bytes, Credit] = {}
    if not (removed and written):
        return inherited
    laid_out = lines.reformatted_whole(change.old_text, change.found.text)
    for old, successors in (laid_out or lines.reformatted(list(removed), list(written))).items():
        credits = change.gone.pop(old, None)
        for line in filter(written.__contains__, successors):
            if credits:
                inherited[line] = credits[0]
            elif not change.is_sure:
                inherited.setdefault(line, NO_WORK)
    if inherited:  # such as the closing bracket of a line that was split
        for line in filter(lines.is_only_layout, written):
            inherited.setdefault(line, NO_WORK)
    return inherited


def _regained(
    change: Difference, added: Lines, elsewhere: Sequence[Ledger], inherited: dict[bytes, Credit]
) -> dict[bytes, Credit]:
    """Lines that come back have their earlier authors: all that git brings, else all or none."""
    call = change.call
    if call and not call.restores and (change.is_sure or _brings_only_commits(call)):
        return {}
    by_git = not change.is_written or bool(call and (call.git_verbs or call.restores))
    found = {}
    for line in added.keys() - inherited.keys():
        spare = change.ledger.spare(line, change.old_work[line])
        for ledger in () if spare else elsewhere:
            spare = spare or ledger.spare(line, 0)
        if spare:
            found[line] = spare[0]
        elif not (by_git or lines.is_deletion(line)):
            return {}
    return found


def _brings_only_commits(call: OpenCall) -> bool:
    return call.brings_commits and not {"stash", "reset"} & set(call.git_verbs)
