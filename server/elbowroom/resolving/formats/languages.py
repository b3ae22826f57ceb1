"""What is known of the order of things in JavaScript, TypeScript, Go, Rust, Java and Bash."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from elbowroom.resolving.formats.syntax import Syntax, kinds
from elbowroom.resolving.pieces import Piece, Role

MEMBER, PLACED, STEP = Role.MEMBER, Role.PLACED, Role.STEP
_JUMPS = kinds("return_statement throw_statement continue_statement break_statement")


def _roles(**by_role: str) -> dict[str, Role]:
    return {kind: Role[role.upper()] for role, names in by_role.items() for kind in names.split()}


def _fields(**by_field: str) -> dict[str, str]:
    """`first` stands for a node's first child."""
    return {
        kind: "" if field == "first" else field
        for field, names in by_field.items()
        for kind in names.split()
    }


class JavaScript(Syntax):
    grammar = "javascript"
    lists = _roles(
        member="named_imports export_clause object object_pattern",
        placed="formal_parameters arguments array enum_body",
    )
    blocks = _roles(
        member="program class_body interface_body object_type",
        placed="switch_body",
        step="statement_block switch_case switch_default",
    )
    headers = dict.fromkeys(("switch_case", "switch_default"), (":",))
    unbinding = kinds("object arguments array switch_body export_clause")
    members = kinds(
        "import_statement export_statement function_declaration class_declaration "
        "interface_declaration type_alias_declaration"
    )
    wrappers = _fields(
        declaration="export_statement",
        first="lexical_declaration variable_declaration expression_statement",
    )
    key_fields = _fields(
        name="function_declaration generator_function_declaration class_declaration "
        "abstract_class_declaration interface_declaration type_alias_declaration enum_declaration "
        "variable_declarator method_definition public_field_definition property_signature "
        "method_signature enum_assignment",
        property="field_definition",
        key="pair pair_pattern",
        left="assignment_expression assignment_pattern object_assignment_pattern",
        pattern="required_parameter optional_parameter",
        source="import_statement export_statement",
        value="switch_case",
    )
    self_keyed = kinds(
        "identifier property_identifier shorthand_property_identifier import_specifier "
        "shorthand_property_identifier_pattern export_specifier"
    )
    prefixes = kinds("decorator")
    gathering = kinds("import_statement export_statement")
    exits = _JUMPS
    ranks = {
        "import_statement": -1,
        **dict.fromkeys(kinds("optional_parameter assignment_pattern switch_default"), 1),
        "rest_pattern": 2,
    }

    def role_within(self, parent: Node) -> Role | None:
        inner = parent.named_children if parent.type == "object" else ()
        has_spread = any(each.type == "spread_element" for each in inner)
        return PLACED if has_spread else super().role_within(parent)

    def role(self, core: Node, key: bytes | None, usual: Role, parent: Node) -> Role:
        is_for_effect = core.type == "import_statement" and core.named_child_count == 1
        return STEP if is_for_effect else super().role(core, key, usual, parent)

    def key(self, core: Node) -> bytes | None:
        key = super().key(core)
        if key and core.type in ("import_statement", "export_statement"):
            return b" ".join([*re.findall(rb"^\w+(?: type\b)?", self.text(core)), key])
        is_accessor = core.type == "method_definition" and core.children[0].type in ("get", "set")
        return self.text(core.children[0]) + b" " + key if key and is_accessor else key

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        if core.type in ("import_statement", "import_specifier"):
            clause = self.text(core).partition(b" from ")[0].removeprefix(b"import") + b","
            return re.findall(rb"([\w$]+)\s*(?=[,}])", clause)
        return [] if core.type == "export_statement" else super().names(core, key)

    def adjust(self, piece: Piece, core: Node) -> None:
        if piece.text.startswith(b"export default "):  # a module has one, whatever its name
            piece.key, piece.names = b"export default", (*piece.names, b"default")


class TypeScript(JavaScript):
    grammar = "typescript.language_typescript"


class Tsx(JavaScript):
    grammar = "typescript.language_tsx"


