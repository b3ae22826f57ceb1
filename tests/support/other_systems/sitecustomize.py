"""Python runs this at its start. Elbowroom's modules then see the system in XDG_OTHER_SYSTEM.

They get its `sys.platform`, and only those modules and names that Python has there. Libraries still
see Linux, and paths keep their form. The variable is named so that a service is given it too.
"""

import builtins
import fcntl
import glob
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from types import ModuleType, SimpleNamespace

SYSTEM = os.environ["XDG_OTHER_SYSTEM"]
CREATE_NO_WINDOW = 0x08000000


class View(ModuleType):
    def __init__(self, module, without="", **instead):
        """`without` has the beginnings of the names that are missing."""
        super().__init__(module.__name__)
        vars(self).update(instead, _module=module, _without=tuple(without.split()))

    def __getattr__(self, name):
        if name.startswith(self._without):
            raise AttributeError(f"{self.__name__} has no {name} on {SYSTEM}")
        return getattr(self._module, name)


def as_on_windows(start):
    def started(*arguments, creationflags=0, **options):
        assert not options.keys() & {"pass_fds", "preexec_fn", "process_group"}
        own_console = bool(creationflags & CREATE_NO_WINDOW)
        return start(*arguments, **options | {"start_new_session": own_console})

    return started


class Popen(subprocess.Popen):
    def __init__(self, *arguments, **options):
        as_on_windows(super().__init__)(*arguments, **options)


def locking(descriptor, _mode, _size):
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise PermissionError from None


def refuse_if_open(event, arguments):
    """Windows neither removes, renames nor replaces a file that is open."""
    for path in arguments[: {"os.remove": 1, "os.rename": 2}.get(event, 0)]:
        for descriptor in glob.glob("/proc/self/fd/*") if os.path.isabs(path) else ():
            with suppress(FileNotFoundError):
                if os.path.samestat(os.lstat(path), os.stat(descriptor)):
                    raise PermissionError(13, "the file is in use", path)


ONLY_LINUX = "sched_ SCHED_ O_TMPFILE"
if SYSTEM == "win32":
    unix = "fork setsid killpg getpgid getuid geteuid chown fchmod pread pwrite environb sysconf"
    signals = "SIGHUP SIGKILL SIGCONT SIGSTOP SIGCHLD SIGPIPE SIGALRM SIGUSR SIGQUIT pthread_ alarm"
    VIEWS = {
        "os": View(os, f"{ONLY_LINUX} {unix} getpriority setpriority O_NO O_DIRECTORY", name="nt"),
        "signal": View(signal, signals),
        "select": View(select, "poll POLL epoll"),
        "socket": View(socket, "AF_UNIX"),
        "_socket": View(sys.modules["_socket"], "AF_UNIX"),
        "subprocess": View(
            subprocess,
            run=as_on_windows(subprocess.run),
            Popen=Popen,
            CREATE_NO_WINDOW=CREATE_NO_WINDOW,
            CREATE_NEW_PROCESS_GROUP=0x200,
        ),
        "msvcrt": SimpleNamespace(locking=locking, LK_NBLCK=2),
        **dict.fromkeys(("posix", "fcntl", "resource", "pwd", "grp", "termios")),
    }
    sys.addaudithook(refuse_if_open)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="cp1252")
else:
    import resource

    VIEWS = {"os": View(os, ONLY_LINUX), "resource": View(resource, "prlimit")}
VIEWS["sys"] = View(sys, platform=SYSTEM)


def importing(name, scope=None, *more, real=builtins.__import__, **named):
    package = (scope or {}).get("__package__") or ""
    if name not in VIEWS or not package.startswith("elbowroom"):
        return real(name, scope, *more, **named)
    if VIEWS[name] is None:
        raise ModuleNotFoundError(f"there is no {name} on {SYSTEM}")
    return VIEWS[name]


builtins.__import__ = importing
if SYSTEM == "win32":  # no folder here has a drive's letter
    from elbowroom.client import native

    native.find_program = lambda name, path: shutil.which(name, path=path)
