"""Tells an agent where those before it stopped, in its worktree or on its branch."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from elbowroom.agents import (
    commit_records,
    courtesies,
    leftovers,
    open_work,
    questions,
    turn_records,
)
from elbowroom.checkpoints import calls
from elbowroom.errors import ElbowroomError
from elbowroom.git import history
from elbowroom.memory.timeline import query, turns
from elbowroom.memory.timeline.turns import Commit, Turn
from elbowroom.peers import at_work
from elbowroom.peers.peers import Peer
from elbowroom.repo import default_branch
from elbowroom.repo.room import Room
from elbowroom.text import age, both_ends, count, listing, one_line, quoted
from elbowroom.text.redaction import commands

_AUTHORS_READ, _AGENTS_WEIGHED = 30, 4
_WIDTHS = (360, 260, 200, 150, 110, 80, 50, 30)  # of a quotation
_UNASKED_WIDTH, _BRIEF_WIDTH, _ITEM_WIDTH = 110, 80, 50
_OPEN_WIDTH = 220  # more than other quotations have, as it matters most
_OVERTAKEN = 3  # commits or merges, after which work is no longer the latest
_NEWS_SECONDS = 14 * 24 * 3600


class Story(NamedTuple):
    """One agent's turns, with those of its subagents."""

    turns: list[Turn]
    helpers: list[Turn]
    is_at_work: bool
    task: Turn | None  # perhaps an earlier agent's, which this one was told to go on with
    left: Sequence[str] | None = ()  # None if git did not say
    open: Sequence[str] = ()  # what it said was left to do
    commits_since: int = 0  # that the branch has had from others

    @property
    def talk(self) -> list[Turn]:
        return [turn for turn in self.turns if not courtesies.is_only_thanks(turn)]

    @property
    def question(self) -> str | None:
        """Its last, if no prompt has followed but thanks."""
        last = next(filter(courtesies.answers, reversed(self.turns)), self.last)
        return questions.closing(last.message)

    @property
    def is_overtaken(self) -> bool:
        return self.commits_since >= _OVERTAKEN

    def was_done_before(self, moment: float) -> bool:
        is_done = self.last.has_stopped and self.left is not None and not self.question
        return is_done and self.last.last_at < moment

    @property
    def last(self) -> Turn:
        return self.turns[-1]

    @property
    def commits(self) -> list[Commit]:
        """The newest first."""
        every = sorted([*self.turns, *self.helpers], key=lambda turn: turn.last_at)
        return list({each.id: each for turn in every for each in turn.commits}.values())[::-1]

    @property
    def has_worked(self) -> bool:
        return any(turn.files or turn.commits for turn in (*self.turns, *self.helpers))


def text_for(room: Room, peer: Peer, limit: int, *, asked: bool) -> str:
    """The handover. Unless it `asked`, an agent hears nothing of itself or of those at work."""
    if not turn_records.is_on():
        return ""
    catch_up(room)
    stories = _stories(room)
    own = [story for story in stories if story.last.author == peer.id]
    known = max((t.last_at for story in own for t in story.turns if t.has_stopped), default=0.0)
    others = [story for story in stories if story not in own]
    if not asked:
        others = [each for each in others if not each.is_at_work and each.last.last_at > known]
    every = [turn for story in stories for turn in story.turns]
    weighed = [_as_of_now(room, story, every) for story in others[:_AGENTS_WEIGHED]]
    if not asked:
        oldest = time.time() - _NEWS_SECONDS
        weighed = [story for story in weighed if story.left or story.last.last_at > oldest]
        # Work that is finished is no news once others have gone on from it.
        since = max(
            (e.last.started_at for e in stories if e.is_at_work and e not in own), default=0
        )
        weighed = [
            each
            for each in weighed
            if each.left or each.open or not (each.is_overtaken or each.was_done_before(since))
        ]
    weighed = [story for story in weighed if story.is_at_work or _adds_something(room, story)]
    # A chat that changed nothing must not hide the work before it. The sort keeps newest first.
    weighed.sort(key=lambda story: (story.is_at_work, story.is_overtaken, not story.has_worked))
    if asked and known and not weighed:
        weighed = [_as_of_now(room, story, every) for story in own]
    if not weighed:
        return ""
    first, *rest = weighed
    rest = [e for e in rest if e.left or e.open or e.last.last_at > first.last.last_at]
    return _fitted(room, first, rest, limit, _WIDTHS[0] if asked else _UNASKED_WIDTH)


