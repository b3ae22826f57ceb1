"""Branches that all add to one changelog, and `elbowroom land`."""

import json
import os

from support.branches import branch
from support.files import under

LOG = "CHANGELOG.md"


def changelog(*entries):
    return "# Changelog\n\n## Unreleased\n\n" + "".join(f"- {e}\n" for e in ("Start", *entries))


def logging(repo, *names):
    """Each branch adds an entry and a file, so git can merge only one of them."""
    repo.write(LOG, changelog())
    repo.commit("Add a changelog")
    for name in names:
        branch(repo, name, {LOG: changelog(name), f"new/{name}.txt": f"{name}\n"})


def land(repo, *arguments, status=0):
    done = repo.run("land", "--json", *arguments)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def refusal(repo, *arguments, **options):
    done = repo.run("land", *arguments, **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


def state(repo):
    """The refs, the index, and every file and folder of the worktree."""
    found = {
        str(path): (path.lstat().st_mode, _content(path))
        for path in under(repo.root)
        if ".git" not in path.relative_to(repo.root).parts
    }
    return repo.git("for-each-ref"), repo.git("ls-files", "-sv"), found


def _content(path):
    return os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()


def program(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file
