"""`elbowroom demo`: a scratch repository with live peers, judged by the real engine."""

import os
import subprocess
import sys
import tempfile
import threading
from argparse import Namespace
from contextlib import ExitStack, suppress
from importlib import resources
from pathlib import Path

from elbowroom.awareness import authorship, claims, peers, presence
from elbowroom.awareness.engine import Check
from elbowroom.awareness.peers import Peer
from elbowroom.awareness.room import Room
from elbowroom.awareness.window import Window
from elbowroom.cli import reports
from elbowroom.errors import ElbowroomError
from elbowroom.git import scratch

AUTH, CART = "shop/auth.py", "shop/cart.py"


def run(arguments: Namespace) -> int:
    os.environ.pop("ELBOWROOM_DIR", None)  # the demo never touches a real space
    with ExitStack() as cleanup:
        folder = arguments.dir or cleanup.enter_context(
            tempfile.TemporaryDirectory("-demo", "elbowroom-")
        )
        room = _stage(Path(folder).resolve())
        cleanup.callback(room.space.close)
        reports.show(room, Check(room).everything(), presence.here(room), as_json=arguments.json)
        if arguments.open:
            subprocess.Popen([*arguments.open, room.here.root, room.here.file(AUTH)])
        if arguments.open or (sys.stdin.isatty() and sys.stdout.isatty() and not arguments.json):
            print(
                f"\nOpen {room.here.file(AUTH)} and type on line 13. Ctrl+C ends the demo.",
                flush=True,
            )
            with suppress(KeyboardInterrupt):
                threading.Event().wait()
    return 0


def _stage(folder: Path) -> Room:
    if folder.exists() and any(folder.iterdir()):
        raise ElbowroomError(f"{folder} is not empty; the demo needs a new or empty folder")
    app = folder / "app"
    scratch.create(str(app))
    (app / "shop").mkdir()
    for path in (AUTH, CART):
        source = resources.files("elbowroom.cli") / "demo_files" / f"{Path(path).name}.txt"
        (app / path).write_bytes(source.read_bytes())
    scratch.commit_all(str(app), "Start the shop")
    for branch in ("fix-login", "longer-sessions"):
        scratch.add_worktree(str(app), str(folder / f"app-{branch}"), branch)
    room = Room(str(app))

    claude = _agent(room, "claude", folder / "app-fix-login", "Stop comparing plain passwords")
    _edit(room, claude, AUTH, "users.find(email)", "users.find(email.strip().lower())")
    _edit(room, claude, AUTH, "user.password != password", "not passwords.verify(user, password)")
    codex = _agent(room, "codex", folder / "app-longer-sessions", "Keep people signed in for a day")
    _edit(room, codex, AUTH, "3600", "24 * 3600")

    gemini = _agent(room, "gemini", app, "Add discount codes")
    claims.announce(room.space, gemini.id, str(app), [CART], "Add discount codes", 60)
    window = Window(room, "editor")
    for path, old, new in (
        (AUTH, "user is None or", "user is None or user.locked or"),
        (CART, "return sum(", "return 4.95 + sum("),
    ):
        text = (app / path).read_text().replace(old, new)
        window.update(path, text)
        if path == AUTH:
            (app / path).write_bytes(text.encode())
            window.update(path, text, saved=True)
            window.close(path)
    window.share()
    return room


def _agent(room: Room, host: str, worktree: Path, doing: str) -> Peer:
    peer = peers.join(room.space, peers.AGENT, host, str(worktree), os.getpid())
    peers.set_doing(room.space, peer.id, doing)
    return peers.act(room.space, peer)


def _edit(room: Room, peer: Peer, path: str, old: str, new: str) -> None:
    file = Path(peer.worktree, path)
    before = file.read_bytes()
    file.write_bytes(before.replace(old.encode(), new.encode()))
    claims.write(room.space, peer, peer.worktree, path)
    authorship.record(room.space, peer.id, peer.worktree, path, before, file.read_bytes())
