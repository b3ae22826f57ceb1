"""`elbowroom diff` and `elbowroom undo`, without a process for each."""

import io
import os
import shlex
import stat
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from elbowroom.cli import parser
from elbowroom.supervision import turns
from support.files import under
from support.in_process import room_of
from support.repos import GIT


class Done(NamedTuple):
    status: int
    data: bytes
    errors: str

    @property
    def said(self):
        return self.data.decode(errors="replace")

    @property
    def lines(self):
        """Those that the diff adds and removes."""
        signed = (line for line in self.said.splitlines() if line.startswith(("+", "-")))
        return [line for line in signed if not line.startswith(("+++ ", "--- "))]


def run(repo, *words):
    arguments, errors = [*words, "-C", str(repo.root)], io.StringIO()
    output = io.TextIOWrapper(io.BytesIO())
    as_typed = mock.patch.object(sys, "argv", ["elbowroom", *arguments])
    with as_typed, redirect_stdout(output), redirect_stderr(errors):
        status = parser.run(arguments)
    output.flush()
    return Done(status, output.buffer.getvalue(), errors.getvalue())


def run_by(agent, *words):
    done, line = [], shlex.join(["elbowroom", *words, "-C", str(agent.repo.root)])
    heard = agent.use(*agent.shell_call(line), lambda: done.append(run(agent.repo, *words)))
    assert not heard.refusal
    return done[0]


def turn_ids(repo, name):
    """The newest first."""
    with room_of(repo) as room:
        return [turn.short_id for turn in turns.find(room, name).turns]


def apply(repo, patch, *flags):
    subprocess.run([GIT, "apply", *flags], cwd=repo.root, input=patch, check=True)


def files(repo):
    """Each file's bytes and whether it can be run, or a link's target."""
    found = {}
    for file in under(repo.root):
        name = file.relative_to(repo.root).as_posix()
        if file.is_symlink():
            found[name] = os.readlink(file)
        elif file.is_file() and name.split("/")[0] != ".git":
            found[name] = file.read_bytes(), bool(file.stat().st_mode & stat.S_IXUSR)
    return found
