"""Works out what `init` changes."""

from collections.abc import Iterable, Sequence

from elbowroom.client import opt_in
from elbowroom.repo.room import Room
from elbowroom.setup import (
    git_exclude,
    home_skills,
    host_entries,
    launcher,
    places,
    planned_entries,
    repositories,
)
from elbowroom.setup.places import SERVER, SKILL, HostPlace
from elbowroom.setup.plan import InitPlan, Reach, by_file
from elbowroom.setup.planned_entries import found_at


def plan_for(room: Room, scope: Reach, names: Sequence[str], tools: str | None) -> InitPlan:
    """Plans `init`. A folder outside git has no other worktrees, so it gets its own entries."""
    plan, root = InitPlan(room), room.here.root
    if scope is Reach.USER:
        _add_for_user(plan, names, tools, gated=False)
        _remove_worktrees_skills(plan, names)
    elif scope is Reach.WORKTREE or room.repository is None:
        _add(plan, (place for name in names for place in places.in_worktree(name, root)), tools)
    else:
        _cover_repository(plan, room.repository.common_dir, names, tools)
        _remove_worktrees_skills(plan, names)
    git_exclude.update(plan)
    plan.notices += [
        f"{places.title(name)} gets its server from the Elbowroom extension."
        for name in names
        if places.has_extension(name)
    ]
    return plan


def _add(
    plan: InitPlan, wanted: Iterable[HostPlace], tools: str | None, *, gated: bool = False
) -> None:
    needed = (p for p in wanted if p.part != SERVER or not places.has_extension(p.host))
    for file, shared in by_file(needed).items():
        planned_entries.add(plan, shared, tools, gated=gated)
        if file in plan.changes and shared[0].worktree and plan.room.repository:
            _warn_of_commits(plan, shared[0])


def _add_for_user(plan: InitPlan, names: Sequence[str], tools: str | None, *, gated: bool) -> None:
    _add(plan, (p for name in names for p in places.entries_of_user(name)), tools, gated=gated)
    home_skills.update(plan, names)
    launcher.add(plan)


def _remove_worktrees_skills(plan: InitPlan, names: Sequence[str]) -> None:
    """Beside the one in the home folder, some hosts would list the skill twice."""
    served = [name for name in names if home_skills.has_one(plan, name)]
    for worktree in plan.room.worktrees():
        for shared in planned_entries.leaving_worktree(plan, served, worktree.root):
            if shared[0].part == SKILL and not _must_stay(shared[0]):
                planned_entries.remove(plan, shared, replaced=True)


def _must_stay(place: HostPlace) -> bool:
    """The team relies on what is committed, and `hooks/doubles.py` lets only one hook answer."""
    return planned_entries.is_users_too(place) or planned_entries.is_committed(place)


def _warn_of_commits(plan: InitPlan, place: HostPlace) -> None:
    if place.part == SKILL:
        return
    is_tracked = planned_entries.is_tracked(place)
    if is_tracked or not git_exclude.is_only_ours(place):
        tracked = "is tracked by git and " if is_tracked else ""
        plan.notices.append(
            f"{plan.shown(place.path)} {tracked}gets this machine's "
            "path to elbowroom. Leave that out of your commits."
        )


def _cover_repository(
    plan: InitPlan, common_dir: str, names: Sequence[str], tools: str | None
) -> None:
    """The entries go into the user's settings, and act only where the repository lists them."""
    _add_for_user(plan, names, None, gated=True)
    ready = [name for name in names if _has_entries(plan, name)]
    file = repositories.list_file(common_dir)
    with plan.about(file):
        listed = opt_in.parsed(plan.content(file) or b"")
        for name in ready:
            host = places.hooks_host(name)
            listed[host] = tools or listed.get(host) or _tools_in_worktrees(plan, name)
        about = "switches those entries on, in every worktree of this repository"
        is_edited = repositories.is_edited(plan.content(file))
        plan.put(file, about, repositories.list_content(listed), is_edited=is_edited)
        for worktree in plan.room.worktrees():
            _remove_replaced(plan, ready, worktree.root)
        if tools:
            _add(plan, _servers_that_overrule(plan, ready), tools)


def _has_entries(plan: InitPlan, name: str) -> bool:
    hooks, server, _ = places.of_user(name)
    has_server = places.has_extension(name) or found_at(plan, server).server
    return bool(has_server and found_at(plan, hooks).hooks)


def _tools_in_worktrees(plan: InitPlan, name: str) -> str:
    """The sets that an earlier `init` was given."""
    worktrees = plan.room.worktrees()
    servers = (found_at(plan, places.in_worktree(name, each.root).server) for each in worktrees)
    return next(filter(None, (host_entries.tools_of(each.server) for each in servers)), "")


def _serves_everywhere(plan: InitPlan, name: str) -> bool:
    """True if the host has a server entry from `init --user`, which ignores a repository's list."""
    found = found_at(plan, places.of_user(name).server)
    return bool(found.server) and not found.server_is_gated


def _servers_that_overrule(plan: InitPlan, names: Sequence[str]) -> list[HostPlace]:
    """The entries in this worktree that must carry the tool sets, as the list would be ignored."""
    servers = (places.in_worktree(name, plan.room.here.root).server for name in names)
    return [
        place
        for place in servers
        if _serves_everywhere(plan, place.host) or found_at(plan, place).server
    ]


def _remove_replaced(plan: InitPlan, names: Sequence[str], root: str) -> None:
    """Takes out the worktree's own entries, beside which every hook would fire twice."""
    for shared in planned_entries.leaving_worktree(plan, names, root):
        first = shared[0]
        found = found_at(plan, first) if first.part != SKILL else None
        if not (found and (found.hooks or found.server)) or _must_stay(first):
            continue
        servers = [place for place in shared if place.part == SERVER]
        stays = any(_has_own_settings(plan, place.host, found.server) for place in servers)
        planned_entries.remove(plan, shared, keeping=[SERVER] if stays else [], replaced=True)


def _has_own_settings(plan: InitPlan, name: str, entry: dict[str, object]) -> bool:
    """True if a worktree's server entry has settings that the user's general entry would lose."""
    usual = host_entries.server(["elbowroom"], name, None)
    has_additions = any(usual.get(key) != entry[key] for key in entry.keys() - {"command", "args"})
    return has_additions or bool(host_entries.tools_of(entry) and _serves_everywhere(plan, name))
