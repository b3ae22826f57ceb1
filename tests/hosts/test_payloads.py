"""What is peculiar to the payloads of OpenCode, Qwen Code, Pi and Cline."""

import pytest

from elbowroom import hosts
from elbowroom.agents.events import Read, Shell
from elbowroom.edits.edit import Edit
from elbowroom.hosts import reading


def action(host, tool, arguments):
    payload = {"session_id": "s", "tool_name": tool, "tool_input": arguments}
    return hosts.load(host).parse(payload, "PreToolUse").action


PATCH = "*** Begin Patch\n*** Update File: a.txt\n@@\n-x\n+y\n*** End Patch"
TWO_STEPS = [{"oldText": "x", "newText": "y"}, {"oldText": "z", "newText": "w"}]


@pytest.mark.parametrize(
    ("host", "tool", "arguments", "before", "after"),
    [
        ("opencode", "apply_patch", {"patchText": PATCH}, b"x\n", b"y\n"),
        (
            "kilo",
            "edit",
            {"filePath": "a.txt", "oldString": "x", "newString": "y", "replaceAll": True},
            b"x x",
            b"y y",
        ),
        ("pi", "edit", {"path": "@a.txt", "edits": TWO_STEPS}, b"x z", b"y w"),
        ("cline", "editor", {"path": "a.txt", "old_text": "x", "new_text": "y"}, b"x z", b"y z"),
        ("cline", "editor", {"path": "a.txt", "old_text": None, "new_text": "y"}, None, b"y"),
        ("cline", "apply_patch", {"input": PATCH}, b"x\n", b"y\n"),
        ("cline", "apply_patch", PATCH.removeprefix("*** Begin Patch\n"), b"x\n", b"y\n"),
    ],
)
def test_an_edit_is_foreseen(host, tool, arguments, before, after):
    [edit] = action(host, tool, arguments)
    assert (edit.path, edit.applied_to(before)) == ("a.txt", after)


def test_paths_lines_and_folders_mean_what_the_host_means(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    assert action("pi", "read", {"path": "~/a.txt", "offset": 3}) == Read("/home/me/a.txt", 3)
    assert action("qwen", "read_file", {"file_path": "a", "offset": 3, "limit": 2}) == ("a", 4, 5)
    in_folder = {"command": "ls", "directory": "src"}
    assert action("qwen", "run_shell_command", in_folder) == Shell("ls", "src")


def test_qwens_empty_prompt_after_a_tool_starts_no_turn():
    parse = hosts.load("qwen").parse
    assert parse({"session_id": "s", "prompt": ""}, "UserPromptSubmit") is None
    assert parse({"session_id": "s", "prompt": "Go"}, "UserPromptSubmit").prompt == "Go"


def test_qwen_is_not_taken_for_vs_code():
    payload = {"session_id": "s", "timestamp": "2026-01-01T00:00:00Z", "tool_use_id": "call"}
    assert reading.sender_of(payload, "qwen") == "qwen"


def test_clines_reads_and_insertions():
    assert action("cline", "read_files", {"query": "C:/a.txt"}) == Read("C:/a.txt")
    assert action("cline", "read_files", {"query": "a.txt:3-9"}) == Read("a.txt", 3, 9)
    assert action("cline", "read_files", {"query": "a.txt:3-EOF"}) == Read("a.txt", 3)
    insertion = {"path": "a.txt", "new_text": "not the whole file", "insert_line": 2}
    assert action("cline", "editor", insertion) == [Edit("a.txt")]


@pytest.mark.parametrize(
    "arguments",
    [
        {"commands": ["rm 'a b'"]},
        {"commands": "rm 'a b'"},
        {"commands": [{"command": "rm", "args": ["a b"]}]},
        {"command": "rm", "args": ["a b"]},
        {"cmd": "rm 'a b'"},
        ["rm 'a b'"],
        "rm 'a b'",
    ],
)
def test_every_form_of_clines_commands_is_read(arguments):
    assert action("cline", "run_commands", arguments) == Shell("rm 'a b'")
