"""GitPython's command wrapper. Its own readers fail on reftable and SHA-256, and are not used."""

import os
import sys

# As it is imported, GitPython runs `git version` with no time limit, and raises if there is no git.
# A program that uses our Python API may use GitPython too, which then needs that probe.
_WHILE_IMPORTING = {"GIT_PYTHON_REFRESH": "quiet"}
if "elbowroom.api" not in sys.modules:
    _WHILE_IMPORTING["GIT_PYTHON_GIT_EXECUTABLE"] = os.devnull

_added = _WHILE_IMPORTING.keys() - os.environ.keys()
os.environ.update({name: _WHILE_IMPORTING[name] for name in _added})
try:
    from git import Git
finally:
    for _name in _added:
        del os.environ[_name]

__all__ = ["Git"]
