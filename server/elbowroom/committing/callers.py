"""Whose lines a commit is to hold, and whether the one who runs it may ask for them."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from elbowroom.agents import shell_caller
from elbowroom.authorship import heirs
from elbowroom.authorship.credits import Author, Credit
from elbowroom.checkpoints import reported
from elbowroom.errors import ElbowroomError
from elbowroom.hosts import recognition
from elbowroom.peers import notes, peers
from elbowroom.repo.room import Room
from elbowroom.store.space import Space
from elbowroom.text import listing, one_line

_NAMES_LISTED = 20


class Caller(NamedTuple):
    name: str
    ids: frozenset[str]
    is_person: bool  # takes what editors saved, and may take lines of no known author
    runner: Author | None  # the agent that runs the command

    def may_own(self, credit: Credit) -> bool:
        """A parent answers for its subagents, but not they for it."""
        author = credit.author
        if author is None:
            return self.is_person
        is_persons = self.is_person and author.kind == peers.WINDOW
        return is_persons or author.id in self.ids or author.parent_id in self.ids

    def as_heir(self, space: Space, credits: Sequence[Credit]) -> "Caller":
        """An agent that commits as itself also takes what it has inherited in this file."""
        is_itself = self.runner is not None and self.runner.id in self.ids
        left = heirs.inherited(space, self.runner, credits) if is_itself else ()
        return self._replace(ids=self.ids.union(left))

    def owns(self, credit: Credit, *, path_is_given: bool) -> bool:
        is_sure = credit.author is not None and not credit.during
        return self.may_own(credit) and (is_sure or path_is_given)


def identify(
    room: Room, names: Sequence[str], arguments: Sequence[str], at_work: Collection[Credit]
) -> Caller:
    """`at_work` are the credits of this worktree's uncommitted lines."""
    sessions = recognition.agents_in(os.environ)
    fitting = shell_caller.candidates(room.space, sessions, arguments)
    wanted = [name.strip().lower() for name in names]
    peer = shell_caller.answering_for(fitting)
    peer = peer or next((each for each in fitting if each.name.lower() in wanted), None)
    runner = reported.author_of(peer) if peer else None
    if not names:
        if runner is None:
            raise ElbowroomError(f"say whose lines to commit, with --as NAME. {_list(at_work)}")
        return Caller(runner.name, frozenset([runner.id]), False, runner)
    live = peers.live(room.space)
    known = {*(c.author for c in at_work if c.author), *map(reported.author_of, live)}
    ids: set[str] = set()
    for name in wanted:
        named = {author for author in known if author.name.lower() == name}
        if not (named or notes.is_person(name) or peers.is_known_name(room.space, name)):
            raise ElbowroomError(f'nobody here is called "{one_line(name)}". {_list(at_work)}')
        present = {each.id for each in live}
        is_barred = notes.is_person(name) or any(
            author.kind == peers.WINDOW
            or (
                author.id in present and not (runner and runner.id in (author.id, author.parent_id))
            )
            for author in named
        )
        if is_barred and (fitting or sessions):
            raise ElbowroomError(
                f"{runner.name if runner else 'an agent'} runs this, and cannot commit as "
                f"{one_line(name)}: an agent commits its own lines, or those of one that has ended"
            )
        ids |= {author.id for author in named}
    shown = " and ".join(one_line(name) for name in dict.fromkeys(names))
    return Caller(shown, frozenset(ids), any(map(notes.is_person, wanted)), runner)


def _list(at_work: Collection[Credit]) -> str:
    names = sorted({one_line(c.author.name) if c.author else notes.PERSON for c in at_work})
    if not names:
        return "Nobody has uncommitted work here."
    return f"These have uncommitted work here: {listing(names, _NAMES_LISTED)}."
