"""What a Python file defines."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from elbowroom.breaks.symbols.languages.python.nodes import (
    DEFINITIONS,
    FIELDS,
    NEW,
    OF_CLASS,
    OPENING_NAMES,
    PENDING,
    PROPERTY,
    SELF,
    UNKNOWN,
    word_set,
)
from elbowroom.breaks.symbols.languages.python.scopes import (
    Binding,
    Scope,
    agreed,
    chain_of,
    declared,
    grouped,
    name_of_parameter,
    named_inline,
    type_of,
    type_parameters,
)
from elbowroom.breaks.symbols.model import (
    INSTANCE,
    STAR,
    Definition,
    Kind,
    Name,
    Parameter,
    Signature,
)
from elbowroom.breaks.symbols.syntax import field, last_line_of, line_of, parts_of, text_of

_PROPERTIES = word_set("property cached_property abstractproperty")
_KEEP_RESULT = word_set("staticmethod classmethod abstractmethod final override cache lru_cache")
_KEEP_PARAMETERS = _KEEP_RESULT | word_set("overload contextmanager asynccontextmanager")
# Other decorators may register a function, so that its name does not matter.
_KEEP_NAME = (_KEEP_PARAMETERS | _PROPERTIES | word_set("fixture parametrize patch")) - {"overload"}
_KEEP_CLASS = word_set("dataclass final total_ordering unique runtime_checkable")
_OPENS_CLASS = re.compile(
    r"setattr(?:__)?\((?!\w+, *[\"'])|(?:__dict__|vars\(\w*\)|locals\(\))(?:\[|\.upd|\.set| *\|?= )"
)
_COPIERS = word_set(
    "__setstate__ __copy__ __deepcopy__ copy"
)  # they set only what is already there


def definitions_in(scope: Scope, owner: Name) -> list[Definition]:
    """Those of a module or a class, and of the classes in it."""
    found: list[Definition] = []
    values: list[Binding] = []
    seen = set()
    for each in scope.bindings:
        node, name = each.node, (*owner, *each.word.split("."))
        inner = field(node, "definition") or node
        if inner.type in DEFINITIONS:
            own = Scope(inner, scope, node if inner is not node else None)
            is_single = each.is_direct and each.word != "_"
            if own.is_class:
                found += _class(own, name, "" if is_single else None)
                continue
            is_single &= _KEEP_NAME.issuperset(own.decorators)
            found.append(_function(own, scope, name)._replace(slot="" if is_single else None))
            values += _attributes(own) if owner else ()
        elif node.type == "dotted_name" or each.word == STAR:
            slot = "" if each.is_direct and each.word != STAR else None
            found.append(Definition(name, Kind.ALIAS, *_lines(node), each.held, slot=slot))
        elif node.type != "delete_statement":
            is_own = each.held and each.held[0] == each.word  # as in `date: date`
            # The same line twice does no harm.
            is_single = node.text not in seen and _is_constant(each, owner)
            seen.add(node.text)
            held = None if is_own else scope.known(each.held)
            values.append(each._replace(held=held, is_direct=is_single))
    if not owner:
        values += [Binding(word, scope.node) for word in declared(scope.text, "global")]
    found += _values(values, owner, {each.name for each in found})
    found.sort(key=lambda each: each.line)
    # These may be its own. An alias of nothing makes every use of the name unsure.
    pattern = r"\.(\w++) *+=(?!=)|setattr(?:__)?\(\w+, *[\"'](\w+)"
    doubtful = ["".join(each) for each in re.findall(pattern, scope.text)] if owner else []
    for each in scope.bindings:
        doubtful += re.findall(r"\w+", text_of(each.node)) if each.word == "__slots__" else []
    names = {(*owner, word) for word in doubtful + named_inline(scope.text)}
    end = last_line_of(scope.node)
    names -= {each.name for each in found}
    return found + [Definition(name, Kind.ALIAS, end, end) for name in sorted(names)]


def _lines(node: Node) -> tuple[int, int]:
    """Of a name that a whole module stands for, only the end is known."""
    return (last_line_of if node.type == "module" else line_of)(node), last_line_of(node)


def _is_constant(binding: Binding, owner: Name) -> bool:
    """A script's variables may well be bound again, as may a name that builds on itself."""
    if not binding.is_direct or not binding.word.isidentifier() or binding.word == "_":
        return False
    is_fixed = bool(owner) or binding.word.isupper()
    return is_fixed and binding.word not in text_of(field(binding.node, "right"))


