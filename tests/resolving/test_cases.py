"""Each case is one text. `«base¦ours¦theirs¦result»` is where the versions differ."""

import re

import pytest

from elbowroom import limits
from elbowroom.resolving.formats import choosing
from elbowroom.resolving.regions import Markers
from elbowroom.resolving.resolver import LEFT, PROPOSED, RESOLVED, resolve


def versions(case):
    def version(n):
        return re.sub("«(.*?)»", lambda found: [*found[1].split("¦"), ""][n], case, flags=re.S)

    return [version(n).encode() for n in range(4)]


def check(path, case, outcome):
    base, ours, theirs, expected = versions(case)
    found = resolve(path, base, ours, theirs)
    assert found.conflicts, "git merges this"
    assert (found.outcome, found.text.decode()) == (outcome, expected.decode()), found.reason
    swapped = resolve(path, base, theirs, ours)
    assert swapped.outcome == outcome
    assert sorted(re.findall(rb"\w+", swapped.text)) == sorted(re.findall(rb"\w+", expected))


def both(one, other):
    """Each side adds its text at one place, and ours comes first."""
    return f"«¦{one}¦{other}¦{one}{other}»"


def by_name(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases.keys())


SETTLED = {
    "imports stay sorted": (
        "a.py",
        "import abc\n«¦import re\n¦import os\n¦import os\nimport re\n»import sys\n",
    ),
    "names of an import": ("a.py", "from a import b, «¦y, ¦x, ¦x, y, »z\n"),
    "one side wraps the import": (
        "a.py",
        "from a import «b, z¦(\n    b,\n    c,\n    z,\n)"
        "¦b, d, z¦(\n    b,\n    c,\n    d,\n    z,\n)»\n",
    ),
    "one new import from both": (
        "a.py",
        "import os\n«¦from a import c\n¦from a import b\n¦from a import c, b\n»",
    ),
    "an import goes and one comes": (
        "a.py",
        "«import os\n¦¦import os\nimport re\n¦import re\n»import sys\n",
    ),
    "the last imports": (
        "a.py",
        "import z\n" + both("from b import c\n", "import a\n") + "\n\nX = 1\n",
    ),
    "an import goes before a constant": (
        "a.py",
        "import os\n«¦\nX = 1\n¦import re\n¦import re\n\nX = 1\n»",
    ),
    "functions": (
        "a.py",
        "def f():\n    pass\n"
        + both("\n\n# G\ndef g():\n    return 1\n", "\n\n@h\ndef i():\n    return 1\n"),
    ),
    "a body changes beside a new function": (
        "a.py",
        "def f():\n    return «1¦2¦1¦2»\n«¦¦\n\ndef g():\n    pass\n¦\n\ndef g():\n    pass\n»",
    ),
    "methods in place of pass": (
        "a.py",
        "class A:\n    «pass¦def f(s): ...¦def g(s): ...¦def f(s): ...\n    def g(s): ...»\n",
    ),
    "a method and a function": (
        "a.py",
        "class A:\n    x = 1\n«¦\n\ny = 2\n¦    z = 3\n¦    z = 3\n\n\ny = 2\n»",
    ),
    "exports": (
        "a.py",
        "__all__ = [\n    # core\n"
        + both('    "b",\n', '    "a",\n')
        + '    "A",\n    "z",\n    "c",\n]\n',
    ),
    "a dictionary": (
        "a.py",
        'X = {\n    "a": 0«¦,  # first\n    "b": 5'
        '¦,\n    "c": 7¦,  # first\n    "b": 5,\n    "c": 7»\n}\n',
    ),
    "a docstring": (
        "a.py",
        'def f():\n    """One.\n\n    Args:\n        a: A.\n'
        + both("        c: C.\n", "        b: The b.\n").replace(
            "¦        c: C.\n        b: The b.\n", "¦        b: The b.\n        c: C.\n"
        )
        + '    """\n',
    ),
    "a header comment stays single": (
        "a.py",
        "# Licence\n«¦import b\n¦import a\n¦import a\nimport b\n»import c\n",
    ),
    "TypeScript imports": ("a.ts", 'import { a, «¦c, ¦b, ¦b, c, »z } from "x";\n'),
    "an interface": (
        "a.ts",
        "interface I {\n  z: 1;\n  a: 1;\n" + both("  c(): void;\n", "  b?: string;\n") + "}\n",
    ),
    "exported functions": (
        "a.js",
        "export const z = 0;\n"
        + both("\n/** G */\nexport function g() {}\n", "\n/** F */\nexport function f() {}\n"),
    ),
    "a component's object": ("a.tsx", "const o = { z: <A />, a«¦, c¦, b: 5¦, c, b: 5» };\n"),
    "Go imports": (
        "a.go",
        'package a\n\nimport «"fmt"¦(\n\t"fmt"\n\t"os"\n)'
        '¦(\n\t"fmt"\n\t"io"\n)¦(\n\t"fmt"\n\t"io"\n\t"os"\n)»\n',
    ),
    "Go methods of two types": (
        "a.go",
        "package a\n" + both("\nfunc (a *A) M() {}\n", "\nfunc (b B) M() {}\n"),
    ),
    "Go fields": (
        "a.go",
        "package a\n\ntype T struct {\n\tZ int\n\tA int\n"
        + both('\tC int `json:"c"`\n', "\tB int // b\n")
        + "}\n",
    ),
    "Rust uses": ("a.rs", "use a::«b¦{b, d}¦{b, c}¦{b, c, d}»;\n"),
    "Rust tests": (
        "a.rs",
        "mod t {\n    use super::*;\n"
        + both("\n    #[test]\n    fn b() {}\n", "\n    #[test]\n    fn c() {}\n")
        + "}\n",
    ),
    "Java overloads": (
        "A.java",
        "class A {\n    void f() {}\n"
        + both("    void f(int a) {}\n", "    void f(long a) {}\n")
        + "}\n",
    ),
    "Java imports": (
        "A.java",
        "import a.A;\n«¦import a.C;\n¦import a.B;\n¦import a.B;\nimport a.C;\n»\nclass X {}\n",
    ),
    "shell functions": ("a.sh", "set -e\n" + both("f() {\n  a\n}\n", "g() {\n  a\n}\n")),
    "the last key in JSON": (
        "package.json",
        '{\n  "dependencies": {\n    "a": "1"«¦,\n    "c": "1"'
        '¦,\n    "b": "2"¦,\n    "b": "2",\n    "c": "1"»\n  }\n}\n',
    ),
    "a new object in JSON": (
        "a.json",
        '{\n  "z": 1«¦,\n  "o": {"a": true}¦,\n  "o": {"b": true}'
        '¦,\n  "o": {"a": true, "b": true}»\n}\n',
    ),
    "two versions in JSON": ("a.json", '{\n  "a": "«1¦2¦1¦2»",\n  "b": "«1¦1¦3¦3»"\n}\n'),
    "dependencies in TOML": (
        "pyproject.toml",
        '[project]\ndependencies = [«¦"rich>=13"¦"attrs"¦"rich>=13", "attrs"»]\n',
    ),
    "a key and a table": (
        "Cargo.toml",
        '[dependencies]\na = "1"\n«¦\n[features]\nx = []\n'
        '¦b = "1"\n¦b = "1"\n\n[features]\nx = []\n»',
    ),
    "YAML": (
        "a.yml",
        "jobs:\n  z:\n    run: a\n  a: 1\n"
        + both("  lint:\n    run: b\n", "  docs:\n    run: c\n"),
    ),
    "requirements": ("requirements/dev.txt", "a==«1¦2¦1¦2»\n«¦¦b[x]>=1\n¦b[x]>=1\n»c\n"),
    "setup.cfg": (
        "setup.cfg",
        "[options]\ninstall_requires =\n    a\n«¦    c\n¦    b>=1\n¦    b>=1\n    c\n»",
    ),
    "go.mod": (
        "go.mod",
        "module m\n\nrequire (\n\ta.io/a v1.0.0\n«¦\tc.io/c v1.0.0\n"
        "¦\tb.io/b v1.2.0\n¦\tb.io/b v1.2.0\n\tc.io/c v1.0.0\n»)\n",
    ),
    "an ignore file": (".gitignore", "z/\n*.a\n«¦.venv/\nout\n¦out\n*.o\n¦.venv/\nout\n*.o\n»"),
    "a changelog": (
        "CHANGELOG.md",
        "# Log\n\n## Unreleased\n\n"
        + both("- Zip files,\n  at last.\n", "- Add `b`.\n")
        + "- Old.\n- New.\n\n## 1.0\n",
    ),
    "both begin a section": (
        "CHANGELOG.md",
        "# Log\n\n«¦## Unreleased\n\n### Fixed\n\n- A\n\n¦## Unreleased\n\n### Fixed\n\n- B\n\n"
        "¦## Unreleased\n\n### Fixed\n\n- A\n- B\n\n»## 1.0\n\n### Fixed\n\n- C\n",
    ),
    "an entry stays out of a release": (
        "CHANGELOG.md",
        "## Unreleased\n\n«- A\n¦## 1.1\n\n- A\n¦- B\n- A\n"
        "¦- B\n\n## 1.1\n\n- A\n»\n## 1.0\n\n- C\n",
    ),
    "versions descend": (
        "CHANGES.rst",
        "«¦1.9\n---\n\nA\n\n¦1.10\n----\n\nB\n\n"
        "¦1.10\n----\n\nB\n\n1.9\n---\n\nA\n\n»1.8\n---\n\nC\n",
    ),
    "nothing yet": ("NEWS", "Next\n====\n\n- «Nothing yet.¦A¦B¦A\n- B»\n"),
    "paragraphs with code": (
        "a.md",
        "Text.\n" + both("\nA:\n\n```sh\n# run\n\nx\n```\n", "\nB:\n\n```sh\n# run\n\ny\n```\n"),
    ),
    "a table": ("a.md", "| a | b |\n|---|---|\n| x | 1 |\n" + both("| z | 2 |\n", "| y | 3 |\n")),
    "a table of contents": (
        "index.rst",
        ".. toctree::\n   :maxdepth: 2\n\n   z\n   a\n" + both("   c\n", "   b\n"),
    ),
    "a new list from both": (".gitignore", both("a\n", "b\n")),
}


