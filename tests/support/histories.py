"""Makes a history with real git and real hook events, and knows who wrote each line of it.

A file is a list of blocks, like functions, and each statement remembers its writer. Most have a
name of their own. Others repeat all over the file, and so do the blank lines and brackets.
"""

import random
import re
import shutil
import subprocess
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field

from elbowroom.checkpoints import pruning
from elbowroom.memory import upkeep
from elbowroom.supervision import why
from support.in_process import InProcess, room_of
from support.repos import Repo

COMMON = ("return null", "count += 1", "break", "throw new Error('not implemented')", "flush()")
WORDS = [
    "order",
    "user",
    "cart",
    "price",
    "total",
    "item",
    "stock",
    "page",
    "token",
    "cache",
    "retry",
    "queue",
    "limit",
    "batch",
]


@dataclass
class Statement:
    text: str
    writer: str | None  # the prompt of a turn, or None for a person
    earlier: tuple = ()  # those whose words are still in it


@dataclass
class File:
    blocks: list  # each a list of statements, from its heading to its closing bracket
    indent: int = 4
    quote: str = "'"
    width: int = 200

    def lines(self):
        for block in self.blocks:
            for at, each in enumerate(block):
                text, is_inner = each.text.replace("'", self.quote), 0 < at < len(block) - 1
                margin = " " * self.indent * is_inner
                call = re.fullmatch(r"(.* = \w+\()(.*)\)", text)
                parts = [text + ";" * (is_inner and self.quote == '"')]
                if call and len(text) > self.width:
                    parts = [call[1], *(f"{margin}{a}," for a in call[2].split(", ")), ")"]
                # A piece of a split line may hold only an earlier writer's words.
                writers = (each.writer, *(each.earlier if len(parts) > 1 else ()))
                yield from ((margin + part, writers) for part in parts)
            yield "", ()

    def text(self):
        return "".join(f"{line}\n" for line, _ in self.lines())


@dataclass
class Score:
    """Of the lines that are not blank."""

    counts: Counter = field(default_factory=Counter)
    misses: list = field(default_factory=list)


