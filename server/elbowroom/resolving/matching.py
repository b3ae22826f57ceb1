"""Finds which piece of the base each piece of a side was."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from elbowroom.edits.linediff import common_ends
from elbowroom.resolving.pieces import ClashError, Piece, Role, words

_ALIKE = 0.5  # from this share of common words on, a new piece is a rewrite of an old one
_MOST_EQUAL_PAIRS, _MOST_REWRITES_TRIED = 100_000, 2500

Pieces = Sequence[Piece]
Mark = tuple[bool, bytes]


def repeated_keys(*versions: Pieces) -> set[bytes]:
    """Returns the keys that identify nothing, as those of overloads."""
    counts = (Counter(each.key for each in pieces if each.key) for pieces in versions)
    return {key for count in counts for key, times in count.items() if times > 1}


def mark(piece: Piece, repeated: Collection[bytes]) -> Mark:
    """Returns whether the piece is known by a key, and that key or else its text."""
    return (True, piece.key) if piece.key and piece.key not in repeated else (False, piece.text)


def origins(base: Pieces, side: Pieces, repeated: Collection[bytes]) -> dict[int, int]:
    """Maps the side's places to the base's. A piece that is new has none."""
    old, new = ([mark(each, repeated) for each in pieces] for pieces in (base, side))
    found: dict[int, int] = {}
    changes = []
    for is_same, olds, news in _runs(old, new):
        if is_same:
            found.update(zip(news, olds, strict=True))
        else:
            changes.append((olds, news))
    old_counts, new_counts = Counter(old), Counter(new)
    gone = {old[n]: n for olds, _ in changes for n in olds if base[n].role is not Role.PART}
    for n in (n for _, news in changes for n in news):
        if new[n] in gone and old_counts[new[n]] == new_counts[new[n]] == 1:  # it has moved
            found[n] = gone[new[n]]
    taken = set(found.values())
    for olds, news in changes:
        left = [n for n in olds if n not in taken and not old[n][0]]
        came = [n for n in news if n not in found and not new[n][0]]
        pairs = _rewrites([base[n] for n in left], [side[n] for n in came])
        found.update((came[now], left[was]) for was, now in pairs)
    return found


def _runs(old: Sequence[Mark], new: Sequence[Mark]) -> Iterator[tuple[bool, range, range]]:
    head, tail = common_ends(old, new)
    yield True, range(head), range(head)
    yield True, range(len(old) - tail, len(old)), range(len(new) - tail, len(new))
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    counts = Counter(old)
    if sum(counts[each] for each in new) > _MOST_EQUAL_PAIRS:  # difflib visits each such pair
        raise ClashError("the changes are too large to compare")
    for step, *ends in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        start, end, new_start, new_end = (head + each for each in ends)
        yield step == "equal", range(start, end), range(new_start, new_end)


def _rewrites(old: Pieces, new: Pieces) -> list[tuple[int, int]]:
    """Pairs the pieces of one changed stretch, in order, the most alike first."""
    are_parts = all(each.role is Role.PART for each in (*old, *new))
    if are_parts and len(old) == len(new):
        return [(n, n) for n in range(len(old))]
    if not old or not new or len(old) * len(new) > _MOST_REWRITES_TRIED:
        return []
    old_words, new_words = ([words(each.text) for each in pieces] for pieces in (old, new))
    kinds = Counter(each.kind for each in (*old, *new))
    scored = [
        (-likeness, was, now)
        for was, before in enumerate(old)
        for now, after in enumerate(new)
        if before.kind == after.kind
        if (likeness := _likeness(old_words[was], new_words[now])) >= _ALIKE
        or (are_parts and kinds[before.kind] == 2)
    ]
    pairs: list[tuple[int, int]] = []
    for _, was, now in sorted(scored):
        if all((was - other_was) * (now - other_now) > 0 for other_was, other_now in pairs):
            pairs.append((was, now))
    return pairs


def _likeness(one: Counter[bytes], other: Counter[bytes]) -> float:
    return 2 * (one & other).total() / max(one.total() + other.total(), 1)
