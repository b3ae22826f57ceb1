"""Reads which version of each package a lock file holds, and which a merge should hold."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Pins = dict[str, frozenset[str]]  # a package can be there in several versions

# Each finds a name and a version. A dependency on a git repository adds its commit.
TOML = r'^name = "(.+)"\n(?:version = "(.+)"\n)(?:source = .*#(\w+))?'
NPM = (
    r'^\s+"(?:[^"\n]*node_modules/|(?=[^"\n]))([^"\n]+)": \{\n(?:\s+"name": .*\n)?'
    r'\s+"version": "(.+)",?\n(?:\s+"resolved": ".*#(\w+))?'
)
PNPM = r"^  '?/?(@?[^@\s']+)@([^(\s']+?)(?:\(.*)?'?:(?: \{\})?$()"
YARN = r'^"?(@?[^@\s"]+)@.*:\n  version: (\S+)\n(?:  resolution: .*#commit=(\w+))?'
BUN = r'^\s+"[^"\n]+": \["(@?[^@"\n]+)@([^"\n]+)"()'
COMPOSER = r'^\s+"name": "(.+)",\n\s+"version": "(.+)",(?:\n.*"source".*\n.*\n.*\n.*: "(\w+)")?'
BUNDLER = r"^    (\S+) \((.+)\)$()"


class Departure(NamedTuple):
    """A package that the merged file holds otherwise than a side meant it to."""

    name: str
    wanted: frozenset[str]
    found: frozenset[str]
    is_undone: bool  # a side moved it, and it is back where it was

    def __str__(self) -> str:
        found, wanted = (" and ".join(sorted(each)) for each in (self.found, self.wanted))
        return f"{self.name} at {found} instead of {wanted}"


def read(pattern: str | None, text: bytes) -> Pins:
    found: Pins = {}
    plain = text.decode(errors="replace").replace("\r\n", "\n")
    for name, version, commit in re.findall(pattern, plain, re.MULTILINE) if pattern else ():
        found[name] = found.get(name, frozenset()) | {f"{version}#{commit}" if commit else version}
    return found


def departures(versions: Sequence[Pins], merged: Pins) -> Iterator[Departure]:
    """`versions` are the base's, ours and theirs. A package that is no longer needed may go."""
    for name, found in sorted(merged.items()):
        base, ours, theirs = (each.get(name, frozenset()) for each in versions)
        wanted = (ours & theirs) | ((ours | theirs) - base)
        dropped = {each for side in (ours, theirs) if side for each in base - side}
        is_undone = bool(dropped & found and (wanted - base) - found)
        if wanted - found:
            yield Departure(name, wanted, found, is_undone)
