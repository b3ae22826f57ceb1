"""Runs each real agent CLI headless, with a scratch home and nothing but the mock to talk to."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

ROOT = Path(__file__).resolve().parents[2]
PROMPT = "Change line 5 of a.txt."


class Cli:
    installed_in = ".tools/agents"
    seconds = 300
    server_fields = MappingProxyType({})

    def __init__(self, repo, home):
        self.repo, self.home = repo, home
        folders = [ROOT / ".tools/code-server/bin", Path(shutil.which("git")).parent]
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join(map(str, [*folders, os.defpath])),
            "XDG_STATE_HOME": os.environ["XDG_STATE_HOME"],
            "ELBOWROOM_HOOK_SECONDS": os.environ["ELBOWROOM_HOOK_SECONDS"],
        }

    def write(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    def command(self, url):
        """The program, its headless arguments, and its environment."""
        program = ROOT / self.installed_in / "node_modules/.bin" / self.name
        assert program.exists(), f"{program} is missing: `scripts/test --all` installs it"
        arguments, env = self.launch(url)
        # As its proxy, the mock turns down whatever the program would send elsewhere.
        proxy = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1"}
        return program, arguments, self.env | proxy | env

    def run(self, url, *more, stdin=subprocess.DEVNULL):
        program, arguments, env = self.command(url)
        return subprocess.run(
            [program, *arguments, *more],
            cwd=self.repo.root,
            env=env,
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=self.seconds,
        )

    def add_server(self, name, command, args):
        """Another MCP server, whose tools the user has allowed."""
        settings = json.loads((self.home / self.servers_file).read_text())
        settings["mcpServers"][name] = {"command": command, "args": args, **self.server_fields}
        self.write(self.servers_file, settings)

    def sign_in(self, url):
        """The user's own settings, from before `init`."""

    def played(self, script):
        """The script as a model would play it to this program."""
        return script


class Claude(Cli):
    name = "claude"
    servers_file = ".claude.json"
    own_tool = "mcp__elbowroom__{}"

    def launch(self, url):
        allowed = self.own_tool.removesuffix("__{}")
        return [
            "-p",
            PROMPT,
            "--permission-mode",
            "acceptEdits",
            "--allowedTools",
            allowed,
            "mcp__files",
            "Bash",
        ], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def read(self, file):
        return "Read", {"file_path": str(file)}

    def edit(self, file, old, new):
        return "Edit", {"file_path": str(file), "old_string": old, "new_string": new}

    def shell(self, command):
        return "Bash", {"command": command}

    def delegate(self, task):
        return "Agent", {"description": task, "prompt": task, "run_in_background": False}


class Copilot(Cli):
    name = "copilot"
    servers_file = ".copilot/mcp-config.json"
    own_tool = "elbowroom-{}"

    def sign_in(self, url):
        self.write(".copilot/config.json", {"trustedFolders": [str(self.repo.root)]})

    def launch(self, url):
        return ["-p", PROMPT, "--allow-all-tools"], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def read(self, file):
        return "view", {"path": str(file)}

    def edit(self, file, old, new):
        return "edit", {"path": str(file), "old_str": old, "new_str": new}

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def delegate(self, task):
        kind = {"name": "helper", "agent_type": "general-purpose", "mode": "sync"}
        return "task", {"description": task, "prompt": task, **kind}


class Codex(Cli):
    name = "codex"
    own_tool = "mcp__elbowroom__{}"

    def sign_in(self, url):
        self.write(
            ".codex/config.toml",
            f"""\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.mock]
name = "Mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects.{json.dumps(str(self.repo.root))}]
trust_level = "trusted"
""",
        )

    def add_server(self, name, command, args):
        with (self.home / ".codex/config.toml").open("a") as settings:
            settings.write(f"\n[mcp_servers.{name}]\ndefault_tools_approval_mode = 'approve'\n")
            settings.write(f"command = {json.dumps(command)}\nargs = {json.dumps(args)}\n")

    def launch(self, url):
        # The flag stands for the user's review of the hooks, which needs a terminal.
        arguments = ["exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust", PROMPT]
        return arguments, {"MOCK_KEY": "dummy"}

    def read(self, file):
        return self.shell(f"cat {file.name}")

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False}

    def edit(self, file, old, new):
        change = f"*** Update File: {file.name}\n@@\n-{old}+{new}"
        return "apply_patch", f"*** Begin Patch\n{change}*** End Patch\n"