class Go(Syntax):
    grammar = "go"
    lists = _roles(placed="parameter_list argument_list literal_value")
    blocks = _roles(
        member="source_file import_spec_list var_spec_list const_declaration "
        "field_declaration_list interface_type",
        placed="expression_switch_statement",
        step="statement_list",
    )
    headers = {"expression_switch_statement": ("{",)}
    unbinding = kinds("literal_value argument_list expression_switch_statement import_spec_list")
    members = kinds("import_declaration type_declaration const_declaration")
    key_fields = _fields(
        name="function_declaration type_spec var_spec const_spec field_declaration method_elem "
        "parameter_declaration",
        path="import_spec",
        key="keyed_element",
        left="short_var_declaration assignment_statement",
        value="expression_case",
    )
    gathering = kinds("import_declaration import_spec_list")
    exits = _JUMPS
    ranks = {"import_declaration": -1, "default_case": 1, "variadic_parameter_declaration": 1}

    def role_within(self, parent: Node) -> Role | None:
        if parent.type == "const_declaration" and b"iota" in self.text(parent):
            return PLACED
        inner = [n for n in parent.named_children if not n.is_extra]
        if parent.type == "literal_value" and inner and inner[0].type == "keyed_element":
            return MEMBER
        return super().role_within(parent)

    def key(self, core: Node) -> bytes | None:
        name, receiver = map(core.child_by_field_name, ("name", "receiver"))
        if name and receiver:
            return self.text(receiver).split()[-1].strip(b"(*)") + b"." + self.text(name)
        if core.type == "import_declaration":
            return b"import"
        is_declaration = core.type in ("type_declaration", "var_declaration", "const_declaration")
        if is_declaration and core.child_count == 2:  # of one name, with no parentheses
            return super().key(core.children[1])
        key = super().key(core)
        return None if key in (b"init", b"_") else key

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        return [] if core.type == "import_declaration" else super().names(core, key)


class Rust(Syntax):
    grammar = "rust"
    lists = _roles(
        member="use_list field_declaration_list field_initializer_list",
        placed="parameters arguments enum_variant_list array_expression",
    )
    blocks = _roles(member="source_file declaration_list", placed="match_block", step="block")
    unbinding = kinds("field_initializer_list arguments array_expression match_block")
    members = kinds("use_declaration impl_item")
    wrappers = _fields(first="expression_statement")
    key_fields = _fields(
        name="function_item function_signature_item struct_item enum_item trait_item mod_item "
        "const_item static_item type_item macro_definition field_declaration enum_variant",
        pattern="let_declaration parameter match_arm",
        field="field_initializer",
        alias="use_as_clause",
    )
    self_keyed = kinds("identifier shorthand_field_initializer")
    prefixes = kinds("attribute_item")
    gathering = kinds("scoped_use_list")
    exits = kinds("return_expression continue_expression break_expression")
    ranks = {"use_declaration": -1, "base_field_initializer": 1}

    def key(self, core: Node) -> bytes | None:
        if core.type == "impl_item" and b" for " in (header := self.text(core).partition(b"{")[0]):
            return header.strip()
        return super().key(core)

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        if core.type == "use_declaration":
            return [n for n in re.findall(rb"(\w+)\s*(?=[,;}])", self.text(core)) if n != b"self"]
        return super().names(core, key)

    def rank(self, core: Node) -> int:
        return 1 if core.type == "match_arm" and self.key(core) == b"_" else super().rank(core)


class Java(Syntax):
    grammar = "java"
    lists = _roles(placed="formal_parameters argument_list array_initializer enum_body")
    blocks = _roles(
        member="program class_body interface_body enum_body_declarations",
        placed="switch_block",
        step="block constructor_body",
    )
    unbinding = kinds("argument_list array_initializer")
    wrappers = _fields(
        declarator="field_declaration local_variable_declaration constant_declaration"
    )
    key_fields = _fields(
        name="class_declaration interface_declaration enum_declaration record_declaration "
        "method_declaration constructor_declaration variable_declarator formal_parameter "
        "enum_constant",
        first="switch_block_statement_group switch_rule",
    )
    self_keyed = kinds("import_declaration")
    exits = _JUMPS
    ranks = {"import_declaration": -1, "spread_parameter": 1, "enum_body_declarations": 1}

    def key(self, core: Node) -> bytes | None:
        """A method is known by its parameters' types too, if it is overloaded."""
        key, parameters = super().key(core), core.child_by_field_name("parameters")
        if (
            not (key and parameters)
            or len(re.findall(rb"\w[ >\]] *%s\(" % re.escape(key), self.source)) < 2
        ):
            return key
        types = (each.child_by_field_name("type") or each for each in parameters.named_children)
        return b" ".join([key, *map(self.text, types)])

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        if core.type == "import_declaration":
            return [] if b" static " in self.text(core) else re.findall(rb"(\w+);", self.text(core))
        return super().names(core, key)


class Bash(Syntax):
    grammar = "bash"
    blocks = _roles(step="program compound_statement do_group")
    members = kinds("function_definition")
    key_fields = _fields(name="function_definition variable_assignment")
