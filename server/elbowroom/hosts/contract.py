"""What every host module provides."""

from collections.abc import Mapping
from typing import Any, Protocol

from elbowroom.hosts.events import Event


class Host(Protocol):
    HEARS: tuple[str, ...]
    """The kinds of event on which text that we print reaches the model."""

    def parse(self, payload: Mapping[str, Any], event_name: str) -> Event | None:
        """None for an event of no interest."""

    def tell(self, event: Event, text: str) -> dict[str, Any]: ...

    def deny(self, event: Event, reason: str) -> dict[str, Any]: ...
