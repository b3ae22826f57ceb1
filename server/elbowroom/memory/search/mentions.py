"""Whether a lesson speaks of a shell command."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from elbowroom.memory.search import cues

IN_PASSING, EXACTLY = 2, 3  # how a command is named; in a title, that counts one more

_RUNNER = re.compile(
    r"(?:npx|bunx|uvx|python[\d.]*|node|ruby|php|(?:ba|z)?sh|docker(?= compose)"
    r"|(?:uv|poetry|pipenv|pdm|hatch|pipx) run|(?:bundle|pnpm|npm|yarn) (?:exec|dlx))"
    r"(?: -\S+)* (?=[^-])"
)
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_OTHER_SPELLINGS = {"run": [], "i": ["install"], "add": ["install"]}
_ONLY_LOOKING = ("status", "log", "diff", "show", "blame", "grep", "list", "ls", "help", "version")
_MOST_WORDS, _LONGEST_WORD = 16, 80
_CLAUSE_END = re.compile(r"[.,;:!?)](?:\s|$)|\n")
_TOKEN = re.compile(r"[\w./:=@+-]+")
_FORBIDS = frozenset(("never", "not", "don", "dont", "avoid", "no"))
_LEADS_TO_ACT = frozenset(("before", "when", "after", "run", "running", *_FORBIDS))
_NEEDS = frozenset(("need", "needs", "require", "requires", "hang", "must", "only"))


class Invocation(NamedTuple):
    program: str
    arguments: list[str]  # without flags, or texts such as a commit's message
    flags: list[str]
    act: str  # the stem of what prose calls it, as in "before committing" or "the tests need"

    @property
    def verb(self) -> str:
        return self.arguments[0] if self.arguments else ""

    @property
    def text(self) -> str:
        return " ".join([self.program, *self.arguments, *self.flags])


def invocation(words: Sequence[str]) -> Invocation | None:
    """What a command really runs. None if it only looks."""
    plain = [w.lower() for w in words[:_MOST_WORDS] if len(w) <= _LONGEST_WORD and " " not in w]
    line = " ".join([_name(plain[0]), *plain[1:]]) if plain else ""
    while runner := _RUNNER.match(line):
        line = line[runner.end() :]
    program, *rest = line.split() or [""]
    if program == "git" and rest[:1] == ["-c"]:
        rest = rest[2:]
    arguments = _spelled_alike(program, [word for word in rest if not word.startswith("-")])
    flags = [word.partition("=")[0] for word in rest if word.startswith("-")]
    found = Invocation(_name(program), arguments, flags, _act(program, arguments))
    only_looks = found.verb in _ONLY_LOOKING or {"--help", "--version"}.intersection(flags)
    return found if program and not only_looks else None


def _act(program: str, arguments: list[str]) -> str:
    verb = cues.of("".join(arguments[:1]))
    if any(cue.topic == "~test" for cue in (*cues.of(_name(program)), *verb[:1])):
        return "test"
    return "".join(cue.stem for cue in verb if cue.kind > cues.GENERAL)


def _name(path: str) -> str:
    return path.rstrip(".").rpartition("/")[2].removesuffix(".exe").removeprefix("docker-")


def _spelled_alike(program: str, arguments: list[str]) -> list[str]:
    """`npm run build` is `npm build`, and `npm i` is `npm install`."""
    if program not in _PACKAGE_MANAGERS or not arguments:
        return arguments
    return [*_OTHER_SPELLINGS.get(arguments[0], arguments[:1]), *arguments[1:]]


def strength(command: Invocation, title: str, content: str) -> int:
    """0 for a lesson that does not speak of the command."""
    best = 0
    for text, bonus in ((title, 1), (content, 0)):
        for clause in _CLAUSE_END.split(text.lower()):
            tokens = _TOKEN.findall(clause)
            for at, token in enumerate(tokens):
                before, after = tokens[:at], tokens[at + 1 :]
                if _name(token) == command.program:
                    found = _as_program(command, before, after)
                elif token == command.verb and _is_a_name(token):
                    found = IN_PASSING
                else:
                    found = IN_PASSING * (bonus and _is_act(command, token, before, after))
                best = max(best, found and found + bonus)
    return best


def _as_program(command: Invocation, before: list[str], after: list[str]) -> int:
    """Exactly with its subcommand or a flag, in passing without, and 0 for another use of it."""
    after = _spelled_alike(command.program, after)
    is_prose = [cues.is_empty(word) and word != command.verb for word in after]
    end = [*is_prose, True].index(True)
    flags = {word.partition("=")[0] for word in after[:end] if word.startswith("-")}
    has_flag = any(_is_same_flag(one, other) for one in flags for other in command.flags)
    if flags and not has_flag and _FORBIDS.intersection(before):
        return 0
    verb = after[0] if end and not after[0].startswith("-") else ""
    if verb in command.arguments[:2] or (has_flag and not verb):
        return EXACTLY
    is_other_verb = verb and not verb.endswith(("s", "ed"))  # unlike "tox reuses environments"
    is_advised = before[-1:] == ["use"] and not _FORBIDS.intersection(before)
    is_named = "." in command.program or any(
        cue.kind >= cues.RARE for cue in cues.of(command.program)
    )
    return IN_PASSING if is_named and not (is_other_verb or is_advised) else 0


def _is_a_name(verb: str) -> bool:
    """Whether it stands for its command without the program, as "makemigrations" or "db:reset"."""
    return ":" in verb or [cue.kind for cue in cues.of(verb)] == [cues.RARE]


def _is_same_flag(one: str, other: str) -> bool:
    """`-f` is taken for `--force`."""
    short, long = sorted((one, other), key=len)
    return one == other or (len(short) == 2 and long.startswith(f"-{short}"))


def _is_act(command: Invocation, token: str, before: list[str], after: list[str]) -> bool:
    if cues.stem(token) != command.act:
        return False
    leading = [word for word in before if word not in ("the", "you", "t", "all")][-1:]
    is_needy = command.act == "test" and leading in ([], ["unit"]) and _NEEDS & set(after[:2])
    # "Never commit secrets" is not about every commit.
    has_object = _FORBIDS.intersection(leading) and after and not cues.is_empty(after[0])
    return bool(is_needy or (_LEADS_TO_ACT.intersection(leading) and not has_object))
