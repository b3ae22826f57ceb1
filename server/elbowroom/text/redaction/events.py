"""What an event says of a file's text: in a diff, or in the command that wrote it."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from elbowroom.text.redaction import commands, is_secret_named, mask_data

Content = Mapping[str, Any]

HOOKS_COMMAND = r"\b(by|during) `([^`]*)`$"
"""How a hook ends the description of a shell command's edit."""

_TEXT_FIELDS = ("diff", "patch", "old_string", "new_string")
_DIFF_HEADER = r"""(?mx) ^---[ ]"?(?:a/)?([^\t\n"]++)[^\n]*+\n\+\+\+[ ]"?(?:b/)?([^\t\n"]++)
    | ^diff[ ]--git[ ]a/(\S++)[ ]b/(\S++) | ^\*\*\*[ ][\w ]{1,20}:[ ]([^\n]++)"""


def masked(content: Content, files: Sequence[str]) -> dict[str, Any]:
    return without(mask_data(content), files, is_secret_named)


def quoted_files(content: Content, files: Sequence[str]) -> set[str]:
    """The files whose text an event may hold."""
    return {*_in_diffs(content, files), *_in_command(content)}


def without(
    content: Content, files: Sequence[str], is_private: Callable[[str], bool]
) -> dict[str, Any]:
    """An event's content without any text of private files. Their names stay."""
    kept = dict(content)
    if any(map(is_private, _in_diffs(content, files))):
        kept = {name: value for name, value in kept.items() if name not in _TEXT_FIELDS}
    if private := [name for name in _in_command(content) if is_private(name)]:
        kept["command"] = commands.outline(kept["command"], " ".join(filter(_is_short, private)))
        if any(map(is_secret_named, private)):
            kept.pop("output", None)
    description = kept.get("description")
    if isinstance(description, str) and (found := re.search(HOOKS_COMMAND, description)):
        # The command may have written other files too, and may be cut before their names.
        shown = commands.outline(found[2], " ".join([*files, str(kept.get("diff", ""))]))
        kept["description"] = f"{description[: found.start(2)]}{shown}`"
    return kept


def _is_short(name: str) -> bool:
    """A whole quotation can end in a file's name, as `sh -c 'echo x > a.env'` does."""
    return not re.search(r"[\s=(]", name)


def _in_diffs(content: Content, files: Sequence[str]) -> list[str]:
    texts = [str(content[name]) for name in _TEXT_FIELDS if name in content]
    headers = (names for text in texts for names in re.findall(_DIFF_HEADER, text))
    named = [name.strip() for names in headers for name in names]
    own = [*files[:1], str(content.get("file_path") or "")] if texts else []
    return [name for name in (*own, *named) if name not in ("", "/dev/null")]


def _in_command(content: Content) -> list[str]:
    command = content.get("command")
    return commands.files_handled(command) if isinstance(command, str) else []