def _values(bindings: Sequence[Binding], owner: Name, taken: set[Name]) -> Iterator[Definition]:
    for word, some in grouped(bindings).items():
        name, held = (*owner, *word.split(".")), agreed(some)
        # In a class, a function from elsewhere gains or loses a receiver.
        is_alias = held and not held[-1].startswith("<") and (not owner or held[:-1] == owner)
        is_alias = is_alias and len(some) == 1 and "." not in word and name not in taken
        for each in some:
            kind, slot = Kind.ALIAS if is_alias else Kind.VALUE, "" if each.is_direct else None
            yield Definition(name, kind, *_lines(each.node), held, slot=slot)


def _attributes(method: Scope) -> Iterator[Binding]:
    """What a method assigns to `self`."""
    prefix = method.receiver[0] + "."
    if prefix != "." and re.search(rf"{re.escape(prefix)}\w++ *+[=:,)\]][^=]", method.text):
        for each in method.bindings:
            word = each.word.removeprefix(prefix)
            if word != each.word and "." not in word and each.node.type != "delete_statement":
                yield each._replace(word=word, held=method.known(each.held), is_direct=False)


def listed_names(scope: Scope) -> list[str] | None:
    """None unless `__all__` is made of plain strings alone."""
    values = [field(each.node, "right") for each in scope.bindings if each.word == "__all__"]
    parts = [part for value in values for part in parts_of(value)]
    is_plain = all(each and each.type in ("list", "tuple", "expression_list") for each in values)
    if not values or not is_plain or "__all__." in scope.text:
        return None
    is_plain = all(each.type == "string" for each in parts)
    return [text_of(each).strip("\"'") for each in parts] if is_plain else None


def _function(scope: Scope, outer: Scope, name: Name) -> Definition:
    node, decorators = scope.node, set(scope.decorators)
    found = Definition(name, Kind.FUNCTION, *_lines(node))
    result = type_of(text_of(field(node, "return_type")))
    if outer.is_class and scope.text.endswith("return self") and scope.text.count("return") == 1:
        result = SELF, INSTANCE
    result = None if result and result[0] in type_parameters(node) else outer.known(result)
    if result and node.children[0].type == "async":
        result = (*result, PENDING)
    if decorators & _PROPERTIES and decorators <= _PROPERTIES | _KEEP_RESULT:
        return found._replace(target=(PROPERTY, *(result or ())))
    if not decorators <= _KEEP_PARAMETERS:
        return found
    is_bound = outer.is_class and "staticmethod" not in decorators
    is_of_class = "classmethod" in decorators or name[-1] in OF_CLASS
    signature = _signature(field(node, "parameters"), is_bound)
    return found._replace(
        target=result if decorators <= _KEEP_RESULT else None,
        signature=signature._replace(has_receiver=is_bound and not is_of_class),
    )


def _signature(node: Node | None, is_bound: bool) -> Signature:
    parameters: list[Parameter] = []
    takes_more = takes_other_names = False
    is_positional, shown = True, []
    for number, each in enumerate(parts_of(node)):
        text = text_of(each)
        if number == 0 and is_bound and not text.startswith("*"):
            continue
        shown.append(text)
        if text == "/":
            parameters = [parameter._replace(name="") for parameter in parameters]
        elif text.startswith("**"):
            takes_other_names = True
        elif text.startswith("*"):
            takes_more, is_positional = text != "*", False
        else:
            is_required = field(each, "value") is None
            parameters.append(Parameter(name_of_parameter(each), is_required, is_positional))
    return Signature(f"({', '.join(shown)})", tuple(parameters), takes_more, takes_other_names)


