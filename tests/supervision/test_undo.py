"""`elbowroom undo` keeps what others did, and otherwise refuses."""

import errno
import json
import os
import random
import signal
import subprocess
import sys

import pytest

from elbowroom import limits, system
from elbowroom.authorship.typists import Step
from elbowroom.checkpoints import contents, effects, last_seen
from elbowroom.editor import saves
from elbowroom.edits import rebasing
from elbowroom.errors import ElbowroomError
from elbowroom.peers import claims, peers
from elbowroom.supervision import turns, undo
from support.in_process import InProcess, lost, room_of, script_for
from support.repos import Repo, numbered
from support.undoing import files, run, run_by, turn_ids


def turn(agent, *commands):
    agent.prompt("do the next thing")
    for command in commands:
        assert not agent.insist(command).refusal
    agent.send("stop")


def put(line, text, path="a.txt"):
    return f"sed -i 's/^{line}$/{text}/' {path}"


def authors(repo, path="a.txt"):
    with room_of(repo) as room:
        seen = last_seen.dirty(room.space.history, room.here.root)[path]
        return {each.author and each.author.name for each in seen.credits}


def refusal(repo, *words):
    before, done = files(repo), run(repo, "undo", *words)
    assert (done.status, files(repo)) == (1, before)
    return done.said


def test_others_work_stays_and_only_the_agent_is_told(app, ann, bob):
    turn(ann, put("line 5", "ann"), "echo new > c.txt")
    bob.edit("a.txt", "line 6", "bob")
    app.change("a.txt", 4, to="person")
    preview = run(app, "undo", "claude-1", "--dry-run")
    assert (preview.lines, app.read("c.txt")) == (["-ann", "+line 5", "-new"], "new\n")

    assert run(app, "undo", "claude-1").status == 0
    assert app.read("a.txt") == numbered(_4="person 4", _6="bob")
    assert (authors(app), lost(app), bob.news()) == ({None, "claude-2"}, [], "")
    told = ann.prompt("and now?").told
    assert "The user undid your turn" in told
    assert "a.txt, c.txt" in told
    assert "lost" not in told
    assert "undid" not in ann.news()
    assert run(app, "diff", "claude-1").lines == []

    ann.send("stop")
    assert run(app, "undo", "claude-1", "--redo").status == 0
    assert (authors(app), authors(app, "c.txt")) == ({None, "claude-1", "claude-2"}, {"claude-1"})


def test_lines_that_it_replaced_come_back_with_their_author(app, ann, bob):
    turn(bob, put("line 5", "one of his"))
    turn(ann, put("one of his", "hers"))
    assert run(app, "undo", "claude-1").status == 0
    assert (app.read("a.txt"), authors(app)) == (numbered(_5="one of his"), {"claude-2"})
    assert json.loads(run(app, "why", "a.txt:5", "--json").said)["lines"][0]["author"] == "claude-2"
    assert run(app, "undo", "claude-1", "--redo").status == 0
    assert json.loads(run(app, "why", "a.txt:5", "--json").said)["lines"][0]["author"] == "claude-1"


def test_a_name_goes_back_turn_by_turn_and_forth_again(app, ann):
    app.write(".gitignore", "*.out\n")
    turn(ann, put("line 5", "first"))
    turn(ann, put("first", "second"))
    turn(ann, "python3 -c \"open('test' + '.out', 'w').write('ok')\"")
    _, second, first, _ = turn_ids(app, "claude-1")
    assert f"of claude-1 (turn {second}) is tangled with it at line 5" in refusal(app, first)
    for text in ("first", "line 5"):
        assert run(app, "undo", "claude-1").status == 0
        assert app.read("a.txt") == numbered(_5=text)
    assert "no turn left" in refusal(app, "claude-1")
    assert f"undone already. To put it back: elbowroom undo {first} --redo" in refusal(app, first)
    for text in ("first", "second"):
        assert run(app, "undo", "claude-1", "--redo").status == 0
        assert app.read("a.txt") == numbered(_5=text)
    assert "is not undone" in refusal(app, first, "--redo")


