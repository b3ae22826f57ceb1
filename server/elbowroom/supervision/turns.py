"""Agents' turns, each with its words from the timeline and its files from the record of work."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from elbowroom.authorship import record, turns
from elbowroom.checkpoints import pruning
from elbowroom.errors import ElbowroomError
from elbowroom.memory.screening import screened
from elbowroom.memory.timeline import query
from elbowroom.memory.timeline import turns as told_turns
from elbowroom.peers import claims, peers
from elbowroom.peers.peers import Peer
from elbowroom.repo.room import Room
from elbowroom.supervision import changes
from elbowroom.supervision.changes import FileChange
from elbowroom.text import iso_time, listing, one_line

SHORT_ID = 8
_SHORTEST_ID, _SUGGESTED = 4, 5


class Turn(NamedTuple):
    id: str
    agent: str
    peer_id: str
    worktree: str
    began_at: float
    ended_at: float | None  # None while it runs, or if it was interrupted and is the last
    prompt: str
    message: str
    commits: Sequence[told_turns.Commit]
    ids: tuple[str, ...]  # for `changes.of`: its own, and its subagents' that still stand
    undone_with: str | None  # the id of the turn whose undoing took it out: its own, or a parent's
    has_expired: bool  # some of its changes may have left the record

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def is_undone(self) -> bool:
        return self.undone_with is not None


class Found(NamedTuple):
    """An agent, or one turn."""

    agent: str
    turns: list[Turn]  # the newest first
    is_one_turn: bool

    @property
    def ids(self) -> list[str]:
        """For `changes.of`. What has been undone no longer counts as its agent's."""
        standing = (turn for turn in self.turns if self.is_one_turn or not turn.is_undone)
        return [each for turn in standing for each in turn.ids]


def of_agent(room: Room, peer_id: str) -> list[Turn]:
    """The newest first. It reads no file, and starts no git."""
    agents = {peer.id: peer for peer in peers.all_agents(room.space)}
    return _of(room, agents, agents[peer_id]) if peer_id in agents else []


def files_of(room: Room, turn: Turn) -> list[FileChange]:
    """As `changes.of` gives them, without their texts. They are cached, for views to poll."""

    def counted() -> list[FileChange]:
        return [each._replace(before=None, after=None) for each in changes.of(room, turn.ids)]

    latest = record.last_deeds(room.space.history, turn.ids)
    return room.git.answers.one(("files of", turn.worktree, latest), counted) if latest else []


def find(room: Room, name_or_turn: str) -> Found:
    """By an agent's name or alias, or by the start of a turn's id."""
    wanted, agents = name_or_turn.strip().lower(), peers.all_agents(room.space)
    named = [peer for peer in agents if peer.name.lower() == wanted]
    named = named or [peer for peer in agents if (peer.alias or "").lower() == wanted != ""]
    by_id = {peer.id: peer for peer in agents}
    if named:
        found = [turn for peer in named for turn in _of(room, by_id, peer)]
        return Found(named[-1].name, sorted(found, key=lambda turn: -turn.began_at), False)
    known = turns.peers_by_id(room.space.history) if room.space.history.is_on_disk else {}
    fitting = [each for each in known if each.startswith(wanted) and known[each] in by_id]
    if len(fitting) == 1 and len(wanted) >= _SHORTEST_ID:
        [turn] = (t for t in _of(room, by_id, by_id[known[fitting[0]]]) if t.id == fitting[0])
        return Found(turn.agent, [turn], True)
    if not fitting and len(wanted) >= _SHORTEST_ID and wanted.isalnum():
        for peer in (by_id[each] for each in query.authors_of_turn(room, wanted) if each in by_id):
            for turn in (each for each in _of(room, by_id, peer) if each.id.startswith(wanted)):
                return Found(turn.agent, [turn], True)
    shown = {each[:SHORT_ID]: by_id[peer].name for each, peer in known.items() if peer in by_id}
    near = [each[:SHORT_ID] for each in fitting if wanted] or get_close_matches(
        wanted, shown, _SUGGESTED
    )
    names = [peer.name for peer in reversed(agents)]
    names = get_close_matches(wanted, names, _SUGGESTED) or ([] if near else names)
    offers = [*dict.fromkeys(names), *(f"{each} (a turn of {shown[each]})" for each in near)]
    word = one_line(name_or_turn, 60)
    problem = (
        f'"{word}" is too short to name one turn'
        if fitting and wanted
        else f'no agent or turn is called "{word}"'
    )
    if not offers:
        raise ElbowroomError(f"{problem}. No agent has worked here yet.")
    raise ElbowroomError(f"{problem}. Try {one_line(listing(offers, 2 * _SUGGESTED), 600)}.")


