"""Peers: editor windows, agents' sessions and subagents, with their names, turns and ends."""

import time
from typing import NamedTuple

from elbowroom import limits
from elbowroom.client import native
from elbowroom.errors import SpaceError
from elbowroom.peers import activity, claim_table
from elbowroom.store import unsaved
from elbowroom.store.space import Row, Space, new_id
from elbowroom.system import processes
from elbowroom.text import invisible, one_line, redaction

WINDOW, AGENT = "window", "agent"

PERSON_TURN_SECONDS = 30.0
AGENT_TURN_SECONDS = 600.0
HEARTBEAT_SECONDS = 30.0
_LEASE_SECONDS = 3 * HEARTBEAT_SECONDS
# One process may hold many chats, and some hosts never say that one has ended.
_SESSION_IDLE_SECONDS = 8 * 3600
_PREDECESSORS = 100


class Peer(NamedTuple):
    id: str
    name: str
    alias: str | None  # what it asked to be called, where that could not be its name
    kind: str
    host: str
    session: str | None
    parent_id: str | None
    worktree: str
    doing: str
    pid: int | None
    pid_start: str | None
    pid_namespace: str | None
    started_at: float
    seen_at: float
    active_until: float
    lease_until: float

    @property
    def active(self) -> bool:
        # A turn that ends too far ahead began before the clock was set back.
        return 0 < self.active_until - time.time() <= AGENT_TURN_SECONDS + 1

    def is_with(self, other: "Peer") -> bool:
        """Whether both are one worker, or parent and child, who never guard against each other."""
        return self.id in (other.id, other.parent_id) or self.parent_id == other.id


_COLUMNS = ", ".join(Peer._fields)


def join(
    space: Space,
    kind: str,
    host: str,
    worktree: str,
    pid: int | None,
    *,
    session: str | None = None,
    parent_id: str | None = None,
    wanted_name: str | None = None,
) -> Peer:
    now = time.time()
    wanted = one_line(wanted_name, limits.NAME_CHARS) if wanted_name else None
    with space.transaction():
        taken = {peer.name.lower() for peer in live(space)}
        granted = wanted if wanted and wanted.lower() not in taken else None
        peer = Peer(
            id=new_id(),
            name=granted or _free_name(space, kind, host, worktree, taken),
            alias=None if granted else wanted,
            kind=kind,
            host=host,
            session=session,
            parent_id=parent_id,
            worktree=worktree,
            doing="",
            pid=pid,
            pid_start=processes.start_of(pid) if pid else None,
            pid_namespace=native.pid_namespace(),
            started_at=now,
            seen_at=now,
            active_until=0.0,
            lease_until=now + _LEASE_SECONDS,
        )
        space.execute(f"INSERT INTO peers ({_COLUMNS}) VALUES ({','.join('?' * len(peer))})", peer)
    return peer


def _free_name(space: Space, kind: str, host: str, worktree: str, taken: set[str]) -> str:
    """Returns a new peer's name. Credit goes by name, so an agent never gets a used one.

    A window is the same person again, and takes the name that was last given up in its worktree.
    """
    last_use = space.query(
        "SELECT name, worktree, max(coalesce(ended_at, seen_at)) FROM peers WHERE host = ? "
        "GROUP BY name ORDER BY 3 DESC",
        (host,),
    )
    for name, last_worktree, _ in last_use if kind == WINDOW else ():
        numbered = name.removeprefix(f"{host}-").isdigit()
        if numbered and last_worktree == worktree and name not in taken:
            return str(name)
    used = taken | {row[0].lower() for row in last_use}
    return next(n for i in range(1, len(used) + 2) if (n := f"{host}-{i}") not in used)


def get(space: Space, peer_id: str) -> Peer | None:
    """The peer, whether or not it is still here."""
    row = space.one(f"SELECT {_COLUMNS} FROM peers WHERE id = ?", (peer_id,))
    return _read(space, row) if row else None


