"""Settles the conflicts of one file, as a pure function of its three versions.

`formats/` reads every kind of file as nested lists of pieces, each with a role that says whether
its place matters. One merge, in `merging`, serves them all. `resolve`, `land`, the editor's Keep
Both and the mark on a resolvable conflict all use it.
"""
