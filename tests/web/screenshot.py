"""Takes the README's picture of the dashboard on the demo: `python -m web.screenshot` in tests/.

Given a folder, it saves every view there instead, in both themes, with the demo and empty.
"""

import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from editors import programs
from editors.screenshot import RECORD_ARGUMENTS
from support.browsers import chromium
from support.repos import Repo
from support.waiting import wait_for
from web.served import Served

PICTURE = programs.ROOT / "docs" / "images" / "dashboard.png"
VIEWS = ("now", "changes", "merge", "overview", "timeline", "sessions", "insights", "memory")
WINDOW = {"width": 1280, "height": 800}


@contextmanager
def demo(home):
    """Its folder, while its peers are alive."""
    opened = home / "opened"
    opened.touch()
    recorder = [sys.executable, "-c", RECORD_ARGUMENTS, opened]
    command = [programs.ELBOWROOM, "demo", "--dir", home / "demo", "--open", *recorder]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield wait_for(opened.read_text).splitlines()[0]
        finally:
            process.send_signal(signal.SIGINT)


def take(browser, folder, theme, pictures, scale=1):
    served = Served(folder)
    try:
        page = browser.new_page(viewport=WINDOW, color_scheme=theme, device_scale_factor=scale)
        for view, file in pictures.items():
            page.goto(f"{served.url}#{view}")
            page.locator(".card").first.wait_for()
            page.locator(".loading, canvas:not([width])").first.wait_for(state="detached")
            # The sidebar is as high as the window.
            page.set_viewport_size(WINDOW | {"height": page.evaluate("document.body.scrollHeight")})
            page.screenshot(path=file)
            page.set_viewport_size(WINDOW)
        page.close()
    finally:
        served.stop()


def main(home, gallery=None):
    with demo(home) as busy, chromium() as browser:
        if gallery is None:
            return take(browser, busy, "light", {"now": PICTURE}, scale=2)
        empty = Repo.create(home / "app", {"README": "A new project\n"}).root
        for name, folder in (("demo", busy), ("empty", empty)):
            for theme in ("light", "dark"):
                files = {view: Path(gallery, f"{name}-{theme}-{view}.png") for view in VIEWS}
                take(browser, folder, theme, files)
    return None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
