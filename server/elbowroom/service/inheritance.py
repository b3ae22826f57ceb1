"""The limits and the priority that the service has from the client that started it.

A process cannot undo `nice` or a hard limit, so a service that has those makes way for a client
that has not. Only Linux tells it a client's limits. Elsewhere, no service starts under a hard limit
on file size, memory or time.
"""

import os
import resource
import signal
import sys
import threading
from contextlib import suppress

import psutil

assert sys.platform != "win32"  # which has no service

_STACK_BYTES = 8 << 20
_UNLIMITED = 1 << 62
# With as much of each as is of any use.
_LIMITS = {
    resource.RLIMIT_FSIZE: _UNLIMITED,
    resource.RLIMIT_CPU: _UNLIMITED,
    resource.RLIMIT_AS: _UNLIMITED,
    resource.RLIMIT_DATA: _UNLIMITED,
    resource.RLIMIT_NOFILE: 10_240,
    resource.RLIMIT_NPROC: 10_240,
    resource.RLIMIT_STACK: _STACK_BYTES,
}


def shed() -> None:
    """Undoes all that a process can undo by itself."""
    os.umask(0o077)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if it is ignored, git seems never to fail
    for limit, enough in _LIMITS.items():
        soft, hard = resource.getrlimit(limit)
        if _amount(soft) < (wanted := min(enough, _amount(hard))):
            with suppress(OSError, ValueError):
                resource.setrlimit(limit, (hard if wanted == _UNLIMITED else wanted, hard))
    threading.stack_size(_STACK_BYTES)
    with suppress(OSError):  # each of these may be forbidden
        os.setpriority(os.PRIO_PROCESS, 0, min(os.getpriority(os.PRIO_PROCESS, 0), 0))
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setaffinity(0, range(os.cpu_count() or 1))
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        with suppress(OSError, psutil.Error):
            psutil.Process().ionice(psutil.IOPRIO_CLASS_NONE)


def allowances(pid: int) -> list[int]:
    """What no process can raise for itself: its priority, and its hard limits. More is better."""
    found = [-max(os.getpriority(os.PRIO_PROCESS, pid), 0)]
    if sys.platform == "linux":  # no other system tells these of another process
        found.append(os.sched_getscheduler(pid) != os.SCHED_IDLE)
        found += [min(most, _amount(resource.prlimit(pid, n)[1])) for n, most in _LIMITS.items()]
    return found


def would_bind_others() -> bool:
    """Whether it has a hard limit, and could not tell that a later client has none."""
    unbounded = (limit for limit, enough in _LIMITS.items() if enough == _UNLIMITED)
    is_limited = any(_amount(resource.getrlimit(limit)[1]) < _UNLIMITED for limit in unbounded)
    return is_limited and sys.platform != "linux"


def _amount(limit: int) -> int:
    return _UNLIMITED if limit == resource.RLIM_INFINITY else min(limit, _UNLIMITED)
