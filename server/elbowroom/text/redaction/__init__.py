"""What is never stored or quoted.

Every pattern in this package either has a bounded length or consumes what it has read, so that
masking takes linear time. Each is compiled only once a plain word has shown that it may match.
"""

import json
from typing import Any

from elbowroom.text.redaction import file_values, formats, labelled, literals
from elbowroom.text.redaction.file_names import is_secret_named
from elbowroom.text.redaction.values import MASK

__all__ = ["MASK", "is_secret_named", "mask", "mask_data", "mask_json"]


def mask(text: str) -> str:
    """Hides tokens, keys and passwords. Every line keeps its place, so a diff stays one."""
    lower = text.replace("\u0130", "I").lower()  # the one letter that would grow longer
    pieces: list[str] = []
    shown_from = 0
    finders = (formats, labelled, file_values)
    for start, end in sorted({span for each in finders for span in each.secrets_in(text, lower)}):
        if not pieces or start > shown_from:
            pieces += [text[shown_from:start], MASK]
        shown_from = max(shown_from, end)
    return "".join([*pieces, text[shown_from:]])


def mask_json(text: str) -> str:
    """Masks the data in a JSON text, which stays as it was spelled if it holds no secret."""
    masked = mask_data(data := json.loads(text))
    return text if masked == data else json.dumps(masked, ensure_ascii=False)


def mask_data(data: Any, name: str = "") -> Any:
    """Masks the strings in JSON data, where a field's name can also show that it is secret."""
    if isinstance(data, str):
        return MASK if literals.is_secret_field(name, data) else mask(data)
    if isinstance(data, dict):
        return {key: mask_data(value, str(key)) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [mask_data(item, name) for item in data]
    return data
