import json

from support.hooked import SILENCE, Hooked


def save(who, kind, title, content="so it is", **more):
    answer = who.call("save_knowledge", knowledge_type=kind, title=title, content=content, **more)
    return json.loads(answer)


def found(who, **arguments):
    return json.loads(who.call("search_project_knowledge", **arguments))["results"]


def test_knowledge_is_read_back_corrected_and_withdrawn(app, other, agent):
    writer, reader = agent(other), agent(app)
    item = save(writer, "pitfall", "Pool starves", "Hashing holds it. " * 50, confidence=0)
    assert save(writer, "pitfall", "Pool starves")["duplicate"]
    [hit] = found(reader, query="why does the pool starve?")
    assert (hit["id"], hit["confidence"], len(hit["content"])) == (item["id"], 0, 500)
    assert found(reader, query=item["id"])[0]["content"] == "Hashing holds it. " * 50

    reader.call("save_knowledge", id=item["id"], content="Logging holds it.", confidence=0.8)
    assert found(writer, query="hashing") == []
    assert [(h["summary"], h["confidence"]) for h in found(writer, query="logs")] == [
        ("Pool starves", 0.8)
    ]

    reader.call("save_knowledge", id=item["id"], withdraw=True)
    assert found(writer) == found(writer, query="pool") == []
    assert save(writer, "pitfall", "Pool starves")["success"]


def test_intent_decides_between_like_matches(app, agent):
    claude = agent(app)
    for kind in ("decision", "pitfall", "constraint", "convention"):
        save(claude, kind, "About the cache")
    for query in (None, "cache"):
        for intent, first in [
            ("debugging", ["pitfall", "constraint"]),
            ("feature", ["decision", "convention"]),
            ("refactor", ["convention", "constraint"]),
            ("test", ["pitfall"]),
        ]:
            assert [h["type"] for h in found(claude, intent=intent, query=query)][
                : len(first)
            ] == first


def test_knowledge_about_a_file_reaches_whoever_opens_it_once(app, other, agent):
    claude, hooked = agent(other), Hooked(app, "gemini")
    item = save(
        claude, "pitfall", "Keep the order", "Line 2 is parsed.", files=[str(other / "a.txt")]
    )
    save(claude, "convention", "Plain text", files=["*.txt"])
    told = hooked.read("a.txt").told
    assert 'On a.txt, a pitfall by claude-1: "Keep the order: Line 2 is parsed."' in told
    assert "Plain text" in told
    assert hooked.read("a.txt") == hooked.read("b.txt") == SILENCE
    claude.call("save_knowledge", id=item["id"], content="Line 3 is parsed.")
    assert "Line 3" in hooked.edit("a.txt", "line 9", "mine").told


def test_the_handover_has_every_part_however_long_the_history(app, other, agent):
    earlier = agent(other, "--tools", "all")
    earlier.call("team_start_task", description="Fix the login timeout")
    earlier.call("start_session", name="login")
    tasks = [{"task": "Reproduce", "status": "pending"}, {"task": "Raise the limit"}]
    earlier.call("log", action="todos", content={"items": tasks})
    tasks[0]["status"] = "done"
    tasks += [{"task": f"chore {n} " * 20} for n in range(50)]
    earlier.call("log", action="todos", content={"items": tasks})
    earlier.call("end_session", summary="Pool raised to 20")
    save(earlier, "convention", "Numbered lines", files=["a.txt"], confidence=0.1)
    for number in range(30):
        save(earlier, "pitfall", f"Trap {number}", "deep " * 100)
    earlier.call("leave_note", body="Rebase first")
    other.change("a.txt", 13)
    app.change("a.txt", 13, to="mine")

    handover = agent(app).call("resume_project")

    assert len(handover) <= 2000
    for part in ("claude-1 (fix-login", "conflict a.txt:13", "Rebase first", "login timeout",
                 "Raise the limit", "Pool raised to 20", "Numbered lines", "Trap 29"):  # fmt: skip
        assert part in handover
    assert "Reproduce" not in handover
    assert len(Hooked(app, "codex").start().told) <= 1200


def test_one_search_finds_every_kind_from_the_terminal(app, agent):
    assert app.run("search", "zebra").stdout == "Nothing matches.\n"
    assert not (app / ".git/elbowroom").exists()
    claude = agent(app, "--tools", "all")
    save(claude, "decision", "Zebras first")
    claude.call("memory_store", key="animals", data={"best": "zebra"})
    claude.call("team_store_artifact", name="plan", type="text", content="feed the zebra")
    assert app.run("note", "mind", "the zebra", "--to", "nobody").returncode == 0
    Hooked(app, "codex").edit("a.txt", "line 1", "class ZebraCrossing")
    results = json.loads(app.run("search", "--json", "zebra").stdout)["results"]
    assert {hit["kind"] for hit in results} == {"knowledge", "memory", "artifact", "note", "event"}
    assert all(hit["id"] and hit["content"] for hit in results)
    assert len(json.loads(claude.call("search_project_knowledge", query="zebra"))["related"]) == 3
    assert 'Note from user, 0m ago: "mind the zebra"' in app.run("note", "--as", "nobody").stdout
    assert app.run("note", "--as", "nobody").stdout == "No unread notes for nobody.\n"
