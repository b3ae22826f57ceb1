import json
import os
import shutil
import time

from elbowroom.hosts.colours import colour_of
from elbowroom.memory.keyvalue import entries
from elbowroom.memory.knowledge import knowledge
from elbowroom.peers import mutes
from elbowroom.repo.room import Room
from support import omissions
from support.branches import branch
from support.files import each_under
from support.in_process import InProcess
from support.repos import Repo
from support.waiting import wait_for
from web import seeds

READS = "projects sessions events stats tags export version peers matrix plan knowledge conflicts"
WRITES = "knowledge/correct knowledge/withdraw conflicts/settle"


def states(served):
    return [[cell["state"] for cell in row] for row in served.data("matrix")["rows"]]


def test_every_route_needs_the_token_and_our_own_host_and_origin(served):
    reads = ["/", "/api/search?query=x", *(f"/api/{name}" for name in READS.split())]
    calls = [(path, None) for path in reads] + [(f"/api/{name}", "{}") for name in WRITES.split()]
    for path, body in calls:
        assert served.request(path, served.bearer, body)[0] == (400 if body else 200)
        for headers, status in [
            ({}, 401),
            ({"Authorization": "Bearer wrong"}, 401),
            ({"Cookie": f"elbowroom-{served.port}=wrong"}, 401),
            (served.bearer | {"Host": "example.com"}, 421),
            (served.bearer | {"Origin": "http://example.com"}, 403),
            (served.bearer | {"Origin": "http://127.0.0.1:1"}, 403),
        ]:
            assert served.request(path, headers, body)[0] == status, (path, headers)


def test_the_url_sets_a_cookie_that_opens_the_routes(served):
    assert "set-cookie" not in served.request("/?token=wrong", {})[1]
    _, headers, _ = served.request(f"/?token={served.token}", {})
    cookie, *flags = headers["set-cookie"].split("; ")
    assert cookie.startswith(f"elbowroom-{served.port}=")
    assert {"HttpOnly", "SameSite=strict"} <= set(flags)
    assert "default-src 'none'" in headers["content-security-policy"]
    assert served.request("/api/stats", {"Cookie": cookie})[0] == 200


def test_a_port_in_use_is_named_and_a_stop_is_clean(app, served):
    second = app.run("ui", served.port)
    assert second.returncode == 2
    assert f"port {served.port}: it is already in use" in second.stderr
    served.process.terminate()
    assert served.process.wait() == 0


def test_bad_arguments_are_named(served):
    for name, value in [("limit", "many"), ("limit", -1), ("limit", 1001), ("before", "1_x")]:
        assert f"`{name}`" in served.answer("events", **{name: value})["error"]
    assert "no project" in served.answer("events", project="elsewhere")["error"]
    assert "2,000" in served.answer("events", text="x" * 2001)["error"]
    assert served.request("/api/conflicts/settle", served.bearer, "{")[0] == 400
    assert served.request("/api/conflicts/settle", served.bearer, " " * (2**21 + 1))[0] == 413


def test_wormholes_routes_keep_their_shape(app, room, served):
    session = seeds.session(room, "login")
    seeds.event(room, {"file_path": "a.txt"}, "codex-1", "file_edit", at=1000.5)
    seq = seeds.event(room, {"command": "make"}, tags=["ci"], session=session, at=2000.25)
    project = str(app.root)

    assert served.data("projects") == [project]
    [event] = served.data("events", project=project, session=session)
    expected = {"id": seq, "agent_id": "claude-1", "action": "cmd_run", "timestamp": 2_000_250}
    assert event.items() >= (expected | {"project_path": project, "session_id": session}).items()
    assert (json.loads(event["payload"]), event["tags"]) == ({"command": "make"}, '["ci"]')
    [listed] = served.data("sessions")
    assert listed.items() >= {"id": session, "name": "login", "active": 0, "event_count": 1}.items()
    assert served.data("tags") == [{"tag": "ci", "count": 1}]
    stats = served.data("stats")
    assert (stats["totalEvents"], stats["totalSessions"], stats["activeSessions"]) == (2, 1, 0)
    assert stats["agents"] == ["claude-1", "codex-1"]
    assert stats["actionTypes"] == [{"action": a, "count": 1} for a in ("cmd_run", "file_edit")]


