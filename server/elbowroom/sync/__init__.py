"""Shares a space between clones through PostgreSQL. Nothing else ever waits on this."""
