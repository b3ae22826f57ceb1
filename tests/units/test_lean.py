import pytest

from elbowroom.lean import NamedTuple


class Point(NamedTuple):
    x: int
    y: int = 2


def test_the_stand_in_behaves_like_a_named_tuple():
    assert Point(1) == Point(x=1) == Point(1, y=2) == (1, 2)
    assert Point(1)._replace(y=5)._asdict() == {"x": 1, "y": 5}
    assert (Point(1).x, Point._fields) == (1, ("x", "y"))
    for wrong in (Point, lambda: Point(1, 2, 3), lambda: Point(1, x=1), lambda: Point(1, z=1)):
        with pytest.raises(TypeError):
            wrong()
    with pytest.raises(AttributeError):
        Point(1).x = 3