def test_pages_skip_nothing_among_events_of_one_instant(room, served):
    made = [seeds.event(room, {"n": n}, at=1000.1 + n // 100) for n in range(250)]
    found, before = [], ""
    while page := served.data("events", before=before):
        assert len(page) == min(100, 250 - len(found))
        found, before = found + [event["id"] for event in page], page[-1]["cursor"]
    assert found == made[::-1]


def test_the_text_filter_takes_words_as_they_are(room, served):
    wanted = seeds.event(room, {"command": 'echo "100%" C:\\Temp café'})
    seeds.event(room, {"command": "echo 1000"})
    for text in ['"100%"', "c:\\temp", "café ECHO", "%"]:
        assert [event["id"] for event in served.data("events", text=text)] == [wanted]
    assert served.data("events", text="' OR 1 --") == []


def test_projects_of_a_shared_space_stay_apart(app, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("ELBOWROOM_DIR", str(tmp_path / "space"))
    shop, gone = (Repo.create(tmp_path / name, {"a": "a\n"}) for name in ("shop", "gone"))
    for repo in (app, shop, gone):
        seeds.event(Room(str(repo.root)), {}, agent=repo.root.name)
    shutil.rmtree(gone.root)
    served = serve(app)

    projects = served.data("projects")
    agents = [served.data("stats", project=project)["agents"] for project in projects]
    assert agents == [["app"], ["gone"], ["shop"]]
    assert served.data("matrix", project=shop.root)["columns"][0]["name"] == "shop"
    assert "not on this machine" in served.answer("matrix", project=gone.root)["error"]


def test_the_matrix_never_quotes_unsaved_or_secret_text(app, serve, editor):
    app.write(".env", "KEY=old\n")
    app.commit()
    other = app.worktree("fix-login")
    app.write(".env", "KEY=private-one\n")
    other.write(".env", "KEY=private-two\n")
    app.change("a.txt", 5, to="saved")
    window = editor(other.root)
    window.open(other / "a.txt")
    window.type(other / "a.txt", 5, "private-draft")

    matrix = serve(app).data("matrix")
    assert [each["path"] for each in matrix["rows"][0][1]["collisions"]] == [".env", "a.txt"]
    assert "+saved 5" in json.dumps(matrix)
    assert "private-" not in json.dumps(matrix)


def test_what_was_left_out_is_not_called_clear(app, other, room, served):
    assert states(served) == [["clear"] * 3] * 2
    app.change("a.txt", 5, to="mine")
    other.change("a.txt", 5, to="theirs")
    mutes.add(room.space, str(app.root), str(other.root))
    wait_for(lambda: (states(served)[0][1], states(served)[1][0]) == ("left-out", "conflict"))
    mutes.add(room.space, str(other.root), str(app.root))
    wait_for(lambda: states(served)[0][1] == states(served)[1][0] == "left-out")


def test_the_matrix_marks_only_the_pairs_that_a_reason_is_about(app, other, served):
    app.worktree("third")
    omissions.rebase_there(app, other)
    assert states(served) == [
        ["clear", "unchecked", "clear", "clear"],
        ["unchecked"] * 4,
        ["clear", "unchecked", "clear", "clear"],
    ]
    here = served.data("matrix")["here"]
    assert (here["outcome"], here["reasons"][0]["worktree"]) == (
        "not-fully-checked",
        str(other.root),
    )


def test_two_forgotten_worktrees_are_not_called_clear(app, other, served):
    long_ago = time.time() - 30 * 86400
    for repo, text in ((app, "mine"), (other, "theirs")):
        repo.change("a.txt", 5, to=text)
    each_under(app.root.parent, lambda path: os.utime(path, (long_ago, long_ago)))
    assert states(served)[0][1] == "left-out"


def test_a_change_made_meanwhile_is_not_overwritten(room, served):
    item = knowledge.save(room, "claude-1", "decision", "Hashes", "bcrypt")
    knowledge.correct(room, item.id, "codex-1", content="argon2")
    refusal = served.answer("knowledge/correct", item._asdict() | {"content": "scrypt"})
    assert "codex-1 has changed this" in refusal["error"]

    conflict = seeds.pending_conflict(room, "port", 1, 2**70 + 1)
    [seen] = served.data("conflicts")
    entries.store(room.space, entries.Writer("claude-1"), "port", 3)
    choice = {"id": conflict, "version": seen["version"], "value": seen["incoming"]["json"]}
    assert "changed meanwhile" in served.answer("conflicts/settle", choice)["error"]
    [seen] = served.data("conflicts")
    assert seen["stored"]["json"] == "3"
    served.data("conflicts/settle", choice | {"version": seen["version"]})
    assert seeds.value_of(room, "port") == 2**70 + 1


def test_the_outcome_is_of_all_worktrees(app, other, served):
    other.change("a.txt", 5, to="one")
    app.worktree("third").change("a.txt", 5, to="two")
    matrix = served.data("matrix")
    assert (matrix["here"]["outcome"], matrix["whole"]["outcome"]) == ("clear", "collides")


def test_it_outlives_the_worktree_in_which_it_started(app, other, serve):
    served = serve(other)
    branch(app, "one", {"b.txt": "b\n"})
    app.git("worktree", "remove", other.root)
    assert [each["branch"] for each in served.data("plan")["branches"]] == ["one"]
    assert served.request("/api/export", served.bearer)[0] == 200
    assert states(served) == [["clear", "clear"]]
    assert [each["root"] for each in served.data("peers")["worktrees"]] == [str(app.root)]


def test_merge_says_what_a_new_project_lacks(serve, tmp_path):
    repo = Repo.create(tmp_path / "new", branch="live")
    served = serve(repo)
    assert served.data("plan") == {"lack": "commit"}
    assert "no commit yet" in repo.run("plan").stderr
    repo.write("a.txt", "a\n")
    repo.commit()
    wait_for(lambda: served.data("plan") == {"lack": "default branch"})


def test_peers_that_are_here_differ_in_colour(app, served):
    for host in ("claude", "codex", "codex", "gemini", "gemini"):
        InProcess(app, host).prompt()
    shown = {each["name"]: each["colour"] for each in served.data("peers")["peers"]}
    assert len({colour_of(name) for name in shown}) < len(set(shown.values())) == len(shown)
