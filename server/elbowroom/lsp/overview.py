"""The content of `elbowroom/peers`: who and what is in all of a window's folders."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from pygls import uris

from elbowroom.collisions import matrix, omissions
from elbowroom.collisions.model import Collision
from elbowroom.collisions.report import WHILE_TYPING, Report, Why
from elbowroom.editor.watch import Watch
from elbowroom.lsp.standings import Standings
from elbowroom.peers import notes, peers
from elbowroom.peers.claims import Claim
from elbowroom.peers.notes import Note
from elbowroom.peers.presence import Presence
from elbowroom.repo.room import Room
from elbowroom.supervision import needs
from elbowroom.system import globs
from elbowroom.text import invisible, one_line, redaction

_LISTS = ("peers", "collisions", "windows", "worktrees", "notes", "mutes", "behind", "lost")
_SHARED = ("peers", "worktrees", "notes")  # two folders of one repository both know these


def of(watches: Collection[Watch], problems: Sequence[str]) -> tuple[dict[str, Any], Report]:
    """The message, and what of its report is worth interrupting a person for."""
    own = {watch.window.peer.id for watch in watches if watch.window.peer}
    rooms = {watch.window.room.here.root: watch.window.room for watch in watches}
    folders = matrix.short_names(rooms)
    repositories = matrix.short_names({_repository_folder(room) for room in rooms.values()})
    lists: dict[str, list[Any]] = {key: [] for key in _LISTS}
    reports = [Report(problems=problems)]
    for watch in watches:
        room, report = watch.window.room, watch.report
        found = _lists(watch, report.collisions, own)
        found["worktrees"] = _worktrees(watch, repositories[_repository_folder(room)], folders)
        for key, items in found.items():
            known = {_identity(item) for item in lists[key] if key in _SHARED}
            lists[key] += [item for item in items if not known or _identity(item) not in known]
        folder = folders[room.here.root]
        reports.append(_named(report, folder) if len(watches) > 1 else report)
        if room.repository is None and not any(e.cause is Why.JUJUTSU for e in report.omissions):
            reports.append(Report(omissions=[omissions.no_repository(folder)]))
    whole = Report.combined(reports)
    lasting = whole._replace(omissions=[e for e in whole.omissions if e.cause not in WHILE_TYPING])
    lists["older_notes"] = _older_notes(watches)
    return lists | {"problems": whole.problems} | whole.outcome_as_json(), lasting


def of_agents(standings: Collection[Standings]) -> dict[str, Any]:
    """Two folders of one repository know the same agents."""
    known = {each.peer.id: (each, source) for source in standings for each in source.found}
    found = needs.in_order([each for each, _ in known.values()])
    agents = [known[each.peer.id][1].as_json(each) for each in found]
    return {"agents": agents, "needs_you": needs.headline(found)}


def _older_notes(watches: Collection[Watch]) -> list[dict[str, Any]]:
    """How many notes of each space are not listed."""
    by_space = {watch.window.room.space.path: watch for watch in reversed(list(watches))}
    return [
        {"home": watch.window.room.here.root, "count": watch.inbox.older}
        for watch in by_space.values()
        if watch.inbox.older
    ]


def _identity(item: Mapping[str, Any]) -> object:
    return item.get("id") or item["path"]


def _repository_folder(room: Room) -> str:
    """The folder that people know a repository by: its first checkout, or itself if bare."""
    if room.repository is None:
        return room.here.root
    return room.repository.common_dir.removesuffix(".git").removesuffix(".bare").rstrip(os.sep)


def _named(report: Report, folder: str) -> Report:
    """Says which folder each problem and omission is about."""
    prefix = f"{one_line(folder)}: "
    return report._replace(
        problems=[prefix + problem for problem in report.problems],
        omissions=[each._replace(message=prefix + each.message) for each in report.omissions],
    )


def _worktrees(watch: Watch, repository: str, open_here: Mapping[str, str]) -> list[dict[str, Any]]:
    branches = {worktree.root: head.branch for worktree, head in watch.heads}
    far = [each for each in watch.present if each.machine]
    branches |= {each.peer.worktree: each.branch for each in far}
    machines = {each.peer.worktree: each.machine for each in far}
    muted = {mute.other: mute.id for mute in watch.mutes if mute.path is None}
    return [
        {
            "path": place,
            "name": open_here.get(place) or os.path.basename(place),
            "branch": branch,
            "repository": repository,
            "machine": machines.get(place),
            "own": place in open_here,
            "home": place if place in open_here else watch.window.room.here.root,
            "mute": muted.get(place),
        }
        for place, branch in branches.items()
    ]


def _lists(
    watch: Watch, collisions: Sequence[Collision], own: Collection[str]
) -> dict[str, list[Any]]:
    root, me = watch.window.room.here.root, watch.window.peer

    def uri(path: str | None) -> str | None:
        is_file = path and not globs.is_glob(path)
        return uris.from_fs_path(os.path.join(root, path or "")) if is_file else None

    def files(peer: Presence) -> list[dict[str, Any]]:
        terms = {claim.path: _terms(claim) for claim in peer.claims if claim.announced}
        return [
            file | {"uri": uri(file["path"])} | (terms[file["path"]] if file["announced"] else {})
            for file in peer.as_json()["files"]
        ]

    others: list[dict[str, Any]] = [
        each.as_json()
        | {"colour": watch.colours.of(each.peer.name), "wait": each.waiting(), "files": files(each)}
        for each in watch.present
        if each.peer.id not in own
    ]
    mine = [c for each in watch.present if me and each.peer.id == me.id for c in each.claims]
    claimed = [{"path": claim.path} | _terms(claim) for claim in mine if claim.announced]
    held = {"claims": [each["path"] for each in claimed], "claimed": claimed}
    return {
        "peers": others,
        "collisions": [
            each.as_json()
            | each.appearance_as_json()
            | {"message": each.explained, "uri": uri(each.path), "home": root}
            for each in collisions
        ],
        "lost": [act._asdict() | {"home": root} for act in watch.open_losses.acts],
        "behind": list(filter(None, [watch.sync_lag])),
        "windows": [{"id": me.id, "name": me.name, "worktree": root} | held] if me else [],
        "notes": [note_as_json(note, watch) for note in watch.inbox.listed],
        "mutes": [{"id": mute.id, "label": mute.label, "home": root} for mute in watch.mutes],
    }


def _terms(claim: Claim) -> dict[str, Any]:
    """Another machine tells neither."""
    return {"reason": claim.reason, "until": claim.until or None}


def note_in(room: Room, note: Note) -> dict[str, Any]:
    return {
        "id": note.id,
        "sender": note.sender,
        "recipient": note.recipient,
        "body": _shown(note.body),
        "at": note.created_at,
        "home": room.here.root,
    }


def note_as_json(note: Note, watch: Watch) -> dict[str, Any]:
    return note_in(watch.window.room, note) | {
        "from_me": _is_me(note.sender, watch),
        "to_me": _is_me(note.recipient or "", watch),
    }


def _is_me(name: str, watch: Watch) -> bool:
    """True for `user`, this window, or a window of this machine that has closed."""
    if notes.is_person(name) or name in watch.own_names:
        return True
    is_open = any(p.peer.kind == peers.WINDOW and p.peer.name == name for p in watch.present)
    return not is_open and name in watch.window.earlier_names


@lru_cache(maxsize=1024)
def _shown(body: str) -> str:
    """A note's masked text. Cached, because the message is made again at every keystroke."""
    return redaction.mask(invisible.removed(body))
