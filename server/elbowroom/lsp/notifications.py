"""Everything that the server says unasked. Nothing is sent twice."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from lsprotocol import types

from elbowroom.collisions.report import Report, Why
from elbowroom.editor.alerts import Alert
from elbowroom.editor.watch import Watch
from elbowroom.hosts import failure_log
from elbowroom.lsp import memory_items, overview
from elbowroom.lsp.standings import Standings
from elbowroom.lsp.views import View
from elbowroom.memory.knowledge.knowledge import Knowledge
from elbowroom.peers.notes import Note
from elbowroom.supervision.needs import Standing
from elbowroom.text import masked_line, one_line

PEERS, MARKS, NOTE = "elbowroom/peers", "elbowroom/marks", "elbowroom/note"
ALERT = "elbowroom/alert"
KNOWLEDGE = "elbowroom/knowledge"
_NOTE_CHARS = 450
_CAN_BE_MENDED = (Why.ERROR, Why.SYNC_BEHIND, Why.SHALLOW, Why.JUJUTSU, Why.NO_DEFAULT_BRANCH)


def inert(text: str) -> str:
    """The text without links. VS Code makes them of `[text](target)`, `command:` ones too."""
    return one_line(text, 600).replace("](", "] (")


class Notifications:
    def __init__(self, send: Callable[[str, Any], None], for_extension: bool) -> None:
        """Our extension shows notes, marks and alerts itself. Other editors get plain messages."""
        self.for_extension = for_extension
        self._send = send
        self._last: dict[tuple[str, str], object] = {}
        self._told: set[str] = set()  # the omissions that stand

    def _send_if_new(self, method: str, subject: str, payload: object) -> None:
        if self._last.get((method, subject)) != payload:
            self._last[method, subject] = payload
            self._send(method, payload)

    def document(self, view: View, found: list[types.Diagnostic]) -> None:
        """Sends a document's marks and diagnostics, afresh for each version of its text."""
        if self.for_extension:
            marks = {"uri": view.uri, "version": view.version, "marks": view.marks()}
            self._send_if_new(MARKS, view.uri, marks)
        params = types.PublishDiagnosticsParams(view.uri, found, view.version)
        self._send_if_new(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, view.uri, params)

    def closed(self, uri: str) -> None:
        self._last.pop((MARKS, uri), None)
        if self._last.pop((types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, uri), None):
            params = types.PublishDiagnosticsParams(uri, [])
            self._send(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def note(self, note: Note, watch: Watch) -> None:
        if self.for_extension:
            self._send(NOTE, overview.note_as_json(note, watch))
        else:
            audience = "" if note.recipient else " to everyone"
            self.remark(
                f"Note from {note.sender}{audience}: “{masked_line(note.body, _NOTE_CHARS)}”"
            )

    def alert(self, alert: Alert) -> None:
        if self.for_extension:
            self._send(ALERT, alert._asdict())
        else:
            self.remark(f"Elbowroom: {alert.text} {alert.advice}", types.MessageType.Warning)

    def question(self, asker: Standing) -> None:
        asked = f": “{asker.question}”" if asker.question else "."
        self.remark(f"Elbowroom: {asker.peer.name} {asker.label}{asked}")

    def hooks_fail(self, cause: str) -> None:
        text = f"Elbowroom: {failure_log.warning(cause)} Run `elbowroom doctor`."
        self.remark(text, types.MessageType.Warning)

    def knowledge(self, items: Sequence[Knowledge], path: str) -> None:
        for each in memory_items.announcements(items, path, can_open=self.for_extension):
            if self.for_extension:
                self._send(KNOWLEDGE, each)
            else:
                self.remark(each["headline"])

    def remark(self, text: str, level: types.MessageType = types.MessageType.Info) -> None:
        self._send(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(level, inert(text)))

    def peers(
        self, watches: Collection[Watch], standings: Collection[Standings], problems: Sequence[str]
    ) -> None:
        payload, whole = overview.of(watches, problems)
        payload |= overview.of_agents(standings)
        if not self.for_extension:
            self._tell_omissions(whole)
        self._send_if_new(PEERS, "", payload)

    def _tell_omissions(self, report: Report) -> None:
        """Tells a plain editor, which has no status bar of ours, of each omission as it begins.

        Only one that its person can mend opens a message. The others go to its log.
        """
        reasons = [each for each in report.reasons if each.cause is not Why.STARTING]
        for heading, level, omissions in (
            ("not fully checked. ", types.MessageType.Warning, reasons),
            ("", types.MessageType.Info, report.left_out),
        ):
            news = [each for each in omissions if each.message not in self._told]
            if pressing := [each.message for each in news if each.cause in _CAN_BE_MENDED]:
                more = f" And {len(pressing) - 2} more." if len(pressing) > 2 else ""
                self.remark(f"Elbowroom: {heading}{' '.join(pressing[:2])}{more}", level)
            for each in (each for each in news if each.cause not in _CAN_BE_MENDED):
                logged = types.LogMessageParams(level, inert(f"{heading}{each.message}"))
                self._send(types.WINDOW_LOG_MESSAGE, logged)
        self._told = {each.message for each in (*reasons, *report.left_out)}
