"""A commit that is killed is made whole or not at all, and leaves git usable."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from support import services
from support.committing import blob, by_person, install_hook
from support.repos import ELBOWROOM
from support.waiting import wait_for

MOMENTS = [("pre-commit", False), ("commit-msg", False), ("post-commit", True)]
COMMAND = [*ELBOWROOM, "commit", "-m", "Work", "--as", "claude-1"]


def leftovers(repo):
    return [*repo.root.glob(".git/index.lock"), *repo.root.glob(".git/elbowroom-index-*")]


def held_in(repo, hook):
    install_hook(repo, "rm $0; echo waiting; exec sleep 600", hook)
    process = subprocess.Popen(COMMAND, cwd=repo.root, stderr=subprocess.PIPE, process_group=0)
    with process.stderr:
        assert process.stderr.readline() == b"waiting\n"
    return process


def kill_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize(("hook", "is_made"), MOMENTS)
def test_the_index_follows_head_and_is_released(repo, gemini, shared, hook, is_made, alone):
    gemini.run("echo more >> b.txt && git add b.txt")
    process = held_in(repo, hook)
    process.kill() if alone else kill_group(process)
    wait_for(lambda: not (repo / ".git/index.lock").exists())
    kill_group(process)
    wait_for(lambda: not leftovers(repo))
    assert ("claude" in blob(repo, "HEAD:a.txt")) == is_made
    assert repo.git("diff", "--cached", "--name-only") == "b.txt"


@pytest.mark.parametrize("by", ["doctor", "commit"])
@pytest.mark.parametrize(("hook", "is_made"), MOMENTS)
def test_with_no_survivor_nothing_undoes_the_commit(repo, shared, hook, is_made, by):
    process = held_in(repo, hook)

    def is_in_group(each):
        with suppress(ProcessLookupError):
            return os.getpgid(each.pid) == process.pid and not services.has_ended(each)

    for each in psutil.process_iter(["cmdline"]):
        if str(repo.root / ".git") in (each.info["cmdline"] or ()):
            services.kill(each.pid)
    kill_group(process)
    wait_for(lambda: not any(map(is_in_group, psutil.process_iter())))
    assert leftovers(repo)
    assert "claude" in blob(repo, ":a.txt") or not is_made
    repo.run("doctor") if by == "doctor" else by_person(repo, "--as", "nobody")
    assert (leftovers(repo), repo.git("diff", "--cached")) == ([], "")
    assert ("claude" in blob(repo, "HEAD:a.txt")) == is_made


def test_a_hook_that_outlives_the_commit_still_has_its_index(repo, shared):
    waits = "while [ -e .git/index.lock ]; do sleep 0.02; done"
    is_noted = "until [ -s .git/elbowroom-index-*/git ]; do sleep 0.02; done"
    lists = "git ls-files > .git/x; mv .git/x .git/y"
    install_hook(repo, f"{is_noted}; kill -9 $(cat .git/pid); {waits}; {lists}")
    subprocess.run(["sh", "-c", 'echo $$ > .git/pid; exec "$@"', "sh", *COMMAND], cwd=repo.root)
    wait_for(lambda: (repo / ".git/y").exists() and not leftovers(repo))
    assert repo.read(".git/y").split() == ["a.txt", "b.txt"]
    assert repo.git("log", "--format=%s") == "Start"


def test_a_split_index_is_put_back_too(repo, shared):
    repo.git("config", "core.splitIndex", "true")
    repo.git("update-index", "--split-index")
    install_hook(repo, "rm $0; exit 1", "commit-msg")
    for status in (4, 0):
        assert by_person(repo, "--as", "claude-1").status == status
        assert repo.git("status", "--short") == "M a.txt"
        assert repo.git("diff", "--cached") == ""


def test_a_refused_message_leaves_nothing_staged(repo, shared):
    install_hook(repo, "exit 1", "commit-msg")
    assert by_person(repo, "--as", "claude-1").status == 4
    assert (leftovers(repo), repo.git("diff", "--cached")) == ([], "")


def test_a_living_commit_keeps_its_lock(repo, shared):
    process = held_in(repo, "pre-commit")
    repo.run("doctor")
    assert (repo / ".git/index.lock").exists()
    kill_group(process)


@pytest.mark.slow
@pytest.mark.parametrize("milliseconds", range(0, 200, 10))
def test_a_kill_at_any_moment(repo, shared, milliseconds):
    process = subprocess.Popen(COMMAND, cwd=repo.root, process_group=0)
    wait_for(lambda: leftovers(repo) or process.poll() is not None)
    time.sleep(milliseconds / 1000)  # chooses the moment; any outcome must be sound
    kill_group(process)
    wait_for(lambda: not (repo / ".git/index.lock").exists())
    assert repo.git("diff", "--cached") == ""
