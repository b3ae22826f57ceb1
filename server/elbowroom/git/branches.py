"""Lists refs, and finds the part of their history that a merge of them can depend on."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from elbowroom.git.run import git


class Ref(NamedTuple):
    name: str  # in full
    tip: str
    short: str  # the shortest name that git cannot take for another ref
    committed_at: int


class Graph(NamedTuple):
    parents: dict[str, list[str]]  # children come before their parents
    ends: set[str]  # their parents are left out, as no merge looks further
    merged: set[str]  # the commits whose files a merge can read


def listed(root: str, *prefixes: str) -> list[Ref]:
    """Without symbolic ones."""
    fields = "%(refname) %(objectname) %(refname:short) %(committerdate:unix) %(symref)"
    output = os.fsdecode(git(root, "for-each-ref", f"--format={fields}", *prefixes))
    rows = (row.split(" ") for row in output.split("\n")[:-1])
    return [Ref(name, tip, short, int(at or 0)) for name, tip, short, at, to in rows if not to]


def full_name(root: str, name: str) -> str:
    """Of the ref that a name such as `origin` or `@{upstream}` stands for, or else nothing."""
    spelled = ("--symbolic-full-name", "--verify", "-q", "--end-of-options", name)
    return os.fsdecode(git(root, "rev-parse", *spelled, accept=(0, 1, 128))).strip()


def commits_ahead(root: str, tip: str, of: str) -> int:
    return int(git(root, "rev-list", "--count", tip, f"^{of}", "--"))


def graph(root: str, tips: Sequence[str]) -> Graph:
    """It is cut at a commit that all the tips hold, and deepened until the cut hides no base.

    Side branches pass by that commit. The next round shows that they too lead to its ancestors.
    """
    edge, shared = set(tips), None
    while True:
        floor = git(root, "merge-base", "--octopus", *edge, accept=(0, 1)).decode().strip()
        span = [*tips, f"^{floor}"] if floor else tips
        output = git(root, "rev-list", "--topo-order", "--parents", *span, "--").decode()
        parents = {commit: rest for commit, *rest in map(str.split, output.splitlines())}
        edge = {*tips, *(each for some in parents.values() for each in some)} - parents.keys()
        parents |= {commit: [] for commit in edge}
        merged = _with_merge_bases(parents, tips)
        if len(edge) <= 1 or (shared and merged <= _descendants(parents, shared)):
            return Graph(parents, edge, merged)
        shared = floor


def _descendants(parents: Mapping[str, Sequence[str]], start: str) -> set[str]:
    found = {start}
    for commit, older in reversed([*parents.items()]):
        if not found.isdisjoint(older):
            found.add(commit)
    return found


def _with_merge_bases(parents: Mapping[str, Sequence[str]], tips: Iterable[str]) -> set[str]:
    """The tips, every commit that can be a base when some are merged, and the bases of those.

    A base is reached from more of the tips than any of its children is.
    """
    found = set(tips)
    while True:
        reached = {commit: 1 << number for number, commit in enumerate(found)}
        by_children: dict[str, list[int]] = {}
        for commit, older in parents.items():
            for each in older:
                reached[each] = reached.get(each, 0) | reached[commit]
                by_children.setdefault(each, []).append(reached[commit])
        bases = {commit for commit, masks in by_children.items() if reached[commit] not in masks}
        if bases <= found:
            return found
        found |= bases


def ancestors(parents: Mapping[str, Sequence[str]], tip: str) -> set[str]:
    """With the tip itself."""
    found = {tip}
    for commit, older in parents.items():
        if commit in found:
            found.update(older)
    return found
