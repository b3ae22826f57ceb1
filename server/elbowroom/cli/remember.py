"""`elbowroom remember`."""

import json
import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from elbowroom import limits
from elbowroom.agents import shell_caller
from elbowroom.collisions import unknown_paths
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import recognition
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.peers import notes
from elbowroom.repo.room import Room, for_reading, without_creating
from elbowroom.system import globs
from elbowroom.text import age, listing, one_line, printable, redaction

_ALL = -1
_SHORT_ID, _SHORTEST_ID, _SUGGESTED = 8, 4, 5


def run(arguments: Namespace) -> int:
    by_id = [each for each in (arguments.withdraw, arguments.restore) if each is not None]
    if bool(arguments.text) + arguments.list + len(by_id) > 1:
        raise ElbowroomError("give one of a text, --list, --withdraw and --restore")
    if by_id and (arguments.file or arguments.type):
        raise ElbowroomError("--file and --type go with a text or with --list")
    if arguments.type not in (None, *knowledge.TYPES):
        raise ElbowroomError(f"--type is one of {', '.join(knowledge.TYPES)}")
    if len(arguments.file) > limits.PATHS_PER_CALL:
        raise ElbowroomError(f"give at most {limits.PATHS_PER_CALL:,} files, or name their folder")
    if arguments.text:
        _save(Room(arguments.folder), arguments)
    elif by_id:
        _withdraw_or_restore(without_creating(arguments.folder), arguments)
    else:
        _list(for_reading(arguments.folder), arguments)
    return 0


def _save(room: Room, arguments: Namespace) -> None:
    given = printable(" ".join(arguments.text)).strip()
    if not given:
        raise ElbowroomError("the lesson has no text")
    if re.fullmatch(r"list|ls|(?:withdraw|restore|forget)(?: \S+)?", given):
        raise ElbowroomError("that is no lesson; use --list, --withdraw ID or --restore ID")
    if len(given) > limits.NOTE_CHARS:
        raise ElbowroomError(f"a lesson has at most {limits.NOTE_CHARS:,} characters")
    text = redaction.mask(given)  # before it is cut, as half a secret may not look like one
    title, paths = one_line(text, limits.TITLE_CHARS), _paths(room, arguments, must_exist=True)
    files = [room.here.file(path) for path in paths]
    agent = shell_caller.find(room.space, recognition.agents_in(os.environ), sys.argv[1:])
    author = agent.name if agent else notes.PERSON
    try:
        item = knowledge.save(
            room, author, arguments.type or "convention", title, text, files=files
        )
        done = "Remembered"
    except knowledge.Duplicate as twin:
        item, done = twin.existing, "Already remembered"
        if item.content.split() != text.split():
            raise ElbowroomError(
                f"{item.id[:_SHORT_ID]} begins with the same words; withdraw it, or begin otherwise"
            ) from None
        if not set(paths) <= set(item.files):
            item = knowledge.correct(room, item.id, author, files=[*item.files, *files])
    [item] = knowledge.placed(room, [item])
    about = f", about {_files(item)}" if item.files else ""
    masked = " What looked like a secret is masked." if text != given else ""
    said = f"{done} as {item.id[:_SHORT_ID]}{about}.{masked}"
    print(json.dumps(_as_json(item), indent=2) if arguments.json else said)


def _paths(room: Room, arguments: Namespace, *, must_exist: bool) -> list[str]:
    """A lesson about a misspelled file would never be shown."""
    places = [room.locate(room.meant(name, room.folder), room.folder) for name in arguments.file]
    for worktree, path in places if must_exist else ():
        for reason in unknown_paths.among(room, worktree, [path], (), ()).reasons:
            raise ElbowroomError(reason.message)
    return [path for _, path in places]


def _list(room: Room, arguments: Namespace) -> None:
    items = [e for e in knowledge.newest(room, _ALL) if arguments.type in (None, e.type)]
    if paths := _paths(room, arguments, must_exist=False):
        items = [
            item
            for item in items
            if any(globs.overlap(a, b) for a in paths for b in (*item.files, *item.paths))
        ]
    if arguments.json:
        print(json.dumps({"knowledge": list(map(_as_json, items))}, indent=2))
        return
    for item in items:
        about = f", about {_files(item)}" if item.files else ""
        byline = f"{item.type} by {one_line(item.author)}, {age(time.time() - item.updated_at)} ago"
        print(f"{one_line(item.id[:_SHORT_ID])}  {byline}{about}\n  {one_line(item.words, 400)}")
    if not items:
        print(f"Nothing {'of that kind ' * bool(paths or arguments.type)}is remembered.")


def _withdraw_or_restore(room: Room, arguments: Namespace) -> None:
    if arguments.withdraw is not None:
        item = _chosen(arguments.withdraw, knowledge.newest(room, _ALL), "remembered")
        knowledge.withdraw(room, item.id)
        done, undoing = "withdrawn", f" To undo: elbowroom remember --restore {item.id[:_SHORT_ID]}"
    else:
        item = _chosen(arguments.restore, knowledge.withdrawn(room, _ALL), "withdrawn")
        try:
            knowledge.restore(room, item.id)
        except knowledge.Duplicate as twin:
            other = twin.existing.id[:_SHORT_ID]
            raise ElbowroomError(f"{other} has the same title; withdraw that first") from None
        done, undoing = "restored", ""
    said = f"{done.title()}: “{one_line(item.title, 80)}”.{undoing}"
    print(json.dumps({done: item.id}) if arguments.json else said)


def _chosen(wanted: str, items: Sequence[Knowledge], state: str) -> Knowledge:
    """By its id, the start of that, its title, or words that no other has."""
    words = " ".join(wanted.casefold().split())
    is_long = len(words) >= _SHORTEST_ID
    fitting = (
        [each for each in items if words in (each.id.casefold(), each.title.casefold())]
        or [each for each in items if is_long and each.id.startswith(words)]
        or [each for each in items if is_long and words in one_line(each.words, 10**6).casefold()]
    )
    if len(fitting) == 1:
        return fitting[0]
    shown = one_line(wanted, 60)
    if fitting:
        raise ElbowroomError(f"“{shown}” fits {len(fitting)}; give an id:{_lines(fitting)}")
    by_key = {key: e for e in items for key in (e.id[: len(words)], e.title.casefold())}
    near = [by_key[key] for key in get_close_matches(words, by_key, _SUGGESTED) if key]
    asked = set(re.findall(r"\w{4,}", words))
    near += [each for each in items if asked & set(re.findall(r"\w+", each.words.casefold()))]
    hint = f"; the {'nearest' if near else 'latest'}:{_lines(near or items)}" if items else ""
    raise ElbowroomError(f"nothing {state} has the id or the words “{shown}”{hint}")


def _lines(items: Sequence[Knowledge]) -> str:
    lines = {f"\n  {each.id[:_SHORT_ID]}  {one_line(each.title, 68)}": None for each in items}
    return "".join(list(lines)[:_SUGGESTED])


def _files(item: Knowledge) -> str:
    return listing(
        [one_line(path or "every file") + " (gone)" * (path in item.gone) for path in item.paths]
    )


def _as_json(item: Knowledge) -> dict[str, Any]:
    shown = ("id", "type", "title", "content", "author", "confidence", "created_at", "updated_at")
    return {name: getattr(item, name) for name in shown} | {"files": item.paths, "gone": item.gone}
