"""Which names a block of Python binds, and what they hold."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.python.nodes import (
    AWAITED,
    COMPREHENSIONS,
    DEFINITIONS,
    IMPORT_ERRORS,
    IMPORTS,
    NONE,
    OF_CLASS,
    SELF,
    SUPER,
    UNKNOWN,
    word_set,
)
from elbowroom.breaks.symbols.model import (
    CALL,
    INSTANCE,
    MODULE,
    STAR,
    Chain,
    Name,
)
from elbowroom.breaks.symbols.syntax import field, parts_of, text_of

_COMPOUND = word_set(
    "block if_statement for_statement while_statement try_statement with_statement "
    "match_statement elif_clause else_clause except_clause finally_clause case_clause"
)
_LOOKUP_ERRORS = IMPORT_ERRORS | word_set("AttributeError NameError")


class Binding(NamedTuple):
    word: str  # with its dots, if it is an attribute
    node: Node
    held: Chain | None = None
    is_stated: bool = False  # by an annotation
    is_direct: bool = False  # not under an `if`, a `try` or their like


class Scope:
    """A module, class, function or comprehension."""

    def __init__(self, node: Node, outer: "Scope | None" = None, above: Node | None = None):
        self.node, self.outer = node, outer
        self.is_class = node.type == "class_definition"
        self.decorators = _decorators(above) if above and node.type in DEFINITIONS else []
        self.name: Name | None = None if outer else ()  # None if no import can reach it
        if self.is_class and outer and outer.name is not None:
            self.name = (*outer.name, text_of(field(node, "name")))

    @cached_property
    def text(self) -> str:
        return text_of(self.node)

    @cached_property
    def patched(self) -> set[str]:
        return set(re.findall(r"setattr\(\s*(\w+)", self.text))

    @cached_property
    def bindings(self) -> list[Binding]:
        body = field(self.node, "body") if self.node.type in DEFINITIONS else self.node
        return list(_bindings(body)) if body else []

    @cached_property
    def receiver(self) -> tuple[str, Chain | None]:
        """The first parameter of a method, and what it is."""
        first = parts_of(field(self.node, "parameters"))[:1]
        is_method = self.outer and self.outer.is_class and self.node.type == "function_definition"
        if not (self.outer and is_method and first) or "staticmethod" in self.decorators:
            return "", None
        word, owner = name_of_parameter(first[0]), self.outer.name
        if not owner or first[0].type != "identifier":
            return word, None
        if "classmethod" in self.decorators or text_of(field(self.node, "name")) in OF_CLASS:
            return word, owner
        return word, (*owner, INSTANCE) if word == "self" else None

    @cached_property
    def held(self) -> dict[str, tuple[Chain | None, "Scope | None"]]:
        """Each name, with what it holds and the scope in which that is spelled."""
        bound = grouped(self.bindings)
        found: dict[str, tuple[Chain | None, Scope | None]] = {
            word: (agreed(some), self) for word, some in bound.items()
        }
        for parameter in parts_of(field(self.node, "parameters")):
            word, is_many = name_of_parameter(parameter), text_of(parameter).startswith("*")
            found[word] = (
                None if is_many else type_of(text_of(field(parameter, "type"))),
                self.outer,
            )
        word, receiver = self.receiver
        if receiver and word not in bound:
            found[word] = receiver, None
        if self.name is None:
            for word in declared(self.text, "nonlocal") + named_inline(self.text):
                found[word] = None, None
            for word in declared(self.text, "global"):
                found[word] = (word,), None
        return found

    def known(self, chain: Chain | None, *, depth: int = 0, is_inner: bool = False) -> Chain | None:
        """As it would be spelled at the top of the file. None if that cannot be told."""
        if chain is None or self.outer is None or chain[0].startswith(("<", MODULE)):
            return chain
        first, *rest = chain
        if first in type_parameters(self.node) or depth > 8:
            return None
        if first == "super" and rest[:1] == [CALL] and self.node.type in DEFINITIONS:
            receiver = self.receiver[1]
            return (*receiver, SUPER + rest[1], *rest[2:]) if receiver and rest[1:] else None
        if (self.is_class and is_inner) or first not in self.held:
            is_inner |= self.node.type not in COMPREHENSIONS
            return self.outer.known(chain, depth=depth, is_inner=is_inner)
        if self.is_class:
            return (*self.name, *chain) if self.name else None
        start, scope = self.held[first]
        start = scope.known(start, depth=depth + 1) if scope else start
        return (*start, *rest) if start else None


def grouped(bindings: Sequence[Binding]) -> dict[str, list[Binding]]:
    found: dict[str, list[Binding]] = {}
    for each in bindings:
        found.setdefault(each.word, []).append(each)
    return found


def agreed(bindings: Sequence[Binding]) -> Chain | None:
    """What a name is stated to hold, or else all that it is given beside None."""
    stated = [each for each in bindings if each.is_stated]
    held = {each.held for each in stated or bindings} - {NONE}
    return held.pop() if len(held) == 1 else None


def declared(text: str, keyword: str) -> list[str]:
    lists = re.findall(rf"{keyword} (\w+(?:,[\s\\]*\w+)*) *(?:[\n#;]|$)", text)
    return re.findall(r"\w+", " ".join(lists))


def named_inline(text: str) -> list[str]:
    return re.findall(r"\b(\w++) *+:=", text) if ":=" in text else []


def type_parameters(node: Node) -> list[str]:
    holder = field(node, "type_parameters")
    if node.type == "type_alias_statement":
        return re.findall(r"\w+", text_of(field(node, "left")))
    return [name_of_parameter(each) for each in parts_of(holder)] if holder else []


def _bindings(block: Node, is_direct: bool = True, may_fail: bool = False) -> Iterator[Binding]:
    """With those under `if`, `try` and their like, but not those of inner functions."""
    for node in block.named_children:
        kind = node.type
        if kind == "expression_statement":
            for each in _assigned(node.named_children[0], is_direct):
                is_probe = may_fail and each.held and not each.held[-1].startswith("<")
                yield each._replace(held=None) if is_probe else each
        elif kind in DEFINITIONS or kind == "decorated_definition":
            name = field(field(node, "definition") or node, "name")
            yield Binding(text_of(name), node, is_direct=is_direct)
        elif kind in IMPORTS:
            for name, word, target, _ in imported(node):
                yield Binding(word, name, UNKNOWN if may_fail else target, is_direct=is_direct)
        elif kind in ("for_statement", "for_in_clause", "type_alias_statement"):
            yield from (Binding(word, node) for word in _targets(field(node, "left")))
        elif kind == "delete_statement":
            yield from (Binding(word, node) for word in _targets(node))
        elif kind in ("with_clause", "except_clause"):
            yield from _bound_by_as(node, block if kind == "with_clause" else node)
        elif kind == "case_pattern":
            yield from (Binding(word, node) for word in _captures(node))
        if kind in _COMPOUND:
            yield from _bindings(
                node, False, may_fail or bool(errors_caught(node) & _LOOKUP_ERRORS)
            )


def _assigned(node: Node, is_direct: bool) -> Iterator[Binding]:
    if node.type == "augmented_assignment":
        words = _targets(field(node, "left"))
        yield from (Binding(word, node) for word in words if "." not in word)
    elif node.type == "assignment" and (left := field(node, "left")):
        stated, value = field(node, "type"), field(node, "right")
        if left.type in ("identifier", "attribute"):
            held = type_of(text_of(stated)) if stated else chain_of(value)
            yield Binding(text_of(left), node, held, bool(stated), is_direct)
        else:
            yield from (Binding(word, node) for word in _targets(left))
        yield from _assigned(value, False) if value else ()


def _bound_by_as(node: Node, statement: Node) -> Iterator[Binding]:
    for part in node.named_children:
        if part.type in ("with_item", "parenthesized_expression", "tuple"):
            yield from _bound_by_as(part, statement)
        elif part.type == "as_pattern":
            opening = "".join(each.type for each in statement.children[:2])
            steps = {
                "withwith_clause": ("__enter__", CALL),
                "asyncwith": ("__aenter__", AWAITED),
                "exceptas_pattern": (INSTANCE,),
            }.get(opening)
            value, alias = chain_of(part.named_children[0]), field(part, "alias")
            for word in _targets(alias):
                is_whole = word == text_of(alias)
                yield Binding(
                    word, part, (*value, *steps) if value and steps and is_whole else None
                )


def _targets(node: Node | None) -> Iterator[str]:
    if node and node.type in ("identifier", "attribute"):
        yield text_of(node)
    elif node and node.type not in ("subscript", "type_parameter"):
        for part in parts_of(node):
            yield from _targets(part)


def _captures(pattern: Node) -> Iterator[str]:
    is_named = pattern.type in ("class_pattern", "keyword_pattern")
    for part in parts_of(pattern)[is_named:]:
        if part.type == "identifier":
            yield text_of(part)
        elif part.type != "dotted_name" or part.named_child_count == 1:
            yield from _captures(part)


def errors_caught(node: Node) -> set[str]:
    """The words among which are the errors that a statement expects."""
    text = ""
    if node.type == "try_statement":
        handlers = [each for each in node.named_children if each.type == "except_clause"]
        text = " ".join(text_of(field(each, "value")) or "BaseException" for each in handlers)
    elif node.type == "with_statement":  # such as `suppress` and `pytest.raises`
        text = text_of(node.named_children[0])
    return set(re.findall(r"\w+", text)) if text else set()


def imported(node: Node) -> Iterator[tuple[Node, str, Chain, Chain]]:
    """Each name's node, the word that it binds, what that stands for, and what must exist."""
    source = field(node, "module_name")
    module = MODULE + text_of(source)
    if source and any(each.type == "wildcard_import" for each in node.named_children):
        yield source, STAR, (module,), (module,)
    for part in node.children_by_field_name("name"):
        name, alias = field(part, "name") or part, text_of(field(part, "alias"))
        spelled = text_of(name)
        if source:
            yield name, alias or spelled, (module, spelled), (module, spelled)
        else:
            bound = spelled if alias else spelled.partition(".")[0]
            yield name, alias or bound, (MODULE + bound,), (MODULE + spelled,)


