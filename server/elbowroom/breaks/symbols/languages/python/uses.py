"""The names that lines of Python use, with local variables replaced by what they hold."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.python.nodes import (
    COMPREHENSIONS,
    DEFINITIONS,
    IMPORT_ERRORS,
    IMPORTS,
    SUPER,
    word_set,
)
from elbowroom.breaks.symbols.languages.python.scopes import (
    Scope,
    chain_of,
    errors_caught,
    imported,
    type_parameters,
)
from elbowroom.breaks.symbols.model import (
    MODULE,
    Arguments,
    Chain,
    Use,
)
from elbowroom.breaks.symbols.syntax import (
    column_of,
    field,
    last_line_of,
    line_of,
    parts_of,
    text_of,
)

_NOT_READ_IN = word_set(
    "dotted_name aliased_import global_statement nonlocal_statement keyword_pattern splat_pattern "
    "parameters lambda_parameters typed_parameter list_splat_pattern dictionary_splat_pattern "
    "member_type"
)
_NARROWED = re.compile(r"(?:isinstance\(|issubclass\(|match |type\()([\w.]+)")
_PROBED = re.compile(r"(?:has|get)attr\([^,\n]{1,200},\s*[\"'](\w+)")


class _Setting(NamedTuple):
    """What stands around a use."""

    scope: Scope
    caught: frozenset[str] = frozenset()
    probed: frozenset[str] = frozenset()  # members that are asked for by `hasattr`
    narrowed: frozenset[str] = frozenset()  # what may be of a narrower type than is stated
    hidden: frozenset[str] = frozenset()  # type parameters
    is_annotation: bool = False


class Uses:
    def __init__(self, root: Node) -> None:
        self._settings = {root: _Setting(Scope(root))}

    def at(self, node: Node, above: Sequence[Node]) -> Iterator[Use]:
        kind, parent, setting = node.type, above[-1], self._setting(node, above)
        if kind in IMPORTS:
            if not setting.caught & IMPORT_ERRORS:
                for name, _, _, needed in imported(node):
                    yield Use(needed, line_of(name), column_of(name))
                if (source := field(node, "module_name")) and field(node, "name"):
                    yield Use((MODULE + text_of(source),), line_of(source), column_of(source))
        elif kind == "string_content":
            if setting.is_annotation and line_of(node) == last_line_of(node):
                yield from _dotted_uses(node, setting)
        elif kind == "dotted_name":
            is_value = parent.type.endswith("_pattern") and node.named_child_count > 1
            if is_value or parent.type == "class_pattern":
                yield from _dotted_uses(node, setting)
        elif kind == "call" or _is_read(node, parent):
            arguments = _arguments(field(node, "arguments")) if kind == "call" else None
            named = field(node, "function") or node
            if named.type in ("identifier", "attribute") and not _is_foreign_super(named, setting):
                word = field(named, "attribute") or named
                if chain := _judged(chain_of(named), setting, is_called=kind == "call"):
                    arguments = None if "TypeError" in setting.caught else arguments
                    yield Use(chain, line_of(word), column_of(word), arguments)

    def _setting(self, node: Node, above: Sequence[Node]) -> _Setting:
        """Nodes come from the outside in, so that of an ancestor is mostly known."""
        if node not in self._settings:
            parent = above[-1]
            setting = self._setting(parent, above[:-1])
            kind = parent.type
            if kind in DEFINITIONS or kind in ("lambda", "type_alias_statement"):
                setting = setting._replace(hidden=setting.hidden.union(type_parameters(parent)))
                if node == field(parent, "body"):
                    setting = setting._replace(scope=Scope(parent, setting.scope, above[-2]))
            elif node.type == "block" and (caught := errors_caught(parent)):
                setting = setting._replace(caught=setting.caught | caught)
            elif node.type == "except_clause" and "ImportError" in errors_caught(parent):
                setting = setting._replace(caught=setting.caught | {"ImportError"})
            if node.type in COMPREHENSIONS:
                setting = setting._replace(scope=Scope(node, setting.scope))
            is_outermost = setting.scope.name is not None and kind in ("module", "block")
            if is_outermost and (field(node, "definition") or node).type != "class_definition":
                text = text_of(node)
                setting = setting._replace(
                    probed=setting.probed.union(_PROBED.findall(text)),
                    narrowed=setting.narrowed.union(_NARROWED.findall(text)),
                )
            if node.type == "type" and not setting.is_annotation and kind != "type_parameter":
                is_plain = not re.search(r"Literal|Annotated|\(", text_of(node))
                setting = setting._replace(is_annotation=is_plain)
            self._settings[node] = setting
        return self._settings[node]


def _judged(chain: Chain | None, setting: _Setting, *, is_called: bool = False) -> Chain | None:
    """What to judge for a use. None if it is local, unknown, or written to survive a loss."""
    if not chain or chain[0] in setting.hidden:
        return None
    scope, is_member = setting.scope, len(chain) > 1
    if ("AttributeError" if is_member else "NameError") in setting.caught:
        return None
    starts = {".".join(chain[:count]) for count in range(1, len(chain))}
    if is_member and (chain[-1] in setting.probed or starts & setting.narrowed):
        return None
    if is_member and chain[0] != scope.receiver[0] and ".".join(chain) in scope.held:
        return None  # it is assigned here
    whole = scope.known(chain)
    if not whole or (whole[-1].startswith("<") and not whole[-1].startswith(SUPER)):
        return None
    if whole[-1].startswith(MODULE):  # a function's own `import`, which is judged by itself
        return None
    is_named = is_member or is_called or whole[-1] == chain[0] or whole[0].startswith(MODULE)
    return whole if is_named else None


def _dotted_uses(node: Node, setting: _Setting) -> Iterator[Use]:
    """Of a pattern or a quoted annotation, which have no nodes for members."""
    chain: Chain = ()
    for found in re.finditer(r"(\.?)(\w+)", text_of(node)):
        chain = (*chain, found[2]) if found[1] else (found[2],)
        if whole := _judged(chain, setting):
            yield Use(whole, line_of(node), column_of(node) + found.start(2))


def _is_foreign_super(node: Node, setting: _Setting) -> bool:
    """`super(Other, self)` skips more than the class that it is written in."""
    if not (node.text or b"").startswith(b"super("):
        return False
    named = re.match(r"super\(\s*([\w.]*)", text_of(node))
    return bool(named and named[1] and named[1] not in (setting.scope.receiver[1] or ()))


def _is_read(node: Node, parent: Node) -> bool:
    if parent.type in _NOT_READ_IN:
        return False
    roles = ("name", "attribute", "function", *(["left"] if parent.type == "assignment" else ()))
    return all(field(parent, role) != node for role in roles)


def _arguments(node: Node | None) -> Arguments | None:
    if node is None or node.type != "argument_list":
        return Arguments(1) if node else None
    parts = parts_of(node)
    if any((part.text or b"").startswith(b"*") for part in parts):
        return None
    named = [text_of(field(part, "name")) for part in parts if part.type == "keyword_argument"]
    return Arguments(len(parts) - len(named), tuple(named))
