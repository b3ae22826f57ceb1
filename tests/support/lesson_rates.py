"""How often a lesson comes when it should, and when none should."""

from collections.abc import Iterable
from typing import NamedTuple

from elbowroom.guard.shell import file_commands, script
from elbowroom.memory import recall
from elbowroom.memory.knowledge import knowledge
from elbowroom.memory.search import index, relevance
from elbowroom.repo.room import Room
from support import lesson_sets
from support.lesson_sets import Case, Lesson


class Result(NamedTuple):
    case: Case
    titles: list[str]

    @property
    def is_right(self) -> bool:
        return self.case.wanted in self.titles if self.case.wanted else not self.titles


def save(room: Room, lessons: Iterable[Lesson]) -> list[str]:
    with room.space.transaction():
        ids = [knowledge.save(room, "ana", *lesson).id for lesson in lessons]
    index.catch_up(room.space)
    return ids


def results(room: Room, name: str, others: Iterable[Lesson] = ()) -> list[Result]:
    """Each project's ten lessons are in force in turn. They are older than all of the others."""
    projects = lesson_sets.projects(name)
    ids = [save(room, project.lessons) for project in projects]
    for item_id in (item_id for own in ids for item_id in own):
        knowledge.withdraw(room, item_id)
    save(room, others)
    found = []
    for project, own in zip(projects, ids, strict=True):
        for item_id in own:
            knowledge.restore(room, item_id)
        recall.catch_up(room)
        found += [Result(case, _brought(room, case)) for case in project.cases]
        for item_id in own:
            knowledge.withdraw(room, item_id)
    return found


def _brought(room: Room, case: Case) -> list[str]:
    if case.is_command:
        commands = script.read(room, case.text, room.here.root).commands
        found = recall.for_commands(
            room, [c.words for c in commands if not file_commands.only_reads(c)]
        )
    else:
        found = recall.for_prompt(room, relevance.passages(case.text))
    return [lesson.title for lesson in found[:2]]


def rates(found: list[Result]) -> tuple[float, float]:
    """The share of wanted lessons that came, and of the other cases that got any."""
    wanted = [each.is_right for each in found if each.case.wanted]
    others = [not each.is_right for each in found if not each.case.wanted]
    return sum(wanted) / len(wanted), sum(others) / len(others)
