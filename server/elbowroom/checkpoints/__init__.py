"""Checkpoints: every version of uncommitted work that a hook has seen, and whose lines it holds.

It has a database of its own, so that a locked or damaged space costs no checkpoint, and so that
nothing of it is exported, synced or searched.
"""
