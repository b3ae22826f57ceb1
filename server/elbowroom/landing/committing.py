"""Turns the private merges into the user's own commits. No ref leads to them yet."""

from collections.abc import Sequence

from elbowroom.git import new_commits
from elbowroom.git.new_commits import Committer, Written
from elbowroom.git.repository import HEADS
from elbowroom.landing.model import Candidate, Plan, Progress, Settlement
from elbowroom.landing.planning import Planner
from elbowroom.merge import squashes
from elbowroom.repo.room import Room
from elbowroom.text import one_line


def write(
    room: Room, planner: Planner, plan: Plan, committer: Committer, squash: bool, progress: Progress
) -> str:
    """Returns the last commit. Its tree is the one that was tested."""
    root, into = room.here.root, planner.found.into
    committer.receive(planner.store.pack(planner.trees))
    tip, tree = into.tip, planner.store.start(into.tip).tree
    merged = [into.tip, *planner.squashed]
    for number, (name, new_tree) in enumerate(zip(plan.order, planner.trees, strict=True), 1):
        progress(f"Commit {number} of {len(plan.order)}: {name}")
        branch, notes = plan.branches[name], _settled(plan.settled.get(name))
        if any(plan.branches[each].tip == branch.tip for each in plan.order[: number - 1]):
            continue
        if squash:
            written = new_commits.written(root, branch.tip, merged)
            paragraphs = _of_squash(branch, written, notes)
            if new_tree != tree:
                tip = committer.commit(
                    new_tree, [tip], _text(paragraphs), next(iter(written), None)
                )
        elif (
            committer.may_fast_forward
            and room.git.is_ancestor(tip, branch.tip)
            and planner.store.start(branch.tip).tree == new_tree
        ):
            tip = branch.tip
        else:
            what = f"branch '{name}'" if (branch.ref or "").startswith(HEADS) else f"'{name}'"
            subject = f"Merge {what} into {planner.target.name}"
            tip = committer.commit(new_tree, [tip, branch.tip], _text([subject, *notes]))
        tree = new_tree
        merged.append(branch.tip)
    return tip


def _text(paragraphs: Sequence[str]) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _settled(files: Settlement | None) -> list[str]:
    titled = (
        ("Conflicts resolved in:", files.resolved if files else ()),
        ("Conflicts merged, and confirmed by the test, in:", files.proposed if files else ()),
    )
    return [
        "\n".join([title, *(f"  {one_line(path)}" for path in paths)])
        for title, paths in titled
        if paths
    ]


def _of_squash(branch: Candidate, written: Sequence[Written], notes: Sequence[str]) -> list[str]:
    """It keeps every message. The first commit's author is its author, and the rest are named."""
    messages = [each.message.strip() for each in written] or [f"Squash '{branch.name}'"]
    authors = dict.fromkeys(f"{each.name} <{each.email}>" for each in written)
    others = "\n".join(f"Co-authored-by: {each}" for each in list(authors)[1:])
    later = [f"* {message}" for message in messages[1:]]
    return [messages[0], *later, *notes, squashes.mark(branch.tip), others]