@by_name(SETTLED)
def test_resolved(case):
    check(*case, RESOLVED)


TO_CONFIRM = {
    "parameters": ("a.py", "def f(a«¦, b=1¦, c=2¦, b=1, c=2»):\n    pass\n"),
    "a default goes last": ("a.py", "def f(a«¦, *, b=1¦, c¦, c, *, b=1»): ...\n"),
    "arguments": ("a.py", "f(a«¦, b=1¦, c¦, c, b=1»)\n"),
    "statements": ("a.py", "def f():\n" + both("    a()\n", "    b()\n") + "    c()\n"),
    "a return goes last": (
        "a.py",
        "def f():\n    a()\n«¦    return 1\n¦    b()\n¦    b()\n    return 1\n»",
    ),
    "both build on a variable": (
        "a.py",
        "def f(x):\n" + both("    x = a(x)\n", "    x = b(x)\n") + "    return x\n",
    ),
    "words of a line": ("a.py", "x = «a¦A¦a¦A» + «b¦b¦B¦B»\n"),
    "a wrapped call": ("a.py", "x = «f(a)¦g(f(a))¦f(a, b)¦g(f(a, b))»\n"),
    "a moved expression": (
        "a.py",
        "def f():\n    «return [a(b, c)]¦x = [a(b, c)]\n    g(x)\n    return x¦return [a(b, c, d)]"
        "¦x = [a(b, c, d)]\n    g(x)\n    return x»\n",
    ),
    "a tuple stays one": ("a.py", "x = («a, b, c¦b, c¦a, c¦c,»)\n"),
    "fields of a dataclass": (
        "a.py",
        "@dataclass\nclass A:\n    a: int\n«¦    b: int = 0\n"
        "¦    c: str\n¦    c: str\n    b: int = 0\n»",
    ),
    "a signature beside a new function": (
        "a.py",
        "def f(«¦a¦¦a»):\n    «x¦a¦x¦a»\n«¦¦def g(): ...\n¦def g(): ...\n»",
    ),
    "imports for their effect": (
        "a.js",
        'import "./a.css";\n' + both('import "./c.css";\n', 'import "./b.css";\n'),
    ),
    "cases": (
        "a.js",
        "switch (a) {\n  case 1: f();\n" + both("  case 3: g();\n", "  case 2: h();\n") + "}\n",
    ),
    "constants that count": (
        "a.go",
        "package a\n\nconst (\n\tA = iota\n" + both("\tC\n", "\tB\n") + ")\n",
    ),
    "variants": ("a.rs", "enum E {\n    A,\n" + both("    C(u8),\n", "    B,\n") + "}\n"),
    "Java constants": (
        "E.java",
        "enum E {\n    A«¦,\n    B¦,\n    C¦,\n    B,\n    C»;\n    void f() {}\n}\n",
    ),
    "steps of a job": ("ci.yml", "steps:\n  - run: a\n" + both("  - run: c\n", "  - run: b\n")),
    "rules that override": (".gitignore", "*.log\n«¦!a.log\n¦b/\n¦!a.log\nb/\n»"),
    "a sentence": ("a.md", "The «old¦new¦old¦new» text is\n«here¦here¦there¦there» now.\n"),
    "an unknown language": ("a.c", "int a = «1¦2¦1¦2»;\nint b = «1¦1¦3¦3»;\n"),
    "a comment on what changed": ("a.yml", "a: «1¦2¦1  # one¦2  # one»\nb: 1\n"),
    "source that does not parse": ("a.py", "def (\na = «1¦2¦1¦2»\nb = «1¦1¦3¦3»\n"),
}


