"""Every kind of file is kept, apart from what a tool rebuilds."""

import os
import random
import re
import shutil
import time

import pytest

from elbowroom import limits
from support.files import files_holding, open_to_others
from support.hooked import SILENCE, Asked
from support.in_process import InProcess, kept_texts, lost, lost_texts
from support.repos import Repo, numbered

KINDS = {
    "ignored": ("local/notes.md", b"hush-hush\n"),
    "ignored by name": ("settings.local", b"hush-hush\n"),
    "secret": (".env", b"KEY=hush-hush\n"),
    "secret and not ignored": ("deploy.pem", b"hush-hush\n"),
    "binary": ("logo.png", b"\x89PNG\0\r\n\xff"),
    "database": ("dev.db", b"SQLite format 3\0hush-hush"),
    "UTF-16": ("notes.txt", "one\r\ntwo\r\n".encode("utf-16")),
    "large": ("table.csv", b"1,2\n" * 1_500_000),
    "large and ignored": ("local/dump.sql", b"hush-hush\n" * 600_000),
    "empty": ("local/empty", b""),
    "not UTF-8": (os.fsdecode(b"caf\xe9/\xff.txt"), b"odd\n"),
}


@pytest.fixture(autouse=True)
def rules(app):
    app.write(".gitignore", "local/\n*.local\n.env\n*.db\nnode_modules\ndist/*\n*.log\nmade/\n")
    app.commit()


@pytest.fixture
def state(isolated_user):
    return isolated_user / "state"


@pytest.fixture
def small_budget(isolated_user, monkeypatch):
    (isolated_user / "bounds.toml").write_text("checkpoint_megabytes = 10\n")
    monkeypatch.setenv("ELBOWROOM_CONFIG", str(isolated_user / "bounds.toml"))


def restore_as_told(repo, told):
    done = repo.run(*re.search(r"elbowroom (rescue \w+ --restore)", told)[1].split())
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_seen", [True, False], ids=["refused once", "in a script"])
def test_it_comes_back_byte_for_byte(app, ann, kind, is_seen):
    path, data = KINDS[kind]
    app.write(path, data)
    (app / path).chmod(0o640)
    if is_seen:
        assert "of a person" in ann.run("git clean -fdx").refusal
    told = (ann.run if is_seen else ann.run_unseen)("git clean -fdx").told
    assert not (app / path).exists()
    restore_as_told(app, told)
    assert (app / path).read_bytes() == data and (app / path).stat().st_mode & 0o777 == 0o640
    assert files_holding(app / ".git", "hush-hush") == []
    assert ann.run("git clean -fdx").refusal


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("empty", "not UTF-8")])
@pytest.mark.parametrize("how", ["echo new > {}", "cp b.txt {}", "shred -u {}", "tool"])
def test_it_is_not_replaced_unasked_and_can_be_put_back_and_forth(app, ann, kind, how):
    path, data = KINDS[kind]
    app.write(path, data)

    def replace():
        return ann.write(path, "new\n") if how == "tool" else ann.run(how.format(path))

    assert replace().refusal
    told = replace().told
    after = (app / path).read_bytes() if (app / path).exists() else None
    said = restore_as_told(app, told)
    assert (app / path).read_bytes() == data
    if after:
        restore_as_told(app, said)
        assert (app / path).read_bytes() == after


def test_a_link_comes_back_as_a_link(app, ann):
    (app / "current").symlink_to("nowhere")
    restore_as_told(app, ann.run_unseen("rm current; echo new > current").told)
    assert os.readlink(app / "current") == "nowhere" and not (app / "nowhere").exists()


def test_a_secret_is_restored_but_never_shown(app, ann, state):
    app.write(".env", "KEY=hush-hush\n")
    app.write("local/notes.md", "plans\n")
    ann.run_unseen("git clean -fdx")
    assert app.run("rescue", "local/notes.md").stdout == "plans\n"
    for options in ((), ("--json",)):
        done = app.run("rescue", ".env", *options)
        assert done.returncode == 2 and "hush" not in done.stdout and "--restore" in done.stderr
    assert open_to_others(state) == []
    app.run("rescue", "--forget", ".env")
    assert files_holding(state, "hush-hush") == []


@pytest.mark.parametrize("rules_file", [".gitignore", ".git/info/exclude"])
@pytest.mark.parametrize("is_gone", [False, True])
@pytest.mark.parametrize("folder", ["notes", "build"])
def test_a_new_ignore_rule_moves_a_copy(app, ann, rules_file, is_gone, folder):
    app.write(f"{folder}/plan.md", "hush-hush\n")
    ann.prompt()
    assert files_holding(app / ".git", "hush-hush")
    if is_gone:
        ann.run_unseen(f"rm -r {folder}")
    assert ann.run(f"echo {folder}/ >> {rules_file}") == SILENCE
    assert files_holding(app / ".git", "hush-hush") == []
    assert kept_texts(app, f"{folder}/plan.md") == ["hush-hush\n"]
    assert lost_texts(app) == ["hush-hush\n"] * is_gone


