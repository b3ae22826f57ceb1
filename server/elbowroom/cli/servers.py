"""Commands that start a server."""

import os
from argparse import Namespace

from elbowroom import logs


def lsp(_: Namespace) -> int:
    from elbowroom.lsp.server import serve

    logs.configure()
    serve()


def mcp(arguments: Namespace) -> int:
    from elbowroom.mcp.stdio import serve

    logs.configure()
    serve(os.path.abspath(arguments.folder), arguments.tools)
