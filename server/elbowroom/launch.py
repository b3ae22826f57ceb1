"""`python -I -S launch.py PROGRAM hook HOST EVENT`: a hook without most of Python's start-up.

`init` writes this file's path into hosts' settings, so it never moves. If PROGRAM is by now
another installation's, this exits with 1, and the shell runs PROGRAM itself.
"""

import posix
import sys

assert sys.platform != "win32"  # where hooks run PROGRAM itself


def _identity(file: str) -> tuple[int, int] | None:
    try:
        info = posix.stat(file)
    except OSError:
        return None
    return info.st_dev, info.st_ino


if __name__ == "__main__":
    program = _identity(sys.argv[1])
    if not program or program != _identity(sys.executable.rpartition("/")[0] + "/elbowroom"):
        sys.exit(1)
    sys.path.append(__file__.removesuffix("/elbowroom/launch.py"))
    from elbowroom.client import opt_in
    from elbowroom.hooks import process

    process.answer_in_time(*sys.argv[3:5], gated=opt_in.FLAG in sys.argv[5:])
