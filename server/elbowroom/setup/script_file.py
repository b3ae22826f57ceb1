"""The JavaScript file for a host that loads one instead of running commands. It is ours alone.

It is the host's sources in `hosts/scripts`, joined, with our entries as JSON in one line.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import resources
from typing import Any

from elbowroom import hosts
from elbowroom.client import hook_time, opt_in
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import payloads
from elbowroom.setup import host_entries
from elbowroom.setup.jsonc import Keys

_MARK = "// Written by `elbowroom init`"
_HEADING = f"{_MARK}, which replaces any change. `elbowroom init --undo` removes it.\n"
_ENTRIES = re.compile(r"^const ENTRIES = (.*);$", re.MULTILINE)
_BETWEEN_SOURCES = re.compile(r'^import .* from "\./.*\n|^export (?!default)', re.MULTILINE)


class ScriptFile:
    """A host's JavaScript file, with the same methods as `settings_file.Settings`."""

    def __init__(self, data: bytes, host: str) -> None:
        self._host = host
        self._text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        self.is_ours = _MARK in self._text
        self._entries: dict[str, Any] = {}
        if self.is_ours and (line := _ENTRIES.search(self._text)):
            with suppress(ValueError, TypeError, RecursionError):  # `init` then writes it anew
                self._entries = dict(json.loads(line[1]))

    def content(self) -> bytes:
        if self._text.strip() and not self.is_ours:
            raise ElbowroomError("`elbowroom init` did not write it; give it another name")
        return self._joined().encode()

    def _joined(self) -> str:
        folder = resources.files("elbowroom.hosts") / "scripts"
        names = hosts.load(self._host).SETUP["script"]
        sources = "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
        entries = f"const ENTRIES = {json.dumps(self._entries, sort_keys=True)};"
        return _HEADING + _ENTRIES.sub(lambda _: entries, _BETWEEN_SOURCES.sub("", sources))

    def is_current(self) -> bool:
        return self._text == self._joined()

    def is_empty(self) -> bool:
        return not self._entries

    def server(self) -> dict[str, Any]:
        return dict(payloads.part(self._entries, "server"))

    def hooks(self) -> dict[Keys, dict[str, Any]]:
        """The commands that do what the script does for each event."""
        entry = payloads.part(self._entries, "hook")
        programs = payloads.items(entry, list, "programs")
        if not (programs and programs[-1]):
            return {}
        gated = host_entries.is_gated(dict(entry))
        items = host_entries.hooks(list(map(str, programs[-1])), self._host, gated=gated)
        return {("hooks", event): item["hooks"][0] for event, item in items.items()}

    def entries(self) -> list[object]:
        return [*self._entries.items(), self.is_current()] if self.is_ours else []

    def hooks_are_off(self) -> bool:
        return False

    def put_hooks(self, host: str, program: Sequence[str], *, gated: bool) -> None:
        self._entries["hook"] = {
            "programs": host_entries.ways_to_start(program),
            "host": host,
            "flags": [opt_in.FLAG] if gated else [],
            "seconds": hook_time.host_waits(),
        }

    def put_server(self, wanted: dict[str, Any]) -> None:
        self._entries["server"] = wanted

    def remove_hooks(self) -> None:
        self._entries.pop("hook", None)

    def remove_server(self) -> None:
        self._entries.pop("server", None)