@by_name(TO_CONFIRM)
def test_proposed(case):
    check(*case, PROPOSED)


TO_LEAVE = {
    "one value": ("a.py", 'V = "«1.0¦1.1¦2.0»"\n', 'both sides changed `V = "1.0"`'),
    "one name twice": (
        "a.py",
        "x = 1\n«¦def f(): return 1\n¦def f(): return 2\n»",
        "both sides added",
    ),
    "one name twice, far apart": (
        "a.py",
        "«¦def f(): ...\n¦»a = 1\nb = 2\nc = 3\n«¦def g(): ...\n¦def f(): pass\n»",
        "defined twice",
    ),
    "one name from two modules": (
        "a.py",
        "import os\n«¦from a import X\n¦from b import X\n»",
        "defined twice",
    ),
    "removed and changed": (
        "a.py",
        "«def f():\n    return 1\n¦¦def f():\n    return 2\n»x = 1\n",
        "removed",
    ),
    "renamed in two ways": ("a.py", "from a import «b¦c¦d»\n", "both sides changed"),
    "removed and newly used": ("a.py", "«import os\n¦¦import os\nX = os.sep\n»", "now uses"),
    "a renamed variable": (
        "a.py",
        "def f():\n    «a¦b¦a» = g()\n«¦¦    h(a)\n»    return 1\n",
        "now uses",
    ),
    "after a return": ("a.py", "def f():\n    «a()¦return a()¦a()\n    b()»\n", "never run"),
    "two returns": ("a.py", "def f():\n    a()\n«¦    return 1\n¦    return 2\n»", "never run"),
    "after both branches return": (
        "a.js",
        "function f() {\n  «a();¦if (a) { return 1; } else { throw e; }¦a();\n  b();»\n}\n",
        "never run",
    ),
    "one variable set twice": (
        "a.py",
        "def f():\n«¦    x = 1\n¦    x = 2\n»    g()\n",
        "both sides set",
    ),
    "a copy of what changed": (
        "a.py",
        "def f():\n    x = g(a, b, c«¦, d¦»)\n«¦¦    y = g(a, b, c)\n»",
        "copied",
    ),
    "the next number": (
        "a.py",
        "class E(Enum):\n    A = 1\n«¦    B = 2\n¦    C = 2\n»",
        "next number",
    ),
    "another indentation": ("a.py", "if a:\n«  b()¦    b()¦  b()\n  c()»\n", "indentation"),
    "nothing remains": ("a.py", "if a:\n«    b()\n    c()¦    b()¦    c()»\n", "everything"),
    "two wrappers": ("a.py", "if «a¦a and b¦a or c»:\n    pass\n", "both sides changed"),
    "one dependency": (
        "pyproject.toml",
        'dependencies = ["a"«¦, "b>=1"¦, "B<1"»]\n',
        "both sides",
    ),
    "one table twice": (
        "a.toml",
        "«¦[t]\nx = 1\n¦»[a]\ny = 1\nz = 1\n«¦w = 1\n¦[t.x]\n»",
        "not parse",
    ),
    "a renamed section": (
        "CHANGES.md",
        "## «Unreleased\n¦1.1\n¦Unreleased\n- B\n»- A\n",
        "removed",
    ),
    "an entry and its rewording": (
        "CHANGES.md",
        "- A\n«¦- Fix the login page.\n¦- Fix the login page (#12).\n»",
        "nearly the same",
    ),
    "a word after one that is gone": ("a.md", "«old¦quite new words¦old (sic)»\nend\n", "removed"),
    "two default exports": (
        "a.js",
        "f();\n«¦export default a;\n¦export default class B {}\n»",
        "both",
    ),
    "an anchor that is gone": ("a.yml", "z: 0\n«a: &x 1\n¦¦a: &x 1\nb: *x\n»", "now uses"),
    "one setting": ("a.ini", "[a]\n«¦max size = 1\n¦max size = 2\n»", "both sides"),
    "numbered steps": ("a.md", "1. A\n«¦2. B\n¦2. C\n»", "at one place"),
    "lines of an unknown language": ("a.c", "a();\n«¦b();\n¦c();\n»", "at one place"),
}


