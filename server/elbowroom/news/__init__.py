"""Remembers what each peer has been told, and what waits to be told to it."""
