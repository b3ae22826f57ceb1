"""What a Rust file defines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.rust.nodes import (
    EXPANSION,
    GLOBAL,
    IMPL,
    IMPORTS,
    PATHS,
    PLAIN_TRAITS,
    POINTERS,
    STANDARD_MACROS,
    WRAP,
    space_of,
    word_set,
)
from elbowroom.breaks.symbols.model import (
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

_PLAIN_ATTRIBUTES = word_set("""
    cfg doc allow warn deny forbid expect inline cold must_use deprecated track_caller repr path
    non_exhaustive no_mangle unsafe test ignore should_panic macro_use macro_export rustfmt clippy
    default serde error async_trait instrument tracing tokio link automatically_derived""")
# These define only names that are written in them.
_LITERAL_MACROS = word_set(
    "thread_local lazy_static bitflags cfg_if compile_error stringify concat"
)


class Holder(NamedTuple):
    """The module, type or `impl` whose items are read."""

    name: Name = ()
    condition: str = ""  # items under different conditions may share a name
    self_type: Chain | None = None
    generics: frozenset[str] = frozenset()
    is_public: bool = False  # as are a trait's members and an enum's


def attributed(body: Node | None) -> Iterator[tuple[Node, list[str]]]:
    attributes: list[str] = []
    for node in parts_of(body):
        if node.type == "attribute_item":
            attributes.append(" ".join(text_of(node.named_children[0]).split()))
        elif node.type not in ("inner_attribute_item", "line_comment", "block_comment"):
            yield (
                (node.named_children[0] if node.type == "expression_statement" else node),
                attributes,
            )
            attributes = []


def _is_plain(attribute: str) -> bool:
    """Whether it leaves its item as it is written, and defines nothing."""
    head, *rest = re.findall(r"\w+", attribute) or [""]
    if head == "cfg_attr":
        inner = re.split(r"(?<=[\w)\"]), ?(?![^(]{0,200}\))", attribute[9:-1])[1:]
        return bool(inner) and all(_is_plain(each) and "path" not in each for each in inner)
    if head == "derive":
        return all(word in PLAIN_TRAITS or word.islower() for word in rest)
    return head in _PLAIN_ATTRIBUTES


def items_in(body: Node | None, holder: Holder, macros: dict[str, str]) -> Iterator[Definition]:
    for node, attributes in attributed(body):
        unknown = [each for each in attributes if not _is_plain(each)]
        conditions = [e for e in attributes if e.startswith("cfg(") or e in unknown]
        conditions = [each for each in conditions if not each.startswith("derive")]
        here = holder._replace(condition=holder.condition + "".join(conditions))
        name, line = field(node, "name"), line_of(node)
        if unknown:
            words, stems = tuple(sorted(word_set(" ".join(unknown)))), ((text_of(name),),)
            whole = (*holder.name, EXPANSION)
            yield Definition(whole, Kind.ALIAS, line, line, words, bases=stems if name else ())
        if node.type in IMPORTS:
            yield from _aliases(node, here)
        elif node.type == "macro_invocation":
            yield from _expansion(node, here, macros)
        elif node.type == "foreign_mod_item":
            yield from items_in(field(node, "body"), here, macros)
        elif node.type == "impl_item":
            yield from _impl(node, here, bool(unknown), macros)
        elif name and text_of(name) != "_":
            plain = Definition(
                (*holder.name, text_of(name)),
                Kind.VALUE,
                line_of(name),
                last_line_of(node),
                is_open=bool(unknown),
                visibility="" if holder.is_public else _visibility(node),
                slot=f"value {here.condition}",
            )
            here = here._replace(generics=here.generics | generics_of(node).keys())
            yield from _item(node, plain, here, attributes, macros)


def _item(
    node: Node, plain: Definition, holder: Holder, attributes: list[str], macros: dict[str, str]
) -> Iterator[Definition]:
    body, kind = field(node, "body"), node.type
    as_type = plain._replace(kind=Kind.TYPE, slot=f"type {holder.condition}")
    if kind in ("function_item", "function_signature_item"):
        result = _held(field(node, "return_type"), holder)
        if result and any(
            b"async" in (e.text or b"") for e in children_of(node, "function_modifiers")
        ):
            result = (*result, WRAP)
        signature = None if plain.is_open else _signature(field(node, "parameters"))
        yield plain._replace(kind=Kind.FUNCTION, target=result, signature=signature)
    elif kind == "macro_definition":
        macros[plain.name[-1]] = macros.get(plain.name[-1], "") + text_of(node)
        yield plain._replace(visibility="", slot=None)
    elif kind == "mod_item":
        stated = "".join(
            each.split('"')[1] for each in attributes if re.match(r'path\s*=\s*"', each)
        )
        target: Chain | None = (MODULE,) if body else (MODULE, stated)
        yield as_type._replace(target=target, is_open=plain.is_open or bool(body and stated))
        inner = "".join(text_of(each) for each in children_of(body, "inner_attribute_item"))
        yield from items_in(body, Holder(plain.name, holder.condition + inner), macros)
    elif kind in ("type_item", "associated_type"):
        target = path_of(field(node, "type"))
        is_known = target and target[0] not in (*holder.generics, "Self")
        yield as_type._replace(target=target if is_known else None, is_open=True)
    elif kind in ("trait_item", "enum_item"):
        own = plain.name[-1:] if kind == "enum_item" else None
        inside = holder._replace(name=plain.name, self_type=own, is_public=True)
        members = list(items_in(body, inside, macros))
        bounds = [path_of(e) for e in parts_of(field(node, "bounds")) if e.type != "lifetime"]
        is_open = plain.is_open or None in bounds or bool(children_of(node, "where_clause"))
        is_open |= not own and any(each.name[-1] == EXPANSION for each in members)
        yield as_type._replace(bases=tuple(filter(None, bounds)), is_open=is_open)
        yield from members
    elif kind in ("struct_item", "union_item", "enum_variant"):
        yield from _record(node, as_type, holder)
    else:
        slot = f"field {holder.condition}" if kind == "field_declaration" else plain.slot
        yield plain._replace(target=_held(field(node, "type"), holder), slot=slot)


def _record(node: Node, whole: Definition, holder: Holder) -> Iterator[Definition]:
    """A struct or a variant, with its fields and the value that makes one."""
    body, is_variant = field(node, "body"), node.type == "enum_variant"
    own = holder.self_type if is_variant and holder.self_type else whole.name[-1:]
    slot = f"{'variant' if is_variant else 'value'} {holder.condition}"
    maker = whole._replace(kind=Kind.VALUE, target=(*own, INSTANCE), slot=slot)
    if body and body.type == "field_declaration_list":
        inside = holder._replace(name=whole.name, self_type=own)
        members = list(items_in(body, inside, {}))
        fields = [each for each in members if space_of(each) == "field"]
        always = f"field {holder.condition}"
        named = tuple(
            Parameter(e.name[-1], "cfg" not in str(e.slot)[len(always) :]) for e in fields
        )
        if node.type != "union_item" and not whole.is_open:
            text = f" {{ {', '.join(each.name for each in named)} }}"
            whole = whole._replace(signature=Signature(text, named))
        yield whole._replace(slot=slot) if is_variant else whole
        yield from fields
        return
    if body:
        count = len(body.children_by_field_name("type"))
        is_shown = is_variant or len(children_of(body, "visibility_modifier")) == count
        signature = Signature(text_of(body), (Parameter(),) * count)
        maker = maker._replace(
            kind=Kind.FUNCTION,
            signature=None if "cfg" in signature.text else signature,
            visibility=whole.visibility if is_shown else "self",
        )
    # As a rival it would tell of one clash twice, so its slot is that of no other definition.
    yield maker if is_variant else maker._replace(slot=f"{slot} {whole.line}")
    if not is_variant:
        yield whole


def _impl(
    node: Node, holder: Holder, is_open: bool, macros: dict[str, str]
) -> Iterator[Definition]:
    body, trait, written = field(node, "body"), field(node, "trait"), field(node, "type")
    generics = frozenset(generics_of(node))
    target = path_of(_pointee(written))
    if target is None:
        return
    target = None if target[0] in generics else target
    name = (*holder.name, target[-1] if target else "")
    header = "".join(text_of(each) for each in parts_of(node) if each != body)
    if not trait and not generics and written and written.type in PATHS:
        header = str([step for step in target or () if step not in ("crate", "super", "self")])
    inside = Holder(name, f"{holder.condition} {header}", target, generics, bool(trait))
    members = list(items_in(body, inside, macros))
    is_open |= not trait and any(each.name[-1] == EXPANSION for each in members)
    bases, line = ((path_of(trait) or ("",),) if trait else ()), line_of(node)
    yield Definition((*name, IMPL), Kind.ALIAS, line, line, target, None, bases, is_open)
    yield from members


def _aliases(node: Node, holder: Holder) -> Iterator[Definition]:
    visibility = _visibility(node)
    for leaf, word, chain in use_tree(node):
        if word:
            # Only a capitalised name that can be no derive is surely a type.
            is_type = chain[0] in ("crate", "self", "super", "std") and word[0].isupper()
            space = "type" if is_type and not word.isupper() else f"use {chain}"
            slot = None if word in (STAR, "_") else f"{space} {holder.condition}"
            name, line = (*holder.name, word), line_of(leaf)
            yield Definition(name, Kind.ALIAS, line, line, chain, visibility=visibility, slot=slot)


def _expansion(node: Node, holder: Holder, macros: dict[str, str]) -> Iterator[Definition]:
    """A macro whose text is at hand defines only names that are in that text or in its call."""
    macro, line = text_of(field(node, "macro")), line_of(node)
    text = text_of(node) + macros.get(macro, "")
    called = set(re.findall(r"\b(\w+)!\s*[({\[]", text)) - _LITERAL_MACROS - STANDARD_MACROS
    is_open = bool(called - ({macro} & macros.keys())) or bool(
        re.search(r"::\s*\*|[{,]\s*\*", text)
    )
    words = tuple(sorted(word_set(text)))
    yield Definition((*holder.name, EXPANSION), Kind.ALIAS, line, line, words, is_open=is_open)
    if not re.search(r"\bpath\s*=|\bmod\s+\w+\s*\{", text):  # as in `cfg_if!`
        for word in dict.fromkeys(re.findall(r"(?m)^[ \w()]{0,80}\bmod (\w+);", text_of(node))):
            name, slot = (*holder.name, word), f"type cfg {line}"
            yield Definition(name, Kind.TYPE, line, line, (MODULE, ""), slot=slot)
    if macro.endswith(("thread_local", "lazy_static")):
        for found in re.finditer(r"\bstatic\s+(?:ref\s+)?(\w+)\s*:", text_of(node)):
            name = (*holder.name, found[1])
            yield Definition(name, Kind.VALUE, line, last_line_of(node), slot=f"value {line}")


def use_tree(node: Node, prefix: Chain = ()) -> Iterator[tuple[Node, str, Chain]]:
    """Each name of an import: its node, the word that it binds if any, and its whole path."""
    kind, alias = node.type, text_of(field(node, "alias"))
    if kind == "extern_crate_declaration" and (name := field(node, "name")):
        word = text_of(name)
        yield name, alias or word, ("crate",) if word == "self" else (GLOBAL, word)
    elif kind in ("use_declaration", "use_list"):
        for part in parts_of(node):
            yield from use_tree(part, prefix) if part.type != "visibility_modifier" else ()
    else:
        is_glob, inner = kind == "use_wildcard", field(node, "list")
        written = node if kind in (*PATHS, "self", "super", "crate") else field(node, "path")
        written = next(iter(parts_of(node)), None) if is_glob else written
        steps, path = path_of(written) or (), written
        chain = prefix if prefix and steps == ("self",) else (*prefix, *steps)
        if written and chain and not is_glob and not inner:
            yield field(written, "name") or written, alias or chain[-1], chain
            path, steps = field(written, "path"), steps[:-1]
        while path:
            yield field(path, "name") or path, "", (*prefix, *steps)
            path, steps = field(path, "path"), steps[:-1]
        if inner:
            yield from use_tree(inner, chain)
        elif is_glob:
            yield node, STAR, chain or (GLOBAL,)


def children_of(node: Node | None, kind: str) -> list[Node]:
    return [each for each in node.named_children if each.type == kind] if node else []


def _visibility(node: Node) -> str:
    first = node.named_children[0]
    if first.type != "visibility_modifier":
        return "self"
    reach = "".join(text_of(first).split())[4:-1]
    return reach if reach in ("", "self", "super") else "crate"


def _signature(node: Node | None) -> Signature | None:
    parts = parts_of(node)
    if any(each.type in ("attribute_item", "variadic_parameter") for each in parts):
        return None
    has_receiver = bool(parts) and (
        parts[0].type == "self_parameter" or text_of(field(parts[0], "pattern")) == "self"
    )
    shown = [text_of(each) for each in parts[has_receiver:]]
    parameters = (Parameter(),) * len(shown)
    return Signature(f"({', '.join(shown)})", parameters, has_receiver=has_receiver)


def generics_of(node: Node) -> dict[str, Node]:
    parameters = parts_of(field(node, "type_parameters"))
    return {text_of(field(each, "name")): each for each in parameters}


def path_of(node: Node | None) -> Chain | None:
    """Without type arguments."""
    if node is None:
        return None
    if node.type in ("generic_type", "generic_type_with_turbofish", "generic_function"):
        return path_of(field(node, "type") or field(node, "function"))
    if node.type in ("scoped_identifier", "scoped_type_identifier"):
        before = path_of(field(node, "path")) if field(node, "path") else (GLOBAL,)
        return before and (*before, text_of(field(node, "name")))
    return (text_of(node),) if node.type in (*PATHS, "self", "super", "crate") else None


def _first_argument(node: Node) -> Node | None:
    arguments = parts_of(field(node, "type_arguments"))
    return next((each for each in arguments if each.type != "lifetime"), None)


def _pointee(node: Node | None) -> Node | None:
    """The type whose methods a value of this type has."""
    while node:
        if node.type in ("reference_type", "dynamic_type", "abstract_type"):
            node = field(node, "type") or field(node, "trait")
        elif node.type == "generic_type" and (path_of(node) or ("",))[-1] in POINTERS:
            node = _first_argument(node)
        else:
            break
    return node


def instance(node: Node | None) -> Chain | None:
    """A value of a type, as it is written."""
    path = path_of(node := _pointee(node))
    if node and path and path[-1] in ("Option", "Result") and node.type == "generic_type":
        inner = instance(_first_argument(node))
        return inner and (*inner, WRAP)
    return (*path, INSTANCE) if path and path != ("_",) else None


def _held(node: Node | None, holder: Holder) -> Chain | None:
    chain = instance(node)
    if chain and chain[0] == "Self":
        return holder.self_type and (*holder.self_type, *chain[1:])
    return None if chain and chain[0] in holder.generics else chain