def test_private_copies_follow_a_move_and_a_copy_of_the_repository_spares_them(app, ann, tmp_path):
    app.write("local/notes.md", "plans\n")
    ann.run_unseen("rm -r local")
    moved = Repo(shutil.move(app.root, tmp_path / "moved"))
    twin = Repo(shutil.copytree(moved.root, tmp_path / "twin"))
    assert lost_texts(twin) == ["plans\n"]
    twin.run("rescue", "--forget", "local/notes.md")
    assert (lost_texts(twin), lost_texts(moved)) == ([], ["plans\n"])


def test_private_copies_expire_though_their_repository_is_left(
    app, ann, tmp_path, state, monkeypatch
):
    app.write(".env", "KEY=hush-hush\n")
    ann.prompt()
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 8 * 86_400)
    InProcess(Repo.create(tmp_path / "another", {"a": "a"})).at_work()
    assert files_holding(state, "hush-hush") == []
    ann.prompt()
    assert files_holding(state, "hush-hush")


def test_what_tools_rebuild_is_removed_in_silence_and_never_copied(app, ann, state):
    for path in ("node_modules/x/.env", "web/node_modules/y.js", "dist/app.js", "run.log"):
        app.write(path, "rebuilt\n")
    for path in ("local/any/CACHEDIR.TAG", "local/any/x", "py/pyvenv.cfg", "py/lib/x.py"):
        app.write(path, "rebuilt\n")
    app.write("py/.gitignore", "*\n")
    assert ann.prompt() == ann.run("rm -rf node_modules") == ann.run("git clean -fdx") == SILENCE
    assert app.git("status", "--porcelain", "--ignored") == ""
    assert files_holding(state, "rebuilt") == kept_texts(app) == []


def test_a_folder_of_source_with_such_a_name_is_not_left_out(app, ann):
    app.write("build/make.py", "\n")
    app.commit()
    app.write("build/settings.local", "mine\n")
    assert "build/settings.local" in ann.run("git clean -fdx").refusal


@pytest.mark.parametrize("count", [3, 60, limits.IGNORED_FOLDER_FILES + 1])
def test_a_commands_ignored_output_is_nobodys_work(app, ann, bob, count):
    build = f"mkdir -p made; for n in $(seq {count}); do echo $RANDOM$n > made/$n; done"
    assert ann.run_unseen(build) == bob.run_unseen(f"{build}; true") == SILENCE
    assert count == 3 or kept_texts(app) == []
    assert bob.run("rm -rf made") == ann.prompt() == SILENCE
    assert lost(app) == []


def test_files_that_a_command_moves_out_of_sight_are_not_its_output(app, ann):
    for number in range(60):
        app.write(f"notes/{number}.md", f"note {number}\n")
        os.utime(app / f"notes/{number}.md", (1, 1))
    assert ann.run_unseen("mkdir local; mv notes/* local") == SILENCE
    assert "of a person" in ann.run("rm -r local").refusal


def test_output_is_work_once_somebody_has_changed_it(app, ann, bob):
    ann.run_unseen("mkdir made; for n in $(seq 60); do echo $n > made/$n; done")
    app.write("made/7", "by hand\n")
    assert re.findall(r"made/\d+", bob.run("rm -rf made").refusal) == ["made/7"]


@pytest.mark.parametrize("path", ["drawing.png", ".env", "dev.db"])
def test_what_is_saved_during_a_command_is_guarded(app, ann, bob, path):
    ann.run("make test", meanwhile=lambda: app.write(path, "a\0b"))
    assert path in bob.run("git clean -fdx").refusal


@pytest.mark.parametrize("path", ["dev.db", "data.sqlite", "local/index.bin", "table.csv"])
def test_a_file_in_use_changes_in_silence_and_stays_its_owners(app, ann, path):
    app.write(path, "a\0b" if path != "table.csv" else KINDS["large"][1])
    assert ann.run_unseen(f"echo row >> {path}") == SILENCE
    assert "of a person" in ann.run(f"rm {path}").refusal


def test_a_persons_build_is_built_again_in_silence(app, ann):
    app.write("made/client.ts", "one\n")
    assert ann.run_unseen("echo two > made/client.ts") == SILENCE
    assert "one\n" in kept_texts(app)


def test_ignored_files_are_spared_by_what_spares_them(app, ann):
    app.write(".env", "KEY=1\n")
    app.write("local/notes.md", "plans\n")
    for command in ("git clean -fd", "git stash -u", "git reset --hard", "git add -A"):
        assert ann.run(command) == SILENCE, command
    assert "notes.md" not in ann.ask("git clean -fx")
    for command in ("git clean -fdX", "git stash --all", "find . -name .env -delete"):
        assert ".env" in ann.ask(command), command


