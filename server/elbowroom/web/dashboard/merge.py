"""The dashboard's route for the merge plan. It never runs a test, and never lands."""

from elbowroom.landing import planning, wording
from elbowroom.landing.model import Forecast, Plan
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room
from elbowroom.web.dashboard.projects import Question, ShownProject

_FILES_LISTED = 5


class MergePlan(Question):
    def answer(self, project: ShownProject) -> object:
        return project.plan.get(lambda: _described(project.room_on_disk()))


def _described(room: Room) -> object:
    if lack := _lack(room):
        return {"lack": lack}
    plan = planning.make(room)
    return {
        "summary": wording.summary(plan),
        "branches": [
            row._asdict()
            | {
                "state": "waits" if row.state == wording.READY and plan.hindrances else row.state,
                "uncommitted": row.uncommitted[:_FILES_LISTED],
                "more": len(row.uncommitted[_FILES_LISTED:]),
                "with_land": _with_land(plan, row.branch),
            }
            for row in wording.rows(plan)
        ],
        "commands": plan.commands,
        "land": _land(plan.land) if plan.land else None,
        "hindrances": wording.hindrances(plan),
        "stops_git": bool(plan.hindrances),
        "notes": plan.notes,
    }


def _lack(room: Room) -> str | None:
    """What a new project still lacks for a plan."""
    if room.repository is None:
        return "repository"
    if default_branch.find(room).copies:
        return None
    return "default branch" if any(room.head(each).tip for each in room.worktrees()) else "commit"


def _with_land(plan: Plan, branch: str) -> str | None:
    """What `land` would do with a branch, where plain git would do something else."""
    if not (land := plan.land):
        return None
    if branch in land.needs_test:
        return "needs a test"
    if branch in land.plan.held:
        return "skips"
    if land.plan.hindrances:
        return None
    files = land.plan.settled.get(branch)
    if files and files.proposed:
        return "tests"
    if files or branch in land.more:
        return "resolves"
    return "merges" if plan.hindrances and branch in land.plan.order else None


def _land(land: Forecast) -> object:
    if not (land.plan.order or land.needs_test):
        return None
    return {"command": land.command, "lines": wording.forecast(land), "has_test": bool(land.test)}
