"""Which host, and which of its sessions, a payload, a tool call or a process comes from."""

import re
from collections.abc import Mapping

from elbowroom.agents.callers import Call
from elbowroom.hosts import payloads, reading
from elbowroom.hosts.contract import Traits
from elbowroom.hosts.payloads import Arguments
from elbowroom.peers.agents import Identity
from elbowroom.system import origin, processes


def host_name(client: str | None, fallback: str) -> str:
    """A short name for the program that calls itself `client` in MCP or LSP."""
    words = "".join(c if c.isascii() and c.isalnum() else " " for c in client or "").lower().split()
    for name, traits in reading.traits().items():
        if traits.client and re.search(traits.client, " ".join(words)):
            return name
    return words[0][:20] if words and words != ["mcp"] else fallback


def tool_call(tool: str, arguments: Arguments, client: str | None, meta: Arguments) -> Call:
    """Returns the call, with all that the host says of who is calling."""
    name = host_name(client, "agent")
    traits = reading.traits().get(name, Traits())
    host = traits.peer_name or name
    session = payloads.text(meta, traits.session_meta) or None
    thread = payloads.text(meta, traits.thread_meta) or None
    identity = None
    if session and traits.thread_meta:
        identity = Identity(host, session, None if thread == session else thread, None)
    stated = session or sessions_in(origin.environment()).get(host)
    call_id = payloads.text(meta, traits.call_id_meta) or None
    return Call(tool, arguments, host, call_id, identity, stated, traits.one_session_per_process)


def sessions_in(environment: Mapping[str, str]) -> dict[str, str]:
    """The sessions that started a process, by host. One that was cleared may still be named."""
    found = {
        name: environment.get(traits.session_variable) for name, traits in reading.traits().items()
    }
    return {name: session for name, session in found.items() if session}


def agents_in(environment: Mapping[str, str]) -> dict[str, str]:
    """As `sessions_in`, and with "" for a host that says only that its agent runs this process."""
    marked = (
        name for name, traits in reading.traits().items() if environment.get(traits.shell_variable)
    )
    return dict.fromkeys(marked, "") | sessions_in(environment)


def pid_of(host: str) -> int | None:
    """The process of the host that has started the present hook."""
    stated = origin.environment().get(reading.traits()[host].pid_variable, "")
    if stated.isdecimal() and processes.start_of(int(stated)):
        return int(stated)
    return next(processes.programs_from(origin.current().parent_pid), None)
