"""What the search for breaks cannot read is never clear, and what it can read is used."""

import json
import os
from functools import partial

import pytest

from elbowroom import limits
from elbowroom.breaks import search
from elbowroom.collisions.check import Check
from elbowroom.git import deadline
from elbowroom.repo.room import Room
from support.branches import plan
from support.hooked import Hooked
from support.repos import Repo

# For each language: its files, with the library first, and the path and text of a new use.
LANGUAGES = {
    "python": (
        {"lib.py": "def old(a):\n    return a\n\n\ndef kept():\n    return 0\n"},
        "use.py",
        "import lib\n\n\ndef first():\n    return lib.old(1)\n\n\ndef last():\n    return 2\n",
    ),
    "typescript": (
        {
            "lib.ts": "export function old(a: number) {\n  return a;\n}\n\n"
            "export function kept() {\n  return 0;\n}\n"
        },
        "use.ts",
        'import * as lib from "./lib";\n\nfunction first() {\n  return lib.old(1);\n}\n\n'
        "function last() {\n  return 2;\n}\n",
    ),
    "go": (
        {
            "lib.go": "package app\n\nfunc old(a int) int {\n\treturn a\n}\n\n"
            "func kept() int {\n\treturn 0\n}\n",
            "go.mod": "module app\n",
        },
        "use.go",
        "package app\n\nfunc first() int {\n\treturn old(1)\n}\n\n"
        "func last() int {\n\treturn 2\n}\n",
    ),
    "rust": (
        {
            "src/lib.rs": "pub fn old(a: i32) -> i32 {\n    return a;\n}\n\n"
            "pub fn kept() -> i32 {\n    return 0;\n}\n",
            "Cargo.toml": '[package]\nname = "app"\n',
        },
        "src/main.rs",
        "fn first() -> i32 {\n    return app::old(1);\n}\n\nfn last() -> i32 {\n    return 2;\n}\n",
    ),
    "java": (
        {
            "Lib.java": "class Lib {\n  static int old(int a) {\n    return a;\n  }\n\n"
            "  static int kept() {\n    return 0;\n  }\n}\n"
        },
        "Use.java",
        "class Use {\n  int first() {\n    return Lib.old(1);\n  }\n\n"
        "  int last() {\n    return 2;\n  }\n}\n",
    ),
}
DRAFTS = ["draft(", "if (x) {", 'x = "open', "x = [1,", "}", "a.", "("]


class Scene:
    """They have the library, and I add a use of it."""

    def __init__(self, root, language):
        files, self.user, self.use = LANGUAGES[language]
        self.library, self.text = next(iter(files.items()))
        self.renamed = self.text.replace("old", "fresh")
        self.me = Repo.create(root / "app", files, branch="me")
        self.other = self.me.worktree("other")

    def outcomes(self, theirs, mine):
        """What is found, or else the causes of what was not checked. Both sides must agree."""
        self.other.write(self.library, theirs)
        self.me.write(self.user, mine)
        mine, theirs = map(found_in, (self.me, self.other))
        assert mine == theirs
        return mine


def report_of(repo):
    return Check(Room(str(repo.root), read_only=True)).everything()


def found_in(repo):
    report = report_of(repo)
    return {each.kind for each in report.warnings} or {each.cause for each in report.reasons}


@pytest.fixture(params=LANGUAGES)
def scene(request, tmp_path):
    return Scene(tmp_path, request.param)


@pytest.fixture
def python(tmp_path):
    return Scene(tmp_path, "python")


def typed_before(text, words, draft):
    """With a new line above the one that has the words, indented like it."""
    line = next(each for each in text.splitlines() if words in each)
    return text.replace(line, line.removesuffix(line.lstrip()) + f"{draft}\n{line}")


def test_a_half_typed_line_elsewhere_hides_no_break(scene):
    for draft in DRAFTS:
        theirs = typed_before(scene.renamed, "return 0", draft)
        assert scene.outcomes(theirs, scene.use) == {"breaks"}, draft
        mine = typed_before(scene.use, "return 2", draft)
        assert scene.outcomes(scene.renamed, mine) == {"breaks"}, draft
    assert scene.outcomes(scene.renamed + "def draft(:\n", scene.use + "def draft(:") == {"breaks"}


def test_a_half_typed_line_that_bears_on_nothing_is_clear(scene):
    for draft in DRAFTS:
        theirs = typed_before(scene.text.replace("kept", "other"), "return 0", draft)
        assert scene.outcomes(theirs, typed_before(scene.use, "return 2", draft)) == set(), draft


def test_a_half_typed_use_or_definition_is_not_clear_and_no_warning(scene):
    assert scene.outcomes(scene.renamed, scene.use.replace("old(1)", "old(1, (")) == {"syntax"}
    for typed in ("old((", "fresh((", "(("):
        assert scene.outcomes(scene.text.replace("old(", typed), scene.use) == {"syntax"}, typed


def test_no_keystroke_of_a_new_line_in_the_library_raises_a_warning(scene):
    scene.me.write(scene.user, scene.use)
    line = 'if (kept("a", [1])) { old(2); }'
    for end in range(1, len(line)):
        scene.other.write(scene.library, typed_before(scene.text, "return a", line[:end]))
        assert report_of(scene.me).warnings == [], line[:end]


def test_a_long_string_and_a_generated_file_are_read(scene):
    mine = scene.use.replace("return 2", f'return "{"x(" * 3000}"')
    assert scene.outcomes(scene.renamed, mine) == {"breaks"}
    mark = "#" if scene.library.endswith(".py") else "//"
    assert scene.outcomes(f"{mark} @generated\n{scene.renamed}", scene.use) == {"breaks"}