def gaps(room: Room, found: Found) -> list[str]:
    """Sentences about changes that `changes.of` cannot give."""
    said = []
    for turn in (each for each in found.turns if each.has_expired):
        commits = " ".join(each.id[:12] for each in turn.commits)
        rest = f" What it committed: git show {one_line(commits, 500)}" if commits else ""
        said.append(f"Turn {turn.short_id} is older than the copies that are kept.{rest}")
    if not (said or found.is_one_turn) and room.space.history.is_on_disk:
        since = pruning.kept_since(room.space.history)
        if any(
            p.name == found.agent and p.started_at < since for p in peers.all_agents(room.space)
        ):
            said.append(f"What {found.agent} changed before {iso_time(since)[:10]} is not kept.")
    typists = {turn.peer_id for turn in found.turns[:1]}
    for claim in claims.held(room.space, peers.live(room.space)):
        if claim.unsaved and claim.typist in typists:
            said.append(f"What {found.agent} typed in {one_line(claim.path)} is not saved yet.")
    return said


def _of(room: Room, agents: dict[str, Peer], agent: Peer) -> list[Turn]:
    history, family = room.space.history, _family(agents, agent)
    recorded = turns.of_peers(history, family) if room.space.history.is_on_disk else []
    parents = _parent_turns(agents, recorded)
    undone = record.undone_among(history, [turn.id for _, turn in recorded]) if recorded else set()
    members: dict[str, list[str]] = {}
    undone_with: dict[str, str] = {}
    for _, turn in recorded:
        line = [turn.id]
        while line[-1] in parents:
            line.append(parents[line[-1]])
        for each in line:
            members.setdefault(each, []).append(turn.id)
            if each in undone:
                undone_with[turn.id] = each
                break
    with screened(room) as safe:
        told = {each.id: each for each in told_turns.of(query.of_turns(safe, authors=[agent.id]))}
    own = {turn.id: turn for peer_id, turn in recorded if peer_id == agent.id}
    gone = [
        turns.Turn(t.id, t.started_at, t.last_at) for t in told.values() if t.id and t.id not in own
    ]
    kept_since, found = pruning.kept_since(history) if recorded else 0.0, []
    for turn in sorted([*own.values(), *gone], key=lambda turn: -turn.began_at):
        words = told.get(turn.id) or told_turns.Turn(agent.id, agent.name, 0, 0, "")
        found.append(
            Turn(
                id=turn.id,
                agent=agent.name,
                peer_id=agent.id,
                worktree=words.worktree or agent.worktree,
                began_at=turn.began_at,
                ended_at=turn.ended_at,
                prompt=words.prompt,
                message=words.message,
                commits=words.commits,
                ids=tuple(members.get(turn.id, ())),
                undone_with=undone_with.get(turn.id),
                has_expired=turn.began_at < kept_since if turn.id in own else bool(words.files),
            )
        )
    return found


def with_subagents(agents: dict[str, Peer], peer_id: str) -> set[str]:
    found = {peer_id}
    while below := {key for key, each in agents.items() if each.parent_id in found} - found:
        found |= below
    return found


def _family(agents: dict[str, Peer], agent: Peer) -> set[str]:
    """Its own id, and those of the agents above and below it."""
    found, above = with_subagents(agents, agent.id), agent
    while above.parent_id in agents.keys() - found:
        above = agents[above.parent_id or ""]
        found.add(above.id)
    return found


def _parent_turns(
    agents: dict[str, Peer], recorded: list[tuple[str, turns.Turn]]
) -> dict[str, str]:
    """For a subagent's turn, the one of its parent in which it began."""
    latest: dict[str | None, str] = {}
    found = {}
    for peer_id, turn in recorded:
        if parent := latest.get(agents[peer_id].parent_id):
            found[turn.id] = parent
        latest[peer_id] = turn.id
    return found
