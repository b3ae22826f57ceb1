"""The few events that every host's payloads become."""

import hashlib
from typing import NamedTuple

from elbowroom.edits.edit import Edit

START = "start"
PROMPT = "prompt"
NOTICE = "notice"  # the host speaks to the agent in the form of a prompt, and its turn goes on
BEFORE = "before"
DIALOG = "dialog"  # a call waits for the user's permission, or for an answer
ANSWERED = "answered"  # that dialog has closed
AFTER = "after"
TASK_END = "task end"  # of a background command, in an event that does not wake the agent
MESSAGE = "message"  # from a host whose stop does not carry the last one
STOP = "stop"
END = "end"
COMPACT = "compact"

# A subagent's events bear its parent's session, or a session of their own that names no parent.
AS_PARENT, AS_STRANGER = "as parent", "as stranger"

STOPPED = "Elbowroom stopped this."


class Read(NamedTuple):
    path: str
    first: int = 1
    last: int | None = None


MAIN_TERMINAL, NEW_TERMINAL = "main", "new"


class Shell(NamedTuple):
    command: str
    folder: str | None = None
    is_powershell: bool = False
    terminal: str = ""  # one that keeps its folder between commands: one of the above, or an id


CHANGES, REPLACES, REMOVES = "changes", "replaces", "removes"
WHOLE_WORKTREE = ":/"


class OtherTool(NamedTuple):
    """A tool that may write anything. Its name and arguments may suggest what."""

    name: str
    effect: str = CHANGES
    paths: tuple[str, ...] = ()
    content: str | None = None  # of a file that it replaces


class OwnTool(NamedTuple):
    """A call to one of our MCP tools."""

    name: str
    arguments: object


Action = Read | list[Edit] | Shell | OwnTool | OtherTool | None


class HookEvent(NamedTuple):
    kind: str
    name: str  # as the host spells it
    host: str  # the first part of its peers' names
    session: str
    subagent: str | None = None
    folder: str | None = None
    start_cause: str = ""  # such as "resume"
    prompt: str = ""
    action: Action = None
    call_id: str | None = None  # the same when one call fires a hook twice
    failed: bool = False
    seconds_run: float | None = None  # how long the call ran, without any wait for permission
    task_started: str | None = None  # the host's id for a command that goes on in the background
    tasks_ended: tuple[str, ...] = ()  # those whose end this event reports
    in_editor: bool = False  # its edits may be typed into the window's buffers
    may_lack_start: bool = False  # its host may send no start, or not wait for the answer
    kin: str = ""  # how to find whose event it is, if a subagent's do not say: see `lineage`
    parent_hint: str | None = None  # may name the conversation that started this one
    mute: bool = False  # nothing that we print reaches the model, whatever the kind
    briefs: bool = False  # a subagent starts, and is given what we print
    can_ask: bool = False  # its host puts a question of ours to the user, or else refuses
    tool: str = ""  # as the host names it
    wanted: str = ""  # what a dialog asks leave for, in the host's words
    question: str | None = None  # what a question tool asks; empty if the host does not say
    hides_commands: bool = (
        False  # they may run outside its process, or wait for a dialog unreported
    )
    interruptions_in: str | None = None  # a transcript, if the host tells of an Esc only there
    delegated: str = ""  # the task of a subagent that this call will start
    delegated_to: str | None = None  # that subagent, once the call has returned
    message: str = ""  # the agent's last
    transcript: str | None = None  # where to look for that, if the payload lacks it
    roots: tuple[str, ...] = ()  # all the folders of its window, in each of which it may work
    is_visitor: bool = False  # its own folder is not set up, and `roots` are where it has been


def fingerprint(action: Action) -> str:
    """Returns a hash that is the same before and after a call, and when it is repeated."""
    if isinstance(action, list):
        action = [edit._replace(original=None) for edit in action]
    return hashlib.blake2b(ascii(action).encode(), digest_size=12).hexdigest()
