"""`ui`: serves the dashboard until it is stopped."""

import signal
from argparse import Namespace

from elbowroom.repo.room import Room
from elbowroom.system import logs, loopback
from elbowroom.web.dashboard.app import Dashboard


def run(arguments: Namespace) -> int:
    logs.configure()
    room = Room(arguments.folder)
    room.space.version()  # creates the space, or says what is wrong with it
    listener = loopback.listen(arguments.port)
    dashboard = Dashboard(room.folder)
    server = loopback.Guest(dashboard)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    print(f"The dashboard is at {dashboard.url_for(listener.getsockname()[1])}", flush=True)
    server.run([listener])
    return 0
