"""Finds and ends the services that a test's clients have started."""

import json
from contextlib import suppress

import psutil

from elbowroom.client import control, link
from support import forking
from support.waiting import PATIENCE_SECONDS, wait_for

FORKED = "forked-services"


def started_under(home, among=None):
    """Known by the state directory that they inherited from one test."""
    found, notes = [], home / FORKED
    forked = notes.read_text().split() if notes.exists() else []
    for pid in psutil.pids() if among is None else among:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            words = process.cmdline()
            if str(process.pid) in forked and str(forking.FOLDER / "parent.py") in words:
                found.append(process)
            elif "elbowroom.service" in words:
                state = process.environ().get("XDG_STATE_HOME", "")
                found += [process] if state.startswith(f"{home}/") else []
    return found


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def end(process):
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        process.resume()
    wait_for(lambda: has_ended(process))


def of(repo, **options):
    """The service that `elbowroom service status` names, if any."""
    pid = json.loads(repo.run("service", "status", "--json", **options).stdout)["pid"]
    return pid and psutil.Process(pid)


def start(repo):
    wait_for(lambda: control.reach(str(repo.root), "", PATIENCE_SECONDS)).close()


def record_of(repo):
    return link.Record(link.record_path(str(repo / ".git/elbowroom")))


def kill(pid):
    process = psutil.Process(pid)
    process.kill()
    wait_for(lambda: has_ended(process))
