"""Exchanges with the server: one, or the loop that one process of each clone runs."""

import time
from collections.abc import Callable
from contextlib import closing

from elbowroom.errors import ElbowroomError
from elbowroom.repo import other_machines
from elbowroom.repo.room import Room
from elbowroom.sync import joining, membership
from elbowroom.sync.exchange import Exchange, connect

_TICK_SECONDS, _SCAN_SECONDS, _HEARTBEAT_SECONDS, _PRUNE_SECONDS = 0.05, 0.15, 5.0, 3600.0
_REST_FACTOR, _LONGEST_REST = 3, 0.3


def once(room: Room) -> Exchange:
    me = joining.joined(room)
    try:
        with joining.exchange_lock(room), closing(connect(room.space, me)) as server:
            exchange = Exchange(room, me, server)
            exchange.heartbeat()
            exchange.pull()
            exchange.push_rows()
            exchange.push_presence()
            exchange.push_work()
            exchange.succeeded()
    except ElbowroomError as error:
        other_machines.remember(room.space, "failure", str(error))
        raise
    return exchange


def keep_going(room: Room, on_success: Callable[[], None]) -> None:
    """Exchanges records until this clone has left. Raises when the connection fails."""
    me, space = joining.joined(room), room.space
    with closing(connect(space, me)) as server:
        server.listen()
        exchange = Exchange(room, me, server)
        news, version = True, None
        due = dict.fromkeys(("heartbeat", "scan", "prune"), 0.0)

        def is_due(chore: str, seconds: float, anyway: bool = False) -> bool:
            if ripe := anyway or time.monotonic() >= due[chore]:
                due[chore] = time.monotonic() + seconds
            return ripe

        while True:
            written, scan = space.version()[:2] != version, is_due("scan", _SCAN_SECONDS)
            beat = is_due("heartbeat", _HEARTBEAT_SECONDS, exchange.needs_heartbeat)
            if news or written or scan or beat:
                with joining.exchange_lock(room):
                    if membership.load(space) != me:
                        return
                    started = time.monotonic()
                    version = space.version()[:2]  # commits of others: our own are no news
                    _exchange(exchange, beat, news, written, scan)
                if news:  # in a busy space, the next exchange then takes more at once
                    time.sleep(min(_REST_FACTOR * (time.monotonic() - started), _LONGEST_REST))
            if beat:
                on_success()
            if is_due("prune", _PRUNE_SECONDS):
                server.prune()
                other_machines.forget_old_work(space)
            news = server.wait(_TICK_SECONDS)


def _exchange(exchange: Exchange, beat: bool, news: bool, written: bool, scan: bool) -> None:
    if beat:
        exchange.heartbeat()
    if news or beat:
        exchange.pull()
    if news or written or beat:
        exchange.push_rows()
    if written or beat:
        exchange.push_presence()
    if scan:
        exchange.push_work()
    if beat:
        exchange.succeeded()
