"""Two sides that git merges cleanly, and whose merge is broken all the same.

Each new use is resolved on its own side, which leaves a trail of the definitions that it passed.
Only where the other side changed one of those is the use resolved again, in a merge whose files are
made as they are asked for.

Lines that conflict are skipped, and a file with a conflict is not searched for names defined twice.
A call through a third file's renaming export is found only by a check of the whole worktree.
"""
