"""Tools on the timeline and its sessions."""

import time
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import Field

from elbowroom import config, limits
from elbowroom.agents import logging_edits, recent_conflicts
from elbowroom.agents.callers import Caller
from elbowroom.errors import ElbowroomError
from elbowroom.mcp.registry import WHERE, Name, Paths, tool
from elbowroom.memory import screening, upkeep
from elbowroom.memory.timeline import current_session, query, render, sessions, statistics
from elbowroom.memory.timeline.query import Filter
from elbowroom.repo.room import spelled
from elbowroom.text import age, count, listing, one_line

Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]
Minutes = Annotated[float, Field(gt=0)]
Names = Annotated[list[Name], Field(max_length=limits.TAGS)]
Prose = Annotated[str, Field(max_length=limits.NOTE_CHARS)]


@tool("core", "adds", "agent_id", WHERE)
def log(
    caller: Caller,
    action: Annotated[Name, Field(min_length=1)],
    content: dict[str, Any],
    tags: Names | None = None,
    *,
    isolate: bool = False,
) -> str:
    """Add an event to the shared timeline. Actions, with content: cmd_run {command, exit_code,
    output}; file_edit {file_path, description, diff}; decision {decision, rationale};
    test_result {test_suite, status}; todos {items: [{task, status}]}; or any other."""
    room = caller.room
    event, replaced = logging_edits.log(room, caller.peer, caller.name, action, content, tags or ())
    if isolate:
        current_session.isolate(room, caller.peer, event)
    answer = f"logged: {render.gist(event)} (evt_{event.seq})"
    if replaced:
        answer += f"\nThis replaced lines that {listing(replaced)} had just written; tell them."
    return answer


@tool("core", "reads", WHERE)
def get_recent(
    caller: Caller,
    limit: Limit | None = None,
    detail: Literal["minimal", "normal", "full"] | None = None,
    since_cursor: str | None = None,
    related_to: Paths | None = None,
    action_types: Names | None = None,
    tags: Names | None = None,
) -> str:
    """What others did lately, oldest first, without edits that were undone. Pass the last cursor
    to get only what is new."""
    room, settings = caller.room, config.load()
    files = [spelled(room, name) for name in related_to or ()]
    wanted = Filter(
        action_types or (), tags or (), files, first_seq=current_session.boundary(room, caller.peer)
    )
    page = query.recent(room, wanted, limit or settings.default_limit, _seq(since_cursor))
    if not page.events and not page.more:
        return "no recent activity"
    level = detail or settings.default_detail
    shown = [render.render(event, level, settings.max_payload_chars) for event in page.events]
    return "\n".join([*shown, *(["(more)"] if page.more else []), f"cursor: evt_{page.cursor}"])


def _seq(cursor: str | None) -> int | None:
    if not cursor:
        return None
    digits = cursor.strip().removeprefix("evt_")
    if not (digits.isascii() and digits.isdigit() and len(digits) < 18):
        raise ElbowroomError("`since_cursor` looks like evt_12, as the last answer gave it")
    return int(digits)


@tool("core", "reads", WHERE)
def check_conflicts(caller: Caller, time_window: Minutes = 60, files: Paths | None = None) -> str:
    """Files on which workers conflict. `files` are parts of paths; `time_window` is minutes."""
    return recent_conflicts.answer(caller.room, caller.peer, time_window, files or ())


@tool("core", "adds", "agent_id", WHERE)
def start_session(
    caller: Caller, name: Name | None = None, description: Prose | None = None, isolate: bool = True
) -> str:
    """Begin a named piece of work. With `isolate`, your get_recent skips earlier events."""
    session = current_session.start(
        caller.room, caller.peer, caller.name, name, description, isolate
    )
    return f"session started: {session.title} ({session.id})"


