"""The user's one configuration file. Every key has a default, so it need not exist."""

import os
import tomllib
from typing import Any, NamedTuple

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.system import origin

DETAILS = ("minimal", "normal", "full")


class Config(NamedTuple):
    """A value must have its default's type, and a number must be above zero."""

    guard: str = "once"
    handover: bool = True
    retention_hours: int = 90 * 24
    auto_cleanup: bool = True
    archive_before_delete: bool = True  # Wormhole's key; we archive whatever it says
    max_payload_chars: int = 200
    default_detail: str = "minimal"
    default_limit: int = 5
    bridge_max_body: int = 5 * 1024 * 1024
    semantic_model: str = ""
    checkpoint_megabytes: int = 500
    checkpoint_days: int = 7


_CHOICES = {"guard": ("once", "warn", "block"), "default_detail": DETAILS}
_KINDS = {bool: "true or false", int: "a whole number above 0", str: "text in quotes"}
_LARGEST = 2**31


def path() -> str:
    client = origin.current()
    default = os.path.join(system.config_directory(client.environment), "config.toml")
    chosen = client.environment.get("ELBOWROOM_CONFIG")
    return system.absolute(chosen or default, client.environment, client.folder)


def load() -> Config:
    """Reads the file each time, so that a change holds at once."""
    file = path()
    if not os.path.exists(file):
        return Config()
    try:
        with open(file, encoding="utf-8-sig") as opened:
            text = opened.read()
        given = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise ElbowroomError(f"{file} cannot be read as UTF-8 TOML: {error}") from None
    values: dict[str, Any] = {}
    for key, value in given.items():
        name = key.lower()
        values[name] = value.lower() if name in _CHOICES and isinstance(value, str) else value
        if complaint := _complaint(name, values[name]):
            lines = enumerate(text.splitlines(), 1)
            line = next((n for n, each in lines if each.lstrip(" \t[\"'").startswith(key)), 1)
            raise ElbowroomError(f"{file}, line {line}: {complaint}")
    return Config(**values)


def _complaint(key: str, value: object) -> str | None:
    if key not in Config._fields:
        return f"there is no key {key!r}; the keys are {', '.join(Config._fields)}"
    if key in _CHOICES:
        return None if value in _CHOICES[key] else f"{key} is one of {', '.join(_CHOICES[key])}"
    kind = type(Config._field_defaults[key])
    fits = type(value) is kind and (type(value) is not int or 0 < value < _LARGEST)
    return None if fits else f"{key} is {_KINDS[kind]}"
