"""The only code that runs git or reads its files. Nothing here changes a watched repository."""

from elbowroom.git.run import stop_after

__all__ = ["stop_after"]
