"""Mends some habits of pygls."""

from collections.abc import Sequence
from typing import Any

from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol
from pygls.workspace import TextDocument

from elbowroom.lsp.positions import lsp_lines


class Buffer(TextDocument):
    """A document that splits lines as LSP does. pygls also splits at a form feed and U+2028."""

    @property
    def lines(self) -> Sequence[str]:
        return lsp_lines(self.source)


class MendedProtocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Reads a message, and answers a bad request. pygls would leave the client waiting."""
        method = data.get("method") if "jsonrpc" in data else None
        if isinstance(method, str) and self.get_message_type(method) is None:
            data.setdefault("params", None)  # optional in JSON-RPC, but not to pygls
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if method and "id" in data:
                error = JsonRpcInvalidParams(f"the parameters of {method} are malformed")
                self._send_response(data["id"], None, error.to_response_error())
            raise

    def _handle_notification(self, method_name: str, params: Any) -> None:
        """Handles one and forgets its future, of which pygls would keep 2 kB a keystroke."""
        super()._handle_notification(method_name, params)
        for key in [key for key, future in self._request_futures.items() if future.done()]:
            del self._request_futures[key]
