"""A plan in words, the same for the terminal, the editor and the dashboard."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from elbowroom.landing.model import (
    BREAKS,
    CONFLICT,
    UNCHECKED,
    Forecast,
    Obstacle,
    Plan,
    Settlement,
)
from elbowroom.text import count, listing, one_line, printable

READY, SKIPPED = "ready", "skipped"
_DETAILS_SHOWN = 9
_NAMES_SHOWN = 10
_NAME_COLUMN = 30
_LINE_CHARS = 600


class Row(NamedTuple):
    branch: str
    state: str  # ready, skipped, or the kind of its obstacle
    place: int | None  # in the order, from 1
    ahead: int
    has_worktree: bool
    uncommitted: Sequence[str]
    reason: str = ""
    details: Sequence[str] = ()


def rows(plan: Plan) -> Iterator[Row]:
    def row(name: str, state: str, place: int | None = None) -> Row:
        each, dirty = plan.branches[name], plan.uncommitted.get(name, ())
        return Row(name, state, place, each.ahead, bool(each.worktrees), dirty)

    for place, name in enumerate(plan.order, 1):
        details = [settled(plan.settled[name])] if name in plan.settled else []
        yield row(name, READY, place)._replace(details=details)
    for name, obstacle in (plan.blocked | plan.unchecked).items():
        details = [*obstacle.details[1:]] if obstacle.kind == UNCHECKED else [*obstacle.details]
        if details[_DETAILS_SHOWN:]:
            details[_DETAILS_SHOWN:] = [f"… and {len(details) - _DETAILS_SHOWN} more"]
        yield row(name, obstacle.kind)._replace(reason=reason_of(obstacle), details=details)
    for name, reason in plan.skipped.items():
        yield row(name, SKIPPED)._replace(reason=reason)


def reason_of(obstacle: Obstacle) -> str:
    rivals = listing(obstacle.rivals)
    where = f" in {listing(obstacle.paths)}" if obstacle.paths else ""
    if obstacle.kind == UNCHECKED:
        return obstacle.details[0]
    if obstacle.is_inherited:
        return f"is stacked on {rivals}, which is blocked"
    if obstacle.kind == CONFLICT:
        return f"conflicts with {rivals}{where}"
    if obstacle.kind == BREAKS:
        return f"merges with {rivals}, and breaks"
    return f"fails the test when merged with {rivals}"


def summary(plan: Plan) -> str:
    total = len(plan.order) + len(plan.obstacles)
    if not total:
        return f"Nothing to merge into {plan.into}."
    tested = ", and the test passes on the result" if plan.was_tested and plan.order else ""
    branches = "branch" if total == 1 else "branches"
    share = f"{len(plan.order)} of {total} {branches}"
    if plan.hindrances:
        return f"{share} would merge into {plan.into}{tested}, but something is in the way."
    return f"{share} can be merged into {plan.into}{tested}."


def hindrances(plan: Plan) -> list[str]:
    """Those of plain git and those of `land`."""
    found = [*plan.hindrances, *(plan.land.plan.hindrances if plan.land else ())]
    return [one_line(each, _LINE_CHARS) for each in dict.fromkeys(found)]


def settled(files: Settlement) -> str:
    parts = [
        files.resolved and f"resolved: {listing(files.resolved)}",
        files.proposed and f"merged for the test to confirm: {listing(files.proposed)}",
        files.to_lock and f"still to be locked again by its tool: {listing(files.to_lock)}",
    ]
    return one_line("; ".join(str(each) for each in parts if each), _LINE_CHARS)


def forecast(land: Forecast) -> list[str]:
    """What `land` would do beyond plain git, and what it would still have to find out."""
    plan = land.plan
    lines = [f"{name}: {settled(files)}" for name, files in plan.settled.items()]
    lines += [f"{name} is skipped, as it {reason}" for name, reason in plan.held.items()]
    if land.needs_test:
        lines.append(f"With --test COMMAND, it could also land {listing(land.needs_test)}.")
    subject = "It would refuse now. With nothing in the way, it" if plan.hindrances else "It"
    lands = f"{subject} would land {listing(plan.order, _NAMES_SHOWN) or 'nothing'}"
    has_to_test = land.test and plan.order and not plan.was_tested
    if lines or has_to_test or plan.hindrances:
        lines.insert(0, f"{lands}, if the test passes." if has_to_test else f"{lands}.")
    return [one_line(line, _LINE_CHARS) for line in lines]


def as_text(plan: Plan, heading: str | None = None, ready: str = "Ready, in this order") -> str:
    ready = "After that, in this order" if plan.hindrances else ready
    titles = {READY: ready, UNCHECKED: "Could not check", SKIPPED: "Skipped"}
    width = min(max(map(len, plan.branches), default=0), _NAME_COLUMN)
    sections: dict[str, list[str]] = {}
    for row in rows(plan):
        sections.setdefault(titles.get(row.state, "Blocked"), []).extend(_lines(row, width))
    if plan.commands:
        sections["To merge"] = [f"  {command}" for command in plan.commands]
    if plan.land and (plan.land.plan.order or plan.land.needs_test):
        said = [f"    {line}" for line in forecast(plan.land)]
        sections["To land in one step"] = [f"  {plan.land.command}", *said]
    parts = [
        [heading or summary(plan), *hindrances(plan)],
        *([f"{title}:", *lines] for title, lines in sections.items()),
    ]
    if plan.notes:
        parts.append([one_line(note, _LINE_CHARS) for note in plan.notes])
    return printable("\n\n".join("\n".join(part) for part in parts))


def _lines(row: Row, width: int) -> Iterator[str]:
    number = f"{row.place}." if row.place else ""
    about = one_line(row.reason or count(row.ahead, "commit"), _LINE_CHARS)
    yield f"{number:>4} {row.branch:<{width}}  {about}"
    yield from (f"       {line}" for line in row.details)
    if row.uncommitted:
        files = one_line(listing(row.uncommitted), _LINE_CHARS)
        yield f"       uncommitted, so not judged: {files}"
