"""What a person asks about agents: who needs me, what changed, why, and how to undo it."""
