"""Takes the README's picture of the demo in VS Code. `scripts/screenshot` runs it."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from editors import programs
from editors.vscode import VSCode, chromium, eventually

PICTURE = programs.ROOT / "docs" / "images" / "editor.png"
RECORD_ARGUMENTS = "import sys; open(sys.argv[1], 'w').write('\\n'.join(sys.argv[2:]))"


def take(home):
    opened = home / "opened"
    opened.touch()
    recorder = [sys.executable, "-c", RECORD_ARGUMENTS, opened]
    demo = subprocess.Popen(
        [programs.ELBOWROOM, "demo", "--dir", home / "demo", "--open", *recorder]
    )
    try:
        folder, file = map(Path, eventually(opened.read_text, "the demo").splitlines())
        with chromium() as browser, VSCode(browser, home, scale=2) as vscode:
            vscode.use_program()
            window = vscode.open(folder)
            window.go_to(file, 1)
            window.point_at(window.squiggles.first)
            window.page.screenshot(path=PICTURE, animations="disabled")
    finally:
        demo.send_signal(signal.SIGINT)
        demo.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        take(Path(scratch))
