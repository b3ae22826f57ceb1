import difflib
import random
from itertools import permutations

import pytest

from elbowroom.edits.format import unified_diff
from elbowroom.edits.staleness import is_stale
from elbowroom.text import redaction

BASE = """\
import os

function load(name) {
  if (!name) {
    return null;
  }
  const text = read(name);
  log("loaded");
  return parse(text);
}

function store(name, value) {
  if (!name) {
    return null;
  }
  write(name, value);
  log("loaded");
}

function close() {
  flush();
}
"""


def edited(old, new):
    assert BASE.count(old) == 1
    return BASE.replace(old, new)


def diff(old, new, path="a.js", context=3):
    sides = old.splitlines(True), new.splitlines(True)
    return "".join(difflib.unified_diff(*sides, f"a/{path}", f"b/{path}", n=context))


def stale(logged, text, path="a.js"):
    return is_stale(logged, path, None if text is None else text.encode())


EDITS = {
    "a new line": edited("  flush();\n", "  flush();\n  release(handle);\n"),
    "a replaced line": edited("parse(text)", "decode(text)"),
    "an extended line": edited("import os", "import os, sys"),
    "a shortened line": edited("write(name, value);", "write(name"),
    "a deletion": edited("  const text = read(name);\n", ""),
    "a deletion of one of two equal lines": edited('value);\n  log("loaded");\n', "value);\n"),
    "a deletion at the end": edited("\nfunction close() {\n  flush();\n}\n", ""),
    "a deletion at the start": edited("import os\n\n", ""),
    "a brace": edited("  flush();\n", "  flush();\n  }\n"),
    "a second brace at the end": BASE + "}\n",
    "a line that occurs elsewhere": edited("  flush();\n", "  return null;\n  flush();\n"),
    "a line that occurs once above": edited("  flush();\n", "  flush();\n  write(name, value);\n"),
    "two lines swapped": edited(
        '  log("loaded");\n  return parse(text);\n', '  return parse(text);\n  log("loaded");\n'
    ),
    "indentation": edited("  flush();", "\tflush();"),
    "a trailing space": edited("  flush();", "  flush(); "),
    "a blank line added": edited("  write(", "\n  write("),
    "a blank line removed": edited("\nfunction store", "function store"),
    "two hunks": edited("import os", "import re").replace("flush()", "sync()"),
}
each_edit = pytest.mark.parametrize("new", EDITS.values(), ids=EDITS)


@each_edit
@pytest.mark.parametrize("context", [2, 3])
def test_an_edit_is_live_until_it_is_reverted(new, context):
    logged = diff(BASE, new, context=context)
    assert not stale(logged, new)
    assert stale(logged, BASE)
    assert stale(logged, None)


@each_edit
def test_an_edit_outlives_being_pushed_down_or_reindented(new):
    assert not stale(diff(BASE, new), "// a licence\n" * 30 + new)
    assert not stale(diff(BASE, new), "".join(f"    {line}" for line in new.splitlines(True)))


