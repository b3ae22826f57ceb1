"""Uncommitted work as counts of lines. It takes no diff, so it needs no git and grows linearly."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from zlib import crc32

from elbowroom.edits import linediff
from elbowroom.git.diff import Hunk
from elbowroom.text import as_plain_text, is_binary

Lines = Counter[bytes]

_DELETED = b"\0-"  # no text file holds a NUL near its start, so these pass for no line
REARRANGED = _DELETED  # stands for a change of order or of blank lines alone
_UNREAD = b"\0?"
_LAYOUT = b" \t\r'\"`,;()\\"  # what formatters add, drop or swap
# Formatters also respell numbers, and the letters before a string.
_LITERAL = re.compile(rb"(?<![\w.])(?:\.?\d[\w.]*|[uUrRbBfF]{1,2}(?=['\"]))")
_MOST_RESPELLED = 1_000_000  # bytes
MOST_SEARCHED = 300_000_000  # lines times the bytes that each is sought in
_MOST_PAIRS = 40_000
_WORD = re.compile(rb"[\w\x80-\xff]+")

key = crc32


def of(text: bytes | None) -> Lines:
    """Without blank lines, a byte order mark, or the kind of line end."""
    return Counter(_in_order(text))


def _in_order(text: bytes | None) -> list[bytes]:
    return list(filter(bytes.strip, as_plain_text(text or b"").split(b"\n")))


def split(text: bytes | None) -> list[bytes]:
    """Every line, in the form in which it is counted."""
    return as_plain_text(text).removesuffix(b"\n").split(b"\n") if text else []


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    return linediff.between(list(map(key, old)), list(map(key, new)))


def added_and_removed(
    old: Sequence[bytes], new: Sequence[bytes], changed: Sequence[Hunk]
) -> tuple[list[bytes], list[bytes]]:
    added = [line for hunk in changed for line in new[hunk.new_start : hunk.new_end]]
    return added, [line for hunk in changed for line in old[hunk.start : hunk.end]]


def removed_apart_from_work(committed: bytes | None, old: bytes | None, new: bytes | None) -> Lines:
    """Returns the lines of `old` that `new` lacks, in places that touch no uncommitted line."""
    before = split(old)
    near_work = {
        at
        for hunk in hunks(split(committed), before)
        for at in range(hunk.new_start - 1, hunk.new_end + 1)
    }
    places = (range(hunk.start, hunk.end) for hunk in hunks(before, split(new)))
    return Counter(before[at] for place in places if near_work.isdisjoint(place) for at in place)


def plain(given: Iterable[bytes]) -> list[bytes]:
    return [as_plain_text(line).removesuffix(b"\n") for line in given]


def of_file(content: str | None, text: bytes | None) -> Lines:
    """A file that is binary, or whose text is not given, counts as one line, made from its id."""
    if content and (text is None or is_binary(text)):
        return Counter([_UNREAD + content.encode()])
    return of(text)


def beyond(lines: Lines, other: Lines) -> Lines:
    """`lines - other`, several times faster, which counts in a file of 100,000 lines."""
    had = other.get
    return Counter({line: more for line, n in lines.items() if (more := n - had(line, 0)) > 0})


def work(lines: Lines, committed: Lines) -> Lines:
    """Of a changed file: the lines that the commit lacks, and a mark for each that only it has."""
    found = beyond(lines, committed)
    found.update({_DELETED + line: count for line, count in beyond(committed, lines).items()})
    return found or Counter([REARRANGED])


def deletion_of(line: bytes) -> bytes:
    return _DELETED + line


def of_deletion(mark: bytes) -> bytes:
    return mark.removeprefix(_DELETED)


def is_deletion(line: bytes) -> bool:
    return line.startswith(_DELETED)


def is_text(line: bytes) -> bool:
    """As opposed to a mark for a deleted line, or for a whole file."""
    return not line.startswith((_DELETED, _UNREAD))


def is_conflict_marker(line: bytes) -> bool:
    return line.startswith((b"<<<<<<< ", b">>>>>>> ", b"||||||| ")) or line == b"======="


def is_only_layout(line: bytes) -> bool:
    return not line.translate(None, _LAYOUT)


def is_held(line: bytes, text: Lines, other: Lines) -> bool:
    """Whether another text has made the same change as `text`, in which this line is work."""
    if is_deletion(line):
        deleted = of_deletion(line)
        return other[deleted] <= text[deleted] if deleted else list(other) == list(text)
    return other[line] >= text[line]


def _respelled(literal: re.Match[bytes]) -> bytes:
    plain = literal[0].lower().removeprefix(b"u")
    whole, point, fraction = plain.partition(b".")
    is_decimal = point and (whole + fraction).isdigit()
    return whole.lstrip(b"0") + point + fraction.rstrip(b"0") if is_decimal else plain


def each_squeezed(lines: Sequence[bytes]) -> list[bytes]:
    text = b"\n".join(lines)
    respelled = text if len(text) > _MOST_RESPELLED else _LITERAL.sub(_respelled, text)
    return respelled.translate(None, _LAYOUT).split(b"\n") if lines else []


def _roughly(text: bytes | None) -> bytes:
    return (text or b"").lower().translate(None, _LAYOUT + b"\n0u")


def reformatted_whole(old: bytes | None, new: bytes | None) -> dict[bytes, list[bytes]]:
    """Like `reformatted`, but exact however lines repeat. Empty if more than layout has changed."""
    if _roughly(old) != _roughly(new):  # most changes end here, and this is fast
        return {}
    before, after = _in_order(old), _in_order(new)
    parts = each_squeezed([*before, *after])
    old_parts, new_parts = parts[: len(before)], parts[len(before) :]
    if b"".join(old_parts) != b"".join(new_parts):
        return {}
    ends, start = list(accumulate(map(len, new_parts))), 0
    found: dict[bytes, list[bytes]] = {}
    for line, part in zip(before, old_parts, strict=True):
        end = start + len(part)
        holders = after[bisect_right(ends, start) : bisect_left(ends, end) + 1] if part else []
        found.setdefault(line, []).extend(holders)
        start = end
    return found


def reformatted(gone: Sequence[bytes], new: Sequence[bytes]) -> dict[bytes, list[bytes]]:
    """For each line that has only been laid out anew, the new lines that hold it.

    A formatter may also join lines or split one. The new lines must then hold nothing else.
    """
    squeezed = dict(zip((*gone, *new), each_squeezed([*gone, *new]), strict=True))
    twins = {squeezed[line]: line for line in new}
    found = {line: [twins[squeezed[line]]] for line in gone if squeezed[line] in twins}
    old_text = b"".join(squeezed[line] for line in gone)
    if len(found) == len(gone) or (len(gone) + len(new)) * len(old_text) > MOST_SEARCHED:
        return found
    pieces = [line for line in new if squeezed[line] in old_text]
    new_text = b"".join(squeezed[line] for line in pieces)
    owners = [line for line in pieces for _ in squeezed[line]]
    for line in gone:
        if line not in found and (start := new_text.find(squeezed[line])) >= 0:
            found[line] = list(dict.fromkeys(owners[start : start + len(squeezed[line])]))
    return found


def edited(gone: Sequence[bytes], new: Sequence[bytes]) -> dict[bytes, bytes]:
    """For each line that was changed and not replaced, the new line: it has half of its words."""
    if not (gone and new) or len(gone) * len(new) > _MOST_PAIRS:
        return {}
    successors, found = {line: words_of(line) for line in new}, {}
    for line in gone:
        words = words_of(line)
        best = max(successors, key=lambda each: len(words & successors[each]))
        if words and 2 * len(words & successors[best]) >= len(words):
            found[line] = best
    return found


def words_of(line: bytes) -> set[bytes]:
    return set(_WORD.findall(line))


def keys_of(lines: Iterable[bytes]) -> set[int]:
    return set(map(key, lines))
