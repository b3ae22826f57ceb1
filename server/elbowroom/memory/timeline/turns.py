"""Agents' turns, put together from the events that each leaves as it goes.

Nothing waits for a stop, so an agent that is killed has left all but its last message. The events
may come from another machine or an import, so no field is trusted to have its type.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from elbowroom.memory.timeline.events import FILE_EDIT, TURN_COMMIT, TURN_PROMPT, Event
from elbowroom.memory.timeline.query import ELSEWHERE

_NOTICE = "<task-notification>"  # the host's own, which older spaces hold as prompts
_SHORT_WORDS, _SHORT_BYTES = 3, 24
_PAUSE_SECONDS = 3600  # parts the edits of a peer whose prompts are not known
_SMALL_TALK = re.compile(
    r"(?:a|again|ahead|all|and|awesome|bye|can|carry|continue|cool|do|done|excellent|fine|finish"
    r"|for|from|go|going|good|great|hello|hi|is|it|job|just|keep|left|lgtm|looks|lot|me|much|next"
    r"|nice|no|now|off|ok|okay|on|perfect|please|proceed|rest|resume|right|s|so|sounds|stopped|sure"
    r"|thank|thanks|that|the|then|this|thx|to|today|try|up|very|we|well|where|with|work|yeah|yep"
    r"|yes|you|appreciate|appreciated|brilliant|cheers|day|enough|everything|goodbye|have|help"
    r"|helpful|i|ll|many|morning|needed|night|really|see|tomorrow|was|weekend|what|works|your)"
)


class Commit(NamedTuple):
    id: str
    subject: str


@dataclass
class Turn:
    author: str  # its peer's id, or its name where that is not known
    agent: str
    started_at: float
    last_at: float
    worktree: str
    id: str = ""  # as the record of work knows it; empty where no prompt or stop names it
    branch: str | None = None
    parent: str | None = None  # the name of the agent that this subagent works for
    prompt: str = ""
    message: str = ""
    has_stopped: bool = False
    commits: list[Commit] = field(default_factory=list)
    edited: dict[str, list[str]] = field(default_factory=dict)  # by worktree
    uncommitted: list[str] = field(default_factory=list)  # when it stopped

    @property
    def machine(self) -> str | None:
        """None for this one."""
        return self.worktree[1:] if self.worktree.startswith(ELSEWHERE) else None

    @property
    def is_recorded(self) -> bool:
        """False for edits that belong to no known turn."""
        return bool(self.prompt or self.has_stopped)

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for paths in self.edited.values() for path in paths))


def of(events: Iterable[Event]) -> list[Turn]:
    """Groups events into turns. Both are oldest first."""
    found: list[Turn] = []
    latest: dict[str, Turn] = {}
    for event in events:
        if event.action == TURN_PROMPT and _text(event, "prompt").startswith(_NOTICE):
            continue
        author, at = event.peer_id or event.agent, event.created_at
        turn = latest.get(author)
        is_over = turn and not turn.is_recorded and at - turn.last_at > _PAUSE_SECONDS
        if turn is None or is_over or _asks_anew(turn, event):
            turn = latest[author] = Turn(author, event.agent, at, at, event.worktree or "")
            found.append(turn)
        _add(turn, event)
    return found


def _asks_anew(turn: Turn, event: Event) -> bool:
    """Whether it is a prompt, other than the last one sent again before anything came of that."""
    if event.action != TURN_PROMPT:
        return False
    return _text(event, "prompt") != turn.prompt or turn.has_stopped or bool(turn.edited)


def _text(event: Event, key: str) -> str:
    value = event.content.get(key)
    return value if isinstance(value, str) else ""


def _add(turn: Turn, event: Event) -> None:
    if event.action == TURN_COMMIT:  # which may be noticed long after the turn
        turn.commits = [each for each in turn.commits if each.id != _text(event, "amends")]
        turn.commits.append(Commit(_text(event, "commit"), _text(event, "subject")))
        if branch := _text(event, "branch"):
            turn.worktree, turn.branch = event.worktree or "", branch
    else:
        turn.last_at = event.created_at
    if event.action in (FILE_EDIT, TURN_COMMIT):
        paths = turn.edited.setdefault(event.worktree or "", [])
        paths += [path for path in event.files if path not in paths]
        return
    turn.worktree, turn.branch = event.worktree or "", _text(event, "branch") or None
    turn.id = _text(event, "turn") or turn.id
    if parent := _text(event, "parent"):
        turn.parent = f"{parent}@{turn.machine}" if turn.machine else parent
    if event.action == TURN_PROMPT:
        turn.prompt = _text(event, "prompt")
    else:
        turn.has_stopped, turn.uncommitted = True, event.files
        turn.message = _text(event, "message") or turn.message


def is_small_talk(prompt: str) -> bool:
    """Whether it sets no task, like "thanks" or "ok, please go on"."""
    words = re.findall(r"[^\W_]+", prompt.lower())
    return all(map(_SMALL_TALK.fullmatch, words))


def sets_a_task(prompt: str) -> bool:
    """In any language, a very short prompt is likely an answer."""
    size = len(prompt.encode(errors="replace"))
    return (len(prompt.split()) > _SHORT_WORDS or size > _SHORT_BYTES) and not is_small_talk(prompt)


def task_among(turns: Sequence[Turn]) -> int | None:
    """Which turn set the last task."""
    asking = [at for at, turn in enumerate(turns) if not is_small_talk(turn.prompt)]
    telling = [at for at in asking if sets_a_task(turns[at].prompt)]
    return telling[-1] if telling else next(iter(asking), None)
