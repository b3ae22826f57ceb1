"""`python -m elbowroom.service SPACE NAME`. Its lock is on stdin, from `client/control.py`."""

import gc
import os
import sys

from elbowroom import deferring
from elbowroom.client import control, link
from elbowroom.service import inheritance

assert sys.platform != "win32"  # which has no service


def main() -> None:
    space, name, *has_forked = sys.argv[1:]
    if not has_forked:
        if os.fork():
            os._exit(0)
        if sys.platform == "darwin":  # its libraries can crash in a child that was only forked
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:], "forked"])
    inheritance.shed()
    lock = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    control.write_record(lock, link.STARTING, os.getpid())
    if name != link.service_name(os.environ.get("PATH")):
        sys.exit("another installation of Elbowroom was found than the one that asked")
    if inheritance.would_bind_others():
        sys.exit("the client that asked has a hard limit on its files, memory or time")
    deferring.begin()
    gc.disable()  # the libraries make many objects that all stay
    from elbowroom.service.server import Service  # only now, as the client waits for the fork

    gc.freeze()
    gc.enable()
    Service(space, name, lock).run()


main()
