"""Secrets that follow their name: in code, in settings, on a command line or in a sentence."""

import re
from collections.abc import Iterator

from elbowroom.text.redaction import literals, names, values
from elbowroom.text.redaction.names import Secrecy
from elbowroom.text.redaction.values import Span

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_SQL_LEADS = ("with ", "login ", "encrypted ")
_CHANGES = r"(?i)(?:set|changed?|updated?|rotated?) "
_DIRECTIVES = ("password", "requirepass", "masterauth")
_END_OF_NAME = rf"(?:{'|'.join(names.HINTS)})[a-z0-9_]{{0,60}}+(?:[.-][a-z0-9_]{{1,20}}+){{0,3}}"
_NEXT_LINE = r"[ \t]{0,9}\r?\n[+-]?[ \t]{0,80}+"

# What stands between a name and its value. The first that fits is the one.
_LINK = rf"""(?x)
    # key="Password" value="x", or the same on two lines of YAML
    (?P<paired> \\?["']?,?(?:[ ]{{1,9}}|{_NEXT_LINE}) ["']?[vV]alue["']?[ ]?[:=][ ]? )
    # <password>x</password>
  | (?P<element> (?:[ ]\w{{1,20}}="[^"\n]{{0,40}}"|["'])?>(?:[ ]?<value>|<!\[CDATA\[)?
      (?=[^<\n]{{1,200}}+</) )
    # password: |
  | (?P<block> :[ ][|>][+-]?{_NEXT_LINE} )
    # A string after a type, as a comparison or a default, on the next line, or in a wrapper
  | (?P<literal> (?:\??:[ ]?[\w&'\[\]|. ]{{1,30}}?|[ ]string|\[\d{{0,4}}\])[ ]?=[ ]?(?=[bru]?["'`])
      | ["'\])]{{0,3}}[ ]?(?:[=!]==?|\|\||\?\?|or)[ ]?(?=["'])
      | ["']?[ ]?(?:=[ ]?\(?|:){_NEXT_LINE}(?=["'][^\n:]{{0,200}}+(?:\n|$))
      | [ ]?[=:][ ]?(?:new[ ])?(?:String(?:::from)?|Secret\w{{0,6}}(?:::new)?|\[\]byte)\((?=") )
    # password = x, "password": x, **Password:** x
  | (?P<assigned> \\?["'`]?\]?\*{{0,2}}[ \t]{{0,40}}+
      (?::-|:=|=>|\?=|(?<=[A-Z])=|=(?![=~])|:(?!:)|\uff1a) (?:\*\*(?=[ ]))?[ \t]{{0,40}}+ )
    # setPassword("x"), define("PASSWORD", "x")
  | (?P<argument> (?:["'],[ ]?|\()(?=["']) )
    # the password for staging is x
  | (?P<said> (?i:
      (?:[ ](?:for|of|to|on|in|at)(?:[ ][\w.@'/-]{{1,40}}+(?:://[\w.@'/-]{{1,60}}+)?){{1,5}}?)?
      (?:[ ](?:is|was|are|be|to|should[ ]be|will[ ]be)|'s|(?=:))
      (?:[ ](?:now|still|just|set[ ]to|changed[ ]to))?:?[ ]{{1,3}} ) )
    # --password x
  | (?P<spaced> [ \t]{{1,40}}+(?:-[ ])? )
"""
_QUOTED = r"""(?:[bruf@]|br|rb)?(\\?["'`]|\"\"\"|''')(?!["'])((?:(?!\1)(?:\\.|[^\\\n])){1,%s}+)"""
_CURLY = r"([\u201c\u2018])([^\u201d\u2019\n]{1,%s}+)"
# It ends at a space, a closing quote, or the next field of a query or a connection string.
_BARE = r"""(?:[^\s"'`\\;&,]|["'`](?=\w)|\\(?![nrt"'])|[;&,](?![\w ]{1,30}[=:]|["'`\s]|$)){1,%s}+"""
_EXPRESSION = (
    r"[-&*!@:$(\[]{0,2}[A-Za-z_][\w$]*+(?:!?[(\[{]|,|<[A-Z(a-z]|(?:[?!]?\.|->|::)[A-Za-z_#(])"
    r"|(?i:\w*(?:word|token|key|pw)(?:_?[12]|!)$)|[A-Z]\w*_[A-Z]+$|[(\[{/<]|!!?[A-Za-z]+$|[&*][A-Za-z_]+$|\w+[?]$|\.[a-z]|0x"
)
_NO_EXPRESSION = r"[)\]]\w|[a-z]\.\d|\w[~#@]\w"
_VARIABLE = r"(?i:pass|pw)|^[a-z]+[A-Z]|(?:Str|String|Type|Field|Hash|Input|Bytes)$"
_ACCOUNTS = r"(?i)\b(?:my|our|staging|prod|production|admin|root|db|database|wi-?fi|test|dev) "
_PASSPHRASE = r"[a-z]{3,20}(?: [a-z]{3,20}){2,9}(?=[.,;]|\r?\n|$)"
_TYPES = r"(?i)str|string|bytes?|text|any|bool|boolean|int|number|char|varchar|object|value|await"
_TYPES += r"|self|this|data|result|args?|(?:any|secret)str|secretstring|securestring|optional"


