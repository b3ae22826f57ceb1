"""Whether an agent's last message leaves a question for its user.

It does if a sentence of its last paragraph ends in a question mark. A list of choices counts with
the paragraph before it, and so does one short closing sentence. Code, quotations, a courtesy such
as "Anything else?" and a "Why?" that it answers itself do not count.
"""

import re

_TAIL_CHARS, _CLOSING_CHARS = 4000, 120
_FENCE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1[^\n]*|\Z)", re.MULTILINE | re.DOTALL)
_QUOTATION = re.compile(r'`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|「[^「」\n]*」')
_ANSWERED_HEADING = re.compile(r"^#+ (?!.*\b(?:I|you|we)\b).*(?=\n\s*\S)", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+•|]|\W{0,2}(?:\d{1,2}|[A-Za-z]|Option \w+)[.):])\W{0,2}\s|\s{2}")
_MARKUP = re.compile(r"^\s*(?:#+|[-*+•>]|\d{1,2}[.)])\s+|\*\*|__|^[*_]|[*_]$")
# Latin, full-width, Arabic, Ethiopic, Greek and Armenian marks, and Japanese, which may have none.
_QUESTION_END = re.compile(
    r"(?:(?<=\S)\s?\?[?!]*[*_)\]]*(?=\s|$|[\u2e80-\U0001faff])"
    r"|[\uff1f\u061f\u1367\u037e]|\u055e[^\u0589\n]{0,200}\u0589"
    r"|(?<=[\u0370-\u03ff]);|(?<=(?:です|ます|ょう)か)。)[*_)\]\uff09]*"
)
_SENTENCE_END = re.compile(r"[.!][*_]*\s+(?=[^a-z])|[。\uff01\n]")
_IMPERSONAL = re.compile(r"(?:Why|What|How|The)\b(?!.*\b(?:I|you|your|we|should)\b)")
_STATEMENT = re.compile(r" +[^?\n]+(?:\. |$)", re.MULTILINE)
_COURTESY = re.compile(
    r"\b(?:(?<!or )anything (?:else|more)|any (?:other |more |further )?questions"
    r"|what(?:'s| is)? next|what (?:else|would you like (?:me )?to (?:do|work on))"
    r"|(?:how|what) (?:else )?(?:can|may) i (?:help|do|assist)|make sense|does (?:that|this) help"
    r"|algo más|algo mais|mais alguma coisa|autre chose|noch (?:et)?was|qualcos.altro|nog iets)\b"
    r"|что-(?:то|нибудь) ещ[её]|还有(?:什么|其他|别的)|(?:他|ほか)に(?:何|なに)か|더 필요한",
    re.IGNORECASE,
)
_COURTESY_CHARS = 70  # a longer question is about something


def without_code_blocks(message: str) -> str:
    return _FENCE.sub("", message)


def closing(message: str) -> str | None:
    """Returns the questions with which the message ends, or None."""
    prose = without_code_blocks(message.replace("\r\n", "\n"))[-_TAIL_CHARS:]
    prose = _ANSWERED_HEADING.sub("# Heading", prose)
    paragraphs = [each for each in re.split(r"\n\s*\n", prose) if re.search(r"\w", each)]
    spared = 1
    for paragraph in reversed(paragraphs):
        if found := [each for each in _questions(paragraph) if not _is_courtesy(each)]:
            return " ".join(found)
        if not _ITEM.match(paragraph.lstrip("\n")):
            if not spared or len(paragraph) > _CLOSING_CHARS or paragraph.startswith("#"):
                return None
            spared -= 1
    return None


def _questions(text: str) -> list[str]:
    blanked = _QUOTATION.sub(lambda quotation: "x" * len(quotation[0]), text)
    found, start = [], 0
    for end in _QUESTION_END.finditer(blanked):
        before = (each.end() for each in _SENTENCE_END.finditer(blanked, start, end.start()))
        question = _MARKUP.sub("", text[max(before, default=start) : end.end()].strip())
        start = end.end()
        is_answered = _IMPERSONAL.match(question) and _STATEMENT.match(blanked, start)
        found += [] if is_answered else [question]
    return found


def _is_courtesy(question: str) -> bool:
    return len(question) <= _COURTESY_CHARS and bool(_COURTESY.search(question))
