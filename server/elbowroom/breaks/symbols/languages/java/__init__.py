"""Java. Variables, methods and types have names apart, so each step of a chain says which it is.

"cart" is a variable or else a type, "Cart:" a type, "add(2)" a method that is given two
arguments, "add()" one with any number, and "add*" whatever a static import can bring.

A member that is gone is uncertain if its class uses Lombok or extends most library classes. So is a
missing class in a file with a library's star import, other than `java.util.*` and `java.io.*`.

Not found: overloads that differ only in types; `static` or `protected` added or removed; receivers
that are untyped lambda parameters, pattern variables or array elements.
"""

from elbowroom.breaks.symbols.languages.java.resolving import Java

LANGUAGE = Java
