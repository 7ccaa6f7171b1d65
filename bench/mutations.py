"""`make mutations`: changes each constant and operator of the rules, one at a time.

The golden cases must catch every change, except those that cannot alter any audit.
"""

import ast
import gc
import os
import re
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from itertools import takewhile
from operator import eq
from pathlib import Path
from types import CodeType, ModuleType
from unittest.mock import patch

from rosbags import typesys

from rig import golden

from .measuring import Line, run_groups

PACKAGE = Path(__file__).resolve().parent.parent / "shap_explainer"
HARMLESS = Path(__file__).with_name("harmless_mutations.txt")
# By group, the patterns of its files, each with the definitions to change, or none for all.
GROUPS: dict[str, dict[str, Sequence[str]]] = {
    "rules": {
        "rules/*.py": (),
        "spec/features.py": ("is_code",),
        "spec/model.py": ("DEFAULT_MARGIN", "SECONDS_A_METRE", "WAITING", "speed_unit"),
    },
    "expected": {"audit/expected/*.py": ()},
    "model_id": {"spec/model.py": ("model_id", "bytes_of", "hash_of")},
    "seals": {"bags/seal_chain.py": ("_SIGNED", "signed_bytes")},
    "formats": {"formats/v[1-9]*/*.py": ()},
}

_PAIRS = [
    *((ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn)),
    *((ast.Is, ast.IsNot), (ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.And, ast.Or)),
    *((ast.BitAnd, ast.BitOr), ("min", "max"), ("any", "all")),
]
_OTHER = dict(_PAIRS) | {b: a for a, b in _PAIRS} | {ast.USub: ast.UAdd, "abs": "float"}
_TOKEN = re.compile(r" *(?:'[^']*'|[\w.]+(?:-\d+)?|[<>=!]+|\S)")
_CONTEXT = 3  # tokens on each side of a change, which tell it from others in its definition
_SECONDS_FOR_A_MUTANT = 120
# Each mutant imports the package afresh, and these two would take most of its time.
_code_of = cache(SourceFileLoader.get_code)
_types_of = cache(typesys.get_types_from_msg)


def definitions(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt]]:
    """Each function, method, constant and field, with its name."""
    for node in body:
        match node:
            case ast.ClassDef():
                yield from ((f"{node.name}.{name}", part) for name, part in definitions(node.body))
            case ast.FunctionDef():
                yield node.name, node
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
                yield ast.unparse(target).strip("()").partition(",")[0], node


def mutants(definition: ast.stmt) -> Iterator[str]:
    """Makes each change in place and says what it is. It is undone before the next."""
    before, seen = ast.unparse(definition), Counter[str]()
    for node in _code_in(definition):
        for field, value in _changes(node):
            old = getattr(node, field)
            setattr(node, field, value)
            change = _difference(before, ast.unparse(definition))
            seen[change] += 1
            yield change if seen[change] == 1 else f"{change} ({seen[change]})"
            setattr(node, field, old)


def _code_in(node: ast.AST) -> Iterator[ast.AST]:
    """Every node below this one, but for annotations and what is left alone."""
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            is_annotation = field in ("annotation", "returns")
            if isinstance(child, ast.AST) and not (is_annotation or _is_left_alone(child)):
                yield child
                yield from _code_in(child)


