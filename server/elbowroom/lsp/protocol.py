"""Mends two habits of pygls."""

from collections.abc import Sequence
from typing import Any

from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.protocol import LanguageServerProtocol
from pygls.workspace import TextDocument

from elbowroom.lsp.positions import lsp_lines


class Buffer(TextDocument):
    """pygls also splits at a form feed and U+2028, and then applies edits to the wrong line."""

    @property
    def lines(self) -> Sequence[str]:
        return lsp_lines(self.source)


class AnsweringProtocol(LanguageServerProtocol):
    """pygls drops a request that it cannot read, and leaves the client waiting for ever."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if "id" in data and "method" in data:
                error = JsonRpcInvalidParams(f"the parameters of {data['method']} are malformed")
                self._send_response(data["id"], None, error.to_response_error())
            raise
