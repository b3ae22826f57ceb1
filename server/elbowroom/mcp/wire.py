"""JSON-RPC in lines, to and from a host: what is a message, and how a batch is answered.

Servers see single, well-formed messages only. The SDK would drop the rest without an answer.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from elbowroom import limits

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602

REPEATED_ID = "elbowroom: the handshake again"  # its answer is not for the host

Message = dict[str, Any]

_ID = rb'"id"\s*:\s*(-?[1-9]\d{0,17}|0|"[\w.:-]{1,100}")'
_LEADING_ID = re.compile(rb"\s*\{[^{]*?" + _ID)
_TRAILING_ID = re.compile(_ID + rb"[^{}]*\}\s*$")
_EDGE_BYTES = 500


class TooLong(NamedTuple):
    request: int | str | None


def lines_of(source: BinaryIO) -> Iterator[bytes | TooLong]:
    while line := source.readline(limits.MCP_MESSAGE_BYTES + 1):
        yield line if len(line) <= limits.MCP_MESSAGE_BYTES else _skip_rest(source, line)


def _skip_rest(source: BinaryIO, start: bytes) -> TooLong:
    end = start[-_EDGE_BYTES:]
    while not end.endswith(b"\n") and (more := source.readline(limits.MEGABYTE)):
        end = (end + more)[-_EDGE_BYTES:]
    return TooLong(_id_at_edges(start, end))


def _id_at_edges(start: bytes, end: bytes) -> int | str | None:
    """Of a message that cannot be parsed. It comes before or after `params`."""
    found = _LEADING_ID.match(start[:_EDGE_BYTES]) or _TRAILING_ID.search(end[-_EDGE_BYTES:])
    return json.loads(found[1]) if found else None


def key_of(request: object) -> bytes:
    """Of an id. It tells 1 from "1"."""
    return json.dumps(request).encode()


def is_request(message: Message) -> bool:
    return "method" in message and "id" in message


def cancelled_by(message: Message) -> bytes | None:
    """The key of the request that it takes back."""
    parameters = message.get("params")
    if message.get("method") == "notifications/cancelled" and isinstance(parameters, dict):
        return key_of(parameters.get("requestId"))
    return None


def error(code: int, complaint: str, **more: object) -> Message:
    return {"error": {"code": code, "message": complaint, **more}}


def _text_of(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def line_of(request: object, outcome: Message) -> bytes:
    return _text_of({"jsonrpc": "2.0", "id": request, **outcome})


def _id_of(value: object) -> object:
    request = value.get("id") if isinstance(value, dict) else None
    return request if type(request) in (int, str) else None


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or value.get("jsonrpc") != "2.0":
        return False
    if "method" not in value:
        return "result" in value or "error" in value
    return isinstance(value["method"], str) and ("id" not in value or _id_of(value) is not None)


class _Answers:
    """Those that one line is due. A batch's are printed together."""

    def __init__(self, *, is_batch: bool) -> None:
        self.is_batch = is_batch
        self.awaited: set[bytes] = set()
        self.lines: list[bytes] = []
        self.once_printed: list[Callable[[], None]] = []


class Wire:
    def __init__(self, sink: BinaryIO) -> None:
        self._sink = sink
        self._batches: list[_Answers] = []

    def messages_in(self, line: bytes | TooLong) -> list[tuple[Message, bytes]]:
        """Each with its own text. Whatever else the line holds is answered here."""
        if isinstance(line, TooLong):
            complaint = f"a message has at most {limits.MCP_MESSAGE_BYTES // limits.MEGABYTE} MB"
            self._print(line_of(line.request, error(INVALID_REQUEST, complaint)))
            return []
        try:
            parsed = json.loads(line.decode(errors="replace"))
            answers = _Answers(is_batch=isinstance(parsed, list) and bool(parsed))
            parts = [(v, _text_of(v)) for v in parsed] if answers.is_batch else [(parsed, line)]
        except json.JSONDecodeError:
            if line.strip():
                self._print(line_of(None, error(PARSE_ERROR, "the line is not JSON")))
            return []
        except (ValueError, RecursionError):
            complaint = "it is nested too deeply, or has a number that is too long"
            self._print(line_of(_id_at_edges(line, line), error(PARSE_ERROR, complaint)))
            return []
        messages = []
        for value, text in parts:
            if _is_message(value):
                messages.append((value, text))
            else:
                complaint = "it is not a JSON-RPC 2.0 message"
                answers.lines.append(line_of(_id_of(value), error(INVALID_REQUEST, complaint)))
        if answers.is_batch:
            answers.awaited = {key_of(each["id"]) for each, _ in messages if is_request(each)}
        self._batches.append(answers)
        self._print_complete(*filter(None, (cancelled_by(each) for each, _ in messages)))
        return messages

    def answer(self, request: object, outcome: Message) -> None:
        self.pass_on(line_of(request, outcome), key_of(request))

    def pass_on(
        self, line: bytes, key: bytes | None, once_printed: Callable[[], None] = lambda: None
    ) -> None:
        """`key` is that of the request which the line answers, if it does."""
        for batch in self._batches:
            if key in batch.awaited:
                batch.awaited.remove(key)
                batch.lines.append(line.strip())
                batch.once_printed.append(once_printed)
                return self._print_complete()
        self._print(line.strip())
        return once_printed()

    def _print_complete(self, *cancelled: bytes) -> None:
        for each in list(self._batches):
            each.awaited.difference_update(cancelled)
            if each.awaited:
                continue
            self._batches.remove(each)
            if joined := b",".join(each.lines):
                self._print(b"[%s]" % joined if each.is_batch else joined)
            for react in each.once_printed:
                react()

    def _print(self, line: bytes) -> None:
        self._sink.write(line + b"\n")
        self._sink.flush()
