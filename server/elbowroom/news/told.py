"""Collects what one answer tells, which counts as told only once it has been printed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from elbowroom.errors import SpaceError
from elbowroom.news import items
from elbowroom.news.items import Item
from elbowroom.store.space import Space


class Told:
    """Nothing is recorded unless the door confirms that the answer went out.

    While the table cannot be read, everything is news: better twice than never.
    """

    def __init__(self) -> None:
        self._records: list[Callable[[], object]] = []
        self._versions: dict[tuple[str, str], str] = {}  # in this answer, by peer and key

    @property
    def is_empty(self) -> bool:
        return not self._records

    def once_printed(self, record: Callable[[], object]) -> None:
        self._records.append(record)

    def version(self, history: Space, peer_id: str, key: str) -> str | None:
        """Returns the version that the peer was last told, in this answer or before it."""
        if (peer_id, key) in self._versions:
            return self._versions[peer_id, key]
        with suppress(SpaceError):
            return items.told_version(history, peer_id, key)
        return None

    def keys(self, history: Space, peer_id: str, topic: str) -> list[str]:
        """Returns the keys of all that the peer was told of a topic, in this answer or before."""
        found = [k for peer, k in self._versions if peer == peer_id and k.startswith(f"{topic} ")]
        with suppress(SpaceError):
            found += items.told_keys(history, peer_id, topic)
        return found

    def is_news(self, history: Space, peer_id: str, item: Item) -> bool:
        return self.version(history, peer_id, item.key) != item.version

    def add(self, history: Space, peer_id: str, told: Sequence[Item]) -> None:
        """Notes that the answer holds these items."""
        if told:
            self._versions |= {(peer_id, item.key): item.version for item in told}
            self.once_printed(partial(items.mark_told, history, peer_id, told))

    def add_if_news(self, history: Space, peer_id: str, item: Item) -> bool:
        """Returns whether the item is news, in which case the answer must hold it."""
        if is_news := self.is_news(history, peer_id, item):
            self.add(history, peer_id, [item])
        return is_news

    def remove(self, history: Space, peer_id: str, keys: Sequence[str]) -> None:
        """Drops posted items that the answer delivers, or told ones that are to be news again."""
        if keys:
            self.once_printed(partial(items.remove, history, peer_id, keys))

    def confirm(self) -> None:
        """Records all that was told. What fails is kept for another call, and raises an error."""
        records, self._records = self._records, []
        failure = None
        for record in records:
            try:
                record()
            except SpaceError as error:  # a locked space must not cost what the checkpoints note
                self._records.append(record)
                failure = error
        if failure:
            raise failure


class Deferred(Told):
    """Leaves it to whoever delivers the answer to record its items."""

    def __init__(self) -> None:
        super().__init__()
        self.items: list[Item] = []

    def add(self, history: Space, peer_id: str, told: Sequence[Item]) -> None:
        self._versions |= {(peer_id, item.key): item.version for item in told}
        self.items += (item._replace(text="") for item in told)
