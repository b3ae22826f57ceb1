"""A landing happens whole or not at all, and touches nobody's uncommitted work."""

import os
import signal
import subprocess

import psutil
import pytest

from support.branches import branch
from support.files import under
from support.landing import LOG, changelog, land, logging, program, refusal, state
from support.repos import ELBOWROOM, Repo
from support.waiting import wait_for


@pytest.fixture
def busy(app):
    """Its branches add, change and delete files, and turn a file into a folder and back."""
    for path in ("old/gone.txt", "shape", "form/inner.txt", "z.dat"):
        app.write(path, f"{path}\n")
    app.write(".gitignore", "*.log\n")
    logging(app, "a", "b")
    gone = dict.fromkeys(("old/gone.txt", "shape", "form/inner.txt"))
    new = {"shape/inner.txt": "x\n", "form": "x\n", "z.dat": "new\n", "kept.log": "x\n"}
    branch(app, "c", gone | new)
    return app


def with_other_work(repo):
    repo.change("a.txt", 1)
    repo.change("b.txt", 1)
    repo.git("add", "b.txt")
    repo.write("new/mine.txt", "mine\n")
    repo.write("old/debug.log", "mine\n")
    return repo.git("status", "-s", "-uall", "--ignored")


def has_landed(repo):
    return repo.git("show", f"main:{LOG}") + "\n" == repo.read(LOG) == changelog("a", "b")


def test_work_that_is_not_in_the_way_stays_in_any_worktree(busy):
    busy.git("switch", "-q", "--detach")
    before = state(busy)
    land(busy)  # it is checked out nowhere
    assert (state(busy)[1:], busy.git("show", "main:form")) == (before[1:], "x")
    land(busy, "--undo")

    busy.git("worktree", "add", "-q", (home := Repo(busy.root.parent / "home")).root, "main")
    status, before = with_other_work(home), state(home)
    land(busy)
    assert has_landed(home)
    assert home.git("status", "-s", "-uall", "--ignored") == status
    land(busy, "--undo")
    assert state(home) == before

    home.root.rename(home.root.with_name("elsewhere"))
    assert "cannot be seen from here" in refusal(busy)


def test_work_in_the_way_stops_all_of_it(busy, editor):
    window = editor(busy.root)
    busy.write("z.dat", "staged\n")
    busy.git("add", "z.dat")
    busy.write("z.dat", "z.dat\n")
    (busy / "old/gone.txt").unlink()
    for path in ("shape", "new", "kept.log", "form/debug.log"):
        busy.write(path, "mine\n")
    window.open(busy / LOG)
    window.type(busy / LOG, 1)
    wait_for(lambda: LOG in busy.run("land", "--dry-run").stderr)
    before = state(busy)
    said = refusal(busy)
    assert f"{LOG}, form/debug.log, kept.log, new, old/gone.txt and 2 more" in said
    assert state(busy) == before


def test_a_change_that_git_was_told_to_overlook_is_kept(busy):
    busy.git("update-index", "--assume-unchanged", "z.dat")
    busy.write("z.dat", "mine\n")
    before = state(busy)
    assert "z.dat" in refusal(busy)
    assert state(busy) == before


def test_an_unfinished_merge_comes_first(busy):
    busy.git("merge", "--no-commit", "--no-ff", "a")
    assert "finish the merge on main first" in refusal(busy)


def test_a_target_that_moves_during_the_test_is_left(busy):
    test = f"git --git-dir={busy / '.git'} -C / update-ref refs/heads/main refs/heads/c"
    busy.git("switch", "-q", "--detach")
    assert "main has moved meanwhile" in refusal(busy, "--test", test)
    assert busy.git("rev-parse", "main") == busy.git("rev-parse", "c")


def test_of_two_at_once_the_second_waits(busy, tmp_path):
    test = f"touch {tmp_path}/began; until test -f {tmp_path}/go; do sleep 0.05; done"
    first = _start(busy, "a", "--test", test)
    wait_for((tmp_path / "began").exists)
    second = _start(busy, "a", "b")
    assert "Waiting for another landing" in second.stderr.readline()
    (tmp_path / "go").touch()
    assert all("Landed 1 of 1" in each.communicate()[0] for each in (first, second))
    assert has_landed(busy)


