"""Taking another side's lines never drops a line that only I changed."""

import random

import pytest

from elbowroom.editor import taking
from elbowroom.edits.combining import combine
from elbowroom.text import split_lines


def lines(words):
    return [f"{word}\n".encode() for word in words.split()]


@pytest.mark.parametrize(
    ("mine", "theirs", "taken", "both", "replaced"),
    [
        ("one two2 three3 new", "ONE two three", "ONE two2 three3 new", None, []),
        ("one mine two three", "one theirs two three", "one mine theirs two three", None, []),
        ("one X three", "one Y three", "one Y three", "one X Y three", [1]),
        ("A B three", "C D three", "C D three", "A B C D three", [0, 1]),
        ("new one1 two2 three", "Y two three", "new Y two2 three", "new one1 Y two2 three", [1]),
        ("one A B C three", "one Y three", "one A B C Y three", None, []),
        ("one new two three", "three", "new three", None, []),
        ("one two2 three", "one three", "one three", "one two2 three", [1]),
        ("one three", "one Y three", "one Y three", None, []),
        ("two2 three", "Y two three", "Y two2 three", None, []),
        ("one m a two three", "one a b two three", "one m a b two three", None, []),
        ("ONE two2 three", "ONE two three", "ONE two2 three", None, []),
        # Both changed a line in the same way.
        ("one two2 m three", "one two2 t three", "one two2 m t three", None, []),
        ("one m two2 three", "one t two2 three", "one m t two2 three", None, []),
        ("one m two2 n three", "one t two2 u three", "one m t two2 n u three", None, []),
        ("one two2 m three", "one t two2 three", "one t two2 m three", None, []),
        ("one X m three", "one X t three", "one X m t three", None, []),
        ("one X Y m three", "one X Y t three", "one X Y m t three", None, []),
        ("one X two3 three", "one X t three", "one X two3 t three", None, []),
        ("one1 m two2 n three", "one1 t two2 u three", "one1 m t two2 n u three", None, []),
        ("X two2 m three", "X two3 three", "X two3 m three", "X two2 two3 m three", [1]),
    ],
)
def test_their_lines_come_in_and_mine_stay(mine, theirs, taken, both, replaced):
    found = combine(lines("one two three"), lines(mine), lines(theirs))
    assert found[:3] == (lines(taken), lines(both or taken), replaced)


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "taken"),
    [
        (b"a", b"a\nmine", b"a\ntheirs", b"a\nmine\ntheirs"),
        (b"a\n", b"a\r\nmine\r\n", b"b\n", b"b\r\nmine\r\n"),
        (b"a\nb\n", b"a\nb2", b"\xef\xbb\xbfX\r\nb\r\n", b"X\nb2"),
        (b"", b"mine\n", b"theirs\n", b"mine\ntheirs\n"),
    ],
)
def test_line_ends_follow_my_text(base, mine, theirs, taken):
    assert b"".join(combine(*map(split_lines, (base, mine, theirs))).taken) == taken


def changed(base, chance, mark):
    """Returns the text, and for each line of it that is new, the line that it was made from."""
    text, sources = [], {}
    for line in [*base, None]:
        for _ in range(chance.choice([0, 0, 0, 1, 2])):
            text.append(b"%s adds %d\n" % (mark, len(text)))
            sources[text[-1]] = None
        fate = line and chance.choice(["keep", "keep", "keep", "edit", "edit", "delete"])
        if fate == "edit":
            text.append(line[:-1] + b" # %s\n" % mark)
            sources[text[-1]] = line
        elif fate == "keep":
            text.append(line)
    return text, sources


def test_no_choice_drops_a_line_that_only_i_changed():
    chance = random.Random(1)
    for _ in range(600):
        base = [b"%032x\n" % chance.getrandbits(128) for _ in range(chance.randrange(7))]
        (mine, my_sources), (theirs, their_sources) = (
            changed(base, chance, mark) for mark in (b"I", b"THEY")
        )
        found, case = combine(base, mine, theirs), (base, mine, theirs)
        dropped = [line for line in my_sources if line not in found.taken]
        assert dropped == [mine[number] for number in found.replaced], case
        for line in dropped:
            # A new line where I deleted one cannot be told from a rewrite of it.
            origins = [my_sources[line]] if my_sources[line] else set(base) - set(mine)
            assert any(origin not in theirs for origin in origins), case
        assert set(my_sources) <= set(found.both), case
        for result in (found.taken, found.both):
            assert len(set(result)) == len(result), case
            assert [line for line in result if line in their_sources] == [*their_sources], case
            assert [line for line in result if line in mine] == [
                line for line in mine if line in result
            ], case
            assert set(result) & set(base) == set(mine) & set(theirs), case
        assert combine(base, found.taken, theirs).taken == found.taken, case
        assert combine(base, found.both, theirs).both == found.both, case


def test_lines_stay_on_their_side_of_one_that_both_changed_alike():
    chance = random.Random(2)
    for _ in range(600):
        base = [b"%032x\n" % chance.getrandbits(128) for _ in range(chance.randrange(1, 6))]
        shared = [chance.choice([line, line[:-1] + b" # both\n"]) for line in base]
        (mine, _), (theirs, _) = (changed(shared, chance, mark) for mark in (b"I", b"THEY"))
        found, case = combine(base, mine, theirs), (base, mine, theirs)
        assert set(mine) - set(shared) <= set(found.both), case
        for result in (found.taken, found.both):
            assert len(set(result)) == len(result), case
            for side in (mine, theirs):
                order = [line for line in side if line in result]
                assert [line for line in result if line in side] == order, case


@pytest.mark.parametrize("path", ["notes.md", "plain"])
def test_the_resolver_drops_no_line_that_only_i_changed(path):
    chance = random.Random(3)
    for _ in range(60):
        base = [b"%032x\n" % chance.getrandbits(128) for _ in range(chance.randrange(7))]
        (mine, my_sources), (theirs, _) = (changed(base, chance, mark) for mark in (b"I", b"THEY"))
        dispute = taking.Dispute(path, mine, 0, len(mine), base, theirs)
        offer = taking.by_syntax(dispute, taking.by_lines(dispute))
        only_mine = {line for line, origin in my_sources.items() if not origin or origin in theirs}
        named = {mine[number - 1] for number in offer.replaced}
        for edits, due in ((offer.taken, only_mine - named), (offer.both, only_mine)):
            result = list(mine)
            for start, end, text in reversed(edits):
                result[start:end] = split_lines(text.encode())
            assert due <= set(result), (base, mine, theirs)
