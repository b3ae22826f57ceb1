"""Thanks, praise and offers of help, which tell the next agent nothing."""

import re

from elbowroom.memory.timeline import turns
from elbowroom.memory.timeline.turns import Turn

_WELCOME = (
    r"you(?:.re| are) (?:very |most )?welcome|(?:my|a) pleasure|no (?:problem|worries)|any ?time"
    r"|(?:glad|happy) (?:to (?:help|hear|assist)|i could|it|that|you)|de nada|de rien"
    r"|gern geschehen|bitte (?:schön|sehr)|不客气|どういたしまして|пожалуйста"
)
_PLEASANTRY = re.compile(
    rf"\W*(?:(?:{_WELCOME}|have a (?:good|great|nice|lovely)|good luck|happy coding|see you|enjoy"
    r"|(?:i )?hope (?:this|that|it)|(?:great|good|excellent) (?:question|catch|point|idea)"
    r"|you(?:.re| are) (?:absolutely )?right|thank(?:s| you)|take care|goodbye)\b[^,;:—]{0,40}"
    r"|(?:(?:just |please )?let me know|feel free|don.t hesitate|ping me) .{0,50}"
    r"(?:anything|questions?|(?:more|further) (?:help|changes|adjustments)|reach out|help)\b.{0,40}"
    r"|(?:is there )?anything else.{0,50}|(?:perfect|great|excellent|certainly|of course)\W*)",
    re.IGNORECASE,
)
_THANKS = re.compile(
    r"\b(?:thanks?|thx|ty|cheers|appreciate\w*|bye|goodbye|great|perfect|awesome|nice|excellent|cool"
    r"|(?:i.m|signing|logging) off|that.s (?:all|it)|(?:done|enough) for (?:now|today)|good ?night"
    r"|lgtm|brilliant|danke|merci|gracias|obrigad[oa]|grazie|bedankt|спасибо)\b|谢谢|ありがと|감사|👍|🙏",
    re.IGNORECASE,
)
_ANSWER = re.compile(
    r"\b(?:yes|yep|yeah|no|nope|sure|please|do|go|continue|proceed|carry|ja|oui|sí)\b",
    re.IGNORECASE,
)
_INSTRUCTION = re.compile(r"\b(?:but|never|always|don.t|remember|please|next)\b", re.IGNORECASE)
_REPLY_CHARS = 160


def is_pleasantry(sentence: str) -> bool:
    return bool(_PLEASANTRY.fullmatch(sentence))


def is_only_thanks(turn: Turn) -> bool:
    """Whether the person only thanked or took leave, and nothing came of that."""
    prompt = turn.prompt
    if turn.files or turn.commits or "?" in prompt or not _THANKS.search(prompt):
        return False
    rest = _THANKS.sub("", prompt)
    if turns.is_small_talk(rest) or len(rest.split()) < 2:
        return True
    # Thanks in other words are known by the answer that they get.
    opening = re.split(r"[.!]", turn.message)[0]
    is_welcomed = is_pleasantry(opening) and len(turn.message) <= _REPLY_CHARS
    return is_welcomed and not _INSTRUCTION.search(rest)


def answers(turn: Turn) -> bool:
    """Whether its prompt can be the answer to a question, as "No, thanks" is."""
    return not is_only_thanks(turn) or bool(_ANSWER.search(turn.prompt))


def without_thanks(prompt: str) -> str:
    """Of "Great, thanks! Now add days", the task."""
    parts = re.split(r"(?<=[,.!\n])\s+", prompt)

    def is_thanks(part: str) -> bool:
        return bool(_THANKS.search(part)) and turns.is_small_talk(_THANKS.sub("", part))

    return " ".join(p for p in parts if not is_thanks(p) or _ANSWER.search(p)) or prompt
