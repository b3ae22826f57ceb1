"""`elbowroom commit`."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from elbowroom.committing import commit
from elbowroom.committing.commit import Outcome, Request, Result
from elbowroom.committing.needs import Needed
from elbowroom.errors import ElbowroomError
from elbowroom.repo.room import Room
from elbowroom.text import count, listing, one_line

_FILES_LISTED = 20
_OTHER_WAYS = (
    "Name the other files to commit those. If its authors agree, commit such a file whole: "
    "`git add FILE && git commit -m TEXT -- FILE`."
)
_STATUS = {
    Outcome.COMMITTED: 0,
    Outcome.WOULD_COMMIT: 0,
    Outcome.NO_LINES: 1,
    Outcome.UNCLEAR: 3,
    Outcome.REJECTED: 4,
    Outcome.SWEPT: 4,
    Outcome.INTERRUPTED: 130,
}


def run(arguments: Namespace) -> int:
    paragraphs = arguments.message or []
    if not (arguments.dry_run or "".join(paragraphs).strip()):
        raise ElbowroomError("give the commit a message: elbowroom commit -m TEXT")
    room = Room(arguments.folder)
    names, is_dry_run = arguments.names or [], arguments.dry_run
    result = commit.commit(
        room, Request(paragraphs, arguments.paths, names, is_dry_run, sys.argv[1:])
    )
    status = _STATUS[result.outcome]
    said = [*_outcome(room, result), *_damage(result)]
    if arguments.json:
        print(json.dumps(_as_json(result, said), indent=2))
    else:
        print("\n".join(said), file=sys.stderr if status else sys.stdout)
    return status


def _as_json(result: Result, said: Sequence[str]) -> dict[str, Any]:
    is_made = _STATUS[result.outcome] == 0
    return {
        "outcome": result.outcome.name.lower().replace("_", "-"),
        "commit": result.commit,
        "paths": [share.path for share in result.shares if share.taken and is_made],
        "needs": [
            {
                "name": need.name,
                "path": need.path,
                "line": need.line,
                "peer": credit.author.name if credit.author else None,
            }
            for need, credit in result.needs
        ],
        "problems": [result.problem] if result.problem else [],
        "message": "\n".join(said),
    }


def _outcome(room: Room, result: Result) -> Iterator[str]:
    outcome, name = result.outcome, result.caller.name
    if outcome is Outcome.UNCLEAR:
        yield f"Nothing was committed, as these changes of {name} cannot be told from others':"
        yield from _capped([(s.path, why) for s in result.shares for why in s.unclear])
        if not all(share.needs_path for share in result.shares if share.unclear):
            yield _OTHER_WAYS
        yield from _needing_paths(result)
    elif outcome is Outcome.SWEPT:
        yield (
            f"Nothing was committed: a git hook staged {_paths(result.by_hooks)}, with changes "
            "that are not part of this commit. If it has only tidied your lines, "
            "run this again with the paths of your files."
        )
    elif outcome is Outcome.REJECTED:
        yield "Nothing was committed: git or one of its hooks refused."
    elif outcome is Outcome.INTERRUPTED:
        yield "Nothing was committed: it was interrupted."
    elif outcome is Outcome.NO_LINES:
        yield f"Nothing to commit: no uncommitted lines here are known to be {name}'s."
        yield from _left(result)
    else:
        branch = one_line(room.head(room.here).branch or "a detached HEAD")
        done = f"Committed {result.commit[:8]}" if result.commit else "Would commit"
        yield f"{done} on {branch}, with the lines of {name}:"
        yield from _capped([(share.path, share.taken) for share in result.shares if share.taken])
        if result.by_hooks:
            yield f"A git hook staged its own changes to {_paths(result.by_hooks)}."
        yield from _left(result)
        yield from _needs(result)


def _needs(result: Result) -> Iterator[str]:
    if result.problem:
        yield f"Could not check whether it needs others' lines: {one_line(result.problem, 400)}."
    if result.needs:
        yield "This commit does not work by itself. It needs uncommitted work of others:"
        yield from _capped([(each.need.path, _needed(each)) for each in result.needs])
        yield "Push it only once that work is committed too."


def _needed(needed: Needed) -> str:
    need, credit = needed
    what = f"the changed use of `{need.name}`" if need.is_use else f"`{need.name}`"
    where = f" on line {need.line}" if need.line else ""
    return f"{'the file' if need.name == need.path else what}{where}, work {credit.label}"


def _capped(rows: Sequence[tuple[str, str]]) -> Iterator[str]:
    yield from (
        f"  {one_line(path)}: {one_line(words, 400)}" for path, words in rows[:_FILES_LISTED]
    )
    if len(rows) > _FILES_LISTED:
        yield f"  and {count(len(rows) - _FILES_LISTED, 'more file')}"


def _left(result: Result) -> Iterator[str]:
    by_label: dict[str, list[str]] = {}
    for share in result.shares:
        for label in {each.label for each in share.left if not result.caller.may_own(each)}:
            by_label.setdefault(label, []).append(share.path)
    for label in sorted(by_label)[:_FILES_LISTED]:
        yield f"Left uncommitted: work {one_line(label)}, in {_paths(by_label[label])}."
    yield from _needing_paths(result)


def _needing_paths(result: Result) -> Iterator[str]:
    if paths := [share.path for share in result.shares if share.needs_path]:
        yield (
            "Taken only if you give the path, being secret by name or not surely yours: "
            f"changes to {_paths(paths)}."
        )


def _damage(result: Result) -> Iterator[str]:
    for path in result.damaged[:_FILES_LISTED]:
        yield (
            f"Others' lines left {one_line(path)} while git's hooks ran. See `git stash list`, and "
            f"`elbowroom rescue {one_line(shlex.quote(path))} --all`."
        )


def _paths(paths: Sequence[str]) -> str:
    return listing([one_line(path) for path in paths])
