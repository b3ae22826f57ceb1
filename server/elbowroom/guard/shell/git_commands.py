"""What each git command would do to files, stashes, commits and the branch."""

import os
import shlex
from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import dropwhile, takewhile
from typing import NamedTuple

from elbowroom import system
from elbowroom.checkpoints import nested
from elbowroom.git import installation, working_tree
from elbowroom.git.refs import TAGS
from elbowroom.git.repository import HEADS, Worktree
from elbowroom.guard.shell.affected_files import AffectedFiles, How
from elbowroom.guard.shell.git_call import GitCall
from elbowroom.guard.shell.parse import Command
from elbowroom.guard.shell.words import UNKNOWN, resolve
from elbowroom.repo.room import Room

_READING = (
    *("status", "diff", "log", "show", "blame", "grep", "shortlog", "describe", "help", "version"),
    *("ls-files", "ls-tree", "ls-remote", "cat-file", "rev-parse", "rev-list", "merge-base"),
    *("for-each-ref", "show-ref", "diff-tree", "check-ignore", "name-rev", "reflog", "remote"),
    *("config", "fetch", "push"),  # these write, but to no file of a worktree
)
_NEW_IN_GIT = ("history",)  # so that with an older git, it may be an alias
SWITCH = "switch"  # among a line's verbs, it stands for each command that changes the branch
# With these a rebase makes new commits, also where the branch is up to date.
_REPLAYING = (
    *("-i", "--onto", "--root", "--autosquash", "-f", "--no-ff", "--exec", "--signoff"),
    *("--trailer", "--ignore-date", "--reset-author-date"),
    "--committer-date-is-author-date",
)
_BRINGING = ("merge", "pull", "rebase", "cherry-pick", "revert", "am", "checkout", "switch")
_ONLY_YOURS = "Name only your own files, as in `git restore -- FILE` or `git stash push -- FILE`."
_COMMIT_FIRST = "Have that work committed or moved away first."
_WITHOUT_FORCE = "Leave out the force: git then stops where work is in the way."
_STAGE_YOURS = "Commit only your own lines: `elbowroom commit -m TEXT`."


class Step(Enum):
    SWITCH = auto()  # to the branch or commit named
    PUSH_STASH = auto()  # of untracked files too, if it has an argument
    TAKE_STASH = auto()  # the one named; it stays, as with `apply`
    POP_STASH = auto()
    DROP_STASH = auto()  # the one named, or all if that is ""
    COMMIT = auto()
    AMEND = auto()
    RESET = auto()  # the branch, to the commit named
    REBASE = auto()  # the commits that the one named lacks, unless they are on top of it already
    REPLAY = auto()  # those commits in any case, or all if none is named
    REWRITE = auto()  # the commit named, and those on top of it
    UNDO_LANDING = auto()  # of `elbowroom land`, on whichever branch that was
    DROP_REF = auto()  # deletes or moves the ref with this full name
    ADD_REF = auto()  # to the commit named


class GitStep(NamedTuple):
    """What a command does to the repository, apart from its files."""

    name: str
    step: Step
    folder: str
    argument: str = ""
    follows_writes: bool = False  # the line may have changed files by then


