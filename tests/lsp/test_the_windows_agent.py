"""Copilot types into the window's buffers, and its hooks, the disk and LSP race to tell us."""

import itertools
import time

import pytest

from elbowroom.checkpoints import effects
from elbowroom.editor.alerts import Alerts
from elbowroom.editor.window import Window
from support.committing import blob, by_agent
from support.hooked import SILENCE
from support.in_process import InProcess, lost, room_of
from support.repos import Repo

START = "1\n2\n3\n4\n5\n"
# The editor hears of its own change before its save, and writes the file before it says so.
ORDERS = [
    order
    for order in itertools.permutations(["hook", "change", "disk", "save"])
    if order.index("save") > max(order.index("change"), order.index("disk"))
]
every_order = pytest.mark.parametrize("order", ORDERS, ids=" ".join)
HOOK_FIRST, HOOK_LAST = ("hook", "change", "disk", "save"), ("change", "disk", "save", "hook")


class Desk:
    """A window that handles each message at the moment that the test chooses."""

    def __init__(self, repo, room):
        self.repo, self.window = repo, Window(room, "vscode", agent_host="copilot")
        self.window.share()
        self.copilot = InProcess(repo, "vscode").at_work()

    def hear(self, path, text, saved=False):
        self.window.update(path, text, saved=saved)
        self.window.share()

    def hook(self, kind, call):
        return self.copilot.send(kind, tool_name=call[0], tool_input=call[1])

    def play(self, call, path, text, order, hook=None):
        assert self.hook("before", call) == SILENCE
        if not (self.repo / path).exists():
            self.repo.write(path, "")
        if path not in self.window.documents:
            self.hear(path, self.repo.read(path))
        self.finish(path, text, order, hook or (lambda: self.hook("after", call)))

    def finish(self, path, text, order, hook=lambda: None):
        events = {
            "hook": hook,
            "change": lambda: self.hear(path, text),
            "disk": lambda: self.repo.write(path, text),
            "save": lambda: self.hear(path, text, saved=True),
        }
        for name in order:
            events[name]()

    def replacing(self, old, new):
        return self.copilot.edit_call("a.txt", old, new)

    def creating(self, path, text):
        return "create_file", {"filePath": str(self.repo / path), "content": text}

    def committed(self, path):
        """The file with only the agent's work in it."""
        assert by_agent(self.copilot).status == 0
        return blob(self.repo, f"HEAD:{path}")

    def person(self):
        [window] = [peer for peer in self.repo.peers() if peer["kind"] == "window"]
        return window["status"], [(file["path"], file["mode"]) for file in window["files"]]


@pytest.fixture
def desk(tmp_path):
    repo = Repo.create(tmp_path / "app", {"a.txt": START})
    with room_of(repo) as room:
        yield Desk(repo, room)


