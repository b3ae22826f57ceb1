"""Reads a module's `__getattr__` that serves only names which it spells out.

Such a function usually keeps old names alive, and every other name is missing as usual:

    def __getattr__(name):
        if name == "LazyFile":
            return _LazyFile
        raise AttributeError(name)
"""

import re
from collections.abc import Sequence

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.python.nodes import word_set
from elbowroom.breaks.symbols.languages.python.scopes import Scope, name_of_parameter
from elbowroom.breaks.symbols.syntax import field, parts_of, text_of

_COLLECTIONS = word_set("tuple list set dictionary")
_PLAIN_NAME = re.compile(r"""(["'])(\w+)\1""")


def served_names(module: Scope, function: Node) -> list[str] | None:
    """None if it may serve any name."""
    parameters = parts_of(field(function, "parameters"))
    if function.type != "function_definition" or len(parameters) != 1:
        return None
    return _Shim(module, name_of_parameter(parameters[0])).served(_body(function, "body"))


class _Shim:
    def __init__(self, module: Scope, parameter: str) -> None:
        self._module, self._parameter = module, parameter

    def served(self, statements: Sequence[Node]) -> list[str] | None:
        """Follows a name that no test spells out. None unless that surely ends in a `raise`."""
        if not statements:
            return None
        first, *rest = statements
        if first.type == "raise_statement":
            return []
        if first.type == "else_clause":
            return self.served([*_body(first, "body"), *rest])
        if first.type in ("if_statement", "elif_clause"):
            return self._past_test(first, rest)
        is_harmless = not re.search(rf"\breturn\b|\b{self._parameter}\s*:?=(?!=)", text_of(first))
        return self.served(rest) if is_harmless else None

    def _past_test(self, test: Node, rest: Sequence[Node]) -> list[str] | None:
        condition, then = field(test, "condition"), _body(test, "consequence")
        operator, names = self._comparison(condition)
        if names is None:
            return None
        if operator in ("!=", "not in"):
            others = self.served(then)
        else:
            others = self.served([*test.children_by_field_name("alternative"), *rest])
            names = [] if then and then[0].type == "raise_statement" else names
        return None if others is None else names + others

    def _comparison(self, condition: Node | None) -> tuple[str, list[str] | None]:
        """Its operator, and the names that it compares the parameter with."""
        parts = parts_of(condition)
        if condition is None or len(parts) != 2:
            return "", None
        if text_of(field(condition, "operator")) == "or":
            (one, first), (other, second) = map(self._comparison, parts)
            if first is None or second is None or not {one, other} <= {"==", "in"}:
                return "", None
            return "in", first + second
        operator = " ".join(map(text_of, condition.children_by_field_name("operators")))
        if text_of(parts[0]) != self._parameter:
            return "", None
        if operator in ("==", "!="):
            return operator, _names_of(parts[1:])
        return operator, self._members(parts[1]) if operator in ("in", "not in") else None

    def _members(self, collection: Node) -> list[str] | None:
        """Of a literal, or of a module's table that nothing adds to."""
        literal: Node | None = collection
        if collection.type == "identifier":
            word = text_of(collection)
            bound = [each for each in self._module.bindings if each.word == word]
            grows = rf"\b{word}(?:\[.*\]\s*=(?!=)|\s*[|+]=|\.(?!get\b|keys\b|items\b|values\b))"
            is_fixed = len(bound) == 1 and not re.search(grows, self._module.text)
            literal = field(bound[0].node, "right") if is_fixed else None
        if literal is None or literal.type not in _COLLECTIONS:
            return None
        return _names_of([field(each, "key") or each for each in parts_of(literal)])


def _body(node: Node, role: str) -> list[Node]:
    return parts_of(field(node, role))


def _names_of(strings: Sequence[Node]) -> list[str] | None:
    names = [found[2] for each in strings if (found := _PLAIN_NAME.fullmatch(text_of(each)))]
    return names if len(names) == len(strings) else None
