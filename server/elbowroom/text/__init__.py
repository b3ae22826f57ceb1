"""Wording that every door shares, and the defusing of text that came from someone else."""

import codecs
import io
import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from elbowroom.text import invisible, redaction

Range = tuple[int, int]
"""Lines as people count them: from 1, both ends included."""

_READ_AHEAD = 2000
_UNPRINTABLE = dict.fromkeys(
    [
        *range(0x09),
        *range(0x0B, 0x20),
        *range(0x7F, 0xA0),
        0x2028,
        0x2029,
        *range(0x202A, 0x202F),
        *range(0x2066, 0x206A),
    ],
    "\ufffd",
)


def printable(text: str) -> str:
    """Text without terminal escapes, direction overrides, hidden text or lone surrogates."""
    shown = invisible.removed(text.replace("\r\n", "\n").translate(_UNPRINTABLE))
    return shown.encode(errors="replace").decode()


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def both_ends(text: str, limit: int) -> str:
    """Cuts out the middle, as a report often ends with what is left to do."""
    if len(text) <= limit:
        return text
    head = (limit - 3) * 3 // 5
    return f"{text[:head]} … {text[head + 3 - limit :]}"


def one_line(text: str, limit: int = 200) -> str:
    return shorten(printable(" ".join(text.split())), limit)


def masked_line(text: str, limit: int = 200) -> str:
    """The text as one masked line. It is masked first, as half a secret may not look like one."""
    return one_line(redaction.mask(invisible.removed(text)[: limit + _READ_AHEAD]), limit)


def quoted(text: str, limit: int = 200) -> str:
    """A peer's words, in a form that cannot pass for ours."""
    return '"' + masked_line(text, limit).replace("\\", "\\\\").replace('"', '\\"') + '"'


def shown_json(data: object) -> bytes:
    """The value as JSON without hidden text. A lone surrogate becomes an escape."""
    return invisible.removed(json.dumps(data, ensure_ascii=False)).encode(errors="backslashreplace")


_RANGES_LISTED = 5


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def age(seconds: float) -> str:
    minutes = max(int(seconds // 60), 0)
    if minutes < 60:
        return f"{minutes}m"
    return f"{minutes // 60}h" if minutes < 24 * 60 else f"{minutes // (24 * 60)}d"


def listing(items: Sequence[str], most: int = 5) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def joined_ranges(ranges: Iterable[Range]) -> list[Range]:
    joined: list[Range] = []
    for first, last in sorted(ranges):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined


def line_numbers(ranges: Sequence[Range]) -> str:
    """Names ranges of lines, such as "line 7" or "lines 12-14, 30"."""
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in ranges]
    single = len(ranges) == 1 and ranges[0][0] == ranges[0][1]
    unlisted = sum(last - first + 1 for first, last in ranges[_RANGES_LISTED:])
    more = f" and {unlisted} more" if unlisted else ""
    return f"{'line' if single else 'lines'} {', '.join(spans[:_RANGES_LISTED])}{more}"


def as_plain_text(data: bytes) -> bytes:
    """The bytes without a byte order mark, and with plain line ends."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def split_lines(data: bytes) -> list[bytes]:
    """Lines as git sees them: ended by a line feed alone, which they keep."""
    return io.BytesIO(data).readlines()


def is_binary(data: bytes) -> bool:
    """True if git would take these bytes for a binary file."""
    return b"\0" in data[:8000]


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def iso_time(seconds: float) -> str:
    text = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")
