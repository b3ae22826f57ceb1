"""Random changes to lists of members, in every format. The model is a dictionary."""

import codecs
import json
import random
import re
import tomllib

import pytest

from elbowroom.resolving.resolver import LEFT, resolve


def joined(template, before="", after="", between=""):
    return lambda members: (
        before + between.join(template.format(*each) for each in members.items()) + after
    )


WRITERS = {
    "a.py": joined("def {}():\n    return {}\n", between="\n\n"),
    "call.py": joined("{}={}", "f(", ")\n", ", "),
    "imports.py": joined("    {1} as {0},\n", "from a import (\n", ")\n"),
    "steps.py": joined("    {} = {}()\n", "def f():\n"),
    "a.ts": joined("  {}: {};\n", "interface I {\n", "}\n"),
    "a.go": joined("\t{} {} // note\n", "package a\n\ntype T struct {\n", "}\n"),
    "a.rs": joined("#[inline]\nfn {}() -> {} {{}}\n", between="\n"),
    "A.java": joined("    {1} {0};\n", "class A {\n", "}\n"),
    "a.json": joined('  "{}": "{}"', "{\n", "\n}\n", ",\n"),
    "a.toml": joined('{} = "{}"\n', "[table]\n"),
    "a.yml": joined("  {}: {}\n", "top:\n"),
    "a.md": joined("## {}\n\n{}\n", "# Title\n\n", between="\n"),
    "a.rst": joined(":{}: {}\n", "Title\n=====\n\n"),
    "requirements.txt": joined("{}=={}\n"),
}
LOADERS = {"a.json": json.loads, "a.toml": tomllib.loads}
SEEDS = range(110)


def changed(chance, base, side):
    members = list(base.items())
    for _ in range(chance.randint(1, 3)):
        at, step = chance.randrange(len(members)), chance.random()
        if step < 0.5:  # some are new to both sides
            name = f"k{chance.choice([side, side, 's'])}{chance.randrange(4)}"
            if name not in dict(members):
                members.insert(at + chance.randrange(2), (name, f"v{name}"))
        elif step < 0.7 and len(members) > 2:
            del members[at]
        elif step < 0.9:
            members[at] = (members[at][0], f"v{side}{members[at][0]}")
        else:
            members.insert(chance.randrange(len(members)), members.pop(at))
    return dict(members)


def history(seed):
    chance = random.Random(seed)
    base = {f"k{n}": f"v{n}" for n in chance.sample(range(9), 4)}
    return base, changed(chance, base, "o"), changed(chance, base, "t")


def expected(base, ours, theirs):
    """None if the sides disagree about a member."""
    merged = {}
    for name in {*base, *ours, *theirs}:
        old, one, other = (each.get(name) for each in (base, ours, theirs))
        if len({old, one, other}) == 3:
            return None
        merged[name] = other if one == old else one
    return {name: value for name, value in merged.items() if value}


def tokens(text):
    return sorted(re.findall(rb"\b[kv]\w*\d\b", text))


@pytest.mark.parametrize("path", WRITERS)
def test_nothing_is_dropped_doubled_or_brought_back(path):
    write, settled = WRITERS[path], 0
    for seed in SEEDS:
        versions = history(seed)
        base, ours, theirs = (write(each).encode() for each in versions)
        found, swapped = resolve(path, base, ours, theirs), resolve(path, base, theirs, ours)
        assert (found.outcome, seed) == (swapped.outcome, seed)
        if found.outcome == LEFT or not found.conflicts:
            continue
        settled += 1
        merged = expected(*versions)
        assert merged is not None, seed
        assert tokens(found.text) == tokens(swapped.text) == tokens(write(merged).encode()), seed
        LOADERS.get(path, str)(found.text.decode())
    assert settled > len(SEEDS) // 6


@pytest.mark.parametrize("path", ["a.py", "a.json", "a.md", "requirements.txt"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: codecs.BOM_UTF8 + text,
        lambda text: text.replace(b"v", "vé".encode()),
    ],
    ids=["CRLF", "byte order mark", "accents"],
)
def test_a_file_stays_as_it_was_saved(path, saved):
    for seed in SEEDS[:12]:
        texts = [WRITERS[path](each).encode() for each in history(seed)]
        plain, found = resolve(path, *texts), resolve(path, *map(saved, texts))
        assert found.text == (plain.text and saved(plain.text)), seed


def test_a_side_that_changes_the_line_ends_has_its_way():
    found = resolve("NEWS", b"- a\n", b"- a\r\n- b\r\n", b"- a\n- c\n")
    assert found.text == b"- a\r\n- b\r\n- c\r\n"


def test_a_missing_last_line_end_stays_missing():
    assert resolve("NEWS", b"- a", b"- a\n- b", b"- a\n- c").text == b"- a\n- b\n- c"


@pytest.mark.parametrize("path", WRITERS)
def test_broken_text_raises_no_error_and_loses_no_new_word(path):
    for seed in SEEDS[:20]:
        chance = random.Random(seed)
        texts = [WRITERS[path](each).encode() for each in history(seed)]
        for _ in range(3):
            side = chance.choice([1, 2])
            at = chance.choice([found.start() for found in re.finditer(rb"\s", texts[side])])
            scrap = chance.choice([b" \xff ", b"\n", b"\t", b",", b" # c", b"(", b"\n```\n", b"\r"])
            texts[side] = texts[side][:at] + scrap + texts[side][at:]
        found = resolve(path, *texts)
        new = {*tokens(texts[1]), *tokens(texts[2])} - {*tokens(texts[0])}
        assert found.text is None or new <= {*tokens(found.text)}, seed


@pytest.mark.parametrize("path", WRITERS)
def test_a_long_list_merges_as_a_short_one_does(path):
    def padded(members, runs):
        return WRITERS[path](dict([*runs[0], *members.items(), *runs[1]])).encode()

    runs = [[(f"k{side}x{n}", f"v{side}x{n}") for n in range(90)] for side in "ab"]
    for seed in SEEDS[:10]:
        versions = history(seed)
        found = resolve(path, *(padded(each, runs) for each in versions))
        if found.outcome != LEFT and found.conflicts:
            assert tokens(found.text) == tokens(padded(expected(*versions), runs)), seed
            LOADERS.get(path, str)(found.text.decode())