@each_edit
def test_line_ends_and_a_bom_change_nothing(new):
    def windows(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    for logged in (diff(BASE, new), diff(windows(BASE), windows(new)), windows(diff(BASE, new))):
        for saved in (str, windows):
            assert not stale(logged, saved(new))
            assert stale(logged, saved(BASE))


@pytest.mark.parametrize("name", ["a new line", "a brace", "a line that occurs elsewhere"])
def test_an_edited_neighbour_changes_no_verdict(name):
    logged = diff(BASE, EDITS[name])
    assert not stale(logged, EDITS[name].replace("flush()", "flushAll()"))
    assert stale(logged, BASE.replace("flush()", "flushAll()"))


@pytest.mark.parametrize("body", ["", "    log()\n", "    log()\n\n", "    log()\n    check()\n"])
@pytest.mark.parametrize(
    "ending", ["    return True\n", "    return False\n    return True\n", "    log()\n"]
)
def test_blank_lines_after_a_change_are_not_the_files_end(body, ending):
    functions = [f"def a():\n{body}    return False\n", f"def b():\n{body}    return True\n"]
    for order in permutations([*functions, "def c():\n    pass\n"]):
        old = "\n\n".join(order)
        new = old.replace("    return False\n", ending)
        hooks = unified_diff("a.js", old.encode(), new.encode()).decode()
        for logged in (hooks, hooks.rstrip(), diff(old, new, context=1), diff(old, new)):
            assert not stale(logged, new), logged
            assert stale(logged, old), logged


def test_added_lines_may_move_on_their_own():
    logged = diff(BASE, EDITS["a new line"])
    assert not stale(logged, edited("  write(", "  release(handle);\n  write("))


def test_an_edit_that_was_written_over_is_stale():
    assert stale(diff(BASE, EDITS["a replaced line"]), edited("parse(text)", "eval(text)"))


def test_half_of_a_new_file_keeps_it_live():
    lines = [f"const setting{n} = {n};\n" for n in range(10)]
    logged = diff("", "".join(lines))
    assert not stale(logged, "".join(lines[::2]))
    assert stale(logged, "".join(lines[::3]))
    assert stale(logged, "")


@pytest.mark.parametrize(
    "logged",
    [
        "-  flush();\n+  sync();",
        "- flush();\n+ sync();",
        "@@\n function close() {\n-  flush();\n+  sync();\n",
        "--- a/a.js\n+++ b/a.js\n@@ -900,70 +1,2 @@\n-  flush();\n+  sync();\n",
        "--- /home/ada/app/a.js\n+++ /home/ada/app/a.js\n@@\n-  flush();\n+  sync();\n",
        "Here it is:\n```diff\n-  flush();\n+  sync();\n```",
        "*** Begin Patch\n*** Update File: a.js\n@@\n-  flush();\n+  sync();\n*** End Patch",
        "+  sync();",
        "-  flush();",
    ],
)
def test_sloppy_diffs_are_read(logged):
    assert not stale(logged, edited("flush", "sync"))
    assert stale(logged, BASE)


@pytest.mark.parametrize("logged", ["", "I renamed a variable", "@@", "--- a/a.js\n+++ b/a.js\n"])
def test_an_unreadable_diff_is_kept_while_the_file_exists(logged):
    assert not stale(logged, BASE)
    assert stale(logged, None)


@pytest.mark.parametrize(
    "logged",
    [
        "--- a/a.js\n+++ /dev/null\n@@ -1 +0,0 @@\n-import os\n",
        "*** Begin Patch\n*** Delete File: a.js\n*** End Patch",
        "diff --git a/a.js b/b.js\nsimilarity index 100%\nrename from a.js\nrename to b.js\n",
    ],
)
def test_a_files_removal_is_live_while_it_is_gone(logged):
    assert not stale(logged, None)
    assert stale(logged, BASE)


def test_a_diff_of_several_files_is_judged_on_this_ones_part():
    new = EDITS["a new line"]
    logged = diff("x\n", "y\n" * 50, "lib/a.js") + diff(BASE, new)
    assert not stale(logged, new)
    assert stale(logged, BASE)
    assert stale(logged, "x\n", "lib/a.js")
    assert not stale(logged, BASE, "unnamed.js")


def test_a_masked_secret_matches_the_real_one():
    new = edited("  flush();", '  flush({password: "not-a-real-one"});')
    logged = redaction.mask(diff(BASE, new))
    assert "[masked]" in logged
    assert not stale(logged, new)
    assert stale(logged, BASE)


def test_a_secret_that_is_named_on_the_line_above_matches_too():
    old = "env:\n- name: DB_PASSWORD\nport: 1\n"
    new = old.replace("port", "  value: swordfish\nport")
    logged = redaction.mask(diff(old, new))
    assert "swordfish" not in logged
    assert not stale(logged, new)
    assert stale(logged, old)


def test_a_file_of_equal_lines_is_judged_too():
    logged = "@@ -1 +1 @@\n" + " x\n x\n-x\n+y\n" * 5000
    assert not stale(logged, "x\nx\ny\n" * 5000)
    assert stale(logged, "x\n" * 15000)


def test_no_diff_and_no_file_is_an_error():
    chance = random.Random(4)
    pieces = [*diff(BASE, EDITS["two hunks"]).splitlines(), "+", "-", "", "@@", "\\", "\ud800"]
    pieces += ["+++ /dev/null", "diff --git a/a.js b/a.js", "new file mode 100644", '--- "\\']
    pieces += [
        "*** Begin Patch",
        "*** Add File: a.js",
        "+[masked]",
        '+++ "\ud800"',
        "rename from x",
    ]
    verdicts = {
        is_stale(
            "\n".join(chance.choices(pieces, k=chance.randint(1, 12))),
            "a.js",
            chance.choice([BASE.encode(), b"", chance.randbytes(40)]),
        )
        for _ in range(5000)
    }
    assert verdicts == {True, False}
