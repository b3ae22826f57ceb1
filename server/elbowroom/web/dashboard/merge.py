"""The dashboard's route for the merge plan. It never runs a test."""

from elbowroom.landing import planning, wording
from elbowroom.repo.room import Room
from elbowroom.web.dashboard.projects import Question, ShownProject

_FILES_LISTED = 5


class MergePlan(Question):
    def answer(self, project: ShownProject) -> object:
        return project.plan.get(lambda: _described(project.room_on_disk()))


def _described(room: Room) -> object:
    plan = planning.make(room)
    return {
        "summary": wording.summary(plan),
        "branches": [
            row._asdict()
            | {
                "uncommitted": row.uncommitted[:_FILES_LISTED],
                "more": len(row.uncommitted[_FILES_LISTED:]),
            }
            for row in wording.rows(plan)
        ],
        "commands": plan.commands,
        "notes": plan.notes,
    }
