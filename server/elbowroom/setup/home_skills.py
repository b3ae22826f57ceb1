"""The skill in the user's home folder, which a host has for as long as it has hooks there."""

from collections.abc import Sequence

from elbowroom import hosts, system
from elbowroom.setup import places, planned_entries
from elbowroom.setup.plan import InitPlan, by_file
from elbowroom.setup.planned_entries import found_at


def update(plan: InitPlan, names: Sequence[str], *, renew: bool = True) -> None:
    """Plans adding or removing the skill files that these hosts read, to suit the hooks.

    Without `renew`, a file is added only for a host that was reading one of those that go.
    """
    skill = {name: places.of_user(name).skill for name in hosts.NAMES}
    hooked = [name for name in skill if _has_hooks(plan, name)]
    taken = {skill[name].file for name in hooked}
    needed = {skill[name].file for name in hooked if _other_file(name) not in taken}
    own = {skill[name].file for name in places.with_sharers(names)}
    readers = [name for name in hooked if _other_file(name) in own]
    every = dict.fromkeys([*places.with_sharers(names), *readers])
    for file, shared in by_file(skill[name] for name in every).items():
        named = [place for place in shared if place.host in names] or shared
        if file not in needed:
            had = [place for place in named if _has_hooks(InitPlan(plan.room), place.host)]
            planned_entries.remove(plan, had or named)
        elif renew or file not in own:
            planned_entries.add(plan, named, None, gated=False)


def has_one(plan: InitPlan, name: str) -> bool:
    """Whether the host will find a skill in the home folder."""
    paths = (places.of_user(name).skill.file, _other_file(name))
    return any(map(plan.exists, filter(None, paths)))


def _has_hooks(plan: InitPlan, name: str) -> bool:
    return bool(found_at(plan, places.of_user(name).hooks).hooks)


def _other_file(name: str) -> str | None:
    """Another host's skill, which this one lists too. Its own would then be a second."""
    folder = hosts.load(name).SETUP.get("other_skills")
    return folder and system.canonical(places.skill_in(places.expanded(folder)))
