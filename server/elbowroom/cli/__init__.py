"""The command line. Each command's module loads only when it runs."""

import gc
import os
import sys

# These may run on through an upgrade, or a landing of Elbowroom's own code.
_LASTING = {"lsp", "mcp", "ui", "bridge", "demo", "plan", "land", "--watch"}


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help", "-C"} & {*sys.argv}:
        gc.disable()  # it ends in a moment
        from elbowroom.hooks import command  # argparse is slow, and its exit status blocks edits

        command.run(sys.argv[2:])
    from elbowroom import deferring
    from elbowroom.cli.parser import run

    if _LASTING.isdisjoint(sys.argv):
        deferring.begin()
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    sys.exit(status)
