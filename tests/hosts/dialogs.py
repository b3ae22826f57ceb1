"""Each real program as a person uses it: with its dialogs on, and its question tool."""

from contextlib import contextmanager

from hosts import clis
from hosts.clis import PROMPT
from hosts.model import Model
from hosts.terminal import ESC, Terminal
from hosts.test_real_hosts import set_up

QUESTION = "Which database should I use?"
_OPTIONS = [{"label": name, "description": f"Use {name}"} for name in ("SQLite", "MySQL")]
_ASKED = {"question": QUESTION, "header": "Database", "options": _OPTIONS}


class AtTerminal:
    interrupt = ESC

    @contextmanager
    def at_terminal(self, script):
        with Model(script) as model:
            set_up(self, self.repo, model)
            program, _, env = self.command(model.url)
            terminal = Terminal([program, *self.arguments], self.repo.root, env)
            try:
                yield terminal
            finally:
                terminal.close()

    def guarded_shell(self, command):
        """One that needs permission."""
        return self.shell(command)


class Claude(AtTerminal, clis.Claude):
    arguments = (PROMPT, "--permission-mode", "default")
    dialog = "Do you want to proceed?"

    def sign_in(self, url):
        settings = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(self.repo.root): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", settings)
        self.write(".claude/settings.json", {"enableAllProjectMcpServers": True})

    def ask(self):
        return "AskUserQuestion", {"questions": [_ASKED | {"multiSelect": False}]}


class Codex(AtTerminal, clis.Codex):
    arguments = (
        *("-s", "workspace-write", "-a", "on-request", "--dangerously-bypass-hook-trust"),
        *("--enable", "default_mode_request_user_input", PROMPT),
    )
    dialog = "Would you like to run"

    def write(self, path, content):
        """With a model that it knows, it would first offer a newer one."""
        super().write(path, content.replace("gpt-5.5", "mock"))

    def guarded_shell(self, command):
        tool, arguments = self.shell(command)
        leave = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        return tool, arguments | leave | {"yield_time_ms": 30_000}

    def ask(self):
        return "request_user_input", {"questions": [_ASKED | {"id": "database"}]}


class Gemini(AtTerminal, clis.Gemini):
    arguments = ("-m", "gemini-2.5-pro", "-i", PROMPT)
    dialog = "Allow once"

    def write(self, path, content):
        super().write(path, {key: value for key, value in content.items() if key != "tools"})

    def ask(self):
        return "ask_user", {"questions": [_ASKED | {"type": "choice"}]}


class Copilot(AtTerminal, clis.Copilot):
    arguments = ("-i", PROMPT)
    dialog = "Do you want to run"
    interrupt = "\x03"

    def ask(self):
        field = {"type": "string", "title": "Database", "enum": ["SQLite", "MySQL"]}
        return "ask_user", {"message": QUESTION, "requestedSchema": {"properties": {"db": field}}}


class OpenCode(AtTerminal, clis.OpenCode):
    arguments = ("--prompt", PROMPT)
    dialog = "Allow once"

    def write(self, path, content):
        super().write(path, content | {"permission": {"bash": "ask"}})

    def ask(self):
        return "question", {"questions": [_ASKED]}