class Gemini(Cli):
    name = "gemini"
    servers_file = ".gemini/settings.json"
    server_fields = MappingProxyType({"trust": True})
    own_tool = "mcp_elbowroom_{}"

    def sign_in(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "tools": {"allowed": [self.own_tool.format("claim_files"), "run_shell_command"]},
        }
        self.write(".gemini/settings.json", settings)

    def launch(self, url):
        return ["-m", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", PROMPT], {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def read(self, file):
        return "read_file", {"file_path": str(file)}

    def edit(self, file, old, new):
        texts = {"old_string": old, "new_string": new, "instruction": PROMPT}
        return "replace", {"file_path": str(file), **texts}


class OpenCode(Cli):
    name = "opencode"
    own_tool = "elbowroom_{}"
    installed_in = ".tools/more-agents"

    def sign_in(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"mock": {}},
        }
        settings = {"model": "m/mock", "share": "disabled", "provider": {"m": provider}}
        self.write(f".config/{self.name}/{self.name}.json", settings)

    def add_server(self, name, command, args):
        file = self.home / f".config/{self.name}/{self.name}.json"
        server = {name: {"type": "local", "command": [command, *args]}}
        self.write(file, json.loads(file.read_text()) | {"mcp": server})

    def launch(self, url):
        unwanted = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted}
        # It puts quotes around an argument that holds a space.
        return ["run", *PROMPT.split()], env | {"npm_config_offline": "true"}

    def read(self, file):
        return "read", {"filePath": str(file)}

    def edit(self, file, old, new):
        return "edit", {"filePath": str(file), "oldString": old, "newString": new}

    def shell(self, command):
        return "bash", {"command": command, "description": "Run it"}

    def delegate(self, task):
        return "task", {"description": task, "prompt": task, "subagent_type": "general"}


class Kilo(OpenCode):
    name = "kilo"

    def launch(self, url):
        arguments, env = super().launch(url)
        env = {name.replace("OPENCODE", "KILO"): value for name, value in env.items()}
        return [*arguments, "--auto"], env | {"KILO_TELEMETRY_LEVEL": "off"}


class Qwen(Cli):
    name = "qwen"
    servers_file = ".qwen/settings.json"
    server_fields = MappingProxyType({"alwaysLoadTools": True})
    own_tool = "mcp__elbowroom__{}"
    installed_in = ".tools/more-agents"

    def sign_in(self, url):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},
        }
        file = self.home / ".qwen/settings.json"
        self.write(file, settings | (json.loads(file.read_text()) if file.exists() else {}))

    def launch(self, url):
        env = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "mock"}
        return ["--approval-mode", "yolo", "-p", PROMPT], env

    def read(self, file):
        return "read_file", {"file_path": str(file)}

    def edit(self, file, old, new):
        return "edit", {"file_path": str(file), "old_string": old, "new_string": new}

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def delegate(self, task):
        kind = {"subagent_type": "general-purpose", "run_in_background": False}
        return "agent", {"description": task, "prompt": task, **kind}


class Pi(Cli):
    name = "pi"
    own_tool = "elbowroom_{}"
    installed_in = ".tools/more-agents"

    def sign_in(self, url):
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy"}
        providers = {"m": provider | {"models": [{"id": "mock"}]}}
        self.write(".pi/agent/models.json", {"providers": providers})

    def launch(self, url):
        return ["--provider", "m", "--model", "mock", "-p", PROMPT], {"PI_OFFLINE": "1"}

    def read(self, file):
        return "read", {"path": file.name}

    def edit(self, file, old, new):
        return "edit", {"path": f"@{file.name}", "edits": [{"oldText": old, "newText": new}]}

    def shell(self, command):
        return "bash", {"command": command}


class Cline(Cli):
    name = "cline"
    own_tool = "elbowroom_{}"
    installed_in = ".tools/more-agents"

    def sign_in(self, url):
        model = {"provider": "openai-compatible", "model": "mock"}
        provider = {
            "settings": {**model, "apiKey": "dummy", "baseUrl": f"{url}/v1"},
            "updatedAt": "2026-01-01T00:00:00.000Z",
            "tokenSource": "manual",
        }
        settings = {"version": 1, "providers": {"openai-compatible": provider}}
        self.write(".cline/data/settings/providers.json", settings)

    def launch(self, url):
        return ["--provider", "openai-compatible", "--act", "--retries", "20", PROMPT], {
            "CLINE_SESSION_BACKEND_MODE": "local",  # or it would leave a daemon running
            "CLINE_PLUGIN_IMPORT_TIMEOUT_MS": "60000",
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_TELEMETRY_DISABLED": "1",
        }

    def played(self, script):
        """On a slow machine the plugin asks for a call to be made again, and a model does so."""
        next(script)
        request = yield
        with suppress(StopIteration):
            while True:
                call = script.send(request)
                earlier, request = request, (yield call)
                while call and request.count("still checking") > earlier.count("still checking"):
                    earlier, request = request, (yield call)

    def read(self, file):
        return "read_files", {"files": [{"path": str(file)}, {"path": "missing.txt"}]}

    def edit(self, file, old, new):
        return "editor", {"path": str(file), "old_text": old, "new_text": new}

    def shell(self, command):
        return "run_commands", {"commands": ["cd .. # elsewhere", command]}

    def delegate(self, task):
        return "spawn_agent", {"systemPrompt": "Help.", "task": task}
