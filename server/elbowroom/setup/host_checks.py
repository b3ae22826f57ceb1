"""Tries each host's entries, and finds the worktrees that they do not reach."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from elbowroom import hosts
from elbowroom.client import tool_sets
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import payloads
from elbowroom.repo.room import Room
from elbowroom.setup import (
    detection,
    files,
    host_entries,
    places,
    planned_entries,
    repositories,
    settings_file,
    trials,
)
from elbowroom.setup.findings import NOTE, OK, PROBLEM, Finding
from elbowroom.setup.places import HOOKS, SERVER, HostPlace
from elbowroom.setup.plan import InitPlan
from elbowroom.setup.script_file import ScriptFile
from elbowroom.text import count, listing


def examine(room: Room) -> Iterator[Finding]:
    in_use = detection.hosts_in_use(room)
    covered = places.with_sharers(in_use)
    for host in hosts.NAMES:
        # Hooks that several hosts share are reported for those in use, or else for their owner.
        if host in in_use or (host == places.hooks_host(host) and host not in covered):
            yield from _host(room, host, host in in_use)


def _host(room: Room, host: str, is_in_use: bool) -> Iterator[Finding]:
    title, init = places.title(host), f"Run `elbowroom init --host {host}`."
    roots = [worktree.root for worktree in room.worktrees()]
    unguarded, toolless = (_not_reached(room, host, part, roots) for part in (HOOKS, SERVER))
    is_set_up = unguarded != roots or _is_listed(room, host)
    if not (is_set_up or is_in_use):  # a server entry alone may be another host's
        return
    is_unreadable = False
    for place in (*places.in_worktree(host, room.here.root)[:2], *places.entries_of_user(host)):
        if finding := _part(room, place, is_in_use or is_set_up):
            is_unreadable |= finding.status == PROBLEM and not _found(room, place).hooks
            yield finding
    if not is_set_up:
        unseen = "no hooks in any worktree, so its edits are not guarded, unless by a plugin"
        yield Finding(NOTE, title, unseen, init)
        return
    if unguarded and not is_unreadable:
        yield Finding(PROBLEM, title, f"its edits are not guarded in {', '.join(unguarded)}", init)
    if toolless and (is_in_use or toolless != roots) and not places.has_extension(host):
        # With a server in no worktree at all, the user may have chosen hooks alone.
        status = NOTE if toolless == roots else PROBLEM
        yield Finding(status, title, f"it has no tools in {', '.join(toolless)}", init)


def lacks_core_tools(room: Room, host: str) -> bool:
    """Whether the host's settings for this worktree give it no server, or only other tool sets."""
    if places.has_extension(host):
        return False
    for place in (places.in_worktree(host, room.here.root).server, places.of_user(host).server):
        if _acts_here(room, place):
            listed = repositories.listed_for(room).get(places.hooks_host(host))
            with suppress(ElbowroomError):  # a server with a set that is unknown does not start
                sets = tool_sets.chosen(listed or host_entries.tools_of(_found(room, place).server))
                return not {"core", tool_sets.ALL}.intersection(sets)
    return True


def _found(room: Room, place: HostPlace) -> settings_file.OurEntries:
    return planned_entries.found_at(InitPlan(room), place)


def _is_listed(room: Room, host: str) -> bool:
    return places.hooks_host(host) in repositories.listed_for(room)


def _acts_here(room: Room, place: HostPlace) -> bool:
    found = _found(room, place)
    is_hooks = place.part == HOOKS
    is_gated = found.hooks_are_gated if is_hooks else found.server_is_gated
    is_there = bool(found.hooks if is_hooks else found.server)
    return is_there and (not is_gated or _is_listed(room, place.host))


def _not_reached(room: Room, host: str, part: str, roots: list[str]) -> list[str]:
    def acts(where: places.Places) -> bool:
        return _acts_here(room, where.hooks if part == HOOKS else where.server)

    if acts(places.of_user(host)):
        return []
    is_inherited = part == HOOKS and hosts.load(host).SETUP.get("hooks_reach_worktrees")
    common_dir = room.repository.common_dir if room.repository else None
    main = [each.root for each in room.worktrees() if each.git_dir == common_dir]
    if is_inherited and any(acts(places.in_worktree(host, root)) for root in main):
        return []
    return [root for root in roots if not acts(places.in_worktree(host, root))]


