"""Where git takes a file's executable bit from."""

from collections.abc import Sequence

from elbowroom.git.run import batches, fields, git


def are_read_from_disk(root: str) -> bool:
    """Otherwise they are those of the index, as on Windows."""
    return git(root, "config", "--bool", "core.fileMode", accept=(0, 1)).strip() != b"false"


def staged_executables(root: str, paths: Sequence[str]) -> list[str]:
    return [
        row.partition("\t")[2]
        for batch in batches(paths)
        for row in fields(git(root, "--literal-pathspecs", "ls-files", "-sz", "--", *batch))
        if row.startswith("100755")
    ]
