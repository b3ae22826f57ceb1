"""The parts of a payload that all hosts share."""

import json
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from elbowroom.agents import events
from elbowroom.agents.events import Action, HookEvent, OwnTool, Read, Shell
from elbowroom.client import tool_sets
from elbowroom.edits.edit import Edit, Replacement
from elbowroom.edits.patch import parse_envelope
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import other_tools

_FAILURE = "posttoolusefailure"
_CUT_SHORT = ("stopfailure", "interrupt")  # by an error of the model's API, or by the user
_OWN_TOOL = re.compile(r"(?:^MCP:|.*elbowroom[^a-z]+)(\w+)$", re.IGNORECASE)
_NOTICE = "<task-notification>"
# A notice with no status reports a line of a monitor's output, and the monitor goes on.
_ENDED_TASK = re.compile(r"<task-id>([^<]*)</task-id>(?:\s*<[\w-]+>[^<]*</[\w-]+>)*?\s*<status>")

# Claude Code's names, which most hosts have taken up, in lower case.
COMMON_EVENTS = {
    "sessionstart": events.START,
    "subagentstart": events.PROMPT,
    "userpromptsubmit": events.PROMPT,
    "pretooluse": events.BEFORE,
    "permissionrequest": events.DIALOG,
    "posttooluse": events.AFTER,
    _FAILURE: events.AFTER,
    "stop": events.STOP,
    **dict.fromkeys(_CUT_SHORT, events.STOP),
    "subagentstop": events.END,
    "sessionend": events.END,
    "precompact": events.COMPACT,
}

_MESSAGE_KEYS = ("last_assistant_message", "prompt_response", "response", "summary")
_BACKGROUND_KEYS = ("run_in_background", "is_background", "isBackground")
_PATH_KEYS = ("file_path", "path", "filePath", "notebook_path", "absolute_path")


Arguments = Mapping[str, Any]
Tools = Mapping[str, Callable[[Arguments], Action]]


def text(fields: Arguments, *keys: str) -> str | None:
    """The first of these fields that holds a string."""
    return next((fields[key] for key in keys if isinstance(fields.get(key), str)), None)


def needed(fields: Arguments, *keys: str) -> str:
    if not (found := text(fields, *keys)):
        raise ElbowroomError(f"the payload has no `{keys[0]}`")
    return found


def part(fields: Arguments, *keys: str) -> Arguments:
    return next((fields[key] for key in keys if isinstance(fields.get(key), dict)), {})


def items(fields: Arguments, kind: type, *keys: str) -> list[Any]:
    """The items of this kind in those of these fields that hold a list."""
    lists = (fields[key] for key in keys if isinstance(fields.get(key), list))
    return [item for listed in lists for item in listed if isinstance(item, kind)]


def common_event(payload: Arguments, kind: str, name: str, host: str, tools: Tools) -> HookEvent:
    of_subagent = name.lower().startswith("subagent")
    subagent = text(payload, "agent_id", "agentId", "subagent_id") or None
    message = text(payload, *_MESSAGE_KEYS) if kind in (events.STOP, events.END) else None
    must_look = kind == events.STOP and not (message or subagent or name.lower() in _CUT_SHORT)
    prompt = text(payload, "prompt", "task") or ""
    is_notice = kind == events.PROMPT and not of_subagent and prompt.lstrip().startswith(_NOTICE)
    kind = events.NOTICE if is_notice else kind
    is_of_a_call = kind in (events.BEFORE, events.DIALOG, events.AFTER)
    call_id = text(payload, "tool_use_id") or str(payload.get("timestamp") or "") or None
    in_background = any(part(payload, "tool_input").get(key) is True for key in _BACKGROUND_KEYS)
    return HookEvent(
        # A subagent's end that does not say whose must not end its parent.
        events.AFTER if of_subagent and not subagent else kind,
        name,
        host,
        session=needed(payload, "session_id", "sessionId", "conversation_id"),
        subagent=subagent,
        folder=text(payload, "cwd") or None,
        start_cause=text(payload, "source") or "",
        prompt=prompt,
        action=_action(payload, tools) if is_of_a_call else None,
        tool=text(payload, "tool_name", "toolName") or "",
        question=_question(payload, tools) if kind in (events.BEFORE, events.DIALOG) else None,
        call_id=call_id,
        failed=name.lower() == _FAILURE,
        task_started=call_id if in_background and name.lower() != _FAILURE else None,
        tasks_ended=tuple(_ENDED_TASK.findall(prompt)) if is_notice else (),
        mute=of_subagent,
        briefs=bool(subagent) and name.lower() == "subagentstart",
        message=message or "",
        transcript=text(payload, "transcript_path", "transcriptPath") if must_look else None,
    )


def _arguments(payload: Arguments) -> Arguments:
    arguments = payload.get("tool_input", payload.get("toolArgs"))
    if isinstance(arguments, str):  # JSON as text, or a bare patch
        arguments = _decoded(arguments) if arguments.startswith("{") else {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}


