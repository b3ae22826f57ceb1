"""Commands that another program starts, and talks to on stdio."""

import gc
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from elbowroom.client import opt_in
from elbowroom.hooks import command
from elbowroom.mcp import no_tools, stdio
from elbowroom.system import logs


@contextmanager
def _starting() -> Iterator[None]:
    """The libraries make many objects that all stay, and collecting among them is wasted time."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def lsp(_: Namespace) -> int:
    with _starting():
        from elbowroom.lsp.server import serve
    logs.configure()
    serve()


def mcp(arguments: Namespace) -> int:
    logs.chosen_level()  # a mistyped one is refused at once
    folder, host = os.path.abspath(arguments.folder), arguments.if_set_up
    sets = opt_in.tool_sets_at(os.path.realpath(folder), host) if host else ""
    if sets is not None:
        stdio.serve(folder, sets or arguments.tools)  # which never returns
    no_tools.serve()
    return 0


def hook(arguments: Namespace) -> int:
    words = [arguments.host, arguments.event or "", *[opt_in.FLAG] * arguments.if_set_up]
    command.run(words, os.path.abspath(arguments.folder))
