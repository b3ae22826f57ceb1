"""Looks into folders in which a live process may remove things, where `rglob` would fail."""

import os
import zlib
from contextlib import suppress
from pathlib import Path


def under(folder):
    return [Path(place, name) for place, inner, files in os.walk(folder) for name in inner + files]


def each_under(folder, action):
    """What `action` gives for each file and folder that is still there."""
    found = {}
    for path in under(folder):
        with suppress(FileNotFoundError):
            found[path] = action(path)
    return found


def contents(folder):
    found = each_under(folder, lambda path: path.read_bytes() if path.is_file() else None)
    return {file: data for file, data in found.items() if data is not None}


def files_holding(folder, secret):
    return [
        file
        for file, data in contents(folder).items()
        if secret.encode() in (zlib.decompress(data) if data[:2] == b"x\x01" else data)
    ]


def open_to_others(folder):
    modes = each_under(folder, lambda path: path.stat().st_mode)
    return [path for path, mode in modes.items() if mode & 0o77]
