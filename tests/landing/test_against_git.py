"""Holds plans for random branches against every order of real merges."""

import random
import subprocess
from itertools import combinations

import pytest

from elbowroom.landing.largest_set import LargestSet
from support.branches import branch, plan
from support.repos import GIT, Repo

SEEDS = range(6)


def changed(chance, files, name):
    files = dict(files)
    for _ in range(chance.randint(1, 2)):
        path = chance.choice(sorted(files))
        lines, roll = files[path].splitlines(True), chance.random()
        if roll < 0.7:
            first = chance.randrange(len(lines))
            for at in range(first, min(first + chance.choice((1, 1, 6)), len(lines))):
                lines[at] = f"{name} wrote {at}\n"
            files[path] = "".join(lines)
        elif roll < 0.85:
            files[f"{chance.choice(('src', 'lib'))}/{name}.txt"] = files.pop(path)
        elif roll < 0.93:
            files = {each.replace("src/", "lib/"): text for each, text in files.items()}
        else:
            files[f"src/new-{chance.randrange(2)}.txt"] = f"{name}\n"
    return files


def random_branches(repo, chance):
    """Returns the base of each."""
    start = {f"src/{f}.txt": "".join(f"{f} has line {n}\n" for n in range(20)) for f in "ab"}
    branch(repo, "main", start, start=None)
    trees, bases = {"main": start}, {}
    for name in ("one", "two", "three", "four", "main"):
        base = chance.choice(sorted(trees)) if name != "main" and chance.random() < 0.25 else "main"
        files = changed(chance, trees[base], name)
        branch(repo, name, dict.fromkeys(trees[base]) | files | {f"{name}.own": "\n"}, base)
        trees[name], bases[name] = files, base
    del bases["main"]
    return bases


def merged(repo, commit, name):
    repo.git("checkout", "-f", "--detach", commit)
    done = subprocess.run([GIT, "merge", "--no-edit", name], cwd=repo.root, capture_output=True)
    return None if done.returncode else repo.git("rev-parse", "HEAD")


def most_that_land(repo, bases, commit="main", landed=("main",)):
    most = len(landed) - 1
    for name, base in bases.items():
        is_next = most < len(bases) and name not in landed and base in landed
        if is_next and (after := merged(repo, commit, name)):
            most = max(most, most_that_land(repo, bases, after, (*landed, name)))
    return most


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_merges_and_no_order_lands_more(tmp_path, seed):
    repo = Repo.create(tmp_path / "app")
    bases = random_branches(repo, random.Random(seed))
    made = plan(repo, *bases)
    assert sorted([*made.order, *made.blocked]) == sorted(bases)
    commit, landed = "main", ["main"]
    for name in made.order:
        assert bases[name] in landed
        assert (commit := merged(repo, commit, name))
        landed.append(name)
    assert len(made.order) == most_that_land(repo, bases)


def test_the_largest_set_is_that_of_brute_force():
    chance, names = random.Random(1), "abcdefg"
    for _ in range(200):
        bases = {}
        for name in names:
            base = chance.choice([*bases, *[None] * 8])
            bases[name] = bases[base] | {base} if base else frozenset()
        clashes = [frozenset(chance.sample(names, chance.choice((1, 2, 2, 2, 3)))) for _ in "12345"]
        allowed = [
            some
            for size in range(len(names) + 1)
            for some in map(frozenset, combinations(names, size))
            if all(bases[name] <= some for name in some) and not any(c <= some for c in clashes)
        ]
        found = LargestSet(names, bases).without(clashes)
        assert found in allowed
        assert len(found) == len(allowed[-1])
