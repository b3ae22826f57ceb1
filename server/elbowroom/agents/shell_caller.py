"""Which agent, if any, started this process from its shell. Otherwise it is the person's."""

from collections.abc import Mapping, Sequence

from elbowroom.checkpoints import calls
from elbowroom.checkpoints.calls import OpenCall
from elbowroom.errors import SpaceError
from elbowroom.guard.shell.script import Script
from elbowroom.guard.shell.words import UNKNOWN
from elbowroom.guard.tool_call import ToolCall
from elbowroom.peers import peers, state
from elbowroom.peers.notes import Reader
from elbowroom.peers.peers import Peer
from elbowroom.store.space import Space
from elbowroom.system import origin, processes

_ASKING_WHO = ("note", "remember", "commit", "undo")


def expect_notes(call: ToolCall, script: Script) -> None:
    """Notes the words of our own commands, which alone tell an editor's agent from its person."""
    expected = [own.arguments for own in script.own_commands() if own.verb in _ASKING_WHO]
    if expected:
        state.NOTE_COMMANDS.put(call.room.space, call.peer.id, (call.command_id, expected))


def find(
    space: Space, sessions: Mapping[str, str], arguments: Sequence[str] | None = None
) -> Reader | None:
    """`sessions` are those that the environment names, by host. `arguments` are our command's.

    Where the session is in doubt, the host's name stands for it.
    """
    if fitting := candidates(space, sessions, arguments):
        peer = answering_for(fitting)
        return Reader.of(peer, None) if peer else Reader(fitting[0].host)
    return Reader(next(iter(sessions))) if sessions else None


def candidates(
    space: Space, sessions: Mapping[str, str], arguments: Sequence[str] | None
) -> list[Peer]:
    """The agents that fit best. There are several where the session is in doubt."""
    agents = [peer for peer in peers.live(space) if peer.kind == peers.AGENT]
    commands = {peer.id: _open_commands(space, peer) for peer in agents}
    busy = [peer for peer in agents if commands[peer.id]]
    keys = {f"{host}:{session}" for host, session in sessions.items()}
    named = [peer for peer in agents if peer.session in keys]
    programs = list(processes.programs_from(origin.current().parent_pid)) if agents else []
    above = [peer for pid in programs for peer in agents if peer.pid == pid]
    announced = [peer for peer in busy if _announced(space, peer, commands[peer.id], arguments)]
    for fitting in (  # from the surest down
        [peer for peer in announced if peer in named],
        announced,
        [peer for peer in busy if any(each.id in (peer.id, peer.parent_id) for each in named)],
        named,
        # The process above may also be an editor, which started the person's terminal too.
        [peer for peer in above if peer in busy],
        [peer for peer in above if peer.pid and processes.runs(peer.pid, peer.host)],
        [peer for peer in busy if peer.host in sessions],
    ):
        if fitting:
            return fitting
    return []


def answering_for(fitting: Sequence[Peer]) -> Peer | None:
    """Returns the peer of whom all the others are subagents, if there is one."""
    return next((p for p in fitting if all(p.id in (e.id, e.parent_id) for e in fitting)), None)


def _open_commands(space: Space, peer: Peer) -> list[OpenCall]:
    if not (peer.active and space.history.is_on_disk):
        return []
    try:
        return [call for call in calls.of_peer(space.history, peer.id) if call.cause]
    except SpaceError:  # damaged checkpoints must not cost a note
        return []


def _announced(
    space: Space, peer: Peer, commands: Sequence[OpenCall], arguments: Sequence[str] | None
) -> bool:
    fingerprint, expected = state.NOTE_COMMANDS.get(space, peer.id) or ("", [])
    if arguments is None or fingerprint not in (call.fingerprint for call in commands):
        return False
    return any(_could_be(words, arguments) for words in expected)


def _could_be(words: Sequence[str], arguments: Sequence[str]) -> bool:
    """Whether the arguments fit these words, up to the first that only the shell can expand."""
    known = next((at for at, word in enumerate(words) if UNKNOWN in word), None)
    return list(words[:known]) == list(arguments[:known])
