"""Hooks and `rescue` without a process for each, for tests that take hundreds of steps."""

import json
import subprocess
import zlib
from contextlib import closing, contextmanager

from elbowroom.checkpoints import effects, rescues
from elbowroom.hooks import dispatch
from elbowroom.repo.room import Room
from support.hooked import Hooked, understood


class InProcess(Hooked):
    """A problem that the hook would log fails the test, unless `problems` is a list to fill."""

    problems = None
    seconds = 60

    def child(self):
        return InProcess(self.repo, self.host, self.session, super().child().subagent)

    def fire(self, name, payload, hook_file=None):
        data = json.dumps(payload).encode()
        request = dispatch.Request(hook_file or self.host, name, data, str(self.repo.root))
        answer = dispatch.answer(request, self.seconds, dispatch.own_room)
        dispatch.wrap_up(answer, printed=True)
        if answer.outcome:
            answer.outcome.call.room.space.close()
        if self.problems is None:
            assert not answer.problems, (answer.problems, payload)
        else:
            self.problems += answer.problems
        return understood(self.host, name, json.loads(answer.output))

    def ask(self, command):
        """Both hooks around a command that is not run. Returns the refusal."""
        return self.use(*self.shell_call(command)).refusal

    def at_work(self):
        self.start()
        self.prompt()
        return self

    def begin(self, command):
        """Runs a command after its first hook, and leaves the second to the caller."""
        heard = self.shell(command)
        if not heard.refusal:
            subprocess.run(["bash", "-c", command], cwd=self.repo.root, capture_output=True)
        return heard

    def finish(self, command, event="after"):
        tool, arguments = self.shell_call(command)
        return self.send(event, tool_name=tool, tool_input=arguments)

    def insist(self, command):
        heard = self.run(command)
        return self.run(command) if heard.refusal else heard

    def run_unseen(self, command):
        """In a script, which the guard cannot read."""
        return self.run(script_for(self.repo, command))

    def news(self):
        return self.run("true").told


def script_for(repo, command):
    file = repo.root.parent / f"job-{zlib.crc32(command.encode()):x}"
    file.write_text(f"#!/bin/bash\n{command}\n")
    file.chmod(0o700)
    return f"../{file.name}"


@contextmanager
def room_of(repo):
    room = Room(str(repo.root))
    with closing(room.space):
        yield room


def lost(repo):
    """What `rescue` lists."""
    with room_of(repo) as room:
        effects.of_all_that_moved(room)
        return rescues.lost(room)


def lost_texts(repo):
    return [rescues.bytes_of(kept).decode() for kept in lost(repo)]


def kept_texts(repo, path=None):
    """What `rescue --all` lists, the newest first."""
    with room_of(repo) as room:
        found = [kept for kept in rescues.all_versions(room) if path in (None, kept.path)]
        return [rescues.bytes_of(kept).decode() for kept in found if kept.content]
