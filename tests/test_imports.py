"""No module imports itself by way of others, not even for types or inside a function."""

import ast
import graphlib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def import_graph():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "exactroc").rglob("*.py")
    }
    graph = {}
    for module, path in paths.items():
        imported = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                imported |= {name if name in paths else node.module for name in names}
        graph[module] = imported & paths.keys()
    return graph


def test_there_is_no_import_cycle():
    graph = import_graph()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 100


def test_no_engine_knows_of_tests():
    for path in (ROOT / "exactroc").glob("**/engine/**/*.py"):
        imported = {
            (node.module, alias.name)
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        assert not [
            name
            for module, name in imported
            if name == "Test" or module.startswith(("exactroc.families", "exactroc.plot"))
        ], path