def _adds_something(room: Room, story: Story) -> bool:
    """Not one that only heard small talk, whose task is an earlier agent's."""
    is_idle = not (story.has_worked or story.left or story.open or story.question)
    has_a_task = story.task is not None and story.task.author == story.last.author
    return has_a_task or not is_idle or bool(_unfinished(room, story))


def catch_up(room: Room) -> None:
    """Records the commits that no stop has, such as those of a killed agent's script."""
    if room.space.read_only or not turn_records.is_on():
        return
    with suppress(ElbowroomError):  # the rest can still be told
        commit_records.record_commits(room, room.here)


def _stories(room: Room) -> list[Story]:
    """The newest first."""
    branch = room.head(room.here).branch
    authors = query.authors_at(room, room.here.root, branch, _AUTHORS_READ)
    every = turns.of(query.of_turns(room, authors=authors)) if authors else []
    working = at_work.ids(room.space)

    def is_here(turn: Turn) -> bool:
        if branch and turn.branch == branch:
            # All of a team work on the default branch, at tasks that have nothing in common.
            return not (turn.machine and _is_default(room, branch))
        return room.here.root in (turn.worktree, *turn.edited)

    by_author: dict[str, list[Turn]] = {}
    here = [turn for turn in every if turn.is_recorded and is_here(turn)]
    names = {turn.agent for turn in here}
    for turn in here:
        if turn.parent not in names:  # a subagent with a worktree of its own speaks for itself
            by_author.setdefault(turn.author, []).append(turn)
    stories: list[Story] = []
    for own in sorted(by_author.values(), key=lambda own: own[-1].last_at):
        first, last = own[0], own[-1]
        helpers = [t for t in every if t.parent == last.agent and t.started_at >= first.started_at]
        talk = [turn for turn in own if not courtesies.is_only_thanks(turn)]
        at = turns.task_among(talk)
        task = talk[at] if at is not None else stories[-1].task if stories else None
        stories.append(Story(own, helpers, last.author in working and not last.has_stopped, task))
    return stories[::-1]


def _is_default(room: Room, branch: str) -> bool:
    local = default_branch.find(room).local
    return local is not None and local.name == branch


def _root_of(room: Room, story: Story) -> str:
    """The worktree in which its files are looked at."""
    is_here = any(room.here.root in turn.edited for turn in (*story.turns, *story.helpers))
    return room.here.root if is_here else story.last.worktree


def _as_of_now(room: Room, story: Story, every: Sequence[Turn]) -> Story:
    own = [*story.turns, *story.helpers]
    commit_records.update_ids(room, own)
    story = story._replace(open=open_work.left(story.turns, every))
    with suppress(ElbowroomError):
        story = story._replace(commits_since=_commits_since(room, story))
    try:
        return story._replace(left=still_uncommitted(room, _root_of(room, story), own))
    except ElbowroomError:
        return story._replace(left=None)


def _commits_since(room: Room, story: Story) -> int:
    """Counted from its last commit or from where HEAD was when it stopped, whichever is nearer."""
    if (tip := room.head(room.here).tip) is None:
        return 0
    log, own = room.git.head_log(room.here), [each.id for each in story.commits]
    earlier = [move for move in log if move.at <= story.last.last_at] or log[-1:]
    starts = [each for each in own[:1] if each.isalnum() and room.git.has_commit(each)]
    if earlier and not (starts and story.last.commits):  # the log's times are cut to the second
        starts.append(earlier[0].commit)
    steps = (history.steps_between(room.git.root, start, tip) for start in starts if start != tip)
    return 0 if tip in starts else min((len(set(each) - set(own)) for each in steps), default=0)


