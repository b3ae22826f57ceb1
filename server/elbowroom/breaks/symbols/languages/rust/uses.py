"""The names that lines of Rust use, with local variables replaced by what they hold."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node, Parser

from elbowroom.breaks.symbols import syntax
from elbowroom.breaks.symbols.languages.rust.definitions import (
    attributed,
    children_of,
    generics_of,
    instance,
    path_of,
    use_tree,
)
from elbowroom.breaks.symbols.languages.rust.nodes import (
    AS_MACRO,
    AS_VALUE,
    GLOBAL,
    GRAMMAR,
    IMPORTS,
    PATHS,
    POINTERS,
    STANDARD_CRATES,
    STANDARD_MACROS,
    UNWRAP,
    word_set,
)
from elbowroom.breaks.symbols.model import (
    CALL,
    INSTANCE,
    STAR,
    Arguments,
    Chain,
    Use,
)
from elbowroom.breaks.symbols.syntax import field, last_line_of, line_of, parts_of, text_of

_LONGEST_CHAIN = 40
_PLAIN_MACROS = STANDARD_MACROS | word_set("trace debug info warn error anyhow bail ensure")
_HAVE_SELF = ("struct_item", "union_item", "enum_item", "trait_item", "impl_item")
_Above = Sequence[Node]  # a node's ancestors, the outermost first
_USED = (*PATHS, *IMPORTS, "field_expression", "macro_invocation", "mod_item")
_USED_FIELDS = ("field_initializer", "shorthand_field_initializer", "field_pattern")
_NO_USES = (*IMPORTS, "token_tree", "macro_definition", "attribute", "visibility_modifier")
_BINDERS = ("lifetime", "label", "closure_parameters", "for_lifetimes", "use_bounds")
_RECORDS = ("struct_expression", "struct_pattern")


class _Block(NamedTuple):
    lets: dict[str, list[Node]]  # the statements that may bind a variable, in their order
    items: dict[str, Chain | None]  # with a path if it is an import
    globs: list[Chain]


class Uses:
    def __init__(self) -> None:
        self._blocks: dict[Node, _Block] = {}
        self._values: dict[Node, Chain | None] = {}

    def under(self, root: Node, outer: _Above, lines: Sequence[int]) -> Iterator[Use]:
        for node, inner in syntax.on_lines(root, lines, (*_USED, *_USED_FIELDS, *_CALLERS)):
            above = (*outer, *inner)
            kinds = [each.type for each in above]
            if "attribute" in kinds and node.type == "identifier":
                found = self._derived(node, above)
            elif not set(_NO_USES).isdisjoint(kinds):
                continue
            else:
                found = self._at(node, above)
            if "block" in kinds and "mod_item" in kinds[kinds.index("block") :]:
                continue
            scope = tuple(text_of(field(e, "name")) for e in above if e.type == "mod_item")
            for name, chain, arguments in found:
                if chain:
                    yield Use(chain, line_of(name), syntax.column_of(name), arguments, scope)
            if node.type == "macro_invocation":
                yield from self._in_macro(node, above, lines)

    def _derived(self, node: Node, above: _Above) -> Iterator["_Found"]:
        before, after = node.prev_sibling, node.next_sibling
        is_alone = "::" not in (text_of(before), text_of(after)) and above[-1].type == "token_tree"
        if is_alone and text_of(above[-2]).startswith("derive("):
            yield node, self._global((text_of(node), AS_MACRO), (*above, node)), None

    def _at(self, node: Node, above: _Above) -> Iterator["_Found"]:
        kind, parent, here = node.type, above[-1], (*above, node)
        if kind in IMPORTS:
            for name, word, chain in use_tree(node) if kind == "use_declaration" else ():
                if word != STAR and (word or len(chain) > 1 or chain[0] not in STANDARD_CRATES):
                    yield name, self._global(chain if word else (*chain, INSTANCE), here), None
        elif kind == "mod_item":
            if not field(node, "body") and (file := field(node, "name")):
                yield file, ("self", text_of(file), INSTANCE), None
        elif kind == "macro_invocation":
            if (macro := field(node, "macro")) and macro.type == "identifier":
                yield macro, self._global((text_of(macro), AS_MACRO), here), None
        elif kind in _CALLERS:
            yield from self._call(node, above)
        elif kind in _USED_FIELDS:
            name = field(node, "field") or field(node, "name") or node.named_children[-1]
            depth = -1 if kind == "field_pattern" else -2
            if (owner := self._value(above[depth], above[:depth])) and not text_of(name).isdigit():
                yield name, (*owner, text_of(name), AS_VALUE), None
        elif mark := _mark(node, above):
            name = field(node, "name") or field(node, "field") or node
            is_variable = kind == "identifier" and mark == AS_VALUE and self._binder(node, above)
            is_lone = kind in ("identifier", "type_identifier")
            # The field's own use has this place.
            is_taken = parent.type == "shorthand_field_initializer"
            if not (is_variable or is_taken or text_of(name).isdigit()):
                whole = self._chain(node, above, mark)
                # A local import and `Self` are judged where they are written.
                if not is_lone or (whole and whole[-2] == text_of(node)):
                    yield name, whole, None

    def _call(self, node: Node, above: _Above) -> Iterator["_Found"]:
        called = _called(node)
        parts = parts_of(field(node, "arguments") or field(node, "body") or node)
        parts = [each for each in parts if each != called]
        kinds = {each.type for each in parts}
        is_whole = kinds.isdisjoint(("remaining_field_pattern", "base_field_initializer"))
        is_whole &= not any(each.type == "attribute_item" or each.text == b".." for each in parts)
        is_whole &= not any(children_of(each, "attribute_item") for each in parts)
        if node.type in _RECORDS:
            names = (field(e, "field") or field(e, "name") or e for e in parts)
            arguments = Arguments(0, tuple(map(text_of, names)))
        else:
            tokens = [each.type for each in node.children] if "pattern" in node.type else []
            arguments = Arguments(len(parts) + tokens.count("_"))
        if called.type in PATHS or called.type == "field_expression":
            name = field(called, "name") or field(called, "field") or called
            mark = INSTANCE if node.type in _RECORDS else CALL
            chain = self._chain(called, (*above, node), mark)
            yield name, chain, arguments if is_whole else None

    def _in_macro(self, node: Node, above: _Above, lines: Sequence[int]) -> Iterator[Use]:
        """The arguments are mere tokens, so they are parsed once more, in the same columns."""
        macro, tokens = (path_of(field(node, "macro")) or ("",))[-1], node.named_children[-1]
        if macro not in _PLAIN_MACROS:
            return
        inside = (tokens.text or b"")[1:-1]
        start, end = b"[", b"]"
        if macro == "matches" and (
            comma := next((e for e in tokens.children if e.type == ","), None)
        ):
            at = comma.start_byte - tokens.start_byte - 1
            inside = inside[:at] + b"{" + inside[at + 1 :].rstrip().removesuffix(b",")
            start, end = b"[match", b"=>0}]"
        padding = b"\n" + b" " * (syntax.column_of(tokens) + 1)
        root = Parser(GRAMMAR).parse(start + padding + inside + end + b";").root_node
        if root.has_error:
            return
        shift = line_of(tokens) - 2
        wanted = range(line_of(tokens), last_line_of(tokens) + 1)
        shifted = [line - shift for line in wanted if _has(lines, line)]
        array = root.named_children[0].named_children[0]
        for part in parts_of(array):
            # The left of `name = value` is a label.
            value = field(part, "right") if part.type == "assignment_expression" else part
            if value and syntax.meets(value, shifted):
                for use in self.under(value, (*above, node, array), shifted):
                    yield use._replace(line=use.line + shift)

    def _chain(self, node: Node, above: _Above, mark: str) -> Chain | None:
        """Of a path or a member."""
        if node.type == "field_expression":
            owner = self._value(field(node, "value"), (*above, node))
            member = text_of(field(node, "field"))
            return (*owner, member, mark) if owner and not member.isdigit() else None
        path = path_of(node)
        if path is None or (mark != INSTANCE and len(path) == 1 and self._binder(node, above)):
            return None
        if path == ("Self",) and mark != INSTANCE:
            return None
        return self._global((*path, mark), (*above, node))

    def _value(self, node: Node | None, above: _Above) -> Chain | None:
        """What an expression is known to give."""
        if node and node not in self._values:
            chain = self._given(node, above)
            self._values[node] = chain if chain and len(chain) <= _LONGEST_CHAIN else None
        return node and self._values[node]

    def _given(self, node: Node, above: _Above) -> Chain | None:
        kind, here = node.type, (*above, node)
        if kind in ("reference_expression", "parenthesized_expression"):
            return self._value(parts_of(node)[-1], here)
        if kind in ("try_expression", "await_expression"):
            inner = self._value(node.named_children[0], here)
            return inner and (*inner, UNWRAP)
        if kind in ("identifier", "self") and (depth := self._binder(node, above)):
            return self._variable(text_of(node), here[: depth + 2])
        if kind not in _CALLERS:
            return (
                self._chain(node, above, AS_VALUE) if kind in (*PATHS, "field_expression") else None
            )
        called = _called(node)
        if (method := text_of(field(called, "field"))) in ("unwrap", "expect", "clone"):
            inner = self._value(field(called, "value"), here)
            return inner and (inner if method == "clone" else (*inner, UNWRAP))
        path = path_of(called) or ()
        if len(path) > 1 and path[-2] in POINTERS and path[-1] == "new":
            return self._value(next(iter(parts_of(field(node, "arguments"))), None), here)
        return self._chain(called, here, INSTANCE if kind in _RECORDS else CALL)

    def _binder(self, node: Node, above: _Above) -> int:
        """The depth of the ancestor that binds a variable. 0 if the name is not one."""
        word, here = text_of(node), (*above, node)
        depths = range(len(above) - 1, 0, -1)
        return next((d for d in depths if self._binding(word, here[d], here[d + 1])), 0)

    def _binding(self, word: str, holder: Node, child: Node) -> Node | None:
        """What binds a word for one child of a node: a `let`, a parameter or a pattern."""
        kind = holder.type
        if kind == "block":
            lets = self._block(holder).lets.get(word, [])
            earlier = bisect_left(lets, child.start_byte, key=lambda each: each.start_byte)
            return lets[earlier - 1] if earlier else None
        places: list[Node | None] = []
        if kind in ("function_item", "closure_expression"):
            places += parts_of(field(holder, "parameters"))
        elif kind in ("for_expression", "match_arm") and child != field(holder, "pattern"):
            is_outside = kind == "for_expression" and child == field(holder, "value")
            places += [] if is_outside else [field(holder, "pattern")]
        elif kind == "match_pattern":
            places.append(holder)
        elif kind == "let_chain":
            places += [
                e for e in children_of(holder, "let_condition") if e.end_byte <= child.start_byte
            ]
        elif kind in ("if_expression", "while_expression") and child.type == "block":
            condition = field(holder, "condition")
            is_one = condition and condition.type == "let_condition"
            places += [condition] if is_one else children_of(condition, "let_condition")
        return next((e for e in reversed(places) if e and word in _bound(e)), None)

    def _variable(self, word: str, here: _Above) -> Chain | None:
        """What it holds. The last two nodes are its binder and the child that uses it."""
        binding = self._binding(word, here[-2], here[-1])
        return binding and self._bound_to(word, binding, (*here[:-1], binding))

    def _bound_to(self, word: str, binding: Node, here: _Above) -> Chain | None:
        if binding.type == "self_parameter":
            return self._global(("Self", INSTANCE), here)
        pattern, steps = field(binding, "pattern"), list[str]()
        while pattern and text_of(field(pattern, "type")) in ("Some", "Ok"):
            pattern, steps = parts_of(pattern)[-1], [*steps, UNWRAP]
        if text_of(pattern).removeprefix("mut ") != word:
            return None
        if stated := field(binding, "type"):
            written = instance(stated)
            chain = written and self._global(written, here)
        else:
            chain = self._value(field(binding, "value"), here)
        return chain and (*chain, *steps)

    def _global(self, chain: Chain, here: _Above) -> Chain | None:
        """The chain as its module would spell it. None if it starts with something local."""
        globs: list[Chain] = []
        for depth in range(len(here) - 2, 0, -1):
            holder, first = here[depth], chain[0]
            if holder.type == "mod_item" or first in ("crate", "self", "super", GLOBAL):
                break
            if holder.type == "block":
                block = self._block(holder)
                if first in block.items:
                    target = block.items[first]
                    if target is None or globs or target[0] in block.items:
                        return None
                    chain = (*target, *chain[1:])
                if any(each[0] in block.items for each in (*globs, *block.globs)):
                    return None
                globs += block.globs
            elif parameter := generics_of(holder).get(first):
                bounds = parts_of(field(parameter, "bounds"))
                if len(bounds) != 1 or _has_where(here) or not (bound := path_of(bounds[0])):
                    return None
                chain = (*bound, *chain[1:])
            elif first == "Self" and holder.type in _HAVE_SELF:
                own = path_of(field(holder, "name") or field(holder, "type"))
                if not own or own[0] in generics_of(holder):
                    return None
                if holder.type == "trait_item" and _has_where(here):
                    return None
                chain = (*own, *chain[1:])
        return None if chain[0] == "Self" else (*(STAR + " ".join(e) for e in globs), *chain)

    def _block(self, node: Node) -> _Block:
        if node not in self._blocks:
            block = self._blocks[node] = _Block({}, {}, [])
            for part, _ in attributed(node):
                macro = path_of(field(part, "macro"))
                if part.type == "let_declaration":
                    for word in _bound(part):
                        block.lets.setdefault(word, []).append(part)
                elif part.type in IMPORTS:
                    for _, word, chain in use_tree(part):
                        if word == STAR:
                            block.globs.append(chain)
                        elif word:
                            block.items[word] = None if word in block.items else chain
                elif macro and macro[-1] not in _PLAIN_MACROS:  # it may bind any word in it
                    for word in word_set(text_of(part.named_children[-1])) - {"self", "Self"}:
                        block.lets.setdefault(word, []).append(part)
                        if not word.islower():
                            block.items[word] = None
                elif part.type in ("macro_definition", "foreign_mod_item"):
                    block.items.update(dict.fromkeys(word_set(text_of(part)) - {"Self"}))
                elif part.type.endswith("_item"):
                    block.items[text_of(field(part, "name"))] = None
        return self._blocks[node]


_Found = tuple[Node, Chain | None, Arguments | None]
_CALLERS = ("call_expression", "tuple_struct_pattern", *_RECORDS)


def _has(lines: Sequence[int], line: int) -> bool:
    at = bisect_left(lines, line)
    return at < len(lines) and lines[at] == line


def _has_where(nodes: _Above) -> bool:
    """A `where` may give a type more traits than its declaration shows."""
    return any(children_of(each, "where_clause") for each in nodes if each.type.endswith("_item"))


def _called(node: Node) -> Node:
    """The path or method of a call, a struct literal or their patterns."""
    called = node.named_children[0]
    while called.type.startswith("generic_"):
        called = called.named_children[0]
    return called


def _bound(node: Node) -> set[str]:
    """The words that a pattern, or what has one, may bind."""
    if node.type in ("identifier", "shorthand_field_identifier", "self"):
        return {text_of(node)}
    if node.type in ("parameter", "let_declaration", "let_condition"):
        pattern = field(node, "pattern")
        return _bound(pattern) if pattern else set()
    guard = field(node, "condition")
    skipped = (field(node, "type"), guard if guard and "let_" not in guard.type else None)
    parts = [
        e
        for e in parts_of(node)
        if e not in skipped and e.type not in ("scoped_identifier", "lifetime")
    ]
    return {word for each in parts for word in _bound(each)}


def _mark(node: Node, above: _Above) -> str | None:
    """The name space in which a path or member is used. None if it is no use of its own."""
    parent, outer = above[-1], node
    if node.text == b"_":
        return None
    for holder in reversed(above):
        if not holder.type.startswith("generic_"):
            if holder.type in _CALLERS and holder.named_children[0] == outer:
                return None
            break
        outer = holder
    if parent.type in _BINDERS or node in (field(parent, "name"), field(parent, "macro")):
        return None
    if "type" in node.type or node in (field(parent, "path"), field(parent, "type")):
        # A lone name among type arguments may be a constant.
        return None if parent.type == "type_arguments" and text_of(node).isupper() else INSTANCE
    # A lone name in a pattern binds a variable if it means nothing else.
    is_pattern = parent.type.endswith("_pattern") or node == field(parent, "pattern")
    if is_pattern and node.type == "identifier" and node != field(parent, "condition"):
        return None
    return AS_VALUE
