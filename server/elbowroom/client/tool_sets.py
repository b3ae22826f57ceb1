"""The sets in which MCP tools are offered."""

from elbowroom.errors import ElbowroomError
from elbowroom.system import origin

NAMES = ("core", "timeline", "memory", "team", "peers", "system")
ALL = "all"

# For hooks, which must know our tools from other servers' without loading them.
TOOL_NAMES = (
    "activity_log", "check_collision", "check_conflicts", "claim_files", "cleanup", "end_session",
    "get_recent", "get_session_events", "get_tags", "leave_note", "list_sessions", "log",
    "memory_delete", "memory_evict", "memory_list", "memory_list_conflicts", "memory_pressure",
    "memory_rebuild_index", "memory_resolve_conflict", "memory_retrieve", "memory_search",
    "memory_set_merge_strategy", "memory_stats", "memory_store", "peer_broadcast",
    "peer_check_messages", "peer_deregister", "peer_get", "peer_heartbeat", "peer_list",
    "peer_register", "peer_send_message", "read_notes", "release_files", "resume_project",
    "save_knowledge", "search_project_knowledge", "start_session", "switch_session",
    "system_health", "system_instances", "team_complete_task", "team_get_context",
    "team_get_status", "team_record_decision", "team_search", "team_start_task",
    "team_store_artifact", "team_store_context", "wait_for", "who_is_here", "why",
)  # fmt: skip


def chosen(given: str | None) -> list[str]:
    """As a flag gives them, else as `ELBOWROOM_TOOLS` does."""
    text = given or origin.environment().get("ELBOWROOM_TOOLS") or "core"
    names = text.lower().replace(",", " ").split()
    for name in names:
        if name not in (*NAMES, ALL):
            raise ElbowroomError(f"no tool set is named {name!r}; use {', '.join(NAMES)} or {ALL}")
    return names
