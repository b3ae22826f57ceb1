"""What an agent's message says is left to do, and whether later turns have done it.

Open work is a list or a sentence after a label such as "Next steps", an empty checkbox, or a
sentence such as "The migration is not written yet". Labels are known in several languages, and
sentences in English.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from elbowroom.agents import questions
from elbowroom.memory.timeline.turns import Turn
from elbowroom.text import both_ends

_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s+(\[[ xX]\]\s*)?")
_MARKUP = re.compile(r"^\s*[#>]+\s*|\*\*")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\d\.)(?<!e\.g\.)(?<!i\.e\.)\s+(?=[^a-z])|(?<=。)")
_CODE = re.compile(r"`[^`]*`")
_LABEL = re.compile(
    r"(?:\b(?:to[- ]?dos?|next (?:steps?|up|time|session)|^\W*(?:next|open)$|remain(?:s|ing)?"
    r"|(?:what.s|what is|still|work|things?|items?|steps?) left|^\W*left|outstanding|pending"
    r"|open (?:items?|work|points?|issues?|questions?|tasks?)|(?:up|what.s) next|unfinished"
    r"|still (?:open|missing|need\w*)|not (?:yet|done|finished|implemented|covered|tested)"
    r"|follow[- ]?ups?|known (?:issues?|gaps?|problems?)|blocke(?:d|rs?)|for later|future work"
    r"|incomplete|deferred|noch (?:zu tun|offen)|nächste schritte|reste à faire|prochaines étapes"
    r"|pendi?entes?|próximos pas+os|da fare|осталось|следующие шаги)\b"
    r"|待办|下一步|残り|次のステップ|남은)"
    r"(?:\W*\b\w+\b){0,2}(?: (?:for|to|before|in|on) .*| \(.*)?\W*$",
    re.IGNORECASE,
)
_UNDONE = re.compile(
    r"\b(?:still (?:to\b|needs?\b|ha(?:s|ve) to|fail|missing|broken|open|do(?:es)?(?:n.t| not))"
    r"|(?:not|\w+n.t)\b[^,;]{0,80}\byet\b|yet to|(?:remains?|left) (?:to (?:be|do)|open|undone)"
    r"|(?:what.s|what is|all that.s|only thing) left|what remains|remaining (?:work|step|task)s?"
    r"|next steps? (?:is|are|would|will)|next,? (?:i|we|you)(?:.ll| will| need| should)"
    r"|(?:i|we) (?:(?:have|could)(?:n.t| not)|w(?:as|ere)(?:n.t able| unable| not able))"
    r"(?! (?:changed|touched|modified|find|found|seen?)\b)|ran out of time"
    r"|did(?:n.t| not) (?:get (?:to|a?round)|finish|have time|run|test|implement)"
    r"|you(?:.ll| will) need to|(?:is|are) (?:still )?(?:pending|outstanding|untested|unfinished)"
    r"|left .{1,60} for (?:later|now|you|a follow)|(?:is|are)(?:n.t| not) (?:done|implemented))",
    re.IGNORECASE,
)
_NOTHING = re.compile(
    r"^\W*(?:none|nothing(?: else| more)?|n/a)\W*$|\bnothing (?:else |more )?(?:is )?"
    r"(?:left|remain|outstanding|pending|open|to do)|\beverything(?: \w+){0,4} (?:done|complete)"
    r"|\bno (?:\w+ )?(?:(?:remaining|outstanding|open|next) |(?:work|steps|items) (?:left|remain))",
    re.IGNORECASE,
)
_FINISHED = re.compile(r"\b(?:fixed|finished|completed|resolved|removed|updated|added)\b", re.I)
_MADE = re.compile(r"\b(?:add|writ|wrote|updat|implement|creat|fix|done|ran\b)", re.IGNORECASE)
_GO_ON = re.compile(
    r"\b(?:continue|(?:go|carry) on|keep going|proceed|finish (?:it|up|th)|the rest|remaining"
    r"|next steps|do (?:those|them|these|both|all))",
    re.IGNORECASE,
)
_FILLERS = re.compile(
    r"add|also|and|are|been|but|for|has|have|haven|into|isn|its|make|need|needs|next|not|still"
    r"|that|the|then|this|update|will|with|write|written|yet|you"
)
_LABEL_CHARS, _STEM_CHARS, _GO_ON_CHARS = 60, 5, 60


class Reading(NamedTuple):
    report: list[str]  # its other sentences
    open: list[str]


def read(message: str) -> Reading:
    found = Reading([], [])
    is_listing, has_items = False, False  # below a label
    prose = questions.without_code_blocks(message).replace("\uff1a", ": ")
    lines = [line for line in prose.splitlines() if re.search(r"\w", line)]
    for line, following in pairwise([*lines, ""]):
        bullet = _BULLET.match(line)
        text = _MARKUP.sub("", line[bullet.end() if bullet else 0 :]).strip()
        box = (bullet[1] or "").strip().lower() if bullet else ""
        is_heading = text.endswith(":") or line.strip() == f"**{text}**" or line.startswith("#")
        if not bullet and (has_items or is_heading) and not line.startswith("  "):
            is_listing = False
        if box == "[x]" or (is_listing and _NOTHING.search(text)):
            found.report.append(text)
        elif is_listing or box:
            found.open.append(text)
            has_items = True
        else:
            *sentences, last = _SENTENCE_END.split(text)
            leads_a_list = _BULLET.match(following) and (is_heading or not bullet)
            leads = leads_a_list or (is_heading and following and len(last.split()) <= 3)
            is_listing = bool(leads) and not last.endswith(".") and _announces(last.rstrip(":"))
            has_items = False
            for sentence in sentences if is_listing else [*sentences, last]:
                _sort(sentence, found)
    return found


def _announces(label: str) -> bool:
    label = _CODE.sub("", label)
    is_label = len(label) <= _LABEL_CHARS and _LABEL.search(label) and not _FINISHED.search(label)
    return bool(is_label or _UNDONE.search(label)) and not _NOTHING.search(label)


def _sort(sentence: str, found: Reading) -> None:
    label, *rest = re.split(r":\s+|\s[—\u2013-]\s", sentence, maxsplit=1)
    if _NOTHING.search(sentence) or (rest and _NOTHING.search(rest[0])) or sentence.endswith("?"):
        found.report.append(sentence)
    elif rest and len(label.split()) <= 4 and _announces(label):
        found.open.extend(_parts(rest[0]))
    elif _UNDONE.search(_CODE.sub("", sentence)) or (rest and _announces(label)):
        found.open.append(sentence)
    elif sentence:
        found.report.append(sentence)


def _parts(listed: str) -> list[str]:
    """Of "a, b and c". A short part belongs to its neighbours, as in "parse h, m and s"."""
    parts = re.split(r"[;,] (?:and |then )?", listed)
    is_plain = not re.search(r"[(`\"]|, (?:which|but|so|since|as|because|if)\b", listed)
    return parts if is_plain and all(re.match(r"\S{3,} ", part) for part in parts) else [listed]


def left(own: Sequence[Turn], every: Sequence[Turn]) -> list[str]:
    """What these turns left open, and no later one of `every` has done. The latest first."""
    items: list[str] = []
    for turn in sorted(every, key=lambda turn: turn.last_at):
        is_own = turn.author == own[0].author
        if items or is_own:
            said = read(turn.message)
            items = [*(said.open if is_own else ()), *_after(turn, said, items, is_own=is_own)]
    return list(dict.fromkeys(items))


def _after(turn: Turn, said: Reading, items: list[str], *, is_own: bool) -> list[str]:
    """Those that a later turn has neither done nor named again."""
    goes_on = len(turn.prompt) <= _GO_ON_CHARS and bool(_GO_ON.search(turn.prompt))
    has_worked = turn.has_stopped and bool(turn.files or turn.commits)
    done = [turn.prompt, *said.report, *(e.subject for e in turn.commits)] if has_worked else []

    def is_settled(item: str) -> bool:
        wanted, texts = _stems(item), done
        if len(wanted) < 2:  # neither "the tests pass" nor a stranger's tests settle "add tests"
            texts = list(filter(_MADE.search, done)) if is_own or goes_on else []
        named = (wanted & _stems(text) for text in (*texts, *said.open * (is_own or goes_on)))
        return any(3 * len(each) >= 2 * len(wanted) > 0 for each in named)

    kept = [item for item in items if not is_settled(item)]
    did_all = has_worked and goes_on and kept == items and not said.open
    return [] if did_all or (is_own and any(map(_NOTHING.search, said.report))) else kept


def _stems(text: str) -> set[str]:
    words = (word for word in re.findall(r"\w{3,}", text.lower()) if not _FILLERS.fullmatch(word))
    return {re.sub(r"(?<=...)(?:ing|ed|es|e|s)$", "", word)[:_STEM_CHARS] for word in words}


def shortened(message: str, limit: int) -> str:
    """Leaves out the middle, but for the open work in it."""
    cut = both_ends(message, limit)
    if cut == message or (items := read(message).open) == read(cut).open:
        return cut
    listed = both_ends("\n".join(f"- {item}" for item in items), limit // 2)
    half = (limit - len(listed) - len("\n…\nStill to do:\n\n\n…\n")) // 2
    head, tail = message[:half].rpartition(" ")[0], message[-half:].partition(" ")[2]
    if len(re.findall(r"(?m)^\s*```", head)) % 2:  # an open fence would hide the list
        head = head.rpartition("```")[0]
    return f"{head}\n…\nStill to do:\n{listed}\n\n…\n{tail}"
