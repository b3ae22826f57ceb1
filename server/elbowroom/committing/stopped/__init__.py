"""`resolve`: settles the conflicts of a worktree in which git has stopped.

After a stash or `git am`, git keeps no commit for the other side. A use that was already broken
there then leaves its file unresolved, and a rename onto another file may pass for two added files.
"""
