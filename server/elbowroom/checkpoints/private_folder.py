"""The folder for copies of secret-named and ignored files.

It is in the user's state folder, since people copy `.git` into images and archives. The space holds
only a random name for it, which goes along when the repository is moved.
"""

import glob
import os
import re
import shutil
from contextlib import suppress

from elbowroom import system
from elbowroom.store.space import Space, new_id
from elbowroom.system import origin


def _parent() -> str:
    return os.path.join(system.state_directory(origin.environment()), "copies")


def _name(history: Space) -> str | None:
    name = system.read_text(f"{history.directory}/private-folder") or ""
    return name if re.fullmatch("[0-9a-f]{24}", name) else None


def own(history: Space) -> str | None:
    """The one that this space writes to. The inode gives a copied repository another."""
    name = _name(history)
    return name and f"{_parent()}/{name}-{os.stat(history.directory).st_ino}"


def readable(history: Space) -> list[str]:
    """With those of the repository that this one is a copy of."""
    name = _name(history)
    return glob.glob(f"{glob.escape(_parent())}/{name}-*") if name else []


def made(history: Space) -> str:
    while (folder := own(history)) is None:
        os.makedirs(history.directory, mode=0o700, exist_ok=True)
        file = f"{history.directory}/private-folder"
        with open(file, "w", encoding="ascii", opener=system.open_private) as output:
            output.write(new_id())
    if not os.path.isdir(folder):
        for each in (os.path.dirname(_parent()), _parent(), folder):
            os.makedirs(each, mode=0o700, exist_ok=True)
        # The home folder may be a repository too.
        with open(f"{_parent()}/.gitignore", "wb", opener=system.open_private) as rules:
            rules.write(b"*\n")
    return folder


def remove_abandoned(history: Space, before: float) -> None:
    """Marks this space's folder as in use, and deletes those that no space has marked lately."""
    with suppress(OSError):
        if folder := own(history):
            os.utime(folder)
    for folder in set(glob.glob(f"{glob.escape(_parent())}/*-*")) - {own(history)}:
        with suppress(OSError):
            if os.path.getmtime(folder) < before:
                shutil.rmtree(folder)
