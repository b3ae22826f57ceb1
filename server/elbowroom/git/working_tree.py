"""What git makes of the files in one worktree: changed, ignored, converted."""

import os
import re
from collections.abc import Mapping, Sequence

from elbowroom import system
from elbowroom.git.repository import Worktree
from elbowroom.git.run import batches, fields, git

_ATTRIBUTES = ("text", "eol", "merge", "filter", "ident", "working-tree-encoding")
_SETTINGS = (
    r"^(core\.(autocrlf|filemode)|diff\.(renames|algorithm)"
    r"|merge\.(ff|renames|directoryrenames|default|.*\.driver)|filter\..*"
    r"|(elbowroom|init)\.defaultbranch|branch\..*\.(remote|merge|rebase)|remote\..*\.url"
    r"|alias\..*|(merge|rebase|pull)\.autostash|pull\.rebase|clean\.requireforce"
    r"|submodule\.recurse|core\.sparsecheckout|index\.sparse)$"
)

# Two letters for a file, as in `git status`. The last two are ours, for files that git skips.
UNTRACKED, IGNORED, ASSUMED_UNCHANGED, SKIPPED = "??", "!!", "!h", "!S"
_UNWATCHED = re.compile(rb"\0(?:([a-zS]) \d+|H 160000) \w+ \d\t([^\0]*)")


def settings(root: str) -> dict[str, str]:
    """The settings that bear on a merge or the guard. Of a command or a URL, only its key."""
    found = {}
    for row in fields(git(root, "config", "-z", "--get-regexp", _SETTINGS, accept=(0, 1))):
        key, has_value, value = row.partition("\n")
        is_private = key.count(".") > 1 and not key.startswith(("branch.", "alias."))
        found[key] = value if has_value and not is_private else "true"
    return found


def user_email(root: str) -> str:
    """Empty where none is set."""
    return "".join(fields(git(root, "config", "-z", "--get", "user.email", accept=(0, 1))))


def is_off(value: str) -> bool:
    return value.lower() in ("false", "no", "off", "0", "")


def status(root: str, config: Mapping[str, str], paths: Sequence[str] = ()) -> dict[str, str]:
    """Uncommitted paths, with A, D or M."""
    return {
        path: "D" if "D" in code else "A" if code[0] in "?A" else "M"
        for path, code in status_codes(root, config, paths).items()
    }


def status_codes(root: str, config: Mapping[str, str], paths: Sequence[str] = ()) -> dict[str, str]:
    """Git's two letters for each, without the repositories and worktrees inside this one."""
    rows = status_rows(root, config, paths)
    return {path: code for path, code in rows.items() if not path.endswith("/")}


def status_rows(
    root: str, config: Mapping[str, str], paths: Sequence[str] = (), *options: str
) -> dict[str, str]:
    """No filter runs, so a file that has one may seem changed."""
    filters = {key.rpartition(".")[0] for key in config if key.startswith("filter.")}
    switches = []
    for name in filters:
        for key in ("clean", "process", "required"):
            switches.append(f"--config-env={name}.{key}=ELBOWROOM_EMPTY")
    found: dict[str, str] = {}
    for batch in batches(paths) if paths else [[]]:
        command = ("--literal-pathspecs", *switches, "status", "--porcelain", "-z", "-uall")
        flags = ("--no-renames", "--ignore-submodules=dirty", *options, "--", *batch)
        output = git(root, *command, *flags, env={"ELBOWROOM_EMPTY": ""})
        found |= {row[3:]: row[:2] for row in fields(output)}
    return found


def unwatched(root: str, config: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """What a status does not look into: the files that git was told to skip, and the submodules."""
    is_sparse = not is_off(config.get("core.sparsecheckout", ""))
    collapsed = [] if is_off(config.get("index.sparse", "")) else ["--sparse"]
    files, submodules = {}, []
    for tag, name in _UNWATCHED.findall(b"\0" + git(root, "ls-files", "-zvs", *collapsed)):
        path, is_skipped = os.fsdecode(name), tag in (b"s", b"S")
        if not tag:
            submodules.append(path)
        elif not (is_skipped and is_sparse) and os.path.lexists(f"{root}/{path}"):
            files[path] = SKIPPED if is_skipped else ASSUMED_UNCHANGED
    return files, submodules


def staged_blobs(root: str, paths: Sequence[str]) -> dict[str, str]:
    """Of regular files."""
    listings = (
        git(root, "--literal-pathspecs", "ls-files", "-zs", "--", *batch)
        for batch in batches(paths)
    )
    rows = (row.partition("\t") for listing in listings for row in fields(listing))
    return {path: about.split()[1] for about, _, path in rows if about.startswith("100")}


def outside_new_folders(root: str) -> set[str]:
    """The untracked and ignored files whose folder git knows."""
    return set(fields(git(root, "ls-files", "-z", "--others", "--directory")))


def staged(root: str, tip: str) -> dict[str, str | None]:
    """The blob that a commit would store for each changed file, or None where it deletes one."""
    # During `git commit -a`, a pre-commit hook is pointed at a temporary index.
    index = os.environ.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": os.path.abspath(index)} if index else {}
    parts = fields(git(root, "diff-index", "--cached", "-z", "--no-renames", tip, env=env))
    found: dict[str, str | None] = {}
    for about, path in zip(parts[0::2], parts[1::2], strict=True):
        _, mode, _, blob, change = about.split()
        if change == "D" or mode.startswith("100"):
            found[path] = None if change == "D" else blob
    return found


def ignored(root: str, paths: Sequence[str], *, even_if_tracked: bool = False) -> set[str]:
    # "./" keeps a leading colon from being read as pathspec magic.
    names = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
    options = ["--no-index"] if even_if_tracked else []
    output = git(root, "check-ignore", "-z", "--stdin", *options, stdin=names, accept=(0, 1))
    return {path[2:] for path in fields(output)}


def attributes(root: str, paths: Sequence[str], *more: str) -> dict[str, dict[str, str]]:
    """For each path, the attributes that bear on a merge, where they are specified."""
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    parts = fields(git(root, "check-attr", "-z", "--stdin", *_ATTRIBUTES, *more, stdin=names))
    found: dict[str, dict[str, str]] = {path: {} for path in paths}
    for path, name, value in zip(parts[0::3], parts[1::3], parts[2::3], strict=True):
        if value != "unspecified":
            found[path][name] = value
    return found


def index_stamp(worktree: Worktree) -> system.Stamp:
    return system.stamp(f"{worktree.git_dir}/index")
