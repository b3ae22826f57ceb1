"""`elbowroom resolve`, where real git commands have stopped."""

import json
import os
import subprocess

import pytest

from elbowroom import limits
from elbowroom.cli import parser
from elbowroom.git import run
from elbowroom.git.index_lock import IndexLock
from support.committing import blob
from support.hooked import Hooked
from support.repos import ELBOWROOM, elbowroom
from support.stopped import (
    CLASHING,
    PROPOSABLE,
    RESOLVABLE,
    RESOLVED,
    diverged,
    merging,
    outcomes,
    resolve,
    state,
    unmerged,
)
from support.waiting import wait_for

ALL_THREE = {"src/a.py": RESOLVABLE, "src/b.py": PROPOSABLE, "c.py": CLASHING}
GAP = "".join(f"\n\ndef f{n}():\n    return {n}\n" for n in range(3)) + "\n\n"
PARTLY = tuple(one + GAP + other for one, other in zip(RESOLVABLE, CLASHING, strict=True))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "app"


def test_three_outcomes_from_a_subfolder_and_a_repeat(root):
    repo = merging(root, ALL_THREE)
    before, marked = state(repo), repo.read("c.py")
    foreseen = resolve(repo, "--dry-run")
    assert state(repo) == before
    done = elbowroom("resolve", cwd=repo / "src")
    assert done.returncode == 1
    assert "Resolved and staged:\n  a.py: " in done.stdout
    assert "run `git add ../c.py b.py` and `git merge --continue`." in done.stdout
    assert repo.read("src/a.py") == blob(repo, ":src/a.py") == RESOLVED
    assert repo.read("src/b.py") == "def f(a, b=1, c=2):\n    pass\n"
    assert (repo.read("c.py"), unmerged(repo)) == (marked, ["c.py", "src/b.py"])
    after = state(repo)
    assert elbowroom("resolve", cwd=repo / "src").stdout == done.stdout
    assert (resolve(repo), state(repo)) == (foreseen, after)
    repo.git("checkout", "-m", "src/a.py")
    assert "<<<<<<<" in repo.read("src/a.py")
    assert outcomes(repo, "src/a.py") == {"src/a.py": "resolved"}


def test_paths_choose_the_files(root):
    repo = merging(root, {"src/a.py": RESOLVABLE, "b.py": RESOLVABLE})
    done = repo.run("resolve", "src")
    assert (done.returncode, unmerged(repo)) == (0, ["b.py"])
    assert "Still unmerged: 1 other file" in done.stdout
    assert [repo.run("resolve", each).returncode for each in ("nope", "..", "")] == [2, 2, 2]


@pytest.mark.parametrize(
    "how", ["rebase", "rebase --apply", "cherry-pick", "revert", "am", "stash"]
)
def test_wherever_git_stops(root, how):
    repo = diverged(root, {"a.py": RESOLVABLE})
    if how == "revert":
        repo.write("a.py", RESOLVED)
        repo.commit()
        repo.git("revert", "HEAD^", check=False)
    elif how == "am":
        repo.git(
            "am", "-3", repo.git("format-patch", "-1", "-o", root.parent, "theirs"), check=False
        )
    elif how == "stash":
        repo.git("checkout", "-q", "base")
        repo.write("a.py", RESOLVABLE[2])
        repo.git("stash")
        repo.git("checkout", "-q", "main")
        repo.git("stash", "pop", check=False)
    else:
        repo.git(*how.split(), "theirs", check=False)
    done, verb = repo.run("resolve"), how.split()[0]
    assert (done.returncode, unmerged(repo)) == (0, []), done
    assert repo.read("a.py") == (RESOLVABLE[2] if how == "revert" else RESOLVED)
    assert f"git {verb} {'drop' if how == 'stash' else '--continue'}" in done.stdout
    repo.git("-c", "core.editor=true", verb, "drop" if how == "stash" else "--continue")


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_markers_keep_their_style_and_begun_files_are_left_alone(root, style):
    files = dict.fromkeys(("new.py", "edited.py", "half.py", "whole.py"), PARTLY)
    files[".gitattributes"] = "* conflict-marker-size=9\n"
    repo = merging(root, files, {"merge.conflictStyle": style})
    repo.git("update-ref", "-d", "AUTO_MERGE")  # as with an old git
    marked = repo.read("new.py")
    last = marked[marked.rindex("<" * 9) :]
    begun = {
        "edited.py": marked.replace("import os", "import re"),
        "half.py": RESOLVABLE[1] + GAP + last,
        "whole.py": PARTLY[1],
    }
    for path, text in begun.items():
        repo.write(path, text)
    found = resolve(repo)
    assert repo.read("new.py") == RESOLVED + GAP + last
    assert {path: repo.read(path) for path in begun} == begun
    assert all("somebody" in found[path][1] for path in begun)
    assert resolve(repo) == found


