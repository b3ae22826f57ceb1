"""Reads a tree-sitter tree as pieces. A subclass of `Syntax` declares what its grammar means."""

import importlib
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import ClassVar

from tree_sitter import Language, Node

from elbowroom.resolving.formats import prose
from elbowroom.resolving.pieces import Listing, Piece, Role, indent_at

_CLOSERS = (")", "]", "}", ">")
_DEEPEST = 20
_MARGIN = 16  # nodes on either side of a change, which show how the list is sorted


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


@cache
def language(grammar: str) -> Language:
    """`grammar` is a package's name without "tree_sitter_", and may name one of its functions."""
    package, _, function = grammar.partition(".")
    return Language(
        getattr(importlib.import_module(f"tree_sitter_{package}"), function or "language")()
    )


class Syntax:
    """An instance reads one version of a file. A node that no table lists is a fixed construct."""

    grammar: ClassVar[str]
    is_code: ClassVar[bool] = True
    too_deep: ClassVar[re.Pattern[bytes] | None] = None  # for its parser, which would crash
    # Nodes that hold any number of others.
    lists: ClassVar[Mapping[str, Role]] = {}  # with commas
    blocks: ClassVar[Mapping[str, Role]] = {}  # without; what has no key is at most a statement
    headers: ClassVar[Mapping[str, Collection[str]]] = {}  # the tokens after which the others begin
    indented: ClassVar[Collection[str]] = ()
    unbinding: ClassVar[Collection[str]] = ()  # their keys define no name
    # The nodes within those.
    members: ClassVar[Collection[str]] = ()  # wherever they stand
    wrappers: ClassVar[Mapping[str, str]] = {}  # the field of what it wraps; "" for its first node
    key_fields: ClassVar[Mapping[str, str]] = {}  # likewise, of its key
    self_keyed: ClassVar[Collection[str]] = ()
    prefixes: ClassVar[Collection[str]] = ()  # part of the node after them, as an attribute is
    gathering: ClassVar[Collection[str]] = ()
    exits: ClassVar[Collection[str]] = ()
    ranks: ClassVar[Mapping[str, int]] = {}
    placeholders: ClassVar[Collection[str]] = ()

    def __init__(self, source: bytes, untouched: Sequence[range] = ()) -> None:
        """Within the `untouched` bytes, a long run of nodes is read as one piece, for speed."""
        self.source, self._untouched = source, untouched

    @staticmethod
    def is_sound(text: bytes) -> bool:
        """Finds what the grammar lets through. Of code, it gets one top-level piece at a time."""
        return True

    def text(self, node: Node) -> bytes:
        return self.source[node.start_byte : node.end_byte]

    def role_within(self, parent: Node) -> Role | None:
        return self.lists.get(parent.type) or self.blocks.get(parent.type)

    def role(self, core: Node, key: bytes | None, usual: Role, parent: Node) -> Role:
        if core.type in self.members:
            return Role.MEMBER
        return (
            Role.STEP if usual is Role.MEMBER and not key and parent.type in self.blocks else usual
        )

    def key(self, core: Node) -> bytes | None:
        if core.type in self.key_fields:
            named = _child(core, self.key_fields[core.type])
            return self.text(named).strip(b"\"'") if named else None
        return self.text(core).strip(b"\"'") if core.type in self.self_keyed else None

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        return [key] if key else []

    def rank(self, core: Node) -> int:
        return self.ranks.get(core.type, 0)

    def core(self, node: Node) -> Node:
        """Returns what a node wraps, as the function within `export` or below a decorator."""
        while node.type in self.wrappers and (inner := _child(node, self.wrappers[node.type])):
            node = inner
        return node

    def _leaves(self, node: Node, depth: int = 0) -> bool:
        """Whether it exits on every path."""
        node = self.core(node)
        if node.type in self.exits or depth > _DEEPEST:
            return node.type in self.exits
        if node.type in ("if_statement", "if_expression"):
            others = node.children_by_field_name("alternative")
            branches = [*node.children_by_field_name("consequence"), *others]
            has_else = bool(others) and others[-1].type != "elif_clause"
            return has_else and all(self._leaves(each, depth + 1) for each in branches)
        if self.blocks.get(node.type) or node.type in ("else_clause", "elif_clause", "block"):
            last = [each for each in node.named_children if not each.is_extra][-1:]
            return any(self._leaves(each, depth + 1) for each in last)
        return False

    def root(self, node: Node) -> Piece:
        read = partial(self.listing, node, 0, len(self.source))
        return Piece("file", self.source, 0, read=read, gathers=True)

    def listing(self, node: Node, start: int, end: int) -> Listing | None:
        """Returns None for a token, a string, or a list that is laid out in an unusual way."""
        source, role = self.source, self.role_within(node)
        children, ends = self._children(node, may_skip=role in (Role.MEMBER, Role.PLACED))
        if "string" in node.type or not (children or role):
            return None
        opened = start
        if role:
            first = self._first_inner(node, children)
            opened = children[first - 1].end_byte if first else start
            is_closed = len(children) > first and children[-1].type in _CLOSERS
            children = children[first : len(children) - is_closed]
        pieces: list[Piece] = []
        at, has_separator = opened, False
        for group in self._groups(children, has_commas=node.type in self.lists, is_list=bool(role)):
            head, gap = group[0], source[at : group[0].start_byte]
            stop = max(group[-1].end_byte, ends.get(head.id, 0))
            stop = head.start_byte + len(source[head.start_byte : stop].rstrip())
            if head.type == "," and node.type in self.lists:
                if gap or has_separator or not pieces or pieces[-1].note:
                    return None
                has_separator = True
            elif gap.replace(b"\\\n", b"").strip():
                return None
            elif head.is_extra and pieces and b"\n" not in gap and pieces[-1].kind != "comment":
                pieces[-1].note += source[at:stop]
            else:
                pieces.append(piece := self._piece(group, stop, role, node))
                if head.id in ends:
                    piece.key, piece.names, piece.read = None, (), lambda: None
                piece.space = gap
                has_separator &= not piece.is_separated
            at = stop
        code = next((each for each in pieces if each.kind != "comment"), None)
        return Listing(
            source[start:opened],
            pieces,
            source[at:end],
            b"," if node.type in self.lists else b"",
            has_separator,
            indent_at(source, code.start) if code and node.type in self.indented else None,
            is_tuple=node.type.startswith("tuple"),
        )

    def _children(self, node: Node, *, may_skip: bool) -> tuple[list[Node], dict[int, int]]:
        """Also returns where the piece ends for each child that stands for a run of them."""
        children, ends = list(node.children), {}  # the node keeps its own list for the next read
        for span in reversed(self._untouched) if may_skip and len(children) > 3 * _MARGIN else ():
            first = bisect_left(children, span.start, key=lambda each: each.start_byte) + _MARGIN
            last = bisect_left(children, span.stop, key=lambda each: each.end_byte) - _MARGIN
            while first < last and not self._stands_alone(children[first], children[first - 1]):
                first += 1
            while first < last and not self._stands_alone(children[last], children[last]):
                last -= 1
            if first < last:
                ends[children[first].id] = children[last].end_byte
                del children[first + 1 : last + 1]
        return [each for each in children if self.text(each).strip()], ends

    def _stands_alone(self, node: Node, above: Node) -> bool:
        is_plain = node.is_named and not (node.is_extra or above.is_extra)
        return is_plain and node.type not in self.prefixes and above.type not in self.prefixes

    def _first_inner(self, node: Node, children: Sequence[Node]) -> int:
        tokens = self.headers.get(node.type, ())
        at = next((n + 1 for n, each in enumerate(children) if each.type in tokens), 0)
        while (
            at < len(children) and not children[at].is_named and children[at].type not in _CLOSERS
        ):
            at += 1
        return at

    def _groups(
        self, children: Sequence[Node], *, has_commas: bool, is_list: bool
    ) -> Iterator[list[Node]]:
        """Joins a node with its attributes and semicolon, and a comment with its other lines."""
        group: list[Node] = []
        for child in children:
            if group and not self._goes_on(group, child, has_commas, is_list):
                yield group
                group = []
            group.append(child)
        if group:
            yield group

    def _goes_on(self, group: Sequence[Node], child: Node, has_commas: bool, is_list: bool) -> bool:
        if group[0].is_extra:
            is_alone = not self.source[
                self.source.rfind(b"\n", 0, group[0].start_byte) + 1 : group[0].start_byte
            ].strip()
            between = self.source[group[-1].end_byte - 1 : child.start_byte]
            return child.is_extra and is_alone and between.count(b"\n") == 1
        if group[0].type in self.prefixes and all(
            n.type in self.prefixes or n.is_extra for n in group
        ):
            return is_list
        return is_list and not has_commas and child.type in (";", ",")

    def _piece(self, group: Sequence[Node], end: int, usual: Role | None, parent: Node) -> Piece:
        start = group[0].start_byte
        text = self.source[start:end]
        if group[0].is_extra:
            lines = partial(_comment_lines, self.source, start, end)
            return Piece("comment", text, start, Role.REMARK, lines)
        node = next((n for n in group if n.type not in self.prefixes and not n.is_extra), group[-1])
        read: Callable[[], Listing | None] = partial(self.listing, node, start, end)
        if group[0] != node:
            read = partial(self._with_prefix, start, node, end)
        piece = Piece(node.type, text, start, read=read, gathers=node.type in self.gathering)
        if usual:
            core = self.core(node)
            piece.key = key = self.key(core)
            piece.role = self.role(core, key, usual, parent)
            piece.names = () if parent.type in self.unbinding else tuple(self.names(core, key))
            piece.rank, piece.is_placeholder = self.rank(core), core.type in self.placeholders
            piece.exits = piece.role is Role.STEP and self._leaves(node)
            piece.is_separated = parent.type in self.lists and not text.startswith(b";")
            self.adjust(piece, core)
        return piece

    def adjust(self, piece: Piece, core: Node) -> None:
        """For a piece of which the language knows more."""

    def _with_prefix(self, start: int, node: Node, end: int) -> Listing:
        prefix = self.source[start : node.start_byte]
        own = Piece(node.type, self.source[node.start_byte : end], node.start_byte)
        own.read, own.space = (
            partial(self.listing, node, own.start, end),
            prefix[len(prefix.rstrip()) :],
        )
        return Listing(b"", [Piece("prefix", prefix.rstrip(), start), own], b"")


def _child(node: Node, field: str) -> Node | None:
    if field:
        return node.child_by_field_name(field)
    return node.named_child(0) if node.named_child_count else None


def _comment_lines(source: bytes, start: int, end: int) -> Listing:
    return prose.Prose(source).by_lines(prose.lines_of(source, start, end), Role.REMARK)