def _start(repo, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [*ELBOWROOM, "land", *arguments]
    return subprocess.Popen(command, cwd=repo.root, start_new_session=True, **pipes)


def _at(repo, step, command):
    """Has git run the command at one step of a landing. Returns the file that holds it."""
    if step == "files":  # the last of them
        repo.write(".git/info/attributes", "z.dat filter=step\n")
        file = program(repo / ".git/step", f"{command}\ncat")
        repo.git("config", "filter.step.smudge", file)
        repo.git("config", "filter.step.clean", "cat")
        repo.git("config", "filter.step.required", "true")
        return file
    hook = repo / ".git/hooks/reference-transaction"
    return program(hook, f'if test "$1" = {step}; then {command}; fi')


def _locks(repo):
    locks = (each for each in under(repo / ".git") if each.suffix == ".lock")
    return [each for each in locks if each.parent.name != "elbowroom"]


def _stopped_at(repo, step):
    reached = repo / ".git/reached"
    file = _at(repo, step, f"touch {reached}; sleep 600")
    running = _start(repo)
    wait_for(reached.exists)
    program(file, "cat")
    return running


@pytest.mark.parametrize("step", ["files", "prepared"])
def test_a_failure_takes_everything_back(busy, step):
    with_other_work(busy)
    before = state(busy)
    _at(busy, step, "echo No space left on device >&2; exit 1")
    assert "main and its files are as before" in refusal(busy)
    assert state(busy) == before
    assert not _locks(busy)


@pytest.mark.parametrize(
    ("step", "kill", "number"),
    [
        ("files", os.kill, signal.SIGKILL),  # git goes on
        ("prepared", os.killpg, signal.SIGKILL),  # git leaves its locks
        ("prepared", os.kill, signal.SIGTERM),
        ("committed", os.killpg, signal.SIGKILL),
    ],
)
def test_a_kill_leaves_it_whole_and_the_next_run_says_so(busy, step, kill, number):
    status, before = with_other_work(busy), state(busy)
    running = _stopped_at(busy, step)
    kill(running.pid, number)
    running.communicate()
    wait_for(lambda: not (busy / ".git/elbowroom-landing/kept").exists())
    wait_for(lambda: not _locks(busy))
    assert has_landed(busy) if step == "committed" else state(busy) == before
    said = "after it was complete" if step == "committed" else "taken back, so main did not move"
    assert said in land(busy)["notes"][0]
    assert has_landed(busy)
    assert busy.git("status", "-s", "-uall", "--ignored") == status
    assert "notes" not in land(busy, "--undo")
    assert state(busy) == before


def test_after_a_power_cut_the_next_run_keeps_what_was_edited_since(busy):
    before = state(busy)
    running = _stopped_at(busy, "prepared")
    folder = busy / ".git/elbowroom-landing"
    (folder / "intent").rename(folder / "hidden")  # so that no process takes it back
    os.killpg(running.pid, signal.SIGKILL)
    running.communicate()
    wait_for(lambda: not any(map(_outlives(folder), psutil.process_iter(["cmdline"]))))
    (folder / "hidden").rename(folder / "intent")
    busy.write("z.dat", "mine\n")
    busy.write("new/a.txt", "a")  # cut short
    busy.git("add", "z.dat")
    said = refusal(busy)
    assert "taken back" in said
    assert "edited since, and may hold a part of it: z.dat." in said
    assert (busy.git("status", "-s"), busy.read("z.dat")) == ("M  z.dat", "mine\n")
    busy.git("checkout", "main", "z.dat")
    assert state(busy) == before


def _outlives(folder):
    git_dir = str(folder.parent)
    return lambda process: git_dir in (process.info["cmdline"] or ())


def test_a_kill_during_the_test_changes_nothing(busy):
    before = state(busy)
    _start(busy, "--test", "kill -9 $PPID").communicate()
    assert state(busy) == before
    assert "was killed" in land(busy)["notes"][0]


def test_filters_run_in_the_worktree_and_a_submodule_stays(app):
    for direction in ("clean", "smudge"):
        app.git("config", f"filter.turn.{direction}", "tr a-z n-za-m")
    app.write(".gitattributes", "*.big filter=turn\n")
    app.write("one.big", "old\n")
    app.git("config", "submodule.recurse", "true")
    library = Repo.create(app / "library", {"lib.txt": "1\n"})
    logging(app, "a", "b")
    first, second = library.git("rev-parse", "HEAD"), library.commit()
    side = app.worktree("side")
    side.write("one.big", "new\n")
    side.git("add", "one.big")
    side.git("update-index", "--cacheinfo", f"160000,{second},library")
    side.git("commit", "-m", "Update")
    library.git("reset", "-q", "--hard", first)
    library.write("lib.txt", "mine\n")
    os.utime(app / "one.big", (0, 0))  # only its filter can tell that it has not changed
    os.utime(side / "one.big", (0, 0))
    done = land(app)
    assert (app.read("one.big"), app.git("show", "main:one.big")) == ("new\n", "arj")
    assert (app.git("rev-parse", "main:library"), library.read("lib.txt")) == (second, "mine\n")
    assert "library" in done["notes"][0]