def _class(scope: Scope, name: Name, slot: str | None) -> list[Definition]:
    bases, is_remade = [], not _KEEP_CLASS.issuperset(scope.decorators)
    for each in parts_of(field(scope.node, "superclasses")):
        if each.type == "keyword_argument":
            is_remade |= bool(re.match(r"metaclass\b(?!.*ABCMeta$)", text_of(each)))
        else:
            base = chain_of(field(each, "value") if each.type == "subscript" else each)
            is_own = base is not None and base[0] == name[-1]
            bases.append((scope.outer and not is_own and scope.outer.known(base)) or UNKNOWN)
    is_open = is_remade or _is_open(scope)
    own = Definition(name, Kind.TYPE, *_lines(scope.node), None, None, tuple(bases), is_open)
    members = definitions_in(scope, name)
    if slot is None:  # each variant of the class has them
        members = [each._replace(slot=None) for each in members]
    by_name = {each.name[len(name) :]: each for each in members}
    # It ends before it starts, so that no line is said to be in it.
    maker = Definition((*name, "__init__"), Kind.FUNCTION, own.line, own.line - 1)
    if is_remade or any(base[-1].endswith(("Enum", "Flag", "Choices")) for base in bases):
        made = [maker]
    elif ("__init__",) in by_name:
        made = []
    elif new := by_name.get(("__new__",)):
        made = [maker._replace(target=NEW, signature=new.signature)]
    elif "dataclass" in scope.decorators:
        made = [maker._replace(target=FIELDS, signature=_fields(scope))]
    elif any(base[-1] == "NamedTuple" for base in bases):
        made = [maker._replace(target=NEW, signature=_fields(scope))]
    else:
        made = []
    # `__new__` takes its class as an argument, even through `super()`.
    members = [e._replace(signature=None) if e.name[-1] == "__new__" else e for e in members]
    return [*made, own._replace(slot=slot), *members]


def _is_open(scope: Scope) -> bool:
    """Whether a class gets members under names that are computed."""
    if scope.outer and scope.name and scope.name[-1] in scope.outer.patched:
        return True
    copiers = [text_of(each.node) for each in scope.bindings if each.word in _COPIERS]
    harmless = sum(len(_OPENS_CLASS.findall(text)) for text in copiers)
    return len(_OPENS_CLASS.findall(scope.text)) > harmless or any(
        each.word in OPENING_NAMES for each in scope.bindings
    )


def _fields(scope: Scope) -> Signature | None:
    """Of a dataclass or a named tuple."""
    parts = parts_of(scope.node.parent) if scope.decorators else []
    options = "".join(text_of(each) for each in parts if each.type == "decorator").replace(" ", "")
    is_positional, fields = "kw_only=True" not in options, []
    if "init=" in options or "**" in options:
        return None
    for each in scope.bindings:
        stated, value = (text_of(field(each.node, role)) for role in ("type", "right"))
        if not each.is_stated or "ClassVar" in stated:
            continue
        given = value.replace(" ", "") if re.match(r"(?:\w+\.)?field\(", value) else ""
        if not each.is_direct or "**" in given:
            return None
        if stated.endswith("KW_ONLY"):
            is_positional = False
        elif "init=False" not in given:
            is_required = "default" not in given if given else not value
            takes_place = "kw_only=False" in given or (is_positional and "kw_only" not in given)
            fields.append(Parameter(each.word, is_required, takes_place))
    found = signature_of_fields(fields)
    if field(scope.node, "superclasses") and scope.decorators:  # whose fields come first
        return found._replace(text=found.text.replace("(", "(..., ", 1))
    return found


def signature_of_fields(fields: Sequence[Parameter]) -> Signature:
    ordered = sorted(fields, key=lambda each: not each.is_positional)
    shown = [each.name if each.is_required else f"{each.name}=..." for each in ordered]
    if (positional := sum(each.is_positional for each in fields)) < len(fields):
        shown.insert(positional, "*")
    return Signature(f"({', '.join(shown)})", tuple(fields), has_receiver=True)