class History:
    def __init__(self, folder, seed):
        self.random, self.serial, self.log = random.Random(seed), 0, []
        self.files = {
            f"src/{name}.js": File([self.block(None) for _ in range(4)]) for name in ("a", "b", "c")
        }
        self.main = Repo.create(folder / "app", {p: f.text() for p, f in self.files.items()})
        self.repo, self.agent, self.score = self.main, None, Score()

    def play(self):
        for _ in range(self.random.randint(2, 4)):
            self.random.choice([self.on_main, self.on_branch, self.on_branch])()
        if self.random.random() < 0.5:
            self.work(commits=False)
        self.random.choice([self.nothing, self.expire, self.lose_checkpoints, self.clone])()
        self.judge()
        return self.score

    def did(self, what):
        self.log.append(what)

    def name(self):
        self.serial += 1
        return f"{self.random.choice(WORDS)}{self.serial}"

    def statement(self, writer):
        kind, name = self.random.random(), self.name
        if kind < 0.2:
            return Statement(self.random.choice(COMMON), writer)
        if kind < 0.35:
            return Statement(f"{name()} = {self.random.randint(0, 9)}", writer)
        return Statement(f"const {name()} = {name()}({name()}, '{name()}')", writer)

    def block(self, writer):
        body = [self.statement(writer) for _ in range(self.random.randint(1, 5))]
        return [Statement(f"function {self.name()}() {{", writer), *body, Statement("}", writer)]

    def write(self, writer, paths=None):
        """Changes one file of the model, and returns its path."""
        pick = self.random
        path = pick.choice(sorted(paths or self.files))
        blocks, kind = self.files[path].blocks, pick.random()
        block = pick.choice(blocks)
        at = pick.randrange(1, len(block) - 1)
        if kind < 0.35:
            blocks.insert(pick.randint(0, len(blocks)), self.block(writer))
        elif kind < 0.65:
            block[at:at] = [self.statement(writer) for _ in range(pick.randint(1, 3))]
        elif kind < 0.75 and block[at].text.startswith("const"):
            old = block[at]
            longer = f"{old.text[:-1]}, {self.name()})"
            block[at] = Statement(longer, writer, (old.writer, *old.earlier))
        elif kind < 0.85:
            new = self.statement(writer)
            block[at] = block[at] if new.text == block[at].text else new
        elif kind < 0.93 and len(block) > 3:
            del block[at]
        elif not paths:
            self.files[path := f"src/{self.name()}.js"] = File([self.block(writer) for _ in "ab"])
        return path

    def save(self, paths, by_agent, then=""):
        """By a person, an edit tool or a command."""
        texts = {path: self.files[path].text() for path in paths}
        if by_agent and (then or self.random.random() < 0.3):
            writes = "".join(f"cat > {path} <<'END'\n{text}END\n" for path, text in texts.items())
            self.agent.insist(writes + then)
        for path, text in texts.items():
            for _ in range(3):  # it may be refused at first
                if (self.repo / path).exists() and self.repo.read(path) == text:
                    break
                self.agent.write(path, text) if by_agent else self.repo.write(path, text)
            assert self.repo.read(path) == text

    def shell(self, command, by_agent=False):
        if by_agent:
            self.agent.insist(command)
        else:
            subprocess.run(["bash", "-c", command], cwd=self.repo.root, capture_output=True)

    def begin_turn(self):
        if not self.agent or self.agent.repo is not self.repo or self.random.random() < 0.4:
            host = self.random.choice(["claude", "copilot", "gemini", "qwen"])
            self.agent = InProcess(self.repo, host)
            self.agent.start()
        self.agent.prompt(prompt := f"Please take care of {self.name()} for me")
        return prompt

    def commit_command(self):
        amend = " --amend" * (self.can_amend and self.random.random() < 0.25)
        self.can_amend = True
        self.did(f"commit{amend}")
        return f"git add -A && git commit -q{amend} -m {self.name()}"

    def work(self, commits=True):
        self.can_amend = False
        for _ in range(self.random.randint(2, 5)):
            by_agent = self.random.random() < 0.75
            writer = self.begin_turn() if by_agent else None
            self.did(writer or "a person")
            for _ in range(self.random.randint(1, 3)):
                if self.random.random() < 0.25:
                    chores = [
                        self.reformat,
                        self.move,
                        self.move,
                        self.rename,
                        self.stash,
                        self.abandon,
                    ]
                    chore = self.random.choice(chores)
                    self.did(chore.__name__)
                    chore(writer)
                    continue
                at_once = commits and by_agent and self.random.random() < 0.1
                self.did(path := self.write(writer))
                self.save([path], by_agent, self.commit_command() if at_once else "")
            committer = self.random.choice(["agent", "person", None]) if commits else None
            if committer == "agent" and by_agent:
                self.shell(self.commit_command(), True)
            if by_agent and self.random.random() < 0.9:  # or it is cut off
                self.agent.send("stop")
            if committer == "person":
                self.shell(self.commit_command())
        if commits:
            self.shell(self.commit_command())

    def reformat(self, writer):
        file = self.files[path := self.random.choice(sorted(self.files))]
        file.indent, file.quote = self.random.choice([2, 4]), self.random.choice("'\"")
        file.width = self.random.choice([42, 200])
        (self.repo.root.parent / "formatted").write_text(file.text())
        if writer:
            self.agent.run_unseen(f"cp ../formatted {path}")
        self.save([path], bool(writer))

    def move(self, writer):
        source, target = (self.random.choice(sorted(self.files)) for _ in "ab")
        blocks, others = self.files[source].blocks, self.files[target].blocks
        if len(blocks) > 1:
            block = blocks.pop(self.random.randrange(len(blocks)))
            others.insert(self.random.randint(0, len(others)), block)
            self.save(dict.fromkeys([source, target]), bool(writer))

    def rename(self, writer):
        old, new = self.random.choice(sorted(self.files)), f"src/{self.name()}.js"
        self.files[new] = self.files.pop(old)
        self.shell(f"git mv {old} {new} || mv {old} {new}", bool(writer))

    def stash(self, writer):
        self.shell("git stash -qu", bool(writer))
        self.shell("git stash pop -q", bool(writer))

    def abandon(self, writer):
        kept = deepcopy(self.files)
        self.save([path := self.write(writer, kept)], bool(writer))
        self.files = kept
        self.save([path], bool(writer))

    def on_main(self):
        self.did("on main")
        self.work()

    def on_branch(self):
        name, base = self.name(), deepcopy(self.files)
        self.did(f"branch {name}")
        self.repo = branch = self.main.worktree(name)
        self.work()
        theirs, self.files, self.repo = self.files, deepcopy(base), self.main
        touched = self.move_main_on(base, theirs)
        ours, self.files = self.files, theirs
        for path, block in touched:
            if path in self.files:
                self.files[path].blocks.append(block)
        how = self.random.choice(["merge", "squash", "rebase", "pick", "elsewhere", "land"])
        self.did(f"{how} with {[path for path, _ in touched]}")
        self.land(how, branch, name, ours)
        if self.random.random() < 0.6:
            self.main.git("worktree", "remove", "--force", branch.root)
            self.main.git("branch", "-D", name)
            self.main.git("reflog", "expire", "--expire=now", "--all")
            self.main.git("gc", "-q", "--prune=now")

    def move_main_on(self, base, theirs):
        """Appends to files that the branch may have changed too, so that some conflict."""
        touched = []
        for path in self.random.sample(sorted(base), self.random.randint(0, 2)):
            writer = self.begin_turn() if self.random.random() < 0.5 else None
            if path in theirs:
                self.files[path].blocks.append(block := self.block(writer))
                self.save([path], bool(writer))
                touched.append((path, block))
            if writer:
                self.agent.send("stop")
        self.main.commit(self.name())
        return touched

    def land(self, how, branch, name, ours):
        if how == "rebase":
            self.repo = branch
            self.shell("git rebase -X theirs main || git rebase --abort")
            self.repo = self.main
        if how == "land" and not self.main.run("land", name, "--squash").returncode:
            self.did("landed")
        elif how == "pick":
            self.shell(f"git cherry-pick -X theirs main..{name} || git cherry-pick --abort")
        elif how == "elsewhere":
            self.repo = Repo(self.main.root.with_name(f"server-{name}"))
            self.main.git("clone", "-q", self.main.root, self.repo.root)
            self.shell(f"git merge --squash origin/{name}")
        else:
            self.shell(f"git merge {'--squash' * (how in ('squash', 'land'))} --no-edit {name}")
        self.settle()
        if how == "elsewhere":
            self.main.git("pull", "-q", "--ff-only", self.repo.root, "main")
            self.repo = self.main

    def settle(self):
        """Somebody resolves what git could not, and keeps both sides."""
        by_agent = self.repo is self.main and self.random.random() < 0.4
        has_markers = [
            p for p in self.files if (self.repo / p).exists() and "<<<<" in self.repo.read(p)
        ]
        if by_agent and has_markers:
            self.did("an agent resolves")
            self.begin_turn()
            self.save(has_markers, True)
            self.agent.send("stop")
        for file in (self.repo / "src").iterdir():
            if f"src/{file.name}" not in self.files:
                file.unlink()
        self.save(self.files, False)
        self.repo.commit(self.name())

    def nothing(self):
        pass

    def expire(self):
        self.did("expire")
        with room_of(self.main) as room:
            upkeep.upkeep(room)
            pruning._forget_old(room, float("inf"))
            upkeep.remove(room.space, None, None, expired_only=False)
        shutil.rmtree(self.main / ".git/elbowroom/history/contents", ignore_errors=True)

    def lose_checkpoints(self):
        self.did("lose the checkpoints")
        self.begin_turn()  # as a turn that was cut off is stored at the next hook
        shutil.rmtree(self.main / ".git/elbowroom/history", ignore_errors=True)

    def clone(self):
        self.did("clone")
        self.main.commit(self.name())
        self.repo = Repo(self.main.root.with_name("clone"))
        self.main.git("clone", "-q", self.main.root, self.repo.root)
        for repo, command in ((self.main, "export"), (self.repo, "import")):
            done = repo.run(command, repo.root.parent / "export.json")
            assert not done.returncode, done.stderr

    def judge(self):
        with room_of(self.repo) as room:
            for path, file in self.files.items():
                lines = list(file.lines())
                for reason in why.about(room, why.place_of(room, path)):
                    for at in range(reason.lines[0], reason.lines[1] + 1):
                        self.judge_line(f"{path}:{at}", *lines[at - 1], reason)

    def judge_line(self, place, text, writers, reason):
        if not text:
            return
        named = (reason.work.prompt or "?") if reason.is_agents else None
        writer = named if named in writers else writers[0]
        outcome = "right" if named == writer else "wrong" if named else "unknown"
        kind = (
            "agent" if writer else "person",
            outcome,
            "certain" if reason.is_certain else "probable",
        )
        self.score.counts[kind] += 1
        if outcome != "right":
            self.score.misses.append((*kind, place, text, writer, named))
