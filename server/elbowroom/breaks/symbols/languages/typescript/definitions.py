"""What a TypeScript file defines."""

import re
from collections import Counter

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.typescript.nodes import (
    CLASSES,
    FUNCTIONS,
    LAMBDAS,
    NAMESPACES,
    UNNAMED,
    VARIABLES,
    WRAPPERS,
    bases_of,
    bound,
    chain_of,
    defined,
    has,
    held_by,
    hoisted,
    instance,
    is_plain,
    itself,
    module_of,
    pattern_of,
    source_of,
    specifiers,
    then,
    type_parameters,
    without,
    word_of,
)
from elbowroom.breaks.symbols.languages.typescript.resolving import (
    COMMONJS,
    DEFAULT,
    EXPORT,
    LOCAL,
    OF_INSTANCE,
    SCRIPT,
    STATIC,
)
from elbowroom.breaks.symbols.model import (
    CALL,
    STAR,
    Chain,
    Definition,
    Kind,
    Name,
    Outline,
    Parameter,
    Signature,
)
from elbowroom.breaks.symbols.syntax import field, line_of, parts_of, text_of

_METHODS = {"method_definition", "method_signature", "abstract_method_signature"}
_TYPES = {"interface_declaration", "type_alias_declaration", "enum_declaration"}
_PROPERTY_MARKS = ("accessibility_modifier", "readonly", "override_modifier")
_EXPORTS = re.compile(rb"exports\b(?:\.([\w$]+)(\s*=(?!=))?)?")
_THIS_ASSIGNED = re.compile(rb"this\.([\w$]+)\s*=(?!=)")
_DYNAMIC_CLASS = re.compile(rb"\(\s*this\s*,|this\[[^\]\n]{1,80}\]\s*=(?!=)|new Proxy\b")


