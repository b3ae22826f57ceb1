"""`resolve`: settles the conflicts of a worktree in which git has stopped."""