@by_name(TO_LEAVE)
def test_left(case):
    path, text, reason = case
    base, ours, theirs, _ = versions(text)
    found = resolve(path, base, ours, theirs)
    assert (found.outcome, reason in found.reason) == (LEFT, True), found
    assert b"<<<<<<< ours\n" in found.text
    assert resolve(path, base, theirs, ours).outcome == LEFT


def test_markers_stand_only_around_what_is_left():
    case = "import a\n«¦import c\n¦import b\n»\nx = 1\ny = 2\nV = «1¦2¦3»\n«¦W = 1\n¦W = 1\n»"
    found = resolve("a.py", *versions(case)[:3], markers=Markers("HEAD", "fix", size=3))
    assert found.text.decode() == (
        "import a\nimport b\nimport c\n\nx = 1\ny = 2\n"
        "<<< HEAD\nV = 2\n===\nV = 3\n>>> fix\nW = 1\n"
    )
    assert [(each.outcome, each.lines[1]) for each in found.conflicts] == [
        (RESOLVED, range(1, 2)),
        (LEFT, range(5, 7)),
    ]


def test_each_conflict_has_its_own_outcome():
    case = "import a\n«¦import c\n¦import b\n»\n\ndef f():\n    g()\n«¦    h()\n¦    i()\n»"
    found = resolve("a.py", *versions(case)[:3])
    assert [each.outcome for each in found.conflicts] == [RESOLVED, PROPOSED]


