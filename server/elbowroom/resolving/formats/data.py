"""JSON, TOML and YAML. The order of keys does not matter, and neither does that of some lists."""

import re
import tomllib
from collections.abc import Sequence

from tree_sitter import Node

from elbowroom.resolving.formats.lists import UNORDERED, package_key
from elbowroom.resolving.formats.syntax import Syntax, kinds
from elbowroom.resolving.pieces import Piece, Role

_NAMES_ABOVE = 2  # a list in `[dependency-groups]` may have any name


class _Data(Syntax):
    is_code = False
    sequences = frozenset[str]()

    def role_within(self, parent: Node) -> Role | None:
        if parent.type not in self.sequences:
            return super().role_within(parent)
        names, node = list[bytes](), parent.parent
        while node and len(names) < _NAMES_ABOVE:
            names += filter(None, [self.key(node) if node.type in self.key_fields else None])
            node = node.parent
        return Role.MEMBER if UNORDERED.search(b" ".join(names)) else Role.PLACED

    def role(self, core: Node, key: bytes | None, usual: Role, parent: Node) -> Role:
        return Role.PLACED if core.type == "table_array_element" else usual

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        return []

    def adjust(self, piece: Piece, core: Node) -> None:
        if piece.role is Role.MEMBER and not piece.key and b"\n" not in piece.text:
            piece.key = package_key(piece.text.removeprefix(b"- "))


class Json(_Data):
    grammar = "json"
    sequences = kinds("array")
    lists = {"object": Role.MEMBER, "array": Role.PLACED}
    key_fields = {"pair": "key"}
    gathering = kinds("pair object array")


class Toml(_Data):
    grammar = "toml"
    sequences = kinds("array")
    lists = {"inline_table": Role.MEMBER, "array": Role.PLACED}
    blocks = dict.fromkeys(("document", "table", "table_array_element"), Role.MEMBER)
    headers = {"table": ("]",), "table_array_element": ("]]",)}
    key_fields = {"pair": "", "table": ""}
    gathering = kinds("table pair inline_table array")
    ranks = {"table": 1, "table_array_element": 1}

    @staticmethod
    def is_sound(text: bytes) -> bool:
        try:
            tomllib.loads(text.decode())
        except ValueError:
            return False
        return True


class Yaml(_Data):
    grammar = "yaml"
    too_deep = re.compile(rb"(?:[?:-] | ){80}")
    sequences = kinds("block_sequence flow_sequence")
    lists = {"flow_mapping": Role.MEMBER, "flow_sequence": Role.PLACED}
    blocks = {"block_mapping": Role.MEMBER, "block_sequence": Role.PLACED}
    indented = kinds("block_mapping block_sequence")
    key_fields = {"block_mapping_pair": "key", "flow_pair": "key"}
    gathering = kinds("block_mapping_pair block_node block_mapping block_sequence")

    def names(self, core: Node, key: bytes | None) -> Sequence[bytes]:
        return re.findall(rb"[:-] &(\w+)", self.text(core))
