"""Two sides that git merges cleanly, and whose merge is broken all the same."""
