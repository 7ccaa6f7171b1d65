"""Imports go one way, as docs/architecture.md lists the folders."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from rig.model_files import ROOT

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "shap_explainer").rglob("*.py")
}
ROS = ("rclpy", "rcl_interfaces", "rosidl", "shap_explainer.msg", "shap_explainer.srv")


def imports(module):
    """Every import, also those inside functions and those for type checking."""
    package = ".".join(FILES[module].relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield name if name in FILES or name.startswith(ROS) else source


# The package's own __init__ is the public face, which loads what it names on first use.
GRAPH = {
    module: set(imports(module)) - {"shap_explainer"}
    for module in FILES.keys() - {"shap_explainer"}
}


def test_each_folder_imports_only_from_those_listed_above_it():
    page = (ROOT / "docs/architecture.md").read_text("utf-8").split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    rank = {name: n for n, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}
    for module, imported in GRAPH.items():
        own = module.split(".")[1]
        for other in {name.split(".")[1] for name in imported & FILES.keys()} - {own}:
            assert rank[other] < rank[own], f"{module} imports {other}"


def test_no_modules_import_each_other():
    assert set(TopologicalSorter(GRAPH).static_order()) >= GRAPH.keys()


def test_one_folder_knows_ros():
    users = {
        m for m, names in GRAPH.items() if any(n.startswith(ROS) or "_msgs" in n for n in names)
    }
    assert {module.split(".")[1] for module in users} == {"ros"}


def test_the_tests_mirror_the_source():
    def folders(top, pattern):
        return {path.parent.name for path in (ROOT / top).glob(f"*/{pattern}")}

    assert folders("test", "test_*.py") == folders("shap_explainer", "__init__.py")
