"""A small LSP client that plays an editor window against a real `elbowroom lsp`."""

import itertools
import json
import threading
from pathlib import Path

from support.repos import started
from support.waiting import PATIENCE_SECONDS


class Editor:
    def __init__(
        self,
        *folders,
        name="Visual Studio Code",
        capabilities=None,
        env=None,
        ours=True,
        options=None,
    ):
        self.process = started("lsp", env=env)
        self.texts, self.versions, self.diagnostics, self.responses = {}, {}, {}, {}
        self.notifications, self.marks = [], {}
        self.state = {"peers": [], "collisions": [], "problems": [], "windows": []}
        self._ids = itertools.count(1)
        self._changed = threading.Condition()
        threading.Thread(target=self._listen, daemon=True).start()
        self.capabilities = self.request(
            "initialize",
            {
                "processId": None,
                "clientInfo": {"name": name},
                "capabilities": capabilities or {},
                "initializationOptions": ({"client": "extension"} if ours else {})
                | (options or {}),
                "workspaceFolders": [folder_of(folder) for folder in folders],
            },
        )["capabilities"]
        self.notify("initialized", {})
        self.wait(lambda: not folders or self.state["windows"] or self.state["problems"])

    @property
    def name(self):
        return self.state["windows"][0]["name"]

    def _listen(self):
        output = self.process.stdout
        while header := output.readline():
            length = int(header.removeprefix(b"Content-Length:"))
            while output.readline().strip():
                pass
            message = json.loads(output.read(length))
            with self._changed:
                self._receive(message)
                self._changed.notify_all()

    def _receive(self, message):
        method, params = message.get("method"), message.get("params")
        if method is None:
            self.responses[message["id"]] = message
        elif method == "elbowroom/peers":
            self.state = params
        elif method == "elbowroom/marks":
            self.marks[params["uri"]] = params["marks"]
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params
        else:
            self.notifications.append(message)

    def wait(self, condition):
        with self._changed:
            value = self._changed.wait_for(condition, PATIENCE_SECONDS)
            assert value, f"gave up waiting: {self.diagnostics} {self.state}"
            return value

    def send_bytes(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def send(self, **message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def notify(self, method, params):
        self.send(method=method, params=params)

    def ask(self, method, params=None):
        """The whole response, error or not."""
        number = next(self._ids)
        self.send(id=number, method=method, **({} if params is None else {"params": params}))
        return self.wait(lambda: self.responses.pop(number, None))

    def request(self, method, params=None):
        response = self.ask(method, params)
        assert "error" not in response, response
        return response["result"]

    def command(self, name, **argument):
        params = {"command": f"elbowroom.lsp.{name}", "arguments": [argument]}
        return self.request("workspace/executeCommand", params)

    def hover(self, file, line, character=0):
        position = {"line": line - 1, "character": character}
        params = {"textDocument": {"uri": file.as_uri()}, "position": position}
        answer = self.request("textDocument/hover", params)
        return answer and answer["contents"]["value"]

    def heard(self, method):
        """The next message of this method that the server sent unasked."""
        found = self.wait(
            lambda: next((m for m in self.notifications if m["method"] == method), None)
        )
        self.notifications.remove(found)
        return found

    def open(self, file, text=None, wait=True):
        uri = Path(file).as_uri()
        self.texts[uri] = Path(file).read_bytes().decode("utf-8-sig") if text is None else text
        self.versions[uri] = self.versions.get(uri, 0) + 1
        document = {"uri": uri, "languageId": "text", "version": self.versions[uri]}
        self.notify("textDocument/didOpen", {"textDocument": document | {"text": self.texts[uri]}})
        return self.warnings(file) if wait else None

    def change(self, file, change):
        uri = Path(file).as_uri()
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
        )

    def type(self, file, line, text="x", wait=True):
        """Inserts text at the start of a line, counted from 1."""
        uri = Path(file).as_uri()
        lines = self.texts[uri].split("\n")
        lines[line - 1] = text + lines[line - 1]
        self.texts[uri] = "\n".join(lines)
        place = {"line": line - 1, "character": 0}
        self.change(file, {"range": {"start": place, "end": place}, "text": text})
        return self.warnings(file) if wait else None

    def reload(self, file):
        """What an undo, a revert, or another program's write to a clean file looks like."""
        text = self.texts[Path(file).as_uri()] = Path(file).read_bytes().decode("utf-8-sig")
        self.change(file, {"text": text})
        return self.warnings(file)

    def save(self, file):
        uri = Path(file).as_uri()
        Path(file).write_bytes(self.texts[uri].encode())
        self.notify("textDocument/didSave", {"textDocument": {"uri": uri}})
        self.change(file, {"text": self.texts[uri]})  # its answer shows that the save was heard
        return self.warnings(file)

    def close(self, file):
        self.notify("textDocument/didClose", {"textDocument": {"uri": Path(file).as_uri()}})

    def shown(self, file):
        return self.diagnostics.get(Path(file).as_uri(), {}).get("diagnostics", [])

    def warnings(self, file):
        """The diagnostics for the text as it now is."""
        uri = Path(file).as_uri()
        self.wait(lambda: self.diagnostics.get(uri, {}).get("version") == self.versions[uri])
        return self.shown(file)

    def quit(self):
        self.process.terminate()
        self.process.wait(PATIENCE_SECONDS)


def folder_of(folder):
    root = folder if isinstance(folder, Path) else folder.root
    return {"uri": root.as_uri(), "name": root.name}


def lines_of(diagnostics):
    """Each diagnostic as (code, first line, last line), counted from 1."""
    return [
        (d["code"], d["range"]["start"]["line"] + 1, d["range"]["end"]["line"] + 1)
        for d in diagnostics
    ]
