"""What a Go file defines."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.go.nodes import (
    ASSIGNERS,
    CONTAINERS,
    ELEMENT,
    MANY,
    NAMED,
    NAMES,
    PREDECLARED,
    TYPES,
    UNNAMED,
    NameReader,
    qualifies,
)
from elbowroom.breaks.symbols.model import (
    CALL,
    INSTANCE,
    MODULE,
    STAR,
    Chain,
    Definition,
    Kind,
    Name,
    Parameter,
    Signature,
)
from elbowroom.breaks.symbols.syntax import field, last_line_of, line_of, parts_of, text_of

_GROUP = re.compile(r"(import|type|const|var)_(declaration|spec_list)")


def ungrouped(node: Node) -> Iterator[Node]:
    for each in parts_of(node):
        yield from ungrouped(each) if _GROUP.fullmatch(each.type) else [each]


def definitions_in(node: Node, text: bytes) -> Iterator[Definition]:
    if node.type == "import_spec":
        yield from _import(node, text)
        return
    generic = type_parameters(node)

    def meaning(name: Node) -> Chain | None:
        return None if text_of(name) in generic else (text_of(name),)

    if node.type == "function_declaration":
        yield _function(node, (), meaning)
    elif node.type == "method_declaration":
        if owner := named_type(_type_of_first(field(node, "receiver")), meaning):
            yield _function(node, owner, meaning)
    elif node.type in TYPES:
        yield from _type(node, meaning)
    elif node.type in ("var_spec", "const_spec"):
        for name, source in assigned(node):
            yield _definition((text_of(name),), Kind.VALUE, node, chain_of(source, meaning))


def _definition(name: Name, kind: Kind, node: Node, target: Chain | None = None) -> Definition:
    slot = None if "_" in name or name == ("init",) else ""
    return Definition(name, kind, line_of(node), last_line_of(node), target, slot=slot)


def _import(node: Node, text: bytes) -> Iterator[Definition]:
    path, alias = text_of(field(node, "path"))[1:-1], text_of(field(node, "name"))
    if alias != "_":
        name = STAR if alias == "." else alias or _guessed_name(path, text)
        is_certain = alias or "." not in path.partition("/")[0]
        yield _definition((name,), Kind.ALIAS, node, (MODULE + path,))._replace(
            visibility=NAMED if alias else UNNAMED,
            slot=None if name == STAR or path == "C" else "" if is_certain else path,
        )


def _guessed_name(path: str, text: bytes) -> str:
    """As for `chi/v5`, `yaml.v3` and `go-isatty`, though `core/v1` is called `v1`."""
    *before, last = path.split("/")
    if before and re.fullmatch(r"v\d+", last) and not qualifies(last, text):
        last = before[-1]
    return re.split(r"[.-]", last.removeprefix("go-").removeprefix("go."))[0]


def _function(node: Node, owner: Name, meaning: NameReader) -> Definition:
    listed, result = field(node, "parameters"), field(node, "result")
    fixed = [each for each in parts_of(listed) if each.type == "parameter_declaration"]
    signature = Signature(
        text_of(listed),
        (Parameter(),) * _count(fixed),
        takes_more=len(fixed) < len(parts_of(listed)),
        has_receiver=bool(owner),
    )
    gives_several = False
    if result and result.type == "parameter_list":  # as in `x, err := NewX()`
        result, gives_several = _type_of_first(result), _count(parts_of(result)) > 1
    name = (*owner, text_of(field(node, "name")))
    found = _definition(name, Kind.FUNCTION, node, instance(result, meaning))
    return found._replace(signature=signature, is_open=gives_several)


def _count(parameters: Sequence[Node]) -> int:
    return sum(len(each.children_by_field_name("name")) or 1 for each in parameters)


def _type_of_first(parameters: Node | None) -> Node | None:
    return next((field(each, "type") for each in parts_of(parameters)), None)


def _type(node: Node, meaning: NameReader) -> Iterator[Definition]:
    name, body = (text_of(field(node, "name")),), field(node, "type")
    other = named_type(body, meaning)
    if node.type == "type_alias":
        yield _definition(name, Kind.ALIAS if other else Kind.VALUE, node, other)
        return
    bases, members = [other], []
    if body and body.type == "struct_type":
        for each in parts_of(parts_of(body)[0]):
            held = named_type(field(each, "type"), meaning)
            words = [text_of(word) for word in each.children_by_field_name("name")]
            if held and not words:
                bases.append(held)
                words = [held[-1]]
            target = instance(field(each, "type"), meaning)
            members += [_definition((*name, word), Kind.VALUE, each, target) for word in words]
    elif body and body.type == "interface_type":
        for each in parts_of(body):
            if each.type == "method_elem":
                members.append(_function(each, name, meaning))
            else:
                bases += [named_type(part, meaning) for part in parts_of(each)]
    known = [base for base in bases if base and (base[0] not in PREDECLARED or base[0] == "error")]
    yield _definition(name, Kind.TYPE, node)._replace(bases=tuple(known))
    yield from members


def type_parameters(node: Node) -> set[str]:
    listed = parts_of(field(node, "type_parameters"))
    names = {text_of(name) for each in listed for name in each.children_by_field_name("name")}
    of_receiver = text_of(field(node, "receiver")).partition("[")[2]
    return names.union(re.findall(r"\w+", of_receiver))


def assigned(node: Node) -> Iterator[tuple[Node, Node | None]]:
    """Each name that a statement declares, with its type or else its value."""
    if node.type in ASSIGNERS:
        names, stated = parts_of(field(node, "left")), None
        values = parts_of(field(node, "right")) if node.type == "short_var_declaration" else []
    else:
        names = [each for each in node.children_by_field_name("name") if each.is_named]
        stated, values = field(node, "type"), parts_of(field(node, "value"))
    for number, name in enumerate(names):
        if node.type == "variadic_parameter_declaration" or node.type in TYPES:
            yield name, None
        elif node.type == "range_clause":
            yield name, node if number == 1 else None
        else:
            yield name, stated or (values[number] if number < len(values) else None)


def named_type(node: Node | None, meaning: NameReader) -> Chain | None:
    while node and node.type in ("pointer_type", "parenthesized_type", "generic_type"):
        node = parts_of(node)[0]
    if node and node.type == "qualified_type":
        package = meaning(parts_of(node)[0])
        return package and (*package, text_of(field(node, "name")))
    return meaning(node) if node and node.type in NAMES else None


def instance(node: Node | None, meaning: NameReader) -> Chain | None:
    if node and node.type in CONTAINERS:
        element = instance(field(node, "element") or field(node, "value"), meaning)
        return element and (*element, MANY)
    found = named_type(node, meaning)
    return found and (*found, INSTANCE)


def chain_of(node: Node | None, meaning: NameReader) -> Chain | None:
    """What an expression is. A type stands for a value of it."""
    if node is None:
        return None
    if node.type == "identifier":
        return meaning(node)
    if node.type == "selector_expression":
        start = chain_of(field(node, "operand"), meaning)
        return start and (*start, text_of(field(node, "field")))
    if node.type in ("index_expression", "range_clause"):
        start = chain_of(field(node, "operand") or field(node, "right"), meaning)
        return start and (*start, ELEMENT)
    if node.type == "call_expression":
        if text_of(function := field(node, "function")) in ("new", "make"):
            return instance(next(iter(parts_of(field(node, "arguments"))), None), meaning)
        start = chain_of(function, meaning)
        return start and (*start, CALL)
    if node.type == "parenthesized_expression" or (
        node.type == "unary_expression" and node.children[0].type in ("&", "*")
    ):
        return chain_of(parts_of(node)[0], meaning)
    if node.type in ("composite_literal", "type_assertion_expression"):
        return instance(field(node, "type"), meaning)
    return instance(node, meaning)
