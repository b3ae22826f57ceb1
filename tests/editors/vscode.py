"""Drives a real VS Code (code-server, in Chromium) that has the packaged extension installed."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Error, expect

from editors import programs
from elbowroom.peers import peers
from elbowroom.repo.room import Room
from support.files import under
from support.waiting import PATIENCE_SECONDS, wait_for

USER_SETTINGS = {
    "chat.disableAIFeatures": False,
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "files.autoSave": "off",
    "git.blame.statusBarItem.enabled": False,
    "git.openRepositoryInParentFolders": "never",
    "security.workspace.trust.startupPrompt": "never",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}

# What the tests have set, and what pip needs to reach its index. The editor has an agent in it.
_INHERITED = re.compile("(ELBOWROOM|GIT_CONFIG|XDG|LC|PIP|UV|SSL)_|PYTHON|TMPDIR$|LANG$")

_READ_GUTTER = """() => {
    const top = (element) => Math.round(element.getBoundingClientRect().top);
    const numbers = [...document.querySelectorAll(".line-numbers")];
    return [...document.querySelectorAll(".glyph-margin-widgets > *")].flatMap((glyph) => {
        const icon = decodeURIComponent(getComputedStyle(glyph).backgroundImage);
        const svg = /base64,([^"]+)/.exec(icon);
        const number = numbers.find((each) => top(each) === top(glyph));
        return svg && number ? [[Number(number.textContent), atob(svg[1])]] : [];
    });
}"""


class VSCode:
    """One installation with its own profile. No `elbowroom` is on its PATH."""

    def __init__(self, browser, home, *, scale=1):
        self.home = home
        self._profile = home / "profile"
        self._pages = browser.new_context(
            viewport={"width": 1200, "height": 680}, device_scale_factor=scale
        )
        self._pages.set_default_timeout(PATIENCE_SECONDS * 1000)
        self._process = None
        self.asks_for_trust = False
        self.write_user_file("settings.json", USER_SETTINGS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._pages.close()
        if self._process:
            # Extension hosts and their servers outlive a closed tab.
            for process in [*self._process.children(recursive=True), self._process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self._process.wait()

    def write_user_file(self, name, value):
        _write_json(self._profile / "User" / name, value)

    def use_program(self, program=programs.ELBOWROOM):
        """Set `elbowroom.path` as the user would. It spares a test the private install."""
        _write_json(self._profile / "Machine" / "settings.json", {"elbowroom.path": str(program)})

    def open(self, folder, **query):
        """With a `workspace` file in the query, `folder` is the first of its folders."""
        if not self._process:
            self._start()
        mailbox = self.home / "mailboxes" / folder.name
        mailbox.mkdir(parents=True)
        page = self._pages.new_page()
        opened = {} if "workspace" in query else {"folder": folder}
        page.goto(f"{self._url}?{urlencode(opened | query)}")
        return Window(self, page, folder, mailbox)

    def servers(self):
        """The `elbowroom lsp` processes that this editor is running."""
        found = []
        for process in self._process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if process.cmdline()[-1:] == ["lsp"]:
                    found.append(process)
        return found

    def log(self, name="Elbowroom"):
        return "".join(log.read_text() for log in under(self._profile) if log.name == f"{name}.log")

    def print_evidence(self):
        print(self.log())
        for number, page in enumerate(self._pages.pages):
            with suppress(Error):  # a busy browser may have no frame to give
                page.screenshot(path=self.home / f"window-{number}.png")
                print(self.home / f"window-{number}.png")

    def _start(self):
        extensions = self.home / "extensions"
        shutil.copytree(_installed_extensions(), extensions)
        command = [
            programs.tool("code-server"),
            f"--config={self.home / 'config.yaml'}",
            f"--user-data-dir={self._profile}",
            f"--extensions-dir={extensions}",
        ]
        environment = self._environment()
        off = ["telemetry", "update-check", "proxy"]
        off += [] if self.asks_for_trust else ["workspace-trust"]
        command += ["--auth=none", "--bind-addr=127.0.0.1:0", *(f"--disable-{x}" for x in off)]
        output = self.home / "code-server.log"
        with output.open("w") as sink:
            self._process = psutil.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
            )
        self._url = wait_for(
            lambda: re.search(r"http://127\.0\.0\.1:\d+/", output.read_text()), "code-server"
        )[0]

    def _environment(self):
        python = self.home / "bin" / "python3"
        python.parent.mkdir()
        python.symlink_to(Path(sys.executable).resolve())
        folders = [programs.tool("code-server").parent, python.parent]
        folders += [f for f in os.get_exec_path() if not shutil.which("elbowroom", path=f)]
        return {name: os.environ[name] for name in os.environ if _INHERITED.match(name)} | {
            "HOME": str(self.home),
            "SHELL": shutil.which("bash"),
            "PATH": os.pathsep.join(map(str, folders)),
            "VSCODE_CLI": "1",  # Or it would take PATH from a login shell.
            "EXTENSIONS_GALLERY": "{}",
            "XDG_DATA_HOME": str(self.home / "data"),
            "DRIVER_MAILBOXES": str(self.home / "mailboxes"),
        }


class Window:
    """What a person sees and does goes through `page`; the rest through the driver extension."""

    def __init__(self, vscode, page, folder, mailbox):
        self.vscode = vscode
        self.page = page
        self.folder = folder
        self._mailbox = mailbox
        self._configured = set()
        self.status = page.locator('[id="elbowroom.elbowroom.status"]')
        self.lost_work = page.locator('[id="elbowroom.elbowroom.lost"]')
        self.squiggles = page.locator(".squiggly-warning")
        self.hover = page.locator(".monaco-hover:visible")
        self.pick_list = page.locator(".quick-input-widget")
        self.notifications = page.locator(".notifications-toasts")
        self.side_bar = page.locator(".part.sidebar")

    def evaluate(self, body):
        """Run the body of an async function of `vscode` in the extension host."""
        script = self._mailbox / f"{uuid.uuid4().hex}.js"
        script.with_suffix(".part").write_text(body)
        script.with_suffix(".part").rename(script)
        reply = script.with_suffix(".json")
        confirm = self.page.locator(".monaco-dialog-box").get_by_role("button", name="Yes")

        def answered():
            if confirm.is_visible():  # VS Code asks before it runs a tool that writes.
                confirm.click()
            return reply.exists()

        wait_for(answered, body)
        result = json.loads(reply.read_text())
        assert "error" not in result, result["error"]
        return result["value"]

    def tidy(self):
        """Drops unsaved text, and takes back what a test has opened or set."""
        self.page.keyboard.press("Escape")
        self.page.mouse.move(600, 2)
        for page in self.page.context.pages[1:]:
            page.close()
        for setting in self._configured - {"workbench.colorTheme"}:
            usual = json.dumps(USER_SETTINGS[setting]) if setting in USER_SETTINGS else "undefined"
            self.evaluate(
                "await vscode.workspace.getConfiguration()"
                f".update({json.dumps(setting)}, {usual}, true)"
            )
        self._configured.clear()
        self.evaluate("""
            const run = vscode.commands.executeCommand;
            for (const document of vscode.workspace.textDocuments.filter((each) => each.isDirty)) {
                await vscode.window.showTextDocument(document);
                await run("workbench.action.revertAndCloseActiveEditor");
            }
            await run("workbench.action.closeAllEditors");
            await run("notifications.clearAll");
            await run("workbench.view.explorer");
        """)

    def has_joined(self, repo):
        """Whether its one server is a peer in the repository's space."""
        pids = [server.pid for server in self.vscode.servers()]
        with closing(Room(str(repo.root), read_only=True).space) as space:
            return len(pids) == 1 and pids[0] in (peer.pid for peer in peers.live(space))

    def command(self, *command_and_arguments):
        self.evaluate(
            f"await vscode.commands.executeCommand(...{json.dumps(command_and_arguments)})"
        )

    def go_to(self, path, line):
        """Put the caret at the end of a line, counted from 1."""
        self.evaluate(f"""
            const file = vscode.Uri.file({json.dumps(str(self.folder / path))});
            const document = await vscode.workspace.openTextDocument(file);
            const {{ end }} = document.lineAt({line - 1}).range;
            await vscode.window.showTextDocument(file, {{ selection: new vscode.Range(end, end) }});
        """)

    def type(self, path, line, text):
        self.go_to(path, line)
        self.page.keyboard.type(text)
        expect(self.page.locator(".view-line", has_text=text.strip()).first).to_be_visible()

    def caret(self):
        return self.evaluate("""
            const editor = vscode.window.activeTextEditor;
            const path = editor && vscode.workspace.asRelativePath(editor.document.uri);
            return editor && [path, editor.selection.start.line + 1];
        """)

    def warnings(self):
        """Elbowroom's diagnostics, as [code, first line, message]."""
        return self.evaluate("""
            return vscode.languages.getDiagnostics().flatMap(([, found]) => found)
                .filter(({ source }) => source === "elbowroom")
                .map(({ code, range, message }) => [code, range.start.line + 1, message]);
        """)

    def call_tool(self, name, **arguments):
        """Call a tool through VS Code's own MCP client, as Copilot does."""
        tool = json.dumps(f"mcp_elbowroom_{name}")
        # After a restart, a tool of the old server may be listed and gone a moment later.
        call = f"""
            await vscode.commands.executeCommand(
                "workbench.mcp.startServer", "*", {{ waitForLiveTools: true }});
            if (!vscode.lm.tools.some(({{ name }}) => name === {tool})) return null;
            try {{
                const input = {json.dumps(arguments)};
                const result = await vscode.lm.invokeTool({tool}, {{ input }});
                return [result.content.map((part) => part.value).join("")];
            }} catch (error) {{
                if (String(error).includes("was not contributed")) return null;
                throw error;
            }}
        """
        return wait_for(lambda: self.evaluate(call), f"the tool {name}")[0]

    def expect_status(self, text, colour=None):
        """Wait for the status bar's text, and its colour: "warning", "error" or none.

        The product's name may be left out, and so may the advice that a new user gets.
        """
        pattern = rf"^\s*Elbowroom: {text.removeprefix('Elbowroom: ')}( get started)?\s*$"
        expect(self.status).to_have_text(re.compile(pattern.replace(" ", r"\s+")))
        if colour:
            expect(self.status).to_have_class(re.compile(f"{colour}-kind"))
        else:
            expect(self.status).not_to_have_class(re.compile("(warning|error)-kind"))

    def point_at(self, locator):
        """Rest the mouse on something until its hover shows. Squiggles lie under the text."""
        expect(locator).to_be_visible()

        def shows_its_hover():  # It may move meanwhile, as when Git's status items arrive.
            box = wait_for(locator.bounding_box, "something to point at")
            self.page.mouse.move(box["x"] + min(box["width"] / 2, 120), box["y"] + 8, steps=3)
            with suppress(AssertionError):
                expect(self.hover).to_be_visible(timeout=5000)
                if locator.bounding_box() == box:
                    return True
            self.page.mouse.move(600, 2)
            with suppress(AssertionError):
                expect(self.hover).to_be_hidden(timeout=5000)
            return False

        wait_for(shows_its_hover, "its hover")

    def pick(self, text):
        self.pick_list.locator(".monaco-list-row", has_text=text).first.click()

    def answer(self, title, text):
        """Fill in the input box that has this title."""
        expect(self.pick_list.locator(".quick-input-title")).to_contain_text(title)
        self.pick_list.locator("input[type=text]").fill(text)
        self.page.keyboard.press("Enter")

    def start(self, command):
        """Run a command that will wait for the user."""
        self.evaluate(f"void vscode.commands.executeCommand({json.dumps(command)})")

    def set_up_agents(self):
        """With the first choice, which is for the folders that are open."""
        self.start("elbowroom.setUpAgents")
        expect(self.pick_list).to_contain_text("All My Repositories")
        self.pick("")
        expect(self.notifications).to_contain_text("has set up")

    def configure(self, setting, value):
        self._configured.add(setting)
        arguments = json.dumps([setting, value, True])
        self.evaluate(f"await vscode.workspace.getConfiguration().update(...{arguments})")

    def row(self, text):
        return self.side_bar.locator(".monaco-list-row", has_text=text)

    def press_on_row(self, text, button):
        self.row(text).first.hover()
        self.row(text).first.get_by_role("button", name=button).click()

    def quick_fix(self, path, line, title):
        self.go_to(path, line)
        menu = self.page.locator(".action-widget").first

        def is_offered():  # VS Code drops the request if new diagnostics arrive meanwhile.
            self.command("editor.action.quickFix")
            with suppress(AssertionError):
                expect(menu).to_contain_text(title, timeout=3000)
                return True

        wait_for(is_offered, title)
        self.picture("quick-fix")
        # The menu ignores clicks until the mouse has moved over it.
        box = menu.locator(".monaco-list-row", has_text=title).bounding_box()
        self.page.mouse.move(box["x"] + 60, box["y"] + 10, steps=3)
        self.page.mouse.click(box["x"] + 60, box["y"] + 10)

    def marks(self):
        """What the gutter shows, as {line: the icon's SVG}."""
        return dict(self.page.evaluate(_READ_GUTTER))

    def picture(self, name):
        """With EDITOR_PICTURES set to a folder, save what the window shows, in both themes."""
        if not (folder := os.environ.get("EDITOR_PICTURES")):
            return
        if not Path(folder, f"{name}-Dark.png").exists():
            for theme, kind in (("Light", "vs"), ("Dark", "vs-dark")):
                self.configure("workbench.colorTheme", f"{theme} Modern")
                expect(self.page.locator(f".monaco-workbench.{kind}")).to_be_visible()
                self.page.screenshot(
                    path=Path(folder, f"{name}-{theme}.png"), animations="disabled"
                )

    def narrow_picture(self, name):
        """The same in a narrow window. Resizing closes hovers and menus."""
        if os.environ.get("EDITOR_PICTURES"):
            wide = self.page.viewport_size
            self.page.set_viewport_size(wide | {"width": 700})
            self.picture(f"{name}-narrow")
            self.page.set_viewport_size(wide)


@cache
def _installed_extensions():
    """A folder in which VS Code has installed the packaged extension, beside the driver."""
    home = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, home)
    shutil.copytree(Path(__file__).with_name("driver"), home / "extensions" / "driver")
    program = programs.tool("code-server")
    folders = {"config": "config.yaml", "user-data-dir": "profile", "extensions-dir": "extensions"}
    flags = [f"--{flag}={home / name}" for flag, name in folders.items()]
    path = os.pathsep.join([str(program.parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "EXTENSIONS_GALLERY": "{}"}
    command = [program, *flags, "--install-extension", programs.vsix()]
    subprocess.run(command, env=environment | {"XDG_DATA_HOME": str(home)}, check=True)
    return home / "extensions"


def _write_json(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".part")  # The editor must never read half a file.
    draft.write_text(json.dumps(value))
    draft.replace(file)
