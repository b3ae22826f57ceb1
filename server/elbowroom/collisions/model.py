"""A collision, and the other side of it."""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from elbowroom.authorship.credits import Author
from elbowroom.breaks.model import Break
from elbowroom.collisions import kinds
from elbowroom.git.diff import Hunk
from elbowroom.merge.sides import Side
from elbowroom.merge.three_way import Overlap
from elbowroom.peers.peers import Peer
from elbowroom.text import Range, listing, one_line

_CARRY_ON = "Carry on: `elbowroom resolve` or `elbowroom land` will keep both changes."


class Party(NamedTuple):
    """The other side: a peer, or a worktree or branch where nobody is known to be the author."""

    id: str
    name: str
    branch: str | None
    worktree: str | None
    label: str  # how a sentence names it
    doing: str = ""

    @classmethod
    def of_peer(cls, peer: Peer, branch: str | None) -> "Party":
        label = f"{peer.name} ({one_line(branch)})" if branch else peer.name
        return cls(peer.id, peer.name, branch, peer.worktree, label, peer.doing)

    @classmethod
    def of_author(cls, author: Author, branch: str | None, root: str, *notes: str) -> "Party":
        about = ", ".join(map(one_line, filter(None, (branch, *notes))))
        return cls(
            author.id,
            author.name,
            branch,
            root,
            f"{author.name} ({about})" if about else author.name,
        )

    @classmethod
    def of_worktree(cls, root: str, branch: str | None, occupants: Sequence[Peer]) -> "Party":
        folder = os.path.basename(root)
        names = [peer.name for peer in occupants]
        place = f"worktree {folder}" + (f", with {listing(names, 2)}" if names else "")
        label = f"{branch} ({place})" if branch else f"Detached {place}"
        return cls(f"worktree:{root}", branch or folder, branch, root, one_line(label))

    @classmethod
    def of_machine(
        cls, machine: str, place: str, branch: str | None, author: str | None
    ) -> "Party":
        name = f"{author or branch or 'detached'}@{machine}"
        label = f"{name} ({branch})" if author and branch else name
        return cls(f"remote:{place}", name, branch, place, label)

    @classmethod
    def of_branch(cls, name: str) -> "Party":
        return cls(f"branch:{name}", name, name, None, one_line(f"Branch {name}"))


class TheirPlace(NamedTuple):
    """The other side's part in a break, in their own text."""

    path: str
    line: int | None  # None if they deleted or moved the file
    is_unsaved: bool = False

    @property
    def label(self) -> str:
        line = f":{self.line}" if self.line else ""
        return one_line(self.path) + line + (" (unsaved)" if self.is_unsaved else "")


@dataclass(frozen=True)
class Sides:
    """Those that a check compared. Each check makes them anew, so they make no collision differ."""

    mine: Side = field(compare=False)
    theirs: Side = field(compare=False)


class Collision(NamedTuple):
    kind: str
    path: str | None
    ranges: list[Range]  # in the asker's text
    peer: Party
    message: str
    overlap: Overlap | None = None
    undecided: bool = False  # both sides changed the file, and whether it merges is not known
    needs_trial: bool = False  # a quick check does not find it
    broken: Break | None = None  # the first of the breaks that it stands for
    their_places: Sequence[TheirPlace] = ()  # of a break
    sides: Sides | None = None  # of an overlap on this machine
    resolvable: bool = False  # a conflict that `resolve` would settle; see `resolvable.among`

    def as_json(self) -> dict[str, Any]:
        peer = {key: getattr(self.peer, key) for key in ("id", "name", "branch", "worktree")}
        found: dict[str, Any] = {
            "kind": self.kind,
            "path": self.path,
            "ranges": [list(lines) for lines in self.ranges],
            "peer": peer,
            "message": self.message,
        }
        for place in self.their_places[:1]:
            found["theirs"] = {"path": place.path, "line": place.line}
        flags = {"unchecked": self.undecided, "resolvable": self.resolvable}
        return found | {name: True for name, is_set in flags.items() if is_set}

    def appearance_as_json(self) -> dict[str, str]:
        if self.undecided:
            return {"severity": "notice", "label": "not checked"}
        look = kinds.RESOLVABLE if self.resolvable else kinds.APPEARANCES[self.kind]
        return {"severity": look.severity, "label": look.label}

    @property
    def explained(self) -> str:
        """Its message for a person."""
        return f"{self.message} {_CARRY_ON}" if self.resolvable else self.message

    @property
    def place(self) -> str:
        """Such as "src/auth.py:12-14"."""
        spans = [str(a) if a == b else f"{a}-{b}" for a, b in self.ranges[:3]]
        return one_line(self.path or "") + (f":{','.join(spans)}" if spans else "")

    @property
    def rival(self) -> str:
        """The other side, by a name that outlasts a change of its author."""
        is_across = self.overlap or (self.broken and not self.broken.in_one_checkout)
        return self.peer.worktree if is_across and self.peer.worktree else self.peer.id

    @property
    def break_id(self) -> int | None:
        """Tells a break from the others in its file, wherever its lines move. It can be stored."""
        if self.broken is None:
            return None
        return zlib.crc32(ascii((self.broken.name, self.broken.is_my_change)).encode())

    @property
    def regions(self) -> list[list[int]]:
        """Their lines in the base, by which a collision is known again as it grows.

        A break has no such lines. It gets a region of its own, below those of any conflict.
        """
        if (number := self.break_id) is not None:
            return [[-2 - number, -2 - number]]
        hunks = their_hunks(self.overlap) if self.overlap else ()
        return [[hunk.start, hunk.end] for hunk in hunks] or [[-1, -1]]

    @property
    def is_news(self) -> bool:
        """Whether it is worth telling someone who did not ask about this file."""
        return self.kind in (*kinds.WARNINGS, kinds.BRANCH) or self.undecided


def their_hunks(overlap: Overlap) -> Sequence[Hunk]:
    """Their hunks that clash, or all of them where none does."""
    return [hunk for clash in overlap.clashes for hunk in clash.theirs] or overlap.their_hunks
