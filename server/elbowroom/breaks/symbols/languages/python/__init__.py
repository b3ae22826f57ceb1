"""Python: how its modules are found, how its classes inherit, and how its text is read.

Modules are sought in each folder above the file that is not a package, in that folder's `src/`,
`lib/` and `python/`, and then in the repository's other projects. A name that is gone is uncertain
if a `__getattr__`, a metaclass, an unknown decorator or a library's base class may supply it.

Not found:
- Uses under `hasattr`, or under a `try` or `with` that expects the error; names in strings.
- Arguments with `*` or `**`, of a function with an unknown decorator, or of a dataclass whose base
  changed.
- An import that was dropped inside a function, and one name imported from two places.
- Compiled modules without a stub, and files that shadow the standard library.
"""

from elbowroom.breaks.symbols.languages.python.resolving import Python

LANGUAGE = Python
