"""Collision warnings and shared memory for people and agents who work on one repository."""

__version__ = "0.2.0"
__all__ = [
    "Client",
    "Collision",
    "ElbowroomError",
    "Entry",
    "Hit",
    "NotFullyChecked",
    "Omission",
    "Peer",
    "Report",
    "__version__",
    "open",
]

# Every hook imports this package, so the API loads only when it is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from elbowroom.api import (
        Client,
        Collision,
        Entry,
        Hit,
        NotFullyChecked,
        Omission,
        Peer,
        Report,
        open,
    )
    from elbowroom.errors import ElbowroomError
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'elbowroom' has no attribute {name!r}")
        from elbowroom import api

        return getattr(api, name)
