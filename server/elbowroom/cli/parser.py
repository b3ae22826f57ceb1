"""Every command and flag."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from elbowroom import __version__, hosts
from elbowroom.client import opt_in
from elbowroom.errors import ElbowroomError

ERROR = 2


class _Command(argparse.ArgumentParser):
    """Lets a first argument be left out. With `nargs="?"`, no flag could stand after it."""

    implied: str | None = None

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.implied and self._lacks_its_first(args):
            args = [self.implied, *args]
        return super().parse_known_args(args, namespace)

    def _lacks_its_first(self, args: Sequence[str]) -> bool:
        first, *_ = (action for action in self._actions if not action.option_strings)
        with_values = [f for each in self._actions if each.nargs != 0 for f in each.option_strings]
        words = [
            word
            for before, word in pairwise(["", *args])
            if before not in with_values and not word.startswith("-")
        ]
        return len(words) < 2 and set(words).isdisjoint(first.choices or ())


def build() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="elbowroom",
        description="Collision warnings for people and agents who work on one repository.",
    )
    parser.add_argument("--version", action="version", version=f"elbowroom {__version__}")
    _add_folder(parser, ".")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", parser_class=_Command)

    def command(
        name: str, runs: str, about: str, reports: bool = False, within: Any = commands
    ) -> _Command:
        sub: _Command = within.add_parser(
            name, help=about, description=about[0].upper() + about[1:] + "."
        )
        sub.set_defaults(runs=runs)
        _add_folder(sub, argparse.SUPPRESS)
        if reports:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    init = command("init", "init:run", "set up agents' hooks, tools and skill", reports=True)
    init.add_argument(
        "--host",
        action="append",
        choices=hosts.NAMES,
        metavar="NAME",
        help=f"{', '.join(hosts.NAMES)}; repeatable; by default, those in use",
    )
    reach = init.add_mutually_exclusive_group()
    reach.add_argument("--user", action="store_true", help="for all of this user's repositories")
    reach.add_argument(
        "--worktree", action="store_true", help="write only into this worktree, for it alone"
    )
    init.add_argument("--tools", metavar="SETS", help="tool sets, comma-separated, or all")
    init.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    init.add_argument("--undo", action="store_true", help="take out what init put in")

    doctor = command(
        "doctor", "doctor:run", "try the set-up, and exit 1 on a problem", reports=True
    )
    doctor.add_argument("--repair", action="store_true", help="replace a damaged space")
    doctor.add_argument(
        "--hooks",
        action="store_true",
        help="only list what hosts have sent to the hooks, and which of it was not understood",
    )

    status = command(
        "status", "check:status", "show who is here and all that collides", reports=True
    )
    status.add_argument(
        "--watch", action="store_true", help="keep it fresh, with a table of all pairs"
    )

    check = command(
        "check", "check:check", "exit 1 on a conflict, break or overwrite", reports=True
    )
    check.add_argument("paths", nargs="*", metavar="PATH", help="files, folders or globs")
    check.add_argument("--staged", action="store_true", help="judge what a commit would hold")
    check.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="REF",
        help="a branch to compare with as well; repeatable",
    )

    plan = command(
        "plan", "plan:run", "say which branches can merge, and in which order", reports=True
    )
    land = command("land", "land:run", "merge, resolve, test and land branches", reports=True)
    for merging in (plan, land):
        merging.add_argument(
            "branches",
            nargs="*",
            metavar="BRANCH",
            help="by default, those with a worktree or a commit of the last 7 days",
        )
        merging.add_argument("--into", metavar="REF", help="the default branch by default")
        merging.add_argument(
            "--test", metavar="COMMAND", help="must pass on the result, in a scratch checkout"
        )
    land.add_argument("--squash", action="store_true", help="make one plain commit of each branch")
    land.add_argument("--dry-run", action="store_true", help="only say what would land")
    land.add_argument("--undo", action="store_true", help="take the last landing back")

    resolve = command(
        "resolve", "resolve:run", "settle the conflicts at which git has stopped", reports=True
    )
    resolve.add_argument("paths", nargs="*", metavar="PATH", help="by default, every such file")
    resolve.add_argument("--dry-run", action="store_true", help="only say what it would do")

    tidy = command(
        "tidy", "tidy:run", "list the worktrees and branches that have landed", reports=True
    )
    tidy.add_argument("--yes", action="store_true", help="remove them")
    tidy.add_argument("--undo", action="store_true", help="bring back what was last removed")

    rescue = command(
        "rescue",
        "rescue:run",
        "list, print or restore uncommitted work that was lost",
        reports=True,
    )
    rescue.add_argument("which", nargs="?", metavar="ID", help="an id from the list, or a path")
    rescue.add_argument(
        "--restore", action="store_true", help="merge a file's or an act's text back"
    )
    rescue.add_argument("--to", metavar="DIR", help="restore into this folder")
    rescue.add_argument("--all", action="store_true", help="list every version, lost or not")
    rescue.add_argument("--since", metavar="WHEN", help="such as 30m, 2h, 1d or 2026-01-31")
    rescue.add_argument("--by", metavar="NAME", help="only what this peer destroyed")
    rescue.add_argument("--forget", metavar="PATH", help="delete every copy of a file or folder")

    log = command("log", "log:run", "show what agents were asked, did and left", reports=True)
    log.add_argument(
        "path", nargs="?", metavar="PATH", help="only turns that changed this, or wrote PATH:LINE"
    )
    log.add_argument("--since", metavar="WHEN", help="such as 2h or 1d; else the last 20 turns")
    log.add_argument("--by", metavar="NAME", help="only this agent and its subagents")
    diff = command("diff", "diff:run", "show all that an agent or a turn changed", reports=True)
    undo = command("undo", "undo:run", "take one turn's changes out of the files", reports=True)
    diff.add_argument("which", metavar="NAME|TURN", help="an agent, or a turn's id from `log`")
    undo.add_argument(
        "which",
        metavar="NAME|TURN",
        help="a turn's id, or an agent for its last that changed files",
    )
    undo.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    undo.add_argument("--redo", action="store_true", help="put an undone turn back")

    why = command("why", "why:run", "say who wrote a line, and what they were asked", reports=True)
    why.add_argument("place", metavar="PATH[:LINE[-LINE]]", help="a file, or some of its lines")
    about = "commit only your own lines of a shared worktree"
    commit = command("commit", "commit:run", about, reports=True)
    commit.add_argument("paths", nargs="*", metavar="PATH", help="only these files or folders")
    commit.add_argument(
        "-m", "--message", action="append", metavar="TEXT", help="repeat it for more paragraphs"
    )
    commit.add_argument(
        "--as",
        dest="names",
        action="append",
        metavar="NAME",
        help="whose lines: `user` or a peer; repeatable; by default the agent that runs this",
    )
    commit.add_argument("--dry-run", action="store_true", help="list the lines, and commit none")

    hook = command("hook", "servers:hook", "answer one event of an agent's host, read from stdin")
    hook.add_argument("host", metavar="HOST", help=", ".join(hosts.NAMES))
    hook.add_argument("event", nargs="?", metavar="EVENT", help="if the payload does not name it")
    hook.add_argument(
        opt_in.FLAG, action="store_true", help="do nothing unless `init` set HOST up here"
    )

    demo = command("demo", "demo:run", "show collisions in a scratch repository", reports=True)
    demo.add_argument("--dir", help="build it in this new or empty folder, and keep it")
    demo.add_argument(
        "--open",
        nargs=argparse.REMAINDER,
        help="run the rest of the line, an editor, on the demo's folder and file",
    )

    search = command("search", "search:search", "search all that the space remembers", reports=True)
    search.add_argument("words", nargs="+", metavar="WORD", help="after `--` if one starts with -")
    search.add_argument("--kind", action="append", help="only this kind of result; repeatable")
    search.add_argument("--limit", type=int, default=10, metavar="N", help="10 by default")

    note = command("note", "note:note", "leave a note, or with no text read yours", reports=True)
    note.add_argument("text", nargs="*", metavar="TEXT", help="what to say")
    note.add_argument("--to", metavar="NAME", help="a peer or a branch; everyone by default")
    note.add_argument("--minutes", type=float, metavar="N", help="let it expire after this long")
    note.add_argument("--list", action="store_true", help="show all that hold, with their ids")
    note.add_argument("--withdraw", metavar="ID", help="end one, and tell those who read it")
    note.add_argument(
        "--as", dest="name", metavar="NAME", help="by default `user`, or the agent that runs this"
    )

    about = "teach agents a lesson, or with no text list what they are taught"
    remember = command("remember", "remember:run", about, reports=True)
    remember.add_argument("text", nargs="*", metavar="TEXT", help="the lesson")
    remember.add_argument(
        "--file",
        action="append",
        default=[],
        metavar="PATH",
        help="a file, folder or glob that it is about; repeatable",
    )
    remember.add_argument(
        "--type", help="decision, pitfall, constraint or convention (the default)"
    )
    remember.add_argument("--list", action="store_true", help="show all, or those about --file")
    remember.add_argument("--withdraw", metavar="ID", help="take one back, by its id or its words")
    remember.add_argument("--restore", metavar="ID", help="bring back one that was withdrawn")

    bring = command("import", "transfer:bring_in", "take in another store's data", reports=True)
    programs = ("wormhole", "agora", "semantic-memory", "elbowroom")
    bring.implied = "elbowroom"
    bring.add_argument(
        "program",
        choices=programs,
        metavar="[PROGRAM]",
        help=f"{', '.join(programs)} (the default)",
    )
    bring.add_argument("path", metavar="PATH", help="its database or folder, or an export")
    bring.add_argument(
        "--project", action="append", metavar="PATH", help="Wormhole's project to take; repeatable"
    )
    bring.add_argument(
        "--from",
        dest="maker",
        metavar="NAME",
        help="whose export it is: `me`, or a name for a teammate's machine",
    )

    export = command("export", "transfer:export", "write the whole space as JSON")
    export.add_argument("file", nargs="?", metavar="FILE", help="standard output by default")

    ui = command("ui", "ui:run", "serve the dashboard on loopback, and print its URL")
    ui.add_argument(
        "port", nargs="?", type=int, default=3000, metavar="PORT", help="3000; 0 picks one"
    )

    bridge = command("bridge", "bridge:run", "serve the memory over HTTP, for sandboxes")
    bridge.add_argument("--port", type=int, default=3847, metavar="N", help="3847; 0 picks one")
    bridge.add_argument(
        "--allow-host", action="append", metavar="NAME", help="also accept this Host; repeatable"
    )
    bridge.add_argument("--max-body", type=int, metavar="BYTES", help="the largest request body")

    sharing = command("sync", "sync:status", "share this space through PostgreSQL", reports=True)
    steps = sharing.add_subparsers(title="commands", metavar="COMMAND")
    join = command("join", "sync:join", "join this clone to a server", within=steps)
    join.add_argument("url", metavar="URL", help="postgresql://USER@HOST:PORT/DATABASE")
    join.add_argument(
        "--space", metavar="NAME", help="the shared space; the root commit by default"
    )
    join.add_argument(
        "--name", metavar="NAME", help="this machine's name; its host name by default"
    )
    join.add_argument("--share-text", action="store_true", help="send saved changes' text too")
    command("status", "sync:status", "show how syncing stands", reports=True, within=steps)
    command("once", "sync:once", "do one exchange, and exit", reports=True, within=steps)
    command("leave", "sync:leave", "stop syncing this clone", within=steps)

    service = command(
        "service", "service:status", "show or stop the process behind hooks and tools", reports=True
    )
    steps = service.add_subparsers(title="commands", metavar="COMMAND")
    command("status", "service:status", "show whether it runs", reports=True, within=steps)
    command("stop", "service:stop", "stop it until it is next needed", within=steps)

    lsp = command("lsp", "servers:lsp", "serve an editor on stdio, and its agent on loopback")
    lsp.add_argument("--stdio", action="store_true", help="the default; some editors pass it")

    mcp = command("mcp", "servers:mcp", "serve MCP tools on stdio")
    mcp.add_argument("--tools", metavar="SETS", help="tool sets, comma-separated, or all")
    mcp.add_argument(
        opt_in.FLAG, metavar="HOST", help="offer no tools unless `init` set HOST up here"
    )
    return parser


def _add_folder(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "-C", dest="folder", metavar="PATH", default=default, help="work as if started in PATH"
    )


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Each agent keeps an `mcp` running, and the parser would be a tenth of its memory."""
    for host in (None, *hosts.NAMES):
        if list(argv) == (["mcp", opt_in.FLAG, host] if host else ["mcp"]):
            return argparse.Namespace(runs="servers:mcp", folder=".", tools=None, if_set_up=host)
    return build().parse_args(argv)


def run(argv: Sequence[str]) -> int:
    arguments = parse(argv)
    if "runs" not in arguments:
        build().print_help()
        return 0
    # On Windows a pipe would get the system's code page, which lacks most characters.
    encoding = "utf-8" if sys.platform == "win32" else None
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors=errors)
    module, _, function = arguments.runs.partition(":")
    try:
        return int(getattr(importlib.import_module(f"elbowroom.cli.{module}"), function)(arguments))
    except BrokenPipeError:
        raise
    except (ElbowroomError, OSError) as error:
        from elbowroom.text import printable  # which `mcp` need not keep in memory

        print(f"elbowroom: {printable(str(error))}", file=sys.stderr)
    except Exception:  # Python would exit with 1, which `check` keeps for a collision
        sys.excepthook(*sys.exc_info())
    return ERROR