def _read(space: Space, row: Row) -> Peer:
    """A silent agent's turn goes on while its command runs, or its dialog is open."""
    peer, now = Peer(*row), time.time()
    if peer.kind != AGENT or not 0 < peer.active_until <= now:
        return peer
    doing = activity.of(space, peer, is_active=False)
    is_forgotten = doing.state != activity.WORKING and now - doing.since > _SESSION_IDLE_SECONDS
    if is_forgotten or not doing.is_in_turn:
        return peer
    step = AGENT_TURN_SECONDS / 2  # so that two readings are equal
    return peer._replace(active_until=(now // step + 2) * step)


def of_session(space: Space, session: str) -> Peer | None:
    row = space.one(f"SELECT {_COLUMNS} FROM peers WHERE session = ?", (session,))
    return Peer(*row) if row else None


def take_over_session(space: Space, host: str, pid: int, session: str) -> None:
    """Gives this session id to the peer whose session ended last in that process, if any."""
    space.execute(
        """UPDATE peers SET session = ? WHERE id = (
            SELECT id FROM peers WHERE (host, pid, pid_start) = (?, ?, ?) AND parent_id IS NULL
            AND session IS NOT NULL AND ended_at IS NOT NULL ORDER BY ended_at DESC LIMIT 1
        )""",
        (session, host, pid, processes.start_of(pid)),
    )


def is_known_name(space: Space, name: str) -> bool:
    """Whether any peer of this machine, present or gone, has that name."""
    return space.one("SELECT 1 FROM peers WHERE name = ? LIMIT 1", (name,)) is not None


def is_a_windows_name(space: Space, name: str) -> bool:
    sql = "SELECT 1 FROM peers WHERE ended_at IS NULL AND kind = ? AND name = ? COLLATE NOCASE"
    return space.one(sql, (WINDOW, name)) is not None


def window_names(space: Space) -> set[str]:
    """Returns the names of this machine's windows, open or closed."""
    rows = space.query("SELECT DISTINCT name FROM peers WHERE kind = ?", (WINDOW,))
    return {name for (name,) in rows}


def ended_at(space: Space, peer_id: str) -> float | None:
    row = space.one("SELECT ended_at FROM peers WHERE id = ?", (peer_id,))
    return row[0] if row else None


def all_names(space: Space) -> set[str]:
    """The names and aliases of this machine's peers, present or gone."""
    sql = "SELECT name FROM peers UNION SELECT alias FROM peers WHERE alias IS NOT NULL"
    return {name for (name,) in space.query(sql)}


def agent_names(space: Space) -> list[str]:
    """Returns the names of this machine's agents, present or gone."""
    rows = space.query("SELECT DISTINCT name FROM peers WHERE kind = ?", (AGENT,))
    return [name for (name,) in rows]


def all_agents(space: Space) -> list[Peer]:
    """Returns this machine's agents, present or gone, the oldest first."""
    sql = f"SELECT {_COLUMNS} FROM peers WHERE kind = ? ORDER BY started_at"
    return [Peer(*row) for row in space.query(sql, (AGENT,))]


def predecessors(space: Space, peer: Peer) -> list[str]:
    """The names of the last agents that left this one's worktree before it came.

    A subagent has none: it serves its parent, and is nobody's successor.
    """
    if (parent := get(space, peer.parent_id) if peer.parent_id else None) and parent.kind == AGENT:
        return []
    rows = space.query(
        """SELECT name FROM peers WHERE kind = ? AND worktree = ? AND seen_at <= ?
        AND name NOT IN (SELECT name FROM peers WHERE ended_at IS NULL)
        ORDER BY rowid DESC LIMIT ?""",
        (AGENT, peer.worktree, peer.started_at, _PREDECESSORS),
    )
    return [name for (name,) in rows]


def ended_before(space: Space, moment: float) -> list[str]:
    """The ids of the peers that had left by then."""
    rows = space.query("SELECT id FROM peers WHERE ended_at < ?", (moment,))
    return [peer_id for (peer_id,) in rows]


def resume(space: Space, peer: Peer, worktree: str, pid: int | None) -> Peer:
    """Updates a known session's peer, which may have ended or moved to another process or place."""
    started = processes.start_of(pid) if pid else None
    name, now = peer.name, time.time()
    with space.transaction():
        [(ended,)] = space.query("SELECT ended_at FROM peers WHERE id = ?", (peer.id,))
        if ended:
            taken = {each.name.lower() for each in live(space)}
            if name.lower() in taken:
                name = _free_name(space, peer.kind, peer.host, worktree, taken)
        space.execute(
            "UPDATE peers SET name = ?, worktree = ?, pid = ?, pid_start = ?, pid_namespace = ?, "
            "seen_at = ?, lease_until = ?, ended_at = NULL WHERE id = ?",
            (
                name,
                worktree,
                pid,
                started,
                native.pid_namespace(),
                now,
                now + _LEASE_SECONDS,
                peer.id,
            ),
        )
        return get(space, peer.id) or peer


def live(space: Space) -> list[Peer]:
    """Returns the peers still here, oldest first, and cleans up after those that have died."""
    rows = space.query(f"SELECT {_COLUMNS} FROM peers WHERE ended_at IS NULL ORDER BY started_at")
    namespace, now = native.pid_namespace(), time.time()
    alive = []
    for peer in (_read(space, row) for row in rows):
        if _is_alive(peer, namespace, now):
            alive.append(peer)
        elif not space.read_only:
            _bury(space, peer.id)
    return alive


def _bury(space: Space, peer_id: str) -> None:
    try:
        leave(space, peer_id)
    except SpaceError:  # on a full disk, reading must still work; the next reader tries again
        return


def is_alive(peer: Peer) -> bool:
    return _is_alive(peer, native.pid_namespace(), time.time())


def windows_in(space: Space, worktree: str) -> list[str]:
    """Returns the ids of the windows that are open in this worktree."""
    sql = "SELECT id FROM peers WHERE ended_at IS NULL AND (kind, worktree) = (?, ?)"
    return [peer_id for (peer_id,) in space.query(sql, (WINDOW, worktree))]


def _is_alive(peer: Peer, namespace: str, now: float) -> bool:
    if peer.session and now - peer.seen_at > _SESSION_IDLE_SECONDS and not peer.active:
        return False
    if peer.pid and peer.pid_start and peer.pid_namespace == namespace:
        return processes.start_of(peer.pid) == peer.pid_start
    return 0 < peer.lease_until - now <= _LEASE_SECONDS + 1 or peer.active


def act(space: Space, peer: Peer) -> Peer:
    """Starts the peer's turn, or keeps it going."""
    now = time.time()
    length = PERSON_TURN_SECONDS if peer.kind == WINDOW else AGENT_TURN_SECONDS
    with space.transaction():
        if peer.kind == AGENT and _has_lapsed(space, get(space, peer.id) or peer):
            claim_table.delete_unannounced(space, peer.id)
        space.execute(
            "UPDATE peers SET seen_at = ?, active_until = ?, lease_until = ?, ended_at = NULL "
            "WHERE id = ?",
            (now, now + length, now + _LEASE_SECONDS, peer.id),
        )
        if peer.parent_id:  # which is silent while it waits for its subagent
            sql = "UPDATE peers SET active_until = ? WHERE id = ? AND kind = ? AND active_until"
            space.execute(sql, (now + length, peer.parent_id, AGENT))
        return get(space, peer.id) or peer


def _has_lapsed(space: Space, peer: Peer) -> bool:
    """Not if this may be the hook after a long command, whose process has just ended."""
    return not (peer.active or (peer.active_until and activity.pending(space, peer.id).commands))


def end_turn(space: Space, peer_id: str) -> None:
    unsaved.remove_all(space, peer_id)  # kept for edits that never happened
    with space.transaction():
        space.execute("UPDATE peers SET active_until = 0 WHERE id = ?", (peer_id,))
        claim_table.delete_unannounced(space, peer_id)


def heartbeat(space: Space, peer_id: str) -> None:
    """Renews the lease, which shows that the peer is alive to those who cannot see its pid."""
    with space.transaction():
        sql = "UPDATE peers SET lease_until = ? WHERE id = ?"
        space.execute(sql, (time.time() + _LEASE_SECONDS, peer_id))


def set_doing(space: Space, peer_id: str, doing: str) -> None:
    doing = one_line(doing, limits.REASON_CHARS)
    doing = redaction.mask(invisible.removed(doing))
    space.execute("UPDATE peers SET doing = ? WHERE id = ?", (doing, peer_id))


def set_alias(space: Space, peer_id: str, alias: str) -> None:
    alias = one_line(alias, limits.NAME_CHARS)
    space.execute("UPDATE peers SET alias = ? WHERE id = ? AND name != ?", (alias, peer_id, alias))


def leave(space: Space, peer_id: str) -> None:
    # The files go first: if we are killed in between, the row still leads the next reader here.
    unsaved.remove_all(space, peer_id)
    with space.transaction():
        if (peer := get(space, peer_id)) and peer.kind == WINDOW:
            claim_table.delete_unannounced(space, peer_id)  # the next window takes up the rest
        else:
            claim_table.delete_all_of(space, peer_id)
        space.execute(
            "UPDATE peers SET ended_at = ?, active_until = 0 WHERE id = ? AND ended_at IS NULL",
            (time.time(), peer_id),
        )
