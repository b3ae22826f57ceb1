"""What is known of the order of things in Python."""

import ast
import re
import warnings
from collections.abc import Sequence
from functools import partial

from tree_sitter import Node

from elbowroom.resolving.formats.prose import Prose
from elbowroom.resolving.formats.syntax import Syntax, kinds
from elbowroom.resolving.pieces import Piece, Role

_FROM_IMPORTS = kinds("import_from_statement future_import_statement")
_IMPORTS = _FROM_IMPORTS | {"import_statement"}
_ORDERED_CLASS = re.compile(rb"Enum|Flag|NamedTuple|Structure|Struct\b|Choices|Form\b")
_DOCSTRING = b"__doc__"


class Python(Syntax):
    grammar = "python"
    lists = {
        **dict.fromkeys((*_IMPORTS, "dictionary", "set"), Role.MEMBER),
        **dict.fromkeys(("parameters", "argument_list", "list", "tuple"), Role.PLACED),
    }
    blocks = {"module": Role.MEMBER, "block": Role.STEP}
    headers = dict.fromkeys(_IMPORTS, ("import",))
    indented = kinds("module block")
    unbinding = kinds("argument_list list tuple dictionary set")
    members = _IMPORTS | kinds("function_definition class_definition")
    wrappers = {"decorated_definition": "definition", "expression_statement": ""}
    key_fields = {
        **dict.fromkeys(kinds("function_definition class_definition keyword_argument"), "name"),
        **dict.fromkeys(("default_parameter", "typed_default_parameter"), "name"),
        **dict.fromkeys(kinds("typed_parameter future_import_statement"), ""),
        "assignment": "left",
        "pair": "key",
        "aliased_import": "alias",
        "import_from_statement": "module_name",
    }
    self_keyed = kinds(
        "identifier dotted_name string keyword_separator list_splat_pattern "
        "dictionary_splat_pattern"
    )
    gathering = _FROM_IMPORTS
    exits = kinds("return_statement raise_statement continue_statement break_statement")
    ranks = {
        "future_import_statement": -2,
        **dict.fromkeys(("import_statement", "import_from_statement"), -1),
        **dict.fromkeys(kinds("default_parameter typed_default_parameter keyword_argument"), 1),
        **dict.fromkeys(("keyword_separator", "list_splat_pattern"), 2),
        **dict.fromkeys(("dictionary_splat_pattern", "dictionary_splat"), 3),
    }
    placeholders = kinds("pass_statement ellipsis")

    @staticmethod
    def is_sound(text: bytes) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    def role_within(self, parent: Node) -> Role | None:
        owner = parent.parent if parent.type in ("block", "list", "tuple") else None
        if owner and owner.type == "class_definition":
            return Role.MEMBER
        if owner and self.text(owner).startswith(b"__all__") and "assignment" in owner.type:
            return Role.MEMBER
        if parent.type == "dictionary" and any("splat" in n.type for n in parent.named_children):
            return Role.PLACED
        return super().role_within(parent)

    def role(self, core: Node, key: bytes | None, usual: Role, parent: Node) -> Role:
        is_field = core.type == "assignment" and parent.type == "block" and usual is Role.MEMBER
        if is_field and self._keeps_order(parent):
            return Role.PLACED
        return super().role(core, key, usual, parent)

    def _keeps_order(self, body: Node) -> bool:
        """Whether the order of a class's fields may matter, as in a dataclass or an enum."""
        if (owner := body.parent) is None:
            return False
        is_decorated = owner.parent is not None and owner.parent.type == "decorated_definition"
        bases = owner.child_by_field_name("superclasses")
        return is_decorated or bool(bases and _ORDERED_CLASS.search(self.text(bases)))

    def key(self, core: Node) -> bytes | None:
        return b"__future__" if core.type == "future_import_statement" else super().key(core)

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        if core.type in _IMPORTS:
            return [*filter(None, map(self.key, core.children_by_field_name("name")))]
        return super().names(core, key)

    def rank(self, core: Node) -> int:
        if core.type == "assignment" and core.child_by_field_name("type"):  # a field's default
            return int(core.child_by_field_name("right") is not None)
        if core.type == "if_statement" and self.text(core).startswith(b"if __name__"):
            return 2
        return super().rank(self.core(core))

    def adjust(self, piece: Piece, core: Node) -> None:
        if core.type == "string" and piece.kind == "expression_statement":
            edges = core.children[0].end_byte, core.children[-1].start_byte
            piece.read = partial(Prose(self.source).whole, core.start_byte, core.end_byte, *edges)
            piece.kind, piece.role, piece.names = "docstring", Role.REMARK, ()
            piece.key, piece.rank = _DOCSTRING, -3
