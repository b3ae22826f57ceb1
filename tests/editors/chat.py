"""Drives Copilot's chat in a real VS Code, signed out. The test plays the model, step by step."""

import json
import re
from contextlib import suppress
from queue import SimpleQueue

from playwright.sync_api import Error, expect

from editors.vscode import USER_SETTINGS
from hosts.model import Model
from support.waiting import wait_for

# The id picks the edit tools: the first gets replacements, and the second gets patches.
REPLACING, PATCHING = "claude-sonnet-4.5", "gpt-5"


class Chat:
    """Make it before the editor's first window opens, and `begin` in that window."""

    def __init__(self, vscode):
        self._requests, self._answers = SimpleQueue(), SimpleQueue()
        self._model = Model(self._relay())
        self.request = None  # the model's last
        url = self._model.url
        limits = {"maxInputTokens": 900_000, "maxOutputTokens": 16_000}
        abilities = {"url": f"{url}/v1/chat/completions", "toolCalling": True, "vision": False}
        models = [
            {"id": name, "name": f"Mock {name}", **abilities, **limits}
            for name in (REPLACING, PATCHING)
        ]
        provider = {"name": "Mock", "vendor": "customendpoint", "apiType": "chat-completions"}
        vscode.write_user_file("chatLanguageModels.json", [provider | {"models": models}])
        # As its proxy, the mock turns down whatever Copilot would send elsewhere.
        settings = {"http.proxy": url, "http.noProxy": ["127.0.0.1"], "chat.agent.maxRequests": 99}
        vscode.write_user_file("settings.json", USER_SETTINGS | settings)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._answers.put(None)
        self._model.__exit__()

    def _relay(self):
        request = yield
        while True:
            self._requests.put(json.loads(request))
            request = yield self._answers.get()

    def begin(self, window):
        """Copilot's extension stays off until somebody opens the list of models."""
        self.window = window
        self.view = window.page.locator(".part.auxiliarybar")
        window.command("workbench.action.chat.open")
        window.start("workbench.action.chat.manage")
        expect(window.page.locator(".monaco-list-row", has_text=f"Mock {PATCHING}")).to_be_visible()
        window.command("workbench.action.closeAllEditors")

    def new(self, model=REPLACING):
        self.request = None
        self.window.command("workbench.action.chat.newLocalChat")
        chosen = self.view.get_by_text(f"Mock {model}").locator("visible=true")
        identity = {"vendor": "customendpoint", "id": model, "family": model}

        def is_chosen():
            self.window.command("workbench.action.chat.changeModel", identity)
            return chosen.count()

        wait_for(is_chosen, "the model to be chosen")

    def prompt(self, text):
        """Returns what is new in the model's request."""
        self.window.command("notifications.clearAll")  # They cover the input.
        self.view.locator(".interactive-input-part .monaco-editor").click()
        self.window.page.keyboard.insert_text(text)
        self.window.page.keyboard.press("Enter")
        return self._next_request()

    def call(self, tool, **arguments):
        """Returns what the model's next request has that its last did not."""
        self.begin_call(tool, **arguments)
        return self._next_request()

    def begin_call(self, tool, **arguments):
        assert tool in self.tools(), self.tools()
        self._answers.put((tool, arguments))

    def answer(self, text):
        """Answers the question that a call has put to the person."""
        self.window.command("notifications.clearAll")
        self.view.get_by_placeholder("Enter your answer").fill(text)
        self.view.locator(".chat-question-submit-button").click()
        return self._next_request()

    def replace(self, file, old, new):
        return self.call("replace_string_in_file", filePath=str(file), oldString=old, newString=new)

    def run(self, command, mode="sync"):
        return self.call("run_in_terminal", command=command, explanation="-", goal="-", mode=mode)

    def tools(self):
        return [tool["function"]["name"] for tool in self.request["tools"]]

    def _next_request(self):
        allow = self.view.get_by_role("button", name=re.compile("^Allow")).first

        def has_come():
            with suppress(Error):
                if allow.is_visible():
                    allow.dispatch_event("click", timeout=1000)  # A toast may lie over it.
            return not self._requests.empty()

        wait_for(has_come, "the model's next request")
        earlier = _texts(self.request) if self.request else []
        self.request = self._requests.get()
        texts = _texts(self.request)
        return "\n".join(text for key, text in texts if (key, text) not in earlier)

    def finish(self):
        """Ends the turn, and waits for its last hook."""
        self._answers.put(None)
        expect(self.view.locator(".chat-response-loading")).to_have_count(0)

    def finish_subagent(self):
        """Returns what its parent is sent."""
        self._answers.put(None)
        return self._next_request()

    def interrupt(self):
        """As the Stop button does. No hook reports it."""
        self.window.command("workbench.action.chat.cancel")
        self.finish()

    def undo(self):
        self.press("Undo All Edits")
        self.window.page.locator(".monaco-dialog-box").get_by_role("button", name="Yes").click()
        expect(self.view.get_by_role("button", name="Undo All Edits")).to_have_count(0)

    def press(self, name):
        self.window.command("notifications.clearAll")
        self.view.get_by_role("button", name=re.compile(f"^{name}")).first.click()


def _texts(request):
    found = []
    for message in request["messages"]:
        content = message.get("content") or ""
        parts = [content] if isinstance(content, str) else [part.get("text") for part in content]
        found += [(message.get("tool_call_id"), part) for part in parts if part]
    return found
