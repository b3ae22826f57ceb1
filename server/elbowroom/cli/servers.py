"""Commands that another program starts, and talks to on stdio."""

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


def hook(arguments: Namespace) -> int:
    from elbowroom.hooks import process

    process.run([arguments.host, arguments.event or ""], os.path.abspath(arguments.folder))