@pytest.mark.parametrize(
    ("path", "base", "reason"),
    [
        ("a.png", b"\0", "binary"),
        ("web/package-lock.json", b"{}\n", "lock file"),
        ("requirements.txt", b"# This file was autogenerated by uv\n", "lock file"),
        ("a.md", b"- a\n" * (limits.SOURCE_BYTES // 4), "over 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_some_files_are_not_looked_into(path, base, reason):
    found = resolve(path, base, base + b"a\n", base + b"b\n")
    assert (found.outcome, found.text) == (LEFT, None) and reason in found.reason


@pytest.mark.parametrize("path", ["a.py", "a.json", "a.md", "a.yml"])
def test_deep_nesting_is_left(path):
    def nested(text):
        if path in ("a.py", "a.json"):
            return f"{'[' * 2000}{text}{']' * 2000}\n".encode()
        return "".join(f"{' ' * n}- {text * (n == 600)}\n" for n in range(0, 601, 2)).encode()

    assert resolve(path, nested("0"), nested("1"), nested("2")).outcome == LEFT


@pytest.mark.parametrize(
    ("path", "function"), [("a.go", "func f{}() {{}}\n\n"), ("a.py", "def f{}(): pass\n\n")]
)
def test_a_piece_with_an_untouched_stretch_can_be_read_twice(path, function):
    text = "".join(map(function.format, range(60))).encode()
    root = choosing.format_of(path, [text], [text]).read(text)
    first, second = ([each.text for each in root.read().pieces] for _ in range(2))
    assert 1 < len(first) < 60 and second == first
