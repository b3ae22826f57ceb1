"""Collisions and reports in words: a few short lines, with other peers' text set apart."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from elbowroom.collisions import kinds, quoting
from elbowroom.collisions.model import Collision
from elbowroom.collisions.report import Outcome, Report, Why
from elbowroom.collisions.whole_repository import WholeRepository
from elbowroom.merge import verdict
from elbowroom.peers.peers import Peer
from elbowroom.text import count, listing, one_line, quoted

_DETAILED = 3
_LISTED = 12
_OMISSIONS_LISTED = 5

CLEAR = "Clear: nothing collides."
NOT_FULLY_CHECKED = "Not fully checked: there may be collisions that are not listed."

ADVICE = {
    kinds.CONFLICT: "Match their change, keep off those lines, or agree with leave_note.",
    kinds.BREAKS: "Git will merge this without a warning. Tell the user, or agree with leave_note.",
    kinds.OVERWRITE: "Work elsewhere until they are done, or ask them with leave_note.",
    kinds.STALE_READ: "Read the file again, and keep their lines.",
}


def of_resolvable(found: Sequence[Collision]) -> str:
    """One line for all of them, since nothing is to be done."""
    places = list({each.path: each.place for each in found}.values())
    names = list(dict.fromkeys(each.peer.name for each in found))
    return (
        f"conflict {listing(places, _LISTED)} with {listing(names, 1)}. "
        "Carry on: `elbowroom resolve` keeps both changes."
    )


def headline(collision: Collision) -> str:
    kind = "elsewhere" if collision.kind == kinds.THEIRS_ONLY else collision.kind
    return f"{kind} {collision.place}".rstrip() + f": {collision.message}"


def in_detail(collision: Collision, viewer: Peer | None, most_lines: int = 12) -> list[str]:
    lines = [headline(collision)]
    if collision.peer.doing and collision.peer.doing not in collision.message:
        lines.append(f"  They say: {quoted(collision.peer.doing)}")
    return lines + [f"  | {line}" for line in quoting.their_change(collision, viewer, most_lines)]


def summary(report: Report) -> str:
    """The outcome in one line."""
    if report.outcome is Outcome.CLEAR:
        return CLEAR
    found = [f"{tally(report.collisions)}."] if report.outcome is Outcome.COLLIDES else []
    return " ".join([*found, *([NOT_FULLY_CHECKED] if report.reasons else [])])


def reason_lines(report: Report, *, files: bool = False, errors: bool = True) -> list[str]:
    """Why the check is not whole. Reasons about `files` repeat collisions that are listed."""
    return _first_few(
        [
            f"Could not check: {each.message}" if each.cause is Why.ERROR else each.message
            for each in report.reasons
            if files or each.cause is not Why.FILE
            if errors or each.cause is not Why.ERROR
        ]
    )


def left_out_lines(report: Report) -> list[str]:
    return _first_few([each.message for each in report.left_out])


def _first_few(lines: list[str]) -> list[str]:
    lines = list(dict.fromkeys(lines))  # a file of mine is unread for each side alike
    more = len(lines) - _OMISSIONS_LISTED
    return [*lines[:_OMISSIONS_LISTED], f"… and {more} more like that."] if more > 1 else lines


def report_lines(report: Report, viewer: Peer | None, advised: Sequence[str]) -> list[str]:
    """All that an agent is told of a report, except that it is clear."""
    found = sorted([*report.collisions, *report.changes], key=lambda each: not each.is_news)
    lines = [*reason_lines(report), NOT_FULLY_CHECKED] if report.reasons else []
    for number, collision in enumerate(found[:_LISTED]):
        detailed = number < _DETAILED and (collision in report.warnings or not report.warnings)
        lines += in_detail(collision, viewer) if detailed else [headline(collision)]
    if len(found) > _LISTED:
        lines.append(f"… and {len(found) - _LISTED} more; ask about fewer paths to see them.")
    return [*lines, *advised, *left_out_lines(report)]


def advice(warnings: Iterable[Collision]) -> list[str]:
    return list(dict.fromkeys(map(_advice_for, warnings)))


def _advice_for(collision: Collision) -> str:
    overlap = collision.overlap
    clashes = overlap.clashes if overlap and overlap.base and not overlap.cause else ()
    if clashes and all(map(verdict.both_only_added, clashes)):
        return "Unless their lines do the job of yours, carry on, and keep both at the merge."
    if not (collision.broken and collision.broken.in_one_checkout):
        return ADVICE[collision.kind]
    # Each is given its own step, so that they do not both mend it, in opposite ways.
    if collision.broken.is_my_change:
        return "You share this checkout. Let them change their use, or agree with leave_note."
    return "You share this checkout. Follow their change, or ask them with leave_note."


def within(limit: int, sections: Sequence[tuple[str, Sequence[str]]]) -> str:
    """Titled lists cut to `limit` characters. They take turns, so that none crowds out the rest."""
    sections = [
        (title, [one_line(line, 400) for line in lines]) for title, lines in sections if lines
    ]
    shown = [0] * len(sections)
    room_left = limit - sum(len(title) + len("\n\n… 99999 more") for title, _ in sections)
    for turn in range(max((len(lines) for _, lines in sections), default=0)):
        for number, (_, lines) in enumerate(sections):
            if shown[number] == turn < len(lines) and len(lines[turn]) + 3 <= room_left:
                room_left -= len(lines[turn]) + 3
                shown[number] += 1
    result = []
    for (title, lines), many in zip(sections, shown, strict=True):
        result += [title, *(f"- {line}" for line in lines[:many])]
        result += [f"… {len(lines) - many} more"] if many < len(lines) else []
    return "\n".join(result)


def tally(found: Sequence[Collision]) -> str:
    """A shared file counts once, however many share it."""
    distinct = {
        each.path if each.kind == kinds.SHARED_FILE else number: each.kind
        for number, each in enumerate(found)
    }
    counted = Counter(distinct.values())
    words = {kind: count(many, kinds.APPEARANCES[kind].noun) for kind, many in counted.items()}
    if resolvable := sum(each.resolvable for each in found):
        words[kinds.CONFLICT] += f" ({resolvable} resolvable)"
    return ", ".join(words.values())


def as_data(
    report: Report, people: dict[str, Any] | None, whole: WholeRepository | None = None
) -> dict[str, Any]:
    result = dict(people or {})
    result["collisions"] = [collision.as_json() for collision in report.collisions]
    if whole:
        result["repository"] = whole.as_json()
    notices = [each.message for each in report.omissions]
    extras = {"problems": report.problems, "notices": notices}
    return report.outcome_as_json() | result | {key: said for key, said in extras.items() if said}