@tool("core", "adds")
def end_session(caller: Caller, session_id: str | None = None, summary: Prose | None = None) -> str:
    """End a session, by default yours. The next agent is handed its summary."""
    room = caller.room
    if session_id:
        session = sessions.find(room, session_id)
        sessions.end(room, session, summary)
    else:
        session = current_session.end(room, caller.peer, caller.name, summary)
    return f"session ended: {session.title}"


@tool("timeline", "reads", WHERE)
def list_sessions(caller: Caller, active_only: bool = True, limit: Limit = 10) -> str:
    """Sessions, newest first: ● active, ○ ended."""
    return (
        "\n".join(
            f"{'○' if each.ended_at else '●'} {each.title} ({age(time.time() - each.started_at)}) "
            f"by {one_line(each.started_by)} [{each.id}]"
            for each in sessions.listed(caller.room, active_only, limit)
        )
        or "no sessions"
    )


@tool("timeline", "adds")
def switch_session(caller: Caller, session_id: str) -> str:
    """Put your later events in this session. One that has ended opens again."""
    session = sessions.find(caller.room, session_id)
    current_session.switch(caller.room, caller.peer, session)
    return f"switched to: {session.title}"


@tool("timeline", "reads")
def get_session_events(
    caller: Caller,
    session_ids: Annotated[Names, Field(min_length=1)],
    since_cursor: str | None = None,
) -> str:
    """All events of these sessions, oldest first, undone edits included."""
    wanted = Filter(sessions=[sessions.find(caller.room, key).id for key in session_ids])
    found = list(
        islice(query.after(caller.room, wanted, _seq(since_cursor) or 0), limits.RESULTS + 1)
    )
    chars = config.load().max_payload_chars
    shown = [render.render(event, "normal", chars) for event in found[: limits.RESULTS]]
    more = [f"(more)\ncursor: evt_{found[-2].seq}"] if len(found) > limits.RESULTS else []
    return "\n".join([*shown, *more]) or "no events"


@tool("timeline", "reads")
def activity_log(
    caller: Caller, sinceMinutes: Minutes = 1440, sessionId: Name | None = None, limit: Limit = 200
) -> dict[str, Any]:
    """Events as JSON, newest first. `sessionId` keeps those of one peer or session."""
    wanted = Filter(author=sessionId, since=time.time() - sinceMinutes * 60)
    return {
        "events": [
            {
                "id": f"evt_{event.seq}",
                "sessionId": event.agent,
                "type": event.action,
                "payload": event.content,
                "createdAt": round(event.created_at * 1000),
            }
            for event in islice(query.newest_first(caller.room, wanted), limit)
        ]
    }


@tool("timeline", "reads", WHERE)
def get_tags(caller: Caller, with_counts: bool = True) -> str:
    """The tags in use, commonest first."""
    counts = [(one_line(tag), number) for tag, number in statistics.tag_counts(caller.room)]
    if with_counts:
        return "\n".join(f"{tag} ({number})" for tag, number in counts) or "no tags"
    return ", ".join(sorted(tag for tag, _ in counts)) or "no tags"


@tool("timeline", "removes", WHERE)
def cleanup(
    caller: Caller,
    scope: Literal["all", "project", "session"],
    session_id: str | None = None,
    force: bool = False,
    archive: bool = True,
) -> str:
    """Archive and remove the scope's events that are past retention; with `force`, all of them and
    its sessions. It archives whatever `archive` says, and never touches knowledge."""
    room = caller.room
    if scope == "session" and not session_id:
        raise ElbowroomError("`session_id` is required when `scope` is session")
    session = sessions.find(room, session_id).id if session_id and scope == "session" else None
    project = room.project if scope == "project" else None
    screening.screen(room)
    removed = upkeep.remove(room.space, project, session, expired_only=not force)
    where = f", archived in {room.space.directory}/archives" if any(removed) else ""
    freed = f"{removed.bytes / 1024:.1f} KB freed"
    counts = f"{count(removed.events, 'event')}, {count(removed.sessions, 'session')}"
    return f"deleted {counts}, {freed}{where}"
