"""Works out what `init --undo` changes."""

from collections.abc import Sequence

from elbowroom.client import opt_in
from elbowroom.repo.room import Room
from elbowroom.setup import (
    detection,
    git_exclude,
    home_skills,
    launcher,
    places,
    planned_entries,
    repositories,
)
from elbowroom.setup.places import HOOKS, SERVER, HostPlace
from elbowroom.setup.plan import InitPlan, Reach, by_file
from elbowroom.setup.planned_entries import found_at
from elbowroom.text import listing


def plan_for(room: Room, scope: Reach, names: Sequence[str]) -> InitPlan:
    plan = InitPlan(room)
    if scope is Reach.USER:
        _leave_user(plan, places.with_sharers(names))
        _tidy_home(plan, names)
        return plan
    is_whole = scope is Reach.REPOSITORY
    if is_whole and room.repository:
        _leave_repository(plan, room.repository.common_dir, places.with_sharers(names))
        _tidy_home(plan, names)
    for worktree in room.worktrees() if is_whole else [room.here]:
        for shared in planned_entries.leaving_worktree(plan, names, worktree.root):
            if is_whole and room.repository and planned_entries.is_users_too(shared[0]):
                continue
            if worktree.root == room.here.root or not planned_entries.is_committed(shared[0]):
                planned_entries.remove(plan, shared)
    git_exclude.update(plan)
    return plan


def _tidy_home(plan: InitPlan, names: Sequence[str]) -> None:
    home_skills.update(plan, names, renew=False)
    launcher.remove_if_unused(plan)


def _leave_repository(plan: InitPlan, common_dir: str, names: Sequence[str]) -> None:
    """Takes hosts off the repository's list, and removes entries that no repository needs."""
    leaving = {places.hooks_host(name) for name in names}
    file = repositories.list_file(common_dir)
    with plan.about(file):
        listed = opt_in.parsed(plan.content(file) or b"")
        staying = {host: sets for host, sets in listed.items() if host not in leaving}
        after, about = repositories.list_content(staying), "the hosts that are set up here"
        plan.put(file, about, after, is_edited=repositories.is_edited(plan.content(file)))
    unneeded = []
    for name in names:
        others = set(repositories.set_up_for(places.hooks_host(name))) - {common_dir}
        if not others:
            unneeded.append(name)
        elif name in opt_in.listed_in(common_dir):
            plan.notices.append(_still_needed(plan, name, sorted(others)))
    for shared in _entries_of_user(unneeded):
        found = found_at(plan, shared[0])
        if found.hooks_are_gated or found.server_is_gated:
            everywhere = [HOOKS] if found.hooks and not found.hooks_are_gated else []
            everywhere += [SERVER] if found.server and not found.server_is_gated else []
            planned_entries.remove(plan, shared, keeping=everywhere)


def _leave_user(plan: InitPlan, names: Sequence[str]) -> None:
    """Undoes `init --user`. The repositories in which a plain `init` ran go on working."""
    needed = {}
    for shared in _entries_of_user(names):
        found, host = found_at(plan, shared[0]), places.hooks_host(shared[0].host)
        had = [place for place in shared if (found.hooks if place.part == HOOKS else found.server)]
        planned_entries.remove(plan, shared)
        if had and (users := repositories.set_up_for(host)):
            planned_entries.add(plan, had, None, gated=True)
            needed[host] = users
    plan.notices += [_still_needed(plan, host, users) for host, users in needed.items()]


def _entries_of_user(names: Sequence[str]) -> list[list[HostPlace]]:
    return list(by_file(p for name in names for p in places.entries_of_user(name)).values())


def _still_needed(plan: InitPlan, name: str, common_dirs: Sequence[str]) -> str:
    folders = [plan.shown(common_dir).removesuffix("/.git") for common_dir in common_dirs]
    folders = ["this repository" if folder == ".git" else folder for folder in folders]
    in_use = (h for h in detection.hosts_in_use(plan.room) if places.hooks_host(h) == name)
    return (
        f"{places.title(next(in_use, name))} keeps entries in your settings, which act only in "
        f"{listing(folders)}. `elbowroom init --undo` there takes them out."
    )
