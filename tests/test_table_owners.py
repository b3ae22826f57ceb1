"""Each table has one owning module. Other modules call its functions, and write no SQL for it."""

import ast
import re
from pathlib import Path

import pytest

import elbowroom
from elbowroom.store import history_migrations, migrations

MIGRATIONS = (*migrations.MIGRATIONS, *history_migrations.MIGRATIONS)
SOURCE = Path(elbowroom.__file__).parent

OWNERS = {
    "artifacts": ["memory/team/artifacts.py"],
    "claims": ["peers/claim_table.py"],
    "conflicts": ["memory/keyvalue/concurrent_writes.py"],
    "entries": ["memory/keyvalue/entries.py"],
    # The one shared table. Writing, paging and counting are three jobs with little in common.
    "events": [f"memory/timeline/{name}.py" for name in ("events", "query", "statistics")],
    "knowledge": ["memory/knowledge/knowledge.py"],
    "merge_rules": ["memory/keyvalue/rules.py"],
    "mutes": ["peers/mutes.py"],
    "note_ends": ["peers/notes.py"],
    "note_reads": ["peers/notes.py"],
    "notes": ["peers/notes.py"],
    "outbox": ["sync/outbox.py"],
    "peers": ["peers/peers.py"],
    "quoted_files": ["memory/screening_lists.py"],
    "recollections": ["peers/state.py"],
    "registrations": ["peers/registrations.py"],
    "remote_files": ["repo/other_machines.py"],
    "remote_peers": ["repo/other_machines.py"],
    "remote_work": ["repo/other_machines.py"],
    "rescues": ["checkpoints/permanent.py"],
    "search_backlog": ["memory/search/index.py"],
    "search_cue_lists": ["memory/search/cue_index.py"],
    "search_cues": ["memory/search/cue_index.py"],
    "search_index": ["memory/search/index.py"],
    "sessions": ["memory/timeline/sessions.py"],
    "named_files": ["memory/knowledge/sightings.py"],
    "stretches": ["authorship/stretches.py"],
    "sync_state": ["repo/other_machines.py"],
    "tasks": ["memory/team/tasks.py"],
    "unscreened": ["memory/screening_lists.py"],
    # The checkpoints' database.
    "commit_authors": ["authorship/commit_authors.py"],
    "commit_marks": ["authorship/commit_authors.py"],
    "contents": ["checkpoints/contents.py"],
    "contents_total": ["checkpoints/contents.py"],
    "landmarks": ["checkpoints/landmarks.py"],
    "last_seen": ["checkpoints/last_seen.py"],
    "lines_read": ["authorship/readings.py"],
    "losses": ["checkpoints/losses.py"],
    "news": ["news/items.py"],
    "open_calls": ["checkpoints/calls.py"],
    "refused_calls": ["checkpoints/refused_calls.py"],
    "changes": ["authorship/record.py"],
    "ledgers": ["authorship/ledgers.py"],
    "turns": ["authorship/turns.py"],
    "versions": ["checkpoints/versions.py"],
}
# A released migration is never edited, so these tables are still made.
RETIRED = {"facts", "turn_ends", "untold", "call_effects", "authorship", "sightings"}

# These work on all tables by design. postgres.py has the server's tables, not the space's.
EXCEPTIONS = (
    "store/",
    "memory/screening.py",
    "memory/search/sources.py",
    "sync/outbox.py",
    "sync/postgres.py",
    "sync/rows.py",
    "transfer/whole_space.py",
)

COMPUTED = "{}"  # stands for each field of an f-string
NAME = r"(?:\w+|\{\})"
TABLE_LIST = re.compile(
    rf"\b(?:FROM|JOIN|INTO|TABLE|UPDATE(?: OR \w+)?)\s+({NAME}(?:(?: AS \w+)?,\s*{NAME})*)"
)
CONDITION = re.compile(r"\b(?:WHERE|ORDER BY|IS (?:NOT )?NULL)\b|\b(?:LIMIT|IN) [(?]|[=<>] \?")


def strings_in(node):
    """Each string with its line. An f-string is one string, and docstrings are left out."""
    if isinstance(node, ast.JoinedStr):
        parts = [each.value if isinstance(each, ast.Constant) else COMPUTED for each in node.values]
        yield node.lineno, "".join(parts)
        for field in node.values:
            if isinstance(field, ast.FormattedValue):
                yield from strings_in(field.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.lineno, node.value
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


def tables_in(tree):
    """Each table that SQL names or `archive.remove` is given, with its line."""
    for line, text in strings_in(tree):
        for listed in TABLE_LIST.findall(text):
            yield from ((line, each.split()[0]) for each in listed.split(","))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "archive.remove":
            table = node.args[1]
            yield node.lineno, table.value if isinstance(table, ast.Constant) else COMPUTED


def violations(module, source):
    if module.startswith(EXCEPTIONS):
        return []
    tree, found = ast.parse(source), []
    for line, table in tables_in(tree):
        if table == COMPUTED:
            found.append(f"{module}:{line} computes a table's name")
        elif table in RETIRED or module not in OWNERS.get(table, [module]):
            found.append(f"{module}:{line} uses `{table}`, which it does not own")
    if not found and not any(module in owners for owners in OWNERS.values()):
        lines = [line for line, text in strings_in(tree) if CONDITION.search(text)]
        found = [f"{module}:{line} has an SQL condition, but owns no table" for line in lines]
    return found


def test_only_a_tables_owner_has_sql_for_it():
    modules = {file.relative_to(SOURCE).as_posix(): file for file in SOURCE.rglob("*.py")}
    assert len(modules) > len(OWNERS)
    assert [
        violation
        for module, file in sorted(modules.items())
        for violation in violations(module, file.read_text(encoding="utf-8"))
    ] == []


def test_every_table_has_an_owner():
    schema = "\n".join(statement for step in MIGRATIONS for statement in step)
    tables = re.findall(r"CREATE (?:VIRTUAL )?TABLE (?:IF NOT EXISTS )?(\w+)", schema)
    assert set(tables) == OWNERS.keys() | RETIRED


def test_every_listed_owner_uses_its_table():
    for table, owners in OWNERS.items():
        for module in owners:
            tree = ast.parse((SOURCE / module).read_text(encoding="utf-8"))
            assert table in {name for _, name in tables_in(tree)}, module


@pytest.mark.parametrize(
    ("module", "source", "expected"),
    [
        ("peers/peers.py", 'run("DELETE FROM claims WHERE peer_id = ?")', "uses `claims`"),
        ("peers/peers.py", 'run(f"SELECT {columns} FROM " "notes")', "uses `notes`"),
        ("peers/peers.py", 'run("SELECT 1 FROM peers AS p, notes")', "uses `notes`"),
        ("peers/peers.py", 'run("SELECT 1 FROM peers JOIN notes")', "uses `notes`"),
        ("peers/peers.py", 'run("UPDATE OR REPLACE claims SET until = 0")', "uses `claims`"),
        ("peers/peers.py", 'run("INSERT INTO facts VALUES (1, 2)")', "uses `facts`"),
        ("peers/peers.py", 'run(f"SELECT count(*) FROM {table}")', "computes a table's name"),
        ("memory/upkeep.py", 'archive.remove(space, "events", old)', "uses `events`"),
        ("agents/briefing.py", 'select(room, "id = ?")', "has an SQL condition"),
        ("agents/briefing.py", 'select(room, "true ORDER BY seq")', "has an SQL condition"),
    ],
)
def test_sql_in_the_wrong_place_is_found(module, source, expected):
    [violation] = violations(module, source)
    assert expected in violation
