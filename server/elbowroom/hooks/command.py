"""`elbowroom hook HOST [EVENT]`, as a person may type it."""

import sys

from elbowroom import hosts
from elbowroom.client import opt_in
from elbowroom.hooks import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn


def run(arguments: list[str], folder: str | None = None) -> "NoReturn":
    host, event, *_ = [*(word for word in arguments if word != opt_in.FLAG), "", ""]
    if host not in hosts.NAMES:
        message = f"usage: elbowroom hook {'|'.join(hosts.NAMES)} [EVENT]"
        print(message, file=sys.stderr, flush=True)
        process.Invocation(host, event, folder).end(message)
    process.answer_in_time(host, event, folder, gated=opt_in.FLAG in arguments)
