"""What every host module provides."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NotRequired, Protocol, TypedDict

from elbowroom.agents.events import HookEvent
from elbowroom.hosts.payloads import Tools


class Setup(TypedDict):
    """Where and how `init` writes. A pair of paths is for a repository, then for the user.

    A user's path may begin with `${VARIABLE:-default}`.
    """

    title: str
    signs: tuple[str, ...]  # that it is in use: programs, ./paths in the repository, user's paths
    hooks: tuple[str, str]
    server: tuple[str, str]
    skills: tuple[str, str]
    tool_events: tuple[str, str]  # before and after
    events: tuple[str, ...]  # the others
    approval: str  # what is left for the user to do
    failure_event: NotRequired[str]  # comes in place of the one after a tool that failed
    message_event: NotRequired[str]  # carries what the agent says, where its stop does not
    subagent_tools: NotRequired[tuple[str, ...]]  # only their call names a subagent's task
    script: NotRequired[tuple[str, ...]]  # the sources of the JavaScript file that it loads
    other_skills: NotRequired[str]  # another host's folder, whose skills it lists beside its own
    hooks_of: NotRequired[str]  # the host whose hook file it shares
    hooks_reach_worktrees: NotRequired[bool]  # the main worktree's file is read in linked ones
    flat_hooks: NotRequired[bool]  # a list of commands, not of groups of them
    matchers: NotRequired[dict[str, str]]
    no_lookahead: NotRequired[bool]  # its patterns cannot leave a name out
    timeout_units_per_second: NotRequired[int]
    powershell_field: NotRequired[str]
    shell_field: NotRequired[str]  # names a hook's shell, which otherwise depends on the machine
    piped_on_windows: NotRequired[bool]  # Cursor runs these hooks, at the end of a pipeline
    strict_json: NotRequired[bool]  # a comment voids the file
    server_fields: NotRequired[dict[str, Any]]
    server_folder: NotRequired[str]
    extensions: NotRequired[str]  # where our extension would be, which supplies the server itself


class Traits(NamedTuple):
    """How a host and its sessions are recognised. An empty field means that it has no such sign.

    The service gets a variable from its clients only if the name ends as `client/link.py` lists.
    """

    also_runs_hooks_of: tuple[str, ...] = ()
    has_sent: Callable[[Mapping[str, Any]], bool] = lambda payload: False  # through those hooks
    client: str = ""  # matches its name in MCP or LSP, unless the first word of that is its own
    peer_name: str = ""  # of its agents, unless that is its own
    session_variable: str = ""  # set for its shells and servers
    shell_variable: str = ""  # marks its agent's shells, and names no session
    pid_variable: str = ""  # set for its hooks
    one_session_per_process: bool = False
    # These are keys in the `_meta` of an MCP call.
    session_meta: str = ""
    thread_meta: str = ""  # the subagent, or the session again; with it, the caller is certain
    call_id_meta: str = ""  # the id that the hook before the call was given


class Host(Protocol):
    SETUP: Setup
    TRAITS: Traits
    TOOLS: Tools
    HEARS: tuple[str, ...]
    """The kinds of event on which text that we print reaches the model. A notice is a prompt."""

    def parse(self, payload: Mapping[str, Any], event_name: str) -> HookEvent | None:
        """None for an event of no interest."""

    def tell(self, event: HookEvent, text: str) -> dict[str, Any]: ...

    def deny(self, event: HookEvent, reason: str) -> dict[str, Any]: ...


class AskingHost(Host, Protocol):
    """One whose events may say `can_ask`."""

    def ask(self, event: HookEvent, reason: str) -> dict[str, Any]: ...
