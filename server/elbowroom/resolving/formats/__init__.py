"""Each kind of file as a tree of pieces, with what is known of their order."""