def later(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


@every_order
def test_a_new_file_is_the_agents(desk, order):
    desk.play(desk.creating("new.txt", "one\ntwo\n"), "new.txt", "one\ntwo\n", order)
    assert desk.person() == ("idle", [])
    assert not desk.copilot.ask("rm new.txt")
    assert desk.committed("new.txt") == "one\ntwo\n"


def test_the_person_is_no_writer_before_the_agents_edit_is_saved(desk):
    desk.play(desk.replacing("3", "three"), "a.txt", START.replace("3", "three"), HOOK_FIRST[:2])
    assert desk.person() == ("idle", [])


@pytest.mark.parametrize("order", [HOOK_FIRST, HOOK_LAST], ids=" ".join)
def test_a_patch_of_two_files_is_the_agents(desk, order):
    patch = "*** Begin Patch\n*** Update File: a.txt\n@@\n-2\n+two\n*** Add File: new.txt\n+one\n"
    call, changed = ("apply_patch", {"input": f"{patch}*** End Patch"}), START.replace("2", "two")

    def the_other_file():
        desk.hook("after", call)
        desk.hear("new.txt", "")
        desk.finish("new.txt", "one", order)  # VS Code leaves out its last line end

    desk.play(call, "a.txt", changed, order, the_other_file)
    assert desk.person() == ("idle", [])
    assert desk.committed("a.txt") == changed
    assert desk.repo.git("status", "--short") == ""


@every_order
def test_a_repeat_over_unsaved_text_leaves_each_their_lines(desk, order):
    desk.hear("a.txt", START)
    desk.hear("a.txt", START.replace("2", "mine"))
    call = desk.replacing("3", "three")
    refusal = desk.hook("before", call).refusal
    assert "unsaved changes to line 2 in this file; your edit would go into the same" in refusal
    desk.play(call, "a.txt", "1\nmine\nthree\n4\n5\n", order)
    assert [each.kind for each in Alerts(desk.window).take()] == ["stopped", "passed"]
    assert "work of vscode-1" in desk.copilot.ask("git restore a.txt")
    assert desk.committed("a.txt") == START.replace("3", "three")


def test_other_agents_are_told_that_one_save_undoes_the_other(desk):
    desk.hear("a.txt", START)
    desk.hear("a.txt", START.replace("2", "mine"))
    for host in ("claude", "copilot", "cursor"):
        refusal = InProcess(desk.repo, host).edit("a.txt", "4", "four").refusal
        assert "one save would undo the other" in refusal


@pytest.mark.parametrize("saved", ["one\ntwo\n", "one\ntwo", "one\r\ntwo"])
def test_the_next_call_may_see_the_file_before_the_window_says_anything(desk, saved):
    call = desk.creating("new.txt", "one\ntwo\n")
    desk.hook("before", call), desk.hook("after", call)
    desk.repo.write("new.txt", saved.encode())
    assert not desk.copilot.ask("rm new.txt")
    assert desk.committed("new.txt").split() == ["one", "two"]


def test_a_save_that_is_recorded_in_the_middle_of_the_hook_is_no_loss(desk, monkeypatch):
    text, checkpoint = START.replace("3", "three"), effects.of_files

    def after_the_save(*arguments, **options):
        monkeypatch.setattr(effects, "of_files", checkpoint)
        desk.hear("a.txt", text, saved=True)
        return checkpoint(*arguments, **options)

    call = desk.replacing("3", "three")
    desk.play(call, "a.txt", text, ("change", "disk"))
    monkeypatch.setattr(effects, "of_files", after_the_save)
    desk.hook("after", call)
    assert lost(desk.repo) == []
    assert desk.committed("a.txt") == text


def test_an_edit_that_comes_long_after_its_turn_is_known_by_its_lines(desk, monkeypatch):
    call = desk.replacing("3", "three")

    def end_the_turn():
        desk.hook("after", call), desk.copilot.send("stop")
        later(monkeypatch, 60)

    desk.play(call, "a.txt", START.replace("3", "three"), HOOK_FIRST, end_the_turn)
    assert desk.committed("a.txt") == START.replace("3", "three")


def test_an_edit_that_is_typed_word_by_word_is_never_the_persons(desk):
    text = "one two\nthree four\n"
    call = desk.creating("new.txt", text)

    def stream():
        desk.hook("after", call)
        for end in (4, 8, 14):
            desk.hear("new.txt", text[:end])
            assert desk.person()[0] == "idle"

    desk.play(call, "new.txt", text, HOOK_FIRST, stream)
    assert desk.person() == ("idle", [])
    assert desk.committed("new.txt") == text


def test_what_the_person_types_while_an_edit_is_awaited_is_theirs(desk):
    call = desk.replacing("4", "four")
    typed = START.replace("1", "mine")
    desk.play(
        call, "a.txt", typed.replace("4", "four"), HOOK_FIRST, lambda: desk.hear("a.txt", typed)
    )
    assert desk.committed("a.txt") == START.replace("4", "four")


def test_what_the_person_saves_after_an_edit_that_failed_is_theirs(desk):
    call = desk.replacing("no such line", "four")
    desk.play(call, "a.txt", START.replace("4", "mine"), HOOK_FIRST)
    assert desk.person() == ("active", [("a.txt", "writing")])
    assert "work of vscode-1" in desk.copilot.ask("git restore a.txt")


def test_an_edit_that_does_not_give_its_lines_is_known_by_its_time(desk, monkeypatch):
    call = "insert_edit_into_file", {"filePath": str(desk.repo / "a.txt"), "code": "…\nthree"}

    def allowed_at_last():
        later(monkeypatch, 45)
        desk.hook("after", call)

    desk.play(call, "a.txt", START.replace("3", "three"), HOOK_FIRST, allowed_at_last)
    desk.finish("a.txt", "mine\n2\nthree\n4\n5\n", HOOK_FIRST)
    assert desk.committed("a.txt") == START.replace("3", "three")


def test_a_file_that_the_agent_reads_is_not_the_persons_until_they_type(desk):
    desk.copilot.read("a.txt")
    desk.hear("a.txt", START)
    assert desk.person() == ("idle", [])
    desk.hear("a.txt", f"x{START}")
    assert desk.person() == ("active", [("a.txt", "writing")])


@pytest.mark.parametrize("order", [HOOK_FIRST, ("disk", "change", "save")], ids=" ".join)
def test_undo_is_the_persons_decision_even_during_the_turn(desk, order):
    desk.play(desk.replacing("3", "three"), "a.txt", START.replace("3", "three"), HOOK_FIRST)
    desk.finish("a.txt", START, order)
    told = desk.copilot.news()
    assert "The user changed or removed your lines in a.txt" in told and "lost" not in told
    assert list(Alerts(desk.window).take()) == []


@pytest.mark.parametrize("is_undone", [True, False])
def test_a_new_file_that_goes_in_the_turn_is_lost_unless_the_window_undid_it(desk, is_undone):
    desk.play(desk.creating("new.txt", "one\n"), "new.txt", "one\n", HOOK_FIRST)
    (desk.repo / "new.txt").unlink()
    if is_undone:
        desk.window.close("new.txt")
    told = desk.copilot.run_unseen("true").told + desk.copilot.news()
    assert ("The user changed" in told, "lost:" in told) == (is_undone, not is_undone)


def test_saving_text_that_was_only_loaded_does_not_make_it_the_persons(desk):
    desk.hear("a.txt", START)
    desk.finish("a.txt", START.replace("3", "by a script"), ("disk", "change"))
    (desk.repo / "a.txt").rename(desk.repo / "old")  # so that the stamp differs on any file system
    desk.finish("a.txt", START.replace("3", "by a script"), ("disk", "save"))
    assert desk.person() == ("idle", [("a.txt", "reading")])
