"""The real programs that tests marked `heavy` drive. To add one, add a line to PARTS."""

import glob
import os
import platform
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dev.commands import TOOLS, npm, quietly, require, say, when_changed

CODE_SERVER, ITS_NODE = "code-server@4.139.1", "nodejs=24.16.0"
# Its own install script would also compile Kerberos, which needs headers and is never loaded.
ITS_NATIVE_MODULES = ("fs-copyfile", "native-watchdog", "spdlog", "sqlite3")
AGENTS = (
    "@anthropic-ai/claude-code@2.1.358",
    "@github/copilot@1.0.102",
    "@google/gemini-cli@0.72.0",
    "@openai/codex@0.177.3",
)
# Cline's program alone. The package `cline` would add 280 MB of libraries that it never loads.
_PROCESSOR = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x64"
MORE_AGENTS = (
    f"@cline/cli-{platform.system().lower()}-{_PROCESSOR}@3.0.76",
    "@kilocode/cli@7.7.7",
    "@mariozechner/pi-coding-agent@0.73.1",
    "@qwen-code/qwen-code@0.24.4",
    "opencode-ai@1.19.5",
)


def from_conda_forge(folder: str, *specs: str) -> None:
    """Install packages so that their programs are in `.tools/FOLDER/bin`."""
    prefix = TOOLS / folder

    def install() -> None:
        micromamba = require(
            "micromamba",
            f"Install it (`brew install micromamba`, or see the Mamba manual): it fetches {folder}"
            " for the heavy tests. `scripts/test` without --all does not need it.",
        )
        say(f"Installing {' '.join(specs)} into .tools/{folder}")
        action = "install" if (prefix / "conda-meta").exists() else "create"
        channel = ["--override-channels", "-c", "conda-forge"]
        quietly(micromamba, action, "-y", "-p", prefix, *channel, *specs)

    when_changed(prefix / "installed.stamp", [*specs], install)


def code_server() -> None:
    """From npm, as the build on conda-forge is too old to have Copilot's chat."""
    prefix = TOOLS / "code-server"
    package = prefix / "package"

    def its_npm(folder: Path, *arguments: str) -> None:
        variables = {
            "PATH": os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]]),
            "npm_config_nodedir": prefix,
            "CPATH": prefix / "include",
            "CFLAGS": "-O0",  # Optimising would take minutes.
            "CXXFLAGS": "-O0",
        }
        settings = [f"{name}={value}" for name, value in variables.items()]
        quietly("env", *settings, "npm", *arguments, cwd=folder)

    def install() -> None:
        for program in ("make", "c++"):
            require(program, "Install a C++ compiler and make: they build parts of VS Code.")
        shutil.rmtree(prefix, ignore_errors=True)
        from_conda_forge(prefix.name, ITS_NODE)
        say(f"Installing {CODE_SERVER} into .tools/{prefix.name}")
        with tempfile.TemporaryDirectory() as download:
            its_npm(Path(download), "pack", CODE_SERVER)
            quietly("tar", "-xzf", *Path(download).iterdir(), "-C", prefix)
        flags = ["--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
        for folder in (".", "lib/vscode", "lib/vscode/extensions"):
            its_npm(package / folder, "install", *flags)
        its_npm(package / "lib/vscode", "rebuild", *(f"@vscode/{x}" for x in ITS_NATIVE_MODULES))
        entry = package / "out/node/entry.js"
        entry.chmod(0o755)
        (prefix / "bin" / "code-server").symlink_to(entry)

    when_changed(prefix / "package.stamp", [CODE_SERVER, ITS_NODE, *ITS_NATIVE_MODULES], install)


def chromium() -> None:
    if any(map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])):
        return
    _from_apt("chromium", "The editor tests need Chromium or Chrome on PATH")


def firefox() -> None:
    if not any(map(shutil.which, ["firefox-esr", "firefox"])):
        _from_apt("firefox-esr", "The dashboard's tests need Firefox on PATH")


def _from_apt(package: str, need: str) -> None:
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        sys.exit(f"{need}: `sudo apt install {package}`.")
    say(f"Installing {package} with apt")
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    quietly(*apt, "update")
    quietly(*apt, "install", "-y", "--no-install-recommends", package)


def agents(folder: str, *packages: str) -> None:
    """They need a recent Node, so they are installed and run with the one that VS Code brings."""
    prefix = TOOLS / folder

    def install() -> None:
        say(f"Installing {' '.join(packages)} into .tools/{folder}")
        path = os.pathsep.join([str(TOOLS / "code-server" / "bin"), os.environ["PATH"]])
        flags = ["--no-audit", "--no-fund", "--no-package-lock"]
        quietly("env", f"PATH={path}", npm(), "install", "--prefix", prefix, *flags, *packages)

    when_changed(prefix / "installed.stamp", [*packages], install)


def postgresql() -> None:
    if shutil.which("initdb") or glob.glob("/usr/lib/postgresql/*/bin/initdb"):
        return
    _from_apt("postgresql", "The sync tests need PostgreSQL's `initdb` on PATH")


PARTS: dict[str, Callable[[], None]] = {
    "VS Code": code_server,
    "Chromium": chromium,
    "Firefox": firefox,
    "PostgreSQL": postgresql,
    "Neovim": partial(from_conda_forge, "nvim", "nvim=0.12.2"),
    "PowerShell": partial(from_conda_forge, "powershell", "powershell=7.6.6"),
    "Claude Code, Copilot, Gemini and Codex": partial(agents, "agents", *AGENTS),
    "Cline, Kilo, Pi, Qwen Code and OpenCode": partial(agents, "more-agents", *MORE_AGENTS),
    "the oldest git": partial(from_conda_forge, "git-oldest", "git=2.31.0"),
    "the newest git": partial(from_conda_forge, "git-newest", "git=2.56.0"),
}


def install() -> None:
    for install_part in PARTS.values():
        install_part()