def still_uncommitted(room: Room, root: str, among: Sequence[Turn]) -> list[str]:
    """The files of one worktree in which the authors of these turns have uncommitted work now."""
    if (worktree := room.worktree_at(root)) is None:
        return []
    edited = {path for turn in among for path in turn.edited.get(root, ())}
    edited.update(path for turn in among if turn.worktree == root for path in turn.uncommitted)
    inside = [path for path in edited if _is_inside(path)]
    return leftovers.uncommitted(room, worktree, {turn.author for turn in among}, inside)


def _is_inside(path: str) -> bool:
    """Whether a name, which an agent may have logged, stays within a worktree."""
    return bool(path) and not (os.path.isabs(path) or ".." in path.split("/") or "\0" in path)


def _fitted(room: Room, first: Story, rest: Sequence[Story], limit: int, widest: int) -> str:
    """The text within the limit. Quotations shrink, and the other agents go before they do much."""
    for shown in range(len(rest), -1, -1):
        brief = [f"Also, {_in_brief(room, story)}" for story in rest[:shown]]
        for width in (each for each in _WIDTHS if widest >= each >= _BRIEF_WIDTH * bool(shown)):
            text = "\n".join([*_in_full(room, first, width), *brief])
            if len(text) <= limit:
                return text
    return text[:limit].rpartition("\n")[0]


def _heading(room: Room, story: Story) -> str:
    last, when = story.last, age(time.time() - story.last.last_at)
    is_elsewhere = last.branch and last.branch != room.head(room.here).branch
    name = one_line(last.agent, 40)
    if is_elsewhere:
        name += f" (on {one_line(last.branch or '', 40)})"
    if story.commits_since:
        when += f" and {count(story.commits_since, 'commit')}"
    if last.has_stopped:
        return f"{name} stopped {when} ago"
    if story.is_at_work or last.machine:
        return f"{name} has not stopped, and may still be at work"
    return f"{name} was cut off {when} ago"


def _in_brief(room: Room, story: Story) -> str:
    task = f", asked {_asked(story.task, _BRIEF_WIDTH)}" if story.task else ""
    left = f"; still uncommitted: {_paths(story.left, _BRIEF_WIDTH)}" if story.left else ""
    undone = f"; left open: {_open(story.open, 2 * _BRIEF_WIDTH)}" if story.open else ""
    if story.question and not story.is_overtaken:
        undone += f"; unanswered: {quoted(story.question, _BRIEF_WIDTH)}"
    return f"{_heading(room, story)}{task}{undone}{left}"


def _in_full(room: Room, story: Story, width: int) -> list[str]:
    if story.is_overtaken:
        return [f"Earlier work: {_in_brief(room, story)}"]
    lines = [*_exchange(story, width), *_commits(story, width), *_files(room, story, width)]
    lines += _unfinished(room, story)
    return [f"Handover: {_heading(room, story)}.", *(f"- {line}" for line in lines)]


