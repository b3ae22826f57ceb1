"""Says what the other side did to a name that a broken use needs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial

from elbowroom import limits
from elbowroom.breaks.files import Files, SideFiles
from elbowroom.breaks.model import Break, Change, Place
from elbowroom.breaks.symbols import languages, syntax
from elbowroom.breaks.symbols.language import MisfitError, Step
from elbowroom.breaks.symbols.model import (
    DOES_NOT_PARSE,
    STAR,
    Definition,
    Kind,
    Name,
    Outline,
    UnsureError,
)
from elbowroom.breaks.uses import BrokenUse
from elbowroom.merge.renames import Renames
from elbowroom.repo.room import Room

_ALIKE = 0.75  # the share of their tokens that a definition and its renamed form have in common
_CANDIDATES, _TOKENS_COMPARED = 5, 100
_TOKEN = re.compile(rb"\w+|\S")


class Causes:
    def __init__(self, room: Room, base: SideFiles, changer: SideFiles) -> None:
        self._room, self._base, self._changer = room, base, changer

    def of(self, broken: BrokenUse) -> tuple[Break, Step] | None:
        """The break, as the side with the use sees it, and the step that is to blame.

        None if the fault or its cause is not certain, as when only a result's type has changed.
        """
        fault, use = broken.fault, broken.use
        if fault is None or any(map(self._may_be_built, broken.changed)):
            return None

        def told(change: Change, step: Step, place: Place, instead: str = "") -> tuple[Break, Step]:
            name = self._shown(step.path, step.name, fault.name) if step.name else step.path
            mine, is_call = Place(broken.path, use.line), use.arguments is not None
            return Break(change, name, mine, place, instead, is_call=is_call), step

        def removed(change: Change, step: Step, old: Definition) -> tuple[Break, Step] | None:
            place = self._where_it_was(step.path, old)
            if self._is_being_rewritten(place, old):
                self._changer.note_unread(step.path, DOES_NOT_PARSE)
                return None
            line = (self._base.text(step.path) or b"").split(b"\n")[old.line - 1]
            return told(change, step, place)[0]._replace(removed=line), step

        if fault.found:
            path, name = fault.found.path, fault.found.definitions[0].name
            own = self._changer.outline(path).named(name)
            # It may have moved as well, and then the step leads to where it was.
            step = next((each for each in broken.changed[::-1] if each.name == name), None)
            if not own or not step:
                return None
            if isinstance(fault, MisfitError):
                return told(
                    Change.PARAMETERS, step, Place(path, own[0].line), self._call(path, own)
                )
            return told(Change.HIDDEN, step, Place(path, own[0].line))
        for step in reversed(broken.changed):
            if not step.name:
                if moved := self._moved_file(step.path):
                    return told(Change.MODULE_MOVED, step, Place(moved, 1), moved)
                return told(Change.MODULE_REMOVED, step, Place(step.path, 1))
        named = [step for step in broken.changed if step.name[-1:] in ((fault.name,), (STAR,))]
        lost = [
            (step, old)
            for step in named
            for old in self._base.outline(step.path).named(step.name)[:1]
        ]
        for step, old in reversed(lost):
            if old.kind is not Kind.ALIAS and not self._changer.outline(step.path).named(step.name):
                if new := self._renamed(step.path, old):
                    place = Place(step.path, new.line)
                    return told(Change.RENAMED, step, place, self._call(step.path, [new]))
                if moved_to := self._moved(step, old):
                    return told(Change.MOVED, step, moved_to, moved_to.path)
                return removed(Change.REMOVED, step, old)
        for step, old in lost[:1]:
            is_import = step.path == broken.path and old.kind is Kind.ALIAS
            change = Change.IMPORT_DROPPED if is_import else Change.REMOVED
            return removed(change, step, old)
        return None

    def _may_be_built(self, step: Step) -> bool:
        """Whether the step is in a generated file that was deleted, and so may be built again."""
        text = self._base.text(step.path) or b""
        return self._changer.text(step.path) is None and syntax.is_generated(text)

    def _is_being_rewritten(self, place: Place, old: Definition) -> bool:
        """Whether lines that do not parse stand where a definition was, or put it out of reach."""
        now = self._changer.outline(place.path)
        if now.holes and now.named(old.name):
            return True
        later = [each.line for each in now.definitions if each.line > place.line]
        return any(place.line <= hole.line <= min(later, default=hole.line) for hole in now.holes)

    def _shown(self, path: str, name: Name, wanted: str = "") -> str:
        """The name as a message shows it. A constructor goes by its type's name."""
        if name[-1] == languages.of(path).constructor and len(name) > 1:
            name = name[:-1]
        return wanted if name[-1] == STAR else ".".join(name)

    def _call(self, path: str, overloads: Sequence[Definition]) -> str:
        signature = overloads[0].signature
        name = self._shown(path, overloads[0].name).rpartition(".")[2]
        return name + (" ".join(signature.text.split()) if signature else "")

    def _renamed(self, path: str, old: Definition) -> Definition | None:
        """The new definition beside it that is nearly the same, and no nearer to another."""
        before, now = self._base.outline(path), self._changer.outline(path)

        def only_in(outline: Outline, other: Outline) -> list[Definition]:
            alike = (d for d in outline.definitions if d.kind is old.kind)
            return [d for d in alike if d.name[:-1] == old.name[:-1] and not other.named(d.name)]

        def likeness(one: Definition, other: Definition) -> float:
            tokens = _tokens(self._base, path, one), _tokens(self._changer, path, other)
            return SequenceMatcher(None, *tokens, autojunk=False).ratio()

        new = max(_nearest(only_in(now, before), old), key=partial(likeness, old), default=None)
        if new is None or (best := likeness(old, new)) < _ALIKE:
            return None
        rivals = _nearest(only_in(before, now), new)
        return None if any(likeness(each, new) > best for each in rivals) else new

    def _moved(self, step: Step, old: Definition) -> Place | None:
        word, language = step.name[-1].encode(errors="replace"), languages.name_of(step.path)
        for path in self._changer.changed()[: limits.SOURCE_FILES]:
            with suppress(UnsureError):
                if languages.name_of(path) == language and word in (
                    self._changer.text(path) or b""
                ):
                    found = self._changer.outline(path).named(step.name)
                    kinds = [each.kind for each in self._base.outline(path).named(step.name)]
                    if found and found[0].kind is old.kind and old.kind not in kinds:
                        return Place(path, found[0].line)
        return None

    def _moved_file(self, path: str) -> str | None:
        tip = self._base.side.tip
        found = Renames(self._room, self._changer.side, tip, [path]).found if tip else {}
        return found[path][0] if path in found else None

    def _where_it_was(self, path: str, old: Definition) -> Place:
        """The end of the definition that stood before it, if that is still there."""
        now = self._changer.outline(path)
        earlier = [
            each
            for each in self._base.outline(path).definitions
            if each.line < old.line and (each.last_line <= old.line or each.name == old.name[:-1])
        ]
        kept = next((found for each in reversed(earlier) if (found := now.named(each.name))), None)
        if not kept:
            return Place(path, 1)
        is_its_owner = kept[0].name == old.name[:-1]
        return Place(path, kept[0].line if is_its_owner else kept[0].last_line)


def _nearest(definitions: Sequence[Definition], to: Definition) -> list[Definition]:
    return sorted(definitions, key=lambda each: abs(each.line - to.line))[:_CANDIDATES]


def _tokens(files: Files, path: str, definition: Definition) -> list[bytes]:
    """The first tokens of a definition, without its own name."""
    lines = (files.text(path) or b"").split(b"\n")[definition.line - 1 : definition.last_line]
    name = definition.name[-1].encode(errors="replace")
    return [each for each in _TOKEN.findall(b" ".join(lines)) if each != name][:_TOKENS_COMPARED]