class Outliner:
    def __init__(self, is_typed: bool) -> None:
        self._is_typed = is_typed
        self._found: list[Definition] = []
        self._exports: list[Definition] = []  # those that bind no name in the file
        self._overloads: dict[tuple[Name, str], Definition] = {}
        self._bodies: Counter[Name] = Counter()
        self._read_until: dict[int, int] = {}  # by line: the column up to which `exports` is read
        self._form, self._is_open = SCRIPT, False

    def read(self, root: Node) -> Outline:
        self._block(root, (), is_ambient=False)
        if self._form != "" and not self._is_typed:
            self._other_exports(root)
        # An export changes along with the function that it names, for those who know only it.
        signatures = {each.name: each.signature for each in self._found}
        exports = [e._replace(signature=signatures.get(e.target or ())) for e in self._exports]
        return Outline(self._found + exports, is_open=self._is_open, package=self._form)

    def _add(self, definition: Definition, visibility: str, slot: str | None) -> None:
        is_export = visibility == EXPORT and definition.kind is Kind.ALIAS
        found = self._exports if is_export else self._found
        found.append(definition._replace(visibility=visibility, slot=slot))

    def _block(self, block: Node, owner: Name, *, is_ambient: bool) -> None:
        for node in block.named_children:
            if node.type == "export_statement":
                self._form = self._form if owner else ""
                self._export(node, owner, is_ambient)
            elif node.type == "import_statement":
                self._form = "" if self._form == SCRIPT else self._form
                for part, word, steps in specifiers(node):
                    target = then(module_of(source_of(node)), *steps)
                    slot = "type" if has(node, "type") or has(part, "type") else "value"
                    self._add(defined((word,), Kind.ALIAS, part, target), LOCAL, slot)
            else:
                self._declaration(node, owner, "" if is_ambient else LOCAL, is_ambient)
        for name in hoisted(block):
            self._add(defined((*owner, text_of(name)), Kind.VALUE, name), LOCAL, None)

    def _export(self, node: Node, owner: Name, is_ambient: bool) -> None:
        source, is_default = module_of(field(node, "source")), has(node, "default")
        if declaration := field(node, "declaration"):
            self._declaration(declaration, owner, LOCAL if is_default else "", is_ambient)
            if is_default:
                name = (text_of(field(declaration, "name")),)
                may_repeat = declaration.type in ("function_signature", "interface_declaration")
                alias = defined((DEFAULT,), Kind.ALIAS, declaration, name)
                self._add(alias, EXPORT, None if may_repeat else EXPORT)
        elif value := field(node, "value"):
            self._value((DEFAULT,), node, value, "", EXPORT)
        elif has(node, "="):
            self._whole(node, parts_of(node)[0])
        elif has(node, "*"):
            self._add(defined((STAR,), Kind.ALIAS, node, source), EXPORT, None)
        for part, word, steps in specifiers(node):
            alias = defined((*owner, word), Kind.ALIAS, part, (*(source or ()), *steps))
            self._add(alias, EXPORT, EXPORT)

    def _declaration(self, node: Node, owner: Name, visibility: str, is_ambient: bool) -> None:
        kind = node.type
        if kind in ("ambient_declaration", "expression_statement"):
            for part in parts_of(node):
                self._declaration(part, owner, visibility, is_ambient or has(node, "declare"))
        elif kind == "assignment_expression" and not owner:
            self._assignment(node)
        elif kind in VARIABLES:
            for each in parts_of(node):
                self._variable(each, owner, visibility, node.children[0].type)
        elif kind == "import_alias":
            word, target = parts_of(node)
            alias = defined((*owner, text_of(word)), Kind.ALIAS, node, chain_of(target, itself))
            self._add(alias, visibility, "value")
        elif (named := field(node, "name")) and named.type != "string":
            name = (*owner, *text_of(named).split("."))
            if kind in FUNCTIONS:
                self._function(name, node, node, visibility, "value", set())
            elif kind in CLASSES or kind in _TYPES:
                self._type(name, node, visibility)
            elif kind in NAMESPACES and (body := field(node, "body")):
                for end in range(len(owner) + 1, len(name) + 1):
                    self._add(defined(name[:end], Kind.TYPE, node), visibility, None)
                    visibility = ""
                self._block(body, name, is_ambient=is_ambient)

    def _variable(self, node: Node, owner: Name, visibility: str, keyword: str) -> None:
        slot, value = None if keyword == "var" else "value", field(node, "value")
        if value and value.type == "assignment_expression" and not owner:
            self._is_open |= "exports" in text_of(field(value, "left"))
        is_import = bool(value and text_of(value).startswith("require("))
        if is_import and self._form == SCRIPT:
            self._form = COMMONJS
        is_constant = keyword == "const" or is_import or self._is_typed  # it keeps its type
        for word, keys in bound(field(node, "name")):
            name = (*owner, text_of(word))
            if keys == () and value and is_constant and not field(node, "type"):
                self._value(name, node, value, visibility, slot)
            elif keys == ():
                self._typed(name, node, visibility, slot, set())
            else:
                held = keys and then(held_by(node, itself, is_constant=is_constant), *keys)
                self._add(defined(name, Kind.ALIAS, word, held), visibility, slot)

    def _value(self, name: Name, at: Node, value: Node, visibility: str, slot: str | None) -> None:
        while value.type in WRAPPERS or (
            value.type == "as_expression" and value.children[-1].type == "const"
        ):
            value = parts_of(value)[0]
        if value.type in LAMBDAS:
            self._function(name, at, value, visibility, slot, set())
        elif value.type in CLASSES:
            self._type(name, value, visibility)
        elif value.type == "object" and len(name) == 1:
            is_open = self._properties(name, value, STATIC) or not parts_of(value)
            self._add(defined(name, Kind.TYPE, at)._replace(is_open=is_open), visibility, slot)
        else:
            held = chain_of(value, itself)
            is_alias = held and held[-1] not in UNNAMED
            kind = Kind.ALIAS if is_alias else Kind.VALUE
            self._add(defined(name, kind, at, held), visibility, slot)

    def _properties(self, owner: Name, literal: Node, visibility: str) -> bool:
        """Adds those of an object literal, and tells whether it may have others."""
        is_open = False
        for part in parts_of(literal):
            key = field(part, "key") or field(part, "name") or part
            name = (*owner, word_of(key))
            if part.type == "spread_element" and not owner:
                spread = chain_of(parts_of(part)[0], itself)
                self._add(defined((STAR,), Kind.ALIAS, part, spread), EXPORT, None)
            elif part.type == "spread_element" or not is_plain(key):
                is_open = True
            elif part.type in _METHODS:
                self._method(name, part, visibility, set())
            else:
                self._value(name, part, field(part, "value") or part, visibility, visibility)
        return is_open

    def _typed(
        self, name: Name, node: Node, visibility: str, slot: str | None, generics: set[str]
    ) -> None:
        stated = next(iter(parts_of(field(node, "type"))), None)
        if stated and stated.type == "function_type":
            self._function(name, node, stated, visibility, slot, generics)
        else:
            held = instance(stated, without(generics))
            self._add(defined(name, Kind.VALUE, node, held), visibility, slot)

    def _function(
        self, name: Name, at: Node, node: Node, visibility: str, slot: str | None, outer: set[str]
    ) -> None:
        result = instance(field(node, "return_type"), without(outer | type_parameters(node)))
        found = defined(name, Kind.FUNCTION, at, result)
        found = found._replace(signature=self._signature(node, outer))
        if node.type.endswith("_signature"):
            self._overloads[name, visibility], slot = found, None
        elif overload := self._overloads.get((name, visibility)):  # calls see only the overloads
            found = found._replace(signature=overload.signature, target=overload.target)
        self._add(found, visibility, slot)

    def _signature(self, node: Node, generics: set[str]) -> Signature:
        listed = field(node, "parameters")
        text = text_of(listed) or f"({text_of(field(node, 'parameter'))})"
        if not self._is_typed:
            return Signature(text, (), takes_more=True)
        parameters, takes_more = [] if listed else [Parameter()], False
        for each in parts_of(listed):
            kind = pattern_of(each).type
            takes_more |= kind == "rest_pattern"
            if kind not in ("rest_pattern", "this"):
                # An argument of type void may be left out, and a class's `T` may be void.
                types = {part.strip(": \n") for part in text_of(field(each, "type")).split("|")}
                may_be_void = "void" in types or not types.isdisjoint(generics)
                is_required = each.type == "required_parameter" and not field(each, "value")
                parameters.append(Parameter(is_required=is_required and not may_be_void))
        return Signature(text, tuple(parameters), takes_more)

    def _type(self, name: Name, node: Node, visibility: str) -> None:
        generics, parents, bodies = type_parameters(node), bases_of(node), [field(node, "body")]
        slot = "value" if node.type in CLASSES else None
        waiting = [value] if (value := field(node, "value")) else []
        while waiting:
            part, slot = waiting.pop(), "type"
            if part.type == "intersection_type":
                waiting += parts_of(part)
            elif part.type == "object_type":
                bodies.append(part)
            else:
                parents.append(part)
        bases = [chain_of(each, without(generics)) for each in parents]
        place, is_open = len(self._found), any(not base or CALL in base for base in bases)
        for body in filter(None, bodies):
            is_open |= self._members(name, body, generics)
        if not self._is_typed:
            is_open |= self._assigned_members(name, node, place)
        known = tuple(base for base in bases if base and CALL not in base)
        found = defined(name, Kind.TYPE, node)._replace(bases=known, is_open=is_open)
        self._found.insert(place, found._replace(visibility=visibility, slot=slot))

    def _members(self, owner: Name, body: Node, generics: set[str]) -> bool:
        """Adds them, and tells whether there may be others."""
        is_open = False
        self._bodies[owner] += 1  # a member may be repeated in another body of its interface
        for node in parts_of(body):
            key = field(node, "name") or field(node, "property") or node
            name = (*owner, word_of(key))
            if body.type == "enum_body":
                self._add(defined(name, Kind.VALUE, node), "", "value")
            elif node.type == "index_signature" or not is_plain(key):
                is_open |= not text_of(key).startswith("[Symbol.")
            elif node.type in _METHODS:
                self._method(name, node, visibility_of(node), generics)
            elif key is not node:
                visibility, value = visibility_of(node), field(node, "value")
                slot = f"{visibility.split()[0]} {self._bodies[owner]}"
                if not value or field(node, "type"):
                    self._typed(name, node, visibility, slot, generics)
                elif value.type in LAMBDAS:
                    self._function(name, node, value, visibility, slot, generics)
                else:
                    held = chain_of(value, itself) if self._is_typed else None
                    self._add(defined(name, Kind.VALUE, node, held), visibility, slot)
        return is_open

    def _method(self, name: Name, node: Node, visibility: str, generics: set[str]) -> None:
        slot = f"{visibility.split()[0]} {self._bodies[name[:-1]]}"
        if accessor := next((word for word in ("get", "set") if has(node, word)), None):
            held = instance(field(node, "return_type"), without(generics))
            self._add(defined(name, Kind.VALUE, node, held), visibility, f"{accessor} {slot}")
            return
        self._function(name, node, node, visibility, slot, generics)
        for each in parts_of(field(node, "parameters")) if name[-1] == "constructor" else ():
            if any(has(each, word) for word in _PROPERTY_MARKS):
                member = (*name[:-1], text_of(pattern_of(each)))
                self._typed(member, each, visibility_of(each), slot, generics)

    def _assigned_members(self, owner: Name, node: Node, since: int) -> bool:
        """Adds what JavaScript assigns to `this`, and tells whether it may assign more."""
        text, line, offset = node.text or b"", line_of(node), 0
        seen = {each.name for each in self._found[since:]}
        for found in _THIS_ASSIGNED.finditer(text):
            line, offset = line + text.count(b"\n", offset, found.start()), found.start()
            if (name := (*owner, found[1].decode())) not in seen:
                seen.add(name)
                self._add(Definition(name, Kind.VALUE, line, line), OF_INSTANCE, None)
        return has(node, "decorator") or bool(_DYNAMIC_CLASS.search(text))

    def _assignment(self, node: Node) -> None:
        """Reads `module.exports = …` and `exports.name = …`, also several in a row."""
        lefts, value = [], node
        while value.type == "assignment_expression":
            lefts.append(parts_of(value)[0])
            value = parts_of(value)[-1]
        for left in lefts:
            words = text_of(left).removeprefix("module.").split(".")
            if words[0] != "exports" or len(words) > 2:
                continue
            self._form = COMMONJS
            self._read_until[line_of(left)] = left.end_point[1]
            if words[1:]:
                self._value((words[1],), node, value, EXPORT, EXPORT)
            elif left.type != "identifier":
                self._whole(node, value)

    def _whole(self, node: Node, value: Node) -> None:
        self._form = COMMONJS
        if value.type == "object":
            self._is_open |= self._properties((), value, EXPORT)
        else:
            self._value((DEFAULT,), node, value, "", None)
            self._add(defined((STAR,), Kind.ALIAS, node, (DEFAULT,)), EXPORT, None)

    def _other_exports(self, root: Node) -> None:
        """Where `exports` is handed on or assigned to in any other way, it may have any name."""
        for found in _EXPORTS.finditer(root.text or b""):
            start = root.start_byte + found.start()
            node = root.descendant_for_byte_range(start, start + 1)
            if node and node.type.endswith("identifier") and (found[2] or not found[1]):
                self._is_open |= node.end_point[1] > self._read_until.get(line_of(node), 0)


def visibility_of(member: Node) -> str:
    words = [OF_INSTANCE]
    for child in member.children:
        if child.type in ("static", "static get"):
            words[0] = STATIC
        elif child.type == "accessibility_modifier" and text_of(child) != "public":
            words.append(text_of(child))
    return " ".join(words)


Local = tuple[Node, Chain | None, bool] | None  # its holder, members to it, and if it is constant
