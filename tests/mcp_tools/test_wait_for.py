"""What `wait_for` answers. The calls run in this process, and a test makes each poll itself."""

import os
import subprocess
import time
from contextlib import closing

import pytest

import elbowroom
from elbowroom.agents.callers import Caller
from elbowroom.errors import ElbowroomError
from elbowroom.mcp import tools as _registered  # noqa: F401
from elbowroom.mcp.registry import TOOLS
from elbowroom.news.told import Told
from elbowroom.peers import agents, claims, peers, presence
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from support.in_process import InProcess
from support.waiting import wait_for


class Worker:
    def __init__(self, repo, name, kind=peers.AGENT, pid=None):
        self.room = Room(str(repo.root))
        self.space, self.root = self.room.space, self.room.here.root
        peer = peers.join(self.space, kind, "test", self.root, pid or os.getpid(), wanted_name=name)
        self.peer = peers.act(self.space, peer)

    def call(self, tool, **arguments):
        caller = Caller(self.room, self.peer, self.peer.name, self.peer.id, Told())
        return TOOLS[tool].function(caller, **TOOLS[tool].parse(arguments)[0])

    def answer(self, **arguments):
        with closing(self.call("wait_for", **arguments)) as waiting:
            return waiting.poll("at once")

    def waits(self, **arguments):
        """Returns a function that gives the answer, or None while there is none."""
        waiting = self.call("wait_for", **arguments)
        assert waiting.poll("1") is None

        def poll():
            if answer := waiting.poll("1"):
                waiting.close()
            return answer

        return poll

    def claim(self, *paths, minutes=30, reason=""):
        claims.announce(self.space, self.peer.id, self.root, paths, reason, minutes)

    def shown(self):
        return next(each for each in presence.here(self.room) if each.peer.id == self.peer.id)


@pytest.fixture
def worker(request):
    def join(*arguments, **options):
        made = Worker(*arguments, **options)
        request.addfinalizer(made.space.close)
        return made

    return join


@pytest.fixture
def ann(app, worker):
    return worker(app, "ann")


@pytest.fixture
def bob(app, worker):
    return worker(app, "bob")


def test_a_release_ends_the_wait_and_names_what_to_read_again(app, ann, bob):
    bob.claim("*.txt", reason="renumbering")
    assert ann.answer(paths=["a.txt"], seconds=0).splitlines()[:2] == [
        "Timed out after 0 s.",
        'bob still claims *.txt for 30m more: "renumbering"',
    ]
    poll = ann.waits(paths=["a.txt", "b.txt"])
    assert "ann (main, this worktree, active): waits for a.txt, b.txt, held by bob" in bob.call(
        "who_is_here"
    )
    with elbowroom.open(app.root) as client:
        assert client.peers()[0].waiting == "waits for a.txt, b.txt, held by bob"
    app.change("a.txt", 3)
    assert poll() is None
    bob.call("release_files")
    assert poll() == "Free now: a.txt, b.txt.\nbob released *.txt.\nChanged, so read again: a.txt."
    assert ann.shown().waits == ()


def test_it_says_how_a_holder_let_go(app, ann, worker):
    process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    dies, leaves, lapses = worker(app, "x", pid=process.pid), worker(app, "y"), worker(app, "z")
    for each in (dies, leaves, lapses):
        each.claim("a.txt")
    poll = ann.waits(paths=["a.txt"])
    process.communicate()
    peers.leave(leaves.space, leaves.peer.id)
    assert poll() is None
    lapses.space.query("UPDATE claims SET until = ?", (time.time() + 1,))
    answer = wait_for(poll)
    assert "x has left: its process ended" in answer
    assert "y has left.\n" in answer
    assert "z's claim on a.txt has expired" in answer


def test_a_writer_in_another_worktree_holds_a_file_until_its_turn_ends(app, other, ann):
    claude = InProcess(other).at_work()
    claude.edit("a.txt", "line 5", "five")
    assert "claude-1 is still writing a.txt in worktree app-fix-login." in ann.answer(
        paths=["."], seconds=0
    )
    poll = ann.waits(paths=[(app / "a.txt").as_uri()])
    claude.send("stop")
    assert poll().splitlines()[1:] == [
        "claude-1 ended its turn.",
        "Changed in worktree app-fix-login, not in yours: a.txt.",
    ]


@pytest.mark.parametrize(
    ("claimed", "asked", "is_held"),
    [
        ("src", "src/x.py", True),
        ("src/x.py", "src", True),
        ("**/*.py", "src", True),
        ("src", "**/*.py", True),
        ("src/x*", "src/*.py", True),
        ("src/*.md", "src/*.py", False),
        ("**/*.py", "a.txt", False),
        ("docs/**", "src", False),
    ],
)
def test_folders_and_globs_meet(app, ann, bob, claimed, asked, is_held):
    app.write("src/x.py", "")
    bob.claim(claimed)
    assert ann.answer(paths=[asked], seconds=0).startswith("Timed" if is_held else "Already free")


