"""Who changed these lines, and how. Others' text is escaped or fenced, never read as Markdown."""

import re
import time

from lsprotocol import types

from elbowroom.collisions import quoting
from elbowroom.collisions.model import Collision, Party
from elbowroom.editor import marks
from elbowroom.editor.marks import Mark
from elbowroom.lsp.views import View
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.timeline import query
from elbowroom.memory.timeline.events import FILE_EDIT
from elbowroom.text import age, one_line, redaction

_CHANGES, _DIFF_LINES, _ITEMS = 4, 24, 3


def literal(text: str, limit: int = 200) -> str:
    """The text as a code span. Editors make links of URLs and icons of `$(name)` outside one."""
    text = one_line(text, limit)
    ticks = "`" * (_longest_run(text) + 1)
    return f"{ticks} {text} {ticks}"


def words(text: str, limit: int = 200) -> str:
    """The text as it is, unless Markdown would make something of it."""
    text = one_line(text, limit)
    plain = re.fullmatch(r"[\w ,;:'\"?!%=+/.…-]*", text) and not re.search(
        r"//|www\.|\b_|_\b", text
    )
    return text if plain else literal(text, limit)


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def at(view: View, position: types.Position) -> str | None:
    line = view.positions.line_of(position)
    found = [change for change in view.changes if _is_about(change, line)][:_CHANGES]
    breaks = [
        each
        for each in view.collisions
        if each.broken and any(first <= line <= last for first, last in each.ranges or [(1, 1)])
    ]
    parts = [_break(view, each) for each in breaks[:_CHANGES]]
    parts += [_change(view, change) for change in found]
    if not parts:
        return None
    if items := knowledge.about_file(view.window.room, view.path):
        parts.append(
            "\n\n".join(
                f"**{item.type.title()}:** {words(item.title + item.mark)}  \n"
                f"{words(item.content, 300)}"
                for item in items[:_ITEMS]
            )
        )
        if (more := len(items) - _ITEMS) > 0:
            command = literal(knowledge.list_command(view.path), 300)
            parts[-1] += f"\n\n{more} more on this file: {command}"
    return "\n\n---\n\n".join(parts)


def _is_about(change: Mark, line: int) -> bool:
    """True if the line is one of theirs, or one of mine that clashes with them."""
    first, last = change.lines
    mine = change.collision.ranges if change.collision and change.clashes else []
    return first <= line <= last or any(
        a <= line <= b and a <= last + 1 and first <= b + 1 for a, b in mine
    )


def _break(view: View, collision: Collision) -> str:
    party, broken, places = collision.peer, collision.broken, collision.their_places[:_ITEMS]
    facts = [
        *_who(party),
        *(["unsaved"] if any(place.is_unsaved for place in places) else []),
        "**breaks**" if broken and broken.in_one_checkout else "**merges with yours, and breaks**",
    ]
    parts = [" · ".join(facts), *([f"“{words(party.doing)}”"] if party.doing else [])]
    links = []
    for place in places:
        label, uri = literal(place._replace(is_unsaved=False).label), view.uri_of(collision, place)
        links.append(f"[{label}]({uri}#L{place.line or 1})" if uri else label)
    if broken:
        change = f" → {literal(broken.instead)}" if broken.instead else ""
        parts.append(f"{literal(broken.name)}{change} · see {', '.join(links)}")
    return "\n\n".join(parts)


def _who(party: Party) -> list[str]:
    branch = party.branch if party.branch != party.name else None
    return [f"**{words(party.name)}**", *([f"on {literal(branch)}"] if branch else [])]


def _change(view: View, change: Mark) -> str:
    party, moment = change.party, marks.when(view.window.room, change)
    overlap = change.collision.overlap if change.collision else None
    facts = [
        *_who(party),
        overlap is None and "in this worktree",
        moment and ago(moment),
        overlap and overlap.theirs and overlap.theirs.unsaved_by and "unsaved",
        change.is_in_the_way and "**conflicts with yours**",
        change.clashes and not change.is_in_the_way and "resolvable conflict with yours",
    ]
    parts = [" · ".join(fact for fact in facts if isinstance(fact, str) and fact)]
    if party.doing:
        parts.append(f"“{words(party.doing)}”")
    if diff := "\n".join(_diff(view, change)):
        fence = "`" * max(3, _longest_run(diff) + 1)
        parts.append(f"{fence}diff\n{diff}\n{fence}")
    return "\n\n".join(parts)


def ago(moment: float) -> str:
    seconds = time.time() - moment
    return "just now" if seconds < 60 else f"{age(seconds)} ago"


def _diff(view: View, change: Mark) -> list[str]:
    overlap, hunk = change.collision and change.collision.overlap, change.hunk
    if not overlap or hunk is None:
        return _logged_diff(view, change)
    if not quoting.may_quote(overlap, view.window.peer):
        return []
    return quoting.of_hunks(overlap, [hunk], _DIFF_LINES)


def _logged_diff(view: View, change: Mark) -> list[str]:
    """The edit's diff from the timeline, since in this worktree the old lines are gone."""
    if redaction.is_secret_named(view.path) or change.at is None:
        return []
    wanted = query.Filter([FILE_EDIT], author=change.party.id, since=change.at - 2)
    nearby = query.newest_first(view.window.room, wanted, before=(change.at + 2, 0))
    edits = [event for event in nearby if event.files[:1] == [view.path]]
    closest = min(edits, key=lambda event: abs(event.created_at - (change.at or 0)), default=None)
    diff = redaction.mask(str(closest.content.get("diff", ""))) if closest else ""
    lines = [line for line in diff.split("\n") if re.match(r"[+-](?!\+\+ |-- )", line)]
    return quoting.of_diff(lines, _DIFF_LINES)