def test_unsaved_text_is_left_alone(root, editor):
    repo = merging(root, {"a.py": RESOLVABLE})
    window = editor(root)
    window.open(repo / "a.py")
    window.type(repo / "a.py", 1)
    wait_for(lambda: "unsaved" in resolve(repo, "--dry-run")["a.py"][1])
    before = state(repo)
    assert (outcomes(repo), state(repo)) == ({"a.py": "left"}, before)


@pytest.mark.parametrize(
    ("attributes", "settings", "encoding"),
    [
        ("", {"core.autocrlf": "true"}, "utf-8"),
        ("*.py eol=crlf", {}, "utf-8"),
        ("*.py text eol=crlf working-tree-encoding=UTF-16LE", {}, "utf-16-le"),
    ],
)
def test_files_are_written_as_git_checks_them_out(root, attributes, settings, encoding):
    def on_disk(text):
        return text.replace("\n", "\r\n").encode(encoding)

    files = {".gitattributes": attributes, "a.py": [*map(on_disk, RESOLVABLE)]}
    repo = merging(root, files, settings)
    assert outcomes(repo) == {"a.py": "resolved"}
    assert ((repo / "a.py").read_bytes(), blob(repo, ":a.py")) == (on_disk(RESOLVED), RESOLVED)
    assert repo.git("status", "--porcelain") == "M  a.py"


def test_one_sides_new_line_ends_meet_the_others_edit(root):
    repo = merging(root, {"make.bat": ("a\nb\n", "a\r\nb\r\n", "a\nc\n")})
    assert (outcomes(repo), repo.read("make.bat")) == ({"make.bat": "resolved"}, "a\r\nc\r\n")


def test_what_is_not_a_conflict_of_lines_is_left_with_its_reason(root):
    long = "".join(f"import m{n}\n" for n in range(20))
    files = dict.fromkeys(("driver.py", "never.py", "lfs.py", "run.py"), RESOLVABLE)
    files |= {
        ".gitattributes": "driver.py merge=own\nnever.py -merge\nlfs.py filter=lfs\n",
        "image": (b"\0a", b"\0b", b"\0c"),
        "gone.txt": ("a\n", "b\n", None),
        "big.txt": [f"{n}\n" + "x\n" * limits.SOURCE_BYTES for n in range(3)],
        "old.py": (long, None, long),
        "taken.py": (None, long, "import zlib\n"),
    }
    repo = diverged(root, files)
    for name in ("theirs", "main"):
        repo.git("checkout", "-q", name)
        (repo / "link").symlink_to(name)
        (repo / "run.py").chmod(0o755 if name == "theirs" else 0o644)
        repo.git("add", "-A")
        repo.git(
            "update-index", "--add", "--cacheinfo", f"160000,{repo.git('rev-parse', name)},sub"
        )
        repo.git("commit", "-qm", "More")
    repo.git("merge", "theirs", check=False)
    before, found = state(repo)[1], resolve(repo)
    assert found.pop("run.py")[0] == "resolved"
    assert repo.git("ls-files", "-s", "run.py").startswith("100755")
    assert os.access(repo / "run.py", os.X_OK)
    words = {
        "big.txt": "over 1 MB",
        "driver.py": "merge driver, own",
        "gone.txt": "theirs deleted it",
        "image": "binary",
        "lfs.py": "filter lfs",
        "link": "link",
        "never.py": "not to be merged",
        "sub": "submodule",
        "taken.py": "renamed",
    }
    assert unmerged(repo) == [*found] == [*words]
    assert [path for path in words if words[path] not in found[path][1]] == []
    assert state(repo)[1] == before | {repo / "run.py": RESOLVED.encode()}


def test_a_file_that_git_moved_after_its_folder_is_left(root):
    base, ours, theirs = (each + GAP for each in RESOLVABLE)
    files = {"a.py": (base, ours, None), "old/a.py": (None, None, theirs)}
    files |= {"old/b.txt": ("b\n", None, "b\n"), "new/b.txt": (None, "b\n", None)}
    repo = merging(root, files)
    assert resolve(repo) == {"new/a.py": ("left", "git moved it here, after its folder")}


def test_a_result_with_a_break_is_left(root):
    old, new, keep = (f"def {name}():\n    return '{name}'\n" for name in ("old", "new", "keep"))
    files = {
        "lib.py": (old, old, new),
        "uses.py": [f"import lib\n{e}" for e in ("", "from lib import old\n", "import sys\n")],
        "defines.py": (f"{keep}\n\n{old}", f"{keep}\n\n{old}\n\n{new}", keep),
        "caller.py": (None, "from defines import old\n\nold()\n", None),
        "was_broken.py": [f"from lib import nothing\n{each}" for each in RESOLVABLE],
    }
    repo = merging(root, files)
    assert {path: why for path, (outcome, why) in resolve(repo).items() if outcome == "left"} == {
        "defines.py": "the use of `old` in caller.py would break",
        "uses.py": "the use of `old` in uses.py would break",
    }
    assert unmerged(repo) == ["defines.py", "uses.py"]


