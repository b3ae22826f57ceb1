"""A look at many worktrees asks git about each of them, and not about each pair."""

import random
import re
from collections import Counter
from functools import partial
from itertools import combinations, product

import pytest

from elbowroom import limits
from elbowroom.collisions import grid, matrix
from elbowroom.collisions.check import Check
from elbowroom.git import history, run
from elbowroom.git.lineage import Lineage
from elbowroom.merge import squashes
from elbowroom.repo import git_cache
from elbowroom.repo.room import Room
from support.repos import Repo, numbered


def _noted(ran, start, arguments, env=None):
    ran.append(next(word for word in arguments if re.fullmatch("[a-z][a-z-]+", word)))
    return start(arguments, env)


def _rows(repo):
    git_cache._caches_of.cache_clear()
    found = matrix.of(Room(str(repo.root), read_only=True))
    grid.of(found)
    assert not any(row.report.problems for row in found.rows)
    return found.rows


@pytest.mark.parametrize("shape", ["uncommitted", "committed", "amended, from many commits"])
def test_git_runs_grow_no_faster_than_the_worktrees(tmp_path, monkeypatch, shape):
    start, runs = run.start, {}
    modules = {f"part{number}.py": "def step(): pass\n" for number in range(11)}
    app = Repo.create(tmp_path / "app", {"NOTES.md": numbered(), "a.txt": numbered()} | modules)
    for number in range(1, 10):
        worktree = app.worktree(f"task-{number}")
        worktree.change("NOTES.md", 5, to=f"task {number}")
        worktree.change("a.txt", 10 * number)
        call = f"import part{number + 1}\n\npart{number + 1}.step()\n"
        worktree.write(f"part{number}.py", modules["part0.py"] + call)
        if shape != "uncommitted":
            worktree.commit()
        if shape.startswith("amended"):
            worktree.git("commit", "--amend", "-m", "Reworded")
            app.write(f"{number}.txt", "later\n")
            app.commit()
        if number % 3 == 0:
            ran = runs[number] = []
            with monkeypatch.context() as patched:
                patched.setattr(run, "start", partial(_noted, ran, start))
                rows = _rows(app)
            assert sum(len(row.report.warnings) for row in rows) == number * (number - 1)
    # One run for each pair would add nine. A reader of blobs may or may not be started anew.
    few, more, most = map(len, runs.values())
    assert most - more <= more - few + 5, str([Counter(ran) for ran in runs.values()])


def test_the_matrix_agrees_with_checks_that_ask_git_about_each_pair(tmp_path, monkeypatch):
    app = Repo.create(tmp_path / "app", {"a.txt": numbered()})
    lower, squashed = app.worktree("lower"), app.worktree("squashed")
    lower.change("a.txt", 10)
    lower.commit()
    upper = app.worktree("upper", "lower")
    upper.change("a.txt", 100)
    upper.commit()
    lower.change("a.txt", 10, to="amended")
    lower.git("commit", "-a", "--amend", "--no-edit")
    squashed.change("a.txt", 200)
    tip = squashed.commit()
    squashed.change("a.txt", 250)
    squashed.commit()
    app.change("a.txt", 200, to="resolved")
    app.commit(f"Squash\n\n{squashes.mark(tip)}")
    app.worktree("rival").change("a.txt", 100, to="rival")
    orphan = app.worktree("pages")
    orphan.git("checkout", "--orphan", "site")
    orphan.commit()
    rows = _rows(app)
    monkeypatch.setattr(git_cache.GitCache, "relate", lambda *_: None)
    git_cache._caches_of.cache_clear()
    for row in rows:
        alone = Check(Room(row.worktree.root)).everything()
        assert [e.as_json() for e in row.report.collisions] == [
            e.as_json() for e in alone.collisions
        ]
        assert row.report.omissions == alone.omissions
    told = [(row.name, each.message) for row in rows for each in row.report.collisions]
    assert {name for name, message in told if "rebase" in message} >= {"app-upper", "app-squashed"}


def test_a_damaged_branch_hides_no_conflict_between_the_others(tmp_path):
    app = Repo.create(tmp_path / "app", {"a.txt": numbered()})
    worktrees = [app.worktree(f"task-{number}") for number in range(4)]
    for worktree in worktrees:
        worktree.change("a.txt", 5, to=worktree.root.name)
        lost = worktree.commit()
    (app / f".git/objects/{lost[:2]}/{lost[2:]}").unlink()
    room = Room(str(worktrees[0].root), read_only=True)
    for report in (Check(room).everything(), matrix.of(room).rows[0].report):
        assert len(report.warnings) == 2 and report.problems


@pytest.mark.parametrize("seed", range(3))
def test_a_lineage_answers_as_git_does(tmp_path, monkeypatch, seed):
    chance, app = random.Random(seed), Repo.create(tmp_path / "app", {"a.txt": "a\n"})
    commits, root = [app.git("rev-parse", "HEAD")], str(app.root)
    for number in range(14):
        parents = dict.fromkeys(chance.choices(commits[-5:], k=chance.choice((1, 2))))
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{1_700_000_000 + 60 * number} +0000")
        options = [word for parent in parents for word in ("-p", parent)]
        commits.append(app.git("commit-tree", "HEAD^{tree}", "-m", number, *options))
    lineage, answered = Lineage(root, commits[-5:]), 0
    for one, other in combinations(commits[-9:], 2):
        if bases := lineage.merge_bases(one, other):
            answered += 1
            assert bases == history.merge_bases(root, one, other)
    for base, tip in product(commits[-4:], repeat=2):
        assert lineage.parents_between([base], tip) == history.parents_between(root, [base], [tip])
    assert answered >= 5
    monkeypatch.setattr(limits, "COPIES_SOUGHT", 2)
    assert Lineage(root, commits[-5:]).merge_bases(*commits[-2:]) is None
