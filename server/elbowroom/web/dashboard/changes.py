"""The dashboard's routes for an agent's turns, and for what they changed. It undoes nothing."""

from elbowroom.peers import peers
from elbowroom.supervision import changes, patch, turns
from elbowroom.web.dashboard.projects import Question, ShownProject

_AGENTS, _TURNS, _FILES = 200, 50, 100
_DIFF_CHARS = 100_000  # of one file


class Agents(Question):
    def answer(self, project: ShownProject) -> object:
        """Their names, the one that was heard from last first."""
        agents = sorted(peers.all_agents(project.room_on_disk().space), key=lambda e: -e.seen_at)
        return list(dict.fromkeys(each.name for each in agents))[:_AGENTS]


class Turns(Question):
    agent: str

    def answer(self, project: ShownProject) -> object:
        room = project.room_on_disk()
        found = turns.find(room, self.agent).turns
        listed = []
        for turn in found[:_TURNS]:
            files = turns.files_of(room, turn)
            listed.append(
                {
                    "id": turn.short_id,
                    "at": turn.began_at,
                    "prompt": turn.prompt,
                    "message": turn.message,
                    "undone": turn.is_undone,
                    "expired": turn.has_expired,
                    "files": len({each[:2] for each in files}),
                    "added": sum(each.added for each in files),
                    "removed": sum(each.removed for each in files),
                }
            )
        return {"turns": listed, "more": len(found[_TURNS:])}


class Changes(Question):
    of: str  # an agent or a turn

    def answer(self, project: ShownProject) -> object:
        room = project.room_on_disk()
        found = turns.find(room, self.of)
        files = changes.of(room, found.ids)
        listed = patch.as_json(files[:_FILES])
        for file in listed:
            if len(file["diff"] or "") > _DIFF_CHARS:
                file["diff"] = file["diff"][:_DIFF_CHARS].rpartition("\n")[0] + "\n… and more"
        return {
            "files": listed,
            "more": len(files[_FILES:]),
            "gaps": turns.gaps(room, found),
            "can_undo": found.is_one_turn and not found.turns[0].is_undone,
        }
