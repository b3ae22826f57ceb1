"""Lets `from elbowroom.package import module` load the module only when it is first used.

A hook needs about half of the code that it could reach, and an idle agent's service less. This
does what `importlib.util.LazyLoader` does, which in Python 3.11 is not safe among threads.

It is only for a process that ends soon after an upgrade. Another would mix two releases' modules.
"""

import importlib
import sys
from functools import partial
from types import ModuleType

_PACKAGES = """
    agents authorship breaks breaks.symbols checkpoints collisions edits git guard guard.shell
    guard.warnings mcp memory memory.keyvalue memory.knowledge memory.search memory.team
    memory.timeline merge news peers repo setup store sync system
"""


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> object:
        module = importlib.import_module(self.__name__)
        vars(self).update(vars(module))  # no module rebinds a global
        return getattr(module, name)


def _module_of(package: str, name: str) -> ModuleType:
    if name.startswith("__"):
        raise AttributeError(name)
    return _Deferred(f"{package}.{name}")


def is_pending(module: ModuleType) -> bool:
    return module.__name__ not in sys.modules


def begin(packages: str = _PACKAGES) -> None:
    """For the rest of this process."""
    for package in (f"elbowroom.{name}" for name in packages.split()):
        vars(importlib.import_module(package))["__getattr__"] = partial(_module_of, package)
