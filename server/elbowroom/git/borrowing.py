"""Private repositories that read another's objects, and a checkout of a commit in one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from elbowroom import system
from elbowroom.git import branches, cat_file, objects, private_folder
from elbowroom.git.run import git


@contextmanager
def repository(git_dirs: Sequence[str], like: str) -> Iterator[str]:
    """Only for reading: git renews the date of a borrowed file when it writes the same object.

    History ends where it does in the first of `git_dirs`. `like` is any object's id.
    """
    lenders = b"".join(os.fsencode(f"{each}/objects\n") for each in git_dirs)
    files = {".git/objects/info/alternates": lenders}
    if shallow := system.read_bytes(f"{git_dirs[0]}/shallow"):
        files[".git/shallow"] = shallow
    with private_folder.repository(objects.config_for(like), files) as folder:
        root = system.canonical(folder)
        try:
            yield root
        finally:
            cat_file.close(f"{root}/.git")


@contextmanager
def checkout(git_dirs: Sequence[str], commit: str) -> Iterator[str]:
    """It has the first lender's branches and tags, and none of its settings, hooks or remotes."""
    refs = branches.listed(git_dirs[0], "refs/heads", "refs/remotes", "refs/tags")
    with repository(git_dirs, commit) as root:
        with open(f"{root}/.git/packed-refs", "wb") as file:
            file.writelines(os.fsencode(f"{ref.tip} {ref.name}\n") for ref in refs)
        env = private_folder.environment(root)
        git(root, "update-ref", "--no-deref", "HEAD", commit, env=env)
        git(root, "read-tree", "-u", "--reset", "HEAD", env=env)
        yield root
