"""Which of the palette's colours stands for a peer, in editors and on the dashboard."""

import zlib

from elbowroom import hosts
from elbowroom.peers.colours import PALETTE


def colour_of(name: str) -> int:
    """The place in the palette that a peer gets, unless one who is here has it.

    Hosts start at successive places, and each host's peers count down from there. So the peers
    that most often meet differ in colour.
    """
    local_name, _, machine = name.partition("@")
    host, _, number = local_name.rpartition("-")
    if not (number.isascii() and number.isdigit()):
        return _checksum(name) % PALETTE
    start = hosts.NAMES.index(host) if host in hosts.NAMES else _checksum(host)
    return (_checksum(machine) + start - (int(number) - 1)) % PALETTE


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
