"""Go. A package is the files of a folder, and each file has its own imports."""

from elbowroom.breaks.symbols.languages.go.resolving import Go

LANGUAGE = Go
