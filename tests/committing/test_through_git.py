"""The index, the user's hooks, other commits and signals around `elbowroom commit`."""

import os
import signal
import subprocess

import pytest

from support.committing import blob, by_agent, by_person, install_hook
from support.repos import ELBOWROOM


def state(repo):
    leftovers = [*repo.root.glob(".git/*.lock"), *repo.root.glob(".git/elbowroom-index-*")]
    return repo.git("rev-parse", "HEAD"), repo.git("ls-files", "-s"), repo.git("diff"), leftovers


def start(repo, name, **options):
    command = [*ELBOWROOM, "commit", "-m", name, "--as", name]
    return subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE, **options)


def test_what_others_have_staged_stays_staged(repo, claude, gemini, shared):
    gemini.insist("echo more >> b.txt && git add a.txt b.txt")
    gemini.edit("a.txt", "5", "later")
    claude.edit("a.txt", "claude", "better")
    assert by_agent(claude).status == 0
    assert blob(repo, "HEAD:a.txt") == "1\nbetter\n3\n4\n5\n"
    assert blob(repo, ":a.txt") == "1\nbetter\ngemini\n4\n5\n"
    assert repo.git("status", "--short").split("\n") == ["MM a.txt", "M  b.txt"]


@pytest.mark.parametrize(
    ("name", "script", "words"),
    [
        ("pre-commit", "exit 1", "one of its hooks refused"),
        ("commit-msg", "exit 1", "one of its hooks refused"),
        ("pre-commit", "git add -u", "a git hook staged a.txt"),
    ],
)
def test_a_hook_that_fails_or_sweeps_changes_nothing(repo, claude, shared, name, script, words):
    install_hook(repo, script, name)
    before, refused = state(repo), by_agent(claude)
    assert (refused.status, state(repo)) == (4, before)
    assert words in refused.said


def test_a_hook_may_format_own_files_and_put_others_lines_aside(repo, claude, gemini, shared):
    aside = "git diff > .git/aside; git checkout -- ."
    install_hook(repo, f"{aside}; echo tidy >> b.txt; git add b.txt; git apply .git/aside")
    claude.edit("b.txt", "b", "own")
    assert "hook staged its own changes to b.txt" in by_agent(claude).said
    assert blob(repo, "HEAD:b.txt") == "own\ntidy\n"
    assert repo.git("status", "--short") == "M a.txt"
    assert "a.txt: line 3" in by_agent(gemini, "--dry-run").said


def test_a_hook_that_destroys_others_lines_is_found_out(repo, shared):
    install_hook(repo, "git checkout -- .; exit 1")
    assert "Others' lines left a.txt" in by_person(repo, "--as", "claude-1").said
    assert "gemini" in repo.run("rescue", "a.txt").stdout


def test_a_commit_that_comes_between_is_not_reverted(repo, claude, shared):
    between = "git update-ref HEAD $(git commit-tree -p HEAD -m Between HEAD^{tree})"
    install_hook(repo, f"rm $0; {between}")
    assert by_agent(claude).status == 0
    assert repo.git("log", "--format=%s").split() == ["Work", "Between", "Start"]


def test_two_commits_at_the_same_moment_both_hold(repo, shared):
    for process in [start(repo, "claude-1"), start(repo, "gemini-1")]:
        process.communicate()
        assert process.returncode == 0
    assert (repo.git("rev-list", "--count", "HEAD"), repo.git("status", "--short")) == ("3", "")


@pytest.mark.parametrize(("hook", "status"), [("pre-commit", 130), ("post-commit", 0)])
def test_an_interruption_leaves_head_and_the_index_in_step(repo, shared, hook, status):
    install_hook(repo, "echo waiting; exec sleep 600", hook)
    with start(repo, "claude-1", stderr=subprocess.PIPE, start_new_session=True) as process:
        assert process.stderr.readline() == b"waiting\n"
        os.killpg(process.pid, signal.SIGTERM)
        process.communicate()
    assert process.returncode == status
    assert ("claude" in blob(repo, "HEAD:a.txt")) == (status == 0)
    assert (repo.git("diff", "--cached"), state(repo)[-1]) == ("", [])


def test_the_users_signing_program_and_identity_apply(repo, claude, shared, monkeypatch):
    signature = "-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----\\n"
    script = f"cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED ' >&2; printf -- '{signature}'"
    install_hook(repo, script, "signer")
    repo.git("config", "gpg.program", repo / ".git/hooks/signer")
    repo.git("config", "commit.gpgSign", "true")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "From the shell")
    assert by_agent(claude).status == 0
    made = repo.git("cat-file", "commit", "HEAD")
    assert "gpgsig" in made
    assert "author From the shell" in made