@pytest.mark.parametrize(
    "filler",
    ["\n" * limits.SOURCE_BYTES, "\n" * limits.FILE_BYTES, "f(1);" * 5000],
    ids=["big", "too big to merge", "minified"],
)
def test_a_file_that_is_skipped_is_not_clear(scene, filler):
    assert scene.outcomes(scene.renamed, scene.use + filler) == {"skipped"}
    assert scene.outcomes(scene.renamed + filler, scene.use) == {"skipped"}
    assert scene.outcomes(scene.text, scene.use + filler) == set()  # they have changed nothing


def test_nesting_too_deep_to_read_is_not_clear(python):
    deep = python.use + "x = " + "[\n" * 5000 + "lib" + "]\n" * 5000
    assert python.outcomes(python.renamed, deep) == {"skipped"}


def test_code_in_a_string_of_a_half_typed_file_is_no_use(python):
    mine = 'import lib\n\nTEXT = """\nlib.old(1)\n"""\n\n\ndef draft(:\n'
    assert "breaks" not in python.outcomes(python.renamed, mine)


def test_a_half_typed_field_changes_no_parameters(tmp_path):
    text = "from dataclasses import dataclass\n\n\n@dataclass\nclass P:\n    a: int\n    b: int\n"
    me = Repo.create(tmp_path / "app", {"lib.py": text}, branch="me")
    me.worktree("other").write("lib.py", text.replace("b: int", "b: dict["))
    me.write("use.py", "from lib import P\n\nP(1, 2)\n")
    assert found_in(me) == {"syntax"}


def test_past_the_limit_of_files_nothing_is_clear_or_ready(python, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_FILES", 3)
    monkeypatch.setattr(search, "_FEW_FILES", 2)
    python.me.git("branch", "main")
    for number in range(4):
        python.me.write(f"a{number}.py", "x = 1\n")
    assert found_in(python.me) == set()
    for number in range(4):
        python.other.write(f"b{number}.py", "x = 1\n")
    python.other.write(python.library, python.renamed)
    python.me.write(python.user, python.use)
    assert found_in(python.me) == {"skipped"}
    python.me.commit()
    python.other.commit()
    made = plan(python.me, "other", "me")
    assert (made.order, list(made.unchecked)) == (["other"], ["me"])
    assert "only the first 3 changed source files" in made.unchecked["me"].details[0]


def test_a_grammar_that_cannot_load_is_an_error_and_costs_no_conflict(python):
    python.me.git("branch", "main")
    python.outcomes(python.renamed, python.use)
    damaged = python.me.root.parent / "damaged"
    damaged.mkdir()
    (damaged / "tree_sitter_python.py").write_text("raise ImportError('damaged')\n")
    run = partial(python.me.run, env=os.environ | {"PYTHONPATH": str(damaged)})
    done = run("check", "--json")
    assert (done.returncode, json.loads(done.stdout)["outcome"]) == (2, "not-fully-checked")
    assert "Traceback" not in done.stderr
    python.me.commit()
    python.other.commit()
    assert json.loads(run("plan", "--json").stdout)["unchecked"]
    python.me.write(python.library, python.text.replace("old", "mine"))
    assert json.loads(run("check", "--json").stdout)["collisions"][0]["kind"] == "conflict"


def test_a_deadline_that_passes_between_gits_answers_is_not_clear(python, monkeypatch):
    python.outcomes(python.renamed, python.use)
    sought = search.Search.against

    def late(*arguments):
        with deadline.within(0):
            return sought(*arguments)

    monkeypatch.setattr(search.Search, "against", late)
    assert found_in(python.me) == {"error"}


def test_an_agent_is_not_told_again_of_a_break_that_was_out_of_sight(python):
    python.other.write(python.library, python.renamed)
    claude = Hooked(python.me)
    assert "fresh" in claude.write(python.user, python.use).told
    for text in (python.renamed.replace("fresh(", "fresh(("), python.renamed):
        python.other.write(python.library, text)
        assert not claude.prompt("Go on").told


SHIMS = {
    "test": 'if name == "Lazy":\n        return 1\n    raise AttributeError(name)',
    "chain": 'if name in ("A", "B") or name == "Lazy":\n        return 1\n'
    '    elif name == "C":\n        return 2\n    else:\n        raise AttributeError(name)',
    "table": "if name not in MOVED:\n        raise AttributeError(name)\n    return MOVED[name]",
}


def with_shim(text, body):
    return f'{text}\n\nMOVED = {{"Lazy": 1}}\n\n\ndef __getattr__(name):\n    {body}\n'


@pytest.mark.parametrize("body", SHIMS.values(), ids=SHIMS)
def test_a_getattr_hides_only_the_names_that_it_serves(python, body):
    theirs = with_shim(python.renamed, body)
    assert python.outcomes(theirs, python.use) == {"breaks"}
    assert python.outcomes(theirs.replace("Lazy", "old"), python.use) == set()


@pytest.mark.parametrize(
    "body",
    [
        "return getattr(other, name)",
        'if name.startswith("o"):\n        return 1\n    raise AttributeError(name)',
        'name = name.title()\n    if name == "Old":\n        return 1\n    raise AttributeError',
        "MOVED.update(more())\n    " + SHIMS["table"],
    ],
)
def test_a_name_that_a_getattr_may_serve_is_uncertain(python, body):
    assert python.outcomes(with_shim(python.renamed, body), python.use) == {"uncertain"}
    assert python.outcomes(with_shim(python.text, body), python.use) == set()


def test_both_sides_hear_of_a_call_by_another_name(python):
    python.me.write("api.py", "from lib import old as alias\n")
    python.me.commit()
    python.other.git("merge", "me")
    theirs = python.text.replace("old(a)", "old(a, b)")
    assert python.outcomes(theirs, "import api\n\napi.alias(1)\n") == {"breaks"}
