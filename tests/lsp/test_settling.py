"""Seeing what the other side did, and acting on it."""

from pathlib import Path

import httpx2
import pytest
from markdown_it import MarkdownIt
from pygls.uris import to_fs_path

from elbowroom.hosts.colours import colour_of
from elbowroom.memory.knowledge import knowledge
from elbowroom.repo.room import Room
from support.code_actions import actions, run, take
from support.editor import lines_of
from support.hooked import Hooked
from support.repos import numbered


def marked(window, file):
    found = window.marks.get(file.as_uri(), [])
    return [(m["peer"], m["range"]["start"]["line"] + 1, m["conflict"]) for m in found]


@pytest.fixture
def claude(other):
    agent = Hooked(other)
    agent.prompt("Stop comparing plain passwords")
    agent.edit("a.txt", "line 12\nline 13", "their 12\ntheir 13\ntheir extra")
    agent.edit("a.txt", "line 100", "their 100")
    return agent


def test_marks_and_hovers_follow_the_text(app, claude, editor):
    window, file = editor(app), app / "a.txt"
    knowledge.save(
        Room(str(app.root)),
        "someone",
        "pitfall",
        "Keep the order",
        "It is parsed.",
        files=["a.txt"],
    )
    assert window.open(file) == []
    assert "Keep the order" in window.heard("elbowroom/knowledge")["params"]["headline"]
    assert marked(window, file) == [("claude-1", 12, False), ("claude-1", 100, False)]
    assert window.state["collisions"] == []
    window.type(file, 1, "new\n")
    window.type(file, 15)
    assert marked(window, file) == [("claude-1", 13, True), ("claude-1", 101, False)]
    assert window.hover(file, 50) is None
    assert window.hover(file, 15) == window.hover(file, 13)
    assert window.hover(file, 101) == (
        "**claude-1** · on ` fix-login ` · just now\n\n“Stop comparing plain passwords”\n\n"
        "```diff\n-line 100\n+their 100\n```\n\n---\n\n**Pitfall:** Keep the order  \nIt is parsed."
    )


def test_each_change_is_marked_with_its_own_author(app, other, claude, editor):
    claude.child().edit("a.txt", "line 200", "the subagent's")
    other.write("a.txt", other.read("a.txt").replace("line 250\n", "a formatter's\n"))
    window = editor(app)
    window.open(app / "a.txt")
    names = [name for name, *_ in marked(window, app / "a.txt")]
    assert names == ["claude-1", "claude-1", "claude-2", "fix-login"]


def test_an_agents_lines_in_my_own_worktree_are_marked_too(app, editor):
    Hooked(app).edit("a.txt", "line 7", "the agent's")
    window, file = editor(app), app / "a.txt"
    window.open(file)
    assert marked(window, file) == [("claude-1", 7, False)]
    assert "in this worktree · just now\n\n```diff\n-line 7\n+the agent's\n" in window.hover(
        file, 7
    )


