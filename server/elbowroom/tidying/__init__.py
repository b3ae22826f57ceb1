"""Which worktrees and branches can go once their work has landed, and how they go."""