def _is_left_alone(node: ast.AST) -> bool:
    """The words of docstrings, rejections and findings, and what no run could repeat."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.JoinedStr():
            return True
        case ast.Call(func=ast.Name(id="Rejection")):  # its cause is a name, and never changed
            return True
        case ast.Yield(value=ast.Tuple(elts=[_, _, _])):  # a `Difference`
            return True
        case ast.Call(func=ast.Attribute(attr="empty")):  # a longer array would hold anything
            return True
        case ast.Constant(value=str(text)):
            return bool(re.search("[a-z] [a-z]", text))
    return False


def _changes(node: ast.AST) -> Iterator[tuple[str, object]]:
    match node:
        case ast.Constant(value=bool(flag)):
            yield "value", not flag
        case ast.Constant(value=int(number)):
            yield "value", number + 1
        case ast.Constant(value=float(number)):
            yield "value", float(f"{number * 1.05:.6g}") or 0.01
        case ast.Constant(value=str(text)):
            yield "value", text + "x"
        case ast.Constant(value=bytes(data)):
            yield "value", data + b"x"
        case ast.Name(id=name) if name in _OTHER:
            yield "id", _OTHER[name]
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.UnaryOp(op=op) if type(op) in _OTHER:
            yield "op", _OTHER[type(op)]()
        case ast.Compare(ops=ops):
            for place, op in enumerate(ops):
                yield "ops", [*ops[:place], _OTHER[type(op)](), *ops[place + 1 :]]
        case ast.If() | ast.IfExp():
            yield "test", ast.copy_location(ast.Constant(False), node)


def _difference(before: str, after: str) -> str:
    """As in "(legs) {> -> >=} MOST_LEGS:"."""
    lines = zip(before.splitlines(), after.splitlines())
    old, new = map(_TOKEN.findall, next(pair for pair in lines if pair[0] != pair[1]))
    start = _common_length(old, new)
    shared = _common_length(old[start:][::-1], new[start:][::-1])
    was, now = ("".join(tokens[start : len(tokens) - shared]).strip() for tokens in (old, new))
    head, tail = "".join(old[:start][-_CONTEXT:]), "".join(old[len(old) - shared :][:_CONTEXT])
    return f"{head.strip()} {{{was} -> {now}}} {tail.strip()}".strip()


def _common_length(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _imported_afresh(changed: Mapping[str, CodeType]) -> ModuleType:
    """`rig.golden`, on a package that has this code in the place of these files."""

    def get_code(loader: SourceFileLoader, name: str) -> CodeType:
        return changed.get(loader.path) or _code_of(loader, name)

    for name in [*sys.modules]:
        if name.partition(".")[0] in (PACKAGE.name, "rig"):
            del sys.modules[name]
    with (
        patch.object(SourceFileLoader, "get_code", get_code),
        patch.object(typesys, "get_types_from_msg", _types_of),
    ):
        return import_module(golden.__name__)


def _is_caught(path: Path, tree: ast.Module, bags: list[Path]) -> bool:
    """The bag that catches it moves to the front, as it is the likeliest to catch the next."""
    code = compile(tree, path, "exec")
    if not (child := os.fork()):
        place = 0  # a change that raises an error, or never ends, counts as caught
        try:
            gc.disable()
            signal.alarm(_SECONDS_FOR_A_MUTANT)
            cases = _imported_afresh({str(path): code})
            while place < len(bags) and cases.results(bags[place]) == cases.expected(bags[place]):
                place += 1
        finally:
            os._exit(place)
    place = os.WEXITSTATUS(os.waitpid(child, 0)[1])
    if is_caught := place < len(bags):
        bags.insert(0, bags.pop(place))
    return is_caught


def _files(patterns: Mapping[str, Sequence[str]]) -> Iterator[tuple[Path, Sequence[str]]]:
    for pattern, names in patterns.items():
        paths = sorted(PACKAGE.glob(pattern))
        assert paths, f"no file matches {pattern}"
        yield from ((path, names) for path in paths)


def _mutants_of(path: Path, tree: ast.Module, names: Sequence[str]) -> Iterator[str]:
    """Changes the tree as `mutants` does, and gives each change as the harmless list has it."""
    found = [*definitions(tree.body)]
    assert {*names} <= {name for name, _ in found}, f"{path} lacks one of {names}"
    for name, definition in found:
        if name in names or not names:
            for change in mutants(definition):
                yield f"{path.relative_to(PACKAGE)} {name}: {change}"


def _harmless() -> set[str]:
    lines = HARMLESS.read_text().splitlines()
    return {line for line in lines if line and not line.startswith("#")}


def measure(patterns: Mapping[str, Sequence[str]], scratch: Path) -> Iterator[Line]:
    bags = [*sorted(golden.BAGS.glob("*.mcap")), golden.write_unreleased(scratch)]
    cases, harmless = _imported_afresh({}), _harmless()
    assert all(cases.results(bag) == cases.expected(bag) for bag in bags)
    for path, names in _files(patterns):
        tree = ast.parse(path.read_text())
        changes = _mutants_of(path, tree, names)
        if results := {change: _is_caught(path, tree, bags) for change in changes}:
            assert not _is_caught(path, tree, bags), f"{path} is caught with no change"
            caught = {change for change, is_caught in results.items() if is_caught}
            faults = [f"missed: {each}" for each in results if each not in caught | harmless]
            faults += [f"listed, but caught: {each}" for each in sorted(caught & harmless)]
            figures = f"{len(caught)} of {len(results)} caught"
            figures += f", {len(harmless & results.keys() - caught)} harmless"
            yield str(path.relative_to(PACKAGE)), "\n".join([figures, *faults]), not faults


def stale(_scratch: Path) -> Iterator[Line]:
    """The entries of the harmless list that match no mutant of any group."""
    left = _harmless()
    for patterns in GROUPS.values():
        for path, names in _files(patterns):
            left -= {*_mutants_of(path, ast.parse(path.read_text()), names)}
    yield HARMLESS.name, "\n".join([f"{len(left)} stale", *sorted(left)]), not left


if __name__ == "__main__":
    groups = {name: partial(measure, patterns) for name, patterns in GROUPS.items()}
    sys.exit(run_groups({"stale": stale} | groups, sys.argv[1:]))
