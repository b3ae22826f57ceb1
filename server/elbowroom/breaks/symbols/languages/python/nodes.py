"""What the parts of Python's reader share."""

from elbowroom.breaks.symbols.language import Found
from elbowroom.breaks.symbols.model import (
    MODULE,
    Kind,
)
from elbowroom.system.git_paths import upwards

# Steps that only Python's chains have.
AWAITED = "<awaited call>"
PENDING = "<pending>"  # ends what an `async def` gives
SUPER = "<super>"  # stands before the name of a member, in the same step
PROPERTY = "<property>"  # starts what a function gives without being called
SELF = "<self>"  # starts what stands for the receiver's own class
NONE, UNKNOWN = ("<none>",), ("<unknown>",)
SERVED = ("<served>",)  # the target of a name that only a module's `__getattr__` gives
FIELDS, NEW = ("<fields>",), ("<new>",)  # the targets of an `__init__` that nobody wrote


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


IMPORTS = word_set("import_statement import_from_statement")
DEFINITIONS = word_set("function_definition class_definition")
COMPREHENSIONS = word_set(
    "list_comprehension set_comprehension dictionary_comprehension generator_expression"
)
OF_CLASS = word_set("__new__ __init_subclass__ __class_getitem__")  # they need no `classmethod`
IMPORT_ERRORS = word_set("ImportError ModuleNotFoundError Exception BaseException")
OPENING_NAMES = word_set("__getattr__ __getattribute__ __path__")


def folders_above(path: str) -> list[str]:
    """The nearest first."""
    return upwards(path.rpartition("/")[0])


def is_a_class(found: Found) -> bool:
    return not found.is_instance and all(each.kind is Kind.TYPE for each in found.definitions)


def bound_to(owner: Found, member: Found) -> Found:
    """With a property read, and `Self` replaced by the class that the member was asked of."""
    definitions = list(member.definitions)
    for each in member.definitions:
        if owner.is_instance and each.target and each.target[0] == PROPERTY:
            definitions = [each._replace(kind=Kind.VALUE, target=each.target[1:] or None)]
    own = (f"{MODULE}/{owner.path}", *owner.definitions[0].name)
    for at, each in enumerate(definitions):
        if each.target and each.target[0] == SELF:
            definitions[at] = each._replace(target=(*own, *each.target[1:]))
    return member._replace(definitions=definitions, is_through_type=not owner.is_instance)
