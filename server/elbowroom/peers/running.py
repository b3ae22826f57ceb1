"""Looks for the process of an agent's command. Hosts report neither an approval nor an Esc."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from zlib import crc32

from elbowroom.store.cache import Cache
from elbowroom.system import processes

_MOST_WORDS = 40
_WORD = re.compile(r"\w[\w+-]+")
_OURS = "elbowroom"
_BRIEF_SECONDS = 0.3  # hosts run git and status lines by themselves, which end sooner
_REPORT_SECONDS = 1.0  # from a command's end to the hook that reports it
_LOOKS_PER_SECOND = 4


class Command(NamedTuple):
    at: float  # of its first hook
    words: list[int]  # checksums, as a word may be a secret
    # It may run in an editor's terminal, or wait at a dialog that no hook reports.
    may_be_unseen: bool


class _Sighting(NamedTuple):
    pid: int
    start: str | None
    at: float


_memory = Cache(200_000)


def checksums(words: Iterable[str]) -> list[int]:
    """Of the words that would show in the command line of its process."""
    names = (os.path.basename(word) for word in words if not word.startswith("-"))
    found = dict.fromkeys(each[0] for name in names if (each := _WORD.search(name[:200])))
    return [crc32(word.encode()) for word in found][:_MOST_WORDS]


def is_running(host: int, command: Command, *, surely: bool) -> bool:
    """`surely` asks for a process with one of its words. Otherwise any new one of the host does."""
    key, now = repr((host, command.at, surely)), time.monotonic()
    last: _Sighting | None = _memory.load([key]).get(key)
    if last and processes.start_of(last.pid) == last.start:
        pid: int | None = last.pid
    else:
        look = (key, int(now * _LOOKS_PER_SECOND))
        pid = _memory.one(look, lambda: next(_processes(host, command, surely), None))
    if pid and (start := processes.start_of(pid)):
        _memory.save({key: _Sighting(pid, start, now)})
        return True
    return last is not None and now - last.at < _REPORT_SECONDS


def was_seen(host: int, command: Command) -> bool:
    """Whether this process has ever found it surely running."""
    return bool(_memory.load([repr((host, command.at, True))]))


def _processes(host: int, command: Command, surely: bool) -> Iterator[int]:
    root = (processes.parent_of(host) or host) if command.may_be_unseen else host
    runs_ours = checksums([_OURS])[0] in command.words
    skipped = set() if runs_ours else {os.getpid()}
    for child in processes.below(root):
        is_ours = any(os.path.basename(word).removesuffix(".exe") == _OURS for word in child.words)
        if child.pid in skipped or child.parent in skipped or (is_ours and not runs_ours):
            skipped.add(child.pid)
        elif child.started_at >= command.at:
            words = (crc32(word.encode()) for word in _WORD.findall(" ".join(child.words)))
            is_lasting = time.time() - child.started_at > _BRIEF_SECONDS
            if not surely or (is_lasting and not set(command.words).isdisjoint(words)):
                yield child.pid
