import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil

from elbowroom.system import processes
from support.waiting import wait_for


def test_a_start_is_spelled_as_other_releases_store_it_until_the_process_ends():
    """If two releases on one space disagreed, each would take the other's peers for dead."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        start = processes.start_of(child.pid)
        assert start.isdigit()
        if sys.platform == "linux":
            stat = Path(f"/proc/{child.pid}/stat").read_text()
            assert start == stat.rpartition(") ")[2].split()[19]
        child.kill()
        wait_for(lambda: processes.start_of(child.pid) is None)
    assert processes.start_of(2**70) is None


def test_a_start_on_macos_outlasts_a_correction_of_the_clock(monkeypatch):
    """On Linux too, psutil's `create_time()` moves with the clock and the kernel's figure stays."""
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(processes, "_start", processes._start.__wrapped__)  # as in a new process
    start, created = processes.start_of(os.getpid()), psutil.Process().create_time()
    moved = psutil.boot_time() + 5
    monkeypatch.setattr(psutil._psplatform, "boot_time", lambda: moved)
    assert psutil.Process().create_time() != created
    assert start and processes.start_of(os.getpid()) == start
