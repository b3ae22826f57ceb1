"""A model on loopback that makes one scripted tool call per request, in four vendors' formats."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

DONE = "All done."
NO_CREDIT = "Your credit balance is too low"  # in place of a call, the API fails


class Model(ThreadingHTTPServer):
    """`script` is a generator: it yields (tool, arguments), and is sent the next request."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.failure = None
        self.finished = False
        self.calls = 0
        self._script = script
        next(script)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self, request):
        if not request.get("tools"):  # a side question, such as for a title
            return None
        self.calls += 1
        try:
            return self._script.send(json.dumps(request, ensure_ascii=False))
        except StopIteration:
            self.finished = True
        except Exception as error:
            self.failure = error
        return None

    def assert_played_to(self, done):
        """The whole script ran without a failure, and the program that it spoke to ended well."""
        if self.failure:
            raise self.failure
        assert self.finished and done.returncode == 0, done.stdout + done.stderr

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = urlsplit(self.path).path
        answer = next((each for ending, each in _FORMATS.items() if path.endswith(ending)), None)
        if answer is None:
            self.send_error(404)
            return
        call = self.server.next_call(json.loads(body))
        if call == NO_CREDIT:
            error = {"type": "invalid_request_error", "message": NO_CREDIT}
            self.send_response(400)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in answer(call, f"call_{self.server.calls}"):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(call, call_id):
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "role": "assistant", "model": "mock", "content": []}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_start", "message": {**message, "type": "message", "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


def _responses(call, call_id):
    if not call:
        text = {"type": "output_text", "text": DONE}
        item = {"type": "message", "role": "assistant", "content": [text]}
    elif isinstance(call[1], str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": call[0], "input": call[1]}
    else:
        namespace, _, name = call[0].rpartition("__")
        item = {"type": "function_call", "call_id": call_id, "name": name}
        item |= {"arguments": json.dumps(call[1]), "namespace": namespace or None}
    yield {"type": "response.created", "response": {"id": call_id}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": call_id}}


def _chat(call, call_id):
    delta = {"role": "assistant", "content": None if call else DONE}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta["tool_calls"] = [
            {"index": 0, "id": call_id, "type": "function", "function": function}
        ]
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
    yield {"id": call_id, "object": "chat.completion.chunk", "model": "mock", "choices": [choice]}


def _gemini(call, _):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": DONE}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_FORMATS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
}
