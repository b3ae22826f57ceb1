"""`elbowroom lsp`: thin handlers that pass the editor's events to the worker."""

import asyncio
import importlib
import os
import signal
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from lsprotocol import types
from pygls import uris
from pygls.lsp.server import LanguageServer

from elbowroom import __version__
from elbowroom.hosts import recognition
from elbowroom.lsp.features import Features
from elbowroom.lsp.notifications import Notifications
from elbowroom.lsp.pygls_fixes import Buffer, MendedProtocol
from elbowroom.lsp.worker import Update, Worker
from elbowroom.system import processes

if TYPE_CHECKING:
    from elbowroom.mcp.http import Endpoint

_EDITOR_CHECK_SECONDS = 3.0


class Server(LanguageServer):
    worker: Worker
    ending: asyncio.Task[None]

    def __init__(self) -> None:
        super().__init__("elbowroom", __version__, protocol_cls=MendedProtocol)
        self.endpoint: Endpoint | None = None
        self._starting = asyncio.Lock()

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Does nothing: pygls has logged the error, and would also raise a pop-up."""

    def folders(self) -> list[str]:
        names = [folder.uri for folder in self.workspace.folders.values()]
        return [path for uri in names if (path := uris.to_fs_path(uri))]

    def post(self, uri: str, *, saved: bool = False) -> None:
        document = self.workspace.get_text_document(uri)
        if isinstance(document, Buffer):  # else it was never opened
            self.worker.post(uri, Update(document.source, document.version, saved))

    def window_id(self, root: str) -> str | None:
        watch = self.worker.watches.get(root)
        return watch.window.peer.id if watch and watch.window.peer else None

    async def start_mcp(self) -> "Endpoint":
        async with self._starting:
            if self.endpoint is None:
                # The SDK takes a second to import, and typing goes on meanwhile.
                await asyncio.to_thread(importlib.import_module, "elbowroom.mcp.http")
                from elbowroom.mcp.http import Endpoint

                worker = self.worker
                self.endpoint = Endpoint(
                    lambda: worker.folders or [*worker.watches], self.window_id
                )
            return self.endpoint

    def leave(self) -> None:
        if self.endpoint:
            self.endpoint.close()
        if hasattr(self, "worker"):
            self.worker.stop()

    def end(self) -> NoReturn:
        """Exits at once. An orderly exit would wait for stdin's thread and HTTP streams."""
        self.leave()
        os._exit(0)


def initialize(ls: Server, params: types.InitializeParams) -> None:
    loop = asyncio.get_running_loop()

    def send(method: str, payload: Any) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(ls.protocol.notify, method, payload)

    host = recognition.host_name(params.client_info.name if params.client_info else None, "editor")
    options = (
        params.initialization_options if isinstance(params.initialization_options, dict) else {}
    )
    ours, against = options.get("client") == "extension", options.get("against")
    branches = (
        [name for name in against if isinstance(name, str)] if isinstance(against, list) else []
    )
    ls.worker = Worker(host, ls.workspace.position_codec, Notifications(send, ours), branches)
    ls.worker.explains_lines = options.get("whyHover") is not False
    # The loop cancels this task when stdin closes, before it winds up the HTTP server's.
    ls.ending = asyncio.create_task(_end_with_editor(ls, params.process_id))


async def _end_with_editor(ls: Server, pid: int | None) -> None:
    started = processes.start_of(pid) if pid else None
    try:
        while not (pid and started) or processes.start_of(pid) == started:
            await asyncio.sleep(_EDITOR_CHECK_SECONDS)
    finally:
        ls.end()


def initialized(ls: Server, _: types.InitializedParams) -> None:
    root = ls.workspace.root_path
    ls.worker.set_folders(ls.folders() or ([root] if root else []))


def folders_changed(ls: Server, _: types.DidChangeWorkspaceFoldersParams) -> None:
    ls.worker.set_folders(ls.folders())


def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.workspace.get_text_document(params.text_document.uri).__class__ = Buffer
    ls.post(params.text_document.uri)


def changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.post(params.text_document.uri)


def saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    ls.post(params.text_document.uri, saved=True)


def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.worker.post(params.text_document.uri, Update(None))


async def mcp_endpoint(ls: Server, *_: object) -> dict[str, str]:
    endpoint = await ls.start_mcp()
    return {"url": endpoint.url, "token": endpoint.token}


def shutdown(ls: Server, *_: object) -> None:
    ls.leave()


def exited(ls: Server, *_: object) -> None:
    ls.end()


_HANDLERS: dict[str, Any] = {
    types.INITIALIZE: initialize,
    types.INITIALIZED: initialized,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: folders_changed,
    types.TEXT_DOCUMENT_DID_OPEN: opened,
    types.TEXT_DOCUMENT_DID_CHANGE: changed,
    types.TEXT_DOCUMENT_DID_SAVE: saved,
    types.TEXT_DOCUMENT_DID_CLOSE: closed,
    "elbowroom/mcpEndpoint": mcp_endpoint,
    types.SHUTDOWN: shutdown,
    types.EXIT: exited,
}


def serve() -> NoReturn:
    server = Server()
    for method, handler in _HANDLERS.items():
        server.feature(method)(handler)
    Features(server, lambda: server.worker).register()

    signal.signal(signal.SIGTERM, lambda *_: server.end())
    signal.signal(signal.SIGINT, lambda *_: server.end())
    # A stray print must not land in the protocol's stream.
    wire = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    server.start_io(sys.stdin.buffer, wire)
    server.end()
