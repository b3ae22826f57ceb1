"""Secrets that are known by their own shape, or by their place in a URL, a header or a command."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from elbowroom.text.redaction import values
from elbowroom.text.redaction.values import Span

# Each is followed by at least 16 characters that are not words.
_TOKEN_STARTS = """
    ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glptt- glrt- gldt- gloas- glcbt- GR1348941
    sk- sk_ rk_live_ rk_test_ whsec_ sq0atp- sq0csp- shpat_ shpss_ shpca_ shppa_ gsk_ xai- pplx- r8_
    hf_ npm_ pypi- rubygems_ dckr_pat_ xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- xapp- xkeysib-
    AIza GOCSPX- ya29. dop_v1_ doo_v1_ dor_v1_ hvs. hvb. dp.pt. dp.st. SG. PMAK- NRAK- ATATT3
    lin_api_ ntn_ sntrys_ sntryu_ glc_ glsa_ pscale_tkn_ pscale_pw_ sbp_ sb_secret_ tskey- nfp_
    pul- ops_eyJ AKCp figd_ lsv2_ AGE-SECRET-KEY-1
""".split()  # noqa: SIM905

_EDGE = r"(?:(?<![A-Za-z0-9_])|(?<=\\n))"
_ARGUMENT = r"""(?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s"'`-][^\s"'`]{0,200}+))"""
_LITERAL = r"""["']([^"'\n]{1,200})["']"""
_BASE64 = r"[A-Za-z0-9+/]"


def _is_given(value: str) -> bool:
    return not values.is_placeholder(value)


def _is_not_words(value: str) -> bool:
    """False for a name such as `hf_hub_download_with_retries`, or an example: `ghp_xxxx…`."""
    parts = re.split(r"[_.-]", value[:200])
    is_long = any(len(part) >= 16 and set(part.lower()) != {"x"} for part in parts)
    return is_long or values.is_random(value[:200])


def _is_credential(value: str) -> bool:
    return _is_given(value) and values.is_unlike_a_word(value[:200])


def _is_base64(value: str) -> bool:
    return value[2:] not in (value[2:].lower(), value[2:].upper()) and values.is_random(value)


class _Format(NamedTuple):
    hints: str  # with `|` between them; only lines that hold one, in any case, are searched
    pattern: str  # the last group that matched is the secret
    accepts: Callable[[str], bool] = _is_given


def _token(start: str) -> _Format:
    body = r"[\w-]{16,}+(?:\.[\w-]{16,}+)*+=*+"
    return _Format(start.lower(), rf"{_EDGE}({re.escape(start)}{body})", _is_not_words)


def _option(programs: str, option: str) -> _Format:
    """The format of one program's secret option. Others may use its letter, as `mkdir -p` does."""
    words_between = r"(?:[ \t]+(?:\\\r?\n\+?)?[^\s|;&]{0,200}+){0,24}?"
    return _Format(programs, rf"\b(?:{programs})\w{{0,10}}+{words_between}[ \t]{option}")


_USER_AND_PASSWORD = r"""(?:"[^\s:"]{0,99}:([^"\n]{1,200})|'[^\s:']{0,99}:([^'\n]{1,200})"""
_USER_AND_PASSWORD += r"""|[^\s:"']{0,99}:([^\s"'`]{1,200}))"""

_FORMATS = (
    _Format("akia|asia|abia|acca", rf"{_EDGE}((?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{{16}})\b"),
    _Format("eyj", rf"{_EDGE}(?<!\w-)(eyJ[\w-]{{8,2000}}+\.[\w-]{{8,}}+\.[\w.-]{{8,}})"),
    _Format("dapi", r"\b(dapi[0-9a-f]{32})"),
    _Format("key-", r"\b(key-[0-9a-f]{32})\b"),
    _Format(":aa", r"(?<!\d)\d{8,10}:(AA[\w-]{33})"),  # Telegram
    _Format("q~", r"(?<![\w~.])([\w~.]{3}\dQ~[\w~.-]{31,34})"),  # Microsoft Entra
    _Format("hooks.slack.com", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    _Format("/api/webhooks/", r"/api/webhooks/\d{10,25}/([\w-]{30,})"),
    _Format("sig=|signature=", r"(?i)[?&;](?:sig|(?:x-\w{3,4}-)?signature)=([\w%+/=-]{16,})"),
    # URLs. A password may hold `@` or `/`, but digits before a `/` are a port.
    _Format("://", r"""://[^\s:/"'\[]{0,100}+:(?!\d+[/?#,])([^\s"'`]{1,200})@(?=[\w\[$({<-])"""),
    _Format("://", r"://([\w-]{20,200}+):?(?:x-oauth-basic)?@", values.is_random),
    _Format("@tcp(|@unix(", r"""\w:([^\s:"']{1,100})@(?:tcp|unix)\("""),
    _Format("jdbc:oracle", r"jdbc:oracle:\w{1,9}:\w{1,99}/([^\s@]{1,200})@"),
    _Format(":5432:", r"(?m)^[+ -]?[\w.*-]{1,99}:5432:[\w*-]{1,99}:[\w*-]{1,99}:(\S+)"),
    # Headers.
    _Format("bearer ", r"(?i:bearer) {1,3}([\w.~+/|-]{8,}+=*)", _is_credential),
    _Format(
        "authorization",
        r"""(?i:authorization)[\\"'\] ]{0,4}[:=,][\\"'` ]{0,4}(?:[A-Za-z-]{3,12} )"""
        r"([\w.~+/:|-]{6,}+=*+)(?![(\[])",
        lambda value: _is_credential(value) or len(values.words_of(value[:200])) > 3,
    ),
    _Format("cookie", r"""(?i:\bcookie)["']?: ["']?[\w.-]{1,60}=([^\r\n"'`]{8,})"""),
    # Commands.
    _option("curl", rf"(?:-[a-zA-Z]{{0,5}}[uU]|--user|--proxy-user)[ =]?{_USER_AND_PASSWORD}"),
    _option("http|xh", rf"(?:-a|--auth)[ =]{_USER_AND_PASSWORD}"),
    _option("mysql|mariadb|7z", rf"-p{_ARGUMENT}"),
    _option("sshpass", rf"(?<=sshpass )-p ?{_ARGUMENT}"),
    _option("login|mongosh|mongodump|mongorestore|mongoimport|mongoexport", rf"-p {_ARGUMENT}"),
    _option("redis-cli|valkey-cli", rf"-a {_ARGUMENT}"),
    _option("sqlcmd|unzip|zip|mosquitto_", rf"-P {_ARGUMENT}"),
    _option("smbclient|rpcclient", rf"-U ?[^\s%]{{1,99}}%{_ARGUMENT}"),
    _Format("convertto-securestring", rf"(?i)ConvertTo-SecureString (?:-String )?{_LITERAL}"),
    _option("ldap", rf"-w {_ARGUMENT}"),
    _option("openssl", rf"(?:pass:|-k ){_ARGUMENT}"),
    _option("gh secret", rf"(?:-b|--body)[ =]{_ARGUMENT}"),
    _Format(
        "htpasswd", rf"htpasswd -[a-zA-Z]{{0,5}}b\w{{0,5}}(?: \S{{1,200}}+){{1,2}} {_ARGUMENT}"
    ),
    _Format(
        "-stdin|sudo -s|chpasswd|--with-token",
        rf"\b(?:echo|printf)(?: -n)? {_ARGUMENT} ?\|[^|\n]{{0,200}}?"
        r"(?:--password-stdin|sudo -S|chpasswd|--with-token)",
    ),
    # Code and prose that give a password without naming it first.
    _Format(
        "identified ",
        rf"(?i)\b(?:user|exists|to) \S{{1,99}} identified (?:with \w{{1,40}} )?by {_LITERAL}",
    ),
    _Format(
        "auth(|auth=(|auth = (|.login(|credential(|credentials(",
        r"""(?:\bauth\s?=\s?|Auth|\.login|Credentials?)\(["'][^"'\n]{1,99}["'], ?""" + _LITERAL,
    ),
    _Format(
        " password",
        r"(?<!\S)(\S{6,99}+)(?<![.,:]) (?:as|is) (?:the|my|our) (?:\w{1,20} )?password",
        _is_credential,
    ),
    _Format(
        "login|log in|creds|credentials|sign in",
        r"(?i)\b(?:log ?in|sign in|creds|credentials)(?: [\w.-]{1,30}){0,3}?"
        r"(?::| are| is| with| as) [\w.@-]{1,60}(?: / |[/:])([^\s/]{5,99})(?<![.,])(?!/)",
        _is_credential,
    ),
)
_BY_HINT = [(hint, each) for each in _FORMATS for hint in each.hints.split("|")]

# A hunk or a quotation can begin in the middle of a private key.
_KEY_LINE = _Format("", rf"(?m)^[+-]?[ \t]{{0,40}}+({_BASE64}{{63,76}})\r?$", _is_base64)
_LAST_KEY_LINE = _Format(
    "", rf"(?m)^[+-]?[ \t]*+({_BASE64}{{4,}}+=*+)\r?\n[+-]?[ \t]*+-++END [A-Z ]{{0,30}}PRIVATE"
)
_KEY_BEGINS = r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
# A key is runs of base64, amid the quotes, signs and escapes of whatever holds it.
_KEY_PART = (
    r"""(?:\\[nr]|[\s"'`,;\\#>*]|(?<![^\s"'])[+.-]|(?<=-)-)*+"""
    r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+|([A-Za-z0-9+/=]++))"
)


def secrets_in(text: str, lower: str) -> Iterator[Span]:
    formats = [*dict.fromkeys(each for hint, each in _BY_HINT if hint in lower)]
    formats += [_token(start) for start in _TOKEN_STARTS if start in text]
    if len(text) > 62:
        formats.append(_KEY_LINE)
    if "private key" in lower:
        formats.append(_LAST_KEY_LINE)
        yield from _private_keys(text)
    for hints, pattern, accepts in formats:
        for start, end in lines_with(hints, lower) if hints else [(0, len(text))]:
            for found in re.compile(pattern).finditer(text, start, end):
                if accepts(found[group := found.lastindex or 0]):
                    yield found.span(group)


def lines_with(hints: str, lower: str) -> Iterator[Span]:
    """The lines that hold a hint, with those that a backslash joins to them."""
    for hint in hints.split("|"):
        end = 0
        while (at := lower.find(hint, end)) >= 0 and end < len(lower):
            start, end = lower.rfind("\n", 0, at) + 1, lower.find("\n", at) + 1 or len(lower)
            while end < len(lower) and lower.endswith(("\\\n", "\\\r\n"), 0, end):
                end = lower.find("\n", end) + 1 or len(lower)
            yield start, end


def _private_keys(text: str) -> Iterator[Span]:
    """Finds private keys. Code that only mentions a key's first line stays readable."""
    parts, at = re.compile(_KEY_PART), 0
    for begin in re.finditer(_KEY_BEGINS, text):
        at, has_begun = max(at, begin.end()), False
        while part := parts.match(text, at):
            if part[1]:
                is_last = re.match(r"[\s\\n\"'+-]{0,40}END ", text[part.end() : part.end() + 50])
                if len(part[1]) < 16 and not (is_last or (has_begun and part[1][-1] == "=")):
                    break
                has_begun = True
                yield part.span(1)
            at = part.end()
