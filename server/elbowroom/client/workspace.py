"""Which folder a payload is about, where it may come from a window with several roots.

Cursor sends `workspace_roots`. Its `cwd` may be empty, and the user's hooks run in ~/.cursor.
Every hook loads this module, so it imports no library.
"""

from elbowroom.client import opt_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_PLACE_KEYS = ("file_path", "path", "notebook_path", "working_directory", "cwd")


def roots_of(payload: "Mapping[str, object]") -> list[str]:
    roots = payload.get("workspace_roots")
    return list(filter(None, map(_path, roots))) if isinstance(roots, list) else []


def folder_of(payload: "Mapping[str, object]", gated_host: str = "") -> str | None:
    """The root that holds the call's file or folder decides, and else the first root.

    With `gated_host`, an event of the whole session goes to the first that is set up for that host.
    """
    roots, cwd = roots_of(payload), _path(payload.get("cwd"))
    if root := _root_holding(_place_of_call(payload), roots):
        return cwd if _root_holding(cwd, roots) == root else root
    if cwd or not roots:
        return cwd or None
    if "tool_input" in payload or "file_path" in payload:  # a relative path starts there
        return roots[0]
    set_up = (root for root in roots if gated_host and opt_in.is_set_up(root, gated_host))
    return next(set_up, roots[0])


def _place_of_call(payload: "Mapping[str, object]") -> str:
    arguments = payload.get("tool_input")
    fields = arguments if isinstance(arguments, dict) else payload
    return next(filter(None, (_path(fields.get(key)) for key in _PLACE_KEYS)), "")


def _path(value: object) -> str:
    """On Windows a root comes as the path of a URI, `/c:/Users/me`."""
    if not isinstance(value, str):
        return ""
    has_drive = value[:1] == "/" and value[1:2].isalpha() and value[2:4] in (":", ":/")
    return f"{value[1:3]}/{value[4:]}" if has_drive else value


def _root_holding(path: str, roots: list[str]) -> str | None:
    holders = [root for root in roots if _comparable(path).startswith(_comparable(root))]
    return max(holders, key=len) if path and holders else None


def _comparable(path: str) -> str:
    if path[1:2] == ":":
        path = path.replace("\\", "/").lower()
    return path.rstrip("/") + "/"
