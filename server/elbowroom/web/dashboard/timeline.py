"""The dashboard's routes for the timeline. Rows carry the names of Wormhole's columns."""

import json
from bisect import bisect_left
from itertools import islice
from typing import Annotated, Any

from pydantic import Field

from elbowroom import limits
from elbowroom.hosts.colours import colour_of
from elbowroom.memory.timeline import query, sessions, statistics
from elbowroom.peers import peers, presence
from elbowroom.peers.colours import Colours
from elbowroom.store.payloads import words_in
from elbowroom.text import milliseconds, shorten
from elbowroom.web.dashboard.projects import Question, ShownProject

Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]
Cursor = Annotated[str, Field(pattern=r"^-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?_[0-9]{1,18}$")]

_BRIEF_CHARS = 200


class _OfEvents(Question):
    session: str | None = None
    agent: str | None = None
    action: str | None = None
    tag: str | None = None
    file: str | None = None  # its edits, as "Most edited files" counts them
    text: str = ""
    turns: bool = False
    before: Cursor | None = None
    limit: Limit = 100

    def wanted(self) -> query.Filter:
        return query.Filter(
            actions=_as_list(self.action),
            tags=_as_list(self.tag),
            sessions=_as_list(self.session),
            author=self.agent,
            text=self.text,
            edited=self.file,
            with_turns=self.turns,
        )

    def start(self) -> tuple[float, int] | None:
        at, _, seq = (self.before or "").partition("_")
        return (float(at), int(seq)) if self.before else None


class Events(_OfEvents):
    def answer(self, project: ShownProject) -> object:
        found = query.newest_first(project.room, self.wanted(), self.start(), expected=self.limit)
        judge, colours = query.Judge(project.room), Colours(colour_of).among(project.room.space, ())
        return [
            {
                "id": event.seq,
                "agent_id": event.agent,
                "action": event.action,
                "payload": json.dumps(event.content, ensure_ascii=False),
                "timestamp": milliseconds(event.created_at),
                "project_path": project.name,
                "session_id": event.session_id,
                "tags": json.dumps(event.tags, ensure_ascii=False) if event.tags else None,
                "files": event.files,
                "fields": [_field(name, value) for name, value in event.content.items()],
                "colour": colours.of(event.agent),
                "stale": project.is_on_disk and judge.is_stale(event),
                "cursor": _cursor(event.created_at, event.seq),
            }
            for event in islice(found, self.limit)
        ]


class EventCount(_OfEvents):
    """How many match, how many of them are newer than the page, and where the newer page starts."""

    def answer(self, project: ShownProject) -> object:
        places, start = query.places(project.room, self.wanted()), self.start()
        newer = places[bisect_left(places, start) :] if start else []
        before = _cursor(*newer[self.limit]) if len(newer) > self.limit else None
        return {"total": len(places), "newer": len(newer), "newer_page": before}


class Stale(Question):
    """Which events are stale. It is polled, because a revert changes a file and not the space."""

    ids: Annotated[str, Field(pattern=r"^([0-9]{1,18},?)*$", max_length=20 * limits.RESULTS)] = ""

    def answer(self, project: ShownProject) -> object:
        seqs = [int(each) for each in self.ids.split(",") if each]
        judge, found = query.Judge(project.room), query.numbered(project.room, seqs)
        return {event.seq: project.is_on_disk and judge.is_stale(event) for event in found}


def _cursor(at: float, seq: int) -> str:
    return f"{at!r}_{seq}"


def _field(name: str, value: Any) -> dict[str, str]:
    """A field as text, because a browser would round large numbers."""
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    return {"name": name, "text": text, "brief": shorten(" · ".join(words_in(value)), _BRIEF_CHARS)}


def _as_list(value: str | None) -> list[str]:
    return [value] if value else []


class Sessions(Question):
    limit: Limit = limits.RESULTS

    def answer(self, project: ShownProject) -> object:
        counts = statistics.listed_per_session(project.room)
        active = sessions.active(project.room)
        return [
            session._asdict()
            | {
                "project_path": project.name,
                "started_at": milliseconds(session.started_at),
                "ended_at": session.ended_at and milliseconds(session.ended_at),
                "active": int(session.id in active),
                "event_count": counts.get(session.id, 0),
            }
            for session in sessions.listed(project.room, False, self.limit)
        ]


class Stats(Question):
    def answer(self, project: ShownProject) -> object:
        room = project.room
        agents, actions = statistics.agents_and_actions(room)
        total, active = sessions.counts(room)
        names, prompted = [name for name, _ in agents], statistics.agents_with_turns(room)
        present = presence.here(room) if project.is_on_disk else []
        here = [each.peer.name for each in present if each.peer.kind == peers.AGENT]
        return {
            "totalEvents": sum(number for _, number in agents),
            "totalSessions": total,
            "activeSessions": active,
            "agents": names,
            "allAgents": list(dict.fromkeys([*names, *prompted, *here])),
            "agentsHere": here,
            "hasTurns": bool(prompted),
            "agentCounts": _counted("agent_id", agents),
            "actionTypes": _counted("action", actions),
            "files": _counted("file_path", statistics.edited_files(room)),
            "activity": [
                {"timestamp": milliseconds(start), "count": number}
                for start, number in statistics.activity(room)
            ],
        }


class Tags(Question):
    def answer(self, project: ShownProject) -> object:
        return _counted("tag", statistics.tag_counts(project.room))


def _counted(column: str, counts: statistics.Counts) -> list[dict[str, object]]:
    return [{column: name, "count": number} for name, number in counts]
