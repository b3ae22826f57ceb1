"""Go. A package is the files of a folder, and each file has its own imports.

Packages are found through `go.mod`, `replace` with a folder, and `go.work`. A member that is gone
is uncertain if an embedded library type may supply it.

Not found: an import or variable that became unused; struct literals without keys; values of a type
parameter; a name defined twice under different build tags; a dropped import whose package is not
named like its path; imports without a `go.mod`.
"""

from elbowroom.breaks.symbols.languages.go.resolving import Go

LANGUAGE = Go
