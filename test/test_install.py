"""The manual's install commands, package.xml and setup.py bring every library that we import."""

import ast
import re
import runpy
import shlex
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, requires
from importlib.util import resolve_name
from xml.etree import ElementTree

import pytest
from manual import blocks

from rig.model_files import ROOT

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in [*(ROOT / "shap_explainer").rglob("*.py"), *(ROOT / "launch").glob("*.py")]
}
LAUNCH_FILE = "launch.explainer.launch"
# The commands that a robot runs, and the extra of setup.py that each one needs.
EXTRAS = {
    "node": "ros",
    "watch": "ros",
    "init": None,
    "check": None,
    "key": "audit",
    "audit": "audit",
}

# What each key brings on Ubuntu 22.04, 24.04 and 26.04. Look a new one up in ros/rosdistro's
# rosdep/python.yaml first: a Debian package's name is not always a key.
ROSDEP_KEYS = {
    "mcap-ros2-support": {"mcap", "lz4", "zstandard"},
    "python3-cryptography": {"cryptography"},
    "python3-jinja2": {"jinja2"},
    "python3-numpy": {"numpy"},
    "python3-pip": {"pip"},
    "python3-rosbags-pip": {"rosbags"},
    "python3-tqdm": {"tqdm"},
    "python3-yaml": {"yaml"},
}
# Libraries that we import, and that some installs get only because another requires them.
COME_WITH = {
    "mcap": {"lz4", "zstandard"},
    "onnx": {"google"},
    "ros-rclpy": {"ament_index_python", "rcl_interfaces", "rosidl_parser"},
}


def imports(module):
    """Every import, also those inside functions and the relative ones that go by name."""
    package = ".".join(FILES[module].relative_to(ROOT).parent.parts)
    source = FILES[module].read_text("utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)
    if "import_module" in source:
        yield from (package + name for name in re.findall(r'"(\.\w[\w.]*)"', source))


def reached_from(*modules):
    """All that these modules import at any depth, with the packages that hold it."""
    reached, waiting = set(), list(modules)
    while waiting:
        if (name := waiting.pop()) and name not in reached:
            reached.add(name)
            waiting += [name.rpartition(".")[0], *(imports(name) if name in FILES else [])]
    return reached


def libraries_of(*modules):
    assert FILES.keys() >= set(modules)
    names = {name.split(".")[0] for name in reached_from(*modules)}
    return names - sys.stdlib_module_names - {"shap_explainer"}


def library(requirement):
    """The name by which a package of pip or apt is imported."""
    name = (
        re.match(r"(?:python3-|ros-jazzy-|ros-)?([\w-]+)", requirement)[1].lower().replace("-", "_")
    )
    return {"pyyaml": "yaml", "protobuf": "google"}.get(name, name)


@cache
def required_by(package):
    """What pip always installs with this package, at any depth."""
    always = (requirement for requirement in requires(package) or [] if ";" not in requirement)
    direct = {re.match(r"[\w.-]+", requirement)[0] for requirement in always}
    return direct.union(*map(required_by, direct))


def brought_by_pip(requirements):
    named = {library(requirement) for requirement in requirements}
    return named.union(*(more for name, more in COME_WITH.items() if library(name) in named))


def brought_by_rosdep():
    package = ElementTree.parse(ROOT / "package.xml")
    keys = {key.text for tag in ("depend", "exec_depend") for key in package.findall(tag)}
    # A key with no hyphen is a ROS package, which is imported by its own name.
    return {name for key in keys for name in (ROSDEP_KEYS.get(key, ()) if "-" in key else [key])}


def brought_by(commands):
    brought = set()
    for tool, arguments in re.findall(r"\b(apt|pip|rosdep) install (.*)", commands):
        names = [word for word in shlex.split(arguments, comments=True) if word[0] != "-"]
        if tool == "rosdep":
            brought |= brought_by_rosdep()
        else:
            brought |= brought_by_pip(names) if tool == "pip" else set(map(library, names))
    return brought


def block_with(words, page):
    (block,) = (block for block in blocks(page, "bash") if words in block)
    return block


@pytest.mark.parametrize("page", ["README.md", "docs/robot.md"])
@pytest.mark.parametrize("start", [LAUNCH_FILE, *(f"shap_explainer.cli.{name}" for name in EXTRAS)])
def test_the_robots_install_brings_all_that_is_imported(page, start):
    for_onnx = brought_by(block_with("pip install onnx", "docs/robot.md")) - {"numpy"}
    optional = for_onnx | brought_by(block_with("python3-openpyxl", "docs/robot.md"))
    missing = libraries_of(start) - optional - brought_by(block_with("rosdep install", page))
    assert missing == set()


@pytest.mark.parametrize(("command", "extra"), [*EXTRAS.items(), ("board", "board")])
def test_pip_brings_all_that_is_imported(monkeypatch, command, extra):
    declared = {}
    monkeypatch.setattr("setuptools.setup", declared.update)
    runpy.run_path(str(ROOT / "setup.py"))
    extras = declared["extras_require"]
    optional = extras["onnx"] + extras["xlsx"]  # each for one kind of file
    brought = brought_by_pip(declared["install_requires"] + optional + extras.get(extra, []))
    assert libraries_of(f"shap_explainer.cli.{command}") - brought == set()


@pytest.mark.parametrize("name", COME_WITH)
def test_a_library_still_requires_those_that_we_count_on_it_for(name):
    try:
        required = required_by(name)
    except PackageNotFoundError:
        pytest.skip(f"{name} is not installed")
    assert COME_WITH[name] <= set(map(library, required))


def test_no_line_of_the_onnx_install_can_replace_numpy():
    pinned = "numpy==$(python3 -c 'import numpy; print(numpy.__version__)')"
    for line in block_with("pip install onnx", "docs/robot.md").splitlines():
        assert {pinned, "--no-deps"} & set(shlex.split(line)), line


def test_following_imports_finds_every_module():
    """A module that is loaded in a way that `imports` cannot see would go unchecked."""
    commands = [module for module in FILES if module.startswith("shap_explainer.cli")]
    assert FILES.keys() - reached_from(LAUNCH_FILE, "shap_explainer.__main__", *commands) == set()