@pytest.mark.parametrize(
    ("later", "said"),
    [
        (put("ann", "bob"), "a.txt: later work of claude-2 (turn"),
        ("echo more >> c.txt", "c.txt: later work of claude-2"),
        ("rm a.txt", "deleted or moved now"),
        ("mv c.txt d.txt", "later work has moved it to d.txt"),
        ("mkdir b.txt && echo x > b.txt/x", "b.txt: something else is in its place"),
    ],
)
def test_tangled_work_changes_nothing(app, ann, bob, later, said):
    turn(ann, put("line 5", "ann"), "echo new > c.txt", "rm b.txt")
    turn(bob, later)
    assert said in refusal(app, "claude-1")
    assert said in refusal(app, "claude-1", "--dry-run")


def test_it_refuses_at_work_over_unsaved_text_and_without_copies(app, ann):
    ann.edit("a.txt", "line 5", "ann")
    assert "claude-1 is at work" in refusal(app, "claude-1")
    ann.send("stop")
    with room_of(app) as room:
        window = peers.join(room.space, peers.WINDOW, "vscode", room.here.root, None)
        claims.write(room.space, window, room.here.root, "a.txt")
        claims.share_unsaved(room.space, window, "a.txt", b"typed", None)
        assert f"a.txt has unsaved text in {window.name}" in refusal(app, "claude-1")
        claims.close(room.space, window, "a.txt")
        contents.remove(room.space.history, list(contents.sizes(room.space.history)))
    app.change("a.txt", 50)
    assert "a.txt: its copies have expired" in refusal(app, "claude-1")


def test_an_agent_undoes_only_its_own_earlier_turns(app, ann, bob):
    turn(bob, put("line 9", "bob"))
    turn(ann, put("line 5", "ann"), "chmod +x b.txt")
    ann.prompt("take it all back")
    done = run_by(ann, "undo", "claude-2")
    assert (done.status, "ask your user" in done.said) == (1, True)
    assert run_by(ann, "undo", "claude-1").status == 0
    assert (app.read("a.txt"), lost(app), ann.news()) == (numbered(_9="bob"), [], "")
    assert run(app, "diff", "claude-1").data == b""
    ann.edit("a.txt", "line 20", "now")
    assert "still running" in run_by(ann, "undo", "claude-1").said


def test_a_subagents_turn_goes_alone_or_with_its_parents(app, ann):
    helper = ann.child()
    ann.edit("a.txt", "line 5", "ann")
    helper.edit("a.txt", "line 9", "helper")
    helper.send("SubagentStop")
    ann.send("stop")
    with room_of(app) as room:
        name = peers.all_agents(room.space)[-1].name
    for words, changed in (
        ([name], {"_5": "ann"}),
        (["claude-1"], {}),
        (["claude-1", "--redo"], {"_5": "ann"}),
        ([name, "--redo"], {"_5": "ann", "_9": "helper"}),
        (["claude-1"], {}),
    ):
        assert run(app, "undo", *words).status == 0
        assert app.read("a.txt") == numbered(**changed)
    assert "was undone with turn" in refusal(app, turn_ids(app, name)[0])


def test_an_interrupted_command_counts_but_not_what_the_person_did_since(app, ann):
    ann.begin(f"{put('line 5', 'ann')} && sh -c make")
    app.change("b.txt", 9, to="person")
    with room_of(app) as room:
        peers.end_turn(room.space, peers.all_agents(room.space)[0].id)
    done = run(app, "undo", "claude-1")
    assert (app.read("a.txt"), app.read("b.txt")) == (numbered(), numbered(_1="b", _9="person 9"))
    assert "One change to b.txt stays" in done.said


def test_a_name_does_not_pass_over_a_turn_whose_changes_are_in_doubt(app, ann, bob):
    turn(ann, put("line 5", "ann"))
    bob.begin(script_for(app, "true"))
    turn(ann, script_for(app, "echo x >> b.txt"))
    bob.send("stop")
    assert "b.txt stays: it may be somebody else's" in refusal(app, "claude-1")


