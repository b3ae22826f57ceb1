"""All that a thin client loads: whether it is wanted here, and how it reaches the service."""
