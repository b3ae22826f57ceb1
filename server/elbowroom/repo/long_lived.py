"""Branches that stay: work is landed on them, and they are neither landed nor removed unasked."""

import re

_NAMES = re.compile(
    r"main|master|trunk|default|dev|devel|develop|development|next|integration|stage|staging|qa|uat"
    r"|test|testing|alpha|beta|canary|nightly|preview|preprod|prod|production|live|gh-pages"
    r"|(releases?|stable|maint|maintenance|support|lts)(/.*|[-_]?v?\d.*)?"
    r"|v\d+|v?\d+(\.(\d+|x))+([-_](stable|maintenance|lts))?|\d+(-\d+)*-stable",
    re.IGNORECASE,
)


def is_long_lived(branch: str) -> bool:
    return bool(_NAMES.fullmatch(branch))