@pytest.mark.parametrize("fails_at", range(3))
def test_a_failure_midway_puts_every_file_back(app, ann, monkeypatch, fails_at):
    turn(ann, put("line 5", "ann"), "rm b.txt", "mkdir d && echo new > d/c.txt")
    before, real, moves = files(app), system.replace, iter(range(100))

    def replace(source, target):
        if (source.endswith(".new") or target.endswith(".old")) and next(moves) == fails_at:
            raise OSError(errno.EIO, "Input/output error")
        real(source, target)

    monkeypatch.setattr(system, "replace", replace)
    done = run(app, "undo", "claude-1")
    assert (done.status, "nothing was changed" in done.errors, files(app)) == (2, True, before)
    assert run(app, "undo", "claude-1").status == 0
    assert not app.git("status", "--porcelain")


KILLED = """
import os, signal, sys
from elbowroom import cli, system
real, left = system.replace, int(sys.argv.pop())
def replace(source, target):
    global left
    real(source, target)
    left -= source.endswith(".new") or target.endswith(".old")
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)
system.replace = replace
cli.main()
"""


@pytest.mark.parametrize("moves", [1, 3])
def test_the_next_undo_takes_back_one_that_was_killed(app, ann, moves):
    turn(ann, put("line 5", "ann"), "rm b.txt", "mkdir d && echo new > d/c.txt")
    before, command = files(app), [sys.executable, "-c", KILLED, "undo", "claude-1", str(moves)]
    assert subprocess.run(command, cwd=app.root).returncode == -signal.SIGKILL
    assert files(app) != before
    assert run(app, "undo", "claude-1").status == 0
    assert not app.git("status", "--porcelain")
    assert (run(app, "undo", "claude-1", "--redo").status, files(app)) == (0, before)


def test_a_cache_that_later_tests_have_rewritten_is_not_in_the_way(app, ann):
    tests = script_for(app, "mkdir -p __pycache__; printf '\\0%s' $$ > __pycache__/a.pyc")
    turn(ann, put("line 5", "ann"), tests)
    turn(ann, tests)
    assert "__pycache__/a.pyc stays" in run(app, "undo", "claude-1").said
    assert app.read("a.txt") == numbered()


def test_a_save_that_is_reported_after_its_checkpoint_is_the_savers(app, ann):
    ann.begin(script_for(app, "echo new > c.txt"))
    app.change("a.txt", 9)
    with room_of(app) as room:
        effects.of_worktree(room, room.here)
        window = peers.join(room.space, peers.WINDOW, "vscode", room.here.root, None)
        typed = [Step(app.read("a.txt").encode())]
        saves.record(room, window, saves.Save("a.txt", *[numbered().encode()] * 2, typed))
    ann.send("stop")
    assert run(app, "diff", "claude-1").lines == ["+new"]


def test_a_plan_is_not_carried_out_over_a_newer_save(app, ann):
    turn(ann, put("line 5", "ann"))
    with room_of(app) as room:
        plan = undo.plan(room, turns.find(room, "claude-1"))
        app.change("a.txt", 50)
        with pytest.raises(ElbowroomError, match="has just been written"):
            undo.carry_out(room, plan)
    assert app.read("a.txt") == numbered(_5="ann", _50="changed 50")


def test_line_ends_that_git_converts_and_permissions_stay(app):
    app.git("config", "core.autocrlf", "true")
    (app / "a.txt").unlink(), (app / "b.txt").unlink()
    app.git("checkout", ".")
    (app / "a.txt").chmod(0o600)
    before = files(app)
    turn(InProcess(app), "sed -i 's/^line 5\\r/ann\\r/' a.txt", "chmod u+x a.txt", "rm b.txt")
    assert run(app, "diff", "claude-1").lines[:3] == ["-line 5", "+ann", "-b"]
    assert run(app, "undo", "claude-1").status == 0
    assert (files(app), (app / "a.txt").stat().st_mode & 0o777) == (before, 0o600)


def test_gits_copy_of_a_filtered_file_is_never_written(app):
    app.git("config", "filter.loud.clean", "tr a-z A-Z")
    app.git("config", "filter.loud.smudge", "tr A-Z a-z")
    app.write(".gitattributes", "c.txt filter=loud\n")
    app.write("c.txt", "quiet\n")
    os.utime(app / "c.txt", (1e9, 1e9))  # or git would distrust its index, and we would copy it
    app.commit()
    turn(InProcess(app), "rm c.txt")
    assert "through a filter" in refusal(app, "claude-1")


