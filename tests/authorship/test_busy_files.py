"""A file's ledger does not grow with the number of its changes."""

import pytest

from elbowroom import limits
from elbowroom.authorship import ledgers
from elbowroom.repo.room import Room


@pytest.fixture(autouse=True)
def few_revisions(monkeypatch):
    monkeypatch.setattr(limits, "FILE_REVISIONS", 3)


def authors(app, line):
    room = Room(str(app.root))
    credits = ledgers.who_wrote(room.space.history, room.here.root, "a.txt", [line.encode()])
    return [credit.author.name for credit in credits]


def rewrite_often(agent):
    agent.edit("a.txt", "line 200", "draft 0.")
    for number in range(8):
        agent.edit("a.txt", f"draft {number}.", f"draft {number + 1}.")


def test_only_lines_that_were_replaced_long_ago_are_forgotten(app, ann, bob):
    ann.edit("a.txt", "line 100", "committed")
    ann.run("git commit -am work")
    ann.edit("a.txt", "line 150", "uncommitted")
    rewrite_often(bob)
    assert authors(app, "committed") == authors(app, "uncommitted") == ["claude-1"]
    assert (authors(app, "draft 0."), authors(app, "draft 6.")) == ([], ["claude-2"])


def test_stashed_lines_keep_their_author(app, ann, bob):
    ann.edit("a.txt", "line 100", "stashed")
    bob.insist("git stash")
    rewrite_often(bob)
    bob.insist("git commit -am work && git stash pop")
    assert "stashed" in app.read("a.txt")
    assert authors(app, "stashed") == ["claude-1"]
