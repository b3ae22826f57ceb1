"""Which hosts a repository has been set up for.

A plain `init` puts its entries in the user's own settings, which every worktree reads, and gives
them FLAG. Such *gated* entries act only where FILE, in git's common directory, lists their host.
Every hook loads this module, so it imports no library.
"""

from elbowroom import git_pointers, limits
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
    try:
        with open(f"{common_dir}/{FILE}", "rb", buffering=0) as file:
            return parsed(file.read(limits.PATH_CHARS))
    except (OSError, ValueError):
        return {}


def tool_sets_at(folder: str, host: str) -> str | None:
    """None unless a repository around the folder lists the host. A submodule counts as inside."""
    folder = folder.replace("\\", "/") if folder[:1] != "/" else folder
    while True:
        git_dir = git_pointers.git_dir_of(folder)
        if git_dir and host in (listed := listed_in(git_pointers.common_dir_of(git_dir))):
            return listed[host]
        if "/" not in folder:
            return None
        folder = folder.rpartition("/")[0]


def is_set_up(folder: str, host: str) -> bool:
    return tool_sets_at(folder, host) is not None
