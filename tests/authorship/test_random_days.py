"""Two agents and a person work at random, beside a model that knows each line's true author."""

import itertools
import os
import random
import subprocess

import pytest

from elbowroom.authorship import ledgers
from elbowroom.authorship.credits import Credit
from support.in_process import InProcess, lost_texts, room_of, script_for
from support.repos import Repo, numbered

SEEDS = range(*map(int, os.environ.get("AUTHOR_SEEDS", "0 4").split()))
FILES = ("a.txt", "b.txt", "c.txt", "sub/d.txt")
PERSON = "person"
WRITES = ("echo {line} >> {path}", "sed -i '1i {line}' {path}", "sed -i '$s/.*/{line}/' {path}")
FORMATS = ("sed -i 's/^/  /' {path}", "sed -i 's/^ *//; s/$/;/' {path}")
MOVES = ("mv -n {path} {other}", "git mv {path} {other}", "sort -o {path} {path}")
GIT = (
    *("git stash", "git stash -u", "git stash pop", "git add -A && git commit -m work"),
    *("git commit -m some {path}", "git reset HEAD~1", "git rebase --autostash upstream"),
    "git branch -f upstream $(git commit-tree -p upstream -m more upstream^{{tree}})",
)
DESTROYS = ("git checkout -- {path}", "rm -f {path}", "sed -i '$d' {path}", "git reset --hard")


def word_of(line):
    return line.strip(" ;")


class Day:
    def __init__(self, folder, seed):
        self.random, self.serial, self.log = random.Random(seed), itertools.count(), []
        self.repo = Repo.create(folder / "app", {"a.txt": numbered(5), "b.txt": "b\n"})
        self.repo.commit(), self.repo.git("branch", "upstream")
        self.agents = {f"{h}-1": InProcess(self.repo, h).at_work() for h in ("claude", "codex")}
        self.authors = {}  # of each line, by its one word
        self.changers = set()  # a committed line's next change is the work of whoever makes it

    def texts(self):
        return {path: self.repo.read(path) for path in FILES if (self.repo / path).is_file()}

    def words_on_disk(self):
        return {word_of(line) for text in self.texts().values() for line in text.splitlines()}

    def words_in_git(self):
        stashes = self.repo.git("stash", "list", "--format=%H").split()
        log = self.repo.git("log", "-p", "-m", "--format=", "--all", "--reflog", *stashes)
        return {word_of(line[1:]) for line in log.splitlines()}

    def step(self):
        """Returns who acted."""
        (self.repo / "sub").mkdir(exist_ok=True)
        name = self.random.choice([*self.agents, *self.agents, PERSON])
        path, other = self.random.sample(FILES, 2)
        line = f"work{next(self.serial)}x"
        kinds = self.random.choice([WRITES, WRITES, WRITES, FORMATS, MOVES, GIT, GIT, DESTROYS])
        command = self.random.choice(kinds).format(path=path, other=other, line=line)
        how = self.random.choice(["shell", "shell", "script", "tool"])
        self.log.append((name, how, command))
        self.authors[line] = name
        if kinds in (FORMATS, MOVES):
            committed = self.repo.git("grep", "-h", "work", "HEAD", check=False).splitlines()
            self.changers |= {(word_of(each), name) for each in committed}
        if name == PERSON:
            subprocess.run(["bash", "-c", command], cwd=self.repo.root, capture_output=True)
            agent = self.random.choice(list(self.agents.values()))
            agent.send("stop"), agent.prompt()
        elif how == "tool" and kinds is WRITES and self.texts().get(path):
            last = self.repo.read(path).splitlines()[-1]
            any(not self.agents[name].edit(path, last, f"{last}\n{line}").refusal for _ in "12")
        else:
            self.agents[name].insist(script_for(self.repo, command) if how == "script" else command)
        return name

    def wrong_authors(self):
        with room_of(self.repo) as room:
            return [
                (path, line, credit.author.name)
                for path, text in self.texts().items()
                for line in text.splitlines()
                if word_of(line) in self.authors
                for credit in ledgers.who_wrote(
                    room.space.history, room.here.root, path, [line.encode()]
                )
                if credit.is_certain and credit.author.name != self.authors[word_of(line)]
                if (word_of(line), credit.author.name) not in self.changers
            ]

    def live(self, steps):
        for _ in range(steps):
            before = self.words_on_disk()
            actor = self.step()
            story = "\n".join(map(str, self.log))
            assert not self.wrong_authors(), f"a certain author is wrong:\n{story}"
            gone = (before & self.authors.keys()) - self.words_on_disk() - self.words_in_git()
            if taken := {word for word in gone if self.authors[word] != actor}:
                listed = {word_of(e) for text in lost_texts(self.repo) for e in text.splitlines()}
                assert not taken - listed, f"a loss is not listed:\n{story}"


@pytest.mark.parametrize("seed", SEEDS)
def test_no_certain_author_is_wrong_and_no_loss_goes_unreported(tmp_path, seed):
    Day(tmp_path, seed).live(40)


def test_the_day_fails_if_probable_authors_pass_for_certain(tmp_path, monkeypatch):
    monkeypatch.setattr(Credit, "is_certain", property(lambda credit: credit.author is not None))
    monkeypatch.setattr(ledgers.Ledger, "spare", lambda self, line, copies: [])
    with pytest.raises(AssertionError, match="a certain author is wrong"):
        for seed in range(10):
            Day(tmp_path / str(seed), seed).live(40)