@pytest.mark.parametrize("command", ["rm big", "echo x > big", "cp big twin", "echo x >> big"])
def test_large_files(app, command):
    (app / "big").write_bytes(b"a" * (limits.FILE_BYTES + 1))
    app.commit()
    before = files(app)
    turn(InProcess(app), command)
    after = files(app)
    assert "is over 5 MB" in run(app, "diff", "claude-1").said
    for words, wanted in (([], before), (["--redo"], after), ([], before)):
        done = run(app, "undo", "claude-1", *words)
        assert (done.status, files(app) == wanted) == (0, True), done


def test_blocks_with_equal_ends_come_apart_but_a_line_added_to_one_does_not():
    first, mine, theirs = (b"\nfn %s() {\n    go()\n}\n" % name for name in (b"a", b"b", b"c"))
    for now in (first + mine + theirs, first + theirs + mine):
        assert rebasing.carry(first + mine, first, now).text == first + theirs
    body = b"x = 1\ndef mine():\n    go()\n"
    assert rebasing.carry(body, b"x = 1\n", body + b"    theirs()\n") == (None, [(4, 4)])


@pytest.mark.parametrize("seed", range(8))
def test_interleaved_turns_with_known_results(tmp_path, seed):
    """Each act takes a committed line of its own, so that any choice of turns has one result."""
    chance, names = random.Random(seed), ("a.txt", "b.txt")
    end = chance.choice(["\n", "\r\n"])
    acts = {}  # by file and line: the turn, and the lines in its place

    def text(path, standing):
        slots = (acts.get((path, n), (None, None)) for n in range(14))
        lines = (new if by in standing else [f"line {n}"] for n, (by, new) in enumerate(slots))
        return "".join(f"{line}{end}" for each in lines for line in each).encode()

    def state(standing):
        return {path: (text(path, standing), False) for path in names}

    repo = Repo.create(tmp_path / "app", {path: text(path, ()).decode() for path in names})
    agents = [InProcess(repo).at_work() for _ in range(3)]
    current, every = {}, {"person"}
    free = [(path, n) for path in names for n in range(14)]
    for step, (path, n) in enumerate(chance.sample(free, 14)):
        number = chance.randrange(4)
        agent = agents[number] if number < 3 else None
        if agent and (number not in current or chance.random() < 0.3):
            agent.prompt(f"task {step}")
            current[number] = turn_ids(repo, f"claude-{number + 1}")[0]
        by = current[number] if agent else "person"
        kept = [f"line {n}"] * chance.randrange(2)
        acts[path, n] = by, [*kept, *(f"new {step}.{k}" for k in range(chance.randrange(1, 3)))]
        every.add(by)
        (tmp_path / "next").write_bytes(text(path, every))
        if agent is None:
            (repo / path).write_bytes(text(path, every))
        else:
            commit = " && git commit -qam Work" * (chance.random() < 0.3)
            write = chance.choice(
                [
                    f"cat ../next > {path}",
                    f"python3 -c \"import shutil; shutil.copy('../next', '{path}')\"",
                ]
            )
            assert not agent.insist(write + commit).refusal
    for agent in agents:
        agent.send("stop")
    undone, alarms = chance.sample(sorted(every - {"person"}), len(every) - 1), len(lost(repo))
    for each in undone:
        own = [(n, new) for (_, n), (by, new) in acts.items() if by == each]
        added = [f"+{line}" for n, new in own for line in new if line != f"line {n}"]
        removed = [f"-line {n}" for n, new in own if f"line {n}" not in new]
        assert sorted(run(repo, "diff", each).lines) == sorted(added + removed)
        done = run(repo, "undo", each)
        every.remove(each)
        assert (done.status, files(repo)) == (0, state(every)), done
    for each in reversed(undone):
        every.add(each)
        assert (run(repo, "undo", each, "--redo").status, files(repo)) == (0, state(every))
    assert len(lost(repo)) == alarms
