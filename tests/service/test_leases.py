"""An agent that only has hooks sends no heartbeat, so the service vouches for it."""

import time

from elbowroom.client import native
from elbowroom.peers import peers
from support.hooked import Hooked
from support.in_process import room_of
from support.waiting import wait_for


def test_an_idle_agent_is_not_buried_from_another_pid_namespace(app, monkeypatch):
    Hooked(app).start()
    with room_of(app) as room:
        room.space.execute("UPDATE peers SET lease_until = 0")
        wait_for(lambda: peers.live(room.space)[0].lease_until > time.time(), "a new lease")
        monkeypatch.setattr(native, "pid_namespace", lambda: "a container's")
        assert [peer.name for peer in peers.live(room.space)] == ["claude-1"]
