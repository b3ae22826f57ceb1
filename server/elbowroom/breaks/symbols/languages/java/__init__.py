"""Java. Variables, methods and types have names apart, so each step of a chain says which it is.

"cart" is a variable or else a type, "Cart:" a type, "add(2)" a method that is given two
arguments, "add()" one with any number, and "add*" whatever a static import can bring.
"""

from elbowroom.breaks.symbols.languages.java.resolving import Java

LANGUAGE = Java
