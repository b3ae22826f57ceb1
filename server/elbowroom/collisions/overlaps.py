"""An overlap as a collision: its kind, its lines in my text, and one sentence on what they did."""

from collections.abc import Sequence

from elbowroom.collisions import kinds, places
from elbowroom.collisions.model import Collision, Party, their_hunks
from elbowroom.edits.ranges import as_ranges, project
from elbowroom.git.diff import Hunk
from elbowroom.merge import three_way, verdict
from elbowroom.merge.three_way import Cause, Overlap
from elbowroom.merge.verdict import Clash
from elbowroom.merge.versions import NOT_DOWNLOADED, id_of
from elbowroom.text import Range, joined_ranges, line_numbers, one_line

_KIND_OF_OUTCOME = {three_way.THEIRS_ONLY: kinds.THEIRS_ONLY, three_way.CONFLICT: kinds.CONFLICT}
_SPLIT = {
    Cause.THEY_MOVED_FOLDER: "moved this folder's files to several places, and you added {}",
    Cause.I_MOVED_FOLDER: "added {}, and you moved this folder's files to several places",
}


def as_collision(overlap: Overlap, party: Party) -> Collision:
    ranges = _in_my_text(overlap, their_hunks(overlap))
    if overlap.outcome == three_way.CONFLICT:
        mine = [hunk for clash in overlap.clashes for hunk in clash.mine] or overlap.my_hunks
        spans = ((hunk.new_start, hunk.new_end) for hunk in mine)
        ranges = as_ranges(spans, three_way.line_count(overlap.mine))
    kind = _KIND_OF_OUTCOME.get(overlap.outcome, kinds.SHARED_FILE)
    message = f"{party.label} {_predicate(overlap)}."
    undecided = overlap.outcome == three_way.UNKNOWN
    ranges = ranges if overlap.mine else []
    needs_trial = overlap.cause is Cause.TRIAL
    return Collision(kind, overlap.path, ranges, party, message, overlap, undecided, needs_trial)


def _in_my_text(overlap: Overlap, hunks: Sequence[Hunk]) -> list[Range]:
    spans = [project(overlap.my_hunks, hunk.start, hunk.end) for hunk in hunks]
    return as_ranges(spans, three_way.line_count(overlap.mine))


def _predicate(overlap: Overlap) -> str:
    changed, did = _changed(overlap), _what_they_did(overlap)
    renamed = f"renamed this file to {one_line(overlap.their_path)}"
    moved = overlap.their_path not in (overlap.origin, overlap.path)
    if overlap.outcome == three_way.THEIRS_ONLY:
        if overlap.theirs is None:
            return "deleted or moved this file"
        return did if overlap.base else "added this file"
    if overlap.outcome == three_way.UNKNOWN:
        return f"{changed} this file too. Not checked: it {_why_unknown(overlap)}"
    if overlap.cause in (Cause.I_MUST_REBASE, Cause.THEY_MUST_REBASE):
        where = "here" if overlap.cause is Cause.I_MUST_REBASE else "on their branch"
        return (
            "shares commits with you that one side has squashed, rebased or cherry-picked, so "
            f"`git merge` would conflict; `{one_line(overlap.detail)}` {where} avoids that"
        )
    if overlap.outcome == three_way.MERGES:
        if moved:
            did = f"{renamed} and {did}" if their_hunks(overlap) else renamed
        return f"{did}; that merges with your changes"
    if overlap.cause is Cause.DELETED:
        if overlap.theirs is None:
            is_mode = (overlap.path, id_of(overlap.mine)) == (overlap.origin, id_of(overlap.base))
            yours = "change of its executable bit" if is_mode else "change"
            return f"deleted this file; git will not merge that with your {yours}"
        if id_of(overlap.theirs) == id_of(overlap.base) and not moved:
            return "changed this file's executable bit, and you deleted it"
        return f"{renamed if moved else f'{changed} this file'}, and you deleted it"
    if overlap.cause in _SPLIT and overlap.path != overlap.origin:
        did = _SPLIT[overlap.cause].format(one_line(overlap.origin))
        return f"{did}; git will not know where that belongs"
    if overlap.cause or overlap.base is None:
        did = {
            None: "added a different file of this name",
            Cause.RENAMED: renamed,
            Cause.MODE: "added this file too, and only one of you made it executable",
            Cause.LINK: f"{changed} this link too",
            Cause.SUBMODULE: f"{changed} this submodule too",
            Cause.BINARY: f"{changed} this binary file too",
            Cause.TRIAL: renamed if moved else "changed, moved or deleted this file too",
            Cause.FILE_OR_FOLDER: "has a folder where you have a file, or the reverse",
            Cause.THEY_MOVED_FOLDER: "renamed the folder that you added this file to",
            Cause.I_MOVED_FOLDER: "added this file to a folder that you renamed",
        }[overlap.cause]
        return f"{did}; git will not merge the two"
    if all(map(verdict.both_only_added, overlap.clashes)):
        return f"{did}, as you did; git will not merge them, but both can be kept"
    nearness = " too" if any(map(_on_the_same_lines, overlap.clashes)) else ", next to your change"
    return f"{did}{nearness}; git will not merge them"


def _changed(overlap: Overlap) -> str:
    return "has unsaved changes to" if overlap.theirs and overlap.theirs.unsaved_by else "changed"


def _what_they_did(overlap: Overlap) -> str:
    """Lines that they only added are told by the line of mine that they would follow."""
    hunks = their_hunks(overlap)
    replaced = [hunk for hunk in hunks if hunk.start < hunk.end]
    inserted = [hunk for hunk in hunks if hunk.start == hunk.end]
    starts = [hunk.start for hunk in inserted]
    after = {project(overlap.my_hunks, start - 1, start)[1] if start else 0 for start in starts}
    spots = ["at the top"] if 0 in after else []
    if lines := joined_ranges((line, line) for line in after if line):
        spots.append(f"after {line_numbers(lines)}{places.of(overlap, inserted)}")
    added = "has unsaved new lines" if _changed(overlap) != "changed" else "added lines"
    parts = [f"{added} {' and '.join(spots)}"] if spots else []
    if changes := _in_my_text(overlap, replaced):
        parts.append(f"{_changed(overlap)} {line_numbers(changes)}{places.of(overlap, replaced)}")
    return ", and ".join(parts) or f"{_changed(overlap)} this file"


def _on_the_same_lines(clash: Clash) -> bool:
    return any(start < end for start, end in verdict.meetings(clash))


def _why_unknown(overlap: Overlap) -> str:
    if overlap.cause is Cause.MERGE_DRIVER:
        return f"has its own merge driver ({one_line(overlap.detail)}), which Elbowroom never runs"
    if overlap.cause is Cause.NOT_DOWNLOADED:
        return f"{NOT_DOWNLOADED}; `git show {overlap.detail}` downloads it"
    if overlap.cause is Cause.MISSING_BASE:
        commit = overlap.detail[:10]
        return f"starts from commit {commit}, which is not here; a fetch would tell more"
    return overlap.detail
