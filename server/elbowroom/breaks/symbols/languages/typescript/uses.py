"""The names that lines of TypeScript use, with local variables replaced by what they hold."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tree_sitter import Node

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.languages.typescript.definitions import Local, visibility_of
from elbowroom.breaks.symbols.languages.typescript.nodes import (
    CALLS,
    CLASSES,
    LAMBDAS,
    MEMBERS,
    NAMES,
    NAMESPACES,
    UNNAMED,
    VARIABLES,
    Known,
    bases_of,
    bound,
    callee_of,
    chain_of,
    has,
    held_by,
    hoisted,
    itself,
    loaded,
    member_name,
    module_of,
    pattern_of,
    source_of,
    specifiers,
    then,
    type_parameters,
)
from elbowroom.breaks.symbols.languages.typescript.resolving import (
    DEFAULT,
    STATIC,
)
from elbowroom.breaks.symbols.model import (
    INSTANCE,
    Arguments,
    Chain,
    Name,
    Use,
)
from elbowroom.breaks.symbols.syntax import field, line_of, parts_of, text_of

_NARROWED = re.compile(
    r"(?<![\w$.#])([\w$.#]++)\s+instanceof\b|\bin\s+([\w$.#]+)"
    r"|\b(?:is|has|can|assert)\w*+\(\s*([\w$.#]+)|(?<![\w$.#])([\w$.#]+)\.is[A-Z]\w*\(\)"
)


class Uses:
    def __init__(self) -> None:
        self._locals: dict[Node, dict[str, Local]] = {}
        self._narrowed: dict[Node, set[str]] = {}
        self._following: set[Node] = set()

    def at(self, node: Node, above: Sequence[Node]) -> Iterator[Use]:
        for name, chain, arguments in self._read(node, above):
            if chain and chain[-1] not in UNNAMED:
                yield Use(chain, line_of(name), syntax.column_of(name), arguments, _scope(above))

    def _read(
        self, node: Node, above: Sequence[Node]
    ) -> Iterator[tuple[Node, Chain | None, Arguments | None]]:
        def known(name: str) -> Chain | None:
            return self._known(name, above)

        if node.type in ("import_statement", "export_statement"):
            module = module_of(source := source_of(node))
            if source:
                yield source, module, None
            for part, _, steps in specifiers(node):
                if steps:
                    yield part, then(module, *steps) if source else known(steps[0]), None
        elif node.type == "object_pattern":
            holder = above[-1]
            if pattern_of(holder) == node and not self._is_narrowed(field(holder, "value"), above):
                held = held_by(holder, known, is_constant=holder.type == "variable_declarator")
                yield from ((n, then(held, *keys), None) for n, keys in bound(node) if keys)
        elif module := loaded(node, "require") or loaded(node, "import"):
            yield node, module, None
        elif node.type in CALLS:
            if callee := callee_of(node):
                yield from self._reference(callee, above, known, _arguments(node))
        elif _is_read(node, above):
            for name, chain, _ in self._reference(node, above, known, None):
                if node.type in MEMBERS or chain == (text_of(node),):
                    yield name, chain, None

    def _reference(
        self, node: Node, above: Sequence[Node], known: Known, arguments: Arguments | None
    ) -> Iterator[tuple[Node, Chain | None, Arguments | None]]:
        if node.type == "super":
            yield node, (known("super") or ())[:-1], arguments
        elif node.type in NAMES:
            yield node, chain_of(node, known), arguments
        elif node.type in MEMBERS:
            name = member_name(node)
            is_test = arguments == Arguments(0) and re.match("is[A-Z]", text_of(name))
            if is_test or not self._is_narrowed(parts_of(node)[0], above):
                yield name, chain_of(node, known), arguments

    def _is_narrowed(self, receiver: Node | None, above: Sequence[Node]) -> bool:
        """Whether a test may have shown it to be of a narrower type than the stated one."""
        functions = (each for each in above if field(each, "parameters") or each.type in LAMBDAS)
        around = next(functions, above[min(1, len(above) - 1)])
        if around not in self._narrowed:
            self._narrowed[around] = set(map("".join, _NARROWED.findall(text_of(around))))
        return text_of(receiver) in self._narrowed[around]

    def _known(self, name: str, above: Sequence[Node]) -> Chain | None:
        """The name itself if it is the file's, or else what the local of that name holds."""
        for depth in range(len(above) - 1, 0, -1):
            scope, around = above[depth], above[: depth + 1]
            if scope not in self._locals:
                is_namespace = above[depth - 1].type in NAMESPACES and _scope(around)[-1:] != ("",)
                self._locals[scope] = {} if is_namespace else dict(_locals_of(scope))
            if name in self._locals[scope]:
                return self._follow(self._locals[scope][name], around)
            if name in ("this", "super") and scope.type != "arrow_function":
                if above[depth - 1].type == "class_body":
                    return self._receiver(name, around)
                if field(scope, "parameters"):
                    return None
        return itself(name)

    def _follow(self, local: Local, above: Sequence[Node]) -> Chain | None:
        if local is None or local[1] is None or local[0] in self._following:
            return None
        holder, keys, is_constant = local[0], local[1], local[2]
        if is_constant and self._is_narrowed(field(holder, "value"), above):
            return None
        self._following.add(holder)
        held = held_by(holder, lambda name: self._known(name, above), is_constant=is_constant)
        self._following.remove(holder)
        return then(held, *keys)

    def _receiver(self, word: str, above: Sequence[Node]) -> Chain | None:
        """What `this` or `super` is in the member that comes last."""
        *outer, owner, _, member = above
        chain: Chain | None = None
        if word == "super":
            base = next(iter(bases_of(owner)), None)
            chain = chain_of(base, lambda name: self._known(name, outer))
        elif all(scope := _scope(above)):
            chain = scope
        is_static = member.type == "class_static_block" or STATIC in visibility_of(member)
        return chain if is_static else then(chain, INSTANCE)


