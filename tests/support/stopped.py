"""Repositories in which git has stopped at a conflict."""

import json

from support.files import under
from support.repos import Repo

RESOLVABLE = ("import abc\n", "import abc\nimport os\n", "import abc\nimport sys\n")
RESOLVED = "import abc\nimport os\nimport sys\n"
PROPOSABLE = tuple(f"def f(a{more}):\n    pass\n" for more in ("", ", b=1", ", c=2"))
CLASHING = ("LIMIT = 1\n", "LIMIT = 2\n", "LIMIT = 3\n")


def diverged(root, files, settings=None):
    """Each file has its base, ours and theirs. One text stands for all, and None for no file."""
    repo = Repo.create(root)
    for key, value in (settings or {}).items():
        repo.git("config", key, value)
    for number, name in ((0, "base"), (2, "theirs"), (1, "main")):
        if number:
            repo.git("checkout", "-qB", name, "base")
        for path, versions in files.items():
            text = versions if isinstance(versions, str) else versions[number]
            if text is None:
                (repo / path).unlink(missing_ok=True)
            else:
                repo.write(path, text)
        repo.commit(name)
        if not number:
            repo.git("tag", "base")
    return repo


def merging(root, files, settings=None):
    repo = diverged(root, files, settings)
    repo.git("merge", "theirs", check=False)
    return repo


def resolve(repo, *words):
    """Each path's outcome and reason."""
    done = repo.run("resolve", "--json", *words)
    assert done.returncode in (0, 1), done.stderr
    found = {e["path"]: (e["outcome"], e["reason"]) for e in json.loads(done.stdout)["files"]}
    assert done.returncode == any(outcome != "resolved" for outcome, _ in found.values())
    return found


def outcomes(repo, *words):
    return {path: outcome for path, (outcome, _) in resolve(repo, *words).items()}


def unmerged(repo):
    return repo.git("diff", "--name-only", "--diff-filter=U").split()


def state(repo):
    """The index, and every file."""
    files = (f for f in under(repo.root) if f.is_file() and ".git" not in f.parts)
    return repo.git("ls-files", "-s"), {file: file.read_bytes() for file in files}
