"""`plan --test`."""

import json
import signal
import subprocess

import pytest

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.system import processes
from support.branches import blocked, branch, plan
from support.repos import ELBOWROOM
from support.waiting import wait_for


def adding(repo, names):
    for name in names:
        branch(repo, name, {name: "x\n"})
    return names


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("true", {}),
        ("! test -f c", {"c": ["main"]}),
        ("! test -f b -a -f d", {"d": ["b"]}),
        ("! test -f a -a -f b -a -f d", {"d": ["a", "b"]}),
        ("! (test -f a && test -f b -o -f c)", {"a": ["b", "c"]}),
        ("! test -f a -o -f d", {"a": ["main"], "d": ["main"]}),
        ("test -f d", {}),  # a branch mends the target
        ("! test -f c && test -f b -o ! -f a", {"c": ["main"]}),  # `a` needs `b`
    ],
)
def test_the_fewest_branches_are_left_out(app, test, expected):
    made = plan(app, *adding(app, "abcd"), test=test)
    assert blocked(made) == {name: ("tests", rivals) for name, rivals in expected.items()}
    assert {*made.order} == {*"abcd"} - {*expected}


def test_no_branch_is_blamed_when_the_target_fails_too(app):
    with pytest.raises(ElbowroomError, match=r"(?s)fails on main itself.*no-such-program"):
        plan(app, *adding(app, "ab"), test="no-such-program")


def test_past_the_limit_an_untested_branch_is_not_ready(app, monkeypatch):
    monkeypatch.setattr(limits, "PLAN_TEST_RUNS", 3)
    made = plan(app, *adding(app, "abcd"), test="! test -f c")
    assert (made.order, list(made.unchecked)) == (["a", "b"], ["c", "d"])
    assert made.notes


def test_the_checkout_is_a_real_one_and_output_stays_out_of_the_json(app, monkeypatch):
    adding(app, "ab")
    app.git("tag", "v1")
    refs = app.git("for-each-ref")
    test = (
        'test -z "$(git status --porcelain)" && git describe --tags && git diff --stat main && '
        "git commit --allow-empty -m x && git tag v2 && mkdir -m 0 locked && ! test -f b"
    )
    monkeypatch.setenv("GIT_DIR", str(app / ".git"))  # as in one of git's hooks
    done = app.run("plan", "--json", "--test", test)
    assert (done.returncode, json.loads(done.stdout)["order"]) == (1, ["a"])
    assert "Test 1: main with a, b" in done.stderr
    assert app.git("for-each-ref") == refs


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, None])
def test_no_process_outlives_the_plan(app, tmp_path, number):
    adding(app, "a")
    pids = tmp_path / "pids"
    daemon = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
    test = (
        f"test -f a || exit 0; sleep 600 & echo $! >> {pids}; "
        f"{ELBOWROOM[0]} -c '{daemon}' >> {pids} & "
        f"until test -f {tmp_path}/go; do sleep 0.05; done; false"
    )
    with subprocess.Popen(
        [*ELBOWROOM, "plan", "--test", test],
        cwd=app.root,
        preexec_fn=lambda: number and signal.signal(number, signal.SIG_DFL),
    ) as running:
        wait_for(lambda: pids.exists() and len(pids.read_text().split()) == 2)
        if number:
            running.send_signal(number)
        else:
            (tmp_path / "go").touch()
    assert running.returncode == (128 + number if number else 1)
    assert not any(processes.start_of(int(pid)) for pid in pids.read_text().split())