def test_own_claims_and_readers_are_in_nobodys_way_and_a_typo_is_named(ann, bob):
    ann.claim("a.txt")
    claims.read(bob.space, bob.peer.id, bob.root, "a.txt")
    assert ann.answer(paths=["a.txt"]).startswith("Already free: a.txt.")
    assert "a.txt" in ann.answer(paths=["a.tx"]).splitlines()[1]


def test_a_person_lets_go_by_saving(app, ann, worker):
    person = worker(app, "vscode-1", peers.WINDOW)
    claims.share_unsaved(person.space, person.peer, "a.txt", b"draft", None)
    assert "has unsaved changes to a.txt; ask the user" in ann.answer(paths=["a.txt"], seconds=0)
    poll = ann.waits(paths=["a.txt"])
    app.write("a.txt", "draft")
    claims.withdraw_unsaved(person.space, person.peer, "a.txt")
    assert poll().splitlines()[1:] == [
        "vscode-1 has saved a.txt, or dropped the unsaved changes.",
        "Changed, so read again: a.txt.",
    ]


def test_a_peer_on_another_machine_is_waited_for(app, ann):
    (app / ".git/elbowroom" / other_machines.MEMBERSHIP).write_text("{}")
    other_machines.remember(ann.space, "alive_until", {"desk": time.time() + 600})
    there = {"id": "1", "name": "cy", "kind": "agent", "host": "codex", "status": "active"}
    there |= {"branch": "x", "worktree": "app", "parent": None, "doing": ""}
    files = [{"path": "a.txt", "announced": True}]
    other_machines.put_peers(ann.space, "desk", [there | {"files": files}])
    assert "cy@desk still claims a.txt in worktree desk:app." in ann.answer(
        paths=["a.txt"], seconds=0
    )
    paths, turn = ann.waits(paths=["a.txt"]), ann.waits(peer="cy@desk")
    other_machines.put_peers(ann.space, "desk", [there | {"files": [], "status": "idle"}])
    assert "cy@desk released a.txt.\nSync is behind" in paths()
    assert turn().startswith("cy@desk ended its turn.")


def test_a_peers_commit_or_the_end_of_its_turn_ends_the_wait(other, ann):
    claude = InProcess(other).at_work()
    poll = ann.waits(peer=" Claude-1")
    other.git("reset", "-q", "--hard", other.git("commit-tree", "HEAD^{tree}", "-m", "Moved"))
    assert poll() is None
    other.change("b.txt", 2)
    commit = other.commit("Rename it")
    assert poll().splitlines() == [
        f'claude-1 committed {commit[:7]} "Rename it" on fix-login.',
        "Changed in worktree app-fix-login, not in yours: b.txt.",
    ]
    poll = ann.waits(peer="claude-1")
    claude.send("stop")
    claude.prompt()
    assert poll().startswith("claude-1 ended its turn, and has begun another.")
    claude.send("stop")
    assert ann.answer(peer="claude-1") == "claude-1 is already idle: its turn is over."
    claude.send("end")
    assert ann.answer(peer="claude-1") == "claude-1 has already left."


def test_in_a_shared_checkout_anothers_commit_does_not_count(app, ann):
    claude, codex = InProcess(app).at_work(), InProcess(app, "codex").at_work()
    poll = ann.waits(peer="claude-1")
    codex.run("echo x > c.txt && git add c.txt && git commit -qm Other")
    assert poll() is None
    claude.run("echo y > d.txt && git add d.txt && git commit -qm Mine")
    assert poll().startswith(f'claude-1 committed {app.git("rev-parse", "HEAD")[:7]} "Mine" on')
    poll = ann.waits(peer="claude-1")
    app.commit("Unseen")
    assert wait_for(poll).startswith("claude-1, or another peer in its worktree, committed")


@pytest.mark.parametrize(
    ("commands", "how"),
    [
        (["merge -q --no-edit fix-login"], "main."),
        (["merge -q --squash fix-login", "commit -qm Squashed"], "main by squash or rebase."),
        (["cherry-pick main..fix-login"], "main by squash or rebase."),
    ],
)
def test_a_merge_ends_the_wait_however_it_is_made(app, other, worker, commands, how):
    cy = worker(app.worktree("third"), "cy")
    assert "has no commits of its own yet" in cy.answer(branch="fix-login", seconds=0)
    poll = cy.waits(branch="fix-login")
    for line in (5, 50):
        other.change("a.txt", line)
        other.commit()
    app.change("b.txt", 9)
    app.commit()
    assert poll() is None
    for command in commands:
        app.git(*command.split())
    assert poll().splitlines() == [
        f"Branch fix-login was merged into {how}",
        "To get it, merge or rebase onto main, then read again: a.txt, b.txt.",
    ]
    assert "is already merged" in cy.answer(branch="refs/heads/fix-login")


