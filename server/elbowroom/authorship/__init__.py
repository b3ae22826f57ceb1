"""Who wrote what: the record of changes and turns, and the views of it by line and by commit."""
