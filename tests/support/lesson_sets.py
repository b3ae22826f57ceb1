"""Model-labelled lessons with their prompts and commands, and other lessons to bury them under."""

import ast
import random
import sysconfig
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent.parent / "fixtures" / "lessons"


class Lesson(NamedTuple):
    type: str
    title: str
    content: str = ""


class Case(NamedTuple):
    text: str
    is_command: bool
    wanted: str | None  # a title


class Project(NamedTuple):
    lessons: list[Lesson]
    cases: list[Case]


def projects(name: str) -> list[Project]:
    found: list[Project] = []
    for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        mark, _, text = line.partition(" ")
        if mark == "=":
            found.append(Project([], []))
        elif mark[0] in "+-":
            wanted = found[-1].lessons[-1].title if mark[0] == "+" else None
            found[-1].cases.append(Case(text, mark.endswith("$"), wanted))
        elif mark != "#":
            found[-1].lessons.append(Lesson(*line.split(" | ", 2)))
    return found


def of_services() -> Iterator[Lesson]:
    """Forty things that go wrong, in each service of a large firm."""
    services, _, patterns = (FOLDER / "others.txt").read_text(encoding="utf-8").partition("\n\n")
    names = services.replace("\n", " ").split(", ")
    pairs = list(product([*names, *(f"{name} v2" for name in names)], patterns.splitlines()))
    random.Random(1).shuffle(pairs)
    for service, pattern in pairs:
        yield Lesson(*pattern.format(service, service.replace(" ", "_")).split(" | "))


def of_pythons_library() -> Iterator[Lesson]:
    """Real prose, with its variety of words. A docstring's first line is the title."""
    library, seen = Path(sysconfig.get_path("stdlib")), set()
    for file in sorted([*library.glob("*.py"), *library.glob("*/*.py")]):
        if {"test", "site-packages"} & set(file.relative_to(library).parts):
            continue
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                title, _, content = (ast.get_docstring(node) or "").partition("\n")
                if 30 < len(title) < 100 and content.strip() and title not in seen:
                    seen.add(title)
                    yield Lesson("convention", title, " ".join(content.split())[:240])
