"""Handlers for what a person asks of the server: hovers, code actions and commands."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types
from pygls import uris
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from elbowroom.errors import ElbowroomError
from elbowroom.lsp import actions, commands, hover, why_hover
from elbowroom.lsp.commands import collisions, plan, versions
from elbowroom.lsp.commands.request import CommandCall
from elbowroom.lsp.notifications import inert
from elbowroom.lsp.worker import Worker
from elbowroom.peers import mutes

Result = TypeVar("Result")
_UNDO = "Undo"


def _as_dict(params: Any) -> object:
    """The parameters as a dict. pygls makes a named tuple for a request that it does not know."""
    return params._asdict() if hasattr(params, "_asdict") else params


class Features:
    def __init__(self, server: LanguageServer, worker: Callable[[], Worker]) -> None:
        """Handlers are registered before `initialize`, which is what makes the worker."""
        self._server, self._worker = server, worker
        self._dashboards: dict[str, str] = {}
        self._tasks: set[asyncio.Future[Any]] = set()

    def register(self) -> None:
        server, kinds = self._server, [types.CodeActionKind.QuickFix]

        @server.feature(types.TEXT_DOCUMENT_HOVER)
        async def on_hover(params: types.HoverParams) -> types.Hover | None:
            if (view := self._worker().views.get(params.text_document.uri)) is None:
                return None
            shown, text = None, server.workspace.get_text_document(view.uri).source
            with suppress(ElbowroomError):  # the status bar says what is wrong
                shown = await asyncio.to_thread(hover.at, view, params.position)
                if shown is None and self._worker().explains_lines:
                    shown = await asyncio.to_thread(why_hover.at, view, text, params.position)
            markdown = types.MarkupKind.Markdown
            return types.Hover(types.MarkupContent(markdown, shown)) if shown else None

        @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(kinds))
        async def on_code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
            if view := self._worker().views.get(params.text_document.uri):
                current = view.version == server.workspace.get_text_document(view.uri).version
                with suppress(ElbowroomError):
                    return await asyncio.to_thread(actions.offered, view, params, current)
            return []

        @server.feature("elbowroom/theirVersion")
        async def on_their_version(params: Any) -> dict[str, str]:
            return await self._run(collisions.their_version, _as_dict(params))

        @server.feature("elbowroom/keptText")
        async def on_kept_text(params: Any) -> dict[str, str]:
            return await self._run(versions.kept_text, _as_dict(params))

        special = {
            "compare": self._compare,
            "mute": self._mute,
            "dashboard": self._dashboard,
            "plan": self._plan,
            "restore": self._restore,
        }
        for name, handler in special.items():
            self._add_command(name, handler)
        for name, plain in commands.PLAIN.items():
            self._add_command(name, partial(self._run, plain))

    def _add_command(self, name: str, handler: Callable[[object], Awaitable[object]]) -> None:
        @self._server.command(actions.PREFIX + name)
        async def execute(*arguments: Any) -> object:
            return await handler(arguments[0] if arguments else {})

    async def _run(self, command: Callable[[CommandCall], Result], argument: object) -> Result:
        try:
            if not isinstance(argument, dict):
                raise ElbowroomError("a command takes one object")
            worker, uri = self._worker(), argument.get("uri")
            view = worker.views.get(uri) if isinstance(uri, str) else None
            window = (
                view.window if view else worker.window_for(uri if isinstance(uri, str) else None)
            )
            return await asyncio.to_thread(command, CommandCall(window, view, argument))
        except ElbowroomError as error:
            raise JsonRpcInvalidParams(str(error)) from None

    def _in_background(self, work: Awaitable[object]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _compare(self, argument: object) -> dict[str, str | None]:
        uri = uris.from_fs_path(await self._run(collisions.copy_of_their_version, argument))
        self._server.window_show_document(types.ShowDocumentParams(uri or "", take_focus=True))
        return {"uri": uri}

    async def _mute(self, argument: object) -> dict[str, str]:
        room = await self._run(lambda request: request.room, argument)
        mute = await self._run(collisions.mute, argument)

        async def offer_undo() -> None:
            message = inert(f"Muted: {mute.label}.")
            question = types.ShowMessageRequestParams(
                types.MessageType.Info, message, [types.MessageActionItem(_UNDO)]
            )
            with suppress(JsonRpcException, ElbowroomError):
                if await self._server.window_show_message_request_async(question):
                    await asyncio.to_thread(mutes.remove, room.space, mute.id)

        self._in_background(offer_undo())
        return {"id": mute.id}

    async def _restore(self, argument: object) -> dict[str, Any]:
        await asyncio.to_thread(self._worker().catch_up)  # it may follow a save at once
        return await self._run(versions.restore, argument)

    async def _plan(self, argument: object) -> dict[str, Any]:
        made = await self._run(plan.merge_plan, argument)
        if not self._worker().messages.for_extension:
            file = await self._run(partial(plan.copy_of_merge_plan, text=made["text"]), argument)
            shown = types.ShowDocumentParams(uris.from_fs_path(file) or "", take_focus=True)
            self._server.window_show_document(shown)
        return made

    async def _dashboard(self, argument: object) -> dict[str, str]:
        root = await self._run(lambda request: request.room.here.root, argument)
        if root not in self._dashboards:
            await asyncio.to_thread(importlib.import_module, "elbowroom.web.dashboard.app")
            from elbowroom.system import loopback
            from elbowroom.web.dashboard.app import Dashboard

            app, listener = Dashboard(root), loopback.listen()
            self._dashboards[root] = app.url_for(listener.getsockname()[1])
            self._in_background(loopback.Guest(app).serve([listener]))
        url = self._dashboards[root]
        if not self._worker().messages.for_extension:
            self._server.window_show_document(types.ShowDocumentParams(url, external=True))
        return {"url": url}
