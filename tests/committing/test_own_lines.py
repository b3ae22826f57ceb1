"""Which lines `elbowroom commit` takes, and for whom."""

import os

import pytest

from elbowroom import limits
from elbowroom.checkpoints import reported
from elbowroom.edits.edit import Written
from elbowroom.peers import peers
from support.committing import blob, by_agent, by_person
from support.in_process import InProcess, lost, room_of
from support.repos import Repo


def test_adjacent_lines_are_committed_one_author_at_a_time(repo, claude, gemini, shared):
    planned = by_agent(claude, "--dry-run")
    assert planned.said == (
        "Would commit on main, with the lines of claude-1:\n"
        "  a.txt: line 2\n"
        "Left uncommitted: work of gemini-1, in a.txt.\n"
    )
    assert repo.git("log", "--format=%s") == "Start"
    assert by_agent(claude, "-m", "# Why").status == 0
    assert blob(repo, "HEAD:a.txt") == blob(repo, ":a.txt") == "1\nclaude\n3\n4\n5\n"
    assert repo.git("log", "-1", "--format=%B") == "Work\n\n# Why"
    assert "a commit of claude-1" in gemini.ask("git commit --amend --only -m x")
    assert "elbowroom commit -m TEXT" in claude.ask("git commit -am x")
    assert by_agent(claude).status == 1
    assert by_agent(gemini).status == 0
    assert (repo.git("status", "--short"), lost(repo)) == ("", [])


def test_deletions_blank_lines_and_equal_lines_go_with_their_author(repo, claude, gemini):
    gemini.edit("a.txt", "4\n5", "5\n\n@test\ngemini\n}")
    claude.edit("a.txt", "1\n2", "2")
    claude.edit("a.txt", "5", "5\n\n@test\nclaude\n}")
    assert "a.txt: lines 4-7; a deletion before line 1" in by_agent(claude).said
    assert blob(repo, "HEAD:a.txt") == "2\n3\n4\n5\n\n@test\nclaude\n}\n"


def test_a_line_that_two_have_changed_stops_the_whole_commit(repo, claude, gemini):
    claude.edit("a.txt", "2", "claude")
    gemini.insist("sed -i s/claude/both/ a.txt b.txt && echo more >> b.txt")
    refused = by_agent(gemini)
    assert refused.status == by_agent(claude).status == 3
    assert "a.txt: line 2: mixed with work of claude-1" in refused.said
    assert repo.git("log", "--format=%s") == "Start"
    assert by_agent(gemini, "b.txt").status == 0
    assert by_person(repo, "--as", "Claude-1", "--as", "gemini-1").status == 0
    assert repo.git("status", "--short") == ""


def test_moving_anothers_line_or_file_does_not_make_it_ones_own(repo, claude, gemini):
    gemini.edit("a.txt", "1", "1\ngemini")
    gemini.edit("b.txt", "b", "changed")
    claude.insist("sed -i -e /gemini/d -e '$a gemini' a.txt")
    claude.insist("mv b.txt c.txt")
    refused = by_agent(claude, ".").said
    assert "a.txt: line 6: mixed with work of gemini-1" in refused
    assert "b.txt: its deletion is mixed with work of gemini-1" in refused


def test_a_person_commits_what_their_editor_saved(repo, shared):
    before = repo.read("a.txt").encode()
    with room_of(repo) as room:
        window = peers.join(room.space, peers.WINDOW, "vscode", room.here.root, os.getpid())
        repo.write("a.txt", before + b"typed\n")
        save = reported.edit_by(reported.author_of(window), room.here)
        written = Written(room.here, "a.txt", before, before + b"typed\n")
        reported.record(room, save, written, was_on_disk=True)
    assert "a.txt: line 6\n" in by_person(repo, "--as", window.name, "--dry-run").said
    assert by_person(repo, "--as", "user").status == 0
    assert blob(repo, "HEAD:a.txt") == "1\n2\n3\n4\n5\ntyped\n"


def test_authors_outlast_the_limit_on_revisions(repo, claude, gemini, monkeypatch):
    monkeypatch.setattr(limits, "FILE_REVISIONS", 2)
    for agent, line in ((claude, "1"), (claude, "2"), (gemini, "4"), (claude, "5")):
        agent.edit("a.txt", line, f"new {line}")
    assert by_agent(claude).status == 0
    assert blob(repo, "HEAD:a.txt") == "new 1\nnew 2\n3\n4\nnew 5\n"


def test_files_of_every_kind_and_edits_of_the_same_call(repo, claude, gemini):
    gemini.write("theirs.txt", "theirs\n")
    claude.write(".env", "KEY=1\n")
    claude.write("-odd näme.txt", "")
    claude.run("printf 'a\\0' > data.bin; echo hi > run.sh; chmod +x run.sh; ln -s a.txt link")
    done = by_agent(claude, after="git mv b.txt c.txt && rm a.txt")
    assert "changes to .env." in done.said
    assert repo.git("status", "--short").split("\n") == ["?? .env", "?? theirs.txt"]
    assert by_agent(claude, ".env").status == 0
    modes = repo.git("ls-tree", "HEAD", "link", "run.sh").split("\n")
    assert [row[:6] for row in modes] == ["120000", "100755"]
    assert by_agent(claude, "c.txt", after="chmod +x c.txt").status == 0
    assert repo.git("status", "--short") == "?? theirs.txt"


