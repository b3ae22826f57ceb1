"""After several authors' random edits, a commit holds exactly its caller's lines, or is refused."""

import random
from dataclasses import dataclass

import pytest

from elbowroom.checkpoints import effects
from support.committing import blob, by_agent, by_person
from support.in_process import InProcess, room_of
from support.repos import Repo


@dataclass
class Block:
    """Lines that come and go together. All but one of them are also in every other block."""

    number: int
    is_committed: bool
    is_staged: bool
    is_on_disk: bool = True
    owners: frozenset = frozenset()

    def __str__(self):
        return f"block {self.number}\n" if self.number % 2 else f"block {self.number}\n}}\n\n"


def text(blocks, where):
    return "".join(str(block) for block in blocks if getattr(block, where))


def edit(blocks, rng, name):
    """Adds, replaces or deletes a block. A replacement has the same shape as its original."""
    old = rng.choice([block for block in blocks if block.is_on_disk])
    at, kind = blocks.index(old), rng.choice(["add", "add", "replace", "replace", "delete"])
    number = (max(block.number for block in blocks) // 2 + 1) * 2 + old.number % 2
    new = Block(number, False, False, owners=frozenset([name]))
    if kind == "replace" and number % 2:
        new.owners |= old.owners
    elif kind != "delete":
        kind = "add"
    if kind != "add":
        old.is_on_disk, old.owners = False, frozenset([name]) if old.is_committed else old.owners
    if kind != "delete":
        blocks.insert(at + 1, new)


@pytest.mark.parametrize("seed", range(5))
def test_each_commit_holds_exactly_its_callers_lines(tmp_path, seed):
    rng = random.Random(seed)
    blocks = [Block(number, True, True) for number in range(12)]
    repo = Repo.create(tmp_path / "app", {"a.txt": text(blocks, "is_on_disk")})
    agents = {host: InProcess(repo, host).at_work() for host in ("claude", "gemini")}
    made = 0
    for step in range(1, 25):
        name = rng.choice([*agents, "user"])
        if step % 4:
            edit(blocks, rng, name)
            write(repo, agents.get(name), text(blocks, "is_on_disk"))
            if rng.random() < 0.2:
                repo.git("add", "a.txt")
                look(repo)
                for block in blocks:
                    block.is_staged = block.is_on_disk
            continue
        own = [block for block in blocks if name in block.owners]
        changed = [block for block in own if block.is_committed != block.is_on_disk]
        done = by_agent(agents[name]) if name in agents else by_person(repo, "--as", name, ".")
        is_mixed = any(len(block.owners) > 1 for block in changed)
        assert done.status == (3 if is_mixed else 0 if changed else 1), done.said
        made += done.status == 0
        for block in (each for each in own if done.status == 0 and len(each.owners) == 1):
            block.is_committed = block.is_staged = block.is_on_disk
            block.owners = frozenset()
        assert blob(repo, "HEAD:a.txt") == text(blocks, "is_committed")
        assert blob(repo, ":a.txt") == text(blocks, "is_staged")
        assert repo.read("a.txt") == text(blocks, "is_on_disk")
    assert made


def look(repo):
    with room_of(repo) as room:
        effects.of_worktree(room, room.here)


def write(repo, agent, content):
    if agent is None:
        repo.write("a.txt", content)
        look(repo)
    else:
        call = agent.shell_call("sed -i -f script a.txt")
        assert not agent.use(*call, lambda: repo.write("a.txt", content)).refusal