def test_a_note_beside_a_crowd_is_kept_and_the_crowd_when_it_is_threatened(app, ann):
    count = limits.IGNORED_FOLDER_FILES + 1
    for number in range(count):
        app.write(f"local/data/{number}", f"{number}\n")
    app.write("local/notes.md", "plans\n")
    assert ann.prompt() == SILENCE and kept_texts(app) == ["plans\n"]
    assert "local/data/7:" in ann.ask("rm local/data/7")
    assert ann.run("rm -r local").refusal
    assert "No copy" not in ann.run("rm -r local").told
    assert len(lost_texts(app)) == count + 1


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_was_told_to_skip(app, ann, flag):
    app.git("update-index", flag, "a.txt", "b.txt")
    app.change("a.txt", 5)
    assert ann.run("git add -A") == ann.run("rm b.txt") == SILENCE
    assert bool(ann.ask("git reset --hard")) == (flag == "--assume-unchanged")
    restore_as_told(app, ann.run_unseen("rm a.txt").told)
    assert app.read("a.txt") == numbered(_5="changed 5")


@pytest.fixture
def only_staged(app):
    app.change("a.txt", 5)
    app.git("add", "a.txt")
    app.write("a.txt", numbered())


@pytest.mark.parametrize(
    "command", ["git reset --hard", "git reset", "git restore -S a.txt", "git checkout HEAD a.txt"]
)
@pytest.mark.parametrize("is_seen", [True, False])
def test_text_that_is_only_staged(app, ann, only_staged, command, is_seen):
    assert not is_seen or "only staged" in ann.run(command).refusal
    restore_as_told(app, (ann.run if is_seen else ann.run_unseen)(command).told)
    assert app.read("a.txt") == numbered(_5="changed 5")


@pytest.mark.parametrize("command", ["git checkout a.txt", "git commit -m x", "git stash"])
def test_staged_text_that_is_kept_elsewhere_is_no_loss(app, ann, only_staged, command):
    assert ann.run_unseen(command) == SILENCE and lost(app) == []


def test_a_staged_draft_gives_way_to_its_successor_or_its_author(app, ann, only_staged):
    app.change("a.txt", 5, to="better")
    assert ann.run_unseen("git add a.txt; git commit -m better") == SILENCE
    for command in ("echo one >> b.txt", "git add b.txt", "sed -i s/one/two/ b.txt", "git reset"):
        assert ann.run(command) == SILENCE


def test_a_folder_outside_git(tmp_path):
    folder = Repo(tmp_path / "plain")
    folder.write("notes/plan.md", "plans\n")
    restore_as_told(folder, InProcess(folder).at_work().insist("rm -r notes").told)
    assert folder.read("notes/plan.md") == "plans\n"


@pytest.mark.parametrize("host", ["codex", "gemini", "cursor", "vscode", "opencode"])
def test_a_repeat_never_destroys_what_has_no_copy(app, small_budget, host):
    app.write("video.mp4", bytes(11 * limits.MEGABYTE))
    agent = InProcess(app, host).at_work()
    for _ in range(3):
        refusal = agent.run("git clean -fd").refusal
        assert "No copy can be kept" in refusal and "Only your user may" in refusal


@pytest.mark.parametrize("host", ["claude", "copilot"])
def test_a_host_that_can_ask_lets_the_person_decide(app, small_budget, host):
    app.write("video.mp4", bytes(11 * limits.MEGABYTE))
    agent = InProcess(app, host).at_work()
    first, second = agent.shell("rm video.mp4"), agent.shell("rm video.mp4")
    assert "your user is asked" in first.refusal and not isinstance(first, Asked)
    assert "video.mp4" in second.refusal and isinstance(second, Asked)
    (app / "video.mp4").unlink()
    assert "No copy was kept of video.mp4" in agent.finish("rm video.mp4").told


def test_files_beyond_the_limit_are_guarded_too(app, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_FILES", 10)
    for number in range(30):
        app.write(f"many/{number:02}.txt", f"{number}\n")
    agent = InProcess(app, "codex").at_work()
    assert "Only your user may" in agent.insist("rm -r many").refusal
    restore_as_told(app, agent.insist("rm many/29.txt").told)


def test_a_large_copy_gives_way_to_small_ones_and_pushes_no_loss_out(app, ann, small_budget):
    def noise(seed, megabytes):
        return random.Random(seed).randbytes(megabytes * limits.MEGABYTE)

    app.write("first.bin", noise(0, 3))
    ann.run_unseen("rm first.bin")
    app.write("large.bin", noise(1, 8))
    assert "No copy can be kept" in ann.ask("rm large.bin")
    app.write("large.bin", noise(1, 6))
    assert "No copy" not in ann.insist("rm large.bin").told
    app.write("second.bin", noise(2, 3))
    ann.run_unseen("rm second.bin")
    assert sorted(kept.path for kept in lost(app)) == ["first.bin", "second.bin"]


def test_a_linked_copy_that_was_written_over_is_not_passed_off_as_the_original(
    app, ann, small_budget
):
    app.write("table.csv", KINDS["large"][1])
    assert ann.ask("rm table.csv")
    assert "No copy was kept" in ann.run_unseen("echo new > table.csv").told


def test_a_ref_of_another_tool_hides_no_loss(app, ann, bob):
    ann.edit("a.txt", "line 5", "ann's")
    snapshot = app.git("stash", "create")
    app.git("update-ref", f"refs/jj/keep/{snapshot}", snapshot)
    assert "lost" in bob.run_unseen("git checkout a.txt").told
