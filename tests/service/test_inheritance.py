"""The service serves every client alike, whoever happened to start it."""

import json
import os
import resource
import shlex
import subprocess

import pytest

from support import services
from support.hooked import Hooked
from support.repos import ELBOWROOM

pytestmark = pytest.mark.real_starts


def started_after(app, preparation):
    name, payload = Hooked(app).payload("start", source="startup")
    line = f"{preparation} {shlex.join([*ELBOWROOM, 'hook', 'claude', name])}"
    done = subprocess.run(["bash", "-c", line], input=json.dumps(payload), text=True, stdout=-1)
    assert "You are" in done.stdout
    return services.of(app)


def test_it_sheds_what_it_can(app, tmp_path):
    variables = f"DEPLOY_TOKEN=1 GIT_DIR=/nowhere PYTHONWARNINGS=ignore TMPDIR={tmp_path}"
    service = started_after(app, f"ulimit -S -f 2000 -n 64 -t 20; umask 0; {variables}")
    assert service.rlimit(resource.RLIMIT_FSIZE)[0] == resource.RLIM_INFINITY
    assert service.rlimit(resource.RLIMIT_CPU)[0] == resource.RLIM_INFINITY
    assert service.rlimit(resource.RLIMIT_NOFILE)[0] >= 1024
    with open(f"/proc/{service.pid}/status") as status:
        assert "Umask:\t0077\n" in status
    assert not service.environ().keys() & {"DEPLOY_TOKEN", "GIT_DIR", "PYTHONWARNINGS", "TMPDIR"}
    assert service.environ()["XDG_STATE_HOME"] == os.environ["XDG_STATE_HOME"]


@pytest.mark.parametrize("preparation", ["ulimit -f 2000;", "ulimit -n 200;", "ulimit -t 60;"])
def test_a_client_without_its_hard_limit_replaces_it(app, preparation):
    limited = started_after(app, preparation)
    assert started_after(app, preparation) == limited
    free = started_after(app, "")
    assert free not in (None, limited)
    assert started_after(app, preparation) == free


def test_it_does_not_stay_at_a_low_priority(app):
    started_after(app, "nice -n 15")
    assert started_after(app, "").nice() <= os.getpriority(os.PRIO_PROCESS, 0)


def test_clients_with_different_limits_do_not_take_turns_at_replacing_it(app):
    first = started_after(app, "ulimit -f 2000;")
    assert started_after(app, "ulimit -t 60;") == first


def test_a_large_file_gets_its_copy_after_a_limited_start(app):
    started_after(app, "ulimit -f 2000;")
    app.write("data.txt", text := os.urandom(2_200_000).hex())
    Hooked(app).run("rm $(echo data.txt)")
    assert text in app.run("rescue", "data.txt").stdout