def secrets_in(text: str, lower: str) -> Iterator[Span]:
    if not any(hint in lower for hint in names.HINTS):
        return
    hints, at = re.compile(_END_OF_NAME), 0
    while found := hints.search(lower, at):
        at = found.end()
        before = text[max(found.start() - 80, 0) : found.start()].rpartition("\n")[2]
        lead = before.rstrip(_NAME_CHARACTERS)
        name = before[len(lead) :] + text[found.start() : at]
        if name.lower() in ("key", "token"):
            name = _word_before(lead) + name  # as in "API key"
        kind = names.kind_of(name.lstrip("-"))
        if kind and (link := re.compile(_LINK).match(text, at)) and not _is_verb(name, link):
            for span in _Label(text, lead, name, kind, link).secrets():
                yield span
                at = span[1]


def _is_verb(name: str, link: re.Match[str]) -> bool:
    """True if "pass" is a verb here, as it is in most sentences."""
    if name.lower().lstrip("-") != "pass":
        return False
    return (link.lastgroup in ("said", "spaced") and link[0] != " is ") or link[0] == " :"


def _word_before(lead: str) -> str:
    found = re.search(r"([A-Za-z]{2,20}) $", lead[-21:])
    return f"{found[1]}_" if found else ""


class _Label:
    """A name that may be a secret's, with what stands before and after it."""

    def __init__(self, text: str, lead: str, name: str, kind: Secrecy, link: re.Match[str]) -> None:
        self._text, self._lead, self._name, self._kind = text, lead, name, kind
        self._link, self._form, self._start = link[0], link.lastgroup, link.end()

    def secrets(self) -> Iterator[Span]:
        if self._link.endswith(" to ") and not re.search(_CHANGES, self._lead + self._link):
            return  # as in "ask for the password to continue"
        if span := self._value_at(self._start):
            yield span
        if self._form == "paired":  # a diff has the old value, and then the new one
            again = re.compile(r"""[^\n]{0,200}+\n\+[ \t]{0,80}+["']?value["']?: ?""")
            if (new := again.match(self._text, self._start)) and (
                span := self._value_at(new.end())
            ):
                yield span

    def _value_at(self, start: int) -> Span | None:
        """The span of a secret value here. It is judged by its start before it is read whole."""
        text = self._text
        if self._form == "element":
            end = text.index("<", start)
            value = text[start:end].removesuffix("]]>")
            is_secret = literals.is_secret(self._name, self._kind, value)
            return (start, start + len(value)) if is_secret else None
        for pattern in (_QUOTED, _CURLY):
            if found := re.compile(pattern % literals.JUDGED_CHARS).match(text, start):
                if not self._is_secret_quoted(found[2]):
                    return None
                return (re.compile(pattern % "").match(text, start) or found).span(2)
        if text[start : start + 1] in "\"'`":
            return None
        if phrase := self._passphrase_at(start):
            return phrase
        if found := re.compile(_BARE % literals.JUDGED_CHARS).match(text, start):
            value = self._trimmed(found[0])
            if value and self._is_secret_bare(value, self._rest(start + len(value))):
                whole = re.compile(_BARE % "").match(text, start) or found
                return start, start + len(self._trimmed(whole[0]))
        return None

    def _passphrase_at(self, start: int) -> Span | None:
        """The span of a passphrase: several words, none of which sentences are built with."""
        is_password = self._kind is Secrecy.PASSWORD and self._form in ("said", "assigned")
        if not is_password or not (found := re.compile(_PASSPHRASE).match(self._text, start)):
            return None
        first, *others = found[0].split()
        words = others if first == "correct" else [first, *others]
        is_sentence = any(values.is_ordinary_word(w) or w.startswith("pass") for w in words)
        return None if is_sentence else found.span()

    def _rest(self, start: int) -> str:
        return self._text[start : start + 40].partition("\n")[0].rstrip()

    def _trimmed(self, value: str) -> str:
        closers = "".join(right for left, right in ("()", "[]", "{}") if left not in value)
        return value.rstrip(closers + (".:?" if self._form in ("said", "spaced") else ":"))

    def _is_secret_quoted(self, value: str) -> bool:
        if not literals.is_secret(self._name, self._kind, value):
            return False
        if self._form == "argument":  # `getenv("PASSWORD", "x")`, but not `["password", "email"]`
            is_default = re.search(r"""(?i)(?:env|environ\.get|define|fetch)\(["']$""", self._lead)
            return bool(is_default or self._is_option()) or values.is_unlike_a_word(value)
        if self._form == "spaced" and not (self._is_option() or self._name.isupper()):
            return values.is_unlike_a_word(value) or self._lead.lower().endswith(_SQL_LEADS)
        return True

    def _is_secret_bare(self, value: str, rest: str) -> bool:
        """True if an unquoted value is a secret, and not a variable, a type or a word of prose."""
        if not literals.is_secret(self._name, self._kind, value):
            return False
        if self._form == "spaced" and values.is_ordinary_word(value):
            return False
        is_call = re.match(r"[A-Za-z_][\w.]*[(\[](?:[\w.,]*[)\]])?$", value)
        if self._kind is Secrecy.PASSWORD and values.is_scrambled(value) and not is_call:
            return True
        if self._is_setting(rest):
            return not (is_call or re.match(r"--|-\w$|[a-z_]+(?:\.[A-Za-z_]+)+$", value))
        if values.is_random(value) and not re.match(r"[(\[]", rest):
            return True
        if re.match(_EXPRESSION, value) and not re.search(_NO_EXPRESSION, value):
            return False
        if value.isdigit():
            return self._kind is Secrecy.PASSWORD and len(value) >= 4
        if values.is_unlike_a_word(value):
            shortest = 4 if self._form == "said" else 6
            if self._form == "spaced" and self._kind is not Secrecy.PASSWORD:
                shortest = 10
            return len(value) >= shortest
        if not re.fullmatch(r"\w[\w-]{4,}", value) or re.fullmatch(_TYPES, value):
            return False
        if self._form == "said":
            return self._is_said_word(value, rest)
        return not values.is_ordinary_word(value) and self._is_assigned_word(value, rest)

    def _is_option(self) -> bool:
        return bool(re.match(r"--?[A-Za-z]", self._name)) and self._lead[-1:] in (" ", '"', "'")

    def _is_setting(self, rest: str) -> bool:
        """True where no variable can stand: in an environment, an option, a URL or a netrc file."""
        if self._form in ("paired", "block"):
            return self._form == "block" or not rest
        if self._form == "spaced":
            is_netrc = self._name == "password" and re.search(r"\blogin \S+ $", self._lead)
            is_named = re.search(r"\b(?:ENV|setenv|setx|configure set|config set) $", self._lead)
            is_option = self._is_option() and self._kind is Secrecy.PASSWORD
            return bool(is_netrc or is_named or is_option)
        if self._link not in ("=", ":-"):
            return False
        is_variable = self._name.isupper() and not rest.startswith((",", ")"))
        return is_variable or self._is_option() or self._lead.endswith(("?", "&", ";", ":"))

    def _is_said_word(self, word: str, rest: str) -> bool:
        """True if a word in prose ends its clause, or the sentence is about one real account."""
        if self._kind is not Secrecy.PASSWORD and len(word) < 14:
            return False
        is_real = re.search(_ACCOUNTS, self._lead[-20:] + self._link)
        if values.is_ordinary_word(word) and not (is_real and word.istitle()):
            return False
        ends_clause = re.match(r"$|[.,;)\"']| (?:and|but|so|for|on|if|then|please|-)\b", rest)
        return bool(is_real or ends_clause)

    def _is_assigned_word(self, word: str, rest: str) -> bool:
        """True if a word ends its line, as in YAML, INI or netrc, and is not a variable."""
        if rest and not re.match(r"\s+#", rest):
            return False
        if self._form == "spaced":
            return not self._lead.strip(" \t+-") and self._name.lstrip("-") in _DIRECTIVES
        if self._form != "assigned" or re.match(r"-?(?:self|this)\.", self._name):
            return False
        if word.count("-") > 1 or (":" in self._link and word.islower() and word.isalpha()):
            return True
        is_variable = re.search(_VARIABLE, word) or ("_" in word and "=" in self._link)
        return self._kind is Secrecy.PASSWORD and not is_variable and not self._lead.endswith(", ")
