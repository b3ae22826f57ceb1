"""Finds the next number or parent in a sequence of files, where both sides took the same.

Numbers count in a folder that is named for migrations or decision records, or whose numbers run
from 0 or 1 without a gap and are padded or name SQL files. They do not where they already repeat.
Parents are Django's `dependencies` and Alembic's `down_revision`, if written as plain strings.
Django's `run_before` is not read.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.breaks.files import SideFiles
from elbowroom.breaks.model import Break, Change, Place
from elbowroom.breaks.symbols.model import UnsureError

_ENDING = re.compile(
    r"(?i)[sc]ql|cypher|py|go|[cm]?js|ts|rb|php|java|kt|cs|exs|rs|sh"
    r"|mdx?|markdown|rst|adoc|txt|xml|ya?ml|json|patch"
)
_FLYWAY = re.compile(r"(V)(\d{1,20}(?:[._]\d{1,20}){0,5})__(.+)")
_NUMBERED = re.compile(r"(?i)((?:adr|rfc|dr|migration|m|v)[-_]?|)(\d{1,7})(?:[-_ ]|\.(?!\d))(.+)")
_DATE = re.compile(r"\d{4}[-_.]\d\d?[-_.]\d|\d\d[-_.]\d\d[-_.]\d\d|[1-9]\d{5}")
_DIRECTION = re.compile(r"(?:^|[-_.])(?:up|down|do|undo|rollback|revert)(?=\.|$)")
_IN_OWN_FOLDER = frozenset(("up.sql", "down.sql", "migration.sql"))  # as in `0007_tax/up.sql`
_MIGRATIONS = re.compile(r"(?i)(?:^|[-_./])(?:migrat[a-z]+|alembic)(?:$|[-_./])")
_RECORDS = re.compile(r"(?i)(?:^|[-_./])(?:adrs?|decisions?|rfcs?)(?:$|[-_./])")
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".adoc", ".txt")
_PAIR = re.compile(r"""["'](\w+)["']\s*,\s*["']([^"'\s]+)["']""")
_STRING = re.compile(r"""["']([^"'\s]+)["']""")


def may_belong(path: str) -> bool:
    """Whether a file may be numbered or a migration, by its name alone. Every hook asks this."""
    return _entry(_place_of(path)[1]) is not None


def clashes(path: str, base: SideFiles, mine: SideFiles, theirs: SideFiles) -> list[Break]:
    """The breaks of one file that I have added, changed or deleted."""
    forks: list[Break] = []
    lost: list[Break] = []
    is_merged = False
    if path.endswith(".py"):
        with suppress(UnsureError):
            forks, is_merged = _same_parent(path, base, mine, theirs)
        with suppress(UnsureError):
            lost = [*_parents_lost(path, base, mine, theirs), *_orphaned(path, base, mine, theirs)]
    numbers: list[Break] = []
    with suppress(UnsureError):
        numbers = [] if is_merged else _same_number(path, base, mine, theirs)
    return (numbers or forks) + lost


# Numbers


class _Entry(NamedTuple):
    name: str
    prefix: str
    digits: str
    number: tuple[int, ...]  # Flyway's may have several parts
    title: str  # the same for the files of one step, such as its `up` and its `down`
    is_flyway: bool


def _place_of(path: str) -> tuple[str, str, str]:
    """The folder of the sequence, the entry's name, and the rest of the path."""
    folder, _, name = path.rpartition("/")
    if name in _IN_OWN_FOLDER:
        outer, _, own = folder.rpartition("/")
        return outer, f"{own}.sql", f"/{name}"
    return folder, name, ""


def _entry(name: str) -> _Entry | None:
    stem, _, ending = name.rpartition(".")
    flyway = _FLYWAY.fullmatch(stem)
    found = flyway or _NUMBERED.fullmatch(stem)
    if not found or not _ENDING.fullmatch(ending):
        return None
    if not flyway and _DATE.match(stem, found.start(2)):
        return None
    number = [int(part) for part in re.split(r"[._]", found[2])]
    while number[1:] and number[-1] == 0:
        number.pop()
    title = _DIRECTION.sub("", found[3].lower()).lstrip(".").partition(".")[0]
    return _Entry(name, found[1].lower(), found[2], tuple(number), title, bool(flyway))


def _same_number(path: str, base: SideFiles, mine: SideFiles, theirs: SideFiles) -> list[Break]:
    folder, name, inner = _place_of(path)
    if not (own := _entry(name)) or base.text(path) is not None or mine.text(path) is None:
        return []

    ending = ".sql" if inner else ""  # a numbered folder counts like a numbered file

    def entries(files: SideFiles) -> list[_Entry]:
        found = (_entry(each + ending) for each in files.names_in(folder))
        return [each for each in found if each and each.prefix == own.prefix]

    def path_of(entry: _Entry) -> str:
        return posixpath.join(folder, entry.name.removesuffix(ending)) + inner

    their_entries = entries(theirs)
    rivals = [each for each in their_entries if each.number == own.number]
    if not rivals or any(each.title == own.title for each in rivals):
        return []
    my_entries, old = entries(mine), entries(base)
    held = {each.title for each in my_entries if each.number == own.number}
    rivals = [each for each in rivals if theirs.text(path_of(each)) is not None]
    if not rivals or held != {own.title} or not _is_next(own, old, folder):
        return []
    # An `up` is shown the other `up`.
    rival = max(rivals, key=lambda each: len(posixpath.commonprefix([each.name[::-1], name[::-1]])))
    free = _after(max(their_entries + my_entries, key=lambda each: each.number))
    return [Break(Change.SAME_NUMBER, own.digits, Place(path, 1), Place(path_of(rival), 1), free)]


def _is_next(own: _Entry, old: Sequence[_Entry], folder: str) -> bool:
    """Whether its number is new in a folder that gives each number out once."""
    numbers = sorted({each.number[0] for each in old})
    if own.number == (0,) or any(each.number == own.number for each in old):
        return False  # a proposal is 0000 until it is accepted
    if own.is_flyway:
        return True
    if len({(each.number, each.title) for each in old}) > len(numbers):
        return False
    if all(1900 < number < 2100 for number in (own.number[0], *numbers)):  # years
        return False
    home = _RECORDS if own.name.endswith(_PROSE) else _MIGRATIONS
    if home.search(folder) or own.prefix.startswith(("adr", "rfc", "migration")):
        return True
    # Elsewhere, a number may only sort chapters, or be a status code or a ticket's.
    is_padded = any(each.digits[0] == "0" and len(each.digits) > 2 for each in old)
    is_unbroken = bool(numbers) and numbers[0] <= 1 and numbers[-1] - numbers[0] < len(numbers)
    is_marked = own.name.endswith(".sql") or (is_padded and len(numbers) > 1)
    return is_marked and is_unbroken and own.number[0] > numbers[-1]


def _after(last: _Entry) -> str:
    """The next number, spelled like the last one."""
    start = last.digits.rstrip("0123456789")
    end = last.digits[len(start) :]
    return start + str(int(end) + 1).zfill(len(end))


# Parents


class _Key(NamedTuple):
    app: str  # Django's label, and empty for Alembic
    name: str


class _Migration(NamedTuple):
    path: str
    key: _Key
    parents: dict[_Key, int]  # with the line that names each
    replaces: Sequence[_Key] = ()
    is_branch: bool = False  # it starts a line of its own on purpose


def _migration(files: SideFiles, path: str) -> _Migration | None:
    """Reads a migration. Raises UnsureError for one that is half typed."""
    data = (files.text(path) or b"") if path.endswith(".py") else b""
    if b"down_revision" not in data and b"class Migration(" not in data:
        return None
    text = re.sub(r"#.*", "", data.decode(errors="replace"))

    def named(variable: str, pattern: re.Pattern[str]) -> dict[_Key, int]:
        return {
            _Key(*("", *found.groups())[-2:]): text.count("\n", 0, found.start()) + 1
            for found in pattern.finditer(text, *_value_of(variable, text))
        }

    if re.search(r"(?m)^down_revision\b", text):
        if not (keys := list(named("revision", _STRING))):
            raise UnsureError
        is_branch = bool(named("branch_labels", _STRING))
        return _Migration(path, keys[0], named("down_revision", _STRING), is_branch=is_branch)
    folder, name = posixpath.split(path)
    if "class Migration(" not in text or not _MIGRATIONS.search(folder):
        return None
    key = _Key(_label(files, posixpath.dirname(folder)), name.removesuffix(".py"))
    return _Migration(path, key, named(" +dependencies", _PAIR), list(named(" +replaces", _PAIR)))


def _value_of(variable: str, text: str) -> tuple[int, int]:
    """Where the value that is assigned to it starts and ends."""
    if not (start := re.search(rf"(?m)^{variable} *(?::[^=\n]*)?=", text.replace("\t", " "))):
        return 0, 0
    depth = 0
    for mark in re.compile(r"[\[\](){}\n]|\Z").finditer(text, start.end()):
        if mark[0].strip():
            depth += 1 if mark[0] in "[({" else -1
        elif depth == 0:
            return start.end(), mark.start()
    raise UnsureError


def _label(files: SideFiles, app: str) -> str:
    settings = files.text(posixpath.join(app, "apps.py")) or b""
    found = re.search(rb"""(?m)^[ \t]+label *= *["'](\w+)""", settings)
    return found[1].decode() if found else posixpath.basename(app)


def _migrations(files: SideFiles, paths: Iterable[str]) -> list[_Migration]:
    files.prefetch(sources := [path for path in paths if path.endswith(".py")])
    return [found for path in sources if (found := _migration(files, path))]


def _added(folder: str, base: SideFiles, side: SideFiles) -> dict[_Key, _Migration]:
    """The migrations that a side added, without those that only got another file name."""
    old, now = set(base.names_in(folder)), set(side.names_in(folder))
    new, gone = (
        _migrations(files, (posixpath.join(folder, name) for name in sorted(names)))
        for files, names in ((side, now - old), (base, old - now))
    )
    kept = {each.key for each in gone}
    return {each.key: each for each in new if each.key not in kept}


def _same_parent(
    path: str, base: SideFiles, mine: SideFiles, theirs: SideFiles
) -> tuple[list[Break], bool]:
    """Also whether a merge migration joins it with all that the other side added beside it."""
    if base.text(path) is not None or not (own := _migration(mine, path)):
        return [], False
    folder = posixpath.dirname(path)
    my_new, their_new = _added(folder, base, mine), _added(folder, base, theirs)
    if own.key in their_new or own.key not in my_new or own.replaces or own.is_branch:
        return [], False
    every = [*my_new.values(), *their_new.values()]
    after_mine = _descendants(own.key, every)
    apart = [
        each
        for key, each in their_new.items()
        if after_mine.isdisjoint(_descendants(key, every)) and key not in my_new
    ]
    for rival in apart:
        shared = [key for key in own.parents if key in rival.parents and key.app == own.key.app]
        if shared and not rival.replaces and not rival.is_branch:
            later = _descendants(rival.key, list(their_new.values()))
            last = max(later.difference(*(each.parents for each in every)), default=rival.key)
            here, there = (Place(each.path, each.parents[shared[0]]) for each in (own, rival))
            return [Break(Change.SAME_PARENT, shared[0].name, here, there, last.name)], False
    return [], bool(their_new) and not apart


def _descendants(key: _Key, migrations: Sequence[_Migration]) -> set[_Key]:
    """A migration and all that follow it."""
    children: dict[_Key, list[_Key]] = {}
    for each in migrations:
        for parent in each.parents:
            children.setdefault(parent, []).append(each.key)
    found, waiting = set(), [key]
    while waiting:
        found.add(last := waiting.pop())
        waiting += children.pop(last, ())
    return found


def _parents_lost(
    path: str, base: SideFiles, mine: SideFiles, theirs: SideFiles
) -> Iterator[Break]:
    """Those that my migration has begun to name, and the other side took away."""
    if not (own := _migration(mine, path)):
        return
    for key in _new_parents(own, base):
        for parent in _migrations(base, _candidates(key, own, base, theirs)):
            if parent.key == key and (found := _loss(parent, own, base, mine, theirs)):
                yield found


def _orphaned(path: str, base: SideFiles, mine: SideFiles, theirs: SideFiles) -> Iterator[Break]:
    """The other side's new children of a migration that I took away."""
    if not (parent := _migration(base, path)) or _still_has(mine, parent):
        return
    for child in _migrations(theirs, theirs.changed()):
        is_child = parent.key in child.parents and parent.key in _new_parents(child, base)
        if is_child and (found := _loss(parent, child, base, theirs, mine)):
            yield found.mirrored()


def _new_parents(child: _Migration, base: SideFiles) -> list[_Key]:
    old = _migration(base, child.path)
    return [key for key in child.parents if not old or key not in old.parents]


def _candidates(key: _Key, child: _Migration, base: SideFiles, changer: SideFiles) -> Sequence[str]:
    """The files that may be this parent. The slow questions come last."""
    folder = posixpath.dirname(child.path)
    if key.app:
        name = f"{key.name}.py"
        return [posixpath.join(folder, name)] if key.app == child.key.app else base.find(name)
    named = [posixpath.join(folder, name) for name in base.names_in(folder) if key.name in name]
    return named or [path for path in changer.changed() if posixpath.dirname(path) == folder]


def _still_has(files: SideFiles, old: _Migration) -> bool:
    """A file that is there, but is no migration just now, is being edited."""
    now = _migration(files, old.path)
    return now.key.name == old.key.name if now else files.text(old.path) is not None


def _loss(
    parent: _Migration, child: _Migration, base: SideFiles, user: SideFiles, changer: SideFiles
) -> Break | None:
    """As the side with the child sees it."""
    if _still_has(changer, parent) or not _still_has(user, parent):
        return None
    changed = _migrations(changer, changer.changed())
    if any(parent.key == each.key or parent.key in each.replaces for each in changed):
        return None
    heirs = [
        each
        for each in changed
        if (each.key.app, each.parents.keys()) == (parent.key.app, parent.parents.keys())
        and (each.path == parent.path or base.text(each.path) is None)
    ]
    mine = Place(child.path, child.parents[parent.key])
    path, instead = (heirs[0].path, heirs[0].key.name) if len(heirs) == 1 else (parent.path, "")
    return Break(Change.PARENT_GONE, parent.key.name, mine, Place(path, 1), instead)
