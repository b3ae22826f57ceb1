"""Finds, adds and removes our entries in one file's bytes. It never touches the disk."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from typing import Any, NamedTuple

from tomlkit.exceptions import TOMLKitError

from elbowroom import hosts
from elbowroom.client import own_command
from elbowroom.errors import ElbowroomError
from elbowroom.setup import host_entries
from elbowroom.setup.jsonc import JsonDocument, Keys
from elbowroom.setup.places import HOOKS, SERVER, SKILL, HostPlace
from elbowroom.setup.script_file import ScriptFile
from elbowroom.setup.toml import TomlDocument
from elbowroom.text import as_plain_text

_FLAT_HOOKS_FRAME = {"version": 1}
_FULL_PATH = "If your shell does not find `elbowroom`, put this in its place: "


def skill() -> bytes:
    return resources.files("elbowroom.setup").joinpath("SKILL.md").read_bytes()


class OurEntries(NamedTuple):
    """Our entries in one file."""

    hooks: dict[Keys, dict[str, Any]]
    server: dict[str, Any]

    @property
    def hooks_are_gated(self) -> bool:
        return any(map(host_entries.is_gated, self.hooks.values()))

    @property
    def server_is_gated(self) -> bool:
        return host_entries.is_gated(self.server)


def found(data: bytes | None, place: HostPlace) -> OurEntries:
    with opened(data, place) as settings:
        return OurEntries(settings.hooks(), settings.server())


def is_standard(data: bytes, places: Sequence[HostPlace]) -> bool:
    """Whether our entries in it are just as `init` writes them now. If not, they may be edited."""
    if places[0].part == SKILL:
        general = re.sub(rb"%s`[^`\n]*`\s*\Z" % _FULL_PATH.encode(), b"", data)
        return as_plain_text(general.strip()) == as_plain_text(skill().strip())
    present, program = found(data, places[0]), host_entries.this_program()
    tools, usual = host_entries.tools_of(present.server), []
    for gated in (False, True):
        with opened(with_ours(None, places, program, tools, gated=gated), places[0]) as fresh:
            usual += fresh.entries()
    with opened(data, places[0]) as settings:
        return all(entry in usual for entry in settings.entries())


def with_ours(
    data: bytes | None,
    places: Sequence[HostPlace],
    program: Sequence[str],
    tools: str | None,
    *,
    gated: bool,
) -> bytes:
    """The file with our entries in it. One that already acts everywhere is never gated."""
    if places[0].part == SKILL:
        # A worktree's skill may be committed, so it holds no path of this machine.
        last_line = f"\n{_FULL_PATH}`{own_command.for_shell(program)}`\n"
        return skill() + (b"" if places[0].worktree else os.fsencode(last_line))
    with opened(data, places[0]) as settings:
        present = OurEntries(settings.hooks(), settings.server())
        for place in places:
            if place.part == HOOKS:
                gate = gated and (present.hooks_are_gated or not present.hooks)
                settings.put_hooks(place.host, program, gated=gate)
            else:
                gate = gated and (present.server_is_gated or not present.server)
                chosen = tools or host_entries.tools_of(present.server)
                settings.put_server(host_entries.server(program, place.host, chosen, gated=gate))
        return settings.content()


def without_ours(
    data: bytes, places: Sequence[HostPlace], *, created: bool, keeping: Sequence[str] = ()
) -> bytes | None:
    """The file without our entries. None if `init` created it and nobody has added to it."""
    if places[0].part == SKILL:
        return None if is_standard(data, places) else data
    with opened(data, places[0]) as settings:
        is_our_script = isinstance(settings, ScriptFile) and settings.is_ours
        if not (is_our_script or settings.hooks() or settings.server()):
            return data
        if HOOKS not in keeping:
            settings.remove_hooks()
        if SERVER not in keeping:
            settings.remove_server()
        return None if (created or is_our_script) and settings.is_empty() else settings.content()


@contextmanager
def opened(data: bytes | None, place: HostPlace) -> Iterator["Settings | ScriptFile"]:
    if "script" in hosts.load(place.host).SETUP:
        yield ScriptFile(data or b"", place.host)
        return
    toml = place.path.endswith(".toml")
    try:
        yield Settings(data or b"", toml)
    except UnicodeError:
        raise ElbowroomError("it is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise ElbowroomError("it is nested too deeply") from None
    except (ValueError, TOMLKitError) as error:
        raise ElbowroomError(f"it is not valid {'TOML' if toml else 'JSON'}: {error}") from None


class Settings:
    def __init__(self, data: bytes, toml: bool) -> None:
        if b"\0" in data:  # UTF-16 without a byte order mark would decode
            raise UnicodeError
        self._encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        self.document = (TomlDocument if toml else JsonDocument)(data.decode(self._encoding))
        self._server = ("mcp_servers" if toml else "mcpServers", "elbowroom")

    def content(self) -> bytes:
        return self.document.text.encode(self._encoding)

    def is_empty(self) -> bool:
        only_frame = self.document.data in ({}, _FLAT_HOOKS_FRAME)
        return only_frame and self.document.is_strict and "#" not in self.document.text

    def _at(self, keys: Keys, kind: type = dict) -> Any:
        """The object or list there, which is empty if it is missing."""
        if not keys:
            value = self.document.data
        elif isinstance(keys[-1], int):
            value = self._at(keys[:-1], list)[keys[-1]]
        else:
            value = self._at(keys[:-1]).get(keys[-1], kind())
        if not isinstance(value, kind):
            name = f"`{'.'.join(map(str, keys))}`" if keys else "the top level"
            raise ElbowroomError(f"{name} should be {'an object' if kind is dict else 'a list'}")
        return value

    def server(self) -> dict[str, Any]:
        return dict(self._at(self._server))

    def hooks(self) -> dict[Keys, dict[str, Any]]:
        """Our commands, by where they are: "hooks", the event, and the way down from there."""
        found: dict[Keys, dict[str, Any]] = {}
        for event, items in self._at(("hooks",)).items():
            for index, item in enumerate(items if isinstance(items, list) else []):
                if host_entries.is_our_hook(item):
                    found["hooks", event, index] = item
                elif isinstance(item, dict) and isinstance(item.get("hooks"), list):
                    for inner, hook in enumerate(item["hooks"]):
                        if host_entries.is_our_hook(hook):
                            found["hooks", event, index, "hooks", inner] = hook
        return found

    def entries(self) -> list[object]:
        """Our entries, each with all that would go with it: a hook's matcher, and any comment."""
        places = [keys[:3] for keys in self.hooks()] + ([self._server] if self.server() else [])
        return [(keys[1], self._at(keys), self.document.holds_comment(keys)) for keys in places]

    def hooks_are_off(self) -> bool:
        by_gemini = self._at(("hooksConfig",)).get("enabled") is False
        return by_gemini or self._at(()).get("disableAllHooks") is True

    def put_server(self, wanted: dict[str, Any]) -> None:
        """Writes our server entry. Fields that the user added to it stay."""
        present = self.server()
        if not present:
            self.document.put(self._server, wanted)
            return
        if "url" in present:
            raise ElbowroomError("it already has a server named elbowroom, at a URL")
        for field, value in wanted.items():
            if field not in present or (field in ("command", "args") and present[field] != value):
                self.document.put((*self._server, field), value)

    def put_hooks(self, host: str, program: Sequence[str], *, gated: bool) -> None:
        wanted = host_entries.hooks(program, host, gated=gated)
        if hosts.load(host).SETUP.get("flat_hooks") and "version" not in self._at(()):
            self.document.put(("version",), _FLAT_HOOKS_FRAME["version"])
        kept: set[str | int] = set()
        for keys in reversed(self.hooks()):
            event = str(keys[1])
            if event not in kept and self._at(keys[:3]) == wanted.get(event):
                kept.add(event)
            else:
                self._remove_hook(keys)
        for event, item in wanted.items():
            if event not in kept:
                self.document.put(("hooks", event, len(self._at(("hooks", event), list))), item)

    def remove_hooks(self) -> None:
        for keys in reversed(self.hooks()):
            self._remove_hook(keys)

    def remove_server(self) -> None:
        if self.server():
            self.document.remove(self._server)
            if self.document.data.get(self._server[0]) == {}:
                self._remove_if_bare(self._server[:1])

    def _remove_hook(self, keys: Keys) -> None:
        alone_in_group = len(keys) > 3 and len(self._at(keys[:4], list)) == 1
        self.document.remove(keys[:3] if alone_in_group else keys)
        if not self._at(keys[:2], list):
            self._remove_if_bare(keys[:2])
        if not self._at(keys[:1]):
            self._remove_if_bare(keys[:1])

    def _remove_if_bare(self, keys: Keys) -> None:
        if not self.document.holds_comment(keys):
            self.document.remove(keys)