def test_a_branch_that_is_reset_or_deleted_was_not_merged(app, other, ann):
    other.change("a.txt", 5)
    commit = other.commit()
    poll = ann.waits(branch="fix-login")
    other.git("reset", "-q", "--hard", "main")
    assert poll() is None
    other.git("reset", "-q", "--hard", commit)
    app.git("worktree", "remove", other.root)
    assert poll() is None
    app.git("branch", "-D", "fix-login")
    assert poll().startswith(f"Branch fix-login was deleted at {commit[:7]}, and no merge")


def test_a_branch_may_be_merged_and_deleted_between_two_looks(app, other, ann):
    other.change("a.txt", 5)
    other.commit()
    poll = ann.waits(branch="fix-login")
    app.git("merge", "-q", "fix-login")
    app.git("worktree", "remove", other.root)
    app.git("branch", "-d", "fix-login")
    assert poll().splitlines() == [
        "Branch fix-login was merged into main, and deleted.",
        "Changed, so read again: a.txt.",
    ]


def test_a_branch_that_mine_is_stacked_on_is_not_merged_until_i_take_more(app, other, worker):
    other.change("a.txt", 5)
    other.commit()
    stacked = app.worktree("stacked", "fix-login")
    poll = worker(stacked, "cy").waits(branch="fix-login")
    other.change("b.txt", 5)
    other.commit()
    assert poll() is None
    stacked.git("merge", "-q", "fix-login")
    assert poll().startswith("Branch fix-login was merged into stacked.")


def test_the_last_to_join_a_ring_is_told_and_the_others_go_on_waiting(app, ann, bob, worker):
    cy = worker(app, "cy")
    ann.claim("a.txt")
    bob.claim("b.txt")
    first = ann.waits(paths=["b.txt"])
    assert bob.answer(paths=["a.txt"]).startswith(
        "Deadlock: you wait for each other (you wait for ann, who waits for you to release b.txt)."
    )
    second = bob.waits(peer="cy")
    assert "you wait for ann, who waits for bob to release b.txt, who waits for you)" in cy.answer(
        peer="ann"
    )
    assert (first(), second()) == (None, None)
    peers.end_turn(cy.space, cy.peer.id)
    assert second().startswith("cy ended its turn.")


def test_a_ring_that_a_later_claim_closes_is_reported(app, ann, bob, worker):
    worker(app, "cy").claim("a.txt")
    first, second = ann.waits(paths=["a.txt"]), bob.waits(peer="ann")
    bob.claim("a.txt")
    assert first() is None
    assert second().startswith("Deadlock")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "give one of `paths`, `peer` and `branch`"),
        ({"paths": [" "], "peer": ""}, "give one of"),
        ({"paths": ["a.txt"], "peer": "bob"}, "one after another"),
        ({"peer": "ANN"}, "ANN is you"),
        ({"peer": "bop"}, "no peer is named bop; here now: bob"),
        ({"branch": "--all"}, "there is no branch named --all"),
        ({"branch": "main"}, "main is the default branch"),
        ({"paths": ["../x"]}, "outside the repository"),
        ({"paths": ["https://example.com/a"]}, "is a URI"),
        ({"peer": "bob", "seconds": 51}, "less than or equal to 50"),
        ({"peer": "bob", "seconds": -1}, "greater than or equal to 0"),
        ({"peer": "bob", "seconds": "soon"}, "valid number"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(ann, bob, arguments, cause):
    with pytest.raises(ElbowroomError, match=cause):
        ann.answer(**arguments)


def test_others_are_not_shown_the_name_of_an_ignored_file(app, ann, bob):
    app.write(".gitignore", "private/\n")
    bob.claim("private/plan.md")
    ann.waits(paths=["private/plan.md"])
    assert ann.shown().as_json()["waiting"][0]["names"] == ["an ignored path"]


def test_a_claims_reason_ends_with_it_and_never_replaces_the_prompt(ann):
    ann.claim("a.txt", reason="renumbering")
    assert ann.shown().peer.doing == "renumbering"
    ann.call("release_files")
    assert ann.shown().peer.doing == ""
    ann.claim("a.txt", reason="renumbering")
    agents.hear_prompt(ann.space, ann.peer, "Fix the login for everyone")
    ann.claim("a.txt", reason="renumbering")
    assert (
        ann.shown()
        .line(ann.root)
        .endswith('claims a.txt for "renumbering"; says "Fix the login for everyone"')
    )
    ann.call("release_files")
    assert ann.shown().line(ann.root).endswith('): says "Fix the login for everyone"')
