"""The few names of `typing`, for the modules that hooks load.

Importing `typing` and building its named tuples would cost a hook more than all its work. Type
checkers see the real names; at run time these stand in.
"""

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, NamedTuple, NoReturn, TypeVar
else:
    from operator import itemgetter

    Any = NoReturn = object

    def TypeVar(*_, **__):
        return object

    class NamedTuple(tuple):
        def __init_subclass__(cls):
            cls._fields = tuple(cls.__annotations__)
            cls._field_defaults = {f: vars(cls)[f] for f in cls._fields if f in vars(cls)}
            for index, field in enumerate(cls._fields):
                setattr(cls, field, property(itemgetter(index)))

        def __new__(cls, *values, **named):
            if named or len(values) != len(cls._fields):
                rest, given = cls._fields[len(values) :], cls._field_defaults | named
                if not rest or not named.keys() <= {*rest} <= given.keys():
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
                values += tuple(given[field] for field in rest)
            return tuple.__new__(cls, values)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changes):
            return type(self)(**self._asdict() | changes)

        def __repr__(self):
            return f"{type(self).__name__}{self._asdict()}"


__all__ = ["TYPE_CHECKING", "Any", "NamedTuple", "NoReturn", "TypeVar"]
