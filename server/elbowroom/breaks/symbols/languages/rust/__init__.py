"""Rust.

Types, values, macros and fields have separate name spaces. In a chain, the step after a name says
which is meant: INSTANCE or a further name for a type, CALL or AS_VALUE for a value, AS_MACRO for a
macro, and nothing for an import, which takes them all. A definition's slot starts with its space,
and goes on with the `#[cfg]` and `impl` that it stands under.

A name that is gone is uncertain if a macro, an unknown derive, another project's glob or trait, or
`Deref` may supply it.

Not found: the arguments of macros other than the usual ones for asserting, printing and logging; a
dropped `use` inside a function, or of a trait that only a method call needs; a `match` that lacks a
new variant; an `impl` that is neither near its type, near the use, nor in a changed file.
"""

from elbowroom.breaks.symbols.languages.rust.resolving import Rust

LANGUAGE = Rust
