"""What came of one hook: its reply, and the work that it had no time for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from elbowroom.agents import on_shell, telling
from elbowroom.checkpoints import calls
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.checkpoints.unfinished import Unfinished
from elbowroom.git import deadline
from elbowroom.guard import late_verdicts
from elbowroom.guard.tool_call import ToolCall
from elbowroom.guard.warnings import review

if TYPE_CHECKING:
    from elbowroom.guard.shell.script import Script

_LATE_SECONDS = 8.0  # for a verdict that the service finishes after the hook has answered


class Reply(NamedTuple):
    text: str = ""
    refusal: str = ""
    question: str = ""  # for the user


class Unclosed(NamedTuple):
    """Open calls whose closing checkpoint was cut short."""

    call: ToolCall
    ids: Sequence[str]


class Acted(NamedTuple):
    """The result of acting on an event."""

    refusal: str | None = None
    script: "Script | None" = None  # of a shell command
    write: ToolCall | None = None  # the call in the repository of an edit that is about to happen
    is_late: bool = False  # that edit's verdict did not come in time
    unfinished: Sequence[Unfinished] = ()
    unclosed: Sequence[Unclosed] = ()


def close(call: ToolCall, open_calls: Sequence[OpenCall]) -> list[Unclosed]:
    """Closes the calls. Returns what is left of that for later."""
    is_done = on_shell.close(call, open_calls)
    return [] if is_done else [Unclosed(call, [each.id for each in open_calls])]


class Outcome(NamedTuple):
    call: ToolCall  # in the agent's own repository
    reply: Reply = Reply()
    acted: Acted = Acted()
    unreviewed: Sequence[ToolCall] = ()

    def note_unprinted(self) -> None:
        """Leaves the write's verdict for the next hook, since the host never got this answer."""
        if self.acted.write:
            late_verdicts.postpone_writes(self.acted.write)

    def finish_late(self, *, printed: bool) -> None:
        """Does what the deadline cut short, in a process that goes on once the answer is out."""
        acted = self.acted
        closing = (Unfinished(call.room, call.room.here) for call, _ in acted.unclosed)
        for checkpoint in (*acted.unfinished, *closing):
            checkpoint.finish()
        if not printed:
            return
        if acted.write and acted.is_late:
            with telling.beside_hooks(acted.write) as late, deadline.within(_LATE_SECONDS):
                late_verdicts.tell_now(late)
        for call, ids in acted.unclosed:
            still_open = calls.of_peer(call.room.space.history, call.peer.id)
            with telling.beside_hooks(call) as late:
                on_shell.close(late, [each for each in still_open if each.id in ids])
        for call in self.unreviewed:
            with telling.beside_hooks(call) as late, deadline.within(_LATE_SECONDS):
                review.tell_now(late)
