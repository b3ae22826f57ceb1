"""What the parts of Go's reader share."""

import posixpath
import re
from collections.abc import Callable

from tree_sitter import Node

from elbowroom.breaks.symbols.model import (
    Chain,
)

PREDECLARED = frozenset(
    re.findall(
        r"\w+",
        """any bool byte comparable complex64 complex128 error float32 float64 int int8 int16 int32
        int64 rune string uint uint8 uint16 uint32 uint64 uintptr true false iota nil append cap
        clear close complex copy delete imag len make max min new panic print println real recover
        _""",
    )
)
_PLATFORM = re.compile(
    r"(?:_(?:aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|js|linux|nacl|netbsd|openbsd"
    r"|plan9|solaris|wasip1|windows|zos|386|amd64|amd64p32|arm|arm64|loong64|mips|mipsle|mips64"
    r"|mips64le|ppc|ppc64|ppc64le|riscv|riscv64|s390|s390x|sparc|sparc64|wasm)){1,2}$"
)
BUILD_TAGS = re.compile(rb"^//(?:go:build| ?\+build) (.*)", re.M)
_COMMENT_OR_PACKAGE = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)|package\s+(\w+)", re.S)
TYPES = ("type_spec", "type_alias")
ASSIGNERS = ("short_var_declaration", "range_clause", "receive_statement")
NAMES = ("identifier", "type_identifier", "package_identifier")
# The visibilities of imports. The name of an unnamed one is only a guess from its path.
NAMED, UNNAMED = "named import", "import"
# Steps from a value to a slice or map of its like, and back. The mark leads such a container.
MANY, ELEMENT = "<many>", "<element>"
CONTAINERS = ("map_type", "slice_type", "array_type", "implicit_length_array_type")
NameReader = Callable[[Node], Chain | None]  # of a name that is written alone


def joined(folder: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def is_built(path: str) -> bool:
    return path.endswith(".go") and not posixpath.basename(path).startswith(("_", "."))


def is_test(path: str) -> bool:
    return path.endswith("_test.go")


def is_ignored(text: bytes) -> bool:
    return any(b"ignore" in tags for tags in BUILD_TAGS.findall(text))


def platform_of(path: str) -> str:
    found = _PLATFORM.search(posixpath.basename(path).partition(".")[0].removesuffix("_test"))
    return found[0] if found else ""


def package_of(text: bytes) -> str:
    """Without parsing, as generated files have one too."""
    names = (found[1] for found in _COMMENT_OR_PACKAGE.finditer(text) if found[1])
    return next(names, b"").decode()


def qualifies(name: str, text: bytes) -> bool:
    word = re.escape(name.encode())
    return bool(re.search(rb"%b\.(?<![\w/.\"-]%b\.)[A-Z]" % (word, word), text))
