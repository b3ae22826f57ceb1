"""Which hosts a repository has been set up for.

A plain `init` puts its entries in the user's own settings, which every worktree reads, and gives
them FLAG. Such *gated* entries act only where FILE, in git's common directory, lists their host.
Every hook loads this module, so it imports no library.
"""

from elbowroom import limits
from elbowroom.client import native

FLAG = "--if-set-up"
FILE = "elbowroom-hosts"

Listed = dict[str, str]  # the tool sets of each host, or "" for the default


def parsed(data: bytes) -> Listed:
    """Each line is a host's name, and then perhaps its tool sets."""
    lines = native.decode(data).removeprefix("\ufeff").lower().splitlines()
    rows = (line.partition("#")[0].replace(",", " ").split() for line in lines)
    return {words[0]: ",".join(words[1:]) for words in rows if words}


def listed_in(common_dir: str) -> Listed:
    return parsed(_start_of(f"{common_dir}/{FILE}"))


def tool_sets_at(folder: str, host: str) -> str | None:
    """None unless a repository around the folder lists the host. A submodule counts as inside."""
    folder = folder.replace("\\", "/") if folder[:1] != "/" else folder
    while True:
        if (sets := listed_in(_common_dir(folder)).get(host)) is not None:
            return sets
        if "/" not in folder:
            return None
        folder = folder.rpartition("/")[0]


def is_set_up(folder: str, host: str) -> bool:
    return tool_sets_at(folder, host) is not None


def _common_dir(folder: str) -> str:
    """Where it would be if the folder were a worktree's root."""
    git_dir = _followed(f"{folder}/.git", folder) or f"{folder}/.git"
    return _followed(f"{git_dir}/commondir", git_dir) or git_dir


def _followed(pointer: str, start: str) -> str:
    path = native.decode(_start_of(pointer)).removeprefix("gitdir:").strip()
    is_absolute = path[:1] == "/" or path[1:2] == ":"
    return path if is_absolute or not path else f"{start}/{path}"


def _start_of(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(limits.PATH_CHARS)
    except (OSError, ValueError):
        return b""
