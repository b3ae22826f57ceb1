"""One sentence on a break: who did what, where, and what to write instead."""

from collections.abc import Sequence

from elbowroom.breaks.model import Break, Change, Gap
from elbowroom.collisions.model import TheirPlace
from elbowroom.text import Range, line_numbers, listing, one_line

_PLACES_LISTED = 3
# What was done to the name, without and with what there is instead.
_DEEDS = {
    Change.REMOVED: ("removed {}", ""),
    Change.RENAMED: ("renamed {}", "renamed {} to {}"),
    Change.MOVED: ("moved {}", "moved {} to {}"),
    Change.HIDDEN: ("made {} private", ""),
    Change.PARAMETERS: ("changed the parameters of {}", "changed the parameters of {} to {}"),
    Change.IMPORT_DROPPED: ("dropped the import of {}", ""),
    Change.MODULE_REMOVED: ("deleted {}", ""),
    Change.MODULE_MOVED: ("moved {}", "moved {} to {}"),
    Change.PARENT_GONE: ("removed or renamed the migration {}", "renamed the migration {} to {}"),
}
_NAMES_THE_FILE = (Change.MOVED, Change.MODULE_REMOVED, Change.MODULE_MOVED)
_CAN_FOLLOW = (Change.RENAMED, Change.MOVED, Change.MODULE_MOVED, Change.PARAMETERS)


def of_gap(gap: Gap, they: str) -> str:
    """Why a break may have been missed. `they` names the other side."""
    if gap.path is None:
        return gap.why if gap.is_mine else f"in {they}, {gap.why}"
    return f"{gap.path}{'' if gap.is_mine else f' in {they}'} {gap.why}"


def sentence(
    found: Break,
    who: str,
    mine: Sequence[Range],
    theirs: Sequence[TheirPlace],
    user: str | None = None,
) -> str:
    """Describes a break to the reader, who wrote my side unless `user` names another author.

    An empty `name` or `instead` is one that the reader may not see.
    """
    where = listing([each.label for each in theirs], _PLACES_LISTED)
    if found.change not in _DEEDS:
        return f"{who} {_of_both(found, where)}."
    without, with_instead = _DEEDS[found.change]
    form = with_instead if found.instead and with_instead else without
    deed = form.format(_code(found.name), _code(found.instead))
    if found.is_my_change:
        uses = _uses(found, len(theirs) > 1)
        added = f"new {uses}" if len(theirs) > 1 else f"a new {uses}"
        return f"{who} has {added} in {where}, and you {deed}; their {uses} {_fate(found)}."
    if found.change not in _NAMES_THE_FILE:
        deed += f" in {where}"
    elif theirs[0].is_unsaved:
        deed += " (unsaved)"
    uses = _uses(found, sum(last - first + 1 for first, last in mine) > 1)
    whose = f"{user}'s" if user else "your"
    return f"{who} {deed}; {whose} {uses} on {line_numbers(mine)} {_fate(found)}."


def _of_both(found: Break, where: str) -> str:
    name, instead = _code(found.name), _code(found.instead)
    if found.change is Change.DEFINED_TWICE:
        return (
            f"also defines {name if found.name else 'this name'}, in {where}; the merge will have "
            "it twice, so rename or drop one"
        )
    if found.change is Change.SAME_NUMBER:
        advice = f"the next free one is {instead}" if found.instead else "renumber one of the two"
        return f"also took the number {name}, in {where}; {advice}"
    return (
        f"also added a migration after {name if found.name else 'the same parent'}, in {where}; "
        f"when the branches meet, make yours follow {instead if found.instead else 'theirs'}"
    )


def _uses(found: Break, are_several: bool) -> str:
    noun = "call" if found.is_call else "use"
    if found.change is Change.PARENT_GONE:
        noun = "reference"
    return f"{noun}s" if are_several else noun


def _fate(found: Break) -> str:
    if found.in_one_checkout:
        return "must change now"
    if found.change in _CAN_FOLLOW or found.instead:
        return "must change when the branches meet"
    if found.change is Change.IMPORT_DROPPED:
        return "will fail after the merge, unless the import is put back"
    return "will fail after the merge"


def _code(text: str) -> str:
    return "`" + one_line(text).replace("`", "'") + "`"
