"""Watching changes nothing in a repository, and runs none of its programs."""

import os

import pytest

from support.editor import lines_of
from support.files import under

PROGRAMS = (
    "filter.own.clean",
    "filter.own.smudge",
    "filter.long.process",
    "diff.own.textconv",
    "diff.own.command",
    "diff.external",
    "merge.own.driver",
    "core.fsmonitor",
)
HOOKS = ("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc")


def snapshot(*repos):
    """Folders count too: a lock that came and went shows in their times."""
    return {
        file: (file.stat().st_mtime_ns, file.is_file() and file.read_bytes())
        for repo in repos
        for file in under(repo.root)
        if "elbowroom" not in file.relative_to(repo.root).parts
    }


@pytest.fixture
def rigged(app, tmp_path):
    """Two worktrees with work of every kind, whose programs all leave a trace."""
    for name in ("driven", "filtered", "long", "touched", "moved"):
        app.write(f"{name}.txt", f"{name}\n" * 9)
    app.commit()
    other = app.worktree("fix-login")
    for repo in (app, other):
        repo.change("driven.txt", 1, to=repo.root.name)
        repo.commit()
        for name in ("filtered", "long"):
            repo.write(f"{name}.txt", repo.read(f"{name}.txt").upper())
        repo.change("a.txt", 10, to=repo.root.name)
        os.utime(repo / "touched.txt", (1, 1))  # git would like to refresh the index
    app.change("moved.txt", 1)
    (other / "moved.txt").rename(other / "elsewhere.txt")
    trace = tmp_path / "trace"
    for name in ("program", *HOOKS):
        app.write(f".git/hooks/{name}", f'#!/bin/sh\necho "$0" >> "{trace}"\nexit 1\n')
        (app / f".git/hooks/{name}").chmod(0o755)
    rules = "* diff=own\ndriven.txt merge=own\nlong.txt filter=long\n[ft]*.txt filter=own\n"
    app.write(".git/info/attributes", rules)
    for key in PROGRAMS:
        app.git("config", key, app / ".git/hooks/program")
    app.git("config", "merge.renormalize", "true")
    (app / ".git/elbowroom").mkdir(mode=0o700)
    return other, trace


def test_checking_and_watching_leave_no_trace(app, rigged, editor):
    other, trace = rigged
    before = snapshot(app, other)

    assert ("conflict", "a.txt") in [(c["kind"], c["path"]) for c in app.check()]
    assert len(other.check("a.txt", "driven.txt", "touched.txt")) == 2
    window = editor(app)
    for name in ("driven", "filtered", "long", "touched"):
        window.open(app / f"{name}.txt")
        window.type(app / f"{name}.txt", 1)
    window.open(app / "a.txt")
    assert lines_of(window.type(app / "a.txt", 10)) == [("conflict", 10, 10)]
    second = editor(other)
    second.wait(lambda: any(c["path"] == "a.txt" for c in second.state["collisions"]))

    assert snapshot(app, other) == before
    assert not trace.exists()
    app.git("status", check=False)  # plain git does set the traps off
    assert trace.exists()
