"""Branches made quickly, and the merge plan for them."""

import subprocess
import time
from contextlib import closing

from elbowroom.landing import planning
from elbowroom.repo.room import Room
from support import shop
from support.repos import GIT, numbered


def branch(repo, name, files, start="main", when=None):
    """Adds one commit, which no worktree sees. A file that is None is deleted."""
    lines = [
        f"commit refs/heads/{name}",
        f"committer Test <test@example.com> {int(when or time.time())} +0000",
        f"data {len(name.encode())}\n{name}",
        *([f"from refs/heads/{start}^0"] if start else []),
    ]
    for path, text in files.items():
        written = f"M 644 inline {path}\ndata {len((text or '').encode())}\n{text}"
        lines.append(f"D {path}" if text is None else written)
    stream = ("\n".join(lines) + "\n").encode()
    subprocess.run([GIT, "fast-import", "--quiet"], cwd=repo.root, input=stream, check=True)


def editing(repo, name, *lines, start="main"):
    """A branch that writes its name on these lines of a.txt."""
    branch(repo, name, {"a.txt": numbered(**{f"_{n}": name for n in lines})}, start)


def plan(repo, *names, **options):
    room = Room(str(repo.root), read_only=True)
    with closing(room.space):
        return planning.make(room, names, typed_in=str(repo.root), **options)


def blocked(made):
    return {each["branch"]: (each["kind"], each["with"]) for each in made.as_json()["blocked"]}


def a_day_of_work(app):
    """Three branches can land. `rewrite` conflicts, and `rename` breaks a new call."""
    renamer = shop.start(app)
    shop.rename(renamer)
    renamer.commit()
    call = shop.FILES[shop.CART].replace(shop.LAST_LINE, shop.CALL + shop.LAST_LINE)
    branch(app, "checkout", {shop.CART: call}, when=time.time() - 60)
    editing(app, "fix-login", 10)
    editing(app, "rewrite", 10, 50)
    docs = app.worktree("docs")
    docs.change("a.txt", 50)
    docs.commit()
    docs.write("README.md", "Half written\n")
