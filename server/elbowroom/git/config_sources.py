"""Which files git reads its settings from, and its ignore and attribute rules outside the tree."""

import os
from typing import NamedTuple

from elbowroom import system
from elbowroom.git.run import fields, git, program
from elbowroom.system import origin

_RULE_SETTINGS = ("core.excludesfile", "core.attributesfile")


class Sources(NamedTuple):
    """The files need not exist."""

    settings: frozenset[str]
    rules: frozenset[str]  # a relative path starts at each worktree's root
    conditions: frozenset[str]  # the kinds of `includeIf` in use, such as "onbranch"


def user_folder() -> str:
    environment = origin.environment()
    settings = environment.get("XDG_CONFIG_HOME") or f"{system.home(environment)}/.config"
    return os.path.join(settings, "git")


def usual(common_dir: str) -> Sources:
    """Those that can be known without starting git."""
    environment = origin.environment()
    home = system.home(environment)
    user = user_folder()
    settings = (
        f"{common_dir}/config",
        f"{user}/config",
        environment.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig",
        environment.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
    )
    rules = (
        *(f"{common_dir}/info/{name}" for name in ("attributes", "exclude")),
        *(f"{user}/{name}" for name in ("attributes", "ignore")),
        "/etc/gitattributes",
    )
    return Sources(frozenset(settings), frozenset(rules), frozenset())


def reported(git_dir: str) -> Sources:
    """Those that git has read settings from, and those that the settings name."""
    prefix = os.path.dirname(os.path.dirname(program()))
    settings, rules, conditions = set(), set(), set()
    # Git does not report a system file that is missing or empty. It would be beside the program.
    if prefix not in ("/", "/usr"):
        settings.add(f"{prefix}/etc/gitconfig")
        rules.add(f"{prefix}/etc/gitattributes")
    parts = fields(git(git_dir, f"--git-dir={git_dir}", "config", "-z", "--list", "--show-origin"))
    for place, row in zip(parts[0::2], parts[1::2], strict=True):
        file = os.path.join(git_dir, place.removeprefix("file:"))
        if place.startswith("file:"):
            settings.add(file)
        key, _, value = row.partition("\n")
        is_conditional = key.startswith("includeif.") and key.endswith(".path")
        if is_conditional:
            conditions.add(key.removeprefix("includeif.").partition(":")[0])
        if value and (is_conditional or key == "include.path"):
            settings.add(os.path.join(os.path.dirname(file), _expanded(value, prefix)))
        elif value and key in _RULE_SETTINGS:
            rules.add(_expanded(value, prefix))
    return Sources(frozenset(settings), frozenset(rules), frozenset(conditions))


def _expanded(path: str, prefix: str) -> str:
    path = path.removeprefix(":(optional)")
    if path.startswith("%(prefix)/"):
        return os.path.join(prefix, path.removeprefix("%(prefix)/"))
    return system.expand_user(path, origin.environment())