def _part(room: Room, place: HostPlace, matters: bool) -> Finding | None:
    """Tries our entries at one place. None if it has none that act in this repository."""
    title, shown = places.title(place.host), places.shown(room, place.path)
    scope = " --worktree" if planned_entries.is_committed(place) else ""
    init = f"`elbowroom init --host {place.host}{scope}`"
    try:
        data = files.read(place.file)
        with settings_file.opened(data, place) as settings:
            found = settings.hooks() if place.part == HOOKS else settings.server()
            switched_off = settings.hooks_are_off()
            is_altered = isinstance(settings, ScriptFile) and not settings.is_current()
    except (ElbowroomError, OSError) as error:
        unreadable = Finding(PROBLEM, title, f"{shown}: {error}", f"Correct it, then run {init}.")
        return unreadable if matters else None
    if switched_off and place.part == HOOKS and (found or _is_listed(room, place.host)):
        return Finding(PROBLEM, title, f"{shown} switches all hooks off", "Remove that setting.")
    if not (data and _acts_here(room, place)):
        return None
    for why in planned_entries.why_ignored(data, [place]):
        return Finding(PROBLEM, title, f"{shown}: {why}", "Take them out.")
    if is_altered and place.part == HOOKS:
        altered = f"{shown} was edited, or comes from another release"
        return Finding(PROBLEM, title, altered, f"Run {init}.")
    if place.part == SERVER and host_entries.is_gated(found):
        found = _with_tool_sets(found, repositories.listed_for(room)[places.hooks_host(place.host)])
    try_part = _hooks if place.part == HOOKS else _server
    try:
        outcome = try_part(place.host, found, _is_foreign(place))
    except ElbowroomError as error:
        return Finding(PROBLEM, title, f"{shown}: {error}", f"Run {init}.")
    if outcome is None:
        skipped = f"{shown} may not be yours, and has a command of its own, which was not run"
        return Finding(NOTE, title, skipped, "Read it, and remove it if you do not want it.")
    return Finding(OK, title, f"{shown}: {outcome}")


def _with_tool_sets(entry: dict[Any, Any], sets: str) -> dict[Any, Any]:
    """The entry with this repository's tool sets, which the trial's scratch repository lacks."""
    words = payloads.items(entry, str, "args")
    return entry | {"args": [*words, "--tools", sets]} if sets else entry


def _is_foreign(place: HostPlace) -> bool:
    """True if the file may have come with a clone or an archive, so we do not trust it."""
    if place.worktree is None:
        return False
    return files.receipt(place.file) is None or planned_entries.is_tracked(place)


def _own_programs() -> list[list[str]]:
    return [host_entries.this_program(), ["elbowroom"]]


def _hooks(host: str, found: dict[Any, Any], foreign: bool) -> str | None:
    host = places.hooks_host(host)
    powershell = any(host_entries.runs_in_powershell(host, hook) for hook in found.values())
    fields = ("powershell", "command") if powershell else ("bash", "command")
    commands = [(keys[1], payloads.text(hook, *fields) or "") for keys, hook in found.items()]
    expected = host_entries.hooks(host_entries.this_program(), host)
    if foreign and not all(
        event in expected
        and command
        in [
            host_entries.hook_command(own, host, event, powershell=powershell)
            for own in _own_programs()
        ]
        for event, command in commands
    ):
        return None
    start_first = sorted(commands, key=lambda pair: pair[0].lower() != "sessionstart")
    _try_hooks(host, tuple(start_first), powershell=powershell)
    if missing := [event for event in expected if event not in dict(commands)]:
        raise ElbowroomError(f"there is no hook for {listing(missing)}")
    return f"{count(len(commands), 'hook')} ran"


_try_hooks = cache(trials.try_hooks)  # two hosts may share them


def _server(host: str, entry: dict[Any, Any], foreign: bool) -> str | None:
    if "url" in entry:
        return "the server is at a URL, which was not tried"
    own = [
        host_entries.server(program, host, host_entries.tools_of(entry))
        for program in _own_programs()
    ]
    if foreign and entry not in own:
        return None
    try:
        return f"the server answered, with {count(trials.try_server(host, entry), 'tool')}"
    except ElbowroomError as error:
        raise ElbowroomError(f"the server failed: {error}") from None
