"""What the parts of Java's reader share."""

import re

from elbowroom.breaks.symbols.language import (
    Language,
)
from elbowroom.breaks.symbols.languages.java import jdk
from elbowroom.breaks.symbols.model import (
    Chain,
    Definition,
    Kind,
    UnsureError,
)

NEW = Language.constructor
THIS, SUPER = "<this>", "<super>"  # the class around a use, and only what a class inherits
TYPE_MARK = ":"
UNNAMED = "+"  # in a scope, starts the base of an anonymous or local class
_STEP = re.compile(r"([^:*(]*)(?:([:*(])(\d*)\)?)?")
_KINDS = {
    None: (Kind.VALUE, Kind.TYPE),
    TYPE_MARK: (Kind.TYPE,),
    "(": (Kind.FUNCTION,),
    "*": (Kind.FUNCTION, Kind.VALUE, Kind.TYPE),
}
IMPORT, STATIC_IMPORT, PRIVATE, PACKAGE = "import", "static import", "private", "package"
CLASS_NODES = tuple(
    f"{each}_declaration" for each in ("class", "interface", "enum", "record", "annotation_type")
)
METHOD_NODES = ("method_declaration", "annotation_type_element_declaration")
_CONSTRUCTORS = ("constructor_declaration", "compact_constructor_declaration")
NAMES = ("identifier", "type_identifier")
QUALIFIED = ("scoped_identifier", "scoped_type_identifier")
MAKERS = ("object_creation_expression", "explicit_constructor_invocation", "enum_constant")


def parts_of_step(step: str) -> tuple[str, tuple[Kind, ...], int | None]:
    if not (found := _STEP.fullmatch(step)):
        raise UnsureError
    return found[1], _KINDS[found[2]], int(found[3]) if found[3] else None


def looks_like_type(name: str) -> bool:
    return name[:1].isupper() and not name.isupper()


def may_give(foreign_base: Chain, name: str) -> bool:
    return name in jdk.METHODS.get(foreign_base[-1].rstrip(TYPE_MARK), [name])


def is_of_nested(imported: Definition) -> bool:
    return any(step[0].isupper() for step in (imported.target or ())[:-1])
