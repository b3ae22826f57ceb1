"""Which agent wrote a line, and what it was asked. Only at the line's end, where no symbol is."""

import time

from lsprotocol import types

from elbowroom.authorship import lines
from elbowroom.lsp.hover import ago, literal, words
from elbowroom.lsp.positions import Positions
from elbowroom.lsp.views import View
from elbowroom.supervision import why
from elbowroom.supervision.why import Reason

_ASKED_CHARS, _SAID_CHARS = 160, 160


def at(view: View, text: str, position: types.Position) -> str | None:
    """`text` is the buffer as it is now, which may be newer than the view."""
    positions = Positions(text, view.positions.codec)
    line, held = positions.line_of(position), lines.split(text.encode(errors="replace"))
    if line > len(held) or not held[line - 1].strip():
        return None
    if position < positions.range_of((line, line)).end:
        return None
    room = view.window.room
    [reason] = why.in_text(room, room.here, view.path, held, (line, line), will_ask_again=True)
    return _markdown(reason) if reason.is_agents else None


def _markdown(reason: Reason) -> str:
    work = reason.work
    verb = "Written" if reason.is_certain else "Probably written"
    facts = [
        f"{verb} by **{words(work.author or '')}**",
        ago(reason.at or time.time()),
        literal(reason.commit[:7]) if reason.commit else "not committed",
    ]
    if earlier := {each.author for each in reason.earlier} - {work.author}:
        facts.append(f"after {words(', '.join(sorted(filter(None, earlier))))}")
    parts = [" · ".join(facts)]
    if asked := work.task or work.prompt:
        parts.append(f"Asked: “{words(asked, _ASKED_CHARS)}”")
    if work.said:
        parts.append(f"Said: “{words(work.said, _SAID_CHARS)}”")
    return "  \n".join(parts)
