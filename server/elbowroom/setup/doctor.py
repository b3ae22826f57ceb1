"""Examines the machine, the space and each host's set-up. Every problem comes with its remedy."""

import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from elbowroom import __version__, config, system
from elbowroom.checkpoints import contents, pruning
from elbowroom.client import control, link
from elbowroom.errors import ElbowroomError, SpaceError
from elbowroom.git import index_lock, installation
from elbowroom.hosts import failure_log
from elbowroom.limits import MEGABYTE
from elbowroom.news import notices
from elbowroom.repo.room import Room
from elbowroom.setup import host_checks, host_entries
from elbowroom.setup.findings import NOTE, OK, PROBLEM, Finding
from elbowroom.store import inspection, salvage
from elbowroom.store.space import Space
from elbowroom.text import age, count, one_line

_FAILURES_SHOWN_SECONDS = 24 * 3600
_FAILURES_FRESH_SECONDS = 3600
_CAUSES_SHOWN = 5


def examine(folder: str, repair: bool = False) -> Iterator[Finding]:
    room = Room(folder, read_only=True, patience=2.0)
    [(sqlite,)] = Space.empty().query("SELECT sqlite_version()")
    program = " ".join(host_entries.this_program())
    yield Finding(OK, "Elbowroom", f"{__version__} at {program}, with SQLite {sqlite}")
    yield (git := _git())
    yield _config()
    finding = _space(room.space)
    if repair and "is damaged" in finding.message:
        room.space.close()
        Room(folder).space.repair()
        finding = _space(room.space)
    yield finding
    for copy in salvage.kept_copies(room.space.directory):
        yield Finding(NOTE, "Space", f"a damaged space was set aside in {copy}")
    if git.status == OK and index_lock.recover(room.here):
        yield Finding(NOTE, "git", "released the index, which a killed `elbowroom commit` held")
    yield from _checkpoints(room, repair)
    yield _service(room.space.directory)
    if git.status == OK:  # the trials need it
        yield from host_checks.examine(room)
    yield from _failures(room)


def _git() -> Finding:
    remedy = "Install git {}.{} or later.".format(*installation.OLDEST)
    try:
        version = installation.version()
    except ElbowroomError as error:
        return Finding(PROBLEM, "git", str(error), remedy)
    if installation.numbers_of(version) < installation.OLDEST:
        return Finding(PROBLEM, "git", f"{version} is too old", remedy)
    return Finding(OK, "git", version)


def _config() -> Finding:
    try:
        return Finding(OK, "Config", f"guard = {config.load().guard} ({config.path()})")
    except ElbowroomError as error:
        return Finding(PROBLEM, "Config", str(error), "Correct the file, or delete it.")


def _space(space: Space) -> Finding:
    nearest = next(path for path in (Path(space.path), *Path(space.path).parents) if path.exists())
    exists = nearest == Path(space.path)
    folder = nearest.parent if exists else nearest
    if not (folder.is_dir() and os.access(folder, os.W_OK) and os.access(nearest, os.W_OK)):
        remedy = "Make it writable, or set ELBOWROOM_DIR to a folder that is."
        return Finding(PROBLEM, "Space", f"{space.path} cannot be written", remedy)
    if not exists:
        return Finding(OK, "Space", f"{space.path} will be created on first use")
    remedy = (
        "If it is damaged, `elbowroom doctor --repair` sets it aside and keeps what can be read. "
        "Otherwise close editors and agents, and try again."
    )
    try:
        damage = inspection.damage(space, 1)
    except SpaceError as error:
        newer = "newer Elbowroom" in str(error)
        return Finding(PROBLEM, "Space", str(error), "Upgrade Elbowroom." if newer else remedy)
    if damage:
        return Finding(PROBLEM, "Space", f"{space.path} is damaged: {one_line(damage[0])}", remedy)
    return Finding(OK, "Space", space.path)


def _checkpoints(room: Room, repair: bool) -> Iterator[Finding]:
    history = room.space.history
    if not history.is_on_disk:
        return
    finding = _space(history)
    if repair and "is damaged" in finding.message:
        history.close()
        Room(room.folder).space.history.repair()
        finding = _space(history)
    if finding.status == OK:
        used, budget = contents.total_size(history), pruning.budget()
        finding = Finding(OK, "", f"{used / MEGABYTE:.0f} of {budget // MEGABYTE} MB in use")
    yield replace(finding, subject="Checkpoints")
    for words in notices.current(history).values():
        yield Finding(NOTE, "Checkpoints", words)


def _service(space: str) -> Finding:
    if not link.is_wanted():
        return Finding(NOTE, "Service", "off, so each hook loads Elbowroom anew, and is slower")
    for record in control.running(space):
        if control.is_frozen(record):
            frozen = f"process {record.pid} is frozen, and the next call will replace it"
            return Finding(NOTE, "Service", frozen, "Or run `elbowroom service stop`.")
        return Finding(OK, "Service", f"running, as process {record.pid}")
    last = link.Record(link.record_path(space))
    if last.state != link.STARTING:
        return Finding(OK, "Service", "not running; the next hook or tool call starts it")
    log = control.log_path(last.path)
    cause = one_line((system.read_text(log) or "").rpartition("\n")[2], 300) or "it was killed"
    remedy = f"Hooks and tools work without it, but slower. See {log}, or reinstall Elbowroom."
    return Finding(PROBLEM, "Service", f"its last start failed: {cause}", remedy)


def _failures(room: Room) -> Iterator[Finding]:
    """Reports the hook failures of this repository, and those whose folder is unknown."""
    now = time.time()
    roots = [worktree.root for worktree in room.worktrees()]
    by_cause: dict[tuple[str, str], list[float]] = {}
    for failure in failure_log.since(now - _FAILURES_SHOWN_SECONDS):
        folder = failure.folder and system.canonical(failure.folder)
        if not folder or any(system.relative_to(root, folder) is not None for root in roots):
            by_cause.setdefault((failure.host, failure.cause), []).append(failure.at)
    if not by_cause:
        yield Finding(OK, "Hook failures", "none in the last day")
    latest_first = sorted(by_cause.items(), key=lambda each: -max(each[1]))
    for (host, cause), moments in latest_first[:_CAUSES_SHOWN]:
        ago = now - max(moments)
        yield Finding(
            PROBLEM if ago < _FAILURES_FRESH_SECONDS else NOTE,
            "Hook failures",
            f"{one_line(host)}, {count(len(moments), 'time')}, last {age(ago)} ago: "
            + one_line(cause, 500),
            f"{_remedy_for(cause)} To clear this list, delete {failure_log.path()}.",
        )


def _remedy_for(cause: str) -> str:
    if "gave up" in cause or "in time" in cause:
        return (
            "The machine or git was slow: see how long `git status` takes here. For more time, "
            "set ELBOWROOM_HOOK_SECONDS and run `elbowroom init` again."
        )
    if "locked" in cause:
        return "End any stopped elbowroom process, which may hold the space's lock."
    if "payload" in cause or "stdin" in cause or "usage" in cause:
        return "Run `elbowroom init` again; if it persists, upgrade Elbowroom to match the host."
    return "Mend any problem above; if there is none, report this as a fault."
