"""Questions about commits. An answer about given commit ids never changes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom import limits
from elbowroom.git.run import batches, git

_UNRECODED = "--encoding=UTF-8"  # or `i18n.logOutputEncoding` recodes all that `--format` prints


def merge_bases(root: str, one: str, other: str) -> list[str]:
    return git(root, "merge-base", "--all", one, other, accept=(0, 1)).decode().split()


def common_ancestor(root: str, tips: Sequence[str]) -> list[str]:
    """One that all of them have, or none."""
    return git(root, "merge-base", "--octopus", *tips, accept=(0, 1)).decode().split()


def left_behind(root: str, ref: str, tip: str) -> list[str]:
    """The commits that ref once had, as its reflog tells, and that its tip lacks."""
    earlier = "".join(f"{each}\n" for (each,) in _reflog(root, ref, "%H", limits.COMMITS_COMPARED))
    return git(root, "rev-list", "--stdin", f"^{tip}", stdin=earlier.encode()).decode().split()


def fork_point(root: str, ref: str, base: str, commit: str) -> str | None:
    """Where commit left ref, if ref has amended or rebased that point since.

    The reflog also holds commits that ref dropped, of which it has no copy. Those do not count.
    """
    found = git(root, "merge-base", "--fork-point", ref, commit, accept=(0, 1, 128))
    fork = found.decode().strip()
    if not fork or fork == base:
        return None
    moves = _reflog(root, ref, "%H%x09%gs", limits.COMMITS_COMPARED)
    tips = "".join(f"{tip}\n" for tip, _ in moves).encode()
    above = git(root, "rev-list", "--ancestry-path", "--stdin", f"^{fork}", stdin=tips)
    holders = {fork, *above.decode().split()}
    last_held = next((n for n, (tip, _) in enumerate(moves) if tip in holders), 0)
    if not last_held or moves[last_held - 1][1].startswith(("reset:", "branch:", "checkout:")):
        return None
    # Amending and rebasing keep a commit's author and the date that it was written.
    [written] = _authorship(root, "-1", fork).values()
    return fork if written in _authorship(root, ref, f"^{commit}").values() else None


def authorship(root: str, commits: Sequence[str]) -> dict[str, bytes]:
    """Each commit's author and the date that it was written, which its copies have too."""
    names = "".join(f"{commit}\n" for commit in commits).encode()
    return _authorship(root, "--no-walk", "--stdin", stdin=names)


def _authorship(root: str, *commits: str, stdin: bytes = b"") -> dict[str, bytes]:
    output = git(root, "rev-list", _UNRECODED, "--format=%H %at %ae", *commits, "--", stdin=stdin)
    rows = (row.partition(b" ") for row in output.splitlines()[1::2])
    return {commit.decode(): written for commit, _, written in rows}


def parents_between(
    root: str, bases: Sequence[str], tips: Sequence[str], paths: Sequence[str] = ()
) -> dict[str, list[str]]:
    """The newest commits that the tips have and the bases lack, oldest first, with their parents.

    With paths that fit on a command line, only those that changed one of them.
    """
    options = (f"-{limits.COPIES_SOUGHT}", "--topo-order", "--reverse", _UNRECODED, "--format=%P")
    commits, groups = (*tips, "--not", *bases), list(batches(paths))
    paths = groups[0] if len(groups) == 1 else ()
    output = git(root, "--literal-pathspecs", "rev-list", *options, *commits, "--", *paths)
    rows = (row.split() for row in output.decode().split("commit ")[1:])
    return {commit: parents for commit, *parents in rows}


def root_commit(root: str, tip: str) -> str:
    """Along first parents, so that merging in an unrelated history does not change it."""
    return git(root, "rev-list", "--first-parent", "--max-parents=0", tip).decode().split()[-1]


def newest_pushed(root: str, tip: str) -> str | None:
    """The newest ancestor of tip that a remote has, as far as this clone knows."""
    listed = git(root, "rev-list", "--boundary", tip, "--not", "--remotes").decode().split()
    edges = [commit[1:] for commit in listed if commit.startswith("-")]
    if len(edges) > 1:
        edges = git(root, "merge-base", "--independent", *edges[:100]).decode().split()
    return (edges[0] if edges else None) if listed else tip


