"""Checkpoints stay within their budget and their days, and say so once."""

import os
import random
import resource
import time

import pytest

from elbowroom import limits
from support import services
from support.files import contents, files_holding
from support.hooked import Hooked
from support.in_process import kept_texts, lost_texts

BUDGET = limits.MEGABYTE


@pytest.fixture(autouse=True)
def small_bounds(isolated_user, monkeypatch):
    file = isolated_user / "bounds.toml"
    file.write_text("checkpoint_megabytes = 1\ncheckpoint_days = 2\n")
    monkeypatch.setenv("ELBOWROOM_CONFIG", str(file))


def noise(seed, kilobytes=200):
    """It takes a little over half its size when compressed."""
    return random.Random(seed).randbytes(kilobytes * 500).hex("\n", 50) + "\n"


def room_taken(repo):
    folder = repo / ".git/elbowroom/history/contents"
    return sum(map(len, contents(folder).values()))


def rewrite(agent, path, text):
    return agent.run("make", meanwhile=lambda: agent.repo.write(path, text)).told


def test_what_git_has_goes_first_and_unannounced(app, ann):
    told = rewrite(ann, "c.txt", noise("early")) + rewrite(ann, "c.txt", "later\n")
    for number in range(10):
        told += rewrite(ann, "d.txt", noise(number))
        ann.run("git add d.txt && git commit -m d")
    assert noise("early") in kept_texts(app)
    assert noise(0) not in kept_texts(app)
    assert told == ""


def test_a_busy_file_pushes_out_only_its_own_past_with_one_notice(app, ann, bob):
    ann.write("lost.txt", noise("lost"))
    bob.run_unseen("rm lost.txt")
    ann.write("small.txt", "first\n"), ann.write("small.txt", "second\n")
    told = "".join(rewrite(bob, "busy.txt", noise(number)) for number in range(16))
    assert told.count("filled their budget") == 1
    assert room_taken(app) <= BUDGET
    assert {"first\n", noise(14), noise(15)} <= {*kept_texts(app)}
    assert lost_texts(app) == [noise("lost")]


def test_a_file_that_can_never_fit_pushes_nothing_out(app, ann, bob):
    ann.write("lost.txt", "precious\n")
    bob.run_unseen("rm lost.txt")
    assert "budget" in rewrite(bob, "huge.txt", noise(0, 2500))
    assert lost_texts(app) == ["precious\n"]


def test_a_checkpoint_does_not_push_out_its_own_copies(app, ann, bob):
    for number in range(12):
        app.write(f"many/{number}.txt", noise(number))
    ann.prompt()
    assert room_taken(app) <= BUDGET
    assert "No copy was kept" in bob.run_unseen("rm -r many").told
    assert len(kept_texts(app)) >= 6


def test_a_damaged_database_does_not_lift_the_budget(app, ann, logged):
    for file in (app / ".git/elbowroom/history").glob("*.db"):
        file.write_bytes(b"damaged" * 1000)
    for number in range(14):
        rewrite(ann, "busy.txt", noise(number))
    assert "damaged" in logged()
    assert BUDGET / 2 < room_taken(app) <= BUDGET


def test_all_expires_but_what_a_file_still_holds(app, ann, bob, monkeypatch):
    app.write("lost.txt", "old loss\n")
    app.write("c.txt", "still there\n")
    bob.run_unseen("rm lost.txt")
    now = time.time
    for days, left in ((1, {"old loss\n", "still there\n"}), (3, {"still there\n"})):
        monkeypatch.setattr(time, "time", lambda days=days: now() + days * 86_400)
        ann.prompt()
        assert {*kept_texts(app)} == left
    assert files_holding(app / ".git", "old loss") == []


def test_too_many_files_spare_the_real_work_and_get_copies_once_they_are_few(app, ann, monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_FILES", 10)
    app.write("src/work.txt", "work\n")
    for number in range(30):
        app.write(f"made/{number:02}.txt", f"{number}\n")
    told = ann.run("make").told + ann.run("make").told
    assert told.count("Add generated folders to .gitignore") == 1
    assert "work\n" in kept_texts(app)
    assert len(kept_texts(app)) == 10
    app.write("src/later.txt", "later\n")
    ann.prompt()
    assert "later\n" in kept_texts(app)
    for number in range(29):
        os.unlink(app / f"made/{number:02}.txt")
    ann.prompt()
    assert "29\n" in kept_texts(app)


def test_a_full_disk_is_told_once_and_copies_resume(app, monkeypatch, logged):
    monkeypatch.setenv("ELBOWROOM_SERVICE", "on")
    ann = Hooked(app)
    ann.start(), ann.prompt()
    service = services.of(app)
    service.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    told = "".join(rewrite(ann, "c.txt", f"{number}\n") for number in range(3))
    assert told.count("the disk is full") == 1
    service.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    ann.prompt()
    assert "2\n" in kept_texts(app)
