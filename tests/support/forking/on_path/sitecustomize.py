"""Python runs this at its start. It hands the start of a service over to `parent.py`."""

import os
import sys

if sys.orig_argv[1:4] == ["-P", "-m", "elbowroom.service"] and "XDG_FORKING_SOCKET" in os.environ:
    import _socket  # `socket` would take as long to import as Python takes to start
    import marshal

    link = _socket.socket(_socket.AF_UNIX)
    link.connect(os.environ["XDG_FORKING_SOCKET"])
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    link.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    request = ["elbowroom.service", sys.orig_argv[4:], os.getcwd(), dict(os.environ)]
    link.sendall(marshal.dumps(request))
    os._exit(int(link.recv(24, _socket.MSG_WAITALL)[12:]))
