"""What goes into a secret-named or ignored file is in no record, however it was written."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from elbowroom.agents import logging_edits
from elbowroom.guard.shell import script
from elbowroom.memory import row_masking, upkeep
from elbowroom.memory.search import index
from elbowroom.memory.timeline import events, query
from elbowroom.repo.room import Room
from elbowroom.store import connecting, migrations
from elbowroom.text.redaction import commands, file_values, mask
from support.files import files_holding
from support.in_process import InProcess, room_of
from support.repos import Repo

VALUE = "marmalade"  # no pattern would take it for a secret
WRITES = [
    "echo K={v} > {f}",
    "echo {v}>>{f}",
    "printf '%s\\n' \"{v}\" | tee -a {f}",
    "cat > {f} <<EOF\n{v}\nEOF",
    "cat <<'EOF' >{f}\na; {v}\nEOF",
    "tee {f} <<< {v}",
    "echo old > {f}; sed -i s/old/{v}/ {f}",
    "python3 -c \"open('{f}', 'w').write('{v}')\"",
    "cd conf && echo {v} > ../{f}",
    "cd .\necho {v} > {f}",
    "F={f}; V={v}; echo $V > $F",
    "sh -c 'echo {v} > {f}'",
    "sh conf/set.sh {v} {f}",
    "echo {v} " + "and so on " * 300 + "> {f}",
]


@pytest.fixture
def repo(tmp_path):
    files = {".gitignore": "*.cfg\n", "a.txt": "a\n", "conf/set.sh": 'echo "$1" > "$2"\n'}
    return Repo.create(tmp_path / "app", files)


def shown(repo):
    with room_of(repo) as room:
        timeline = list(query.newest_first(room, query.Filter(with_turns=True)))
    runs = (["export"], ["search", "--json", f"{VALUE} txt cfg env yaml"], ["log", "--json"])
    return "".join([str(timeline), *(repo.run(*words).stdout for words in runs)])


@pytest.mark.parametrize("file", [".env.local", "local.cfg"])
@pytest.mark.parametrize("write", WRITES, ids=lambda line: line[:30])
def test_a_command_is_logged_without_what_it_writes_there(repo, write, file):
    line = write.format(v=VALUE, f=file) + "\necho hello >> a.txt"
    with room_of(repo) as room:
        read = script.read(room, line, str(repo.root))
        assert VALUE not in logging_edits.shown_command(room, read, 300)
    InProcess(repo).at_work().run(line)
    assert VALUE in repo.read(file)
    assert "a.txt" in (seen := shown(repo))
    assert VALUE not in seen


@pytest.mark.parametrize(
    "line",
    [
        "Set-Content -Path local.cfg -Value {v}",
        "'{v}' | Out-File .env",
        '"{v}" >> .env',
        "[IO.File]::WriteAllText('.env', '{v}')",
        "@'\n{v}\n'@ | Add-Content .env",
        "$v = '{v}'; $v > .env",
    ],
)
def test_powershell_is_no_different(repo, line):
    line = line.format(v=VALUE)
    with room_of(repo) as room:
        read = script.read(room, line, str(repo.root), powershell=True)
        assert VALUE not in logging_edits.shown_command(room, read, 300)
    assert VALUE not in commands.outline(line)


@pytest.mark.parametrize(
    "line",
    ["echo hello > a.txt", "sed -i 's/a/b c/' a.txt", "git checkout HEAD -- a.txt", "make fmt"],
)
def test_an_ordinary_command_stays_readable(repo, line):
    with room_of(repo) as room:
        read = script.read(room, line, str(repo.root))
        assert logging_edits.shown_command(room, read, 60) == line


def test_the_log_keeps_the_words_that_its_diff_has(repo):
    InProcess(repo).at_work().run(f"echo hello > a.txt; test -n {VALUE}")
    assert "by `echo hello > a.txt; test -n …`" in repo.run("search", "hello").stdout


@pytest.mark.parametrize("write", WRITES[:9], ids=lambda line: line[:30])
def test_a_command_that_an_agent_logs_itself_is_no_different(repo, agent, write):
    claude = agent(repo, "--tools", "all")
    for file in ("secrets.yaml", "local.cfg"):
        claude.call("log", action="cmd_run", content={"command": write.format(v=VALUE, f=file)})
    diff = f"--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-a\n+b\n--- /dev/null\n+++ b/x.cfg\n+{VALUE}\n"
    claude.call("log", action="file_edit", content={"file_path": "a.txt", "diff": diff})
    ordinary = "source env/x.cfg && pytest -k 'not slow' 2>&1 | tail -5"
    claude.call("log", action="cmd_run", content={"command": ordinary})
    assert ordinary in (seen := claude.call("get_recent", detail="full"))
    assert VALUE not in seen
    assert files_holding(repo / ".git/elbowroom", VALUE) == []


def by_a_reader(repo):
    room = Room(str(repo.root), read_only=True)
    return str([index.find(room, VALUE), *query.after(room, query.Filter(), 0)])


def by_the_dashboards_filter(repo):
    with room_of(repo) as room:
        return VALUE * len(query.places(room, query.Filter(text=VALUE)))


@pytest.mark.parametrize("look", [shown, by_a_reader, by_the_dashboards_filter])
def test_a_diff_goes_once_its_file_is_ignored(repo, look):
    InProcess(repo).at_work().run(f"echo {VALUE} > notes.txt")
    assert VALUE in look(repo)
    repo.write(".git/info/exclude", "notes.txt\n")
    assert VALUE not in look(repo)


def test_a_diff_whose_files_name_is_not_unicode_stops_nothing(repo):
    InProcess(repo).at_work().run("echo one > $'caf\\xe9.txt'; echo two > a.txt")
    assert "+two" in shown(repo)


def test_it_does_not_reach_an_archive_or_come_back_by_an_import(repo, agent, tmp_path):
    InProcess(repo).at_work().run(f"echo {VALUE} > notes.txt")
    repo.run("export", tmp_path / "before.json")
    repo.write(".git/info/exclude", "notes.txt\n")
    agent(repo, "--tools", "all").call("cleanup", scope="all", force=True)
    assert files_holding(repo / ".git/elbowroom/archives", "notes.txt")
    assert files_holding(repo / ".git/elbowroom/archives", VALUE) == []
    repo.run("import", tmp_path / "before.json")
    assert "notes.txt" in (seen := shown(repo))
    assert VALUE not in seen


def test_nothing_is_shown_or_erased_while_git_cannot_tell(repo, tmp_path, monkeypatch):
    InProcess(repo).at_work().write("notes.txt", f"{VALUE}\n")
    (git := tmp_path / "bin/git").parent.mkdir()
    failing = 'case "$*" in *check-ignore*) exit 128;; esac'
    git.write_text(f'#!/bin/sh\n{failing}\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(git.parent), prepend=":")
        assert "notes.txt" in (seen := repo.run("export").stdout)
        assert VALUE not in seen
    assert VALUE in shown(repo)


def test_a_reader_masks_only_the_events_that_another_release_wrote(repo, monkeypatch):
    room, masked, again = Room(str(repo.root)), row_masking.masked, []
    monkeypatch.setattr(row_masking, "masked", lambda *row: again.append(row) or masked(*row))
    for name in ("local.cfg", "a.txt"):
        content = {"diff": f"+{name} {VALUE}\n"}
        events.insert(room, events.Event(0, name, "a", "file_edit", content, [], [name], 1.0))
    room.space.query(
        "INSERT INTO events (id, agent, action, content, tags, files, created_at, project) "
        "VALUES ('old', 'a', 'cmd_run', ?, '[]', '[]', 1, '')",
        [json.dumps({"command": f"DB_PASSWORD={VALUE} make"})],
    )
    assert [hit.document.id for hit in index.find(room, VALUE)] == ["evt_2"]
    assert [row["id"] for _, row in again] == ["old"]


def test_what_an_earlier_release_stored_is_taken_out(repo):
    contents = {
        "secrets.yaml": {"diff": f"+db: {VALUE}\n"},
        "local.cfg": {"diff": f"+{VALUE}\n"},
        ".env": {"description": f"by `echo K={VALUE} > .env`"},
        "b.txt": {"description": f"2 files during `printf '{VALUE} and a line that was cu…`"},
        "a.txt": {"diff": f"+password = '{VALUE}'\n+an ordinary line\n"},
    }
    rows = [
        {"id": path, "agent": "a", "action": "file_edit", "content": json.dumps(content)}
        | {"tags": "[]", "files": json.dumps([path]), "created_at": time.time()}
        | {"worktree": str(repo.root), "project": ""}
        for path, content in contents.items()
    ]
    space = repo / ".git/elbowroom"
    steps = migrations.MIGRATIONS[: migrations.MIGRATIONS.index(migrations.SCREENING)]
    with closing(connecting.to_write(str(space / "space.db"), 1, steps)) as old:
        insert = f"INSERT INTO events ({', '.join(rows[0])}) VALUES (:{', :'.join(rows[0])})"
        old.executemany(insert, rows)
        note = "INSERT INTO notes (id, sender, body, created_at) VALUES ('n', 'a', ?, 1)"
        old.execute(note, [f"DB_PASSWORD={VALUE}"])
        rescue = "INSERT INTO rescues VALUES ('r', ?, 'credentials.json', 'a', 'lost', 1, ?)"
        old.execute(rescue, [str(repo.root), b"{}"])
        old.execute("INSERT INTO search_index (rowid, data) VALUES (?, ?)", [2**40 + 1, VALUE])
        old.execute("INSERT INTO recollections VALUES ('last upkeep', '', ?)", [time.time()])
    repo.write(space / "archives/events-20260101-000000-abcdef.json", json.dumps(rows))
    assert VALUE not in by_a_reader(repo)
    assert "an ordinary line" in (seen := shown(repo))
    assert VALUE not in seen
    assert "credentials.json" not in seen
    upkeep.upkeep_at(str(repo.root))
    assert files_holding(space, VALUE) == []
    assert files_holding(space / "archives", "an ordinary line")
    with closing(sqlite3.connect(space / "space.db")) as now:
        assert now.execute("SELECT count(*) FROM events").fetchone() == (len(rows),)


def test_a_handover_does_not_repeat_a_private_files_values(repo):
    repo.write(".env", "MAILER=k7hq2mzp\nREGION=us-east-1\n")
    repo.write("conf/local.cfg", "relay: 'w4rthog99'\n")
    claude = InProcess(repo).at_work()
    claude.prompt("Put SMS=p0larbear into .env.local")
    claude.read("conf/local.cfg")
    claude.send("stop", last_assistant_message="I tried k7hq2mzp and w4rthog99 in us-east-1.")
    seen = shown(repo) + repo.run("status").stdout
    assert "I tried [masked] and [masked] in us-east-1." in seen
    assert "Put SMS=[masked] into .env.local" in seen
    assert "p0larbear" not in seen


def test_code_that_names_such_a_file_stays():
    for line in ('load_dotenv(".env", override=True)', "PORT=3000 NODE_ENV=production # see .env"):
        assert mask(line) == line


@pytest.mark.parametrize(
    "piece", ['"', "'a", "\\", "a=", "A=", "> ", "<< ", ".env ", "a; ", "A1b2"]
)
def test_a_long_line_takes_linear_time(piece):
    def seconds(size):
        line, began = f".env {piece * size}", time.process_time()
        commands.outline(line), commands.files_handled(line), mask(line)
        file_values.repeated(line, "text")
        return time.process_time() - began

    assert seconds(40_000) < 30 * seconds(4000) + 0.05
