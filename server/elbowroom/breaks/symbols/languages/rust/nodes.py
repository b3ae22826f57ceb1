"""What the parts of Rust's reader share."""

import re
from typing import Any

import tree_sitter_rust
from tree_sitter import Language as Grammar

from elbowroom.breaks.symbols.model import (
    MODULE,
    Definition,
)


def word_set(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text))


GRAMMAR = Grammar(tree_sitter_rust.language())
AS_VALUE, AS_MACRO = "<value>", "<macro>"
WRAP, UNWRAP = "<wrap>", "<unwrap>"  # into and out of an Option, a Result or a future
IMPL = "<impl>"  # the member that stands for an `impl` block: its type, and its trait as a base
EXPANSION = "<expansion>"  # stands for what a macro may define; the target has the words it knows
GLOBAL = "::"  # the first step of a path that starts so
STANDARD_CRATES = word_set("std core alloc proc_macro test")
STANDARD_DERIVES = word_set("Debug Clone Copy Default PartialEq Eq PartialOrd Ord Hash")
# These give a type no members but those in their `impl`, and those in _COMMON_MEMBERS.
PLAIN_TRAITS = STANDARD_DERIVES | word_set("""
    Serialize Deserialize Error Display From Into TryFrom TryInto FromStr AsRef AsMut Borrow
    BorrowMut Drop Send Sync Sized Unpin IntoIterator FromIterator Extend Index IndexMut Add Sub
    Mul Div Rem Neg Not AddAssign SubAssign MulAssign DivAssign BitAnd BitOr BitXor Sum""")
# Their arguments are expressions, and they define nothing.
STANDARD_MACROS = word_set("""
    assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne print println eprint
    eprintln format format_args write writeln panic todo unimplemented unreachable vec dbg
    matches""")
POINTERS = ("Box", "Rc", "Arc")
PATHS = ("identifier", "type_identifier", "scoped_identifier", "scoped_type_identifier")
IMPORTS = ("use_declaration", "extern_crate_declaration")


def table_of(table: dict[str, Any] | None, key: str) -> dict[str, Any]:
    value = (table or {}).get(key)
    return value if isinstance(value, dict) else {}


def dependencies(manifest: dict[str, Any]) -> dict[str, Any]:
    targets = table_of(manifest, "target")
    return {
        name.replace("-", "_"): need
        for table in (manifest, *(table_of(targets, each) for each in targets))
        for key in table
        if key.endswith("dependencies")
        for name, need in table_of(table, key).items()
    }


def space_of(definition: Definition) -> str:
    return (definition.slot or "macro").partition(" ")[0]


def is_module(definition: Definition) -> bool:
    """Its target is (MODULE,) if it is inline, and else MODULE and what `#[path]` says."""
    return (definition.target or ())[:1] == (MODULE,)


def may_define(expansion: Definition, name: str) -> bool:
    """A derive or an attribute builds on its item's name, as with `CartBuilder`."""
    stems = (base[0].lower() for base in expansion.bases)
    is_built = any(stem != name.lower() and stem in name.lower() for stem in stems)
    return expansion.is_open or is_built or name in (expansion.target or ())
