"""An agent's edit of one file, in whichever form its tool takes, and the text that it leads to."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from elbowroom import limits
from elbowroom.edits.patch import FilePatch, apply_patch
from elbowroom.errors import ElbowroomError

if TYPE_CHECKING:  # a hook that is late reads its edits without loading git
    from elbowroom.git.repository import Worktree


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class Edit(NamedTuple):
    """With none of the optional parts, only the path is known."""

    path: str
    content: str | None = None
    replacements: Sequence[Replacement] = ()
    patch: FilePatch | None = None
    deletes: bool = False
    original: str | None = None  # the earlier text, where the host reports it afterwards

    @property
    def is_whole(self) -> bool:
        """Whether it is known to replace or delete all of the file."""
        return not (self.quotes or self == Edit(self.path))

    @property
    def quotes(self) -> bool:
        """Whether it names the text that it replaces, and so shows that the agent has seen it."""
        if self.patch:
            return self.patch.old_path is not None and self.patch.new_path is not None
        return any(step.old for step in self.replacements)

    @property
    def moves_to(self) -> str | None:
        target = self.patch.new_path if self.patch else None
        return None if target == self.path else target

    def applied_to(self, current: bytes | None) -> bytes | None:
        """None deletes the file. Raises if the outcome cannot be worked out."""
        if self.deletes:
            return None
        if self.content is not None:
            return self.content.encode(errors="replace")
        if self.patch:
            return apply_patch(self.patch, current)
        if not self.replacements:
            raise ElbowroomError("the tool does not say what it will write")
        for step in self.replacements:
            current = _replaced(current or b"", step)
        return current

    def undone_in(self, after: bytes | None) -> bytes | None:
        """The earlier text, where the edit itself leaves no doubt of it."""
        if self.original is not None:
            return self.original.encode(errors="replace")
        try:
            if self.patch and self.quotes:
                return self._replace(patch=self.patch.reversed()).applied_to(after)
            for old, new, _ in reversed(self.replacements):
                if not new or (after or b"").count(new.encode(errors="replace")) > 1:
                    return None
                after = _replaced(after or b"", Replacement(new, old))
        except ElbowroomError:
            return None
        return after if self.replacements else None


def _replaced(text: bytes, step: Replacement) -> bytes:
    old, new = step.old.encode(errors="replace"), step.new.encode(errors="replace")
    if not old:
        return new
    # Tools show the model a CRLF file with plain line feeds, and convert its edit back.
    if b"\r\n" in text and b"\r" not in old + new and (old not in text or b"\n" not in old):
        old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
    if old not in text:
        raise ElbowroomError("the text to replace is not in the file")
    growth = (len(new) - len(old)) * (text.count(old) if step.everywhere else 1)
    if len(text) + growth > limits.HOOK_PAYLOAD_BYTES:
        raise ElbowroomError(f"the edited file would be over {limits.HOOK_PAYLOAD_BYTES >> 20} MB")
    return text.replace(old, new, -1 if step.everywhere else 1)


class Written(NamedTuple):
    """An edit that has happened."""

    worktree: "Worktree"
    path: str
    before: bytes | None  # None where it is not known; a new file was empty
    after: bytes | None  # None once deleted
    is_whole: bool = False  # all of `after` is its author's, whatever was there before
    moved_from: "tuple[Worktree, str] | None" = None
    command: str = ""  # the shell command that made it
    is_sure: bool = True  # else it only happened during that command
