"""Workspaces that only Jujutsu knows, as seen from the checkout that it shares with git."""

import json
import shutil

import pytest


def field(number, value):
    size = len(value)
    length = bytes([size] if size < 128 else [size & 127 | 128, size >> 7])
    return bytes([number << 3 | 2]) + length + value


def put(folder, name, data):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)


def share_with_jujutsu(repo, workspaces, *, notes_paths=True):
    """Writes the fields of `.jj` that jj 0.40 writes for these workspaces' names and folders."""
    workspaces, store = {"default": repo.root, **workspaces}, repo / ".jj/repo"
    view, index = field(1, b"c" * 200) + b"\x60\x01", b""
    for name, folder in workspaces.items():
        named = field(1, name.encode())
        put(folder, ".jj/.gitignore", b"/*\n")
        put(folder, ".jj/working_copy/checkout", field(2, b"o" * 64) + field(3, name.encode()))
        view += field(8, named + field(2, b"c" * 20))
        index += field(1, named + field(2, f"../../../{folder.name}".encode()))
    put(store, "op_heads/heads/0a", b"")
    put(store, "op_store/operations/0a", field(1, b"\x0b") + field(2, b"\x09"))
    put(store, "op_store/views/0b", view)
    if notes_paths:
        put(store, "workspace_store/index", index)


def reasons(repo, *paths):
    said = json.loads(repo.run("check", "--json", *paths).stdout)
    assert said["outcome"] == ("not-fully-checked" if said["reasons"] else "clear")
    return [(each["cause"], each["message"]) for each in said["reasons"]]


@pytest.mark.parametrize("notes_paths", [True, False])
def test_no_worktree_is_clear_beside_a_workspace_that_git_does_not_know(app, other, notes_paths):
    workspaces = {"known": other.root, "second": app.root.parent / "second"}
    share_with_jujutsu(app, workspaces, notes_paths=notes_paths)
    said = "The Jujutsu workspace second is not compared: git does not know it."
    assert reasons(app) == reasons(app, "a.txt") == reasons(other) == [("jujutsu", said)]


def test_a_workspace_that_was_deleted_or_forgotten_does_not_count(app):
    second = app.root.parent / "second"
    share_with_jujutsu(app, {"second": second})
    share_with_jujutsu(app, {}, notes_paths=False)
    assert reasons(app) == []
    share_with_jujutsu(app, {"second": second})
    shutil.rmtree(second)
    assert reasons(app) == []


@pytest.mark.parametrize("damage", [b"", b"\x0a", b"\xff" * 40, b"\x0a\x7f\x00"])
def test_a_damaged_operation_does_not_stop_the_check(app, damage):
    share_with_jujutsu(app, {})
    put(app.root, ".jj/repo/op_store/operations/0a", damage)
    assert reasons(app) == []