def _scope(above: Sequence[Node]) -> Name:
    """The namespaces and classes around a node. One that no outline shows has an empty name."""
    names: list[str] = []
    is_shown = True
    for parent, node in pairwise(above):
        if node.type in CLASSES or node.type in NAMESPACES or node.type == "enum_declaration":
            name = text_of(field(node, "name"))
            if node.type == "class":
                is_constant = parent.type == "variable_declarator" and not field(parent, "type")
                name = text_of(field(parent, "name")) if is_constant else ""
                name = DEFAULT if parent.type == "export_statement" else name
            names += name.split(".") if is_shown and name[:1] not in "\"'" else [""]
            is_shown = is_shown and node.type in NAMESPACES
        elif listed := field(node, "parameters"):
            is_shown = False
            names += [""] if text_of(listed).startswith("(this:") else []
        elif node.type in ("statement_block", "switch_body", "arrow_function"):
            is_shown = is_shown and parent.type in NAMESPACES
    return tuple(names)


def _locals_of(scope: Node) -> Iterator[tuple[str, Local]]:
    kind = scope.type
    names = type_parameters(scope)
    if kind in ("class", "function_expression", "generator_function", "index_signature"):
        names.add(text_of(field(scope, "name") or field(parts_of(scope)[0], "name")))
    elif kind == "conditional_type":
        names.update(re.findall(r"\binfer\s+([\w$]+)", text_of(scope)))
    elif kind == "statement_block":
        names.update(map(text_of, hoisted(scope)))
    left = field(scope, "left") if kind == "for_in_statement" else field(scope, "parameter")
    names.update(text_of(name) for name, _ in bound(left))
    yield from ((name, None) for name in names)
    for each in parts_of(field(scope, "parameters")):
        yield from ((text_of(n), (each, keys, False)) for n, keys in bound(pattern_of(each)))
    if kind in ("statement_block", "for_statement", "switch_body"):
        for node in scope.named_children:
            yield from _declared(node)


def _declared(node: Node) -> Iterator[tuple[str, Local]]:
    if node.type in VARIABLES:
        is_constant = node.children[0].type == "const"
        for each in parts_of(node):
            for name, keys in bound(pattern_of(each)):
                yield text_of(name), (each, keys, is_constant)
    elif node.type in ("switch_case", "switch_default", "export_statement", "expression_statement"):
        for part in parts_of(node):
            yield from _declared(part)
    elif node.type == "assignment_expression" and has(node, "using"):
        yield text_of(field(node, "left")), None
    elif node.type == "import_statement":  # in `declare module`
        yield from ((word, None) for _, word, _ in specifiers(node))
    elif node.type not in LAMBDAS and (named := field(node, "name")):
        yield text_of(named), None


def _is_read(node: Node, above: Sequence[Node]) -> bool:
    parent = above[-1]
    kind = parent.type
    if kind in ("jsx_opening_element", "jsx_self_closing_element"):
        return node.type in MEMBERS or not text_of(node)[0].islower()
    if kind == "jsx_closing_element" or (kind in MEMBERS and node == member_name(parent)):
        return False
    if kind.startswith(("import_", "export_spec", "namespace_", "jsx_namespace")):
        return False
    if kind == "unary_expression" and node.type in NAMES:  # `typeof x` asks if there is an x
        return not has(parent, "typeof")
    if kind == "export_statement":
        return not has(parent, "namespace")
    if kind in CALLS:
        return callee_of(parent) != node
    return kind == "generic_type" or field(parent, "name") != node


def _arguments(call: Node) -> Arguments | None:
    listed = field(call, "arguments")
    parts = parts_of(listed)
    if (listed and listed.type != "arguments") or any(p.type == "spread_element" for p in parts):
        return None
    return Arguments(len(parts))
