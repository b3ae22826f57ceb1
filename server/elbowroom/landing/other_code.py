"""Finds out whether a test that passed may have read a worktree's code instead of the merge.

A redirection does not reach a Python that ignores its environment, or a JavaScript tool with its
own resolver. So each way into a worktree that the command could take must be seen to be closed.

Only the command is read, with the scripts, `Makefile`, `justfile` or `package.json` that it names.
What those call in turn is not.
"""

import filecmp
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from glob import escape, glob

from elbowroom import system
from elbowroom.landing.redirection import Redirection

_WORD = re.compile(r"""[^\s;&|()<>=:"'`]+""")
_QUOTED = re.compile(r"""["']([^"'\n]+)["']""")
_ISOLATED = re.compile(r"\bpython[\d.]*[\"']?(?:\s+-\w+)*?\s+-[bBdOqsuv]*[IE]")
_OWN_PYTHONPATH = re.compile(r"""\bPYTHONPATH=["']?([^\s"';]*)""")
_PYTHON_SCRIPT = re.compile(rb"#!(?:.*\n)?.*python")  # pip starts a long path on the second line
_RECIPES = {"make": "Makefile", "just": "justfile", "npm": "package.json", "yarn": "package.json"}
_NODE_PROGRAMS = ("node", "npm", "npx", "yarn", "pnpm", "bun", "deno", "jest", "vitest", "mocha")
_NOT_SOURCE = ["node_modules", ".git"]
_SCRIPT_BYTES = 100_000


def doubt(command: str, variables: Mapping[str, str], redirection: Redirection) -> str | None:
    """Why a pass may have run a worktree's code. Call it while the checkout is still there."""
    text = "\n".join([command, *_scripts(command, redirection.checkout)])
    text = re.sub(r"\$\{?(\w+)\}?", lambda found: variables.get(found[1], found[0]), text)
    words = sorted(set(map(os.path.expanduser, _WORD.findall(text) + _QUOTED.findall(text))))
    doubts = (
        *_named_in(command, redirection),
        *_of_python(text, words, variables, redirection),
        *_of_node(words, variables, redirection),
    )
    return next(iter(doubts), None)


def _scripts(command: str, checkout: str) -> Iterator[str]:
    """The shell scripts and recipes that the command names."""
    for word in _WORD.findall(command):
        file = os.path.join(checkout, _RECIPES.get(word, word))
        if os.path.isfile(file) and os.path.getsize(file) < _SCRIPT_BYTES:
            text = system.read_text(file) or ""
            if word in _RECIPES or word.endswith(".sh") or re.match(r"#!.*sh\b", text):
                yield re.sub(r"(?m)^\s*#.*", "", text)


def _named_in(command: str, redirection: Redirection) -> Iterator[str]:
    for word in map(os.path.expanduser, _QUOTED.findall(command) + _WORD.findall(command)):
        if "node_modules" not in word and redirection.moved(word):
            yield f"it names {word}, in a worktree. Use a relative path"


def _of_python(
    text: str, words: list[str], variables: Mapping[str, str], redirection: Redirection
) -> Iterator[str]:
    checkout, reached = redirection.checkout, redirection.reached()
    is_isolated = bool(_ISOLATED.search(text))
    # A search path of the command's own may drop ours, and lead to the checkout all the same.
    ours = variables["PYTHONPATH"].partition(os.pathsep)[0]
    own_paths = [each.split(os.pathsep) for each in _OWN_PYTHONPATH.findall(text)]
    is_replaced = any(ours not in path for path in own_paths)
    first = {os.path.normpath(os.path.join(checkout, each)) for path in own_paths for each in path}
    programs = (
        os.path.join(checkout, word)
        if os.sep in word
        else shutil.which(word, path=variables.get("PATH"))
        for word in words
    )
    for prefix in sorted({_environment_of(each) for each in programs if each} - {""}):
        if prefix in reached and not (is_isolated or is_replaced):
            continue
        for source in _editable_sources(prefix):
            copy = redirection.moved(source)
            if copy and (is_isolated or first.isdisjoint([copy, os.path.dirname(copy)])):
                yield (
                    f"{prefix} imports from {source}, and its Python could not be led to the "
                    "merged code. Keep $PYTHONPATH, and leave out -I and -E"
                )


def _environment_of(program: str) -> str:
    """The prefix of the Python that a program belongs to, or else nothing."""
    folder, name = os.path.split(program)
    if os.path.isfile(program):
        with suppress(OSError), open(program, "rb") as file:
            if name.startswith(("python", "activate")) or _PYTHON_SCRIPT.match(file.read(500)):
                return os.path.dirname(system.canonical(folder))
    return ""


def _editable_sources(prefix: str) -> Iterator[str]:
    """The paths in an environment's `.pth` files, and in the finders that those load."""
    for site in ("lib/python*/*-packages", "Lib/site-packages"):
        for name in ("*.pth", "*.egg-link", "_*editable*.py"):
            for file in sorted(glob(f"{escape(prefix)}/{site}/{name}")):
                text = system.read_text(file) or ""
                yield from filter(os.path.isabs, text.splitlines() + _QUOTED.findall(text))


def _of_node(
    words: list[str], variables: Mapping[str, str], redirection: Redirection
) -> Iterator[str]:
    """Installed packages that the run could see, and that are links into a worktree."""
    if not any(
        os.path.basename(word) in _NODE_PROGRAMS or "node_modules" in word for word in words
    ):
        return
    places = [*variables.get("NODE_PATH", "").split(os.pathsep), *filter(os.path.isabs, words)]
    for folder, inner, _ in os.walk(redirection.checkout):
        places += [os.path.join(folder, name) for name in inner if name == "node_modules"]
        inner[:] = [name for name in inner if name not in _NOT_SOURCE]
    reached = redirection.reached()
    for place in (escape(each) for each in places if each.rstrip("/").endswith("node_modules")):
        links = sorted(filter(os.path.islink, glob(f"{place}/*") + glob(f"{place}/@*/*")))
        for source in filter(os.path.isdir, map(system.canonical, links)):
            copy = redirection.moved(source)
            is_led = any(system.relative_to(source, file) for file in reached)
            if copy and not is_led and _differ(filecmp.dircmp(source, copy, _NOT_SOURCE)):
                yield f"node_modules links to {source}. Install in the checkout, as with `npm ci`"


def _differ(folders: "filecmp.dircmp[str]") -> bool:
    if folders.left_only or folders.right_only or folders.diff_files:
        return True
    return any(map(_differ, folders.subdirs.values()))