def _question(payload: Arguments, tools: Tools) -> str | None:
    if tools.get(text(payload, "tool_name", "toolName") or "") is not _asks:
        return None
    return questions_in(_arguments(payload))


def questions_in(arguments: Arguments) -> str:
    asked = items(arguments, dict, "questions") or [arguments]
    return " ".join(filter(None, (text(each, "question", "prompt", "message") for each in asked)))


def _action(payload: Arguments, tools: Tools) -> Action:
    name, arguments = text(payload, "tool_name", "toolName") or "", _arguments(payload)
    if name in tools:
        return tools[name](arguments)
    # Cursor writes `MCP:` in place of the server's name.
    if (own := _OWN_TOOL.search(name[:200])) and own[1] in tool_sets.TOOL_NAMES:
        return OwnTool(own[1], arguments)
    if other_tools.runs_commands(name, arguments):
        return system_shell(arguments)
    if other_tools.edits(name, arguments):
        with suppress(ElbowroomError):
            if replacing := _replacements(arguments):
                return replacing
    return other_tools.guess(name, arguments) if name else None


def _decoded(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise ElbowroomError(f"the tool's arguments are not JSON: {error}") from None


def _number(fields: Arguments, *keys: str) -> int | None:
    return next((fields[key] for key in keys if isinstance(fields.get(key), int)), None)


def _path(arguments: Arguments) -> str:
    return needed(arguments, *_PATH_KEYS)


def read(arguments: Arguments) -> Read:
    bounds = arguments.get("view_range")
    if isinstance(bounds, list):
        arguments = {**arguments, **dict(zip(("start_line", "end_line"), bounds, strict=False))}
    first = max(_number(arguments, "offset", "start_line", "startLine") or 1, 1)
    last, limit = _number(arguments, "end_line", "endLine"), _number(arguments, "limit")
    return Read(_path(arguments), first, first + limit - 1 if limit else max(last or 0, 0) or None)


def edit(arguments: Arguments) -> list[Edit]:
    """Reads a patch, a whole text, or replacements. Of anything else, only the path is known."""
    if patch := text(arguments, "command", "input", "patch"):
        found = parse_envelope(patch)
        return [Edit(each.old_path or each.new_path or "", patch=each) for each in found]
    content = text(arguments, "content", "file_text", "contents")
    return _replacements(arguments) or [Edit(_path(arguments), content=content)]


def _replacements(arguments: Arguments) -> list[Edit]:
    by_path: dict[str, list[Replacement]] = {}
    for step in items(arguments, dict, "edits", "replacements") or [arguments]:
        old = text(step, "old_string", "old_str", "oldString", "oldText")
        if old is not None:
            new = text(step, "new_string", "new_str", "newString", "newText") or ""
            everywhere = bool(step.get("replace_all") or step.get("allow_multiple"))
            path = text(step, *_PATH_KEYS) or _path(arguments)
            by_path.setdefault(path, []).append(Replacement(old, new, everywhere))
    return [Edit(path, replacements=steps) for path, steps in by_path.items()]


def _no_action(arguments: Arguments) -> None:
    return None


def harmless(names: str) -> Tools:
    """For tools that write no file themselves. A subagent's calls have hooks of their own."""
    return dict.fromkeys(names.split(), _no_action)


def _asks(arguments: Arguments) -> None:
    return None


def asking(names: str) -> Tools:
    """For tools that put a question to the user, and end with the answer."""
    return dict.fromkeys(names.split(), _asks)


def _needs_leave(arguments: Arguments) -> None:
    return None


def needing_leave(names: str) -> Tools:
    """For harmless tools that often wait for permission. Only their end shows that it was given."""
    return dict.fromkeys(names.split(), _needs_leave)


def names_of_harmless(tools: Tools) -> list[str]:
    return [name for name, action in tools.items() if action is _no_action]


def delete(arguments: Arguments) -> list[Edit]:
    return [Edit(_path(arguments), deletes=True)]


def shell(arguments: Arguments) -> Shell:
    folder = text(arguments, "workdir", "dir_path", "working_directory", "cwd")
    return Shell(text(arguments, "command", "cmd") or "", folder)


def powershell(arguments: Arguments) -> Shell:
    return shell(arguments)._replace(is_powershell=True)


def system_shell(arguments: Arguments) -> Shell:
    """Reads the command of a tool that is PowerShell on Windows, and sh elsewhere."""
    return shell(arguments)._replace(is_powershell=sys.platform == "win32")


def with_original(event: HookEvent, original: str | None) -> HookEvent:
    """Gives its edits the file's text from before them, if the host has sent that."""
    if original is None or not isinstance(event.action, list):
        return event
    return event._replace(action=[each._replace(original=original) for each in event.action])


def nested(event: HookEvent, **fields: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event.name, **fields}}
