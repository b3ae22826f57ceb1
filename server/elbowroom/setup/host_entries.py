"""The hook and server entries that each host is given."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import elbowroom
from elbowroom import hosts
from elbowroom.client import hook_time, opt_in
from elbowroom.client.tool_sets import ALL, NAMES
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import payloads
from elbowroom.setup import places

TOOL_SETS = (*NAMES, ALL)
POWERSHELL_START_SECONDS = 2
ON_WINDOWS = os.name == "nt"

# Cursor runs `Get-Content FILE -Raw | & { $input | COMMAND }`, where `try` cannot come first. Other
# hosts run the same command with the payload on stdin. FILE is read again, because Windows
# PowerShell 5 has taken its UTF-8 for the system's code page.
_PIPED_OR_NOT = (
    "& { process { $payload = if ($_.PSPath) "
    "{ Get-Content -LiteralPath $_.PSPath -Raw -Encoding UTF8 } else { $_ } } "
    "end { try { if ($payload) { $payload | CALL } else { CALL } } catch { '{}' } } }; exit 0"
)
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")  # it takes the typographic ones for quotes too

_OUR_HOOK = re.compile(rf"\belbowroom(\.exe)?['\"]* hook ({'|'.join(hosts.NAMES)})\b")


def this_program() -> list[str]:
    """The command that starts Elbowroom, by absolute path: hosts seldom have the shell's PATH.

    A link is not resolved, since it outlives upgrades.
    """
    if os.path.basename(sys.argv[0]) == "elbowroom" and os.path.isfile(sys.argv[0]):
        return [os.path.abspath(sys.argv[0])]
    script = shutil.which(os.path.join(sysconfig.get_path("scripts"), "elbowroom"))
    return [script] if script else [sys.executable, "-P", "-m", "elbowroom"]


def tool_sets(given: str) -> str:
    names = [name.strip().lower() for name in given.split(",") if name.strip()]
    for name in names or [given]:
        if name not in TOOL_SETS:
            raise ElbowroomError(f"there is no tool set {name!r}; use {', '.join(TOOL_SETS)}")
    return ",".join(dict.fromkeys(names))


def is_our_hook(entry: object) -> bool:
    fields = entry if isinstance(entry, dict) else {}
    return bool(_OUR_HOOK.search(payloads.text(fields, "command", "bash", "powershell") or ""))


def is_gated(entry: object) -> bool:
    """Whether a hook or server entry acts only in the repositories that list its host."""
    return opt_in.FLAG in repr(entry)


def runs_in_powershell(host: str, hook: dict[str, Any]) -> bool:
    """True if the host runs this entry in PowerShell. Some hosts let an entry choose."""
    field = hosts.load(host).SETUP.get("shell_field")
    return hook.get(field) == "powershell" if field else ON_WINDOWS


def _launcher(program: Sequence[str]) -> list[str]:
    """Words to put before the program, which halve a hook's time. Empty where they cannot work."""
    python = Path(sys.executable)
    beside_python = python.with_name("elbowroom")
    if os.name != "posix" or len(program) > 1 or not os.path.isabs(program[0]):
        return []
    if Path(program[0]).resolve() != beside_python.resolve():
        return []
    return [str(python), "-I", "-S", str(Path(elbowroom.__file__).with_name("launch.py"))]


def hook_command(
    program: Sequence[str],
    host: str,
    event: str,
    *,
    powershell: bool,
    gated: bool = False,
) -> str:
    """The shell line of one hook.

    It answers `{}` and exits 0 even once the program is gone, or hosts would block edits.
    """
    arguments = f"hook {host} {event} {opt_in.FLAG}" if gated else f"hook {host} {event}"
    if powershell:
        quoted = " ".join("'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", w) + "'" for w in program)
        if hosts.load(host).SETUP.get("piped_on_windows"):
            return _PIPED_OR_NOT.replace("CALL", f"& {quoted} {arguments}")
        return f"try {{ & {quoted} {arguments} }} catch {{ '{{}}' }}; exit 0"
    quoted = shlex.join(word.replace(os.sep, "/") for word in program)
    plain = f"{quoted} {arguments}"
    # The launcher's path holds Python's version, so an upgrade may leave only the plain command.
    first = f"{shlex.join(launcher)} {plain} || " if (launcher := _launcher(program)) else ""
    return f"{first}{plain} || echo '{{}}'; exit 0"


def hooks(program: Sequence[str], host: str, *, gated: bool = False) -> dict[str, dict[str, Any]]:
    """The one item that each event's list gets."""
    host = places.hooks_host(host)
    setup, matchers = hosts.load(host).SETUP, _matchers(host)
    extra = filter(None, (setup.get("failure_event"), setup.get("message_event")))
    items = {}
    for event in (*setup["tool_events"], *setup["events"], *extra):
        command = hook_command(program, host, event, powershell=ON_WINDOWS, gated=gated)
        hook: dict[str, Any] = {"type": "command", "command": command}
        if field := setup.get("powershell_field"):
            hook[field] = hook_command(program, host, event, powershell=True, gated=gated)
        if ON_WINDOWS and (field := setup.get("shell_field")):
            hook[field] = "powershell"
        seconds = hook_time.host_waits() + (POWERSHELL_START_SECONDS if ON_WINDOWS else 0)
        hook["timeout"] = seconds * setup.get("timeout_units_per_second", 1)
        matcher = {"matcher": matchers[event]} if event in matchers else {}
        items[event] = {**matcher, **(hook if setup.get("flat_hooks") else {"hooks": [hook]})}
    return items


def _matchers(host: str) -> dict[str, str]:
    """Each event's pattern of tool names. Any tool that is not known to be harmless may write.

    Before a call of our own tools, the hook says which session is making it.
    """
    module = hosts.load(host)
    setup, harmless = module.SETUP, payloads.names_of_harmless(module.TOOLS)
    before, after = setup["tool_events"]
    skipped = [name for name in harmless if name not in setup.get("subagent_tools", ())]
    reading = [name for name, action in module.TOOLS.items() if action is payloads.read]
    own = ".*[Ee]lbowroom.*"
    left_out = {
        before: [*skipped, *reading],
        after: [*skipped, own],
        setup.get("failure_event", ""): [*harmless, *reading, own],
    }
    patterns = {event: f"^(?!({'|'.join(names)})$).+" for event, names in left_out.items()}
    return ({} if setup.get("no_lookahead") else patterns) | setup.get("matchers", {})


def server(
    program: Sequence[str], host: str, tools: str | None, *, gated: bool = False
) -> dict[str, Any]:
    setup = hosts.load(host).SETUP
    folder = ["-C", setup["server_folder"]] if "server_folder" in setup else []
    arguments = [*program[1:], *folder, "mcp", *(["--tools", tools] if tools else [])]
    arguments += [opt_in.FLAG, places.hooks_host(host)] if gated else []
    return {"command": program[0], "args": arguments, **setup.get("server_fields", {})}


def ways_to_start(program: Sequence[str]) -> list[list[str]]:
    """The commands that a host's script tries in turn, to run the hook without a shell."""
    launcher = _launcher(program)
    return [[*launcher, *program], [*program]] if launcher else [[*program]]


def tools_of(entry: dict[str, Any]) -> str | None:
    arguments = entry.get("args")
    if isinstance(arguments, list) and "--tools" in arguments[:-1]:
        return str(arguments[arguments.index("--tools") + 1])
    return None
