"""The names that lines of Go use, with local variables replaced by what they hold."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.languages.go.definitions import (
    assigned,
    chain_of,
    instance,
    named_type,
    type_parameters,
    ungrouped,
)
from elbowroom.breaks.symbols.languages.go.nodes import (
    ASSIGNERS,
    CONTAINERS,
    NAMES,
    PREDECLARED,
    TYPES,
    NameReader,
)
from elbowroom.breaks.symbols.model import (
    MODULE,
    Arguments,
    Chain,
    Use,
)
from elbowroom.breaks.symbols.syntax import field, line_of, parts_of, text_of

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_Locals = dict[str, tuple[int, Node | None]]  # the byte from which each is seen, and what it holds


class Uses:
    def __init__(self) -> None:
        self._locals: dict[Node, _Locals] = {}

    def at(self, node: Node, above: Sequence[Node]) -> Use | None:
        if node.type == "import_spec":
            return _use((MODULE + text_of(field(node, "path"))[1:-1],), node)
        parent, arguments, meaning = above[-1], None, self._meaning(above)
        if node.type == "call_expression":
            arguments = _arguments(field(node, "arguments"), meaning)
            node = field(node, "function") or node
            if node.type not in ("identifier", "selector_expression"):
                return None
        elif field(parent, "function") == node or _is_declared(node, above):
            return None
        if node.type == "identifier" and _is_key(parent, above[-2]):
            literal = _type_of_literal(above[:-2])
            if not literal or literal.type not in CONTAINERS:
                owner = instance(literal, meaning)
                return _use((*owner, text_of(node)), node) if owner else None
        if node.type in NAMES:
            is_local = self._scope_of(node, above) is not None
            return None if is_local else _use((text_of(node),), node, arguments)
        chain = (named_type if node.type == "qualified_type" else chain_of)(node, meaning)
        return _use(chain, parts_of(node)[-1], arguments) if chain else None

    def _meaning(self, above: Sequence[Node]) -> NameReader:
        def of(name: Node) -> Chain | None:
            if (depth := self._scope_of(name, above)) is None:
                return (text_of(name),)
            _, source = self._locals[above[depth]][text_of(name)]
            return chain_of(source, self._meaning(above[: depth + 1]))

        return of

    def _scope_of(self, name: Node, above: Sequence[Node]) -> int | None:
        """The depth of the ancestor that declares the name, if it is local."""
        word = text_of(name)
        for depth in range(len(above) - 1, 0, -1):
            if (scope := above[depth]) not in self._locals:
                self._locals[scope] = _locals_of(scope, above[:depth])
            if (found := self._locals[scope].get(word)) and found[0] <= name.start_byte:
                return depth
        return None


def _locals_of(scope: Node, above: Sequence[Node]) -> _Locals:
    found: _Locals = {}
    if scope.type in _FUNCTIONS or scope.type in TYPES:
        found = dict.fromkeys(type_parameters(scope), (0, None))
        start = (field(scope, "body") or scope).start_byte
        lists = [each for each in parts_of(scope) if each.type == "parameter_list"]
        for parameter in (each for listed in lists for each in parts_of(listed)):
            found |= {text_of(name): (start, held) for name, held in assigned(parameter)}
    elif scope.type in ("type_case", "default_case") and (alias := field(above[-1], "alias")):
        types = [each for each in scope.children_by_field_name("type") if each.is_named]
        held = types[0] if len(types) == 1 else None
        found[text_of(alias)] = types[-1].end_byte if types else 0, held
    elif scope.type.endswith(("statement_list", "_statement", "_case", "for_clause")):
        # `:=` only assigns to a name that the same block, or its function's parameters, have.
        is_body = len(above) > 1 and above[-2].type in _FUNCTIONS
        taken = _locals_of(above[-2], above[:-2]) if is_body else {}
        for node in _declarations(scope):
            start = node.start_byte if node.type in TYPES else node.end_byte
            for name, held in assigned(node):
                if text_of(name) not in taken:
                    found.setdefault(text_of(name), (start, held))
    return found


def _declarations(scope: Node) -> Iterator[Node]:
    for node in ungrouped(scope):
        if node.type in ("for_clause", "labeled_statement"):
            yield from _declarations(node)
        elif node.type in (*ASSIGNERS, *TYPES, "var_spec", "const_spec"):
            yield node


def _is_declared(node: Node, above: Sequence[Node]) -> bool:
    """Or is otherwise not a name that stands alone."""
    parent = above[-1]
    if parent.type == "expression_list":
        holder = above[-2]
        return parent == field(holder, "left" if holder.type in ASSIGNERS else "alias")
    return parent.type == "package_clause" or node in parent.children_by_field_name("name")


def _is_key(element: Node, pair: Node) -> bool:
    return pair.type == "keyed_element" and field(pair, "key") == element


def _type_of_literal(above: Sequence[Node]) -> Node | None:
    """Of the braces that are the last node. Inside a slice or map, it need not be written."""
    *outer, parent, _ = above
    if parent.type == "composite_literal":
        return field(parent, "type")
    is_key = _is_key(parent, outer[-1])
    holder = _type_of_literal(outer[:-1] if outer[-1].type == "keyed_element" else outer)
    return holder and (field(holder, "element") or field(holder, "key" if is_key else "value"))


def _arguments(node: Node | None, meaning: NameReader) -> Arguments | None:
    """A call that is the only argument may give several. Then `named` is its function's chain."""
    parts = parts_of(node)
    is_call = len(parts) == 1 and parts[0].type in ("call_expression", "type_conversion_expression")
    if not is_call or text_of(function := field(parts[0], "function")) in PREDECLARED:
        return Arguments(len(parts))
    chain = chain_of(function, meaning)
    return Arguments(1, chain) if chain else None


def _use(chain: Chain, name: Node, arguments: Arguments | None = None) -> Use:
    return Use(chain, line_of(name), syntax.column_of(name), arguments)