def test_a_peers_text_stays_text_in_a_hover(app, editor):
    hostile = "`` ![x](http://localhost/x) [run](command:quit) <b>$(zap)</b> www.example.com"
    theirs = app.worktree("a_`b`_")
    agent = Hooked(theirs)
    agent.prompt(hostile)
    agent.edit("a.txt", "line 7", f"```\n{hostile}\x1b[2J")
    knowledge.save(Room(str(app.root)), "x", "decision", hostile, f"# {hostile}", files=["a.txt"])
    window = editor(app, name="Neovim", ours=False)
    window.open(app / "a.txt")
    text = window.hover(app / "a.txt", 7)
    tokens = [child for token in MarkdownIt().parse(text) for child in token.children or [token]]
    assert not {t.type for t in tokens} & {
        "image",
        "link_open",
        "html_inline",
        "html_block",
        "em_open",
    }
    assert not any("$(" in t.content or "www." in t.content for t in tokens if t.type == "text")
    assert "\x1b" not in text
    assert "](" not in window.heard("window/showMessage")["params"]["message"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_taking_their_lines_settles_the_conflict(app, editor, ending):
    app.write("a.txt", numbered(20).replace("\n", ending))
    app.commit()
    theirs = numbered(20, _12="theirs\nmore", _13="theirs too", _20="their last").replace(
        "\n", ending
    )
    app.worktree("theirs").write("a.txt", theirs)
    window, file = editor(app), app / "a.txt"
    window.open(file)
    window.type(file, 20)
    window.type(file, 12)
    take(window, file, 20, "Take theirs's lines, replacing your line 20")
    take(window, file, 12, "Take theirs's lines, replacing your line 12")
    assert window.texts[file.as_uri()] == theirs
    assert window.shown(file) == []


def test_taking_their_lines_keeps_mine_next_to_them(app, other, editor):
    Hooked(other).edit("a.txt", "line 56", "their 56")
    window, file = editor(app), app / "a.txt"
    window.open(file)
    window.type(file, 57)
    window.type(file, 58)
    window.type(file, 59, "added\n")
    [warning] = take(window, file, 57, "Take claude-1's lines")
    expected = numbered(_56="their 56", _57="xline 57", _58="xline 58\nadded")
    assert window.texts[file.as_uri()] == expected
    assert "You have their lines already" in warning["message"]
    assert not any("edit" in action for action in actions(window, file, 57).values())


def test_both_can_be_kept(app, other, editor):
    other.write("a.txt", numbered(_5="line 5\ntheirs", _50="their 50"))
    window, file = editor(app), app / "a.txt"
    window.open(file)
    window.type(file, 50)
    window.type(file, 6, "mine\n")
    assert "Take fix-login's lines, replacing your line 51" in actions(window, file, 51)
    assert not any(title.startswith("Take") for title in actions(window, file, 6))
    for line in (51, 6):
        take(window, file, line, "Keep both: your lines and fix-login's")
    expected = numbered(_5="line 5\nmine\ntheirs", _50="xline 50\ntheir 50")
    assert window.texts[file.as_uri()] == expected


def test_any_editor_can_compare_and_exchange_notes(app, other, claude, editor):
    window, file = editor(app, name="Neovim", ours=False), app / "a.txt"
    window.open(file)
    window.type(file, 13)
    offered = actions(window, file, 13)
    run(window, offered["Compare with claude-1's version"])
    copy = Path(to_fs_path(window.heard("window/showDocument")["params"]["uri"]))
    assert copy.read_text() == other.read("a.txt")
    argument = offered["Compare with claude-1's version"]["command"]["arguments"][0]
    assert window.request("elbowroom/theirVersion", argument)["text"] == other.read("a.txt")

    assert run(window, offered["Leave claude-1 a note"]) == "Note left for claude-1."
    assert 'Note from neovim-1, 0m ago: "I am changing line 13 of a.txt' in claude.prompt().told
    other.run("note", "--as", "claude-1", "--to", "neovim-1", "All yours")
    assert "All yours" in window.heard("window/showMessage")["params"]["message"]
    window.quit()
    assert not copy.exists()


def test_a_muted_collision_is_quiet_here_until_it_spreads_or_is_undone(app, claude, editor):
    window, file = editor(app), app / "a.txt"
    window.open(file)
    window.type(file, 13)
    run(window, actions(window, file, 13)["Mute this collision with claude-1"])
    window.wait(lambda: not window.shown(file) and not window.state["collisions"])
    assert [mute["label"] for mute in window.state["mutes"]] == ["a.txt with claude-1 (line 13)"]
    assert [found["kind"] for found in app.check()] == ["conflict"]
    assert ("conflict", 100, 100) in lines_of(window.type(file, 100))
    window.reload(file)
    assert window.type(file, 13) == []
    window.send(id=window.heard("window/showMessageRequest")["id"], result={"title": "Undo"})
    window.wait(lambda: window.shown(file))


def test_muting_one_conflict_leaves_the_others_of_its_file(app, claude, editor):
    window, file = editor(app), app / "a.txt"
    window.open(file)
    window.type(file, 13)
    window.type(file, 100)
    window.save(file)
    first = run(window, actions(window, file, 13)["Mute this collision with claude-1"])
    window.wait(lambda: lines_of(window.shown(file)) == [("conflict", 100, 100)])
    assert "changed line 100 too" in window.shown(file)[0]["message"]
    assert marked(window, file) == [("claude-1", 12, False), ("claude-1", 100, True)]
    later = editor(app)  # in which the file is closed
    later.wait(lambda: [c["ranges"] for c in later.state["collisions"]] == [[[100, 100]]])

    run(window, actions(window, file, 100)["Mute this collision with claude-1"])
    window.wait(lambda: not window.shown(file) and not window.state["collisions"])
    assert marked(window, file) == [("claude-1", 12, False), ("claude-1", 100, False)]
    window.command("unmute", **first)
    window.wait(lambda: lines_of(window.shown(file)) == [("conflict", 13, 13)])


def test_a_mute_without_lines_takes_all_of_the_files_conflicts(app, claude, editor):
    window, file = editor(app), app / "a.txt"
    window.open(file)
    window.type(file, 13)
    window.type(file, 100)
    [found] = window.wait(lambda: window.state["collisions"])
    argument = {"uri": file.as_uri(), "peer": found["peer"]["id"]}
    for lines, error in (([50, 50], "gone"), ("13", "`lines`"), ([13], "`lines`")):
        call = {"command": "elbowroom.lsp.mute", "arguments": [argument | {"lines": lines}]}
        assert error in window.ask("workspace/executeCommand", call)["error"]["message"]
    window.command("mute", **argument)
    window.wait(lambda: not window.shown(file))


def test_peers_that_are_here_differ_in_colour_and_keep_it(app, other, editor):
    def colours(window):
        return {peer["name"]: peer["colour"] for peer in window.state["peers"]}

    window, file = editor(app), app / "a.txt"
    agents = [Hooked(other, host) for host in ("claude", "codex", "codex", "gemini", "gemini")]
    for each in agents:
        each.prompt()
    window.wait(lambda: len(colours(window)) == len(agents))
    before = colours(window)
    assert len({colour_of(name) for name in before}) < len(set(before.values())) == len(agents)
    agents[0].send("end")
    agents[2].edit("a.txt", "line 12", "their 12")
    later = editor(app)
    assert before.items() - colours(later).items() == {("claude-1", before["claude-1"])}
    later.open(file)
    assert [mark["colour"] for mark in later.marks[file.as_uri()]] == [before["codex-2"]]
    later.wait(lambda: later.state["agents"])
    assert all(each["colour"] == before[each["name"]] for each in later.state["agents"])


def test_a_muted_worktree_stops_counting_until_unmuted(app, other, claude, editor):
    window, file, mine = editor(app), app / "a.txt", Hooked(app, "codex")
    window.open(file)
    window.type(file, 13)
    run(window, actions(window, file, 13)["Mute worktree app-fix-login"])
    window.wait(lambda: not window.shown(file) and not marked(window, file))
    assert app.check() == []
    assert [found["kind"] for found in other.check()] == ["conflict"]
    window.wait(lambda: [bool(w["mute"]) for w in window.state["worktrees"]] == [False, True])
    window.reload(file)
    assert mine.read("a.txt").told == ""
    run(window, actions(window, file, 1)["Unmute Worktree app-fix-login"])
    assert "claude-1" in mine.read("a.txt").told


def test_commands_claim_remember_search_and_open_the_dashboard(app, editor):
    app.run("note", "old news")
    window, uri = editor(app), (app / "a.txt").as_uri()
    assert window.command("claim", uri=uri, reason="Renumbering") == "Claimed a.txt for 60 minutes."
    window.wait(lambda: window.state["windows"][0]["claims"] == ["a.txt"])
    assert "Renumbering" in Hooked(app).edit("a.txt", "line 1", "x").refusal
    assert window.command("release", all=True) == "Released a.txt."

    span = {"start": {"line": 11, "character": 0}, "end": {"line": 14, "character": 0}}
    window.command("saveDecision", uri=uri, title="Lines stay numbered", range=span)
    [hit] = window.command("search", query="numbering")
    assert (hit["title"], hit["content"]) == ("Lines stay numbered", "About lines 12-14 of a.txt.")

    app.run("note", "--as", "reviewer", "--to", "user", "for the person")
    assert window.heard("elbowroom/note")["params"]["body"] == "for the person"
    window.wait(
        lambda: [n["body"] for n in window.state["notes"]] == ["for the person", "old news"]
    )
    assert (
        httpx2.Client(follow_redirects=True).get(window.command("dashboard")["url"]).status_code
        == 200
    )

    for argument, cause in [
        ({}, "`uri` is required"),
        ({"uri": "file:///"}, "no folder"),
        (5, "one object"),
    ]:
        params = {"command": "elbowroom.lsp.claim", "arguments": [argument]}
        assert cause in window.ask("workspace/executeCommand", params)["error"]["message"]
