"""Records an agent's turn as it goes: the prompt, each commit, and how it stopped."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from zlib import crc32

from elbowroom import config, limits, system
from elbowroom.agents import commit_records, leftovers, open_work
from elbowroom.agents import events as hook_events
from elbowroom.agents.events import HookEvent, Shell
from elbowroom.authorship import turns
from elbowroom.errors import ElbowroomError
from elbowroom.memory.timeline import events
from elbowroom.peers import claims, peers, state
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.text import both_ends, invisible, printable, redaction
from elbowroom.text.redaction import file_values

_MOST_FILES, _SETTINGS_BYTES = 30, 20_000


def is_on() -> bool:
    """Whether turns are recorded. False if the config, which may say so, cannot be read."""
    with suppress(ElbowroomError):
        return config.load().handover
    return False


def record(room: Room, peer: Peer, event: HookEvent) -> None:
    """Adds the event's prompt, commits or stop to the timeline, after the checkpoints saw it."""
    kind, action = event.kind, event.action
    if kind in (hook_events.START, hook_events.COMPACT, hook_events.BEFORE):
        return
    if kind == hook_events.AFTER and not (isinstance(action, Shell) and "commit" in action.command):
        return
    if not is_on():
        return
    if kind == hook_events.MESSAGE:
        _on_message(room, peer, _kept_message(room, peer, event.message))
        return
    try:
        commit_records.record_commits(room, room.here, peer)
    finally:  # a slow git must not cost the words
        if kind == hook_events.PROMPT:
            _on_prompt(room, peer, kept(room, peer, event.prompt))
        elif kind == hook_events.STOP or (kind == hook_events.END and event.subagent):
            _on_stop(room, peer, _kept_message(room, peer, event.message))


def kept(room: Room, peer: Peer, text: str) -> str:
    """Returns the text masked and then cut, since half of a secret may not look like one."""
    return both_ends(_masked(room, peer, text), limits.TURN_CHARS)


def _kept_message(room: Room, peer: Peer, text: str) -> str:
    return open_work.shortened(_masked(room, peer, text), limits.TURN_CHARS)


def _masked(room: Room, peer: Peer, text: str) -> str:
    masked = redaction.mask(invisible.removed(text[: limits.TURN_MASKED_CHARS]))
    for value in sorted(_values_from_files(room, peer, masked), key=len, reverse=True):
        masked = masked.replace(value, redaction.MASK)
    return printable(masked).strip()


def _values_from_files(room: Room, peer: Peer, text: str) -> Iterator[str]:
    """Yields the values that the text repeats from secret-named or private files."""
    if not file_values.may_hold_any(text):
        return
    here = room.here
    paths = {claim.path for claim in claims.held(room.space, [peer])[:_MOST_FILES]}
    with suppress(OSError):
        paths.update(filter(redaction.is_secret_named, os.listdir(here.root)))
    for path in paths:
        if _is_small_file(file := here.file(path)):
            held = (system.read_bytes(file) or b"").decode(errors="replace")
            repeated = file_values.repeated(held, text)
            if repeated and not room.may_store(here, path):
                yield from repeated


def _is_small_file(file: str) -> bool:
    """False also for a link, which may lead out of the repository."""
    with suppress(OSError):
        info = os.lstat(file)
        return stat.S_ISREG(info.st_mode) and info.st_size <= _SETTINGS_BYTES
    return False


def _turn_id(room: Room, peer: Peer) -> str:
    """Returns the id of the peer's present or last turn, or "" if that is not known."""
    with suppress(ElbowroomError):
        if turn := turns.latest(room.space.history, peer.id):
            return turn.id
    return ""


def _append(room: Room, peer: Peer, action: str, words: dict[str, str], files: list[str]) -> None:
    parent = peers.get(room.space, peer.parent_id) if peer.parent_id else None
    place = {"branch": room.head(room.here).branch, "parent": parent and parent.name}
    content = {key: value for key, value in (words | place).items() if value}
    events.append(room, peer, peer.name, action, content, (), files)


def _on_prompt(room: Room, peer: Peer, prompt: str) -> None:
    if prompt:
        turn = _turn_id(room, peer)
        with room.space.transaction():
            state.TURN.put(room.space, peer.id, (turn, None))
            state.LAST_MESSAGE.drop(room.space, peer.id)
            _append(room, peer, events.TURN_PROMPT, {"prompt": prompt, "turn": turn}, [])


def _on_message(room: Room, peer: Peer, message: str) -> None:
    """Records a message from a host that sends it apart from the stop, before or after."""
    recorded = state.TURN.get(room.space, peer.id)
    if message and recorded and recorded[1] is not None:
        _on_stop(room, peer, message)
    elif message:
        state.LAST_MESSAGE.put(room.space, peer.id, message)


def _on_stop(room: Room, peer: Peer, message: str) -> None:
    space, left = room.space, list[str]()
    family = {peer.id, *(each.id for each in peers.live(space) if each.parent_id == peer.id)}
    with suppress(ElbowroomError):  # whoever is told looks again
        left = leftovers.uncommitted(room, room.here, family, ())[: limits.PATHS_PER_CALL]
    turn = _turn_id(room, peer)
    with space.transaction():
        message = message or state.LAST_MESSAGE.get(space, peer.id) or ""
        checksum = crc32(ascii(message).encode())
        recorded = state.TURN.get(space, peer.id)
        if recorded and recorded[0] == turn and recorded[1] is not None:
            is_news = bool(message) and recorded[1] != checksum  # only its message was missing
        else:
            is_news = bool(message or recorded or left)
        if is_news:
            state.TURN.put(space, peer.id, (turn, checksum))
            state.LAST_MESSAGE.drop(space, peer.id)
            _append(room, peer, events.TURN_STOP, {"message": message, "turn": turn}, left)
