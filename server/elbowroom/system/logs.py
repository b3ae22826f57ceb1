"""Logging for the servers. It goes to stderr, since stdout may carry a protocol."""

import os

from elbowroom.errors import ElbowroomError

_LEVELS = ("DEBUG", "INFO", "WARNING", "WARN", "ERROR")


def chosen_level() -> str:
    level = os.environ.get("ELBOWROOM_LOG_LEVEL", "").strip().upper() or "WARNING"
    if level not in _LEVELS:
        raise ElbowroomError(f"ELBOWROOM_LOG_LEVEL is {level!r}; use one of {', '.join(_LEVELS)}")
    return level


def configure() -> None:
    import logging  # a tenth of a thin client's memory

    level = chosen_level()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # Only ours: below WARNING the libraries log whole messages, unsaved text included.
    logging.getLogger("elbowroom").setLevel(level)
