"""Python: how its modules are found, how its classes inherit, and how its text is read."""

from elbowroom.breaks.symbols.languages.python.resolving import Python

LANGUAGE = Python
