"""A text filter. Each of its words must occur in what an event shows, in any letter case."""

import json
import re
import unicodedata

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.memory.timeline.events import Event
from elbowroom.store.payloads import words_in

# "exit 1" is one word, as a 1 alone is in most agents' names.
_WORD = re.compile(r"(?i)exit\s+(-?\d+)(?!\S)|\S+")


class Words:
    def __init__(self, text: str) -> None:
        if len(text) > limits.QUERY_CHARS:
            raise ElbowroomError(f"a query has at most {limits.QUERY_CHARS:,} characters")
        words = (f"exit {found[1]} " if found[1] else found[0] for found in _WORD.finditer(text))
        self._spellings = [_spellings(word) for word in words]

    @property
    def spelled(self) -> list[str]:
        """One spelling of each, in lower case."""
        return [spellings[0] for spellings in self._spellings]

    @property
    def in_json(self) -> list[str]:
        """What the stored JSON of a matching event holds, in lower case, if it is all ASCII."""
        parts = (part for word in self.spelled for part in word.split())
        return [json.dumps(part, ensure_ascii=False)[1:-1] for part in parts]

    def are_in(self, event: Event) -> bool:
        text = _shown(event).casefold()
        return all(any(each in text for each in spellings) for spellings in self._spellings)


def _shown(event: Event) -> str:
    """Its values without the names of their fields, which all events of a kind share."""
    parts = [event.agent, event.action, *event.files, *words_in(event.content)]
    parts += [f"#{tag}" for tag in event.tags]
    if (code := event.content.get("exit_code")) is not None:
        parts.append(f"exit {code}")
    if failures := event.content.get("failed_count"):
        parts.append(f"{failures} failed")
    return " ".join(parts) + " "


def _spellings(word: str) -> list[str]:
    """With accents joined to their letters, and apart from them, as in macOS's file names."""
    return [unicodedata.normalize(form, word).casefold() for form in ("NFC", "NFD")]
