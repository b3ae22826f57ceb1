"""The user's one configuration file. Every key has a default, so it need not exist."""

import os

from elbowroom import system
from elbowroom.errors import ElbowroomError
from elbowroom.lean import NamedTuple


class Config(NamedTuple):
    guard: str = "once"


_CHOICES = {"guard": ("once", "warn", "block")}


def path() -> str:
    chosen = os.environ.get("ELBOWROOM_CONFIG")
    return (
        os.path.expanduser(chosen)
        if chosen
        else os.path.join(system.config_directory(), "config.toml")
    )


def load() -> Config:
    file = path()
    if not os.path.exists(file):
        return Config()
    import tomllib

    try:
        with open(file, encoding="utf-8-sig") as opened:
            text = opened.read()
        given = tomllib.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise ElbowroomError(f"{file} cannot be read as UTF-8 TOML: {error}") from None
    values = {}
    for key, value in given.items():
        name, value = key.lower(), value.lower() if isinstance(value, str) else value
        if complaint := _complaint(name, value):
            lines = enumerate(text.splitlines(), 1)
            line = next((n for n, each in lines if each.lstrip(" \t[\"'").startswith(key)), 1)
            raise ElbowroomError(f"{file}, line {line}: {complaint}")
        values[name] = value
    return Config(**values)


def _complaint(key: str, value: object) -> str | None:
    if key not in Config._fields:
        return f"there is no key {key!r}; the keys are {', '.join(Config._fields)}"
    return None if value in _CHOICES[key] else f"{key} is one of {', '.join(_CHOICES[key])}"
