"""The code behind `scripts/`. It runs before anything is installed: standard library only."""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("Elbowroom needs Python 3.11 or later as `python3`.")