def chain_of(node: Node | None) -> Chain | None:
    """Its names, members and calls, with no regard to local variables."""
    if node is None:
        return None
    if (kind := node.type) in ("identifier", "none"):
        return NONE if kind == "none" else (text_of(node),)
    if kind == "attribute" and (chain := chain_of(field(node, "object"))):
        return (*chain, text_of(field(node, "attribute")))
    if kind == "call" and (chain := chain_of(field(node, "function"))):
        return (*chain, CALL)
    # The grammar reads `[*a.b]` as `[(*a).b]`.
    if kind in ("parenthesized_expression", "list_splat", "await") and (parts := parts_of(node)):
        chain = chain_of(parts[0])
        if kind != "await":
            return chain
        return (*chain[:-1], AWAITED) if chain and chain[-1] == CALL else None
    return None


def type_of(annotation: str) -> Chain | None:
    """An instance of the one class that an annotation names, beside None."""
    text = re.sub(r"[\"'\s]", "", annotation).removeprefix("None|").removesuffix("|None")
    found = re.fullmatch(r"([\w.]+)(?:\[(.*)\])?", text)
    if not found or text == "None" or "]|" in text:
        return None
    names, inner = found[1].split("."), found[2] or ""
    if names[-1] in ("Optional", "Final", "ClassVar", "Union"):
        return (
            type_of(inner.removeprefix("None,").removesuffix(",None"))
            if "]," not in inner
            else None
        )
    if names[-1] == "Annotated":
        return type_of(inner.partition(",")[0])
    if names[-1] in ("type", "Type"):
        return instance[:-1] if (instance := type_of(inner)) else None
    return (SELF, INSTANCE) if names[-1] == "Self" else (*names, INSTANCE)


def _decorators(node: Node) -> list[str]:
    """The last name of each."""
    texts = [text_of(each) for each in node.named_children if each.type == "decorator"]
    return [re.split(r"[(#]", text)[0].lstrip("@").rpartition(".")[2].strip() for text in texts]


def name_of_parameter(node: Node) -> str:
    return re.split(r"[:=\s]", text_of(node).lstrip("*"), maxsplit=1)[0]
