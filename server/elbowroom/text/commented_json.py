"""JSON as people write it in settings: with comments, and with a comma after the last item.

Spaces take the place of what is removed, so positions still hold.
"""

import re

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'  # an unclosed one matches too, which keeps the search linear
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")


def without_comments(text: str) -> str:
    return _blank(_COMMENT, text)


def without_last_commas(text: str) -> str:
    """Removes the trailing commas from JSON that has no comments."""
    return _blank(_LAST_COMMA, text)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"\S", " ", found[0]) if found[1] else found[0], text)
