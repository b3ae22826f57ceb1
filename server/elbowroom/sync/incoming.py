"""Checks other machines' peers and work before they are kept. Anybody may have written them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from elbowroom import limits
from elbowroom.repo import other_machines
from elbowroom.store.space import Space
from elbowroom.text import one_line

WORK, PEERS = "work", "peers"


def _inside_a_worktree(path: str) -> str:
    if (
        "\0" in path
        or {"", ".", "..", ".git"} & set(path.replace("\\", "/").split("/"))
        or path[1:2] == ":"
    ):
        raise ValueError("not a path in a repository")
    return path


Words = Annotated[str, AfterValidator(lambda text: one_line(text, limits.REASON_CHARS))]
Name = Annotated[str, AfterValidator(lambda text: one_line(text, limits.NAME_CHARS))]
Path = Annotated[str, Field(max_length=limits.PATH_CHARS), AfterValidator(_inside_a_worktree)]
ObjectId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]


class _Strict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _File(_Strict):
    form: Literal["lines", "deleted", "withheld", "binary", "link", "submodule"]
    hunks: list[tuple[int, int, list[Hash]]] = []
    text: list[str] | None = None
    id: ObjectId | None = None
    by: Name | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> "_File":
        places = [0, *(line for start, end, _ in self.hunks for line in (start, end))]
        if places != sorted(places) or (
            self.form in ("binary", "link", "submodule") and not self.id
        ):
            raise ValueError("its hunks are out of order, or its id is missing")
        return self


class _Work(_Strict):
    worktree: Name
    branch: Name | None
    base: ObjectId
    files: Annotated[dict[Path, _File], Field(max_length=limits.SYNCED_FILES)]


class _Claim(_Strict):
    path: Annotated[str, Field(max_length=limits.PATH_CHARS)]
    announced: bool


class _Peer(_Strict):
    id: Name
    name: Name
    kind: Literal["window", "agent"]
    host: Name
    status: Literal["active", "idle"]
    branch: Name | None
    worktree: Name
    parent: Name | None
    doing: Words
    files: Annotated[list[_Claim], Field(max_length=limits.SYNCED_FILES)]


_PEERS = TypeAdapter(Annotated[list[_Peer], Field(max_length=1000)])


def take_peers(space: Space, machine: str, body: Any) -> None:
    listed = [peer.model_dump() for peer in _PEERS.validate_python(body or [])]
    other_machines.put_peers(space, machine, listed)


def take_work(space: Space, machine: str, key: str, seq: int, body: Any) -> None:
    """Stores a worktree's unpushed work. A null body says that it is gone, or has none."""
    if body is None:
        other_machines.forget_work(space, key)
        return
    told = _Work.model_validate(body)
    files = {path: file.model_dump() for path, file in told.files.items()}
    work = other_machines.Work(machine, told.worktree, told.branch, told.base, files)
    other_machines.put_work(space, key, seq, work)
