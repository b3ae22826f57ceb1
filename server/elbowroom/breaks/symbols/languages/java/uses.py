"""The names that lines of Java use, with local variables replaced by what they hold."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.languages.java.definitions import (
    base_types,
    generics_of,
    import_of,
    modifiers_of,
    parameters,
    type_of,
)
from elbowroom.breaks.symbols.languages.java.nodes import (
    CLASS_NODES,
    MAKERS,
    METHOD_NODES,
    NAMES,
    NEW,
    QUALIFIED,
    SUPER,
    THIS,
    TYPE_MARK,
    UNNAMED,
    parts_of_step,
)
from elbowroom.breaks.symbols.model import (
    Arguments,
    Chain,
    Name,
    Use,
)
from elbowroom.breaks.symbols.syntax import field, last_line_of, line_of, parts_of, text_of

_HOLDS_NO_USE = re.compile(
    r"(scoped_\w+|(labeled|break|continue)_statement|inferred_parameters|\w+_pattern(_component)?"
    r"|package_declaration|import_declaration|type_parameter|\w+_module_directive)"
)
_Locals = dict[str, tuple[int, Node | None]]  # the byte from which each is seen, and its declarator


class Uses:
    def __init__(self) -> None:
        self._locals: dict[Node, _Locals] = {}

    def at(self, node: Node, above: Sequence[Node]) -> Iterator[Use]:
        place, chain = field(node, "name") or node, None
        if node.type == "import_declaration":
            chain = import_of(node).target
        elif node.type in MAKERS:
            chain = self._constructor(node, above)
        elif node.type == "method_declaration":
            is_named = above[-2].type != "record_declaration"  # whose accessors override nothing
            if is_named and "@Override" in modifiers_of(node):
                taken = parameters(field(node, "parameters"))
                owner = self._own_base(above[-2], above[:-2]) or self._this(above, SUPER)
                chain = owner and (*owner, f"{text_of(place)}({len(taken)})")
        elif node.type == "method_reference":
            place, owner = node.children[-1], self._chain(node.children[0], above)
            chain = owner and (*owner, f"{NEW if place.type == 'new' else text_of(place)}()")
        elif node.type not in NAMES:
            place = field(node, "name") or parts_of(node)[-1]
            chain = self._chain(node, above) if place.type in NAMES else None
        elif above[-1].type == "element_value_pair" and field(above[-1], "key") == node:
            owner = self._type(field(above[-3], "name"), above)
            chain = owner and (*owner, f"{text_of(node)}(0)")
        elif above[-1].type == "switch_label":
            subject = next(each for each in reversed(above) if each.type == "switch_expression")
            owner = self._chain(field(subject, "condition"), above)
            chain = owner and (*owner, text_of(node))
        elif node.type == "type_identifier" or above[-1].type.endswith("annotation"):
            is_inner = above[-1].type in QUALIFIED and parts_of(above[-1])[0] != node
            if not is_inner and above[-1].type != "type_parameter":
                chain = self._type(node, above)
        elif _is_read(node, above[-1]) and self._depth_of(text_of(node), node, above) is None:
            chain = self._chain(node, above)
        if chain:
            count = parts_of_step(chain[-1])[2]
            arguments = None if count is None or node.type in METHOD_NODES else Arguments(count)
            scope = self._scope(node, above)
            yield Use(chain, line_of(place), syntax.column_of(place), arguments, scope)

    def _scope(self, node: Node, above: Sequence[Node]) -> Name:
        scope: list[str] = []
        for depth, (each, inner) in enumerate(zip(above, (*above[1:], node), strict=True)):
            if each.type in CLASS_NODES and inner in (
                field(each, "body"),
                field(each, "parameters"),
            ):
                if not _is_local(above[: depth + 1]):
                    scope.append(text_of(field(each, "name")))
                    continue
                bases = base_types(each)
            elif each.type == "object_creation_expression" and inner.type == "class_body":
                bases = each.children_by_field_name("type")
            else:
                continue
            chains = [self._type(base, above[:depth]) or ("?",) for base in bases]
            if each.type == "enum_declaration":
                chains.append(("?",))
            scope += [UNNAMED + ".".join(chain) for chain in chains]
        return tuple(scope)

    def _this(self, above: Sequence[Node], *steps: str) -> Chain | None:
        return None if _is_local(above) else (THIS, *steps)

    def _own_base(self, holder: Node, above: Sequence[Node]) -> Chain | None:
        """What an anonymous class extends."""
        is_anonymous = holder.type == "object_creation_expression"
        return self._type(field(holder, "type"), above) if is_anonymous else None

    def _constructor(self, node: Node, above: Sequence[Node]) -> Chain | None:
        if node.type == "object_creation_expression":
            owner = self._chain(node, above) or self._own_base(node, above)
        elif text_of(field(node, "constructor")) == "super":
            base = parts_of(field(above[-4], "superclass"))
            owner = self._type(base[-1], above) if base else None
        else:
            owner = self._this(above)
        return owner and (*owner, f"{NEW}({len(parts_of(field(node, 'arguments')))})")

    def _type(self, node: Node | None, above: Sequence[Node]) -> Chain | None:
        if not node or not (chain := type_of(node)) or chain[0] in ("var:", "val:"):
            return None
        is_inner = above[-1].type == "object_creation_expression" and _has_outer(above[-1])
        return chain if not is_inner and self._depth_of(chain[0], node, above) is None else None

    def _chain(self, node: Node | None, above: Sequence[Node]) -> Chain | None:
        if node is None:
            return None
        if node.type == "identifier":
            if (depth := self._depth_of(text_of(node), node, above)) is not None:
                return self._held(self._locals[above[depth]][text_of(node)][1], above[: depth + 1])
            is_local_class = self._depth_of(text_of(node) + TYPE_MARK, node, above) is not None
            return None if is_local_class else (text_of(node),)
        if node.type in ("this", "super"):
            return self._this(above, SUPER) if node.type == "super" else self._this(above)
        if node.type in ("field_access", "method_invocation"):
            return self._access(node, above)
        if node.type == "parenthesized_expression":
            return self._chain(parts_of(node)[0], above)
        if node.type == "object_creation_expression":
            is_plain = not _has_outer(node) and parts_of(node)[-1].type != "class_body"
            return self._type(field(node, "type"), above) if is_plain else None
        if node.type == "cast_expression":
            types = node.children_by_field_name("type")
            return self._type(types[0], above) if len(types) == 1 else None
        return self._type(node, above)

    def _access(self, node: Node, above: Sequence[Node]) -> Chain | None:
        holder, step = field(node, "object"), text_of(field(node, "field"))
        if node.type == "method_invocation":
            name = text_of(field(node, "name"))
            step = f"{name}({len(parts_of(field(node, 'arguments')))})"
            if holder is None:
                return (step,) if self._depth_of(f"{name}()", node, above) is None else None
        if step == "super" or any(each.type == "super" for each in parts_of(node)[1:]):
            return None  # as in `Outer.super.run()`
        start = self._chain(holder, above)
        return start if step == "this" else start and (*start, step)

    def _held(self, declarator: Node | None, above: Sequence[Node]) -> Chain | None:
        if declarator is None or field(declarator, "dimensions"):
            return None
        is_listed = declarator.type == "variable_declarator"
        declaration = (declarator.parent if is_listed else None) or declarator
        if text_of(stated := field(declaration, "type")) not in ("var", "val"):
            return self._type(stated, above)
        is_element = declarator.type == "enhanced_for_statement"
        return None if is_element else self._chain(field(declarator, "value"), above)

    def _depth_of(self, step: str, node: Node, above: Sequence[Node]) -> int | None:
        """That of the ancestor which declares the name, if the outline does not have it."""
        for depth in range(len(above) - 1, 0, -1):
            if (scope := above[depth]) not in self._locals:
                self._locals[scope] = dict(_locals_of(scope, above[:depth]))
            if (found := self._locals[scope].get(step)) and found[0] <= node.start_byte:
                return depth
        return None


def _has_outer(creation: Node) -> bool:
    """As in `outer.new Inner()`."""
    return creation.children[0].type != "new"


def _is_local(path: Sequence[Node]) -> bool:
    """Whether the innermost class on this path is anonymous, or is declared in a block."""
    is_in_code = is_local = False
    for each in path:
        if each.type in CLASS_NODES or each.type == "class_body":
            is_local = is_in_code
        elif not each.type.endswith(("program", "_body", "_body_declarations")):
            is_in_code = True
    return is_local


def _is_read(node: Node, parent: Node) -> bool:
    if parent.type == "method_reference":
        return parent.children[0] == node
    roles = ("name", "field", "parameters")
    return not _HOLDS_NO_USE.fullmatch(parent.type) and all(field(parent, e) != node for e in roles)


def _locals_of(scope: Node, above: Sequence[Node]) -> Iterator[tuple[str, tuple[int, Node | None]]]:
    yield from ((name + TYPE_MARK, (0, None)) for name in generics_of(scope))
    is_body = scope.type in ("class_body", "interface_body", "enum_body")
    if is_body and not _is_local((*above, scope)):
        return
    if scope.type in CLASS_NODES and not _is_local((*above, scope)):
        return
    if scope.type == "enhanced_for_statement":
        yield text_of(field(scope, "name")), ((field(scope, "body") or scope).start_byte, scope)
    if (listed := field(scope, "parameters")) and listed.type == "identifier":
        yield text_of(listed), (0, None)
    for each in parts_of(listed):
        word = text_of(field(each, "name") or field((parts_of(each) or [each])[-1], "name") or each)
        yield word, (0, each if each.type == "formal_parameter" else None)
        if scope.type in CLASS_NODES:
            yield f"{word}()", (0, None)
    for node in _statements(scope):
        name = field(node, "name")
        if node.type in CLASS_NODES:
            yield text_of(name) + TYPE_MARK, (0 if is_body else node.start_byte, None)
        elif node.type in METHOD_NODES:
            yield f"{text_of(name)}()", (0, None)
        elif node.type in ("resource", "catch_formal_parameter", "enum_constant") and name:
            yield text_of(name), (0 if is_body else node.end_byte, node)
        for each in node.children_by_field_name("declarator"):
            is_inferred = text_of(field(node, "type")) in ("var", "val")
            start = each.end_byte if is_inferred else each.start_byte
            yield text_of(field(each, "name")), (0 if is_body else start, each)
    if above[-1].type.endswith(("class_body", "interface_body", "enum_body_declarations")):
        yield from _patterns(scope) if scope.type not in CLASS_NODES else ()


def _statements(scope: Node) -> Iterator[Node]:
    """Those that declare names for the rest of this scope."""
    holders = ("switch_block_statement_group", "resource_specification", "enum_body_declarations")
    for each in parts_of(scope):
        yield from parts_of(each) if each.type in holders else [each]


def _patterns(member: Node) -> Iterator[tuple[str, tuple[int, None]]]:
    """Their scope follows the flow of the code, so they hide a name in the rest of the member."""
    if re.search(rb"\binstanceof\b|\bcase\s+[\w.]+[\s(<\[]+\w", member.text or b""):
        types = ("instanceof_expression", "type_pattern", "record_pattern_component")
        lines = range(line_of(member), last_line_of(member) + 1)
        for node, _ in reversed(list(syntax.on_lines(member, lines, types))):
            if (name := parts_of(node)[-1]).type == "identifier":
                yield text_of(name), (name.start_byte, None)
