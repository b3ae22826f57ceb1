"""The rates that docs/performance.md states must not get worse."""

from itertools import islice

import pytest

from support import lesson_rates, lesson_sets
from support.in_process import room_of


@pytest.mark.parametrize(
    ("others", "least"), [(0, 0.76), pytest.param(4990, 0.68, marks=pytest.mark.slow)]
)
def test_most_lessons_come_and_few_come_needlessly(app, others, least):
    with room_of(app) as room:
        found = lesson_rates.results(room, "practice", islice(lesson_sets.of_services(), others))
    came, needless = lesson_rates.rates(found)
    assert came >= least and needless <= 0.05