def test_a_file_without_lines_or_a_new_one_is_not_split(repo, claude, gemini):
    claude.run("printf 'a\\0' > data.bin; echo claude > new.txt")
    gemini.insist("printf b >> data.bin; echo gemini >> new.txt")
    refused = by_agent(gemini).said
    assert "data.bin: it has no lines to compare, and holds work of claude-1" in refused
    assert "new.txt: the new file itself is work of claude-1" in refused
    assert by_agent(claude, "new.txt").status == by_agent(gemini, "new.txt").status == 0
    assert blob(repo, "HEAD~:new.txt") == "claude\n"


@pytest.mark.parametrize(
    ("setting", "stored"),
    [
        ("core.autocrlf false", "x\r\nb\r\nc"),
        ("core.autocrlf true", "x\nb\nc"),
        ("filter.f.clean rev", "\rx\n\rb\nc"),
    ],
)
def test_line_ends_and_filters_are_as_git_add_makes_them(repo, claude, gemini, setting, stored):
    repo.git("config", *setting.split())
    repo.write(".gitattributes", "w.txt filter=f\n")
    repo.write("w.txt", "a\r\nb\r\nc")
    repo.commit()
    claude.run("sed -i s/a/x/ w.txt")
    gemini.run("sed -i s/b/y/ w.txt")
    assert by_agent(claude).status == 0
    assert blob(repo, "HEAD:w.txt") == stored
    assert by_agent(gemini).status == 0
    assert repo.git("status", "--short") == ""


def test_a_filtered_binary_file_is_its_writers_though_git_distrusts_its_stamp(repo, claude):
    repo.git("config", "filter.f.clean", "base64")
    repo.write(".gitattributes", "data.bin filter=f\n")
    repo.write("data.bin", b"\0a")
    repo.commit()
    written = (repo / "data.bin").stat().st_ctime_ns
    just_after = min(written + 1000, written // 10**9 * 10**9 + 999_999_000)
    os.utime(repo / ".git/index", ns=(just_after, just_after))
    assert by_agent(claude, after="printf b >> data.bin").status == 0
    assert blob(repo, "HEAD:data.bin") == "AGFi\n"


def test_lines_of_a_probable_or_unknown_author_need_their_path(repo, claude):
    claude.run_unseen("echo made >> a.txt")
    repo.write("b.txt", "b\nperson\n")
    assert "changes to a.txt." in by_agent(claude).said
    assert by_agent(claude, ".").status == 0
    assert repo.git("status", "--short") == "M b.txt"
    assert by_person(repo, "--as", "user").status == 1
    assert by_person(repo, "--as", "user", "b.txt").status == 0


def test_authors_outlast_a_stash_a_formatter_and_an_undone_commit(repo, claude, gemini, shared):
    gemini.edit("a.txt", "4\n5", "5\n")
    claude.insist("git stash")
    claude.insist("git stash pop")
    gemini.run_unseen("sed -i 's/claude/  claude/' a.txt")
    by_agent(claude)
    claude.run("git reset -q HEAD~")
    assert by_agent(gemini).status == 0
    assert blob(repo, "HEAD:a.txt") == "1\n2\ngemini\n5\n\n"
    assert by_agent(claude).status == 0
    assert repo.git("status", "--short") == ""


def test_a_parent_commits_for_its_subagents_but_not_they_for_it(repo, claude):
    first, second = claude.child(), claude.child()
    for agent, line in ((claude, "1"), (first, "3"), (second, "5")):
        agent.edit("a.txt", line, f"new {line}")
    assert by_agent(first).status == 0
    assert blob(repo, "HEAD:a.txt") == "1\n2\nnew 3\n4\n5\n"
    assert by_agent(claude).status == 0
    assert repo.git("status", "--short") == ""


def test_an_agent_passes_only_for_one_that_has_ended(repo, claude, gemini, shared):
    for name in ("gemini-1", "user"):
        refused = by_agent(claude, "--as", name)
        assert refused.status == 2
        assert f"claude-1 runs this, and cannot commit as {name}" in refused.said
    for words in ((), ("--as", "nobody")):
        assert "have uncommitted work here: claude-1, gemini-1." in by_person(repo, *words).said
    assert "no file or folder typo.txt" in by_agent(claude, "typo.txt").said
    gemini.send("end")
    assert by_agent(claude, "--as", "gemini-1").status == 0
    assert blob(repo, "HEAD:a.txt") == "1\n2\ngemini\n4\n5\n"


def test_the_first_commit_a_detached_head_and_a_merge(tmp_path):
    repo = Repo.create(tmp_path / "new")
    claude = InProcess(repo).at_work()
    assert by_agent(claude, after="echo 1 > a.txt").status == 0
    repo.git("checkout", "-q", "--detach")
    assert "on a detached HEAD" in by_agent(claude, after="echo 2 >> a.txt").said
    side = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", side)
    assert "a merge is in progress" in by_agent(claude, after="echo 3 >> a.txt").said
