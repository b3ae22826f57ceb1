"""Characters that show as nothing, and so can carry words that only a model reads."""

import re
from functools import partial

# Unicode's default-ignorable code points, and the marks of interlinear annotation.
_RUN = (
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_BLACK_FLAG = "\U0001f3f4"
_FLAG_TAGS = tuple(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_RIGHT_TO_LEFT = "[\u05d0-\u05ea\u0620-\u064a\u0671-\u08ff]"
_DIRECTION_MARKS = "\u200e\u200f\u061c"

# What may follow a character, because its script or its emoji needs it.
_NEEDED_AFTER = (
    ("[0-9#*]", "\ufe0f(?=\u20e3)"),  # a keycap
    ("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]", "[\ufe00-\ufe02\U000e0100-\U000e011f]"),
    ("[\u00a9\u00ae\u203c-\u3299\U0001f000-\U0001faff]", "[\ufe00\ufe0e\ufe0f]?\u200d?"),
    ("[\u1800-\u18af]", "[\u180b-\u180f\u200c\u200d]"),  # Mongolian
    ("[\u0e00-\u109f\u1780-\u17ff]", "[\u200b-\u200d\ufe00]"),  # scripts without spaces
    ("[\u0590-\u0dff\u1900-\u1cff\ua800-\uabff\ufb1d-\ufefc]", "[\u200c\u200d\u034f]"),
    ("[\U00010a00-\U00011fff]", "[\u200c\u200d]"),
    ("[ -~]", "[\u200c\u200d](?=[\u0600-\u0dff])"),  # a Persian ending on a Latin word
)


def removed(text: str) -> str:
    """The text without invisible characters, except where real writing needs them."""
    if text.isascii():
        return text
    has_direction = any(mark in text for mark in _DIRECTION_MARKS)
    is_right_to_left = has_direction and bool(re.search(_RIGHT_TO_LEFT, text))
    return re.sub(_RUN, partial(_needed, is_right_to_left), text)


def _needed(is_right_to_left: bool, run: re.Match[str]) -> str:
    before = run.string[max(run.start() - 1, 0) : run.start()]
    if before == _BLACK_FLAG and run[0].startswith(_FLAG_TAGS):
        return run[0][: len(_FLAG_TAGS[0])]
    if is_right_to_left and run[0][0] in _DIRECTION_MARKS:
        return run[0][0]
    for base, needed in _NEEDED_AFTER:
        if re.match(base, before) and (kept := re.compile(needed).match(run.string, run.start())):
            return kept[0]
    return ""
