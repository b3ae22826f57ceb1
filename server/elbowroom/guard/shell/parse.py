"""The programs that a shell command line would run, each with its arguments and folder."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from elbowroom import limits
from elbowroom.errors import ElbowroomError
from elbowroom.guard.shell import words as shell_words
from elbowroom.guard.shell.words import CHANGED_FILES, UNKNOWN, Allowance, resolve

REPLACE, APPEND = ">", ">>"
"""A redirection is given as a command of this name, whose argument is its file."""

# Each with its options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g", "-h", "-p", "-D", "--user", "--group", "--chdir"),
    "doas": ("-u",),
    "env": ("-u", "-C", "--unset", "--chdir"),
    "xargs": ("-I", "-d", "-n", "-P", "-L", "-a"),
    "timeout": ("-s", "-k"),
    **dict.fromkeys(("command", "builtin", "time", "nice", "nohup", "exec", "stdbuf"), ()),
}
_SHELLS = ("sh", "bash", "zsh", "dash")
_OWN_SCOPE = ("subshell", "command_substitution", "process_substitution", "pipeline")
_NO_PATHS = ("echo", "printf", "ls", "grep", "rg", "wc")  # so their globs need no look at the disk
_NESTED_SHELLS = 4
_MOST_ROUNDS = 50  # a longer loop is read once, with all its values at a time
_REREADING_COST = 20  # of the allowance, for each character of a loop or a function
_CHANGED_FILES_PIPED = re.compile(rf"{CHANGED_FILES}\s*\|\s*$".encode())
_LANGUAGE = Language(tree_sitter_bash.language())


class Command(NamedTuple):
    words: list[str]
    folder: str
    input: bytes | None = None  # a here-document, where that is all that it reads or writes
    typed_name: str = ""  # of a cmdlet, which is given as the program that does the same
    fed_by: tuple[str, ...] = ()  # the command that is piped into it; `cat FILE` for `< FILE`


@dataclass
class _Scope:
    folder: str
    previous: str
    stack: list[str] = field(default_factory=list)
    variables: dict[str, list[str]] = field(default_factory=dict)


def commands_in(line: str, folder: str, assumed: str | None = None) -> Iterator[Command]:
    """`assumed` stands for a folder that only the running shell could work out."""
    reader = _Reader(line, assumed or folder, 0, Allowance())
    return reader.commands(_Scope(folder, assumed or folder))


class _Visit(NamedTuple):
    node: Node
    statement: Node  # travels with the node, since `Node.parent` walks down from the root
    scope: _Scope
    sets: dict[str, list[str]] | None = None  # variables, for a round of a loop or for a call


class _Reader:
    def __init__(self, line: str, assumed: str, depth: int, allowance: Allowance) -> None:
        if len(line) > limits.SHELL_CHARS:
            raise ElbowroomError(
                f"a shell command of over {limits.SHELL_CHARS:,} characters is not read"
            )
        self._source, self._assumed, self._depth = line.encode(errors="replace"), assumed, depth
        self._allowance = allowance
        self._functions: dict[str, Node] = {}
        self._waiting: list[_Visit] = []
        self._ending_at: dict[int, list[str]] = {}  # each command's words, by its last byte

    def commands(self, outer: _Scope) -> Iterator[Command]:
        root = Parser(_LANGUAGE).parse(self._source).root_node
        if root.has_error:
            yield Command([UNKNOWN], outer.folder)
        self._waiting = [_Visit(root, root, outer)]
        while self._waiting:
            node, statement, scope, sets = self._waiting.pop()
            if sets:
                _set(scope, sets)
            if node.type == "function_definition":
                self._define(node)
            elif node.type == "for_statement":
                self._loop(node, statement, scope)
            else:
                self._descend(node, statement, scope)
            if node.type == "command":
                yield from self._command(node, statement, scope)
            elif node.type == "file_redirect":
                yield from self._redirection(node, statement, scope)
            elif node.type == "variable_assignment" and statement.type != "command":
                self._assign(node, scope)  # one in front of a command is for that command alone

    def _descend(self, node: Node, statement: Node, scope: _Scope) -> None:
        inner = replace(scope) if node.type in _OWN_SCOPE else scope
        is_statement = node.type in ("redirected_statement", "command", "command_substitution")
        around = node if is_statement else statement
        self._waiting += [_Visit(child, around, inner) for child in reversed(node.named_children)]

    def _may_reread(self, node: Node, times: int = 1) -> bool:
        return self._allowance.spend(times * _REREADING_COST * (node.end_byte - node.start_byte))

    def _define(self, node: Node) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name and body:
            self._functions[self._text(name)] = body

    def _loop(self, node: Node, statement: Node, scope: _Scope) -> None:
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        listed = node.children_by_field_name("value")
        if name and body:
            values = self._expanded(listed, scope) or [UNKNOWN]
            one_by_one = len(values) <= _MOST_ROUNDS and self._may_reread(body, len(values) - 1)
            for each in [[value] for value in reversed(values)] if one_by_one else [values]:
                self._waiting.append(_Visit(body, statement, scope, {self._text(name): each}))
        self._waiting += [_Visit(child, statement, scope) for child in reversed(listed)]

    def _text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def _expanded(self, nodes: list[Node], scope: _Scope, globs: bool = True) -> list[str]:
        return [
            word
            for node in nodes
            for word in (
                [UNKNOWN]  # not even read, as those within it would make the work quadratic
                if node.end_byte - node.start_byte > 300 and node.type == "command_substitution"
                else shell_words.expand(
                    self._text(node), scope.folder, scope.variables, self._allowance, globs=globs
                )
            )
        ]

    def _assign(self, node: Node, scope: _Scope) -> None:
        if name := node.child_by_field_name("name"):
            values = node.children_by_field_name("value")
            is_array = [value.type for value in values] == ["array"]
            expanded = self._expanded(
                values[0].named_children if is_array else values, scope, is_array
            )
            _set(scope, {self._text(name): expanded or [UNKNOWN]})

    def _command(self, node: Node, statement: Node, scope: _Scope) -> Iterator[Command]:
        if (name := node.child_by_field_name("name")) is None:
            return
        nodes = [name, *node.children_by_field_name("argument")]
        is_last = statement.type == "redirected_statement" and _last_command(statement) == node
        # The grammar hangs words that follow a redirection, as in `rm 2>/dev/null x`, on that.
        for redirect in statement.children_by_field_name("redirect") if is_last else ():
            nodes += redirect.children_by_field_name("destination")[1:]
        globs = name.end_byte - name.start_byte > 6 or self._text(name) not in _NO_PATHS
        wrappers, words = _unwrapped(self._expanded(nodes, scope, globs))
        if not words:
            return
        self._ending_at[node.end_byte] = words
        before = self._source[max(node.start_byte - 80, 0) : node.start_byte]
        if "xargs" in wrappers:
            words.append(":/" if _CHANGED_FILES_PIPED.search(before) else UNKNOWN)
        is_fed = is_last or re.search(rb"\bcat <<\S+ *\| *$", before)
        document = self._here_document(statement) if is_fed else None
        if words[0] in ("cd", "pushd", "popd"):
            self._change_folder(words, scope)
            return
        inner = replace(scope)
        for flag, folder in pairwise(wrappers):
            if flag in ("-C", "-D", "--chdir"):
                self._change_folder(["cd", folder], inner)
        if (body := self._functions.get(words[0])) and not wrappers and self._may_reread(body):
            self._waiting.append(_Visit(body, body, scope, _parameters(words[1:])))
        elif (script := _script(words, document)) and self._may_nest(script):
            if words[0] in _SHELLS and script in words:  # the word after the script is its name
                _set(inner, _parameters(words[words.index(script) + 2 :]))
            reader = _Reader(script, self._assumed, self._depth + 1, self._allowance)
            yield from reader.commands(inner)
        else:
            fed_by = self._feeder(node, before, statement if is_last else None, scope)
            yield Command(words, inner.folder, document, fed_by=tuple(fed_by))

    def _feeder(
        self, node: Node, before: bytes, statement: Node | None, scope: _Scope
    ) -> list[str]:
        for redirect in statement.children_by_field_name("redirect") if statement else ():
            if redirect.children and redirect.children[0].type == "<":
                files = redirect.children_by_field_name("destination")[:1]
                return ["cat", *self._expanded(files, scope)]
        pipe = re.search(rb"\s*\|\s*$", before)
        return self._ending_at.get(node.start_byte - len(pipe[0]), []) if pipe else []

    def _may_nest(self, script: str) -> bool:
        fits = self._depth < _NESTED_SHELLS and len(script) <= limits.SHELL_CHARS
        return fits and self._allowance.spend(len(script))

    def _change_folder(self, words: list[str], scope: _Scope) -> None:
        [name, *_] = [word for word in words[1:] if word not in ("--", "-P", "-L")] or ["~"]
        if words[0] == "popd":
            *scope.stack, target = scope.stack or [self._assumed]
        else:
            target = scope.previous if name == "-" else resolve(scope.folder, name)
            scope.stack = [*scope.stack[-50:], scope.folder] if words[0] == "pushd" else scope.stack
        scope.previous, scope.folder = scope.folder, self._assumed if target == UNKNOWN else target

    def _redirection(self, node: Node, statement: Node, scope: _Scope) -> Iterator[Command]:
        operator = next((child.type for child in node.children if not child.is_named), "")
        targets = node.children_by_field_name("destination")[:1]
        if ">" not in operator or not targets or (operator == ">&" and targets[0].type == "number"):
            return
        writer = _last_command(statement)
        is_cat = writer and writer.end_byte - writer.start_byte == 3 and self._text(writer) == "cat"
        for target in self._expanded(targets, scope):
            if not target.startswith("/dev/") or target.startswith("/dev/shm/"):
                document = self._here_document(statement) if is_cat else None
                yield Command(
                    [APPEND if ">>" in operator else REPLACE, target], scope.folder, document
                )

    def _here_document(self, statement: Node) -> bytes | None:
        for redirect in statement.children_by_field_name("redirect"):
            for body in redirect.named_children:
                if body.type == "heredoc_body":
                    # The grammar leaves the first line's indentation out of the body.
                    start = self._source.rfind(b"\n", 0, body.start_byte) + 1
                    text = self._source[start : body.end_byte]
                    is_indented = any(child.type == "<<-" for child in redirect.children)
                    return re.sub(rb"(?m)^\t+", b"", text) if is_indented else text
        return None


def _set(scope: _Scope, variables: dict[str, list[str]]) -> None:
    kept = dict(list(scope.variables.items())[-100:])  # a copy, for subshells share it
    scope.variables = kept | variables


def _parameters(arguments: list[str]) -> dict[str, list[str]]:
    numbered = {str(n + 1): arguments[n : n + 1] or [""] for n in range(9)}
    return numbered | dict.fromkeys("@*", arguments or [""])


def _last_command(statement: Node) -> Node | None:
    node = statement.child_by_field_name("body")
    while node and node.type in ("list", "pipeline") and node.named_child_count:
        node = node.named_child(node.named_child_count - 1)
    return node


def _unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    """The words of `sudo` and its like, and then the rest, with the program's bare name."""
    wrapper, previous = None, ""
    for at, word in enumerate(words):
        program = os.path.basename(word).removesuffix(".exe")
        is_value = wrapper is not None and previous in _WRAPPERS[wrapper]
        previous = word
        if program in _WRAPPERS and not is_value:
            wrapper = program
        elif not (is_value or (wrapper and re.match(r"-|\w+=|\d", word))):
            return words[:at], [] if words[:2] == ["command", "-v"] else [program, *words[at + 1 :]]
    return words, []


def _script(words: list[str], document: bytes | None) -> str | None:
    if words[0] == "eval":
        return " ".join(words[1:]).replace(UNKNOWN, "$unknown")
    if words[0] in _SHELLS:
        for flag, script in pairwise(words[1:]):
            if flag.startswith("-") and not flag.startswith("--") and flag.endswith("c"):
                return script.replace(UNKNOWN, "$unknown")
        if document and all(word.startswith("-") for word in words[1:]):
            return document.decode(errors="replace")
    return None
