"""The rules of docs/architecture.md that import-linter does not check."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import elbowroom

FILES = sorted(Path(elbowroom.__file__).parent.rglob("*.py"))


def test_no_modules_import_each_other():
    """The package's own `__init__` names the API, which it loads on demand."""
    graph = grimp.build_graph("elbowroom", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert list(TopologicalSorter(imports | {"elbowroom": set()}).static_order())


def test_few_of_our_own_imports_are_inside_functions():
    found = {
        (file, node.lineno)
        for file in FILES
        for function in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("elbowroom")
    }
    assert 0 < len(found) < 30, sorted(found)