class GitCommand(GitCall):
    def __init__(
        self,
        room: Room,
        command: Command,
        verbs_before: list[str],
        is_written: Callable[[str], bool],
    ) -> None:
        super().__init__(room, command, _NEVER_ALIASES, _VERBS, is_written)
        self._verbs_before = verbs_before

    @property
    def only_reads(self) -> bool:
        """It must not depend on the repository, as the line is read again once it has run."""
        given = self._given
        lists = self.verb in ("stash", "worktree") and given.operands[:1] in (["list"], ["show"])
        renames = self.verb == "branch" and given.has("-m", "-M")
        harmless = self.verb in _READING and not (given.has("--output") or self._sets_branches())
        harmless |= self.verb in ("branch", "tag") and not (renames or any(self.refs()))
        harmless |= self.verb == "symbolic-ref" and len(given.operands) < 2
        return harmless or lists or given.has("-h", "--help", "--dry-run")

    def _sets_branches(self) -> bool:
        """As `git fetch origin +main:topic` and `git push . +main:topic` do."""
        remote, *refspecs = self._given.operands or [""]
        is_inward = self.verb == "fetch" or (self.verb == "push" and remote == ".")
        return is_inward and any(":" in each for each in refspecs)

    @property
    def brings_commits(self) -> bool:
        """Whether the lines that it puts into files come from commits."""
        undoes = self.verb == "restore" or (self.verb == "reset" and self._given.has("--hard"))
        return self.verb in _BRINGING or undoes

    @property
    def is_understood(self) -> bool:
        """Whether `effects` names all that it may write."""
        is_open_ended = self.verb in ("submodule", "apply") or self._given.has("--stdin")
        return self.verb in _VERBS and not is_open_ended

    def effects(self) -> list[AffectedFiles | GitStep]:
        asks = self._given.has("--patch") and self.verb != "commit"  # that takes the staged too
        if self.only_reads or self.verb not in _VERBS or asks:
            return []
        found = list(_VERBS[self.verb](self))
        discards = [e for e in found if isinstance(e, AffectedFiles) and e.how is How.DISCARD]
        for each in discards if self._recurses() else ():
            found += [each._replace(folder=root, patterns=None) for root in self._submodules(each)]
        return found

    def _recurses(self) -> bool:
        by_default = not working_tree.is_off(self._setting("submodule.recurse") or "")
        asked = self._given.has("--recurse-submodules") or by_default
        can = self.verb in ("reset", "checkout", "switch", "restore", "read-tree")
        return can and asked and not self._given.has("--no-recurse-submodules")

    def _room_of(self, worktree: Worktree) -> Room:
        return self._room if self._room.worktree_at(worktree.root) else Room(worktree.root)

    def _submodules(self, chosen: AffectedFiles, *, nested_too: bool = True) -> list[str]:
        """The roots of those that its patterns cover."""
        if (worktree := self._worktree()) is None:
            return []
        room = self._room_of(worktree)
        inside = {root[len(worktree.root) + 1 :] for root in nested.submodules(room, worktree)}
        roots = [worktree.file(path) for path in chosen.among(worktree, sorted(inside))]
        for root in roots if nested_too else ():  # the list grows as it is read
            inner = Room(root)
            roots += nested.submodules(inner, inner.here)
        return roots

    def lines_run(self) -> list[tuple[str, str]]:
        """What it hands to a shell, each with its folder: an alias, or `submodule foreach`."""
        if self.alias_line:
            return [(self.alias_line, self.folder)]
        if self.verb != "submodule" or self._given.operands[:1] != ["foreach"]:
            return []
        words = list(
            dropwhile(lambda w: w[:1] == "-", self._words[self._words.index("foreach") + 1 :])
        )
        line = (words[0] if len(words) == 1 else shlex.join(words)).replace(UNKNOWN, "$unknown")
        every = self._submodules(
            self._files(How.DISCARD), nested_too=self._given.has("--recursive")
        )
        return [(line, root) for root in every]

    def _files(self, how: How, patterns: list[str] | None = None) -> AffectedFiles:
        safe_way = _ONLY_YOURS if how.writes else _STAGE_YOURS
        name = f"git {self.verb}"
        return AffectedFiles(
            name,
            how,
            self.folder,
            patterns,
            untracked=False,
            ignored=False,
            unlinks=True,
            by_git=True,
            safe_way=safe_way,
        )

    def _removal(self, name: str, folders: list[str], safe_way: str) -> AffectedFiles:
        return AffectedFiles(
            name, How.DISCARD, self.folder, folders, unlinks=True, safe_way=safe_way
        )

    def _named(self, paths: list[str]) -> AffectedFiles:
        """Git's patterns cover only changed files, but `rm` and `mv` write unchanged ones too."""
        return self._files(How.CHANGE, paths)._replace(by_git=False, recursive=False)

    def _step(self, step: Step, argument: str = "") -> GitStep:
        return GitStep(f"git {self.verb}", step, self.folder, argument)

    def stash(self) -> Iterator[AffectedFiles | GitStep]:
        given = self._given
        [verb, *rest] = given.operands or ["push"]
        steps = {"apply": Step.TAKE_STASH, "drop": Step.DROP_STASH, "clear": Step.DROP_STASH}
        if verb in ("pop", "branch", *steps):
            [which, *_] = rest[verb == "branch" :] or ["" if verb == "clear" else "0"]
            step = steps.get(verb, Step.POP_STASH)
            yield self._step(step, which)._replace(name=f"git stash {verb}")
        if verb == "branch" and rest:
            yield self._step(Step.SWITCH, rest[0])
        if verb in ("push", "save"):
            paths = [*rest, *(given.after_dashes or [])] if verb == "push" else []
            untracked = given.has("-u", "--include-untracked", "-a", "--all")
            yield self._step(Step.PUSH_STASH, "-u" if untracked else "")
            yield self._files(How.DISCARD, paths or None)._replace(
                untracked=untracked,
                ignored=given.has("-a", "--all"),
                keeps_unstaged=given.has("--staged"),
            )

    def restore(self) -> Iterator[AffectedFiles]:
        given = self._given
        staged = given.has("-S", "--staged")
        if given.has("-W", "--worktree") or not staged:
            from_index = not (staged or given.has("-s", "--source"))
            yield self._files(How.DISCARD, given.paths)._replace(keeps_staged=from_index)
        if staged:
            yield self._files(How.UNSTAGE, given.paths)

    def checkout(self) -> Iterator[AffectedFiles | GitStep]:
        given = self._given
        created = given.value("-b", "-B", "--orphan")
        first = given.operands[0] if given.operands else None
        is_commit = first is not None and (given.after_dashes is not None or self._is_commit(first))
        paths = [] if created else given.paths[is_commit:]
        if paths == [UNKNOWN] and given.after_dashes is None:  # most likely a branch
            paths, is_commit = [], True
        if paths:
            yield self._files(How.DISCARD, paths)._replace(keeps_staged=not is_commit)
        else:
            yield from self._switch_to(created or first)

    def switch(self) -> Iterator[AffectedFiles | GitStep]:
        created = self._given.value("-c", "-C", "--create", "--force-create", "--orphan")
        return self._switch_to(created or next(iter(self._given.operands), None))

    def _switch_to(self, name: str | None) -> Iterator[AffectedFiles | GitStep]:
        if self._given.has("-f", "--force", "--discard-changes"):
            without = "Leave out the force, or use a worktree of your own: `git worktree add`."
            yield self._files(How.DISCARD)._replace(safe_way=without)
        reused = self._given.value("-B", "-C", "--force-create")
        if name == self._head().branch == reused:
            yield from (self._step(Step.RESET, start) for start in self._given.operands[:1])
        elif reused:
            yield from self._moving(HEADS + reused, self._given.operands)
        if self._given.has("--detach", "-d") or name not in (None, "HEAD", self._head().branch):
            yield self._step(Step.SWITCH, name or "HEAD")

    def reset(self) -> Iterator[AffectedFiles | GitStep]:
        given = self._given
        for mode in filter(given.has, ("--hard", "--merge")):
            yield self._files(How.DISCARD)._replace(name=f"git reset {mode}")
        is_commit = bool(given.operands) and self._is_commit(given.operands[0])
        if not given.has("--soft"):
            yield self._files(How.UNSTAGE, given.paths[is_commit:] or None)
        if is_commit and len(given.paths) == 1:
            yield self._step(Step.RESET, given.operands[0])

    def clean(self) -> Iterator[AffectedFiles]:
        given = self._given
        unforced = working_tree.is_off(self._setting("clean.requireforce") or "true")
        force = len(given.values("-f") or given.values("--force"))
        if not (force or unforced) or given.has("-i"):
            return
        spared = [] if given.has("-X") else [n.strip("/") for n in given.values("-e")]
        shapes = (":!{}", ":!*/{}", ":!*/{}/*")
        patterns = [*(given.paths or ["."]), *(s.format(n) for n in spared for s in shapes)]
        files = self._files(How.DISCARD, patterns)._replace(
            tracked=False,
            untracked=not given.has("-X"),
            ignored=given.has("-x", "-X"),
            recursive=given.has("-d") or bool(given.paths),
            safe_way="Remove only your own files, by name.",
        )
        yield files
        if force > 1 and files.recursive and (worktree := self._worktree()):
            yield self._removal(files.name, self._repositories(worktree, files), files.safe_way)

    def _repositories(self, worktree: Worktree, cleaned: AffectedFiles) -> list[str]:
        """Those that a second `-f` lets `git clean` take."""
        room = self._room_of(worktree)
        roots = {*nested.roots_below(worktree.root), *(each.root for each in room.worktrees())}
        roots -= {*self._submodules(self._files(How.DISCARD))}
        paths = list(filter(None, (system.relative_to(worktree.root, root) for root in roots)))
        ignored = room.git.ignored(worktree, paths)
        codes = {p: working_tree.IGNORED if p in ignored else working_tree.UNTRACKED for p in paths}
        return [worktree.file(path) for path in cleaned.covered(worktree, codes)]

    def remove(self) -> Iterator[AffectedFiles]:
        given, is_forced = self._given, self._given.has("-f", "--force")
        if not given.has("--cached"):
            yield (files := self._files(How.DISCARD if is_forced else How.CHANGE, given.paths))
            yield self._named(given.paths)
            if is_forced:
                yield self._removal(files.name, self._submodules(files), _COMMIT_FIRST)
        yield self._files(How.UNSTAGE if is_forced else How.STAGE, given.paths)

    def submodule(self) -> Iterator[AffectedFiles]:
        verb, *paths = self._given.paths or [""]
        name, chosen = f"git submodule {verb}", self._files(How.DISCARD, paths or None)
        if verb == "update" and self._given.has("-f", "--force"):
            for root in self._submodules(chosen, nested_too=self._given.has("--recursive")):
                yield chosen._replace(
                    name=name, folder=root, patterns=None, safe_way=_WITHOUT_FORCE
                )
        elif verb == "deinit":
            yield self._unless_forced(self._removal(name, self._submodules(chosen), _COMMIT_FIRST))

    def _unless_forced(self, removal: AffectedFiles) -> AffectedFiles:
        """Git itself stops for uncommitted work then, but not for ignored files."""
        is_forced = self._given.has("-f", "--force")
        return removal._replace(tracked=is_forced, untracked=is_forced)

    def refs(self) -> Iterator[GitStep]:
        """`branch`, `tag` and `update-ref`. Git itself stops `branch -d` for unmerged commits."""
        given, is_forced = self._given, self._given.has("-f", "--force")
        prefix = {"branch": HEADS, "tag": TAGS}.get(self.verb, "")
        names, deletes = given.operands, given.has("-d", "--delete")
        if given.has("-r", "--remotes") or not names:
            return
        branch = self._head().branch
        if self.verb == "update-ref" and names[0] == "HEAD":
            if given.has("--no-deref") or not branch:
                yield from (self._step(Step.SWITCH, commit) for commit in names[1:2])
                return
            names = [HEADS + branch, *names[1:]]
        if given.has("-D") or (deletes and (is_forced or self.verb != "branch")):
            yield from (self._step(Step.DROP_REF, prefix + name) for name in names)
        elif self.verb == "branch" and given.has("-m", "-M", "-c", "-C", "--move", "--copy"):
            if is_forced or given.has("-M", "-C"):
                yield from self._moving(prefix + names[-1], names[:-1])
            if given.has("-m", "-M") and names[:-1] in ([], [branch]) and names[-1] != branch:
                yield self._step(Step.SWITCH, names[-1])
        elif self.verb == "update-ref" and names[0] == f"{HEADS}{branch}" and not deletes:
            yield from (self._step(Step.RESET, commit) for commit in names[1:2])
        elif not deletes and (is_forced or self.verb == "update-ref"):
            yield from self._moving(prefix + names[0], names[1:])

    def symbolic_ref(self) -> Iterator[GitStep]:
        name, target, *_ = [*self._given.operands, "", ""]
        if name == "HEAD" and target not in ("", f"{HEADS}{self._head().branch}"):
            yield self._step(Step.SWITCH, target.removeprefix(HEADS))

    def history(self) -> Iterator[AffectedFiles | GitStep]:
        verb, *commits = self._given.operands or [""]
        if verb == "fixup":
            yield self._files(How.COMMIT)
        for commit in commits[:1]:
            yield self._step(Step.REWRITE, commit)._replace(name=f"git history {verb}")

    def apply(self) -> Iterator[AffectedFiles]:
        """`git diff | git apply -R`. Of any other patch, only the effect tells whose lines go."""
        given, fed_by = self._given, list(self._command.fed_by)
        only_tells = given.has("--check", "--stat", "--numstat", "--summary")
        if fed_by[:1] != ["git"] or given.paths not in ([], ["-"]):
            return
        source = Command(fed_by, self._command.folder)
        diff = GitCommand(self._room, source, [], self._is_written)
        if diff.verb != "diff" or given.has("-R") == diff._given.has("-R"):
            return
        commits = list(takewhile(diff._is_commit, diff._given.operands))
        if commits not in ([], ["HEAD"], ["@"]) or (only_tells and not given.has("--apply")):
            return
        is_staged = diff._given.has("--cached", "--staged")
        paths = diff._given.paths[len(commits) :] or ["."]  # it skips files outside its folder
        paths = [*(given.values("--include") or paths)]
        paths += [f":!{each}" for each in given.values("--exclude")]
        if not given.has("--cached"):
            yield self._files(How.DISCARD, paths)._replace(
                name="git apply -R" if given.has("-R") else "git apply",
                keeps_staged=not (commits or is_staged),
                keeps_unstaged=is_staged,
            )

    def _moving(self, ref: str, start: list[str]) -> Iterator[GitStep]:
        yield self._step(Step.DROP_REF, ref)
        yield self._step(Step.ADD_REF, next(iter(start), "HEAD"))

    def move(self) -> Iterator[AffectedFiles]:
        paths = self._given.paths
        if self._given.has("-f", "--force") and paths and not self._is_wide(paths[-1]):
            yield self._files(How.REPLACE, paths[-1:])._replace(untracked=True)
        yield self._files(How.CHANGE, paths)._replace(untracked=True)
        inside = [f"{paths[-1]}/{os.path.basename(source)}" for source in paths[:-1]]
        yield self._named([*paths, *(inside if paths and self._is_wide(paths[-1]) else [])])
        yield self._files(How.STAGE, paths)._replace(untracked=True)

    def from_index(self) -> Iterator[AffectedFiles]:
        """`checkout-index` and `read-tree`."""
        given = self._given
        if self.verb == "read-tree" and given.has("-u") and given.has("--reset"):
            yield self._files(How.DISCARD)
        elif (
            self.verb == "checkout-index"
            and given.has("-f", "--force")
            and not given.has("--prefix")
        ):
            yield self._files(How.DISCARD, given.paths or None)._replace(keeps_staged=True)

    def add(self) -> Iterator[AffectedFiles]:
        given = self._given
        if given.has("-i"):
            return
        untracked = not given.has("-u", "--update")
        if given.paths or given.has("-A", "--all", "-u", "--update"):
            yield self._files(How.SWEEP, given.paths or None)._replace(untracked=untracked)
        yield self._files(How.STAGE, given.paths or None)._replace(untracked=untracked)

    def _is_wide(self, path: str) -> bool:
        folder = resolve(self.folder, path)
        return "*" in path or path[:1] == ":" or (folder != UNKNOWN and os.path.isdir(folder))

    def commit(self) -> Iterator[AffectedFiles | GitStep]:
        given = self._given
        if given.has("-a", "--all"):
            yield self._files(How.SWEEP)
        elif given.paths:
            yield self._files(How.SWEEP, given.paths)
        if given.has("-i", "--include") or not (given.paths or given.has("-o", "--only")):
            yield self._files(How.COMMIT)
        yield self._step(Step.AMEND if given.has("--amend") else Step.COMMIT)

    def worktree(self) -> Iterator[AffectedFiles]:
        verb, *names = self._given.paths or [""]
        if verb == "remove":
            # Git also knows a worktree by the end of its path.
            ends = tuple(f"{os.sep}{name.rstrip('/')}" for name in names)
            known = [each.root for each in self._room.worktrees() if each.root.endswith(ends)]
            removal = self._removal("git worktree remove", known or names, _COMMIT_FIRST)
            yield self._unless_forced(removal)

    def combine(self) -> Iterator[AffectedFiles | GitStep]:
        """`merge`, `rebase` and the others that can stop halfway."""
        given = self._given
        if given.has("--abort", "--skip"):
            if self._head().operation or set(self._verbs_before) & {*_BRINGING}:
                yield self._files(How.DISCARD)._replace(
                    name=f"git {self.verb} {'--abort' if given.has('--abort') else '--skip'}",
                    safe_way="Finish it with `--continue`.",
                )
            return
        if given.has("--continue", "--quit", "--edit-todo", "--show-current-patch"):
            return
        rebases = self.verb == "rebase" or (self.verb == "pull" and self._pull_rebases())
        configured = self._setting("rebase.autostash" if rebases else "merge.autostash")
        if self.verb == "pull" and (own := self._setting("pull.autostash")) is not None:
            version = installation.numbers_of(installation.version())
            configured = own if version >= installation.PULLS_BY_OWN_AUTOSTASH else configured
        stashes = given.has("--autostash") or not working_tree.is_off(configured or "")
        if self.verb in ("merge", "rebase", "pull") and stashes and not given.has("--no-autostash"):
            yield self._files(How.DISCARD)._replace(
                name=f"git {self.verb} --autostash",
                safe_way="Wait until it is committed, or use a worktree of your own.",
            )
        if self.verb == "rebase" and given.operands[1:] not in ([], [self._head().branch]):
            yield self._step(Step.SWITCH, given.operands[1])
        if rebases:
            upstream = given.operands[:1] if self.verb == "rebase" else []
            default = "" if given.has("--root") else "@{upstream}"
            forced = given.has(*_REPLAYING) or given.value("--whitespace") in ("fix", "strip")
            step = Step.REPLAY if forced or self.verb == "pull" else Step.REBASE
            yield self._step(step, next(iter(upstream), default))

    def _pull_rebases(self) -> bool:
        asked = self._given.value("--rebase", "-r")
        configured = self._setting(f"branch.{self._head().branch}.rebase")
        configured = configured or self._setting("pull.rebase") or ""
        wanted = configured if asked is None else asked or "true"
        return not (working_tree.is_off(wanted) or self._given.has("--no-rebase"))


_VERBS: dict[str, Callable[[GitCommand], Iterator[AffectedFiles | GitStep]]] = {
    **dict.fromkeys(("merge", "rebase", "pull", "cherry-pick", "revert", "am"), GitCommand.combine),
    **dict.fromkeys(("checkout-index", "read-tree"), GitCommand.from_index),
    **dict.fromkeys(("add", "stage"), GitCommand.add),
    **dict.fromkeys(("branch", "tag", "update-ref"), GitCommand.refs),
    "submodule": GitCommand.submodule,
    "stash": GitCommand.stash,
    "restore": GitCommand.restore,
    "checkout": GitCommand.checkout,
    "switch": GitCommand.switch,
    "reset": GitCommand.reset,
    "clean": GitCommand.clean,
    "rm": GitCommand.remove,
    "mv": GitCommand.move,
    "commit": GitCommand.commit,
    "worktree": GitCommand.worktree,
    "symbolic-ref": GitCommand.symbolic_ref,
    "history": GitCommand.history,
    "apply": GitCommand.apply,
}
_NEVER_ALIASES = {*_READING, *_VERBS} - {*_NEW_IN_GIT}
