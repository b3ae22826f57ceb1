"""The kinds of collision, and how each is shown. Their names are public.

Editors and the dashboard are sent what is here, and keep no list of their own.
"""

from typing import Literal, NamedTuple

CONFLICT = "conflict"
BREAKS = "breaks"
OVERWRITE = "overwrite"
STALE_READ = "stale-read"
BRANCH = "branch"
SHARED_FILE = "shared-file"
THEIRS_ONLY = "theirs-only"  # no collision yet, but worth knowing before an edit


class Appearance(NamedTuple):
    severity: Literal["warning", "notice", "info", "none"]  # only a warning calls for action
    sign: str  # where there is no room for words
    label: str
    noun: str = ""  # for counting, as in "2 breaks"


# The worst first.
APPEARANCES = {
    CONFLICT: Appearance("warning", "✕", "conflict", "conflict"),
    BREAKS: Appearance("warning", "↯", "breaks", "break"),
    OVERWRITE: Appearance("warning", "!", "overwrite", "overwrite"),
    STALE_READ: Appearance("warning", "↶", "stale read", "stale-read"),
    BRANCH: Appearance("notice", "=", "same branch", "shared branch"),
    SHARED_FILE: Appearance("info", "≈", "merges cleanly", "shared file"),
}
RESOLVABLE = Appearance("info", "+", "resolvable conflict", "resolvable conflict")
WARNINGS = tuple(kind for kind, look in APPEARANCES.items() if look.severity == "warning")
OF_MERGES = (CONFLICT, BREAKS)  # an agent is told of these, and never refused for them
