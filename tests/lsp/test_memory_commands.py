"""Saving decisions, and reading what is remembered, over LSP."""

from elbowroom.memory.knowledge import knowledge
from elbowroom.repo.room import Room
from support.hooked import Hooked

KNOWLEDGE = "elbowroom/knowledge"
TITLE = "Lines stay numbered"


def lines(first, last):
    return {"start": {"line": first - 1, "character": 0}, "end": {"line": last, "character": 0}}


def refusal(window, name, **argument):
    params = {"command": f"elbowroom.lsp.{name}", "arguments": [argument]}
    return window.ask("workspace/executeCommand", params)["error"]["message"]


def test_a_decision_with_a_taken_title_is_changed_only_on_request(app, editor):
    window, room = editor(app), Room(str(app.root))
    on_a = {"uri": (app / "a.txt").as_uri(), "title": TITLE}
    on_b = {"uri": (app / "b.txt").as_uri(), "title": f" {TITLE} "}

    def save(**argument):
        window.command("saveDecision", **argument)
        [item] = knowledge.newest(room, 9)
        return item.content.split("\n"), item.files

    first = save(**on_a, content="One", range=lines(2, 3))
    assert refusal(window, "saveDecision", **on_b).endswith("saved a decision with this title")
    assert window.command("saveDecision", **on_b, ifExists="ask")["reason"] == "One"
    assert save(**on_b, content="Two", ifExists="ask") == first

    places = ["About lines 2-3 of a.txt.", "About line 7 of b.txt."]
    added = save(**on_b, content="Two", range=lines(7, 7), ifExists="add")
    assert added == (["One", "", "Two", *places], ["a.txt", "b.txt"])
    assert save(**on_a, ifExists="replace") == added
    replaced = save(**on_a, content="Three", range=lines(9, 9), ifExists="replace")
    assert replaced == (["Three", "About line 9 of a.txt.", places[1]], ["a.txt", "b.txt"])

    assert "ifExists" in refusal(window, "saveDecision", **on_a, ifExists="yes")
    assert "200 characters" in refusal(window, "saveDecision", **on_a | {"title": "x" * 201})


def test_a_hit_is_read_whole_until_it_is_withdrawn(app, editor):
    window, room, reason = editor(app), Room(str(app.root)), "Zebras count. " * 100 + "\nThe end"
    window.command(
        "saveDecision", uri=(app / "a.txt").as_uri(), title=TITLE, content=reason, range=lines(2, 3)
    )
    [hit] = window.command("search", query="zeb")
    assert hit["type"] == "decision"
    text = window.command("readHit", **hit)["text"]
    assert text.startswith(f"{TITLE}\ndecision · {window.name} · ")
    assert text.endswith(f"\nAbout lines 2-3 of a.txt.\n\n{reason}\n")

    app.run("note", "Giraffes too. " * 200 + "\nLast line")
    [note] = window.command("search", query="gir")
    assert window.command("readHit", **note)["text"].endswith("too. \nLast line\n")

    knowledge.withdraw(room, hit["id"])
    assert "no longer" in refusal(window, "readHit", **hit)
    assert "no longer" in refusal(window, "readHit", **note | {"id": "another"})
    assert "`number`" in refusal(window, "readHit", id=note["id"])


def test_events_are_found_under_their_words_and_no_code(app, editor):
    claude = Hooked(app)
    claude.prompt("Count the zebras")
    claude.edit("a.txt", "line 12", "twelve zebras")
    claude.run("git commit -qam 'Add zebras'")
    claude.send("stop", last_assistant_message="There are twelve zebras.\nNo more.")
    window = editor(app)
    hits = {hit["type"]: hit for hit in window.command("search", query="zebras")}
    assert {label: hit["title"] for label, hit in hits.items()} == {
        "prompt": "Count the zebras",
        "edit": "a.txt",
        "commit": "Add zebras",
        "end of turn": "There are twelve zebras.",
    }
    assert hits["end of turn"]["content"] == "There are twelve zebras.\nNo more."
    page = window.command("readHit", **hits["prompt"])["text"].splitlines()
    assert (page[0], len(page)) == ("Count the zebras", 2)
    assert page[1].startswith("prompt · claude-1 · ")
    assert "event end of turn evt_" in app.run("search", "zebras").stdout


def test_a_decision_is_announced_as_it_was_typed(app, editor):
    words = r'Use C:\temp, not "D:\new"'
    knowledge.save(Room(str(app.root)), "ada", "decision", "Paths", words, files=["a.txt"])
    headline = f"On a.txt, a decision by ada: “Paths: {words}”"
    plain = editor(app, name="Neovim", ours=False)
    plain.open(app / "a.txt")
    assert plain.heard("window/showMessage")["params"]["message"] == headline
    ours = editor(app)
    ours.open(app / "a.txt")
    announced = ours.heard(KNOWLEDGE)["params"]
    assert announced["headline"] == headline
    assert announced["text"].endswith(f"About a.txt.\n\n{words}\n")


def test_a_new_or_corrected_decision_reaches_an_open_file_once(app, other, editor):
    window, room = editor(app, other), Room(str(app.root))
    for repo in (app, other):
        window.open(repo / "a.txt")
    window.command("saveDecision", uri=(other / "a.txt").as_uri(), title="My own")
    knowledge.save(room, "ada", "decision", "Elsewhere", "Why", files=["b.txt"])
    item = knowledge.save(room, "ada", "decision", "New", "Why", files=["a.txt"])
    assert window.heard(KNOWLEDGE)["params"]["headline"].endswith("“New: Why”")
    knowledge.correct(room, item.id, "ada", content="Because")
    assert window.heard(KNOWLEDGE)["params"]["headline"].endswith("“New: Because”")
    window.open(app / "b.txt")
    assert window.heard(KNOWLEDGE)["params"]["title"] == "Elsewhere"


def test_none_of_five_decisions_on_a_file_is_left_out_in_silence(app, other, editor):
    for number in range(5):
        knowledge.save(Room(str(app.root)), "ada", "decision", f"D{number}", "Why", files=["a.txt"])
    headline = "On a.txt, 5 decisions: “D4”, “D3”, “D2” and 2 more."
    command = "elbowroom remember --list --file a.txt"
    assert f"2 more on it: `{command}`" in Hooked(other).read("a.txt").told
    assert "D0" in app.run(*command.split()[1:]).stdout
    Hooked(other).edit("a.txt", "line 12", "theirs")

    ours, plain = editor(app), editor(app, name="Neovim", ours=False)
    for window in (ours, plain):
        window.open(app / "a.txt")
    announced = ours.heard(KNOWLEDGE)["params"]
    assert announced["headline"] == headline
    assert all(f"D{number}\ndecision · ada" in announced["text"] for number in range(5))
    message = plain.heard("window/showMessage")["params"]["message"]
    assert message == f"{headline} `{command}` shows all."
    place = {"line": 11, "character": 0}
    params = {"textDocument": {"uri": (app / "a.txt").as_uri()}, "position": place}
    hover = ours.request("textDocument/hover", params)["contents"]["value"]
    assert hover.endswith(f"2 more on this file: ` {command} `")