def _exchange(story: Story, width: int) -> list[str]:
    """The task, what came of it and what is open. Thanks and their answer replace none of it."""
    task, talk, lines = story.task, story.talk, []
    since = [turn for turn in talk if not task or turn.started_at >= task.started_at]
    fruitful = [turn for turn in since if turn is task or turn.files or turn.commits]
    opening = next((turn for turn in talk if not turns.is_small_talk(turn.prompt)), task)
    if opening and opening is not task:
        lines.append(f"First asked: {_asked(opening, width // 2)}")
    if task:
        is_own = task.author == story.last.author
        who = "Asked" if is_own else f"{one_line(task.agent, 40)} was asked"
        lines.append(f"{who}: {_asked(task, width)}")
    told = ""
    for turn in {id(each): each for each in (*fruitful[-1:], *talk[-1:])}.values():
        if turn is not task and not turns.is_small_talk(turn.prompt):
            lines.append(f"{'Then' if task else 'Asked'}: {_asked(turn, width // 2)}")
        if said := _said(turn, story, width * 3 // 2):
            lines.append(f"Said: {quoted(said, len(said))}")
            told += said
    if untold := [item for item in story.open if item not in told]:
        lines.append(f"Left open: {_open(untold, _OPEN_WIDTH + 2 * width)}")
    if story.question and story.question not in told:
        lines.append(f"Unanswered: {quoted(story.question, width * 3 // 2)}")
    return lines


def _asked(turn: Turn, width: int) -> str:
    return quoted(courtesies.without_thanks(turn.prompt), width)


def _said(turn: Turn, story: Story, width: int) -> str:
    """A short message stays whole. Of another, the report: what is open gets its own lines."""
    report, items = open_work.read(turn.message)
    asked = questions.closing(turn.message) or ""
    kept = [
        each
        for each in report
        if not (courtesies.is_pleasantry(each) or (each.endswith("?") and each in asked))
    ]
    whole = " ".join(turn.message.split())
    is_current = set(items) <= set(story.open) and kept == report
    if is_current and len(whole) <= width:
        return whole
    if len(" ".join(kept)) > width:  # a report leads with its gist, and ends with its outcome
        first, *others = [each for each in kept if not each.endswith(":")] or kept
        kept = [first, *["…"] * (len(others) > 1), *others[-1:]]
    return both_ends(" ".join(" ".join(kept).split()), width)


def _open(items: Sequence[str], width: int) -> str:
    """Long items are cut before any is left out."""
    each = max(width // len(items), _ITEM_WIDTH)
    cut = [both_ends(one_line(item, len(item)).rstrip("."), each) for item in items]
    most = max(n for n in range(1, len(cut) + 1) if n == 1 or len("".join(cut[:n])) <= width)
    more = f" and {len(cut) - most} more" if cut[most:] else ""
    return quoted("; ".join(cut[:most]), 2 * width + _ITEM_WIDTH) + more


def _commits(story: Story, width: int) -> list[str]:
    named = [f"{one_line(each.id[:7])} {quoted(each.subject, 60)}" for each in story.commits]
    return [f"Committed: {listing(named, max(width // 55, 1))}"] if named else []


def _unfinished(room: Room, story: Story) -> list[str]:
    """Names the command in which an agent was cut off, as nobody is credited with its effect."""
    if story.last.has_stopped or story.is_at_work:
        return []
    with suppress(ElbowroomError):
        for call in calls.of_peer(room.space.history, story.last.author):
            if call.cause:
                command = quoted(commands.outline(call.cause))
                return [f"It was running {command}; see git for what that changed."]
    return []


def _paths(paths: Sequence[str], width: int) -> str:
    names = [both_ends(one_line(path, 500), 60) for path in paths]
    most = max((n for n in range(1, 21) if len(", ".join(names[:n])) <= width), default=1)
    return listing(names, most)


def _files(room: Room, story: Story, width: int) -> list[str]:
    last, root = story.last, _root_of(room, story)
    if story.left:
        place = "" if root == room.here.root else f" in {one_line(root, 120)}"
        return [f"Still uncommitted{place}: {_paths(story.left, width)}"]
    if last.machine and last.uncommitted:
        return [f"Uncommitted on its machine then: {_paths(last.uncommitted, width)}"]
    files = list(dict.fromkeys(p for turn in (*story.turns, *story.helpers) for p in turn.files))
    if not files:
        return []
    if story.left is None:
        return [f"Changed {_paths(files, width)}; could not check what is committed."]
    if room.repository is None or room.worktree_at(root) is None:
        return [f"Changed: {_paths(files, width)}"]
    return [f"Changed {_paths(files, width // 2)}; none of it is uncommitted."]
