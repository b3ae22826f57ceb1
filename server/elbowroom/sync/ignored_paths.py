"""Keeps the paths of ignored files out of what leaves the machine."""

import json
import os
import re
from typing import Any

from elbowroom.memory.ignored_files import IgnoredFiles
from elbowroom.memory.timeline import events
from elbowroom.text.redaction.events import HOOKS_COMMAND, quoted_files, without

_STAND_IN = "[ignored]"
_ABOUT_ONE_FILE = (events.FILE_EDIT, events.OVERWROTE)
_WORD = re.compile(r"""[^\s"'`,;:=<>|&()\[\]{}]+""")
_QUOTED = re.compile(r"""(?<=["'`])[^"'`\n]+(?=["'`])""")


class IgnoredPaths(IgnoredFiles):
    def masked(self, text: str) -> str:
        """Hides ignored paths in prose or a command line, where any word may be a path."""
        for pattern in (_QUOTED, _WORD):
            text = self._masked(text, pattern)
        return text

    def _masked(self, text: str, pattern: re.Pattern[str]) -> str:
        names = {found: found.rstrip(".!?…").lstrip("@") for found in pattern.findall(text)}
        hidden = self.among(filter(self._is_meant_as_a_path, names.values()))
        return pattern.sub(lambda found: _STAND_IN if names[found[0]] in hidden else found[0], text)

    def _is_meant_as_a_path(self, name: str) -> bool:
        """Tells paths from mere words, which rules match too: "the build", "console.log"."""
        if not name.isprintable() or not ("/" in name or "." in name):
            return False
        return os.path.lexists(os.path.join(self._worktree.root, name.partition("/")[0]))

    def event(self, row: dict[str, Any]) -> dict[str, Any] | None:
        """The event without its ignored files. None for an edit to such files alone."""
        files, content = json.loads(row["files"]), json.loads(row["content"])
        hidden = self.among([*files, *events.files_named(content, str)])
        shown = [path for path in files if path not in hidden]
        content = without(content, files, self.among(quoted_files(content, files)).__contains__)
        diff = content.pop("diff") if isinstance(content.get("diff"), str) else None
        if row["action"] in _ABOUT_ONE_FILE and files and files[0] in hidden:
            if not shown:
                return None
            content["file_path"] = shown[0]
        if row["action"] == events.FILE_EDIT and isinstance(content.get("description"), str):
            # A hook quotes the start of the command, which may end in the middle of any path.
            content["description"] = re.sub(
                HOOKS_COMMAND, r"\1 a shell command", content["description"]
            )
        content = self._masked_json(content, hidden)
        if diff is not None:
            content["diff"] = diff
        parts = {"files": shown, "content": content}
        parts["tags"] = self._masked_json(json.loads(row["tags"]), hidden)
        return row | {name: json.dumps(part, ensure_ascii=False) for name, part in parts.items()}

    def _masked_json(self, value: Any, hidden: set[str]) -> Any:
        if isinstance(value, dict):
            return {self.masked(k): self._masked_json(v, hidden) for k, v in value.items()}
        if isinstance(value, list):
            return [self._masked_json(each, hidden) for each in value]
        if not isinstance(value, str):
            return value
        # A whole value may be a path with spaces in it.
        is_a_file = self._is_meant_as_a_path(value) and os.path.lexists(self._worktree.file(value))
        is_hidden = value in hidden or (is_a_file and self.among([value]))
        return _STAND_IN if is_hidden else self.masked(value)

    def knowledge(self, row: dict[str, Any]) -> dict[str, Any]:
        """The item without the ignored files that it is about, which its text may name too."""
        files = json.loads(row["files"])
        if not (hidden := self.among(files)):
            return row
        shown = json.dumps([path for path in files if path not in hidden], ensure_ascii=False)
        return row | {"files": shown, "content": self.masked(row["content"])}
