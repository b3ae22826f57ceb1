"""What to keep of two concurrent values. Pure, so that every machine comes to the same answer."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from elbowroom.text import milliseconds

Strategy = Literal["last_write_wins", "merge", "keep_both", "keep_local", "keep_remote", "manual"]

_IDENTIFYING_FIELDS = ("id", "name", "key")


class Value(NamedTuple):
    """One value of a key. `local` is the stored one, and `remote` the incoming one."""

    data: Any
    writer: str
    at: float
    clock: dict[str, int]  # how many writes of each writer it follows
    tags: Sequence[str] = ()
    expires_at: float | None = None
    confidence: float = 1.0

    def as_json(self) -> dict[str, Any]:
        return {
            "data": self.data,
            "source": self.writer,
            "timestamp": milliseconds(self.at),
            "vectorClock": self.clock,
            **({"tags": self.tags} if self.tags else {}),
            **({"expiresAt": milliseconds(self.expires_at)} if self.expires_at else {}),
        }


def same(one: object, other: object) -> bool:
    """As JSON sees it: the order of fields does not count, and `true` is not 1."""
    return _canonical(one) == _canonical(other)


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def joined(one: Mapping[str, int], other: Mapping[str, int]) -> dict[str, int]:
    """The earliest version vector that follows both."""
    return {name: max(one.get(name, 0), other.get(name, 0)) for name in sorted({*one, *other})}


def apply(strategy: Strategy, local: Value, remote: Value) -> Any:
    return _STRATEGIES[strategy](local, remote)


def _merged(local: Any, remote: Any) -> Any:
    if isinstance(local, dict) and isinstance(remote, dict):
        return local | {name: _merged(local.get(name), value) for name, value in remote.items()}
    if isinstance(local, list) and isinstance(remote, list):
        return list(_merged(_by_identity(local), _by_identity(remote)).values())
    return remote


def _by_identity(items: list[Any]) -> dict[tuple[str, int], Any]:
    """Items of one list that share an identity stay apart, and are matched in order."""
    counts: dict[str, int] = {}
    found = {}
    for item in items:
        fields = [f for f in _IDENTIFYING_FIELDS if f in item] if isinstance(item, dict) else []
        identity = fields[0] + _canonical(item[fields[0]]) if fields else _canonical(item)
        counts[identity] = counts.get(identity, 0) + 1
        found[identity, counts[identity]] = item
    return found


def _both(local: Value, remote: Value) -> dict[str, Any]:
    versions = _versions(local, "local")
    kept = {_canonical(version["data"]) for version in versions}
    versions += [v for v in _versions(remote, "remote") if _canonical(v["data"]) not in kept]
    merged_at = milliseconds(max(local.at, remote.at))
    return {"_conflictMerged": True, "_mergedAt": merged_at, "versions": versions}


def _versions(side: Value, source: str) -> list[dict[str, Any]]:
    """A third value joins the list of an earlier `keep_both`, instead of wrapping it."""
    if isinstance(side.data, dict) and side.data.get("_conflictMerged") is True:
        earlier = side.data.get("versions")
        is_ours = side.data.keys() == {"_conflictMerged", "_mergedAt", "versions"}
        if (
            is_ours
            and isinstance(earlier, list)
            and all(isinstance(version, dict) and "data" in version for version in earlier)
        ):
            return list(earlier)
    when = milliseconds(side.at)
    return [{"source": source, "agentId": side.writer, "timestamp": when, "data": side.data}]


_STRATEGIES: dict[Strategy, Callable[[Value, Value], Any]] = {
    "last_write_wins": lambda local, remote: local.data if local.at > remote.at else remote.data,
    "merge": lambda local, remote: _merged(local.data, remote.data),
    "keep_both": _both,
    "keep_local": lambda local, _: local.data,
    "keep_remote": lambda _, remote: remote.data,
    "manual": lambda local, _: local.data,
}
