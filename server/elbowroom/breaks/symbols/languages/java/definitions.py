"""What a Java file defines."""

from collections.abc import Container, Iterator

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.java.nodes import (
    CLASS_NODES,
    IMPORT,
    METHOD_NODES,
    NAMES,
    NEW,
    PACKAGE,
    PRIVATE,
    QUALIFIED,
    STATIC_IMPORT,
    THIS,
    TYPE_MARK,
)
from elbowroom.breaks.symbols.model import (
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


def words_of(node: Node) -> list[str]:
    """Of a dotted name, without type arguments and annotations."""
    if node.type in (*QUALIFIED, "generic_type", "annotated_type"):
        return [word for each in parts_of(node) for word in words_of(each)]
    return [text_of(node)] if node.type in NAMES else []


def type_of(node: Node | None, hidden: Container[str] = ()) -> Chain | None:
    words = words_of(node) if node else []
    return tuple(word + TYPE_MARK for word in words) if words and words[0] not in hidden else None


def _stated(declaration: Node, declarator: Node, hidden: Container[str]) -> Chain | None:
    return None if field(declarator, "dimensions") else type_of(field(declaration, "type"), hidden)


def import_of(node: Node) -> Definition:
    words, is_star = words_of(parts_of(node)[0]), parts_of(node)[-1].type == "asterisk"
    is_static = node.children[1].type == "static"
    steps = [word + TYPE_MARK for word in words[1:]]
    if is_static and not is_star:
        steps[-1:] = [f"{words[-1]}*"]
    name, lines = STAR if is_star else words[-1], (line_of(node), last_line_of(node))
    visibility = STATIC_IMPORT if is_static else IMPORT
    return Definition(
        (name,), Kind.ALIAS, *lines, (MODULE + words[0], *steps), None, (), False, visibility
    )


def generics_of(node: Node) -> set[str]:
    listed = parts_of(field(node, "type_parameters"))
    return {text_of(part) for each in listed for part in parts_of(each) if part.type in NAMES}


def modifiers_of(node: Node) -> set[str]:
    first = node.child(0)
    listed = first.children if first and first.type == "modifiers" else []
    return {text_of(each) if each.type == "marker_annotation" else each.type for each in listed}


def _defined(node: Node, name: Name, kind: Kind, default: str, slot: str | None) -> Definition:
    modifiers = modifiers_of(node)
    visibility = "" if modifiers & {"public", "protected"} else default
    lines = line_of(field(node, "name") or node), last_line_of(node)
    return Definition(
        name, kind, *lines, visibility=PRIVATE if PRIVATE in modifiers else visibility, slot=slot
    )


def base_types(node: Node) -> list[Node]:
    clauses = ("superclass", "super_interfaces", "extends_interfaces")
    found = [parts_of(each)[-1] for each in parts_of(node) if each.type in clauses]
    return [e for each in found for e in (parts_of(each) if each.type == "type_list" else [each])]


def _members(body: Node | None) -> Iterator[Node]:
    for each in parts_of(body):
        yield from parts_of(each) if each.type == "enum_body_declarations" else [each]


def class_definitions(
    node: Node, owner: Name, generics: set[str], default: str, is_open: bool
) -> Iterator[Definition]:
    name, generics = (*owner, text_of(field(node, "name"))), generics | generics_of(node)
    bases = [chain for each in base_types(node) if (chain := type_of(each))]
    if node.type == "enum_declaration":
        bases.append((f"{MODULE}java.lang", "Enum" + TYPE_MARK))
    own = _defined(node, name, Kind.TYPE, default, "type")
    yield own._replace(bases=tuple(bases), is_open=is_open)
    is_interface = node.type in ("interface_declaration", "annotation_type_declaration")
    default = "" if is_interface or is_open else PACKAGE
    members: list[Definition] = []
    for each in _members(field(node, "body")):
        if each.type in CLASS_NODES:
            yield from class_definitions(each, name, generics, default, is_open)
        else:
            members += _member(each, name, generics, default)
    implied = own._replace(name=(*name, NEW), kind=Kind.FUNCTION, visibility="", slot=None)
    components = field(node, "parameters")
    if components or not (is_interface or any(each.name == implied.name for each in members)):
        members.append(implied._replace(signature=_signature(components)))
    for each in parts_of(components):
        word = text_of(field(each, "name") or field(parts_of(each)[-1], "name"))
        held = _defined(each, (*name, word), Kind.VALUE, PRIVATE, None)
        held = held._replace(target=_stated(each, each, generics))
        members += [
            held._replace(kind=Kind.FUNCTION, signature=_signature(None), visibility=""),
            held,
        ]
    # A message shows the first of a name, which should be the method and not its field.
    yield from sorted(members, key=lambda each: each.kind is not Kind.FUNCTION)


def _member(node: Node, owner: Name, generics: set[str], default: str) -> Iterator[Definition]:
    if node.type in METHOD_NODES or node.type == "constructor_declaration":
        name = text_of(field(node, "name")) if node.type in METHOD_NODES else NEW
        listed = field(node, "parameters")
        slot = text_of(field(node, "type_parameters")) + ",".join(map(_erased, parameters(listed)))
        yield _defined(node, (*owner, name), Kind.FUNCTION, default, slot)._replace(
            target=_stated(node, node, generics | generics_of(node)), signature=_signature(listed)
        )
    elif node.type == "enum_constant":
        found = _defined(node, (*owner, text_of(field(node, "name"))), Kind.VALUE, "", "field")
        yield found._replace(target=(THIS,))
    for each in node.children_by_field_name("declarator"):
        found = _defined(node, (*owner, text_of(field(each, "name"))), Kind.VALUE, default, "field")
        yield found._replace(line=line_of(each), target=_stated(node, each, generics))


def parameters(listed: Node | None) -> list[Node]:
    return [each for each in parts_of(listed) if each.type != "receiver_parameter"]


def _erased(parameter: Node) -> str:
    """Its type as overloads are told apart."""
    stated = next(each for each in parts_of(parameter) if each.type != "modifiers")
    element = field(stated, "element") or stated
    brackets = text_of(field(stated, "dimensions")) + text_of(field(parameter, "dimensions"))
    depth = brackets.count("[") + (parameter.type == "spread_parameter")
    return (".".join(words_of(element)) or text_of(element)) + "[]" * depth


def _signature(listed: Node | None) -> Signature:
    types = [each.type for each in parameters(listed)]
    fixed = (Parameter(),) * types.count("formal_parameter")
    return Signature(text_of(listed) or "()", fixed, takes_more="spread_parameter" in types)
