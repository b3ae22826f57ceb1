"""Collision warnings and shared memory for people and agents who work on one repository."""

__version__ = "0.1.0"
__all__ = ["__version__"]
