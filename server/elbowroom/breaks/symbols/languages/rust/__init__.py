"""Rust.

Types, values, macros and fields have separate name spaces. In a chain, the step after a name says
which is meant: INSTANCE or a further name for a type, CALL or AS_VALUE for a value, AS_MACRO for a
macro, and nothing for an import, which takes them all. A definition's slot starts with its space,
and goes on with the `#[cfg]` and `impl` that it stands under.
"""

from elbowroom.breaks.symbols.languages.rust.resolving import Rust

LANGUAGE = Rust