def commit_of(root: str, name: str) -> str | None:
    spelled = ("--verify", "-q", "--end-of-options", f"{name}^{{commit}}")
    return git(root, "rev-parse", *spelled, accept=(0, 1, 128)).decode().strip() or None


class HeadMove(NamedTuple):
    commit: str
    when: str
    message: str

    @property
    def at(self) -> int:
        return int(self.when.rpartition("{")[2].rstrip("}"))


class Stash(NamedTuple):
    id: str
    untracked: str | None  # the commit that holds its untracked files


def _reflog(root: str, ref: str, fields: str, most: int) -> list[list[str]]:
    options = ("-g", "--no-show-signature", "--date=unix", f"-{most}", f"--format={fields}")
    output = git(root, "log", _UNRECODED, *options, ref, "--", accept=(0, 128))
    return [line.split("\t", 2) for line in output.decode(errors="replace").split("\n") if line]


def head_log(root: str) -> list[HeadMove]:
    """The latest moves, the newest first."""
    return [HeadMove(*row) for row in _reflog(root, "HEAD", "%H%x09%gd%x09%gs", 100)]


def makes_a_commit(move: HeadMove) -> bool:
    """Whether the move made a commit, as a checkout, a reset or a fast-forward does not."""
    action, _, subject = move.message.partition(": ")
    step = re.search(r"\((start|finish|abort)\)", action)
    making = ("commit", "merge", "pull", "rebase", "cherry-pick", "revert", "am")
    return action.startswith(making) and not step and subject.lower() != "fast-forward"


def is_a_step(move: HeadMove) -> bool:
    """Whether a rebase made the move, and had not ended with it."""
    action = move.message.partition(": ")[0]
    is_rebase = action.startswith("rebase") or (action.startswith("pull") and action.endswith(")"))
    return is_rebase and not action.endswith(("(finish)", "(abort)"))


def makes_a_copy(move: HeadMove) -> bool:
    return is_a_step(move) or move.message.startswith(("cherry-pick", "commit (cherry-pick)"))


def amends(move: HeadMove) -> bool:
    return move.message.startswith("commit (amend)")


def stashes(root: str) -> list[Stash]:
    """In the order of `git stash list`."""
    rows = _reflog(root, "refs/stash", "%H%x09%P", 1000)
    return [Stash(stash, next(iter(parents.split()[2:]), None)) for stash, parents in rows]


def newest_commits(root: str, since: float, most: int) -> list[str]:
    """Of all branches and worktrees. The last two always count, as a commit's date may be set.

    Other refs are not the user's: Jujutsu and its like keep snapshots there.
    """
    heads = ("--exclude=refs/*", "--all", "--branches", "--tags", "--remotes")
    listed = git(root, "rev-list", "--timestamp", f"-{most}", *heads)
    rows = [row.split() for row in listed.decode().splitlines()]
    return [commit for n, (at, commit) in enumerate(rows) if n < 2 or int(at) >= since - 2]


def commits_not_in(root: str, tip: str, other: str | None) -> list[str]:
    """The commits of `tip` that the other commit lacks."""
    most, lacking = f"-{limits.COMMITS_COMPARED}", [f"^{other}"] if other else []
    return git(root, "rev-list", most, tip, *lacking, "--").decode().split()


def commits_only_here(root: str, tip: str, branch: str | None) -> list[str]:
    own = [f"--exclude={branch}"] if branch else []
    others = [*own, "--branches", "--remotes", "--tags"]
    most = f"-{limits.COMMITS_COMPARED}"
    return git(root, "rev-list", most, tip, "--not", *others, "--").decode().split()


def steps_between(root: str, old: str, new: str) -> list[str]:
    """Along first parents, so that a merge is one step."""
    most = f"-{limits.COMMITS_COMPARED}"
    return git(root, "rev-list", "--first-parent", most, new, f"^{old}", "--").decode().split()
