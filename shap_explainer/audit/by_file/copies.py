"""Finds the files that are only the start of another: a copy that stopped, or came too early."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cmp_to_key
from pathlib import Path
from typing import BinaryIO

from .reading import FileResult

_BLOCK = 2**16
_RESTATED = 256  # among these first bytes are the lengths, which the node overwrites


def partial_copies(files: Sequence[FileResult]) -> dict[Path, Path]:
    """Each one's fuller copy. Only files with a name or a run in common are compared."""
    related: dict[str, list[FileResult]] = defaultdict(list)
    for file in files:
        for key in (file.path.name, *file.run_ids) if file.sha256 else ():
            related[key].append(file)
    found: dict[Path, Path] = {}
    for group in related.values():
        if len(group) > 1 and any(file.is_damaged for file in group):
            # In the order of their bytes, a file comes just before those that it is the start of.
            fuller, *others = sorted(group, key=cmp_to_key(_compared), reverse=True)
            for file in others:
                if file.is_damaged and _is_start_of(file.path, fuller.path):
                    found.setdefault(file.path, fuller.path)
                else:
                    fuller = file
    return found


def _compared(one: FileResult, other: FileResult) -> int:
    """By their bytes, read only as far as they are alike."""
    with one.path.open("rb") as own, other.path.open("rb") as theirs:
        ours, others = _first_unlike_blocks(own, theirs)
    return (ours > others) - (ours < others)


def _first_unlike_blocks(own: BinaryIO, other: BinaryIO) -> tuple[bytes, bytes]:
    """Both are empty if the files are alike."""
    own.seek(_RESTATED)
    other.seek(_RESTATED)
    while (block := own.read(_BLOCK)) == (others := other.read(_BLOCK)) and block:
        pass
    return block, others


def _is_start_of(part: Path, whole: Path) -> bool:
    """Copying tools may fill a file with zeros first. An identical file is no part."""
    with part.open("rb") as own, whole.open("rb") as other:
        block, fuller = _first_unlike_blocks(own, other)
        is_blank = not any(rest.strip(b"\0") for rest in iter(lambda: own.read(_BLOCK), b""))
        return (
            is_blank and fuller.startswith(kept := block.rstrip(b"\0")) and any(fuller[len(kept) :])
        )
