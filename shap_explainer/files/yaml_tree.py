"""YAML with line numbers, in which every value stays text until the reader says what it is.

That keeps `5e0` a number and a feature called `on` a name, and it builds no Python object.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from .. import limits
from ..errors import InputError, located, printable, quoted, suggestion
from . import read_text
from .numbers import parse_number

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # PyYAML may be built without libyaml
_NOTHING = ("", "~", "null", "Null", "NULL")


class _YamlNode(NamedTuple):
    line: int
    value: "str | list[_YamlNode] | dict[str, _YamlNode] | None"


@dataclass(frozen=True)
class Entry:
    """A value together with where it stands."""

    path: Path
    key: str
    node: _YamlNode

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.node.line}" + (f", {self.key}" if self.key else "")

    @property
    def is_list(self) -> bool:
        return isinstance(self.node.value, list)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def text(self) -> str:
        if not isinstance(self.node.value, str):
            raise self.error("one value belongs here; put it in quotes if it has brackets")
        return self.node.value.strip()

    def words(self) -> str:
        """The text with every run of spaces or line breaks, of any kind, as one space."""
        return " ".join(self.text().split())

    def number(self) -> float:
        text = "" if self.node.value is None else self.text()
        with located(self.where):
            return parse_number(text)

    def items(self) -> list["Entry"]:
        if not isinstance(self.node.value, list):
            raise self.error("a list belongs here; write [a, b], or start each line with '- '")
        return [Entry(self.path, f"{self.key}[{i}]", n) for i, n in enumerate(self.node.value, 1)]

    def mapping(self) -> dict[str, "Entry"]:
        nodes = {} if self.node.value is None else self.node.value
        if not isinstance(nodes, dict):
            raise self.error("`key: value` pairs belong here; put a space after each colon")
        prefix = f"{self.key}." if self.key else ""
        entries = {k: Entry(self.path, prefix + printable(k, 60), n) for k, n in nodes.items()}
        for key, entry in entries.items():
            if entry.node.value is None and key[:1].isdigit():
                raise entry.error("a comma inside {} starts a new key; use a point for decimals")
        return entries

    def section(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, "Entry"]:
        """The keys that have a value, which must be of these, in any letter case."""
        known = [*required, *optional]
        entries: dict[str, Entry] = {}
        for key, entry in self.mapping().items():
            if key.lower() not in known:
                raise entry.error(f"this key is unknown; {suggestion(key, known)}")
            if key.lower() in entries:
                raise entry.error("this key is repeated; remove one")
            entries[key.lower()] = entry
        entries = {key: entry for key, entry in entries.items() if entry.node.value is not None}
        if missing := [key for key in required if key not in entries]:
            raise self.error(f"{quoted(missing[0])} is missing or empty; add it")
        return entries


def read_yaml(path: Path) -> Entry:
    text = read_text(path, limits.YAML_BYTES)
    builder = _Builder(yaml.parse(text, _LOADER))
    try:
        return Entry(path, "", builder.document())
    except InputError as error:
        raise InputError(f"{path}, line {builder.line}: {error}") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(
            f"{path}, line {mark.line + 1 if mark else builder.line}: this is not YAML "
            f"({problem}); indent evenly with spaces, close each bracket, "
            'and quote text that starts with a symbol, as in "%"'
        ) from None


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, _YamlNode] = {}
        self._values = self._aliases = 0
        self.line = 1

    def document(self) -> _YamlNode:
        root = _YamlNode(1, None)
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (node := self._node(event, 1)).value:
                if root.value:
                    self.line = node.line
                    raise InputError("a second document starts here; keep one model in a file")
                root = node
        return root

    def _node(self, event: Any, depth: int) -> _YamlNode:
        line = self.line = event.start_mark.line + 1
        self._count(1)
        limits.enforce(depth, limits.YAML_DEPTH, "levels of nesting", "check the brackets")
        if isinstance(event, yaml.AliasEvent):
            self._aliases += 1
            limits.enforce(self._aliases, limits.YAML_ALIASES, "aliases", "write the values out")
            if event.anchor not in self._anchors:
                raise InputError(f"the alias {quoted(event.anchor or '')} has no anchor above it")
            return self._anchors[event.anchor]
        if event.tag and event.tag.rpartition(":")[2] not in ("str", "int", "float", "map", "seq"):
            raise InputError(f"the tag {quoted(event.tag)} has no meaning here; remove it")
        if isinstance(event, yaml.ScalarEvent):
            node = _YamlNode(
                line, None if not event.style and event.value in _NOTHING else event.value
            )
        elif isinstance(event, yaml.SequenceStartEvent):
            node = _YamlNode(line, list(self._children(depth)))
        else:
            node = _YamlNode(line, self._mapping(self._children(depth)))
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, depth: int) -> Iterator[_YamlNode]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _mapping(self, children: Iterator[_YamlNode]) -> dict[str, _YamlNode]:
        own: dict[str, _YamlNode] = {}
        for key, value in zip(children, children, strict=True):
            self.line = key.line
            if not isinstance(key.value, str):
                raise InputError("a key must be text; put it in quotes")
            if key.value in own:
                first = own[key.value].line
                raise InputError(f"{quoted(key.value)} is repeated from line {first}; remove one")
            own[key.value] = _YamlNode(key.line, value.value)
        if merged := own.pop("<<", None):
            for source in merged.value if isinstance(merged.value, list) else [merged]:
                if not isinstance(source.value, dict):
                    raise InputError("only `key: value` pairs can be merged with <<")
                self._count(len(source.value))
                own = source.value | own
        return own

    def _count(self, values: int) -> None:
        self._values += values
        limits.enforce(self._values, limits.YAML_VALUES, "values", "move the rows to a CSV file")
