"""What the installed git says of its own commands and their options."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from elbowroom.git import installation, private_folder
from elbowroom.git.run import git

# As in "    -m, --[no-]message <text>". An optional value, "[=<mode>]", is never the next word.
_OPTION = re.compile(
    r"^ {4}(?=-)(?P<short>-\w)?(?:, )?(?:--(?:\[no-\])?(?P<long>[\w-]+))?"
    r"(?:(?P<required> (?:[<\[]|\(\S*\||\.\.\.))|(?P<optional>\[))?",
    re.MULTILINE,
)
_AFTER_HELP = (0, 1, 128, 129)  # exit codes


class Option(NamedTuple):
    names: tuple[str, ...]  # such as ("-m", "--message")
    needs_value: bool = False
    may_have_value: bool = False


def is_builtin(verb: str) -> bool:
    """No alias or `git-VERB` program can stand in for such a command."""
    return verb in _builtins(installation.identity())


def options_of(verb: str, *subcommand: str) -> list[Option]:
    """None are known of a command that is not built in, since asking would run it."""
    return _options(installation.identity(), verb, *subcommand)


@lru_cache(maxsize=8)
def _builtins(_identity: object) -> list[str]:
    return git(os.sep, "--list-cmds=builtins").decode(errors="replace").split()


@lru_cache(maxsize=128)
def _options(_identity: object, verb: str, *subcommand: str) -> list[Option]:
    if not is_builtin(verb):
        return []
    asking = "-qh" if verb == "stash" else "--help-all"  # an old `stash` takes the latter itself
    with private_folder.repository("") as folder:  # most commands answer only inside one
        env = private_folder.environment(folder) | {"LC_ALL": "C"}
        said = git(folder, verb, *subcommand, asking, accept=_AFTER_HELP, env=env)
    return [
        Option(names, bool(found["required"]), bool(found["optional"]))
        for found in _OPTION.finditer(said.decode(errors="replace"))
        if (names := tuple(filter(None, (found["short"], found["long"] and f"--{found['long']}"))))
    ]
