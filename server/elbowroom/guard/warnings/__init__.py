"""Finds what others have done that an agent should hear of. `news/` remembers what it has."""
