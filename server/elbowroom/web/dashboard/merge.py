"""The dashboard's route for the merge plan. It never runs a test, and never lands."""

from elbowroom.landing import planning, wording
from elbowroom.landing.model import Forecast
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
                "with_land": _with_land(plan.land, row.branch) if plan.land else None,
            }
            for row in wording.rows(plan)
        ],
        "commands": plan.commands,
        "land": _land(plan.land) if plan.land else None,
        "notes": plan.notes,
    }


def _with_land(land: Forecast, branch: str) -> str | None:
    """What `land` would do with a branch, where plain git would do something else."""
    if branch in land.needs_test:
        return "needs a test"
    if branch in land.plan.held:
        return "skips"
    files = land.plan.settled.get(branch)
    if files and files.proposed:
        return "tests"
    return "resolves" if files or branch in land.more else None


def _land(land: Forecast) -> object:
    if not (land.plan.order or land.needs_test):
        return None
    return {"command": land.command, "lines": wording.forecast(land), "has_test": bool(land.test)}
