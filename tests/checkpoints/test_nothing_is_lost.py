"""Agents and a person write and destroy at random, and all that a hook could see is still there."""

import itertools
import os
import random
import subprocess

import pytest

from elbowroom.checkpoints import copying, losses
from support.in_process import InProcess, kept_texts, lost_texts, script_for
from support.repos import Repo, numbered

SEEDS = range(*map(int, os.environ.get("CHECKPOINT_SEEDS", "0 4").split()))
FILES = ("a.txt", "b.txt", "new.txt", "sub/deep.txt")
WRITES = (
    "echo {line} >> {path}",
    "sed -i '1i {line}' {path}",
    "sed -i '$s/.*/{line}/' {path}",
    "cat > {path} <<END\n{line}\nEND",
)
DESTROYS = (
    *("rm -f {path}", "rm -rf sub", "sed -i '$d' {path}", "mv {path} {other}", "cp {path} {other}"),
    *("git checkout -- {path}", "git reset --hard", "git clean -fd", "git checkout -f main"),
)
GIT = (
    *("git stash", "git stash -u", "git stash pop", "git stash drop", "git stash clear"),
    *("git add -A && git commit -m work", "git add {path}", "git commit -m staged"),
    *("git switch side", "git switch main", "git reset --soft HEAD~1"),
)


class Day:
    def __init__(self, folder, seed):
        self.random, self.serial, self.log = random.Random(seed), itertools.count(), []
        self.repo = Repo.create(folder / "app", {"a.txt": numbered(5), "b.txt": "b\n"})
        self.repo.git("branch", "side")
        self.agents = [InProcess(self.repo, host).at_work() for host in ("claude", "codex")]
        self.agents.append(InProcess(self.repo, "gemini").at_work())
        self.seen = set()  # texts
        self.authors = {}  # of lines that are surely one agent's, and that nobody else has read
        self.unfinished = {}

    def on_disk(self):
        return {path: self.repo.read(path) for path in FILES if (self.repo / path).is_file()}

    def in_git(self):
        """Whatever a branch, a stash or the log of HEAD leads to."""
        stashes = self.repo.git("stash", "list", "--format=%H").split()
        visited = self.repo.git("reflog", "--format=%H").split()
        listed = self.repo.git("rev-list", "--objects", "--all", *stashes, *visited).splitlines()
        blobs = [row.split()[0] for row in listed if row.endswith(".txt")]
        done = subprocess.run(
            ["git", "cat-file", "--batch=\x01"],
            input="\n".join(blobs).encode(),
            cwd=self.repo.root,
            capture_output=True,
        )
        return {text[:-1] for text in done.stdout.decode().split("\x01\n")}

    def command(self, kinds):
        path, other = self.random.sample(FILES, 2)
        line = f"work{next(self.serial)}x"
        command = self.random.choice(kinds).format(path=path, other=other, line=line)
        return command, line

    def step(self):
        """Returns the agent that acted, if it acted alone."""
        (self.repo / "sub").mkdir(exist_ok=True)
        agent = self.random.choice(self.agents)
        act = self.random.choice([self.shell] * 6 + [self.edit] * 2 + [self.person, self.turn])
        was_alone = not self.unfinished
        if waiting := self.unfinished.pop(agent, None):
            self.log.append((agent.host, "ends its command"))
            agent.finish(waiting) if self.random.random() < 0.5 else agent.prompt()
        return act(agent) if was_alone else act(agent) and None

    def shell(self, agent):
        command, line = self.command(self.random.choice([WRITES, WRITES, DESTROYS, GIT]))
        is_hidden, overlaps = self.random.random() < 0.3, self.random.random() < 0.1
        self.log.append((agent.host, command, "hidden" * is_hidden, "left open" * overlaps))
        call = script_for(self.repo, command) if is_hidden else command
        self.seen.update(self.on_disk().values())
        if agent.begin(call).refusal and (self.random.random() < 0.2 or agent.begin(call).refusal):
            self.log.append("refused")
            return None
        if overlaps:
            self.unfinished[agent] = call
            return None
        agent.finish(call)
        self.seen.update(self.on_disk().values())
        if not is_hidden and not self.unfinished:
            self.authors[line] = agent
        return agent

    def edit(self, agent):
        path, line = self.random.choice(FILES), f"work{next(self.serial)}x"
        text = self.on_disk().get(path)
        old = self.random.choice(text.splitlines()) if text and self.random.random() < 0.7 else None
        self.log.append((agent.host, "edits", path, old, line))
        for _ in range(2):
            heard = agent.edit(path, old, line) if old else agent.write(path, f"{line}\n")
            if not heard.refusal:
                break
        self.seen.update(filter(None, (text, self.on_disk().get(path))))
        self.authors.pop(old, None)
        self.authors[line] = agent
        return agent

    def person(self, _):
        command, _ = self.command(self.random.choice([WRITES, WRITES, DESTROYS, GIT]))
        self.log.append(("person", command))
        subprocess.run(["bash", "-c", command], cwd=self.repo.root, capture_output=True)
        self.turn(self.random.choice(self.agents)) if self.random.random() < 0.5 else None

    def turn(self, agent):
        self.log.append((agent.host, "next turn"))
        self.unfinished.pop(agent, None)
        agent.send("stop")
        agent.prompt()
        self.seen.update(self.on_disk().values())

    def live(self, steps):
        held = set()
        for _ in range(steps):
            actor = self.step()
            story = "\n".join(map(str, self.log))
            texts = {*self.on_disk().values(), *self.in_git()}
            assert not self.seen - texts - {*kept_texts(self.repo)}, f"a text is gone:\n{story}"
            before, held = held, {line for text in texts for line in text.splitlines()}
            gone = (before - held) & self.authors.keys()
            if taken := {line for line in gone if actor not in (None, self.authors[line])}:
                listed = {line for text in lost_texts(self.repo) for line in text.splitlines()}
                assert not taken - listed, f"a loss is not listed:\n{story}"
            for line in gone:
                del self.authors[line]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_text_is_kept_and_every_loss_is_listed(tmp_path, seed):
    Day(tmp_path, seed).live(40)


def test_the_day_fails_without_copies(tmp_path, monkeypatch):
    monkeypatch.setattr(copying.Keeper, "keep", lambda self, path, found, **_: found)
    monkeypatch.setattr(losses, "add", lambda history, loss: None)
    with pytest.raises(AssertionError, match="a text is gone"):
        Day(tmp_path, 0).live(40)


def test_the_day_fails_without_losses(tmp_path, monkeypatch):
    monkeypatch.setattr(losses, "add", lambda history, loss: None)
    with pytest.raises(AssertionError, match="a loss is not listed"):
        for seed in range(1, 10):
            Day(tmp_path / str(seed), seed).live(40)
