"""One module for each language. Its grammar loads when a file of it is first read.

To add a language, write a subclass of `Language` in a module here, and list its endings below. Each
module says which breaks it does not find.
"""

from functools import cache
from importlib import import_module

from elbowroom.breaks.symbols.language import Language

_ENDINGS = {
    "python": ("py", "pyi"),
    "typescript": ("ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"),
    "go": ("go",),
    "rust": ("rs",),
    "java": ("java",),
}
_MODULES = {ending: name for name, endings in _ENDINGS.items() for ending in endings}


def name_of(path: str) -> str | None:
    """None for a file that is no source. It loads nothing."""
    return _MODULES.get(path.rpartition(".")[2])


def of(path: str) -> type[Language]:
    return _named(name_of(path))


@cache
def _named(name: str | None) -> type[Language]:
    language: type[Language] = import_module(f"{__name__}.{name}").LANGUAGE
    return language