def test_a_name_that_two_files_of_a_package_would_define_is_left(root):
    base, one, two = "package p\n", "\nfunc One() {}\n", "\nfunc Two() {}\n"
    files = {"a.go": (base, base + one, base + two), "b.go": (base, base, base + one)}
    repo = merging(root, files | {"go.mod": "module p\n"})
    assert resolve(repo) == {"a.go": ("left", "`One` would be defined here and in b.go")}


def test_lines_stay_their_authors_and_nothing_is_lost(root):
    repo = diverged(root, {"a.py": RESOLVABLE})
    repo.git("checkout", "-q", "base")
    author, other = Hooked(repo), Hooked(repo, "gemini")
    author.write("a.py", RESOLVABLE[2])
    author.run("git stash && git checkout main && git stash pop")
    assert "claude-1" in other.run("elbowroom resolve").refusal
    assert not other.run("elbowroom resolve").refusal
    assert repo.read("a.py") == RESOLVED
    assert json.loads(repo.run("rescue", "--json").stdout)["rescues"] == []
    versions = json.loads(repo.run("rescue", "a.py", "--all", "--json").stdout)["rescues"]
    assert any("<<<<<<<" in repo.run("rescue", each["id"]).stdout for each in versions)
    assert repo.run("commit", "--dry-run", "--as", "gemini-1").returncode == 1
    assert "a.py" in repo.run("commit", "--dry-run", "--as", "claude-1").stdout


@pytest.mark.parametrize("joint", ["\n", "; "])
def test_a_line_made_from_two_commits_is_no_persons_work(root, joint):
    repo = diverged(root, {"a.py": RESOLVABLE, "b.py": PROPOSABLE})
    agent = Hooked(repo)
    for command in f"git merge theirs{joint}elbowroom resolve".splitlines():
        agent.run(command)
    assert "b=1, c=2" in repo.read("b.py")
    assert agent.run("git merge --abort") == ("", "")
    assert repo.read("b.py") == PROPOSABLE[1]


def test_a_held_index_or_a_full_disk_changes_nothing(root, monkeypatch, capsys):
    repo = merging(root, ALL_THREE)
    before, command = state(repo), ["resolve", "-C", str(root)]
    monkeypatch.setattr(limits, "COMMIT_WAIT_SECONDS", 0)
    repo.write(".git/index.lock", "")
    assert (parser.run(command), state(repo)) == (2, before)
    assert "index.lock" in capsys.readouterr().err
    (repo / ".git/index.lock").unlink()

    def fail(_):
        assert repo.read("src/a.py") == RESOLVED
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexLock, "end_change", fail)
    assert (parser.run(command), state(repo)) == (2, before)
    assert "No space" in capsys.readouterr().err
    assert outcomes(repo) == {"c.py": "left", "src/a.py": "resolved", "src/b.py": "proposed"}


def test_a_kill_puts_every_file_back_and_ends_the_tool(root, tmp_path):
    files = {"a.py": RESOLVABLE, "pyproject.toml": "", "uv.lock": CLASHING}
    repo, tool = merging(root, files), tmp_path / "bin/uv"
    tool.parent.mkdir()
    tool.write_text("#!/bin/sh\nwhile [ -e uv.lock ]; do date +%N > uv.lock; sleep .05; done\n")
    tool.chmod(0o700)
    before, env = state(repo), os.environ | {"PATH": f"{tool.parent}:{os.environ['PATH']}"}
    with subprocess.Popen([*ELBOWROOM, "resolve"], cwd=root, env=env) as process:
        wait_for(lambda: [*root.glob(".git/elbowroom-index-*/git")])
        assert repo.read("a.py") == RESOLVED
        process.kill()
    wait_for(lambda: not [*root.glob(".git/elbowroom-index-*")])
    assert state(repo) == before
    assert not (repo / ".git/index.lock").exists()


def test_only_the_resolvers_diff_is_run_for_each_file(tmp_path, monkeypatch):
    start, counts = run.start, []

    def counted(arguments, env=None):
        counts[-1] += "--no-index" not in arguments
        return start(arguments, env)

    monkeypatch.setattr(run, "start", counted)
    for number in (2, 20):
        repo = merging(tmp_path / str(number), {f"a{n}.py": RESOLVABLE for n in range(number)})
        counts.append(0)
        assert parser.run(["resolve", "-C", str(repo.root)]) == 0
    assert counts[1] <= counts[0]
