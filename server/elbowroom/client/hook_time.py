"""How long a host waits for a hook. Every hook loads this module, so it imports no library."""

from elbowroom import limits
from elbowroom.client import link

_EXIT_SECONDS = 0.5
_WRAPPING_UP_SECONDS = 0.3

USUALLY_FOR_WORKING = limits.HOOK_SECONDS - _EXIT_SECONDS - _WRAPPING_UP_SECONDS


def host_waits() -> int:
    """A slow machine can ask for more. Anything but a whole number of seconds is ignored."""
    asked = (link.variable(b"ELBOWROOM_HOOK_SECONDS") or "").strip()
    seconds = int(asked) if asked.isdecimal() and len(asked) < 10 else 0
    return min(max(seconds, limits.HOOK_SECONDS), limits.LONGEST_HOOK_SECONDS)


def until_giving_up() -> float:
    return host_waits() - _EXIT_SECONDS


def for_working() -> float:
    return until_giving_up() - _WRAPPING_UP_SECONDS
