"""What the parts of TypeScript's reader share."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.typescript.resolving import (
    AWAIT,
    DEFAULT,
    PROMISE,
)
from elbowroom.breaks.symbols.model import (
    CALL,
    INSTANCE,
    MODULE,
    Chain,
    Definition,
    Kind,
    Name,
)
from elbowroom.breaks.symbols.syntax import field, last_line_of, line_of, parts_of, text_of

Known = Callable[[str], Chain | None]  # what a name that is written alone stands for
UNNAMED = (CALL, INSTANCE, PROMISE, AWAIT)  # the steps that are no names
CLASSES = {"class", "class_declaration", "abstract_class_declaration"}
LAMBDAS = {"arrow_function", "function_expression", "generator_function"}
FUNCTIONS = {"function_declaration", "generator_function_declaration", "function_signature"}
_FIELDS = {"public_field_definition", "field_definition"}
VARIABLES = {"lexical_declaration", "variable_declaration"}
NAMESPACES = {"internal_module", "module"}
NAMES = {"identifier", "type_identifier", "shorthand_property_identifier"}
MEMBERS = {"member_expression", "nested_identifier", "nested_type_identifier"}
CALLS = {"call_expression", "new_expression"}
WRAPPERS = {"parenthesized_expression", "non_null_expression", "satisfies_expression"}
_COMPOUND = re.compile(r"(?!expression|export)\w+_(statement|clause)|statement_block|switch_\w+")


def word_of(node: Node | None) -> str:
    return text_of(node).strip("\"'")


def has(node: Node, keyword: str) -> bool:
    return any(child.type == keyword for child in node.children)


def module_of(source: Node | None) -> Chain | None:
    return (MODULE + word_of(source),) if source and source.type == "string" else None


def loaded(node: Node, loader: str) -> Chain | None:
    """The module that a call of `require` or `import` names."""
    if node.type != "call_expression" or text_of(field(node, "function")) != loader:
        return None
    return next(map(module_of, parts_of(field(node, "arguments"))), None)


def then(chain: Chain | None, *steps: str) -> Chain | None:
    return chain and (*chain, *steps)


def itself(name: str) -> Chain | None:
    return None if name in ("this", "super") else (name,)


def member_name(node: Node) -> Node:
    return node.named_children[-1]


def callee_of(call: Node) -> Node | None:
    return field(call, "function") or field(call, "constructor")


def chain_of(node: Node | None, known: Known) -> Chain | None:
    if node is None:
        return None
    kind = node.type
    if kind in NAMES or kind in ("this", "super"):
        return known(text_of(node))
    if kind in MEMBERS:
        return then(chain_of(parts_of(node)[0], known), text_of(member_name(node)))
    if kind in CALLS:
        return loaded(node, "require") or then(chain_of(callee_of(node), known), CALL)
    if kind in WRAPPERS or kind == "generic_type":
        return chain_of(parts_of(node)[0], known)
    if kind == "as_expression":
        return instance(parts_of(node)[-1], known) if len(parts_of(node)) > 1 else None
    if kind == "await_expression":
        awaited = parts_of(node)[0]
        return loaded(awaited, "import") or then(chain_of(awaited, known), AWAIT)
    return None


def instance(node: Node | None, known: Known) -> Chain | None:
    """Of the one type that an annotation names, beside null and undefined."""
    if node and node.type in ("type_annotation", "parenthesized_type", "union_type"):
        parts = [each for each in parts_of(node) if text_of(each) not in ("null", "undefined")]
        return instance(parts[0], known) if len(parts) == 1 else None
    if node and node.type == "generic_type" and text_of(field(node, "name")) == "Promise":
        return then(instance(parts_of(field(node, "type_arguments"))[0], known), PROMISE)
    is_named = node and node.type in ("type_identifier", "nested_type_identifier", "generic_type")
    return then(chain_of(node, known), INSTANCE) if is_named else None


def held_by(holder: Node, known: Known, *, is_constant: bool) -> Chain | None:
    """What a variable, parameter or field holds."""
    if stated := field(holder, "type"):
        return instance(stated, known)
    return chain_of(field(holder, "value"), known) if is_constant else None


def bound(pattern: Node | None, keys: Chain | None = ()) -> Iterator[tuple[Node, Chain | None]]:
    """The names in a pattern, each with the members that lead to it, if it must have them."""
    if pattern is None:
        return
    kind = pattern.type
    if kind in ("identifier", "this"):
        yield pattern, keys
    elif kind == "shorthand_property_identifier_pattern":
        yield pattern, None if keys is None else (*keys, text_of(pattern))
    elif kind == "pair_pattern":
        key = parts_of(pattern)[0]
        inner = (*keys, text_of(key)) if keys is not None and is_plain(key) else None
        yield from bound(field(pattern, "value"), inner)
    elif kind.endswith("assignment_pattern"):
        yield from bound(field(pattern, "left"), None)
    elif kind.endswith("_pattern"):
        for part in parts_of(pattern):
            yield from bound(part, keys if kind == "object_pattern" else None)


def is_plain(key: Node) -> bool:
    return key.type != "computed_property_name"


def pattern_of(holder: Node) -> Node:
    return field(holder, "pattern") or field(holder, "name") or holder


def hoisted(block: Node) -> Iterator[Node]:
    """The names that `var` and `function` bring out of inner blocks."""
    for node in block.named_children:
        if not _COMPOUND.fullmatch(node.type):
            continue
        if text_of(field(node, "kind")) == "var":
            yield from (name for name, _ in bound(field(node, "left")))
        for inner in node.named_children:
            if inner.type == "variable_declaration" or inner.type in FUNCTIONS:
                holders = [inner] if inner.type in FUNCTIONS else parts_of(inner)
                yield from (name for each in holders for name, _ in bound(pattern_of(each)))
        yield from hoisted(node)


def source_of(statement: Node) -> Node | None:
    return field(statement, "source") or next(
        (field(each, "source") for each in parts_of(statement) if "require" in each.type), None
    )


def specifiers(node: Node) -> Iterator[tuple[Node, str, Chain]]:
    """Of an import or a list of exports: each node, the name that it gives, and what it takes."""
    for part in parts_of(node):
        if part.type.endswith("_specifier"):
            name = field(part, "name") or part
            yield part, word_of(field(part, "alias") or name), (word_of(name),)
        elif part.type in ("import_clause", "named_imports", "export_clause"):
            yield from specifiers(part)
        elif part.type in ("namespace_import", "namespace_export", "import_require_clause"):
            yield part, word_of(next(iter(parts_of(part)), None)) or DEFAULT, ()
        elif part.type == "identifier" and node.type == "import_clause":
            yield part, text_of(part), (DEFAULT,)


def type_parameters(node: Node) -> set[str]:
    return {text_of(field(each, "name")) for each in parts_of(field(node, "type_parameters"))}


def without(generics: set[str]) -> Known:
    return lambda name: None if name in generics else itself(name)


def bases_of(node: Node) -> list[Node]:
    """What a class or an interface extends."""
    for part in node.named_children:
        if part.type == "extends_type_clause":
            return parts_of(part)
        if part.type == "class_heritage":
            first = parts_of(part)[0]
            return [] if first.type == "implements_clause" else [field(first, "value") or first]
    return []


def defined(name: Name, kind: Kind, node: Node, target: Chain | None = None) -> Definition:
    return Definition(name, kind, line_of(field(node, "name") or node), last_line_of(node), target)
